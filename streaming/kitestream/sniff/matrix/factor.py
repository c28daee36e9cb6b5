"""What the first lines of a product's factor suggest it is, and the checks of a grid's first row.

One file may be a grid, triples or a graph. Which is meant may show only beside the other factor, so
`kiterank/inputs/factor_readings.py` keeps every reading that remains.
"""

from __future__ import annotations

import re

from kitestream.formats.archives import plain_name
from kitestream.formats.cells import CELL
from kitestream.formats.comments import data_lines
from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import COMMA, SPACE
from kitestream.formats.numbers import are_row_numbers, is_value
from kitestream.mapreduce import InputError, quoted
from kitestream.sniff.column_names import find_user_and_item
from kitestream.sniff.head import Head
from kitestream.sniff.header import LINKS, header_sign
from kitestream.sniff.lines import are_all_digits, holds_for_most, is_most, small_integer, words_of

LINES_LOOKED_AT, BYTES_LOOKED_AT = 200, 2000


def are_cells(lines: list[bytes]) -> bool:
    """True for `(1,1)<TAB>5`. Without brackets, only a first cell in the corner tells that from decimal commas."""
    lines = data_lines(lines)
    cells = list(filter(CELL.fullmatch, lines))
    return is_most(len(cells), len(lines)) and cells[0].startswith((b"(", b"0,0\t", b"1,1\t"))


def grid_dialect(head: Head) -> Dialect:
    """Return what the options say of a grid. The task that reads it finds the rest, with grid.py."""
    choices = head.choices
    dialect = Dialect(
        choices.separator or SPACE,
        explicit_separator=bool(choices.separator),
        skip=choices.skip,
        no_header=choices.header is False,
    )
    if choices.header and (rows := head.rows(dialect.separator)):
        return dialect.with_header(rows[0].fields)
    return dialect


class FactorWords:
    """The words and numbers on a factor's first lines, whatever separates them."""

    def __init__(self, head: Head) -> None:
        self.lines = [row.text[:BYTES_LOOKED_AT] for row in head.rows()[:LINES_LOOKED_AT]]
        self.rows = list(map(words_of, self.lines))

    def has_header_of_links(self) -> bool:
        return any(header_sign(words, LINKS) for words in self.rows[:5]) or self.has_header_of_ratings()

    def has_header_of_ratings(self) -> bool:
        """True for `userId,movieId,rating`. Those label the fields of a list, and not the columns of a grid."""
        return bool(self.rows and find_user_and_item(self.rows[0]))

    def are_mostly_numbers(self) -> bool:
        """True if most words are numbers, or most of those outside the first row and column, which may be labels."""
        everywhere = [word for words in self.rows for word in words]
        inside = [word for words in self.rows[1:] for word in words[1:]]
        return holds_for_most(is_value, everywhere) or holds_for_most(is_value, inside)

    def are_pairs_of_ids(self) -> bool:
        """True for two whole numbers on each line after the first, which may be a header."""
        return len(self.rows) > 1 and all(
            len(words) == 2 and are_all_digits(words) for words in self.rows[1:]
        )

    def are_lists(self) -> bool:
        """True if most lines set their first number apart from the others, as no grid does: `1: 2 3`."""
        # After a tab, lists that are all of one length may as well be numbered rows.
        are_uneven = len({line.count(b",") for line in self.lines}) > 1
        end_of_page = rb"\d\t[^\t]*$|\d\s*[:[{(]" if are_uneven else rb"\d\s*[:[{(]"
        return holds_for_most(re.compile(rb"\W*\d*(?:%b)" % end_of_page).match, self.lines)


def check_size_line(head: Head, rows_below: int = 0) -> None:
    """Stop if a grid's first line is the size of the matrix below it: `2 3`. `rows_below` is 0 if it is not known."""
    lines = head.rows()
    if head.choices.header is not None or len(lines) < 3:
        return
    first, columns = words_of(lines[0].text), len(words_of(lines[1].text))
    if not rows_below and not head.whole and len(first) < columns and are_all_digits(first):
        rows_below = small_integer(first[0])  # The line is too short for a row, so we believe it.
    size = [b"%d" % (rows_below or len(lines) - 1), b"%d" % columns]
    if first in (size, size[:1]):
        cause = f"{quoted(lines[0].text)} would be read as a row, but may be the matrix's size"
        advice = f"give --skip {lines[0].number}, or else --no-header"
        if columns == 3:
            advice += "; above triples, give --format triples"
        raise InputError(f"{cause}; {advice}", head.name, lines[0].number)


def check_numbers_of_columns(head: Head, has_one_row_too_many: bool) -> None:
    """Stop if a CSV file starts with `0,1,2`, as pandas numbers the columns, and the rows do not look like that."""
    if head.choices.header is not None or not plain_name(head.name).lower().endswith(".csv"):
        return
    first, *below = head.rows(COMMA)[:50]
    has_fractions_below = any(b"." in line.text for line in below)
    if (
        first.fields[0] == b"0"
        and are_row_numbers(first.fields)
        and (has_one_row_too_many or has_fractions_below)
    ):
        cause = f"{quoted(first.text)} would be read as a row, but may be pandas' header"
        raise InputError(f"{cause}; give --header, or else --no-header", head.name, first.number)
