"""Whether a graph is given as a matrix. A table of numbers may as well be a list of links between numbered pages."""

from __future__ import annotations

import re
from enum import Enum, auto
from itertools import chain

from kitestream.formats.archives import plain_name
from kitestream.formats.comments import data_lines
from kitestream.formats.fields import COMMA, field_at, split_loosely
from kitestream.formats.graph import not_square
from kitestream.formats.grid import GridLayout
from kitestream.formats.layout import THIRD, Columns, Layout, LinkChanges, prefixes_for
from kitestream.formats.market import read_market_header
from kitestream.formats.numbers import is_number
from kitestream.formats.source import is_shortened
from kitestream.mapreduce import InputError
from kitestream.sniff.graph.doubt import WAYS_TO_READ_MORE_COLUMNS, Doubt
from kitestream.sniff.head import Head
from kitestream.sniff.lines import are_all_digits, are_distinct, holds_for_most, small_integer
from kitestream.sniff.matrix.factor import grid_dialect
from kitestream.sniff.matrix.grid import guess_grid
from kitestream.sniff.reading import Reading
from kitestream.sniff.whole_input.file_start import konect_direction

ZERO_OR_ONE = re.compile(rb"[01](?:[.,]0*)?")
SIDE_LOOKED_AT = 500  # So many rows, and so many columns.


class Verdict(Enum):
    MATRIX = auto()
    LINKS = auto()
    EITHER = auto()


def declared_matrix(head: Head) -> Reading | None:
    """A Matrix Market banner, the ending .mtx or --format says that the graph is a matrix."""
    format = head.choices.format
    if format in (None, "mtx", "matrix") and (market := read_market_header(head.lines, head.name)):
        if market.rows != market.columns and not head.choices.bipartite:
            raise not_square(market.rows, market.columns)
        columns = entries_as_weights(head, has_values=market.field != "pattern")
        return Reading(Layout("mtx", columns=columns, changes=changes_of(head), market=market))
    if format == "mtx" or not format and plain_name(head.name).lower().endswith(".mtx"):
        raise InputError(f"no %%MatrixMarket banner; {advice_for_banner(head)}", head.name, 1)
    return as_grid(head) if format == "matrix" else None


def advice_for_banner(head: Head) -> str:
    """Spell out the banner. It is not just assumed, since only that could say whether the matrix is symmetric."""
    size, *entries = [row.text.split() for row in head.rows()] or [[]]
    indices = [entry[:2] for entry in entries if len(entry) > 1]
    if len(size) != 3 or not are_all_digits([*size, *chain.from_iterable(indices)]):
        return "give --format edges if its lines are links"
    rows, columns, count = map(small_integer, size)
    cells = [(small_integer(row), small_integer(column)) for row, column in indices]
    has_all = len(cells) == count if head.whole else len(cells) <= count
    if not has_all or not all(1 <= row <= rows and 1 <= column <= columns for row, column in cells):
        return "give --format edges if its lines are links, and --skip for any line above them"
    field = "real" if any(len(entry) > 2 for entry in entries) else "pattern"
    banner = f"%%MatrixMarket matrix coordinate {field}"
    if rows == columns and all(row >= column for row, column in cells):
        why = "as its entries lie in one triangle; end it in `general` if links go only one way"
        return f"add `{banner} symmetric` as its first line, {why}"
    return f"add `{banner} general` as its first line"


def matrix_by_its_numbers(head: Head) -> Reading | None:
    """A table of numbers could be no list of links: `0 1 1`, `1 0 0`, `0 1 0`."""
    choices = head.choices
    if choices.format or choices.columns or konect_direction(head.lines):
        return None
    grid = guess_grid(head.lines, grid_dialect(head))
    verdict = NumberTable(head, grid).verdict() if grid and not are_link_lists(head, grid) else Verdict.LINKS
    if verdict is Verdict.EITHER and not (choices.weight or choices.has_pages):
        rows = head.rows()[1:] if choices.header else head.rows()
        cause = f"starts a {len(rows)} by {len(rows)} table of numbers, which may be a matrix or links"
        raise Doubt(rows[0].number, cause, {"format": "matrix"}, *WAYS_TO_READ_MORE_COLUMNS)
    return as_grid(head) if verdict is Verdict.MATRIX else None


def as_grid(head: Head) -> Reading:
    columns = entries_as_weights(head, has_values=True)
    return Reading(Layout("matrix", grid_dialect(head), columns, changes_of(head)))


def changes_of(head: Head) -> LinkChanges:
    """A reader takes a matrix that is not square only if it has the prefixes of a bipartite graph."""
    return LinkChanges(prefixes=prefixes_for() if head.choices.bipartite else ())


def entries_as_weights(head: Head, has_values: bool) -> Columns:
    choices = head.choices
    if choices.columns not in ([], ["3"]) or choices.source or choices.target:
        raise InputError("a matrix has no columns to choose; its entries count unless --weight none")
    return Columns(weight=THIRD if has_values and choices.weight != "none" else None)


def are_link_lists(head: Head, grid: GridLayout) -> bool:
    """True for `1<TAB>2,3,4`, which only looks like a grid if the tab is overlooked."""
    return grid.separator == COMMA and any(re.search(rb"\d\t\d", line) for line in head.lines[:50])


class NumberTable:
    """The head, cut into rows as a grid's reader would cut it."""

    def __init__(self, head: Head, grid: GridLayout) -> None:
        self.grid, self.size, self.is_whole = grid, grid.columns, head.whole
        lines = data_lines(head.lines[grid.preamble :])
        rows = [split_loosely(line, grid.separator)[grid.margin :] for line in lines[:SIDE_LOOKED_AT]]
        self.rows = [row[:SIDE_LOOKED_AT] for row in rows]
        self.lengths_of_whole_rows = [len(row) for line, row in zip(lines, rows) if not is_shortened(line)]
        self.may_be_square = len(lines) == self.size if head.whole else len(lines) < self.size

    def verdict(self) -> Verdict:
        if self.grid.margin and self.grid.labels:
            return Verdict.MATRIX if self.may_be_square else Verdict.LINKS
        if self.size < 2 or not holds_for_most(lambda row: all(map(is_number, row)), self.rows):
            return Verdict.LINKS
        if self.has_only_zeros_and_ones():
            return Verdict.MATRIX
        if not self.may_be_square or len(set(self.lengths_of_whole_rows)) > 1 or self.may_be_one_long_list():
            return Verdict.LINKS
        if self.size > 2 and (
            self.has_zero_diagonal() or self.has_fraction_for_a_page() or self.repeats_a_page()
        ):
            return Verdict.MATRIX
        return Verdict.EITHER

    def has_only_zeros_and_ones(self) -> bool:
        numbers = (field for row in self.rows for field in row if is_number(field))
        return self.size > 2 and all(map(ZERO_OR_ONE.fullmatch, numbers))

    def may_be_one_long_list(self) -> bool:
        """True if one row fills the head, so that no second shows a table, and it names no page twice."""
        return len(self.lengths_of_whole_rows) < 2 and not self.is_whole and are_distinct(self.rows[0][1:])

    def has_zero_diagonal(self) -> bool:
        return all(field_at(row, number) == b"0" for number, row in enumerate(self.rows))

    def has_fraction_for_a_page(self) -> bool:
        """True if a field that a list would need for a page is no whole number. Narrow rows may end in weights."""
        pages = 2 if self.size < 5 else self.size
        return not all(field.isdigit() for row in self.rows for field in row[:pages])

    def repeats_a_page(self) -> bool:
        """True if the rows are too wide for edges, and as adjacency lists would repeat a source or a link."""
        could_be_lists = are_distinct([row[0] for row in self.rows]) and all(
            len(set(row[1:])) == self.size - 1 for row in self.rows
        )
        return self.size > 4 and not could_be_lists
