"""The verdict on one result: what is wrong with it, or else what had to be forgiven."""

from __future__ import annotations

import math
from typing import NamedTuple

from kiterank.compare.rule import ENOUGH_DIGITS, DiffRule
from kiterank.compare.tally import Tally
from kiterank.options import DiffOptions
from kiterank.progress import counted
from kiterank.results.result import Result
from kiterank.results.table import Key
from kitestream.formats.matrix import Number
from kitestream.formats.ranking import RECORDS

WRONG_ORDER = "the order is wrong"


class Rise(NamedTuple):
    """A page that stands below one of lower rank."""

    position: int
    page: Key
    rank: Number
    after: Key
    lower: Number


class Comparison:
    def __init__(self, actual: Result, reference: Result, options: DiffOptions) -> None:
        self.actual = actual
        self.reference = reference
        self.any_order = options.any_order
        self.rule = DiffRule(actual, reference, options.tolerance)
        self.unlike: dict[str, list[Key]] = {}  # By kind, some entries whose links or labels differ.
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
            self.tally = Tally(self.rule)
            if self.order_is_judged and not actual.descending and self.reordered:
                self.rise = first_rise(self.rule)
            self.problems += self.find_problems(self.tally)
            if options.same_format and self.other_format:
                self.problems.append(f"another format ({self.other_format})")
            if not self.problems:
                self.forgiven = self.find_forgiven(self.tally)

    @property
    def verdict(self) -> str:
        return "different" if self.problems else "same" if self.forgiven else "identical"

    @property
    def has_only_other_lines(self) -> bool:
        lines = [counted(self.actual.bad_lines, "unreadable line")]
        return self.problems == lines and all(error.line for error in self.actual.complaints)

    @property
    def same_bytes(self) -> bool:
        return self.actual.text_digest.digest() == self.reference.text_digest.digest()

    @property
    def reordered(self) -> bool:
        return not self.same_bytes and self.actual.order_digest != self.reference.order_digest

    @property
    def order_is_judged(self) -> bool:
        actual, reference = self.actual, self.reference
        by_name = actual.format.startswith(("nodes", RECORDS)) or reference.format.startswith(RECORDS)
        return reference.descending and not (reference.is_matrix or by_name or self.any_order)

    @property
    def remarks(self) -> list[str]:
        """What the verdict does not cover, and how doubtful files were read."""
        found = []
        sides = self.actual, self.reference
        for name, side, other in zip(["result", "reference"], sides, reversed(sides)):
            found += [f"the {name}: {remark}" for remark in side.remarks]
            alone = [kind for kind in side.beside if kind not in other.beside and self.tally]
            found += [f"only the {name} has {kind}, so they were not compared" for kind in alone]
        return found

    @property
    def weakness(self) -> str:
        """What to say of a reference so coarse that wrong results may pass."""
        digits = self.rule.digits_kept(self.reference)
        if digits >= ENOUGH_DIGITS or not self.reference.mean:
            return ""
        kept = f"only {counted(int(digits), 'digit')}" if digits else "no digit"
        return f"little was checked: the reference keeps {kept} of its mean value, {self.reference.mean:.3g}"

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
        for kind in filter(reference.beside.__contains__, actual.beside):
            if unlike := self.compare_beside(kind, tally.same_keys):
                problems.append(
                    f"other {kind} in {counted(unlike, 'place' if reference.is_matrix else 'record')}"
                )
        if actual.bad_lines:
            problems.append(counted(actual.bad_lines, "unreadable line"))
        if self.rise:
            problems.append(WRONG_ORDER)
        return problems

    def compare_beside(self, kind: str, same_keys: bool) -> int:
        """How many entries have other links, weights or labels."""
        tally = Tally(DiffRule(self.actual.beside[kind], self.reference.beside[kind]))
        unlike, keys = tally.differing, [worst.key for worst in tally.worst]
        if same_keys:  # Otherwise what one side lacks has been counted already.
            unlike += tally.missing.count + tally.extra.count
            keys += [key for key, _ in tally.missing.few + tally.extra.few]
        if unlike:
            self.unlike[kind] = sorted(keys)
        return unlike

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


def first_rise(rule: DiffRule) -> Rise | None:
    """Ranks that count as equal are ties. Each is held against the lowest so far, lest ties creep up."""
    after: Key = b""
    lowest: Number = math.inf
    for position, (page, rank) in enumerate(rule.actual.table.items(), 1):
        if rank < lowest:
            after, lowest = page, rank
        elif lowest < rank and (lowest == -math.inf or rank - lowest > rule.tie_width(lowest)):
            return Rise(position, page, rank, after, lowest)
    return None
