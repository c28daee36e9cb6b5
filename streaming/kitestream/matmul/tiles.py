"""Pieces of a matrix: their values, the tiles they fall in, and their form as messages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kitestream.arrays.links import group_starts
from kitestream.arrays.types import Array, Message
from kitestream.formats.numbers import Number
from kitestream.matmul.product import overflow

# Values are doubles, or 64-bit integers below this, or Python's integers in an array of objects.
INT64_LIMIT = 2**62
# A table with fewer than one value in this many places is smaller as a list of entries.
SPARSE = 4
MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in Fibonacci hashing.


class Piece(NamedTuple):
    """A part of a matrix, in one of two forms. Indices count from 0.

    In a table, `values` has two dimensions, and `rows` and `columns` give the index of each of its rows and
    columns. In a list, the three arrays have one item for each entry.
    """

    rows: Array
    columns: Array
    values: Array

    @property
    def is_table(self) -> bool:
        return self.values.ndim == 2

    def listed(self) -> Piece:
        """Return the entries that are not zero, as a list."""
        if self.is_table:
            row_indices, column_indices = np.nonzero(self.values)
            return Piece(
                self.rows[row_indices], self.columns[column_indices], self.values[row_indices, column_indices]
            )
        return self if self.values.all() else self.select(self.values != 0)

    def select(self, which: Array | slice) -> Piece:
        """Return some of the entries of a list."""
        return Piece(self.rows[which], self.columns[which], self.values[which])

    def transposed(self) -> Piece:
        return Piece(self.columns, self.rows, self.values.T)

    def for_cells(self, of_rows: Array, of_columns: Array) -> tuple[Array, Array]:
        """Return, in a shape that fits `values`, the item of each cell's row and that of its column."""
        by_row, by_column = of_rows.take(self.rows), of_columns.take(self.columns)
        return by_row[:, None] if self.is_table else by_row, by_column

    def compact(self) -> Piece:
        """Return the piece as a list, unless it is a table that is full enough to be smaller as it is."""
        is_full = self.is_table and np.count_nonzero(self.values) * SPARSE >= self.values.size
        return self if is_full else self.listed()

    def cut(self, row_bands: int, column_bands: int) -> Iterator[tuple[int, int, Piece]]:
        """Yield the row band, the column band and this piece's share of each tile that it touches."""
        if row_bands == column_bands == 1:
            yield 0, 0, self
        elif self.is_table:
            columns_by_band = list(groups(band(self.columns, column_bands)))
            for row_band, rows in groups(band(self.rows, row_bands)):
                for column_band, columns in columns_by_band:
                    values = self.values[np.ix_(rows, columns)]
                    if values.any():
                        yield (
                            row_band,
                            column_band,
                            Piece(self.rows[rows], self.columns[columns], values).compact(),
                        )
        else:
            by_tile = groups(band(self.rows, row_bands) * column_bands + band(self.columns, column_bands))
            for tile, entries in by_tile:
                yield tile // column_bands, tile % column_bands, self.select(entries)

    def pack(self) -> Message:
        places = {"rows": self.rows.astype(np.int32), "columns": self.columns.astype(np.int32)}
        return {**places, **pack_values(self.values)}

    @staticmethod
    def unpack(message: Message) -> Piece:
        return Piece(message["rows"], message["columns"], unpack_values(message))


def band(indices: Array, bands: int) -> Array:
    """Return the band of each row or column.

    Indices go to the bands in turn. Each round starts at a pseudo-random band, so that no regular pattern of
    indices fills a single one.
    """
    rounds = (indices // bands).astype(np.uint64)
    start = (rounds * MIXER) >> np.uint64(33)
    chosen: Array = (indices + start.astype(np.int64)) % bands
    return chosen


def groups(labels: Array) -> Iterator[tuple[int, Array]]:
    """Yield each distinct label, with the indices at which it stands."""
    order = np.argsort(labels, kind="stable")
    starts = group_starts(labels[order])[:-1]
    return zip(labels[order[starts]].tolist(), np.split(order, starts[1:]))


def largest(values: Array) -> int:
    """Return the largest absolute value of some integers, or 0 if there are none."""
    return max(int(values.max()), -int(values.min())) if values.size else 0


def as_array(numbers: Sequence[Number] | Array) -> Array:
    """Return doubles if any number is a float, else 64-bit integers if all fit, and else Python's integers."""
    values = np.array(numbers, object)
    if float in set(map(type, numbers)):
        return as_type(values, np.dtype(float))
    return values if largest(values) >= INT64_LIMIT else values.astype(np.int64)


def common_type(arrays: Sequence[Array]) -> np.dtype[np.generic]:
    """Return the type for values from all these arrays. One array of reals makes all of them real."""
    kinds = {array.dtype.kind for array in arrays}
    if "f" in kinds:
        return np.dtype(float)
    return np.dtype(object if "O" in kinds else np.int64)


def as_type(values: Array, kind: np.dtype[np.generic]) -> Array:
    try:
        return values.astype(kind, copy=False)
    except OverflowError:
        raise overflow("an integer among reals") from None


def joined(arrays: Sequence[Array]) -> Array:
    kind = common_type(arrays)
    return np.concatenate([as_type(array, kind) for array in arrays])


def sorted_stably(keys: Array) -> tuple[Array, Array]:
    """Return keys that are not negative in order, and the place that each had."""
    place_bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + place_bits > 63:
        order = np.argsort(keys, kind="stable")
        return keys.take(order), order
    # Sorting numbers is several times faster than sorting their places, so each key is given its place as low bits.
    packed = keys << place_bits
    packed |= np.arange(len(keys))
    packed.sort()
    return packed >> place_bits, packed & (1 << place_bits) - 1


def add_repeats(keys: Array, values: Array) -> tuple[Array, Array]:
    """Return the distinct keys in order, and the sum of the values of each."""
    if (keys[1:] > keys[:-1]).all():
        return keys, values
    keys, order = sorted_stably(keys)
    values = values.take(order)
    starts = group_starts(keys)[:-1]
    if len(starts) == len(keys):
        return keys, values
    if (
        values.dtype.kind == "i"
        and largest(values) * int(np.diff(starts, append=len(keys)).max()) >= INT64_LIMIT
    ):
        values = values.astype(object)  # A sum might overflow 64 bits.
    return keys[starts], np.add.reduceat(values, starts)


def pack_values(values: Array) -> Message:
    """Return values as a message: Python's integers in hexadecimal, and others in their smallest type."""
    if values.dtype.kind == "O":
        digits = b" ".join(b"%x" % value for value in values.flat)
        return {"digits": np.frombuffer(digits, np.uint8), "shape": np.array(values.shape)}
    if values.dtype.kind == "i":
        values = values.astype(np.min_scalar_type(-largest(values) - 1))
    return {"values": values}


def unpack_values(message: Message) -> Array:
    if "digits" in message:
        numbers = [int(digits, 16) for digits in message["digits"].tobytes().split()]
        return np.array(numbers, object).reshape(message["shape"])
    return message["values"].astype(common_type([message["values"]]), copy=False)
