"""What `diff` has to say about one result, as plain values, which every kind of report prints."""

from __future__ import annotations

from dataclasses import dataclass, field

from kiterank.compare.causes import advised_tolerance, find_causes
from kiterank.compare.comparison import WRONG_ORDER, Comparison
from kiterank.results.table import Key
from kitestream.formats.matrix import Number

NO_CAUSE = "no cause found"
OTHER_LINES = "other lines among the results"


@dataclass
class Example:
    """One entry side by side. Values are text, as the files have them; an absent one is None."""

    kind: str
    entry: str
    actual: str | None
    reference: str | None


@dataclass
class Finding:
    name: str
    verdict: str
    summary: str
    format: str | None = None
    reference_format: str | None = None
    missing: int = 0
    extra: int = 0
    repeated: int = 0
    differing: int = 0
    unreadable: int = 0
    order_wrong: bool = False
    # None where it is not a finite number, which JSON cannot hold.
    largest_error: float | None = None
    largest_relative_error: float | None = None
    examples: list[Example] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cause: str | None = None
    advised_tolerance: float | None = None
    actual_computed: str | None = None
    reference_computed: str | None = None
    command: str | None = None
    result: str | None = None  # Where in a submission it was found,
    passed_over: list[str] = field(default_factory=list)  # and what else there may be a result.
    # Where a program's work goes wrong first, and how that page's rank should have come about.
    folder: str | None = None
    page: str | None = None
    arithmetic: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.verdict in ("identical", "same")


def summarise(comparison: Comparison) -> str:
    if comparison.problems == [WRONG_ORDER]:
        return f"different: {WRONG_ORDER}, though all values agree; --any-order allows that"
    if comparison.problems:
        return "different: " + "; ".join(comparison.problems)
    if not comparison.forgiven:
        return "identical"
    *others, last = comparison.forgiven
    forgiven = f"{', '.join(others)} and {last}" if others else last
    return "; ".join(filter(None, [f"the same but for {forgiven}", comparison.weakness]))


def describe(name: str, comparison: Comparison) -> Finding:
    actual, reference, tally = comparison.actual, comparison.reference, comparison.tally
    finding = Finding(name, comparison.verdict, summarise(comparison), actual.format, reference.format)
    finding.unreadable = actual.bad_lines
    finding.notes = list(map(str, actual.complaints[:3]))
    if rise := comparison.rise:
        finding.order_wrong = True
        finding.notes.append(
            f"order: entry {rise.position}, {actual.name(rise.page)} at {actual.show(rise.rank)}, "
            f"stands below {actual.name(rise.after)} at {actual.show(rise.lower)}"
        )
    for kind, keys in comparison.unlike.items():
        finding.notes.append(f"other {kind}: {', '.join(map(actual.name, keys))}")
    if finding.verdict != "identical":
        finding.notes += comparison.remarks
    elif comparison.weakness:
        finding.notes.append(comparison.weakness)
    if tally is None:
        return finding
    finding.missing, finding.extra = tally.missing.count, tally.extra.count
    finding.repeated, finding.differing = tally.repeated.count, tally.differing
    finding.largest_error = finite(tally.largest_error)
    finding.largest_relative_error = finite(tally.largest_relative_error)
    entries: list[tuple[str, Key, str | None, str | None]] = []
    entries += [("differing", key, actual.show(a), reference.show(b)) for _, key, a, b in tally.worst]
    entries += [("missing", key, None, reference.show(value)) for key, value in tally.missing.few]
    entries += [("extra", key, actual.show(value), None) for key, value in tally.extra.few]
    entries += [("repeated", key, actual.show(value), None) for key, value in tally.repeated.few]
    finding.examples = [Example(kind, actual.name(key), *values) for kind, key, *values in entries]
    if comparison.has_only_other_lines:
        first = actual.complaints[0]
        advice = f"take out {first.file}:{first.line} and its like, or print those to standard error"
        finding.cause = OTHER_LINES
        finding.notes.append(f"all values agree; {advice}")
    elif not tally.same:
        causes = find_causes(comparison)
        finding.cause = ", ".join(causes) or NO_CAUSE
        finding.advised_tolerance = advised_tolerance(comparison, causes)
    return finding


def finite(error: Number) -> float | None:
    return float(error) if error < 1e308 else None
