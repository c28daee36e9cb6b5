"""What the tasks print of the results that jobs return. A summary goes to standard error."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from kiterank.options import DiffOptions
from kiterank.progress import counted, say, show
from kitestream.mapreduce import EngineError, InputError, KiterankError, as_ours

if TYPE_CHECKING:
    from kiterank.jobs.stream.check import Outcome

Facts = dict[str, Any]


def summary(facts: Facts, describe: Callable[[Facts], list[str]]) -> str | None:
    """A dry run has only its commands, which go to standard output."""
    if "commands" in facts:
        return "\n".join(facts["commands"])
    for line in describe(facts):
        say(line)
    return None


def ranking(facts: Facts) -> list[str]:
    graph = [counted(facts[f"{noun.replace(' ', '_')}s"], noun) for noun in ("page", "link", "dead end")]
    if facts["comment_lines"]:
        graph.append(counted(facts["comment_lines"], "comment line"))
    line = f"{', '.join(graph)}; {counted(facts['iterations'], 'iteration')}"
    if facts["total_rank"] is not None:
        total, bound = facts["total_rank"] or 1, facts["error_bound"]
        line += f", last change {facts['changes'][-1] / total:.3g} of the total rank"
        if bound is not None:
            line += f", error bound {bound:.3g} ({bound / total:.3g} of the total)"
    if facts["new_pages"] is None:
        return [line]
    new, gone = counted(facts["new_pages"], "new page"), counted(facts["gone_pages"], "page")
    return [f"--start: {new} started as usual, and {gone} that the graph lacks passed over", line]


def product(facts: Facts) -> list[str]:
    line = f"{'real' if facts['real'] else 'integer'} product, {facts['rows']} by {facts['columns']}"
    line += f", {counted(facts['nonzero'], 'cell')} not zero"
    return [f"{line}, {counted(facts['partitions'], 'partition')}" if facts["partitions"] else line]


def counters(facts: Facts) -> list[str]:
    line = ("{step}: " if len(facts["steps"]) > 1 else "") + "counter {group}, {name}: {value}"
    return [line.format(**counter) for counter in facts["counters"]]


def trials(outcomes: Iterable[Outcome]) -> int:
    changed = problems = rounded = 0
    for name, changes, advice, lines, is_trial in outcomes:
        verdict = "PROBLEM" if not is_trial else "CHANGED" if changes else "same   "
        remark = f", but for rounding in {counted(lines, 'line')}" if lines and not changes else ""
        print(f"{verdict}  {name}{remark}", flush=True)
        if changes or not is_trial:
            print(*(f"         {line}" for line in [*changes, advice]), sep="\n")
        changed, problems, rounded = changed + bool(changes), problems + (not is_trial), rounded + lines
    if changed:
        print(f"The output changed in {counted(changed, 'trial')}.")
    else:
        print("The output never changed" + (", but for how sums were rounded." if rounded else "."))
    if problems:
        print(f"{counted(problems, 'problem')} would show only on Hadoop.")
    return 1 if changed or problems else 0


def checks(results: Iterable[tuple[str, bool, str]]) -> int:
    status = 0
    for name, works, text in results:
        print(f"{'ok    ' if works else 'FAILED'}  {name}: {text}", flush=True)
        status = status if works else EngineError.status
    return status


def state(text: str, is_healthy: bool) -> int:
    print(text)
    return 0 if is_healthy else EngineError.status


def comparison(actual: str, reference: str, options: DiffOptions) -> int:
    """0 for the same and 1 for different. Any trouble has status 2."""
    from kiterank.compare import compare_results, finding, report

    try:
        findings = compare_results(actual, reference, options)
    except (KiterankError, OSError) as error:
        raise InputError(str(as_ours(error))) from None
    show("")
    sys.stdout.buffer.write(report.render(findings, options.report, options.each).encode())
    sys.stdout.flush()
    if options.report == "text" and not options.graph and finding.NO_CAUSE in [it.cause for it in findings]:
        if any(it.compared_as == "ranking" for it in findings):
            say("--graph INPUT works out what each side computed.")
        if not options.each and os.path.isdir(actual) and not os.path.exists(f"{actual}/_SUCCESS"):
            say(f"If each file in {actual} is a result of its own, give --each.")
    is_unexplained = [(it.cause, it.actual_computed) for it in findings] == [(finding.NO_CAUSE,) * 2]
    if options.report == "text" and is_unexplained and not options.each:
        say(
            "In place of the result, give the folder that holds Data1, Data2 and so on, to see where it goes wrong."
        )
    return 0 if all(it.passed for it in findings) else 1
