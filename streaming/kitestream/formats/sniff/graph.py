"""Choosing a graph's layout from the options and its first lines. docs/inputs.md states the rule."""

from __future__ import annotations

import re
from collections import Counter

from kitestream.formats.fields import QUOTE, SEPARATORS, count_up, is_number
from kitestream.formats.header import LINKS, RULE, find_ends, find_header, is_comment, without_table
from kitestream.formats.layout import Layout
from kitestream.formats.market import find_market
from kitestream.formats.pattern import compiled
from kitestream.formats.sniff.columns import choose_columns, commented_header, plain_header
from kitestream.formats.sniff.head import FORMATS, READINGS, Doubt, Head, Line
from kitestream.formats.sniff.known import SPACED_LIST, choose_separator, known_layout, other_format
from kitestream.formats.sniff.table import looks_like_matrix
from kitestream.mapreduce import InputError, quoted

# A line that has one of these is not separated by that.
STRONGER_MARKS = {"semicolon": b"\t", "bar": b"\t", "comma": b"\t", "space": b"\t,;"}
JOINT = re.compile(rb"[=>]|:(?!//)")
ARROWS = [[arrow.encode()] for arrow in ("->", "-->", "=>", ">", "→")]


def said_of_matrix(head: Head) -> Layout:
    """What the options say of a dense matrix, whose reader finds the rest."""
    choices = head.choices
    layout = Layout("matrix", choices.separator or "space", given=bool(choices.separator), skip=choices.skip)
    layout = (
        layout.under(rows[0].fields) if choices.header and (rows := head.rows(layout.separator)) else layout
    )
    return layout._replace(headless=choices.header is False, pattern=choices.pattern.hex())


def guess_layout(head: Head) -> Layout:
    choices, format = head.choices, head.choices.format
    market = format in (None, "mtx", "matrix") and not choices.pattern and find_market(head.lines, head.name)
    if market:
        if market.rows != market.columns:
            raise InputError(
                f"a graph's matrix must be square, and this one is {market.rows} by {market.columns}"
            )
        return as_matrix(head, Layout("mtx", market=str(market)), market.field != "pattern")
    if (
        format == "mtx"
        or not (format or choices.pattern)
        and re.search(r"\.mtx(\.gz|\.bz2)?$", head.name, re.I)
    ):
        raise InputError("no %%MatrixMarket banner; add it, or give another --format", head.name, 1)
    if not (rows := head.rows()):
        only = " but for comments; give --no-comments if names start with # or %"
        raise InputError("the input is empty" + (only if any(map(is_comment, head.lines)) else ""))
    if format == "matrix":
        return as_matrix(head, said_of_matrix(head))
    if choices.pattern:
        fields = compiled(choices.pattern).fields
        layout = Layout("links" if "links" in fields else "edges", pattern=choices.pattern.hex())
        layout = layout.under(rows[0].text.split()) if choices.header else layout
        return layout._replace(weight=2 if "weight" in fields and choices.weight != "none" else -1)
    if not format and (other := other_format(rows[0].text)):
        cause = (
            f"this looks like {other}; save the graph as an edge list, or describe its lines with --pattern"
        )
        raise InputError(f"{cause}: {quoted(rows[0].text)}", head.name, rows[0].number)
    if found := choices.header is not False and usual_header(head):
        return under_header(head, *found)
    if not choices.header and (known := known_layout(head, rows)):
        return known
    if not format and not choices.columns:
        verdict = looks_like_matrix(head.lines, head.whole, said_of_matrix(head))
        if verdict:
            return as_matrix(head, said_of_matrix(head))
        if verdict is None and not choices.weight:
            cause = f"starts a {len(rows)} by {len(rows)} table of numbers, which may be a matrix or links"
            raise Doubt(rows[0].number, cause, {"format": "matrix"}, *READINGS)
    return without_usual_header(head, rows)


def as_matrix(head: Head, layout: Layout, has_values: bool = True) -> Layout:
    if head.choices.columns not in ([], ["3"]) or head.choices.source or head.choices.target:
        raise InputError("a matrix has no columns to choose; its entries count unless --weight none")
    return layout._replace(weight=2 if has_values and head.choices.weight != "none" else -1)


def usual_header(head: Head) -> tuple[Layout, Line] | None:
    """A line of the usual names, or of those in the options. Pages may be so called, and show by turning up again."""
    choices, names = head.choices, head.choices.names
    fits = (lambda fields: names <= {*fields, *without_table(fields)}) if names else find_ends
    for separator in [choices.separator] if choices.separator else SEPARATORS:
        for layout in Layout("edges", separator, quotes=True), Layout("edges", separator, apostrophes=True):
            number, fields = find_header(head.lines, separator, layout.quote, fits) or (0, [])
            above = (
                [
                    row
                    for row in head.rows(separator, layout.quote)[:99]
                    if row.number <= choices.skip + number
                ]
                if fields[1:]
                else []
            )
            if not above or any(mark in above[-1].text for mark in STRONGER_MARKS.get(separator, b"")):
                continue
            header, rest = above[-1], head.rows(separator, layout.quote, above[-1].number)
            pages = {
                it
                for row in rest
                if row.fields != header.fields
                for field in row.fields
                for it in field.split(b",")
            }
            # A shop called Target is one page, and leaves Source,Target a header.
            known = [[it.lower() for it in row.fields if it and it in pages] for row in above]
            recurs = [
                2 * len(it) >= len(row.fields) and it not in ([b"source"], [b"target"])
                for it, row in zip(known, above)
            ]
            if choices.format in ("links", "adjacency") and len(fields) > 2:
                continue
            if choices.format == "csv" or names or not any(recurs) or choices.header and len(above) == 1:
                return layout, header
            if recurs == [True] and len(fields) == 2 and not choices.format:
                raise Doubt(header.number, "may be a header or a link", {"header": True}, {"header": False})
    return None


def under_header(head: Head, layout: Layout, header: Line) -> Layout:
    choices, format, separator = head.choices, head.choices.format, layout.separator
    ruled = head.lines[header.number - choices.skip :][:1]
    if separator == "space" and ruled and RULE.fullmatch(ruled[0]) and b"-  -" in ruled[0]:
        separator, header = b"  ".hex(), header._replace(fields=re.split(rb"  +", header.text.strip()))
    quotes = separator in ("comma", "semicolon") or QUOTE in header.text or format == "csv"
    layout = layout._replace(separator=separator, quotes=quotes and not layout.apostrophes).under(
        header.fields
    )
    rows, fields = head.rows(separator, layout.quote, header.number), layout.columns
    if known := rows and known_layout(head, rows):
        return known._replace(separator=separator, header=layout.header)
    if format in ("links", "adjacency"):
        return layout._replace(format=format)
    wider = [row.fields[0] for row in rows if len(row.fields) == len(fields) + 1 and row.text[:1] == QUOTE]
    if rows and len(wider) == len(rows) and count_up(wider):
        fields.insert(0, b"")  # R numbers the rows, and gives that column no name.
    elif rows and choices.header and 2 * sum(len(row.fields) == len(fields) for row in rows) <= len(rows):
        return by_shape(head, layout, rows)  # It names no columns.
    if len(fields) == 2 and format != "edges" and not choices.columns and rows:
        if LINKS.fullmatch(without_table(fields)[1]):
            return layout._replace(format="links")
        if choices.header and not find_ends(fields) and not format:
            return by_shape(head, layout, rows)
    # A line break in a name is refused, so only further columns can hold one.
    multiline = quotes and len(fields) > 2 and (format == "csv" or any(QUOTE in line for line in head.lines))
    return choose_columns(
        head.name, layout.under(fields)._replace(width=len(fields), multiline=multiline), fields, choices
    )


def without_usual_header(head: Head, rows: list[Line]) -> Layout:
    choices = head.choices
    is_ruled = (
        choices.header is not False and any(RULE.fullmatch(row.text) for row in rows[:2]) and len(rows) > 2
    )
    rows = [row for row in rows if not (is_ruled and RULE.fullmatch(row.text))]
    lines = [row.text for row in rows[bool(choices.header) :] or rows]
    layout = Layout("edges", choices.separator or choose_separator(lines))
    # As R and Beeline write tables.
    in_quotes = [
        all(re.match(rb"\s*%b.*%b[^%b]+%b" % (it, it, it, it), line) for line in lines)
        for it in (QUOTE, b"'")
    ]
    quotes = layout.separator in ("comma", "semicolon") or choices.format == "csv" or in_quotes[0]
    layout = layout._replace(quotes=quotes and not in_quotes[1], apostrophes=in_quotes[1])
    rows = head.rows(layout.separator, layout.quote, rows[0].number - 1 if is_ruled else 0)
    if choices.header or is_ruled:
        return under_header(head.choosing(header=True), layout, rows[0])
    if choices.format in ("links", "adjacency"):
        return by_shape(head, layout, rows)
    width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
    names = commented_header(head.lines[: rows[0].number - choices.skip - 1], width, choices)
    # Two columns in the usual order say nothing: they may still be link lists.
    if names and (width > 2 or choices.columns or find_ends(names) != (0, 1)):
        return choose_columns(head.name, layout._replace(width=width), names, choices)
    is_title = (
        rows[0].fields[2:] and rows[1:] and not choices.columns and not head.line(rows[0].number + 1).strip()
    )
    if (
        header := choices.header is None
        and not is_title
        and plain_header([row.fields for row in rows], choices.format)
    ):
        return under_header(head, layout, rows[0])._replace(numeric=header == "above numbers")
    return by_shape(head, layout, rows)


def by_shape(head: Head, layout: Layout, rows: list[Line]) -> Layout:
    """With no header to name the columns: edges, link lists or adjacency lists?"""
    choices, format = head.choices, head.choices.format
    if format in ("links", "adjacency"):
        if choices.columns:
            raise InputError(
                f"--format {format} has no columns to choose; leave out --source, --target and --weight"
            )
        # As in "page<TAB>link link".
        is_spaced = all(len(row.fields) <= 2 and b" " not in row.fields[0] for row in rows)
        if (
            format == "adjacency"
            and layout.separator == "tab"
            and is_spaced
            and not (layout.quotes or choices.separator)
        ):
            layout = layout._replace(separator="space")
        return layout._replace(format=format)
    if choices.columns:
        return choose_columns(head.name, layout, [], choices)
    if all(row.fields[1:2] in ARROWS for row in rows) and (
        format or all(len(row.fields) < 4 for row in rows[:9])
    ):
        return layout._replace(target=2, width=3)
    if choices.weight == "none" and (format or any(row.fields[2:] for row in rows)):
        return layout
    if layout.separator == "space" and not format and any(b"," in row.text for row in rows):
        rows = [
            it._replace(fields=it.text.split(None, 1)) if SPACED_LIST.fullmatch(it.text.strip()) else it
            for it in rows
        ]
    pairs, wide = [row for row in rows if len(row.fields) == 2], [row for row in rows if row.fields[2:]]
    repeats = len({row.fields[0] for row in rows}) < len(rows)
    commas = [row for row in pairs if b"," in row.fields[1]] if layout.separator != "comma" else []
    layout = layout._replace(guessed=not format)
    alone = [row for row in rows if len(row.fields) == 1 and b"\t" not in row.text]
    # In `a=b` and `a=b,c` the first separator is one that we do not know.
    is_joined = 2 * sum(bool(JOINT.search(row.fields[0])) for row in rows) > len(rows)
    is_joined &= not any(JOINT.search(row.fields[-1]) for row in pairs + wide)
    if alone and not format and (is_joined or len(alone) == len(rows)):
        raise Doubt(alone[0].number, "has no tab, space, comma, semicolon or bar between names")
    # A few longer lines among many pairs are bad lines, once the pairs show what the file is.
    if wide and not (2 * len(pairs) > len(rows) and (repeats or commas or format)):
        if format or repeats or len({len(row.fields) for row in rows}) == 1 or any(map(has_attribute, wide)):
            raise Doubt(
                wide[0].number, "has more than two fields, and no header says what they are", *READINGS
            )
        return layout._replace(format="adjacency")
    if format:
        return layout._replace(width=2)
    if commas and repeats:
        raise Doubt(commas[0].number, "has commas that may belong to a name or separate links", *FORMATS)
    # A lone name that is also a link's target is a dead end, whichever format was meant.
    lone = {row.fields[0] for row in alone}
    if not commas and head.whole and lone and not repeats and lone <= {row.fields[1] for row in pairs}:
        return layout._replace(format="adjacency")
    if commas or layout.separator == "tab" and not (repeats or lone or head.whole):
        return layout._replace(format="links")  # Without commas, the same as edges unless some follow.
    return layout._replace(width=2)


def has_attribute(row: Line) -> bool:
    """Whether a third field is plainly no page: a number beside names, or a fraction beside whole numbers."""
    page, link, third = row.fields[:3]
    return is_number(third) and (
        not (is_number(page) or is_number(link)) or not third.isdigit() and page.isdigit()
    )
