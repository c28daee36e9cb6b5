"""Printing the results that jobs return. A summary goes to standard error."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from kiterank.options import DiffOptions
from kiterank.progress import counted, percent, say, show
from kitestream.mapreduce import EngineError, InputError, KiterankError, as_ours

if TYPE_CHECKING:
    from kiterank.jobs.stream.check import Outcome

Facts = dict[str, Any]


def summary(facts: Facts, describe: Callable[[Facts], list[str]]) -> str | None:
    """Print a run's summary. For a dry run, return its commands instead, which go to standard output."""
    if "commands" in facts:
        return "\n".join(facts["commands"])
    for line in describe(facts):
        say(line)
    return None


def ranking(facts: Facts) -> list[str]:
    graph = [
        counted(facts["pages"], "page"),
        counted(facts["links"], "link"),
        counted(facts["dead_ends"], "dead end"),
    ]
    if facts["comment_lines"]:
        graph.append(counted(facts["comment_lines"], "comment line"))
    line = f"the graph has {', '.join(graph)}"
    lines = [line, convergence(facts)]
    if facts["groups"]:
        lines[1] = f"for {counted(facts['groups'], 'group')}, {lines[1]}"
    if facts["new_pages"] is None:
        return lines
    new, gone = counted(facts["new_pages"], "new page"), counted(facts["gone_pages"], "page")
    return [f"--start: {new} started as usual, and {gone} that the graph lacks passed over", *lines]


def convergence(facts: Facts) -> str:
    """Say how far the ranks are from their limit. After a fixed number of iterations, any distance is right."""
    iterations = counted(facts["iterations"], "iteration")
    if facts["total_rank"] is None:
        return f"after {iterations}, the ranks are those of the start"
    total = facts["total_rank"] or 1
    change, bound = facts["changes"][-1] / total, facts["error_bound"]
    if not change:
        distance = "more would not change them"
    elif bound is None or bound >= total:
        distance = f"the last one moved {percent(change)} of the total rank"
    else:
        distance = f"more would move at most {percent(bound / total)} of the total rank"
    if facts["converged"]:
        return f"the ranks converged in {'at most ' if facts['groups'] else ''}{iterations}; {distance}"
    return f"these are the ranks after exactly {iterations}; {distance}"


def product(facts: Facts) -> list[str]:
    size = f"{facts['rows']} by {facts['columns']} {'real numbers' if facts['real'] else 'integers'}"
    return [f"the product is {size}, with {counted(facts['nonzero'], 'cell')} not zero"]


def stream(facts: Facts) -> list[str]:
    steps = facts["steps"]
    counter = ("{step}: " if len(steps) > 1 else "") + "counter {group}, {name}: {value}"
    lines = [counter.format(**found) for found in facts["counters"]]
    # A job that an old release kept in --work has no numbers of records.
    if all("records_read" in step for step in steps):
        read, written = counted(steps[0]["records_read"], "record"), steps[-1]["records_written"]
        lines.append(f"the input had {read}, and the result has {written}")
    return lines


def trials(outcomes: Iterable[Outcome]) -> int:
    """Print the report of `stream --check`, and return its exit status."""
    from kiterank.jobs.stream.check import closing_lines

    seen = []
    for outcome in outcomes:
        print(*outcome.lines(), sep="\n", flush=True)
        seen.append(outcome)
    print(*closing_lines(seen), sep="\n")
    return 0 if all(outcome.passed for outcome in seen) else 1


def checks(results: Iterable[tuple[str, bool, str]]) -> int:
    """Print the report of `doctor`, and return its exit status."""
    status = 0
    for name, works, text in results:
        print(f"{'ok    ' if works else 'FAILED'}  {name}: {text}", flush=True)
        if not works:
            status = EngineError.status
    return status


def state(text: str, is_healthy: bool) -> int:
    print(text)
    return 0 if is_healthy else EngineError.status


def comparison(actual: str, reference: str, options: DiffOptions) -> int:
    """Print the report of `diff`. Return 0 if the results are the same, and 1 if not. Any error has status 2."""
    from kiterank.compare import compare_results, finding, report

    try:
        findings = compare_results(actual, reference, options)
    except (KiterankError, OSError) as error:
        raise InputError(str(as_ours(error))) from None
    show("")
    sys.stdout.buffer.write(report.render(findings, options.report, options.each).encode())
    sys.stdout.flush()
    if options.report == "text":
        has_unknown_cause = any(found.cause == finding.NO_CAUSE for found in findings)
        if has_unknown_cause and not options.graph:
            if any(found.compared_as == "ranking" for found in findings):
                say("--graph INPUT works out what each side computed.")
            if not options.each and os.path.isdir(actual) and not os.path.exists(f"{actual}/_SUCCESS"):
                say(f"If each file in {actual} is a result of its own, give --each.")
        is_unexplained = (
            has_unknown_cause and len(findings) == 1 and findings[0].actual_computed == finding.NO_CAUSE
        )
        if is_unexplained and not options.each:
            say(
                "In place of the result, give the folder that holds Data1, Data2 and so on, "
                "to see where it goes wrong."
            )
    return 0 if all(found.passed for found in findings) else 1
