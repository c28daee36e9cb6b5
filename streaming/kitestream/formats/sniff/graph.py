"""Choosing a graph's layout from its file's name and first lines. docs/inputs.md states the rule."""

from __future__ import annotations

import re
from collections import Counter

from kitestream.formats.fields import SEPARATOR_HINT, SEPARATORS, count_up, is_number, split_loosely
from kitestream.formats.graph_lines import WITH_DICTIONARY
from kitestream.formats.layout import (
    LINKS,
    Layout,
    find_ends,
    find_header,
    is_comment,
    repeats_in_adjacency,
    repeats_with_commas,
)
from kitestream.formats.market import find_market
from kitestream.formats.sniff.columns import Choices, choose_columns, commented_header, unusual_header
from kitestream.formats.sniff.evidence import (
    SPACED_LIST,
    HeadLine,
    choose_separator,
    holds_lists,
    is_attribute,
    looks_like_matrix,
)
from kitestream.formats.sniff.unread import odd_lists, other_format
from kitestream.formats.source import NOT_TEXT, BadLine, check_text
from kitestream.mapreduce import InputError, quoted

# A line that has one of these is not separated by that.
STRONGER_MARKS = {"tab": b"", "semicolon": b"\t", "comma": b"\t", "space": b"\t,;"}
ARROWS = [[arrow.encode()] for arrow in ("->", "-->", "=>", ">", "→")]
HEADER_OR_LINK = "this may be a header or a link; give --format csv for a header, or --format edges"
EDGES_OR_ADJACENCY = (
    "the third column may be a weight, something to ignore or another link; "
    "give --weight 3, --weight none or --format adjacency"
)


class Guess:
    """The first lines of an input; `whole` says that there are no others."""

    def __init__(self, name: str, head: list[bytes], whole: bool, choices: Choices) -> None:
        self.name = name
        self.head = head
        self.whole = whole
        self.choices = choices
        self.lines = [
            (number, line)
            for number, line in enumerate(head, 1)
            if line.strip(b" \t,;")
            and not (choices.comments and is_comment(line) or SEPARATOR_HINT.fullmatch(line))
        ]

    def stop(self, row: HeadLine, cause: str) -> InputError:
        return InputError(f"{cause}: {quoted(row.line)}", self.name, row.number)

    def layout(self) -> Layout:
        choices = self.choices
        if self.head and (b"\0" in self.head[0] or self.head[0].startswith((b"\xff\xfe", b"\xfe\xff"))):
            raise InputError(f"{NOT_TEXT}. An archive's name must end in .gz or .bz2", self.name, 1)
        market = find_market(self.head, self.name) if choices.format in (None, "mtx", "matrix") else None
        if market:
            return self.matrix(
                Layout("mtx", market=str(market)), market.rows, market.columns, market.field != "pattern"
            )
        if (
            choices.format == "mtx"
            or not choices.format
            and re.search(r"\.mtx(\.gz|\.bz2)?$", self.name, re.I)
        ):
            raise InputError("no %%MatrixMarket banner; add it, or give another --format", self.name, 1)
        if not self.lines:
            only = (
                " but for comments; give --no-comments if names start with # or %"
                if any(map(is_comment, self.head))
                else ""
            )
            raise InputError(f"the input is empty{only}", self.name)
        if choices.format == "matrix":
            return self.matrix(Layout("matrix"))
        if not choices.format and (cause := other_format(self.lines[0][1])):
            raise self.stop(HeadLine(*self.lines[0], []), cause)
        return self.with_dictionaries() or self.with_header() or self.without_header()

    def matrix(self, layout: Layout, rows: int = 0, columns: int = 0, has_values: bool = True) -> Layout:
        if rows != columns:
            raise InputError(
                f"a graph's matrix must be square, and this one is {rows} by {columns}", self.name
            )
        if self.choices.source or self.choices.target or self.choices.weight not in (None, "none", "3"):
            raise InputError(
                "a matrix has no columns to choose; its entries count unless --weight none", self.name
            )
        return layout._replace(weight=2 if has_values and self.choices.weight != "none" else -1)

    def rows(self, separator: str, quotes: bool, after: int = 0) -> list[HeadLine]:
        rows = (HeadLine(number, line, split_loosely(line, separator, quotes)) for number, line in self.lines)
        return [row for row in rows if row.number > after and row.fields]

    def with_dictionaries(self) -> Layout | None:
        """NetworkX's `write_edgelist`."""
        choices = self.choices
        if choices.format not in (None, "edges") or choices.source or choices.target:
            return None
        found = [WITH_DICTIONARY.fullmatch(line) for _, line in self.lines]
        ends = [match[1] for match in found if match]
        separator = choose_separator(ends)
        if len(ends) < len(found) or any(len(split_loosely(pair, separator, False)) != 2 for pair in ends):
            return None
        if choices.weight == "none":
            return Layout("edges", separator)
        is_usual = choices.weight in (None, "3", "weight")
        return Layout("edges", separator, weight=2, dictionary=True) if is_usual else None

    def with_header(self) -> Layout | None:
        for separator in SEPARATORS:
            if found := find_header(self.head, separator, self.choices.names):
                number, fields = found
                header = HeadLine(number, self.head[number - 1], fields)
                if len(fields) > 1 and self.is_header(separator, header):
                    return self.under_header(separator, header)
        return None

    def is_header(self, separator: str, header: HeadLine) -> bool:
        """Pages may be called `from` and `to`. They show by turning up again on other lines."""
        format = self.choices.format
        if any(mark in header.line for mark in STRONGER_MARKS[separator]):
            return False
        if format in ("links", "adjacency") and len(header.fields) > 2:
            return False
        if format == "csv" or self.choices.names:
            return True
        *title, own = (row.fields for row in self.rows(separator, True) if row.number <= header.number)
        below = [row.fields for row in self.rows(separator, True, header.number) if row.fields != own]
        pages = {name for fields in below for field in fields for name in field.split(b",")}

        def recurs(fields: list[bytes]) -> bool:
            # A shop called Target is one page, and leaves Source,Target a header.
            known = [field for field in fields if field and field in pages]
            return 2 * len(known) >= len(fields) and {field.lower() for field in known} not in (
                {b"source"},
                {b"target"},
            )

        if recurs(own) and len(own) == 2 and not title and not format:
            raise self.stop(header, HEADER_OR_LINK)
        return not any(map(recurs, [*title, own]))

    def under_header(self, separator: str, header: HeadLine) -> Layout:
        format = self.choices.format
        quotes = separator in ("comma", "semicolon") or b'"' in header.line or format == "csv"
        fields = [field.lower() for field in header.fields]
        rows = self.rows(separator, quotes, header.number)
        wider = [row.fields[0] for row in rows if len(row.fields) == len(fields) + 1 and row.line[:1] == b'"']
        if rows and len(wider) == len(rows) and count_up(wider) and format not in ("links", "adjacency"):
            fields.insert(0, b"")  # R numbers the rows, and gives that column no name.
        layout = Layout("edges", separator, quotes=quotes, header=b"\t".join(fields).hex())
        if format in ("links", "adjacency"):
            return layout._replace(format=format)
        if len(fields) == 2 and format != "edges" and not self.choices.any_column and rows:
            if LINKS.fullmatch(fields[1]):
                return layout._replace(format="links")
            # Under "source, target", commas belong to names unless they seem to list the other pages.
            if holds_lists(rows, b","):
                raise self.stop(
                    rows[0], "the second column seems to list links; give --format links or --format edges"
                )
        # A line break in a name is refused, so only further columns can hold one.
        multiline = (
            quotes and len(fields) > 2 and (format == "csv" or any(b'"' in line for line in self.head))
        )
        return choose_columns(
            self.name, layout._replace(width=len(fields), multiline=multiline), fields, self.choices
        )

    def without_header(self) -> Layout:
        choices, format = self.choices, self.choices.format
        if not format and not choices.any_column and self.is_matrix():
            return self.matrix(Layout("matrix"))
        separator = choose_separator([line for _, line in self.lines])
        quotes = separator in ("comma", "semicolon") or format == "csv"
        rows = self.rows(separator, quotes)
        if all(re.fullmatch(rb'(?:\s*"(?:[^"]|"")*"){2}.*', line) for _, line in self.lines):
            quotes, rows = True, self.rows(separator, True)  # As R writes tables.
        if not rows:
            raise InputError("the input is empty", self.name)
        layout = Layout("edges", separator, quotes=quotes)
        if format in ("links", "adjacency"):
            if choices.any_column:
                raise InputError(
                    f"--format {format} has no columns to choose; leave out --source, --target and --weight"
                )
            # As in "page<TAB>link link".
            is_spaced = all(len(row.fields) <= 2 and b" " not in row.fields[0] for row in rows)
            if format == "adjacency" and separator == "tab" and is_spaced and not quotes:
                layout = layout._replace(separator="space")
            return layout._replace(format=format)
        width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
        names = commented_header(self.head[: rows[0].number - 1], width, choices)
        # Two columns in the usual order say nothing: they may still be link lists.
        if names and (width > 2 or choices.any_column or find_ends(names) != (0, 1)):
            return choose_columns(self.name, layout._replace(width=width), names, choices)
        header = unusual_header([row.fields for row in rows], self.name, format)
        if header == "maybe":
            raise self.stop(rows[0], HEADER_OR_LINK)
        if header:
            return self.under_header(separator, rows[0])._replace(numeric=header == "above numbers")
        if choices.any_column:
            return choose_columns(self.name, layout, [], choices)
        if all(row.fields[1:2] in ARROWS for row in rows):
            return layout._replace(target=2, width=3)
        if choices.weight == "none" and (format or max(len(row.fields) for row in rows) > 2):
            return layout
        if format:
            if width > 2:
                raise self.stop(next(row for row in rows if len(row.fields) > 2), EDGES_OR_ADJACENCY)
            return layout._replace(width=2)
        return self.by_shape(layout._replace(guessed=True), rows)

    def by_shape(self, layout: Layout, rows: list[HeadLine]) -> Layout:
        """With nothing said by header or options: edges, link lists or adjacency lists?"""
        if layout.separator == "space" and any(b"," in row.line for row in rows):
            rows = [
                row._replace(fields=row.line.split(None, 1))
                if SPACED_LIST.fullmatch(row.line.strip())
                else row
                for row in rows
            ]
        widths = Counter(len(row.fields) for row in rows)
        starts = Counter(row.fields[0] for row in rows)
        repeated = next((quoted(page) for page, lines in starts.items() if lines > 1), "")
        if oddity := odd_lists(rows, layout.separator):
            raise self.stop(*oddity)
        pairs = [row for row in rows if len(row.fields) == 2]
        commas = [row for row in pairs if b"," in row.fields[1]] if layout.separator != "comma" else []
        # A few longer lines among many pairs are bad lines, once the pairs show what the file is.
        if max(widths) > 2 and not (2 * len(pairs) > len(rows) and (repeated or commas)):
            wide = [row for row in rows if len(row.fields) > 2]
            if len(widths) == 1 or any(is_attribute(row.fields) for row in wide):
                raise self.stop(wide[0], EDGES_OR_ADJACENCY)
            if repeated:
                raise self.stop(wide[0], repeats_in_adjacency(repeated))
            self.check_title(rows)
            return layout._replace(format="adjacency")
        if not pairs and not any(b"\t" in row.line for row in rows):
            raise self.stop(rows[0], "no links here; expected a tab, space, comma or semicolon between names")
        if commas and repeated:
            raise self.stop(commas[0], repeats_with_commas(repeated))
        if commas:
            self.check_title(rows)
            return layout._replace(format="links")
        # A lone name that is also a link's target is a dead end, whichever format was meant.
        lone = {row.fields[0] for row in rows if len(row.fields) == 1 and b"\t" not in row.line}
        if self.whole and lone and not repeated and lone <= {row.fields[1] for row in pairs}:
            return layout._replace(format="adjacency")
        if layout.separator == "tab" and not (repeated or lone or self.whole):
            return layout._replace(format="links")  # The same as edges unless commas follow.
        return layout._replace(width=2)

    def check_title(self, rows: list[HeadLine]) -> None:
        """In lists of any length a title would pass for pages. It shows by sharing nothing with the rest."""

        def names(some: list[HeadLine]) -> list[bytes]:
            return [name for row in some for field in row.fields for name in field.split(b",")]

        first, rest = names(rows[:1]), names(rows[1:])
        if len(rows) > 2 and b"\t" not in rows[0].line and not set(first) & set(rest):
            numbered = all(map(bytes.isdigit, rest)) and not all(map(bytes.isdigit, first))
            if numbered or self.whole and len(set(rest)) < len(rest):
                raise self.stop(
                    rows[0], "this looks like a title; put # before it, or say what the file is with --format"
                )

    def is_matrix(self) -> bool:
        verdict = looks_like_matrix(self.head, self.whole)
        if verdict is None and not self.choices.weight:
            size = len(self.lines)
            others = "--format edges" if size == 2 else "--weight 3, --weight none or --format adjacency"
            cause = f"a {size} by {size} table of numbers may be a matrix or links; give --format matrix, or {others}"
            raise self.stop(HeadLine(*self.lines[0], []), cause)
        return bool(verdict)


def guess_layout(name: str, head: list[bytes], whole: bool, choices: Choices) -> Layout:
    guess = Guess(name, head, whole, choices)
    try:
        layout = guess.layout()
        rows = (
            guess.rows(layout.separator, layout.quotes)
            if layout.format == "edges" and layout.weighted
            else []
        )
        weights = [field for row in rows for field in row.fields[layout.weight :][:1]]
        decimal_comma = any(b"," in weight and is_number(weight) for weight in weights)
        return layout._replace(comments=choices.comments, decimal_comma=decimal_comma)
    except InputError:
        # Text in another encoding confuses every rule, so that is the cause to name.
        for number, line in guess.lines:
            try:
                check_text(line)
            except BadLine as cause:
                raise guess.stop(HeadLine(number, line, []), str(cause)) from None
        raise
