"""Comparing any job's output, as records that are matched by key."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, groupby
from typing import Any

from kiterank.compare.fields import FieldRule, Likeness
from kiterank.compare.finding import Example, Finding, count_of_faults, finite, forgiven_values, summarised
from kiterank.compare.order import FALLING, WRONG_ORDER, direction_of, first_break, is_sorted
from kiterank.compare.rule import DIFFERING, LAST_DIGIT, LIST_ORDER, TIE, TOLERATED
from kiterank.compare.tally import SHOWN
from kiterank.options import DiffOptions
from kiterank.progress import counted
from kiterank.results.records import Records, key_of, number_in
from kiterank.results.table import Buckets
from kiterank.sniff.result import RECORDS, shape_of_record
from kitestream.formats.matrix import Number
from kitestream.mapreduce import quoted

ONLY_LIST_ORDER = "only the order inside lists differs; --any-order allows that"
REALS_IN_TEXT = "numbers inside a longer field are compared as text; between tabs, their rounding is forgiven"
REAL = re.compile(rb"\d+\.\d+(?:[eE][-+]?\d+)?")
# Among the sorted records of one key, a record's match is looked for this far to either side.
NEIGHBOURS = 4
Fields = list[bytes]


class FirstFew:
    """How many records there are of one kind, and the first few in byte order, which no bucketing changes."""

    def __init__(self) -> None:
        self.count = 0
        self.few: list[tuple[Fields, Fields, int]] = []  # A record, the other side's, and the field.

    def add(self, record: Fields, other: Fields | None = None, field: int = 0) -> None:
        self.count += 1
        if len(self.few) < SHOWN or record < self.few[-1][0]:
            self.few = sorted([*self.few, (record, other or [], field)])[:SHOWN]

    def take(self, other: FirstFew) -> None:
        self.count += other.count
        self.few = sorted(self.few + other.few)[:SHOWN]


class RecordTally:
    """Joins two sides by key, and counts what differs."""

    def __init__(self, actual: Records, reference: Records, tolerance: float | None) -> None:
        self.rule = FieldRule(actual, reference, tolerance)
        self.missing, self.extra, self.repeated = FirstFew(), FirstFew(), FirstFew()
        self.unequal: dict[int, FirstFew] = defaultdict(FirstFew)  # By verdict.
        self.largest_error: Number = 0
        self.largest_relative_error = 0.0
        if actual.raw != reference.raw or not reference.raw.ending:
            for ours, theirs in buckets_of(actual, reference):
                self.join(ours, theirs)
        ties = self.unequal.pop(TIE, FirstFew())
        are_few = ties.count and self.rule.rule_for(ties.few[0][2]).forgives_ties(ties.count)
        self.unequal[LAST_DIGIT if are_few else DIFFERING].take(ties)

    def join(self, ours: list[bytes], theirs: list[bytes]) -> None:
        """Lines that both sides have cancel out, so only the others are cut into fields."""
        surplus, lacking, again = unmatched_lines(ours, theirs)
        # Joined, a million keys' lines leave Python's garbage collector nothing to walk through.
        unmatched = {key: b"\n".join(lines) for key, lines in by_key(lacking)}
        for key, lines in by_key(surplus):
            expected = unmatched.pop(key).split(b"\n") if key in unmatched else []
            for record in self.pair(fields_of(lines), fields_of(expected)):
                (self.repeated if b"\t".join(record) in again else self.extra).add(record)
        for joined in unmatched.values():
            for record in fields_of(joined.split(b"\n")):
                self.missing.add(record)

    def pair(self, ours: list[Fields], theirs: list[Fields]) -> list[Fields]:
        """Compare the records of one key, and return those that the result has too many."""
        if len(ours) * len(theirs) > 1:
            ours, theirs = self.without_matches(ours, theirs)
        for record, expected in zip(ours, theirs):
            self.count(self.rule.compare(record, expected), record, expected)
        for record in theirs[len(ours) :]:
            self.missing.add(record)
        return ours[len(theirs) :]

    def without_matches(self, ours: list[Fields], theirs: list[Fields]) -> tuple[list[Fields], list[Fields]]:
        """Of a key that repeats, count the pairs that nearly agree, and return the other records of both sides."""
        places, in_order = zip(*sorted(zip(map(sorting_key, theirs), theirs)))
        unmatched, left = dict(enumerate(in_order)), []
        for place, record in sorted(zip(map(sorting_key, ours), ours)):
            middle = bisect_left(places, place)
            near = [at for at in range(middle - NEIGHBOURS, middle + NEIGHBOURS) if at in unmatched]
            matches = ((at, self.rule.compare(record, unmatched[at])) for at in near)
            if match := next((it for it in matches if it[1].verdict != DIFFERING), None):
                self.count(match[1], record, unmatched.pop(match[0]))
            else:
                left.append(record)
        return left, list(unmatched.values())

    def count(self, likeness: Likeness, record: Fields, expected: Fields) -> None:
        self.unequal[likeness.verdict].add(record, expected, likeness.field)
        self.largest_error = max(self.largest_error, likeness.error)
        self.largest_relative_error = max(self.largest_relative_error, likeness.relative_error)


def buckets_of(actual: Records, reference: Records) -> Iterator[list[list[bytes]]]:
    """The lines of both sides, a share of the keys at a time if they do not fit in memory."""
    tables = actual.table, reference.table
    is_on_disk = any(table.spill for table in tables)
    buckets = zip(*(Buckets(table, table, hash_of_key) for table in tables)) if is_on_disk else [tables]
    for sides in buckets:
        yield [list(chain.from_iterable(lines for lines, _ in blocks)) for blocks in sides]


def hash_of_key(line: bytes) -> int:
    return hash(key_of(line))


def unmatched_lines(ours: list[bytes], theirs: list[bytes]) -> tuple[list[bytes], list[bytes], set[bytes]]:
    """The lines that each side has more often than the other; and of our such lines, those that they have too."""
    known = set(theirs)
    surplus = list(filterfalse(known.__contains__, ours))
    distinct = len(known)
    known.difference_update(ours)
    has_repeats = distinct < len(theirs) or len(ours) - len(surplus) > distinct - len(known)
    if not has_repeats:
        return surplus, list(filter(known.__contains__, theirs)) if known else [], set()
    balance = Counter(ours)
    balance.subtract(theirs)
    with_repeats = list(balance.elements())
    return with_repeats, list((-balance).elements()), set(with_repeats).difference(surplus)


def by_key(lines: list[bytes]) -> Iterator[tuple[bytes, Iterator[bytes]]]:
    return groupby(sorted(lines, key=key_of), key_of)


def fields_of(lines: Iterable[bytes]) -> list[Fields]:
    return [line.split(b"\t") for line in lines]


def sorting_key(record: Fields) -> Any:
    """Records that differ only in their last digits, or in the order of a list, come next to each other."""
    numbers = list(map(number_in, record))
    texts = [bytes(sorted(field)) for field, number in zip(record, numbers) if number is None]
    return texts, [number for number in numbers if number is not None]


class RecordComparison:
    def __init__(self, actual: Records, reference: Records, options: DiffOptions) -> None:
        self.actual, self.reference, self.options = actual, reference, options
        self.tally = tally = RecordTally(actual, reference, options.tolerance)
        self.differing = FirstFew()
        self.differing.take(tally.unequal[DIFFERING])
        if not options.any_order:
            self.differing.take(tally.unequal[LIST_ORDER])
        self.faults = {"missing": tally.missing, "extra": tally.extra, "repeated": tally.repeated}
        self.faults["differing"] = self.differing
        self.wrongs = sum(some.count for some in self.faults.values())
        self.order_is_judged, self.order_note = False, ""
        if actual.raw != reference.raw and not options.any_order:
            self.judge_order()
        self.problems = self.find_problems()

    @property
    def is_reordered(self) -> bool:
        ours, theirs = (chain.from_iterable(side.blocks()) for side in (self.actual, self.reference))
        return any(line != other and key_of(line) != key_of(other) for line, other in zip(ours, theirs))

    def judge_order(self) -> None:
        field = ordering_field(self.reference)
        if field is None:
            return
        rule = self.tally.rule.rule_for(field)
        direction = direction_of(rule.reference)
        if field == 0 and direction != FALLING:
            return
        self.order_is_judged = bool(direction)
        found = first_break(rule, direction)
        # A record that should not be there at all, such as a total, is not also out of order.
        if found and found.key not in [record[0] for record, _, _ in self.tally.extra.few]:
            self.order_note = found.describe(rule.actual)

    def find_problems(self) -> list[str]:
        if not self.actual.table.entries:
            return ["the result is empty"]
        keys = list(map(key_of, next(self.reference.blocks())))
        total = counted(self.reference.table.entries, "key" if len(set(keys)) == len(keys) else "record")
        problems = count_of_faults({kind: some.count for kind, some in self.faults.items()}, total)
        if self.wrongs and self.wrongs == self.tally.unequal[LIST_ORDER].count and not self.options.any_order:
            problems.append(ONLY_LIST_ORDER)
        if self.order_note:
            problems.append(WRONG_ORDER)
        if self.options.same_format and self.other_format:
            problems.append(f"another format ({self.other_format})")
        return problems

    @property
    def has_only_surplus(self) -> bool:
        """True if all is right but for extra records."""
        return self.wrongs == self.tally.extra.count and not self.order_note

    @property
    def other_format(self) -> str:
        ours, theirs = self.actual.format, self.reference.format
        return f"{ours} against {theirs}" if ours != theirs else ""

    def find_forgiven(self) -> list[str]:
        if self.problems or self.actual.raw == self.reference.raw:
            return []
        unequal = self.tally.unequal
        found = [f"format ({self.other_format})"] if self.other_format else []
        if self.is_reordered:
            found.append("tie order" if self.order_is_judged else "line order")
        if unequal[LIST_ORDER].count:
            found.append(f"the order inside {counted(unequal[LIST_ORDER].count, 'list')}")
        found += forgiven_values(unequal[LAST_DIGIT].count, unequal[TOLERATED].count)
        return found or ["format (blanks, line ends, the spelling of numbers or the order of a key's values)"]

    def finding(self, name: str) -> Finding:
        finding, tally = summarised(name, self.problems, self.find_forgiven()), self.tally
        finding.compared_as = RECORDS
        finding.format, finding.reference_format = self.actual.format, self.reference.format
        if not self.actual.table.entries:
            return finding
        finding.missing, finding.extra = tally.missing.count, tally.extra.count
        finding.repeated, finding.differing = tally.repeated.count, self.differing.count
        finding.order_wrong = bool(self.order_note)
        if tally.largest_error:
            finding.largest_error = finite(tally.largest_error)
            finding.largest_relative_error = finite(tally.largest_relative_error)
        finding.examples = [differing_example(*entry) for entry in self.differing.few]
        for kind in "missing", "extra", "repeated":
            finding.examples += [lone_example(kind, record) for record, _, _ in self.faults[kind].few]
        finding.notes = list(filter(None, [self.order_note, *self.header_notes()]))
        if any(
            differ_only_in_reals(ours[at:][:1], theirs[at:][:1]) for ours, theirs, at in self.differing.few
        ):
            finding.notes.append(REALS_IN_TEXT)
        for side, records in ("result", self.actual), ("reference", self.reference):
            if records.above and finding.verdict != "identical":
                finding.notes.append(
                    f"the {side}: passed over as its header: {', '.join(map(quoted, records.above))}"
                )
        return finding

    def header_notes(self) -> Iterator[str]:
        """Every line of a job's output is compared, but one that is unlike all others may be a title."""
        for side, records, unmatched in (
            ("result", self.actual, self.tally.extra),
            ("reference", self.reference, self.tally.missing),
        ):
            first, *others = next(records.blocks())[:100]
            has_letters = re.search(rb"[A-Za-z]", first)
            is_unlike = (
                has_letters and others and shape_of_record(first) not in set(map(shape_of_record, others))
            )
            if is_unlike and any(record == first.split(b"\t") for record, _, _ in unmatched.few):
                yield f"if the {side}'s first line, {quoted(first)}, is a title or a header, give --skip 1"


def ordering_field(reference: Records) -> int | None:
    """The first field whose numbers run up or down in the first records. The key comes last."""
    records = [line.split(b"\t") for line in next(reference.blocks())[:1000]]
    width = min(map(len, records))
    for field in [*range(1, width), 0] if width > 1 else []:
        numbers = [number_in(record[field]) for record in records]
        # A long run of ties may come before the numbers change.
        has_direction = len(set(numbers)) > 1 or len(records) < reference.table.entries
        if None not in numbers and has_direction and (is_sorted(numbers) or is_sorted(reversed(numbers))):
            return field
    return None


def differ_only_in_reals(ours: Fields, theirs: Fields) -> bool:
    """True for two fields such as `[1.5, 2.3]` and `[1.5, 2.3000000000000003]`."""
    shortened = [REAL.sub(lambda real: b"%.4g" % float(real[0]), b"".join(it)) for it in (ours, theirs)]
    return shortened[0] == shortened[1] and number_in(b"".join(ours)) is None


def text_of(fields: Fields) -> str:
    return b" ".join(fields).decode(errors="backslashreplace")


def differing_example(record: Fields, expected: Fields, field: int) -> Example:
    ours, theirs = (text_of(it[field : field + 1]) if field < len(it) else None for it in (record, expected))
    has_several = max(len(record), len(expected)) > 2
    return Example("differing", text_of(record[:1]), ours, theirs, field + 1 if has_several else None)


def lone_example(kind: str, record: Fields) -> Example:
    value = text_of(record[1:])
    return Example(kind, text_of(record[:1]), *((None, value) if kind == "missing" else (value, None)))
