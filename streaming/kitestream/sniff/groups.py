"""Guessing how the file of --personalize-each is written: a page a line, or a group, a page and perhaps a weight."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import BAR, COMMA, QUOTE, SEMICOLON, SPACE, TAB, separator_name
from kitestream.formats.header import locate_header
from kitestream.mapreduce import InputError
from kitestream.sniff.column_names import GROUP, PERSONAL_WEIGHT, SEED, columns_named
from kitestream.sniff.dialect import usual_quote
from kitestream.sniff.head import Head
from kitestream.sniff.header import Table, header_sign

SEPARATORS = TAB, SEMICOLON, BAR, COMMA, SPACE
WIDEST = 3


class GroupColumns(NamedTuple):
    """Which columns mean what, counted from 0. If each page is a group of its own, one column is both."""

    group: int = 0
    page: int = 1
    weight: int = 2
    width: int = WIDEST  # The most fields that a row may have.


PAGES_ALONE = GroupColumns(page=0, width=1)


def columns_by_name(header: Sequence[bytes], file: str) -> GroupColumns:
    """Return the columns under a header. Unless it has the usual names, their order decides."""
    groups, pages, weights = (columns_named(name, header) for name in (GROUP, SEED, PERSONAL_WEIGHT))
    if len(header) == 1:
        return PAGES_ALONE
    if groups and pages:
        return GroupColumns(groups[0], pages[0], weights[0] if weights else len(header), len(header))
    if len(header) > WIDEST or 1 in weights:
        raise InputError(
            "expected the columns group, page and perhaps weight; for one ranking give --personalize", file
        )
    return GroupColumns(width=len(header))


def groups_layout(
    head: Head, pages: set[bytes], graph_header: Sequence[bytes]
) -> tuple[Dialect, GroupColumns]:
    """`pages` are some of the graph's. Its own header's words may head the groups too, as in `user,film`."""

    def has_usual_names(fields: list[bytes]) -> bool:
        words = [field for field in fields if field not in pages]
        known = [
            word for word in words if word in graph_header or GROUP.fullmatch(word) or SEED.fullmatch(word)
        ]
        ends_in_weight = len(fields) > 1 and PERSONAL_WEIGHT.fullmatch(fields[-1])
        return len(known) + bool(ends_in_weight) >= min(len(fields), 2)

    for separator in SEPARATORS:
        dialect = Dialect(separator, quote=usual_quote(separator))
        if header := locate_header(
            head.lines, dialect, lambda fields: len(fields) > 1 and has_usual_names(fields)
        ):
            return dialect.with_header(header.fields), columns_by_name(header.fields, head.name)
    dialect = dialect_without_header(head, pages)
    rows = head.rows(dialect.separator, dialect.quote)
    first = rows[0].fields if rows else [b""]
    if pages.isdisjoint(first) and header_sign(
        [field.lower() for field in first], Table(has_usual_names), rows[1:]
    ):
        return dialect.with_header(first), columns_by_name([field.lower() for field in first], head.name)
    return dialect, GroupColumns() if len(first) > 1 else PAGES_ALONE


def dialect_without_header(head: Head, pages: set[bytes]) -> Dialect:
    """A tab always ends a name. Another mark does if every line has it, and the graph's names do not."""
    rows, names = head.rows(), b"".join(pages)
    if any(len(row.fields) > 1 for row in rows) or any(row.text.strip() in pages for row in rows):
        return Dialect(TAB)
    for separator in SEPARATORS[1:]:
        if not all(len(row.fields) > 1 for row in head.rows(separator)):
            continue
        if separator not in names:
            return Dialect(separator, quote=usual_quote(separator))
        if separator != SPACE:
            cause = f"each line has a {separator_name(separator)}, and so do some of the graph's names"
            advice = "put tabs between group and page, or start the file with a header: page, or group,page"
            raise InputError(f"{cause}; {advice}", head.name, rows[0].number)
    # A spreadsheet saves one column without separators, and puts quotes around a name that has a comma.
    return Dialect(COMMA, quote=QUOTE) if is_one_column_of_csv(head, names) else Dialect(TAB)


def is_one_column_of_csv(head: Head, names: bytes) -> bool:
    has_quoted_line = any(line.startswith(QUOTE) for line in head.lines) and QUOTE not in names
    has_trailing_comma = any(line.rstrip().endswith(COMMA) for line in head.lines)
    return (has_quoted_line or has_trailing_comma) and all(len(row.fields) == 1 for row in head.rows(COMMA))
