"""The check that both ends of links are the same kind of name. What is not is structure that was not understood."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import chain

from kitestream.formats.fields import is_number, split_loosely
from kitestream.formats.graph import TIGHT_COMMENT
from kitestream.formats.graph_lines import LONE_NAME
from kitestream.formats.header import is_comment
from kitestream.formats.layout import Layout
from kitestream.formats.pattern import compiled
from kitestream.formats.sniff.graph import guess_layout
from kitestream.formats.sniff.head import FORMATS, READINGS, Doubt, Head, Read, shown
from kitestream.formats.source import WIDE_BLANK
from kitestream.mapreduce import InputError, quoted

# The first are usual in an edge list's titles and addresses.
USUAL_MARKS = {"a blank": b" ", "a bar": rb"\|", "a colon": b":", "a comma": b","}
MARKS = USUAL_MARKS | {"a semicolon": b";", "a quote": b"['\"]", "an invisible blank": WIDE_BLANK}
MARKS |= {"a bracket": rb"[][(){}<>]", "a stray bracket": rb"(?m)^[^[({<\n]*[])}>]"}
BETWEEN_WORDS = re.compile(rb"""(?:[\s,;|=()[\]{}<>"']|:(?!//)|%b)+""" % WIDE_BLANK)
PLACES = (0, "second"), (-1, "last")
Finding = tuple[Read, str]


def words_of(text: bytes) -> list[bytes]:
    return list(filter(None, BETWEEN_WORDS.split(text)))


def is_odd_number(name: bytes) -> bool:
    return not name.isdigit() and is_number(name)


def odd_fractions(rows: list[Read]) -> Iterator[Finding]:
    lists = sorted((row for row in rows if row.links), key=lambda row: len(row.links) == 1)
    for at, place in PLACES if lists and not any(is_odd_number(row.page) for row in lists) else ():
        column = [row.links[at] for row in lists]
        if all(map(is_number, column)) and 2 * sum(map(is_odd_number, column)) > len(column):
            yield lists[0], f"every line has a fraction or a negative number in the {place} place"


def odd_numbers(rows: list[Read], has_columns: bool = True) -> Iterator[Finding]:
    """Whole numbers in the same place on every line that are no pages, and stray fractions."""
    lists = [row for row in rows if row.links]
    sources, longer = {row.page for row in lists}, [row for row in lists if row.links[1:]]
    for at, place in PLACES if longer and lists[1:] else ():
        column = [row.links[at] for row in lists]
        is_same = len(set(column)) == 1 and len(column) == len(rows) > 3
        are_counts = all(number == b"%d" % (len(row.links) - 1) for number, row in zip(column, lists))
        if all(map(is_number, column)) and (is_same or are_counts or not any(map(is_number, sources))):
            yield longer[0], f"every line has a number in the {place} place that seems to be no page"
    last = {row.links[-1] for row in longer}
    others = {link for row in lists for link in row.links[:-1] or row.links}
    is_column = has_columns and len(longer) > 1 and 3 * len(longer) >= sum(len(row.links) for row in lists)
    if (
        is_column
        and sources & others
        and all(map(is_number, last))
        and last.isdisjoint(others | {row.page for row in rows})
    ):
        yield longer[0], "the last column's numbers occur nowhere else"
    for row in rows if b"".join(sources).isdigit() else ():
        if not b"".join([row.page, *row.links]).isdigit() and any(map(is_odd_number, [row.page, *row.links])):
            yield row, "the other pages are whole numbers from 0"


def odd_marks(rows: list[Read], is_edge_list: bool = False) -> Iterator[Finding]:
    """A mark that no source has, in many targets or between pages; or one that all sources have, and no target."""
    sources, targets = [row.page for row in rows], [link for row in rows for link in row.links]
    pages, all_sources, all_targets = {b"", *sources, *targets}, b"\n".join(sources), b"\n".join(targets)
    is_edge_list |= len(set(sources)) < len(sources)
    is_value = is_number if sources[-1].isdigit() else is_odd_number

    def is_list(parts: list[bytes]) -> bool:
        return any(parts) and all(part.strip() in pages or is_value(part.strip()) for part in parts)

    for name, mark in MARKS.items():
        if re.search(mark, all_targets) and not re.search(mark, all_sources):
            marked = list(filter(re.compile(mark).search, targets))
            lists = [it for it in marked if is_list(words_of(it)) or is_list(re.split(mark, it))]
            is_common = 3 * len(marked) >= len(targets) and not (is_edge_list and name in USUAL_MARKS)
            if is_common or 2 * len(lists) > len(marked):
                row = next(row for row in rows if (lists or marked)[0] in row.links)
                yield row, f"targets have {name}, and no source has"
    for mark in sorted(set(re.findall(rb"[^\w\x80-\xff]", sources[0]))):
        if mark not in all_targets and all(mark in source for source in sources):
            parts = [[part.strip(b"-") for part in source.split(mark)] for source in sources]
            # It stands between a page and something else, or it ends the source.
            if 2 * sum(it[-1] in pages or it[0] != b"" and it[0] in pages for it in parts) > len(rows):
                yield rows[0], f"every source has {quoted(mark)}, and no target has"


def odd_sources(rows: list[Read], layout: Layout) -> Iterator[Finding]:
    separator = compiled(layout.template).separator if layout.pattern else b","
    if layout.format == "links" and not layout.quote and any(row.links[1:] for row in rows):
        yield from ((row, "a source has the list's separator") for row in rows if separator in row.page)


def check_comments(head: Head, rows: list[Read], layout: Layout) -> None:
    """A comment that has a row's shape, and would bring a new page to a known one, may be a link."""
    pages = {name for row in rows for name in (row.page, *row.links)}
    for number, line in enumerate(() if b"".join(pages).isdigit() else head.lines, layout.skip + 1):
        if TIGHT_COMMENT.match(line) and is_comment(line):
            fields = split_loosely(line, layout.separator)
            page, *links = (name.strip() for field in fields for name in field.split(b","))
            if page[1:] not in pages and 2 * len(pages.intersection(links)) > len(links):
                raise Doubt(number, "may be a comment or a link", {"comments": False}, *FORMATS)


def check_ends(head: Head, rows: list[Read], layout: Layout) -> None:
    choices = head.choices
    if layout.guessed and layout.comments and not layout.header:
        check_comments(head, rows, layout)
    if not rows or choices.pattern or choices.target or choices.format in ("edges", "csv"):
        return
    found = odd_fractions(rows)
    if not choices.format:
        is_edge_list = layout.format == "edges" and bool(layout.header or choices.weight)
        found = chain(
            found,
            odd_numbers(rows, layout.format == "adjacency"),
            odd_sources(rows, layout),
            odd_marks(rows, is_edge_list),
        )
    for row, cause in found:
        # Only a short list may be a link and its attributes.
        is_short = layout.format == "adjacency" and not any(row.links[2:] for row in rows)
        options = READINGS if is_short else [{"format": layout.format}]
        raise Doubt(row.number, f"would be read as {shown([row])}, but {cause}", *options)


def read_and_check(head: Head, max_bad_lines: int) -> tuple[Layout, list[Read]]:
    choices, layout = head.choices, guess_layout(head)
    layout = layout._replace(comments=choices.comments, skip=choices.skip, headless=choices.header is False)
    if layout.format == "edges" and layout.weighted and not layout.pattern:
        table = head.rows(layout.separator, layout.quote)
        weights = [field for row in table for field in row.fields[layout.weight :][:1] if b"," in field]
        layout = layout._replace(decimal_comma=any(map(is_number, weights)))
    if layout.format in ("matrix", "mtx"):
        return layout, head.read(layout, max_bad_lines)
    try:
        rows = head.read(layout, max_bad_lines)
    except InputError:
        check_ends(head, head.read(layout._replace(guessed=False)), layout)  # That may be why a line is bad.
        raise
    check_ends(head, rows, layout)
    return layout, rows


def check_guess(name: str, layout: Layout, seen: Mapping[str, int], repeated: str) -> None:
    """Hold what the head suggested against the whole input, so that no order of lines is misread silently.

    `repeated` is a page that starts several lines, if there is one.
    """
    if repeated and layout.format == "adjacency":
        advice = "give --format adjacency, or for an edge list --weight COLUMN or --weight none"
        raise InputError(f"{repeated} starts several lines, and lines differ in length; {advice}", name)
    if repeated and seen["comma_lines"]:
        advice = "give --format edges if they belong to names, or --format links if they separate links"
        raise InputError(f"{repeated} starts several lines, and the second column has commas; {advice}", name)
    if layout.counts_sources and seen["lone_names"] and layout.format == "links" and not seen["comma_lines"]:
        raise InputError(LONE_NAME, name)
    if seen["tight_comments"] and seen["marked_names"]:
        advice = "give --no-comments if they are links, or put a space after each comment's mark"
        raise InputError(f"names start with # or %, and so do lines that may be comments; {advice}", name)
