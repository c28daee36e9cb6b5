"""Advice for a table of more than two columns and no header: which two are likely to hold the ends of links."""

from __future__ import annotations

import re
from collections import Counter
from itertools import combinations

from kitestream.formats.fields import split_loosely
from kitestream.formats.numbers import SIGN, UNSIGNED_NUMBER, are_row_numbers, is_number
from kitestream.mapreduce import InputError
from kitestream.sniff.graph.candidates import first_candidate
from kitestream.sniff.graph.doubt import Option
from kitestream.sniff.head import Head
from kitestream.sniff.lines import holds_for_most, show_name

FLOAT = re.compile(SIGN + UNSIGNED_NUMBER)
MOST_COLUMNS = 20  # Only so many are compared and shown.
ROWS_SHOWN = 3
ROWS_OF_A_KEY = 20  # So many rows must be numbered in turn before that is taken for a key, and not for ids.
FEW = 10  # A column has few values if another has this many times more.
EARLIEST_TIME = 10**8  # In seconds from 1970. No weight is likely to be so large.


class NumberedColumns:
    def __init__(self, rows: list[list[bytes]], width: int) -> None:
        self.columns = list(zip(*(row[:width] for row in rows if len(row) >= width)))
        self.names = [set(column) - {b"", rb"\N"} for column in self.columns]

    @staticmethod
    def of(head: Head) -> NumberedColumns | None:
        """Return the columns, if the head is such a table and the user has chosen none of them."""
        try:
            layout = first_candidate(head.with_choices(source="1", target="2")).layout
        except InputError:
            return None
        dialect = layout.dialect
        if (
            head.choices.source
            or head.choices.target
            or dialect.header
            or dialect.pattern
            or not layout.is_list
        ):
            return None
        rows = [row.fields for row in head.rows(dialect.separator, dialect.quote)]
        width = Counter(map(len, rows)).most_common(1)[0][0]
        if width < 3 or not holds_for_most(lambda row: len(row) == width, rows):
            return None
        if head.longer and not head.whole:  # The head of a sorted file has too few of its sources.
            rows += [split_loosely(line, dialect.separator, dialect.quote) for line in head.longer()]
        return NumberedColumns(rows, min(width, MOST_COLUMNS))

    def are_no_names(self, column: int) -> bool:
        """True for row numbers, fractions, and a few small numbers such as ratings. Those recur only by chance."""
        sample = self.columns[column][:1000]
        if not all(map(is_number, sample)):
            return False
        most_names = max(
            len(names) for at, names in enumerate(self.names) if at == column or not self.is_key(at)
        )
        are_few = column > 0 and FEW * len(self.names[column]) < most_names
        return self.is_key(column) or are_few or any(b"." in value for value in sample)

    def is_key(self, column: int) -> bool:
        return len(self.columns[column]) > ROWS_OF_A_KEY and are_row_numbers(
            list(self.columns[column][:1000])
        )

    def pairs(self) -> list[tuple[int, int]]:
        """Return the pairs of columns, those that share the most names first. Among equals, neighbours come first."""
        are_no_names = list(map(self.are_no_names, range(len(self.columns))))

        def unlikeliness(pair: tuple[int, int]) -> tuple[bool, int, int]:
            source, target = pair
            shared = len(self.names[source] & self.names[target])
            return are_no_names[source] or are_no_names[target], -shared, target - source

        return sorted(combinations(range(len(self.columns)), 2), key=unlikeliness)

    def options(self, pair: tuple[int, int], chooses_weight: bool) -> list[Option]:
        """Return the options that read a pair, with and without weights, the likelier first.

        Weights may stand in the last column, but are likely only right after two neighbouring ends.
        An option that passes over a column in that place says so.
        """
        source, target = pair
        ends: Option = {"source": str(source + 1), "target": str(target + 1)}
        later = range(target + 1, len(self.columns)) if chooses_weight else range(0)
        unweighted = ends | {"weight": "none"} if source + 2 in later else ends
        numbered = [
            at for at in (*later[:1], *later[-1:]) if holds_for_most(is_number, self.columns[at][:1000])
        ]
        column = next((at for at in numbered if at in (source + 2, len(self.columns) - 1)), None)
        if column is None:
            return [unweighted]
        weighted = ends | {"weight": str(column + 1)}
        numbers = [float(value) for value in self.columns[column][:1000] if FLOAT.fullmatch(value)]
        are_ids_from_0 = min(numbers, default=1) == 0 and all(map(float.is_integer, numbers))
        is_likely = column == source + 2 and not are_ids_from_0 and min(numbers, default=1) < EARLIEST_TIME
        return [weighted, unweighted] if is_likely else [unweighted, weighted]

    def shares_names(self, pair: tuple[int, int]) -> bool:
        return not self.names[pair[0]].isdisjoint(self.names[pair[1]]) and not any(
            map(self.are_no_names, pair)
        )

    def __str__(self) -> str:
        """Return the first rows, below the numbers of their columns."""
        shown = [
            [str(number), *(show_name(value[:30]) for value in column[:ROWS_SHOWN])]
            for number, column in enumerate(self.columns, 1)
        ]
        padded = [[text.ljust(max(map(len, column))) for text in column] for column in shown]
        return "\n".join("  " + "  ".join(row).rstrip() for row in zip(*padded))
