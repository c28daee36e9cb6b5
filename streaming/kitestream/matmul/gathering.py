"""Joining the pieces of a factor into one table or one sorted list, in which unused indices are left out."""

from __future__ import annotations

import numpy as np

from kitestream.arrays.links import group_starts
from kitestream.arrays.types import Array
from kitestream.matmul.tiles import SPARSE, Piece, add_repeats, as_type, joined, largest

LONGEST_LOOKUP_TABLE = 1 << 23  # A table of this many indices is cheap enough, however few of them are used.
# Integers longer than this are multiplied one by one: each further limb costs another copy of a tile.
LONGEST_FOR_LIMBS = 2**64


def suits_blas(values: list[Array], dtype: np.dtype[np.generic], cells: int) -> bool:
    """True if the values fill enough of the factors' `cells`, and no integer is too long to be cut into limbs."""
    if cells > SPARSE * sum(array.size for array in values):
        return False
    is_full = cells <= SPARSE * sum(np.count_nonzero(array != 0) for array in values)
    are_short = dtype.kind != "O" or max(map(largest, values)) < LONGEST_FOR_LIMBS
    return bool(is_full and are_short)


def distinct(indices: list[Array]) -> Array:
    """Return the indices that occur, in order."""
    size = max(int(array.max(initial=0)) for array in indices) + 1
    if size > 4 * sum(map(len, indices)):
        ordered = np.sort(np.concatenate(indices))
        return ordered[group_starts(ordered)[:-1]]
    occurs = np.zeros(size, bool)
    for array in indices:
        occurs[array] = True
    return np.flatnonzero(occurs)


def with_few_gaps_filled(kept: Array) -> Array:
    """Return all indices up to the last, if most of them are kept. To a list, empty rows cost less than renumbering."""
    return np.arange(kept[-1] + 1) if kept[-1] < 2 * len(kept) else kept


def original(indices: Array, kept: Array) -> Array:
    """Undo `renumbered`."""
    return indices if kept[-1] == len(kept) - 1 else kept.take(indices)


def renumbered(indices: Array, kept: Array) -> Array:
    """Return the position of each index in `kept`, which is sorted and holds them all."""
    if kept[-1] == len(kept) - 1:  # No index was left out.
        return indices
    if kept[-1] > max(4 * len(indices), LONGEST_LOOKUP_TABLE):
        return np.searchsorted(kept, indices)
    table = np.empty(int(kept[-1]) + 1, np.int32)
    table[kept] = np.arange(len(kept))
    return table[indices]


def is_in_order(entries: Piece) -> bool:
    """True if a list is in order of row and column, and has no cell twice."""
    rows, columns, _ = entries
    return bool(((rows[1:] > rows[:-1]) | ((rows[1:] == rows[:-1]) & (columns[1:] > columns[:-1]))).all())


def as_list(pieces: list[Piece], rows: Array, columns: Array, dtype: np.dtype[np.generic]) -> Piece:
    """Join pieces into one list in order of row and column, with repeats added up and the indices renumbered.

    This empties `pieces`, so that their memory is freed.
    """
    lists = [pieces.pop().listed() for _ in range(len(pieces))]
    if len(lists) == 1 and is_in_order(lists[0]):
        indices = renumbered(lists[0].rows, rows), renumbered(lists[0].columns, columns)
        return Piece(
            indices[0].astype(np.int32, copy=False),
            indices[1].astype(np.int32, copy=False),
            as_type(lists[0].values, dtype),
        )
    # To sort the entries, a row and a column are packed into one key.
    column_bits = len(columns).bit_length()
    keys = renumbered(np.concatenate([piece.rows for piece in lists]), rows).astype(np.int64) << column_bits
    keys += renumbered(np.concatenate([piece.columns for piece in lists]), columns)
    values = as_type(joined([piece.values for piece in lists]), dtype)
    del lists  # The sort that follows needs their memory.
    keys, values = add_repeats(keys, values)
    return Piece(
        (keys >> column_bits).astype(np.int32), (keys & (1 << column_bits) - 1).astype(np.int32), values
    )


def as_table(pieces: list[Piece], rows: Array, columns: Array, dtype: np.dtype[np.generic]) -> Piece:
    """Join pieces into one table, with the indices renumbered. This empties `pieces`, to free their memory."""
    is_one_table = len(pieces) == 1 and pieces[0].is_table and pieces[0].values.flags.c_contiguous
    if is_one_table and np.array_equal(pieces[0].rows, rows) and np.array_equal(pieces[0].columns, columns):
        return Piece(np.arange(len(rows)), np.arange(len(columns)), as_type(pieces.pop().values, dtype))
    lists = [piece for piece in pieces if not piece.is_table]
    pieces[:] = [piece for piece in pieces if piece.is_table]
    entries = as_list(lists, rows, columns, dtype) if lists else None
    table = np.zeros((len(rows), len(columns)), entries.values.dtype if entries else dtype)
    if entries:
        table[entries.rows, entries.columns] = entries.values
    while pieces:  # No two tables have the same cell.
        piece_rows, piece_columns, values = pieces.pop()
        table[np.ix_(renumbered(piece_rows, rows), renumbered(piece_columns, columns))] = as_type(
            values, dtype
        )
    return Piece(np.arange(len(rows)), np.arange(len(columns)), table)
