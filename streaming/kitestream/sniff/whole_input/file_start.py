"""Checking the first lines of each file against the layout, which was chosen from only one file of the input."""

import re
from collections.abc import Iterable
from itertools import islice

from kitestream.formats.comments import is_comment, is_non_data
from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import APOSTROPHE, QUOTE, SPACE, TAB, split_loosely
from kitestream.formats.layout import Layout
from kitestream.formats.numbers import FLOAT_ID, is_number
from kitestream.formats.rows import ANOTHER_HEADER
from kitestream.formats.source import Source, non_empty_lines
from kitestream.sniff.header import LINKS, header_sign

ROWS_LOOKED_AT, BYTES_LOOKED_AT = 20, 1000
# The first line of a file from KONECT: undirected, directed or bipartite, and then the kind of weights.
KONECT = re.compile(rb"%\s*(sym|asym|bip)(?:\s+(\w*weighted|\w*signed|positive|dynamic)\b.*)?\s*")
TWO_QUOTED_NAMES = rb"\s*Q(?:[^Q]|QQ)*Q[\s,;|]*(?:Q(?:[^Q]|QQ)*Q|NA\b)"  # Q stands for the quote.
IN_BRACKETS = re.compile(rb"[^[{]+[\s,;:](?:\[.*\]|\{.*\})\s*|\([^()]*,[^()]*\)\s*")
COLON_AFTER_THE_PAGE = re.compile(rb"[^\s:]+:(?: .*)?")
ANY_SEPARATOR = re.compile(rb"[\t;|,\x01]")
FLOAT_PAIR = re.compile(rb"%b\W+%b\b" % (FLOAT_ID.pattern, FLOAT_ID.pattern))
# What a file's rows may look like, beyond what its layout accounts for; and how a message says that.
APPEARANCES = {
    "plain": "plain names",
    "quotes": "names in quotes",
    "brackets": "brackets",
    "colon": "a colon after the page",
    "separator": "another separator",
    "floats": "ids that end in .0",
}


def konect_header(lines: Iterable[bytes]) -> tuple[str, str]:
    """Return the two words of a KONECT header. Each is empty if these lines do not start with it."""
    found = KONECT.fullmatch(next(filter(None, lines), b""))
    return (found[1].decode(), (found[2] or b"").decode()) if found else ("", "")


def konect_direction(lines: Iterable[bytes]) -> str:
    """Return "sym", "asym" or "bip", or nothing."""
    return konect_header(lines)[0]


def are_quoted(rows: list[bytes], quote: bytes) -> bool:
    """True if every row starts with two names in these quotes, as R and Beeline write tables."""
    return all(re.match(TWO_QUOTED_NAMES.replace(b"Q", quote), row[:BYTES_LOOKED_AT]) for row in rows)


def first_rows(source: Source) -> list[tuple[int, bytes]]:
    """Return the next lines of data, each with its number, and leave them unread."""
    lines = non_empty_lines(source.head(shorten=True)[0], source.line + 1)
    return list(islice(((number, line) for number, line in lines if not is_non_data(line)), ROWS_LOOKED_AT))


def appearance_of(rows: list[bytes], layout: Layout) -> str:
    """Return one of APPEARANCES. Any name may hold a quote or a bracket, so only what all the rows have counts."""
    dialect = layout.dialect
    own_separators = (SPACE, TAB) if dialect.separator == SPACE else (dialect.separator,)

    def has_only_another_separator(row: bytes) -> bool:
        return bool(ANY_SEPARATOR.search(row)) and not any(separator in row for separator in own_separators)

    if any(are_quoted(rows, quote) for quote in (QUOTE, APOSTROPHE) if quote != dialect.quote):
        return "quotes"
    if layout.columns.width <= 2 and all(IN_BRACKETS.fullmatch(row[:BYTES_LOOKED_AT]) for row in rows):
        return "brackets"
    if dialect.separator == SPACE and all(map(COLON_AFTER_THE_PAGE.fullmatch, rows)):
        return "colon"
    if all(map(has_only_another_separator, rows)):
        return "separator"
    if layout.columns.has_ends_first and not dialect.float_ids and all(map(FLOAT_PAIR.match, rows)):
        return "floats"
    return "plain"


def check_direction(source: Source, expected: str) -> None:
    """Stop if a KONECT header at the top of this file says something else than the rest of the input."""
    lines = source.head(shorten=True)[0]
    if konect_direction(lines) not in ("", expected):
        number, line = next(non_empty_lines(lines, source.line + 1))
        cause = "this KONECT header differs from the other files'; give only the files of one network"
        raise source.error_at(line, cause, number)


def check_for_another_table(source: Source, dialect: Dialect) -> None:
    """Stop if a file that lacks the input's header has another, as the nodes that Gephi saves beside the edges do."""
    if all(map(is_number, dialect.header)):
        return  # There is no header, or only a matrix's size.
    lines = non_empty_lines(source.head(shorten=True)[0], source.line + 1)
    number, line = next(
        ((number, line) for number, line in lines if line.strip() and not is_comment(line)), (0, b"")
    )
    fields = split_loosely(line.lower(), dialect.separator, dialect.quote or QUOTE)
    if header_sign(fields, LINKS) or len({b"id", b"label", *dialect.header}.intersection(fields)) > 1:
        raise source.error_at(line, ANOTHER_HEADER, number)


def check_appearance(source: Source, layout: Layout, expected: str) -> None:
    """Stop if the rows that come next are written in another way than those from which the layout was chosen."""
    if not (numbered_rows := first_rows(source)):
        return
    rows = [line for _, line in numbered_rows]
    found = appearance_of(rows, layout)
    if found != expected:
        cause = f"this file starts with {APPEARANCES[found]}, and another with {APPEARANCES[expected]}"
        advice = f"write all the files alike, or give {layout.as_option} to read each name as it stands"
        raise source.error_at(rows[0], f"{cause}; {advice}", numbered_rows[0][0])
