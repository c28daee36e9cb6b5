"""Reading a graph in any of its formats. These readers define the formats, and `arrays/bulk.py` must agree."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import chain, compress

from kitestream.formats.comments import UNSPACED_COMMENT, is_comment
from kitestream.formats.counts import ReadCounts
from kitestream.formats.fields import split_loosely
from kitestream.formats.graph_lines import LineParser, Parser, Row, check_weight
from kitestream.formats.grid import GridReader
from kitestream.formats.layout import Layout
from kitestream.formats.long_lines import cut_long_lines
from kitestream.formats.market import MarketReader
from kitestream.formats.numbers import Number, without_point_zero
from kitestream.formats.rows import RowReader
from kitestream.formats.source import BadLine
from kitestream.mapreduce import InputError


def without_self_links(row: Row) -> Row:
    page, links, weights = row
    if page not in links:
        return row
    kept = [link != page for link in links]
    return page, list(compress(links, kept)), weights and list(compress(weights, kept))


def reversed_links(row: Row) -> Iterator[Row]:
    """Yield a row for each link, from its target to its source. A page without links stays a page."""
    page, links, weights = row
    if not links:
        yield row
    for index, link in enumerate(links):
        yield link, [page], weights and [weights[index]]


def both_ways(row: Row) -> Iterator[Row]:
    """Yield the row, and the way back for each link. A self-link is its own way back."""
    yield row
    others = without_self_links(row)
    if others[1]:
        yield from reversed_links(others)


def not_square(rows: int, columns: int, file: str = "") -> InputError:
    cause = f"a graph's matrix must be square, and this one is {rows} by {columns}"
    return InputError(f"{cause}; if its rows and columns are different things, give --bipartite", file)


class GraphReader(ABC):
    """Turns the chunks of one split into pages and links."""

    def __init__(self, text: RowReader, layout: Layout, counts: ReadCounts) -> None:
        self.text, self.source, self.layout, self.counts = text, text.source, layout, counts
        self.chunks_read = 0
        self.piece = 0  # If the current chunk is a piece of one long line, its number from 1.
        # The page that starts each line, if a subclass keeps those. Whoever uses them empties the list.
        self.line_starts: list[bytes] = []
        self.is_bipartite = bool(layout.changes.prefixes)
        self.source_prefix, self.target_prefix = layout.changes.prefixes or (b"", b"")

    @abstractmethod
    def read_as_written(self, chunk: bytes) -> Iterator[Row]:
        """Yield a chunk's rows, before any of the layout's changes."""

    def finish(self) -> Iterator[Row]:
        """Do what can be done only at the end of the split, and yield any rows that come of it."""
        self.text.finish()
        self.counts.rows_left_out += self.text.rows_left_out
        return iter(())

    def chunks(self) -> Iterator[bytes]:
        for chunk, self.piece in cut_long_lines(self.source, self.layout):  # noqa: B020
            if self.piece > 1:
                self.source.line -= 1  # All pieces have the number of their one line.
            self.chunks_read += 1
            self.text.may_skip = not self.piece
            yield self.text.non_data_lines.emptied(chunk)

    def read(self, chunk: bytes) -> Iterable[Row]:
        """Return a chunk's rows, with the layout's changes."""
        changes, rows = self.layout.changes, self.read_as_written(chunk)
        if self.is_bipartite:
            rows = map(self.with_prefixes, rows)
        if changes.drop_self_links:
            rows = map(without_self_links, rows)
        if changes.undirected or changes.reverse:
            return chain.from_iterable(map(both_ways if changes.undirected else reversed_links, rows))
        return rows

    def with_prefixes(self, row: Row) -> Row:
        page, links, weights = row
        return self.source_prefix + page, [self.target_prefix + link for link in links], weights

    def rows(self) -> Iterator[Row]:
        """Yield the rows of the whole split."""
        counts = self.counts
        for chunk in self.chunks():
            for row in self.read(chunk):
                counts.rows += 1
                yield row
        for row in self.finish():
            counts.rows += 1
            yield row


class ListGraphReader(GraphReader):
    """Reads a graph whose lines name their pages: edges, link lists or adjacency lists."""

    def __init__(self, text: RowReader, layout: Layout, counts: ReadCounts) -> None:
        super().__init__(text, layout, counts)
        self.parser = LineParser(layout, counts)
        text.is_comment = self.take_comment

    def parser_for(self, chunk: bytes) -> Parser:
        may_have_nulls = self.layout.dialect.unquoted_na or any(null in chunk for null in self.parser.nulls)
        return self.parser.parse_without_nulls if may_have_nulls else self.parser.parse

    def read_lines(self, chunk: bytes) -> Iterator[Row]:
        """Return one row for each line."""
        rows = self.text.read(chunk, self.parser_for(chunk))
        if self.layout.dialect.float_ids and b".0" in chunk:
            return map(self.with_integer_ids, rows)
        return rows

    def read_as_written(self, chunk: bytes) -> Iterator[Row]:
        rows = self.read_lines(chunk)
        if self.layout.columns.type is None or self.layout.changes.undirected:
            return rows
        return chain.from_iterable(both_ways(row) if self.parser.is_undirected else [row] for row in rows)

    def with_integer_ids(self, row: Row) -> Row:
        names = [row[0], *row[1]]
        if all(map(bytes.isdigit, names)):
            return row
        page, *links = ids = list(map(without_point_zero, names))
        self.counts.float_ids += sum(map(bytes.__ne__, names, ids))
        return page, links, row[2]

    def take_comment(self, line: bytes) -> bool:
        """Count a line as a comment and return True, if it is one."""
        if not is_comment(line):
            return False
        # Under a header that has no comment's mark, nobody writes a comment that looks like a row.
        if self.layout.dialect.header and self.fields_of_row_like_comment(line):
            return False
        self.counts.comment_lines += 1
        return True

    def fields_of_row_like_comment(self, line: bytes) -> list[bytes]:
        """Return the fields of a comment such as `#tag<TAB>user`, which may be a link; or else none."""
        fields = split_loosely(line, self.layout.dialect.separator, self.layout.dialect.quote)
        is_like_a_row = len(fields) >= self.layout.columns.fewest_fields and UNSPACED_COMMENT.match(line)
        return fields if is_like_a_row else []


class GridGraphReader(GraphReader):
    """Reads a graph from a grid, in which row i and column j is the link from i to j."""

    def __init__(self, grid: GridReader, layout: Layout, counts: ReadCounts) -> None:
        super().__init__(grid.text, layout, counts)
        self.grid = grid
        self.pages = list(grid.layout.labels) or [b"%d" % page for page in range(1, grid.layout.columns + 1)]
        self.known_pages = set(self.pages)
        if len(self.known_pages) < len(self.pages) or any(b"\t" in page for page in self.pages):
            raise InputError("the columns' labels must all differ, and hold no tab", self.source.name)

    def read_as_written(self, chunk: bytes) -> Iterator[Row]:
        for number, label, values in self.grid.read(chunk):
            if number > len(self.pages) and not self.is_bipartite:
                continue  # `finish` reports the wrong shape.
            try:
                row = self.as_row(number, label, values)
            except BadLine as cause:
                self.source.reject(
                    b" ".join([label, *(str(value).encode() for value in values)]).strip(), cause
                )
                row = self.page_of_row(number, label if self.is_bipartite else b""), [], None
            yield row

    def page_of_row(self, number: int, label: bytes) -> bytes:
        if self.is_bipartite:  # Its rows are other things than its columns.
            return b" ".join(label.split()) or b"%d" % number
        is_row_number = label not in self.known_pages and label in (b"%d" % number, b"%d" % (number - 1))
        return label if label and self.grid.layout.labels and not is_row_number else self.pages[number - 1]

    def as_row(self, number: int, label: bytes, values: list[Number]) -> Row:
        page = self.page_of_row(number, label)
        if page not in self.known_pages and not self.is_bipartite:
            raise BadLine("the row's label is not among the columns' labels")
        weights = [check_weight(value) for value in values if value] if self.layout.weighted else None
        return page, list(compress(self.pages, values)), weights

    def finish(self) -> Iterator[Row]:
        rows = super().finish()
        if self.is_bipartite:
            return ((self.target_prefix + page, [], None) for page in self.pages)
        if self.grid.rows != len(self.pages):
            raise not_square(self.grid.rows, len(self.pages), self.source.name)
        return rows


class MarketGraphReader(GraphReader):
    """Reads a graph from Matrix Market. Every index is a page, whether or not an entry names it."""

    def __init__(self, market: MarketReader, layout: Layout, counts: ReadCounts) -> None:
        super().__init__(market.text, layout, counts)
        self.market = market

    def read_as_written(self, chunk: bytes) -> Iterator[Row]:
        for row, column, value in self.market.read(chunk):
            if not value:
                continue
            try:
                weights = [check_weight(value)] if self.layout.weighted else None
            except BadLine as cause:
                self.source.reject(f"{row} {column} {value}".encode(), cause)
            else:
                yield b"%d" % row, [b"%d" % column], weights

    def finish(self) -> Iterator[Row]:
        super().finish()
        self.counts.matrix_lines += self.market.entries
        header = self.market.header
        # Unless the graph is bipartite, both prefixes are empty, and this has one item.
        sizes = {self.source_prefix: header.rows, self.target_prefix: header.columns}
        return (
            (b"%b%d" % (prefix, page), [], None)
            for prefix, size in sizes.items()
            if self.source.start == 0
            for page in range(1, size + 1)
        )
