"""Reading a graph as fields between separators: finding its header, if it has one, and what that says."""

from __future__ import annotations

import re
from collections import Counter
from itertools import product

from kitestream.formats.comments import RULE, is_comment
from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import (
    ALIGNED,
    APOSTROPHE,
    BAR,
    COMMA,
    QUOTE,
    SEMICOLON,
    SEPARATORS,
    SPACE,
    split_loosely,
)
from kitestream.formats.header import locate_header
from kitestream.formats.layout import Layout
from kitestream.formats.numbers import are_row_numbers, is_number
from kitestream.formats.source import holds_any
from kitestream.sniff import column_names
from kitestream.sniff.choices import Choices
from kitestream.sniff.column_names import find_ends, without_table_name
from kitestream.sniff.columns import ColumnChooser
from kitestream.sniff.dialect import usual_quote
from kitestream.sniff.graph.doubt import Doubt
from kitestream.sniff.graph.shapes import reading_by_shape
from kitestream.sniff.graph.templates import known_layout
from kitestream.sniff.head import Head
from kitestream.sniff.header import LINKS, Sign, header_sign, names_below
from kitestream.sniff.lines import Line, holds_for_most
from kitestream.sniff.reading import Reading
from kitestream.sniff.separator import guess_separator
from kitestream.sniff.whole_input.file_start import are_quoted

# For some separators, the marks that would be the separator instead if a header had them.
STRONGER_SEPARATORS = {SEMICOLON: b"\t", BAR: b"\t", COMMA: b"\t", SPACE: b"\t,;\1"}


def table_under_usual_names(head: Head) -> Reading | None:
    """A header has the usual names, or those that the options mention: `source,target`."""
    found = None if head.choices.header is False else find_usual_header(head)
    return found and table_under_header(head, *found)


def find_usual_header(head: Head) -> tuple[Dialect, Line] | None:
    """Return such a header, which may stand below titles, and the dialect in which it is written."""
    choices, names = head.choices, head.choices.column_names

    def is_header(fields: list[bytes]) -> bool:
        has_chosen_names = bool(names) and names <= {*fields, *without_table_name(fields)}
        return has_chosen_names or header_sign(fields, LINKS) is not None

    separators = [choices.separator] if choices.separator else SEPARATORS.values()
    for separator, quote in product(separators, (QUOTE, APOSTROPHE)):
        dialect = Dialect(separator, quote=quote)
        found = locate_header(head.lines, dialect, is_header)
        if not found or len(found.fields) < 2 or len(found.fields) > 2 and choices.says_lists:
            continue
        *titles, header = head.rows_through(choices.skip + found.number, separator, quote)
        if holds_any(header.text, STRONGER_SEPARATORS.get(separator, b"")):
            continue
        if is_header_and_no_link(head, header, titles, head.rows(separator, quote, header.number)):
            return dialect, header
    return None


def is_header_and_no_link(head: Head, header: Line, titles: list[Line], below: list[Line]) -> bool:
    """Pages may be called Source and Target too. They show that by turning up again. Raises a Doubt if it is open."""
    choices = head.choices
    if choices.format == "csv" or choices.column_names or choices.header and not titles:
        return True
    pages = names_below([row for row in below if row.fields != header.fields])
    if not any(names_pages(row, pages) for row in (*titles, header)):
        return True
    if len(header.fields) == 2 and not titles and not choices.format:
        raise Doubt(header.number, "may be a header or a link", {"header": True}, {"header": False})
    return False


def names_pages(row: Line, pages: set[bytes]) -> bool:
    """True if at least half of a line's fields are pages. But one shop called Target leaves Source,Target a header."""
    known = [field.lower() for field in row.fields if field and field in pages]
    return 2 * len(known) >= len(row.fields) and known not in ([b"source"], [b"target"])


def table_without_usual_names(head: Head) -> Reading:
    """The last candidate, which always gives a reading or a doubt: fields between separators."""
    choices, rows = head.choices, head.rows()
    ruled_header = None if choices.header is False else header_above_a_rule(rows)
    body = rows[1:] if choices.header else rows
    if ruled_header:
        body = head.rows(below_header=ruled_header.number)
    dialect = guess_dialect([row.text for row in body or rows], choices)
    rows = head.rows(dialect.separator, dialect.quote)
    width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
    commented_names = header_in_a_comment(head.lines[: rows[0].number - choices.skip - 1], width, choices)

    if ruled_header or choices.header and not commented_names:
        return table_under_header(head.with_choices(header=True), dialect, ruled_header or rows[0])
    if choices.says_lists:
        return reading_by_shape(head, dialect, rows)
    # Two columns in the usual order say nothing new: they may still be link lists.
    if commented_names and (width > 2 or choices.columns or find_ends(commented_names) != (0, 1)):
        return Reading(
            Layout("edges", dialect, ColumnChooser(head.name, commented_names, choices).choose(width))
        )
    return table_under_unusual_header(head, dialect, rows) or reading_by_shape(head, dialect, rows)


def table_under_unusual_header(head: Head, dialect: Dialect, rows: list[Line]) -> Reading | None:
    """The first line has other names than the usual ones, and yet can only be a header: `u,v` above `1,2`."""
    if head.choices.header is not None:
        return None
    if head.choices.format == "csv" and may_be_header_of_a_csv(rows):
        return table_under_header(head, dialect, rows[0])
    sign = header_sign(rows[0].fields, LINKS, rows[1:])
    # The usual names and a rule were looked for before. If they are found now, the line proved to be a link.
    if sign in (None, Sign.USUAL_NAMES, Sign.RULE_BELOW) or is_title(head, rows[0]):
        return None
    return table_under_header(head, dialect, rows[0]).with_checks(
        header_above_ids=sign is Sign.WORDS_ABOVE_IDS
    )


def guess_dialect(lines: list[bytes], choices: Choices) -> Dialect:
    separator = choices.separator or guess_separator(lines)
    if are_quoted(lines, APOSTROPHE):
        return Dialect(separator, quote=APOSTROPHE)
    has_quotes = choices.format == "csv" or are_quoted(lines, QUOTE)
    return Dialect(separator, quote=QUOTE if has_quotes else usual_quote(separator))


def header_above_a_rule(rows: list[Line]) -> Line | None:
    """Return the header of a table as a database prints it, which may have a rule above it too."""
    first, *below = rows[1:] if len(rows) > 1 and RULE.fullmatch(rows[0].text) else rows
    return first if header_sign(first.fields, LINKS, below[:2]) is Sign.RULE_BELOW else None


def header_in_a_comment(lines_above: list[bytes], width: int, choices: Choices) -> list[bytes]:
    """Return the names that a comment above the first link gives the columns, as in `# FromNodeId ToNodeId`."""
    for comment in filter(is_comment, reversed(lines_above)):
        text = comment.strip().lstrip(b"#% \t").lower()
        between = rb"[\t,;]" if re.search(rb"[\t,;]", text) else rb" +"
        words = [word.strip(b' "') for word in re.split(between, text)]
        if len(words) != width:
            continue
        if choices.column_names:
            is_header = choices.column_names <= set(words)
        else:
            # Prose has the words "from" and "to" as well, so they must come first.
            is_header = set(find_ends(words) or ()) == {0, 1}
        if is_header:
            return words
    return []


def may_be_header_of_a_csv(rows: list[Line]) -> bool:
    """--format csv promises a header. Only numbers above numbered rows are a link all the same."""
    first, *below = (row.fields for row in rows)
    is_numbered_link = any(map(is_number, first)) and any(is_number(fields[0]) for fields in below)
    return len(first) > 1 and bool(below) and not is_numbered_link


def is_title(head: Head, first: Line) -> bool:
    """True for `Spring term crawl` above an empty line, even if the rows have three fields too."""
    is_set_apart = not head.line(first.number + 1).strip()
    return is_set_apart and len(first.fields) > 2 and all(first.fields) and not head.choices.columns


def table_under_header(head: Head, dialect: Dialect, header: Line) -> Reading:
    choices = head.choices
    dialect = dialect_of_header(head, dialect, header)
    rows, names = head.rows(dialect.separator, dialect.quote, header.number), list(dialect.header)
    if rows and (known := known_layout(head, rows)):
        return known.with_dialect(separator=dialect.separator, header=dialect.header)
    if choices.format and choices.says_lists:
        return Reading(Layout(choices.format, dialect))
    if has_row_numbers_of_r(rows, len(names)):
        names.insert(0, b"")
    has_two_free_columns = len(names) == 2 and choices.format != "edges" and not choices.columns
    if rows and has_two_free_columns and column_names.LINKS.fullmatch(without_table_name(names)[1]):
        return Reading(Layout("links", dialect))
    if rows and choices.header and not find_ends(names):
        has_width_of_rows = holds_for_most(lambda row: len(row.fields) == len(names), rows)
        if not has_width_of_rows or has_two_free_columns and not choices.format:
            return reading_by_shape(head, dialect, rows)  # This header says nothing of the columns.
    return edges_under_names(head, dialect.with_header(names))


def edges_under_names(head: Head, dialect: Dialect) -> Reading:
    names = dialect.header
    # A line break in a name is refused, so only further columns can hold one.
    has_quoted_fields = head.choices.format == "csv" or any(QUOTE in line for line in head.lines)
    multiline = bool(dialect.quote) and len(names) > 2 and has_quoted_fields
    columns = ColumnChooser(head.name, names, head.choices).choose(width=len(names))
    return Reading(Layout("edges", dialect._replace(multiline=multiline), columns))


def dialect_of_header(head: Head, dialect: Dialect, header: Line) -> Dialect:
    """Return the dialect with this header, and with what that shows of quotes and of aligned columns."""
    separator, quote = dialect.separator, dialect.quote
    next_line = b"".join(head.lines[header.number - head.choices.skip :][:1])
    if separator == SPACE and RULE.fullmatch(next_line) and b"-  -" in next_line:
        separator = ALIGNED
    if quote != APOSTROPHE:
        quote = QUOTE if QUOTE in header.text or head.choices.format == "csv" else usual_quote(separator)
    return Dialect(separator, quote=quote).with_header(split_loosely(header.text, separator, quote))


def has_row_numbers_of_r(rows: list[Line], names: int) -> bool:
    """True for `"1","a","b"` under two names. R numbers the rows, and gives that column no name."""
    are_wider = all(len(row.fields) == names + 1 and row.text.startswith(QUOTE) for row in rows)
    return bool(rows) and are_wider and are_row_numbers([row.fields[0] for row in rows])
