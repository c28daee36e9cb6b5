"""Keeping only some cells of a product: --no-diagonal, then --min, then --top. Zeros are never among the best."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from math import ceil

import numpy as np

from kitestream.arrays.links import group_starts
from kitestream.arrays.types import Array
from kitestream.matmul.tiles import INT64_LIMIT, Piece

# To find a row's best cells, it is cut into this many segments for each that is wanted.
SEGMENTS_PER_CELL = 4
ROUNDING = 1e-6  # A score is off by less than this share, also in single precision.
NO_COLUMN = -1


@dataclass(frozen=True, eq=False)
class Selection:
    top: int = 0
    least: str = ""  # As text, since it may be a real, or an integer of any size.
    no_diagonal: bool = False
    # None if the diagonal is the cells whose row equals their column. Otherwise two arrays that list its cells: their
    # rows, in order, and their columns.
    diagonal: Array | None = None

    @property
    def may_keep_few(self) -> bool:
        return bool(self.top or self.least)

    @property
    def keeps_all(self) -> bool:
        return not (self.may_keep_few or self.no_diagonal)

    def kept(self, strip: Piece) -> Piece:
        """Return the cells to keep, in order of row. Within a row they keep their order, or the largest comes first."""
        if self.keeps_all:
            return strip
        cells = cells_where(strip, is_at_least(strip.values, self.least)) if self.least else strip
        cells = cells.listed()
        if self.no_diagonal:
            cells = cells.select(cells.columns != self.diagonal_columns(cells.rows))
        return best_of_rows(cells, self.top) if self.top else cells

    def diagonal_columns(self, rows: Array) -> Array:
        if self.diagonal is None:
            return rows
        # The appended cell is the one that is found for a row after the last.
        known_rows, columns = np.append(self.diagonal, [[NO_COLUMN], [NO_COLUMN]], axis=1)
        places = known_rows[:-1].searchsorted(rows)
        return np.where(known_rows.take(places) == rows, columns.take(places), NO_COLUMN)


ALL_CELLS = Selection()


def is_at_least(values: Array, least: str) -> Array:
    """Compare integers exactly, whatever their size."""
    if values.dtype.kind == "f":
        return values >= float(least)
    bound = ceil(Decimal(least))
    is_large: Array = values >= (
        bound if values.dtype == object else min(max(bound, -INT64_LIMIT), INT64_LIMIT)
    )
    return is_large


def cells_where(strip: Piece, is_chosen: Array) -> Piece:
    """Return some cells of a table or a list, as a list."""
    places = np.flatnonzero(is_chosen)
    if not strip.is_table:
        return strip.select(places)
    rows, columns = np.divmod(places, len(strip.columns))
    return Piece(strip.rows.take(rows), strip.columns.take(columns), strip.values[rows, columns])


def best_of_rows(cells: Piece, top: int) -> Piece:
    """Return the `top` largest cells of each row, largest first. Ties are in order of column.

    `cells` must be in order of row.
    """
    order = np.lexsort((cells.columns, -cells.values, cells.rows))
    starts = group_starts(cells.rows)
    place_in_row = np.arange(len(order)) - np.repeat(starts[:-1], np.diff(starts))
    return cells.select(order[place_in_row < top])


def likely_best(strip: Piece, scores: Array, count: int) -> Piece:
    """Return a few cells of each row, among which are all that have one of its `count` highest scores.

    That spares sorting the rest. A row is cut into segments, each of which has a highest score. If `count` of those
    are at least some value, no cell under that value is needed.
    """
    if scores.dtype == object or not scores.size:
        return strip
    starts = np.arange(len(scores) + 1) * scores.shape[1] if strip.is_table else group_starts(strip.rows)
    lengths, segments = np.diff(starts), SEGMENTS_PER_CELL * count
    bounds = np.zeros(len(lengths), np.result_type(scores.dtype, np.float32))
    if len(long_rows := np.flatnonzero(lengths >= 2 * segments)):
        # Each row has a further cut at its end. What lies between that and the next long row is passed over.
        cuts = starts[long_rows, None] + lengths[long_rows, None] * np.arange(segments + 1) // segments
        highest = np.maximum.reduceat(scores.reshape(-1), np.minimum(cuts, scores.size - 1).reshape(-1))
        highest = highest.reshape(cuts.shape)[:, :-1]
        bounds[long_rows] = np.partition(highest, -count, axis=1)[:, -count] * (1 - ROUNDING)
    # A bound of 0 or less may come from the zeros of a table, which must not push out negative cells.
    has_bound = bounds > 0
    if not has_bound.any():
        return strip
    bounds[~has_bound] = -np.inf
    is_likely = scores >= (bounds[:, None] if strip.is_table else np.repeat(bounds, lengths))
    if strip.is_table and not has_bound.all():
        is_likely[~has_bound] = scores[~has_bound] != 0
    return cells_where(strip, is_likely)


def may_overflow(left: Piece, right: Piece) -> bool:
    """False if no cell of the product can be too large for a double."""
    if left.values.dtype.kind != "f":
        return False
    largest_left, largest_right = (
        float(max(side.values.max(), -side.values.min())) for side in (left, right)
    )
    return not largest_left * largest_right * left.values.size < np.finfo(float).max
