"""Findings as text, JSON or CSV."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from os.path import commonprefix

from kiterank.compare.finding import NO_CAUSE, Example, Finding
from kiterank.progress import listed
from kitestream.formats.ranks import csv_field
from kitestream.pagerank.explanation import printable

COLUMNS = ("submission", "verdict", "format", "cause", "largest error", "details")
USUAL_WIDTH, LONGEST_CELL, LONGEST_KEY = 30, 48, 120


def render(findings: list[Finding], style: str, each: bool) -> str:
    if style == "json":
        records = [asdict(finding) for finding in findings]
        return json.dumps(records if each else records[0], indent=2, allow_nan=False) + "\n"
    if style == "csv":
        rows = [[name.replace(" ", "_") for name in COLUMNS], *map(row, findings)]
        lines = [",".join(csv_field(printable(cell).encode()).decode() for cell in cells) for cells in rows]
    else:
        lines = list(map(printable, class_lines(findings) if each else result_lines(findings[0])))
    return "\n".join(lines) + "\n"


def row(finding: Finding) -> list[str]:
    error = "" if finding.largest_error is None else f"{finding.largest_error:.3g}"
    details = "" if finding.verdict == "identical" else finding.summary.removeprefix("different: ")
    if finding.passed:
        details = "; ".join(filter(None, [details, *finding.notes]))
    others = f"agrees with {listed(finding.passed_over)}" if finding.passed_over else ""
    details = "; ".join(filter(None, [finding.result and f"in {finding.result}", others, details]))
    return [finding.name, finding.verdict, finding.format or "", finding.cause or "", error, details]


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The first row is a header. A cell that is far longer than the others widens only its own row."""
    rows = [list(map(printable, cells)) for cells in rows]
    widths = []
    for column in zip(*rows):
        lengths = sorted(len(cell) for cell in column[1:] if cell) or [0]
        most = max(USUAL_WIDTH, 2 * lengths[(len(lengths) - 1) // 2])
        widths.append(max(len(column[0]), *(length for length in lengths if length <= most)))
    for cells in rows:
        yield "  ".join(map(str.ljust, cells, widths)).rstrip()


def shortened(text: str, start: int = 0) -> str:
    """At most LONGEST_CELL letters, from a little before `start` if that lies further on."""
    start = max(start - LONGEST_CELL // 4, 0) if len(text) > LONGEST_CELL else 0
    return (
        "..." * (start > 0) + text[start : start + LONGEST_CELL] + "..." * (len(text) > start + LONGEST_CELL)
    )


def example_row(example: Example) -> list[str]:
    key = example.entry if len(example.entry) <= LONGEST_KEY else f"{example.entry[:LONGEST_KEY]}..."
    key = (key or "(the empty key)") + (f", field {example.field}" if example.field else "")
    values = example.actual, example.reference
    first_difference = len(commonprefix([value or "" for value in values]))
    return [example.kind, key, *("-" if it is None else shortened(it, first_difference) for it in values)]


def result_lines(finding: Finding) -> Iterator[str]:
    yield finding.summary
    if finding.result:
        yield f"the result: {finding.result}"
    if finding.examples and not finding.folder:
        yield from aligned([["", "", "actual", "reference"], *map(example_row, finding.examples)])
    yield from finding.notes
    if finding.arithmetic:
        yield "how it should come about:"
        yield from (f"  {line}" for line in finding.arithmetic)
    if finding.differing and finding.largest_error is not None:
        relative = finding.largest_relative_error
        yield f"largest error: {finding.largest_error:.3g}" + (
            f"; relative: {relative:.3g}" if relative else ""
        )
    # With a graph, the line on what the result computed says the same.
    if finding.cause and not (
        finding.actual_computed and finding.cause in (finding.actual_computed, NO_CAUSE)
    ):
        yield NO_CAUSE if finding.cause == NO_CAUSE else f"cause: {finding.cause}"
    if finding.actual_computed:
        yield f"actual: {finding.actual_computed}"
    yield from reference_lines(finding)
    if finding.advised_tolerance:
        yield f"If errors this small do not matter to you, pass --tolerance {finding.advised_tolerance:g}"


def reference_lines(finding: Finding) -> Iterator[str]:
    if finding.reference_computed:
        yield f"reference: {finding.reference_computed}"
    if finding.command:
        yield f"to reproduce the reference: {finding.command}"


def class_lines(findings: list[Finding]) -> Iterator[str]:
    passed = sum(finding.passed for finding in findings)
    yield from aligned([COLUMNS, *map(row, findings)])
    yield f"the same as the reference: {passed} of {len(findings)}"
    yield from reference_lines(findings[0])
