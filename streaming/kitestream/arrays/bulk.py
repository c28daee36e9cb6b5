"""Reading a graph into arrays: clean chunks all at once, and any other through the reader in formats/graph.py.

A name becomes a page as soon as it is looked up. So every `require` on a chunk comes before its first look-up.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from kitestream.arrays.cutter import Cutter, are_plain_names
from kitestream.arrays.edges import NO_IDS, Edges, as_weights
from kitestream.arrays.fields import (
    NEWLINE,
    Fields,
    NotClean,
    among,
    are_float_ids,
    distinct_line_starts,
    require,
)
from kitestream.arrays.name_table import Names
from kitestream.arrays.names import BATCH
from kitestream.arrays.number_table import parse_market
from kitestream.arrays.numbers import Codes, plain_numbers, plain_pairs
from kitestream.arrays.prefixing import Prefixer
from kitestream.arrays.texts import Texts
from kitestream.arrays.types import Array
from kitestream.formats.fields import COMMA, CTRL_A, QUOTE, SEMICOLON, TAB
from kitestream.formats.graph import GraphReader, MarketGraphReader
from kitestream.formats.graph_lines import Row
from kitestream.formats.market import MarketReader
from kitestream.formats.non_data_lines import START_BYTES
from kitestream.formats.source import BadLine

if TYPE_CHECKING:
    from kitestream.arrays.tables import Batch

CHUNK = 1 << 20
SMALL_PIECE = 1 << 15

MOST_WORDS_KEPT = 1000


def pieces_of(chunk: bytes, size: int) -> Iterator[bytes]:
    """Cut a chunk after the first line that ends `size` bytes into each piece."""
    start = 0
    while start < len(chunk):
        end = chunk.find(b"\n", start + size) + 1 or len(chunk)
        yield chunk[start:end]
        start = end


class BulkReader:
    def __init__(self, reader: GraphReader) -> None:
        self.reader, self.layout, self.counts = reader, reader.layout, reader.counts
        dialect, columns = reader.layout.dialect, reader.layout.columns
        # Whoever takes the edges may put an empty table here between two of them.
        self.names: Names | Codes = Names()
        self.prefixer: Prefixer | None = None  # For a bipartite graph.
        self.cutter = Cutter(reader)
        # The words in the column Type. They recur, so their table is kept from chunk to chunk.
        self.words = Names()
        reader.text.non_data_lines.line_starts = partial(distinct_line_starts, size=START_BYTES)
        reads_other_columns = columns.weight is not None or columns.type is not None or columns.where
        self.reads_only_the_ends = (
            self.layout.format == "edges" and not reads_other_columns and not dialect.null
        )

    @property
    def written_names(self) -> Names | Codes:
        """The table in which to look up a name as the input has it."""
        return self.prefixer.written if self.prefixer else self.names

    def renew_prefixer(self) -> None:
        """Call this before each chunk. A prefixer serves one table of names, and only until it is full."""
        is_usable = self.prefixer and self.prefixer.pages is self.names and not self.prefixer.is_full
        if self.reader.is_bipartite and not is_usable:
            self.prefixer = Prefixer(self.layout.changes.prefixes, self.names)

    def edges(self) -> Iterator[Edges]:
        """Yield the edges of the whole split, with the layout's changes."""
        for batch in self.reader.source.batches or ():
            yield from self.read_table(batch)
        for chunk in self.reader.chunks():
            yield from self.read(chunk)
        yield from self.from_rows(self.reader.finish())

    def read_table(self, batch: Batch) -> Iterable[Edges]:
        """Read a table's columns as they are stored or, if that cannot be done, as text."""
        self.renew_prefixer()
        try:
            return [self.changed(self.read_stored(batch))]
        except (NotClean, BadLine):
            return self.read(batch.text())

    def read_stored(self, batch: Batch) -> Edges:
        """Read links whose ends are integers or strings, and whose weights are numbers."""
        from kitestream.arrays.arrow_columns import as_stored  # It imports pyarrow, which only a table needs.

        columns, weights = self.layout.columns, None
        require(self.layout.format == "edges" and columns.has_ends_first)
        require(columns.type is None and not columns.where and not self.layout.dialect.null)
        ends = [as_stored(batch.columns[columns.source]), as_stored(batch.columns[columns.target])]
        for end in ends:
            require(
                are_plain_names(end, self.layout.dialect.nulls)
                if isinstance(end, Texts)
                else end.dtype.kind == "i"
            )
        if columns.weight is not None:
            stored = as_stored(batch.columns[columns.weight])
            if isinstance(stored, Texts) or columns.matrix_values:
                raise NotClean
            weights = as_weights(stored)
        sources, targets = (
            self.ids(end.text.tobytes(), role, *end)
            if isinstance(end, Texts)
            else self.written_names.ids_of_numbers(end)
            for role, end in zip(("sources", "targets"), ends)
        )
        self.reader.source.line += len(sources)
        self.counts.rows += len(sources)
        return Edges(sources, targets, weights)

    def read(self, chunk: bytes) -> Iterator[Edges]:
        """Read a chunk at once. If that cannot be done, often for one comment or empty line, try smaller pieces."""
        try:
            yield self.read_clean(chunk)
        except (NotClean, BadLine):
            pieces = list(pieces_of(chunk, SMALL_PIECE))
            if len(pieces) == 1:
                yield from self.from_rows(self.reader.read(chunk))
            else:
                yield from chain.from_iterable(map(self.read, pieces))

    def from_rows(self, rows: Iterable[Row]) -> Iterator[Edges]:
        """Turn what the line-by-line reader yields into arrays."""
        rows, line_starts = iter(rows), self.reader.line_starts
        weight_type = object if self.layout.columns.matrix_values else float
        while batch := list(islice(rows, BATCH)):
            counts = [len(links) for _, links, _ in batch]
            names = (
                [page for page, _, _ in batch]
                + [link for _, links, _ in batch for link in links]
                + line_starts
            )
            line_starts.clear()
            lengths = np.fromiter(map(len, names), np.int64, len(names))
            ids = self.names.ids(
                np.frombuffer(b"".join(names), np.uint8), np.cumsum(lengths) - lengths, lengths
            )
            pages, targets, start_ids = np.split(ids, [len(batch), len(batch) + sum(counts)])
            weights = None
            if self.layout.weighted:
                weights = np.array(
                    [weight for _, _, weights in batch for weight in weights or ()], weight_type
                )
            self.counts.rows += len(batch)
            yield Edges(np.repeat(pages, counts), targets, weights, start_ids, pages[np.equal(counts, 0)])

    def read_clean(self, chunk: bytes) -> Edges:
        """Read a chunk at once. Raises NotClean or BadLine, with nothing changed, if that cannot be done."""
        self.renew_prefixer()
        if isinstance(self.reader, MarketGraphReader):
            return self.changed(self.read_market(self.reader.market, chunk))
        require(self.layout.is_list)
        return self.changed(self.read_text(chunk))

    def changed(self, edges: Edges) -> Edges:
        if self.prefixer:
            edges = self.prefixer.prefixed(edges)
        changes, links, alone = self.layout.changes, edges.links, edges.alone
        if changes.drop_self_links:
            alone = np.concatenate([alone, links.sources[links.sources == links.targets]])
        return Edges(*links.changed(changes), edges.line_starts, alone)

    def read_market(self, market: MarketReader, chunk: bytes) -> Edges:
        entries = parse_market(market, chunk) if market.header.storage == "coordinate" else None
        if entries is None:
            raise NotClean
        is_link = entries.values != 0
        weights = as_weights(entries.values[is_link]) if self.layout.weighted else None
        market.entries += entries.lines
        self.counts.rows += entries.lines
        self.reader.source.line += chunk.count(b"\n")
        sources, targets = (
            self.written_names.ids_of_numbers(ends[is_link]) for ends in (entries.rows, entries.columns)
        )
        return Edges(sources, targets, weights)

    def read_text(self, chunk: bytes) -> Edges:
        dialect, text = self.layout.dialect, self.reader.text
        require(not dialect.networkx_attributes and not text.open_row)
        chunk = self.cutter.with_short_separator(chunk)
        left_out_before = text.rows_left_out
        if edges := self.read_pairs(chunk):
            rows = lines = len(edges.sources)
        else:
            fields = self.cutter.cut(chunk)
            rows, lines = len(fields.firsts), len(fields.firsts) + len(fields.breaks)
            edges = (
                self.read_columns(chunk, fields)
                if self.layout.format == "edges"
                else self.read_lists(chunk, fields)
            )
        self.reader.source.line += lines
        self.counts.rows += rows - (text.rows_left_out - left_out_before)
        return edges

    def read_pairs(self, chunk: bytes) -> Edges | None:
        """A short cut for the commonest large input: lines of two whole numbers."""
        columns = self.layout.columns
        if not self.reads_only_the_ends or not columns.has_ends_first:
            return None
        if (numbers := plain_pairs(chunk, self.cutter.separator[0])) is None:
            return None
        ends = self.written_names.ids_of_numbers(numbers).reshape(-1, 2)
        return Edges(ends[:, columns.source], ends[:, columns.target], None)

    def ids(self, chunk: bytes, end: str, text: Array, starts: Array, lengths: Array) -> Array:
        """Return the ids of some fields of the chunk. `end` says whether they are "sources" or "targets"."""
        if (numbers := plain_numbers(text, starts, lengths)) is not None:
            return self.written_names.ids_of_numbers(numbers)
        if self.layout.dialect.float_ids and b"." in chunk:
            have_point_zero = are_float_ids(text, starts, lengths)
            if count := int(np.count_nonzero(have_point_zero)):
                self.counts.float_ids += count
                lengths = lengths - 2 * have_point_zero
        return self.written_names.ids(text, starts, lengths)

    def nulls_in(self, chunk: bytes) -> list[bytes]:
        """Return the words for a missing value that the chunk may have."""
        return [null for null in self.layout.dialect.nulls if null[:1] in chunk]

    def read_lists(self, chunk: bytes, fields: Fields) -> Edges:
        text, starts, lengths, marks, firsts, _ = fields
        is_name = lengths > 0
        if nulls := self.nulls_in(chunk):
            is_name &= ~among(text, starts, lengths, nulls)
        require(is_name.take(firsts).all())
        if self.layout.format == "links":
            # Each line has one separator, right after the page, and no list is in quotes.
            require(self.cutter.separator != COMMA and (marks.take(firsts) == self.cutter.separator[0]).all())
            require(np.count_nonzero(marks == self.cutter.separator[0]) == len(firsts))
            require(QUOTE not in chunk or QUOTE[0] not in text.take(starts.take(firsts + 1)))
            self.counts.lines_with_commas += int(np.count_nonzero(marks.take(firsts + 1) == COMMA[0]))
        is_name[firsts] = False
        links, links_of_each_page = np.flatnonzero(is_name), np.add.reduceat(is_name, firsts, dtype=np.int64)
        pages = self.ids(chunk, "sources", text, starts.take(firsts), lengths.take(firsts))
        targets = self.ids(chunk, "targets", text, starts.take(links), lengths.take(links))
        return Edges(
            np.repeat(pages, links_of_each_page), targets, None, pages, pages[links_of_each_page == 0]
        )

    def read_columns(self, chunk: bytes, fields: Fields) -> Edges:
        columns, text, width = self.layout.columns, fields.text, fields.width
        require(
            len(fields.starts) == width * len(fields.firsts)
            and (fields.marks[width - 1 :: width] == NEWLINE).all()
        )
        require(columns.fewest_fields <= width <= (columns.width or width))
        # With other separators, an empty field is padding or a frame.
        require(self.layout.dialect.separator in (TAB, COMMA, SEMICOLON, CTRL_A) or fields.lengths.all())
        missing = [b"", *self.nulls_in(chunk)]
        require(not among(text, *fields.column(columns.source), missing).any())
        is_kept = np.ones(len(fields.firsts), bool)
        for column, equal, values in self.reader.text.tests:
            require(column < width)
            is_kept &= among(text, *fields.column(column), values) == equal
        is_link = is_kept & ~among(text, *fields.column(columns.target), missing)

        types = {}
        if columns.type is not None and columns.type < width:
            types = self.count_words(text, *(array[is_kept] for array in fields.column(columns.type)))
            require(b"undirected" not in map(bytes.lower, types))

        edges = Edges(NO_IDS, NO_IDS, np.empty(0) if self.layout.weighted else None)
        if is_link.any():
            edges = self.read_links(chunk, fields if is_link.all() else fields.rows(is_link))
        if (is_alone := is_kept & ~is_link).any():
            pages = self.ids(chunk, "sources", text, *fields.rows(is_alone).column(columns.source))
            edges = edges._replace(alone=pages)
        for word, rows in types.items():
            self.counts.count_type(word, rows)
        self.reader.text.rows_left_out += len(is_kept) - int(np.count_nonzero(is_kept))
        return edges

    def count_words(self, text: Array, starts: Array, lengths: Array) -> dict[bytes, int]:
        """Return how often each word stands in a column. Empty fields are left out."""
        if self.words.count > MOST_WORDS_KEPT:
            self.words = Names()
        counts = np.bincount(self.words.ids(text, starts[lengths > 0], lengths[lengths > 0])).tolist()
        return {word: count for word, count in zip(self.words.since(0).to_bytes(), counts) if count}

    def read_links(self, chunk: bytes, fields: Fields) -> Edges:
        """Read rows of a table that all have a source and a target."""
        columns, weights = self.layout.columns, None
        if columns.weight is not None:
            weights = self.cutter.weights(fields.text, *fields.column(columns.weight))
        sources = self.ids(chunk, "sources", fields.text, *fields.column(columns.source))
        targets = self.ids(chunk, "targets", fields.text, *fields.column(columns.target))
        return Edges(sources, targets, weights)
