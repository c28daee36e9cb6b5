"""One line of a graph in each text format: an edge, a link list or an adjacency list."""

import re
from typing import Optional

from kitestream.formats.fields import SEPARATORS, read_number, split_fields
from kitestream.formats.layout import LONE_NAME, Layout, names_ends
from kitestream.formats.source import BadLine, Source
from kitestream.mapreduce import quoted

# A page, some pages that it links to, and their weights if the input has any.
Row = tuple[bytes, list[bytes], Optional[list[float]]]
# Within these, `rank * weight / total` neither overflows nor loses digits.
LIGHTEST, HEAVIEST = 1e-200, 1e200
WITH_DICTIONARY = re.compile(rb"(.+?)[\t ,;](\{(?:['\"].*)?\})\s*")
WEIGHT_ENTRY = re.compile(rb"[{ ]['\"]weight['\"]: *(?:np\.\w+\()?([^,)}]*)")
QUOTED_LIST = re.compile(rb'"[^"]*,[^"]*"')


def check_weight(weight: float) -> float:
    if weight < 0:
        raise BadLine(f"the weight {weight} is negative; --weight none ignores weights")
    if weight and not LIGHTEST <= weight <= HEAVIEST:
        raise BadLine(f"a weight must be 0, or from {LIGHTEST} to {HEAVIEST}")
    return float(weight) + 0.0


def read_weight(text: bytes, separator: str) -> float:
    return check_weight(read_number(text, separator))


class LineParser:
    """`parse` gives a line's rows. It raises BadLine, which may be skipped, or InputError if a guess was wrong."""

    def __init__(self, source: Source, layout: Layout, seen: dict[str, int]) -> None:
        self.source = source
        self.layout = layout
        self.seen = seen
        self.columns = layout.columns
        self.needed = layout.needed
        self.expected = f'expected "page<{layout.separator.upper()}>link,link"'
        edge = self.edge_with_dictionary if layout.dictionary else self.edge
        self.parse = {"links": self.link_list, "adjacency": self.adjacency_list}.get(layout.format, edge)

    def edge_with_dictionary(self, line: bytes) -> list[Row]:
        """As in NetworkX, a link without a weight has 1."""
        if not line.strip():
            return []
        found = WITH_DICTIONARY.fullmatch(line)
        ends = split_fields(found[1], self.layout.separator) if found else []
        if not found or len(ends) != 2 or not all(ends):
            raise BadLine('expected "source target {...}", as NetworkX writes a link')
        weight = WEIGHT_ENTRY.search(found[2])
        return [(ends[0], [ends[1]], [read_weight(weight[1], "space") if weight else 1.0])]

    def edge(self, line: bytes) -> list[Row]:
        layout = self.layout
        fields = split_fields(line, layout.separator, layout.quotes)
        if not fields:
            return []
        if len(fields) < self.needed or len(fields) > layout.width > 0:
            return self.odd_edge(line, fields)
        page, link = fields[layout.source], fields[layout.target]
        if not page or not link:
            raise BadLine("a name is empty")
        if layout.quotes and (b"\t" in line or b"\n" in line):
            check_names([page, link])
        if not page.isdigit() or layout.numeric and not link.isdigit():
            if self.columns and [field.lower() for field in fields] == self.columns:
                return []  # Files joined with `cat` repeat their header.
            self.check_name_pair(line, page, link)
        if layout.guessed and layout.separator != "comma" and b"," in link:
            cause = "a comma may belong to a name or separate links; give --format edges or --format links"
            raise self.source.complaint(line, cause)
        if layout.decimal_comma and b"." in fields[layout.weight]:
            raise BadLine(
                "other weights have a decimal comma, so this point may mark thousands; leave it out"
            )
        weights = [read_weight(fields[layout.weight], layout.separator)] if layout.weight >= 0 else None
        both_ways = 0 <= layout.type < len(fields) and fields[layout.type].lower() == b"undirected"
        if both_ways and page != link and not layout.undirected:
            return [(page, [link], weights), (link, [page], weights)]
        return [(page, [link], weights)]

    def check_name_pair(self, line: bytes, page: bytes, link: bytes) -> None:
        if self.layout.numeric:
            cause = "the first line was taken for a header above numbers; give --format csv if it is one"
            raise self.source.complaint(line, cause + ", or else put a link between numbers first")
        if self.layout.guessed and names_ends(page, link):
            cause = "this looks like a header; move it to the top, or give --format edges if it is a link"
            raise self.source.complaint(line, cause)

    def odd_edge(self, line: bytes, fields: list[bytes]) -> list[Row]:
        layout = self.layout
        if len(fields) == 1 and layout.separator == "tab" and line.count(b"\t") >= self.needed - 1:
            return [(fields[0], [], None)]  # As link lists write a dead end.
        if layout.guessed and len(fields) == 1 and not re.search(rb"[\s,;]", fields[0]):
            raise BadLine(LONE_NAME)
        expected = layout.width if len(fields) > self.needed else self.needed
        advice = (
            "; to read more columns, give --weight or --format adjacency"
            if len(fields) > expected and not self.columns
            else ""
        )
        raise BadLine(f"expected {expected} {layout.separator}-separated fields, found {len(fields)}{advice}")

    def link_list(self, line: bytes) -> list[Row]:
        layout = self.layout
        if layout.separator == "space":
            fields = line.strip().split(None, 1)
        else:
            fields = split_fields(line, layout.separator, layout.quotes)
        if not fields or self.columns and [field.lower() for field in fields] == self.columns:
            return []
        if layout.separator == "comma":
            fields[1:] = [b",".join(fields[1:])] if fields[1:] else []
        if not fields[0]:
            raise BadLine("the page's name is empty")
        if len(fields) > 2:
            raise BadLine(f"more than one {layout.separator}; {self.expected}")
        if len(fields) == 1:
            if SEPARATORS[layout.separator] not in line.lstrip():
                if re.search(rb"[\s,]", fields[0]):
                    raise BadLine(f"no {layout.separator} after the page name; {self.expected}")
                self.seen["lone_names"] += 1
            return [(fields[0], [], None)]
        text = fields[1][1:-1] if fields[1][0] == 34 and QUOTED_LIST.fullmatch(fields[1]) else fields[1]
        links = text.split(b",")
        if len(links) > 1:
            self.seen["comma_lines"] += 1
            if b" " in text or b"" in links:
                links = list(filter(None, [link.strip(b" ") for link in links]))
        elif layout.guessed and not fields[0].isdigit():
            self.check_name_pair(line, fields[0], text)
        if layout.separator == "space" and any(len(link.split()) > 1 for link in links):
            raise BadLine('links are separated by commas; for "page link link" give --format adjacency')
        if layout.quotes:
            check_names(fields)
        return [(fields[0], links, None)]

    def adjacency_list(self, line: bytes) -> list[Row]:
        fields = split_fields(line, self.layout.separator, self.layout.quotes)
        if not fields or self.columns and [field.lower() for field in fields] == self.columns:
            return []
        if not fields[0]:
            raise BadLine("the page's name is empty")
        if self.layout.quotes:
            check_names(fields)
        if self.layout.guessed and self.layout.separator != "comma" and b"," in line:
            cause = (
                "a comma may belong to a name or separate links; give --format adjacency or --format links"
            )
            raise self.source.complaint(line, cause)
        if self.layout.guessed and self.layout.comments and b"#" in fields:
            cause = "a comment may follow the link; give --weight none if so, or --format adjacency"
            raise self.source.complaint(line, cause)
        return [(fields[0], list(filter(None, fields[1:])), None)]


def check_names(names: list[bytes]) -> None:
    for name in names:
        if b"\t" in name or b"\n" in name:
            raise BadLine(f"the name {quoted(name)} holds a tab or a line break, which no result could show")
