"""The verdict on one result: what is wrong with it, or else what had to be forgiven."""

from __future__ import annotations

import math
from typing import NamedTuple

from kiterank.diff.precision import Allowance, forgiven
from kiterank.diff.result import Result
from kiterank.diff.rule import Rule
from kiterank.diff.table import Key
from kiterank.diff.tally import Tally
from kiterank.progress import counted
from records.matrix import Number


class Rise(NamedTuple):
    """A page that stands below one of lower rank."""

    position: int
    page: Key
    rank: Number
    after: Key
    lower: Number


class Comparison:
    def __init__(self, actual: Result, reference: Result, tolerance: float | None, same_format: bool) -> None:
        self.actual = actual
        self.reference = reference
        self.allowance = forgiven(actual.precision, reference.precision)
        self.rule = Rule(reference, self.allowance, tolerance)
        self.tally: Tally | None = None
        self.rise: Rise | None = None
        self.problems: list[str] = []
        self.forgiven: list[str] = []
        if not actual.table.entries and not actual.sparse and not actual.bad_lines:
            self.problems.append("the result is empty")
        elif actual.is_matrix != reference.is_matrix:
            self.problems.append(
                "a matrix against a ranking" if actual.is_matrix else "a ranking against a matrix"
            )
        else:
            self.tally = Tally(actual, self.rule)
            if self.order_is_judged and not actual.descending and self.reordered:
                self.rise = first_rise(actual, self.allowance)
            self.problems += self.find_problems(self.tally)
            if same_format and self.other_format:
                self.problems.append(f"another format ({self.other_format})")
            if not self.problems:
                self.forgiven = self.find_forgiven(self.tally)

    @property
    def verdict(self) -> str:
        return "different" if self.problems else "same" if self.forgiven else "identical"

    @property
    def same_bytes(self) -> bool:
        return self.actual.text_digest.digest() == self.reference.text_digest.digest()

    @property
    def reordered(self) -> bool:
        return not self.same_bytes and self.actual.order_digest != self.reference.order_digest

    @property
    def order_is_judged(self) -> bool:
        return self.reference.descending and not self.reference.is_matrix and self.actual.format != "nodes"

    @property
    def other_format(self) -> str:
        sides = (self.actual, self.reference)
        aspects = [[side.format for side in sides], [str(side.precision) for side in sides]]
        return ", ".join(f"{ours} against {theirs}" for ours, theirs in aspects if ours != theirs)

    def find_problems(self, tally: Tally) -> list[str]:
        actual, reference = self.actual, self.reference
        counts = {
            "missing": tally.missing.count,
            "extra": tally.extra.count,
            "repeated": tally.repeated.count,
            "differing": tally.differing,
        }
        problems = []
        if actual.shape != reference.shape:
            problems.append("{} by {} against {} by {}".format(*actual.shape, *reference.shape))
        if any(counts.values()):
            size = math.prod(reference.shape) or reference.table.entries
            found = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
            problems.append(f"{found} of {counted(size, 'cell' if reference.is_matrix else 'page')}")
        if actual.bad_lines:
            problems.append(counted(actual.bad_lines, "unreadable line"))
        if self.rise:
            problems.append("the order is wrong")
        return problems

    def find_forgiven(self, tally: Tally) -> list[str]:
        if self.same_bytes:
            return []
        found = []
        if self.other_format:
            found.append(f"format ({self.other_format})")
        if (self.order_is_judged or self.actual.format == self.reference.format) and self.reordered:
            found.append("tie order" if self.order_is_judged else "line order")
        if tally.last_digit:
            found.append(f"the last digit ({counted(tally.last_digit, 'value')})")
        if tally.tolerated:
            found.append(f"errors within the tolerance ({counted(tally.tolerated, 'value')})")
        return found or ["format (blanks, line ends or the spelling of numbers)"]


def first_rise(ranking: Result, allowance: Allowance) -> Rise | None:
    """Ranks that count as equal are ties. Each is held against the lowest so far, lest ties creep up."""
    after: Key = b""
    lowest: Number = math.inf
    for position, (page, rank) in enumerate(ranking.table.items(), 1):
        if rank < lowest:
            after, lowest = page, rank
        elif rank - lowest > allowance.at(lowest) * (1 + 1e-9) + math.ulp(rank):
            return Rise(position, page, rank, after, lowest)
    return None
