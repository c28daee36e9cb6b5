"""Parsing one line of a graph: an edge, a link list, an adjacency list, or what a pattern describes."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Optional

from kitestream.formats.counts import ReadCounts
from kitestream.formats.fields import (
    COMMA,
    QUOTE,
    SPACE,
    STRING_LITERAL,
    TAB,
    field_at,
    separator_name,
    split_fields,
    unquote_literal,
)
from kitestream.formats.layout import Layout
from kitestream.formats.numbers import read_number
from kitestream.formats.pattern import compiled
from kitestream.formats.source import BadLine
from kitestream.mapreduce import quoted

# A page, some pages that it links to, and their weights if the input has any.
Row = tuple[bytes, list[bytes], Optional[list[float]]]
Parser = Callable[
    [list[bytes], bytes], Row
]  # Takes a line's fields and the line itself. It may raise BadLine.
# Within these, `rank * weight / total` neither overflows nor loses digits.
LIGHTEST, HEAVIEST = 1e-200, 1e200
NETWORKX_LINE = re.compile(rb"(.+?)[\t ,;](\{(?:['\"].*)?\})\s*")
NETWORKX_WEIGHT = re.compile(rb"[{ ]['\"]weight['\"]: *(?:np\.\w+\()?([^,)}]*)")
QUOTED_LIST = re.compile(rb'"[^"]*,[^"]*"')
# A name in a list or a dictionary, as Python, JSON or Java prints it. The two gaps take more bytes that end it.
PRINTED_NAME = rb"\s*(%b|[^\s,'\"[\]{}%%b][^,\"[\]{}%%b]*)" % STRING_LITERAL.pattern.replace(b'?("', b'?(?:"')
LIST_ITEM = re.compile(PRINTED_NAME % (b"", b"") + rb"()\s*(?:,|$)")
DICTIONARY_ITEM = re.compile(PRINTED_NAME % (b":=", b":=") + rb"\s*[:=]\s*([^\s,]+)\s*(?:,|$)")
SOME_WEIGHTS_MISSING = "some links have weights, and others have none; --weight none ignores weights"


def check_weight(weight: float) -> float:
    if weight < 0:
        raise BadLine(f"the weight {weight} is negative; --weight none ignores weights")
    if weight and not LIGHTEST <= weight <= HEAVIEST:
        raise BadLine(f"a weight must be 0, or from {LIGHTEST} to {HEAVIEST}")
    return float(weight) + 0.0  # That makes -0.0 plain 0.0.


def read_weight(text: bytes, separator: bytes = SPACE) -> float:
    return check_weight(read_number(text, separator))


def check_names(names: list[bytes]) -> None:
    for name in names:
        if b"\t" in name or b"\n" in name or b"\r" in name or b"\0" in name:
            raise BadLine(f"the name {quoted(name)} holds a tab or a line break, which no result could show")


def read_printed_list(text: bytes, in_braces: bool) -> tuple[list[bytes], list[bytes]]:
    """Return the names between the brackets of a printed list or dictionary, and the dictionary's values."""
    item = DICTIONARY_ITEM if in_braces and DICTIONARY_ITEM.match(text) else LIST_ITEM
    names, values, position = [], [], 0
    while position < len(text):
        if not (found := item.match(text, position)):
            raise BadLine("expected names between commas, each perhaps with a colon and a weight")
        names.append(unquote_literal(found[1].rstrip()))
        if found[2]:
            values.append(found[2])
        position = found.end()
    return names, values


class LineParser:
    """Makes rows of a graph's lines. `parse` is the parser for the layout's format."""

    def __init__(self, layout: Layout, counts: ReadCounts) -> None:
        self.layout, self.dialect, self.columns, self.counts = layout, layout.dialect, layout.columns, counts
        dialect = layout.dialect
        self.nulls = dialect.nulls
        self.fewest_fields = layout.columns.fewest_fields
        self.may_hold_tabs = bool(dialect.quote or dialect.table) or dialect.separator not in (TAB, SPACE)
        self.read_weight = read_number if layout.columns.matrix_values else read_weight
        self.is_undirected = False  # Whether the Type of the last row says so.
        self.parse: Parser = self.edge
        if dialect.pattern:
            self.pattern = compiled(dialect.pattern)
            self.roles = self.pattern.roles
            self.parse = self.by_pattern
        elif dialect.networkx_attributes:
            self.parse = self.networkx_edge
        elif layout.format == "links":
            self.parse = self.link_list
        elif layout.format == "adjacency":
            self.parse = self.adjacency_list

    @property
    def missing_source(self) -> str:
        if self.layout.format != "edges" or self.dialect.pattern:
            return "the source is missing"
        name = field_at(self.dialect.header, self.columns.source)
        return f"the source is missing in column {quoted(name) if name else self.columns.source + 1}"

    def parse_without_nulls(self, fields: list[bytes], line: bytes) -> Row:
        """Parse a line that may have missing values, and leave out the links whose target is missing."""
        page, links, weights = self.parse(fields, line)
        if page in self.nulls:
            raise BadLine(f"{self.missing_source}; if {page.decode()} is a name, give --no-null")
        kept = [index for index, link in enumerate(links) if link not in self.nulls]
        return page, [links[index] for index in kept], weights and [weights[index] for index in kept]

    def by_pattern(self, fields: list[bytes], line: bytes) -> Row:
        named = dict(zip(self.roles, fields))
        if self.columns.type is not None:
            self.counts.count_type(fields[self.columns.type])
        page = named["page"]
        if page and named.get("target") == b"":
            return page, [], None
        links, weights = self.links_in_pattern(named)
        # A line without the list's separator matches whatever it holds, as if all of it were the page's name.
        if not links and line.strip(b" ") == page and re.search(rb"[\s,;]", page):
            raise BadLine(f"expected {self.pattern.shown}")
        if self.dialect.quote:
            page = unquote_literal(page)
            check_names([page, *links])
        if not page or not all(links):
            raise BadLine("a name is empty")
        if self.columns.weight is None:
            return page, links, None
        if len(weights) < len(links):
            raise BadLine(SOME_WEIGHTS_MISSING)
        return page, links, list(map(self.read_weight, weights))

    def links_in_pattern(self, named: dict[str, bytes]) -> tuple[list[bytes], list[bytes]]:
        """Return the targets, and the text of their weights, from the fields of a pattern."""
        weights = [named["weight"]] if "weight" in named else []
        if "links" not in named:
            target = named.get("target", named["page"])  # A vector has no target.
            return [unquote_literal(target) if self.dialect.quote else target], weights
        if self.dialect.quote:
            return read_printed_list(named["links"], in_braces=b"{{" in self.pattern.template)
        links = self.pattern.items(named["links"])
        return links, weights * len(links)

    def networkx_edge(self, _fields: list[bytes], line: bytes) -> Row:
        """Parse `a b {'weight': 2}`. As in NetworkX, a link without a weight has 1."""
        found = NETWORKX_LINE.fullmatch(line)
        ends = split_fields(found[1], self.dialect.separator) if found else []
        if not found or len(ends) != 2 or not all(ends):
            raise BadLine('expected "source target {...}", as NetworkX writes a link')
        check_names(ends)
        weight = NETWORKX_WEIGHT.search(found[2])
        return ends[0], [ends[1]], [self.read_weight(weight[1]) if weight else 1]

    def edge(self, fields: list[bytes], line: bytes) -> Row:
        source, target, weight, type_column, width, _, _ = self.columns
        if len(fields) < self.fewest_fields or 0 < width < len(fields):
            fields = self.padded(fields, line)
        page, link = fields[source], fields[target]
        if not page:
            raise BadLine(self.missing_source)
        if self.may_hold_tabs and (b"\t" in line or b"\n" in line):
            check_names([page, link])
        if type_column is not None:
            link_type = field_at(fields, type_column)
            self.counts.count_type(link_type)
            self.is_undirected = link_type.lower() == b"undirected"
        if not link or link in self.nulls:
            return page, [], None
        return page, [link], None if weight is None else [self.weight_in(fields[weight])]

    def weight_in(self, field: bytes) -> float:
        if self.dialect.decimal_comma and b"." in field:
            raise BadLine(
                "other weights have a decimal comma, so this point may mark thousands; leave it out"
            )
        if not field:
            raise BadLine(f"the {'value' if self.columns.matrix_values else 'weight'} is empty")
        return self.read_weight(field, self.dialect.separator)

    def padded(self, fields: list[bytes], line: bytes) -> list[bytes]:
        """Give a short row back the empty fields at its end. Any other row of the wrong width is a bad line."""
        separator, found = self.dialect.separator, len(fields)
        ends_in_empty_field = separator != SPACE and line.rstrip(b" ").endswith(
            (separator, 2 * (self.dialect.quote or QUOTE))
        )
        if ends_in_empty_field and found < self.fewest_fields <= line.count(separator) + 1:
            return fields + [b""] * (self.fewest_fields - found)
        raise self.wrong_width(fields)

    def wrong_width(self, fields: list[bytes]) -> BadLine:
        is_too_wide = len(fields) > self.fewest_fields
        expected = self.columns.width if is_too_wide else self.fewest_fields
        cause = f"expected {expected} {separator_name(self.dialect.separator)}-separated fields, found {len(fields)}"
        if is_too_wide and not self.dialect.header:
            return BadLine(f"{cause}; to read more columns, give --weight or --format adjacency")
        return BadLine(cause)

    def link_list(self, fields: list[bytes], line: bytes) -> Row:
        """Parse `page<TAB>link,link`."""
        separator = self.dialect.separator
        if len(fields) > 2 and separator in (SPACE, COMMA):
            fields[1:] = [separator.join(fields[1:])]
        if not fields[0]:
            raise BadLine("the page's name is empty")
        if len(fields) > 2:
            raise self.no_link_list("more than one {}")
        if self.may_hold_tabs:
            check_names(fields)
        if len(fields) == 2:
            return fields[0], self.split_links(fields[1]), None
        if separator not in line.lstrip():
            if re.search(rb"[\s,]", fields[0]):
                raise self.no_link_list("no {} after the page name")
            self.counts.lone_names += 1
        return fields[0], [], None

    def split_links(self, text: bytes) -> list[bytes]:
        if text[:1] == QUOTE and QUOTED_LIST.fullmatch(text):
            text = text[1:-1]
        links = text.split(b",")
        if len(links) > 1:
            self.counts.lines_with_commas += 1
            if b" " in text or b"" in links:
                links = list(filter(None, [link.strip(b" ") for link in links]))
        if self.dialect.separator == SPACE and any(len(link.split()) > 1 for link in links):
            raise BadLine('links are separated by commas; for "page link link" give --format adjacency')
        return links

    def no_link_list(self, cause: str) -> BadLine:
        """`cause` has a gap for the name of the separator."""
        name = separator_name(self.dialect.separator)
        return BadLine(f'{cause.format(name)}; expected "page<{name.upper()}>link,link"')

    def adjacency_list(self, fields: list[bytes], _line: bytes) -> Row:
        """Parse `page link link link`."""
        if not fields[0]:
            raise BadLine("the page's name is empty")
        if self.may_hold_tabs:
            check_names(fields)
        return fields[0], list(filter(None, fields[1:])), None
