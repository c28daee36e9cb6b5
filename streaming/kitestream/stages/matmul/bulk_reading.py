"""Reading a factor into arrays. Only clean chunks are parsed at once, and `FactorReader` takes the rest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kitestream.arrays.bulk import BulkReader
from kitestream.arrays.edges import Edges
from kitestream.arrays.name_table import Names
from kitestream.arrays.names import NameList
from kitestream.arrays.number_table import parse_market, parse_numbers
from kitestream.arrays.numbers import NUMBER, Codes
from kitestream.arrays.types import Array
from kitestream.formats.cells import CellsReader
from kitestream.formats.graph import GraphReader
from kitestream.formats.grid import GridReader
from kitestream.formats.market import MarketReader
from kitestream.formats.matrix import index_of
from kitestream.matmul.tiles import Piece, as_array
from kitestream.stages.matmul.axes import ONLY, Axis
from kitestream.stages.matmul.reading import FactorReader

MOST_IDS = 1 << 20


class NamedEdges(NamedTuple):
    """Some entries between ids, and the names of the ids that are new with them."""

    edges: Edges
    first_new_id: int
    new_names: NameList


def read_pieces(factor: FactorReader) -> Iterator[Piece]:
    if isinstance(factor.reader, GraphReader):
        pieces = read_list(factor, factor.reader)
    else:
        pieces = (read_clean(factor, chunk) or read_by_line(factor, chunk) for chunk in factor.chunks())
    return (piece for piece in map(Piece.compact, pieces) if piece.values.size)


def as_operand(factor: FactorReader, piece: Piece) -> Piece:
    """Do to a piece what `FactorReader.read` does to each entry: note any reals, and transpose it if need be."""
    factor.has_reals |= piece.values.dtype.kind == "f"
    return piece.transposed() if factor.is_transposed else piece


def named_edges(bulk: BulkReader) -> Iterator[NamedEdges]:
    """Yield a list's entries. Ids start again from 0 before their table grows large."""
    bulk.names = names = Names()
    known = 0
    for edges in bulk.edges():
        yield NamedEdges(edges, known, names.since(known))
        known = names.count
        if known > MOST_IDS:
            bulk.names = names = Names()
            known = 0


def indices_of(keys: NameList) -> Array:
    """Return what `index_of` does for each key."""
    codes = Codes().ids_of(keys)
    indices = (codes ^ NUMBER).astype(np.int64)
    others = np.flatnonzero(codes < NUMBER)
    indices[others] = -1
    # Only a key that starts with a digit may still be an index: a long one, or one such as 2.0.
    others = others[keys.words.take(keys.starts.take(others)).astype(np.uint8) - np.uint8(ord("0")) < 10]
    indices[others] = list(map(index_of, keys.take(others).to_bytes()))
    return indices


def places_on(axis: Axis, keys: NameList) -> Array:
    """Return what `axis.place` does for each key."""
    if axis.labels is None and axis.spec != ONLY:
        places: Array = np.maximum(indices_of(keys) + axis.shift, 0)
        return places
    return np.fromiter(map(axis.place, keys.to_bytes()), np.int64)


def read_list(factor: FactorReader, reader: GraphReader) -> Iterator[Piece]:
    row_of_id = column_of_id = np.zeros(0, np.int64)
    for edges, first_new_id, names in named_edges(BulkReader(reader)):
        new_rows = places_on(factor.rows, names)
        new_columns = new_rows if factor.columns is factor.rows else places_on(factor.columns, names)
        row_of_id = np.append(row_of_id[:first_new_id], new_rows)
        column_of_id = np.append(column_of_id[:first_new_id], new_columns)
        rows, columns = row_of_id.take(edges.sources), column_of_id.take(edges.targets)
        if not rows.all() or not columns.all():
            raise factor.was_changed()
        if len(rows):
            values = np.ones(len(rows), np.int64) if edges.weights is None else edges.weights
            values = as_array(values) if values.dtype == object else values
            yield as_operand(factor, Piece(rows - 1, columns - 1, values))


def read_by_line(factor: FactorReader, chunk: bytes) -> Piece:
    rows, columns, values = [], [], []
    for row, column, value in factor.read(chunk):
        rows.append(row)
        columns.append(column)
        values.append(value)
    return Piece(np.array(rows, np.int64) - 1, np.array(columns, np.int64) - 1, as_array(values))


def read_clean(factor: FactorReader, chunk: bytes) -> Piece | None:
    """Read a chunk at once; or return None, and leave the reader as it was."""
    reader = factor.reader
    if isinstance(reader, (CellsReader, GraphReader)) or factor.rows.spec or factor.columns.spec:
        return None
    piece = read_grid(reader, chunk) if isinstance(reader, GridReader) else read_market(reader, chunk)
    if piece:
        factor.source.line += chunk.count(b"\n")
    return piece and as_operand(factor, piece)


def read_grid(reader: GridReader, chunk: bytes) -> Piece | None:
    layout = reader.layout
    table = None if layout.margin else parse_numbers(chunk, layout.separator, [], layout.columns)
    if table is None:
        return None
    reader.rows += len(table)
    return Piece(np.arange(reader.rows - len(table), reader.rows), np.arange(layout.columns), table["values"])


def read_market(reader: MarketReader, chunk: bytes) -> Piece | None:
    if not (entries := parse_market(reader, chunk)):
        return None
    reader.entries += entries.lines
    return Piece(entries.rows - 1, entries.columns - 1, entries.values)
