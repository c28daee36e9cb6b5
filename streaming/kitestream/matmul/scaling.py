"""--normalize, for a factor that is one table, or one list in order of row that has no cell twice."""

from __future__ import annotations

import numpy as np

from kitestream.arrays.types import Array
from kitestream.mapreduce import InputError
from kitestream.matmul.product import format_number
from kitestream.matmul.tiles import Piece, as_type

# Within these, no sum of squares overflows or loses digits, and nor does the product of two.
SMALLEST, LARGEST = 1e-60, 1e60
CANCELLED = 1e-14  # A sum is taken for 0 if it is under this share of the sizes of its terms.


def row_sums(factor: Piece, values: Array) -> Array:
    """Return a sum for each index of a row. `values` has the shape of the factor's own."""
    sums: Array = values.sum(axis=1) if factor.is_table else np.bincount(factor.rows, values)
    return sums


def for_rows(factor: Piece, by_row: Array) -> Array:
    return by_row[:, None] if factor.is_table else by_row.take(factor.rows)


def as_moderate_reals(factor: Piece) -> Piece:
    """Return the factor in doubles. If any are extreme, each row is multiplied by a power of two, which is exact."""
    values = as_type(factor.values, np.dtype(float))
    sizes = np.abs(values)
    if sizes.max() > LARGEST or sizes.min(where=sizes > 0, initial=1) < SMALLEST:
        if factor.is_table:
            largest = sizes.max(axis=1)
        else:
            largest = np.zeros(int(factor.rows.max()) + 1)
            np.maximum.at(largest, factor.rows, sizes)
        values = np.ldexp(values, for_rows(factor, -np.frexp(largest)[1]))
    return factor._replace(values=values)


def with_rows_normalized(factor: Piece) -> Piece:
    """Return the factor with each row scaled to a sum of 1. A row of zeros stays so."""
    reals = as_moderate_reals(factor)
    sums, sizes = row_sums(reals, reals.values), row_sums(reals, np.abs(reals.values))
    if len(cancelled := np.flatnonzero(np.abs(sums) < CANCELLED * sizes)):
        entries = factor.listed()
        values = b", ".join(
            map(format_number, entries.values[entries.rows == cancelled[0]][:5].tolist())
        ).decode()
        raise InputError(
            f"--normalize rows: the row that starts with {values} adds up to 0, so it cannot be scaled to 1"
        )
    sums[sizes == 0] = 1
    return reals._replace(values=reals.values / for_rows(reals, sums))


class Cosines:
    """Turns the product of `left` and `right` into the cosines between the rows of one and the columns of the other.

    The cells are divided by the lengths afterwards. So counts and ratings are added exactly, their cosines do not
    depend on how the product is cut into tiles, and that of two equal rows is exactly 1.
    """

    def __init__(self, left: Piece, right: Piece) -> None:
        self.left, columns = as_moderate_reals(left), as_moderate_reals(right.transposed())
        self.right = columns.transposed()
        # The squares of the lengths. That of a row of zeros is taken for 1.
        self.of_rows, self.of_columns = (row_sums(side, side.values**2) for side in (self.left, columns))
        self.of_rows[self.of_rows == 0] = self.of_columns[self.of_columns == 0] = 1
        self.column_factors = 1 / np.sqrt(self.of_columns)

    def scores(self, strip: Piece) -> Array:
        """Return numbers that are in proportion to the cosines within each row, but for rounding. They cost less."""
        scores: Array = strip.values * self.column_factors.take(strip.columns).astype(strip.values.dtype)
        return scores

    def of(self, strip: Piece) -> Piece:
        rows, columns = strip.for_cells(self.of_rows, self.of_columns)
        cosines = rows * columns
        np.divide(strip.values, np.sqrt(cosines, out=cosines), out=cosines)
        return strip._replace(values=np.clip(cosines, -1, 1, out=cosines))
