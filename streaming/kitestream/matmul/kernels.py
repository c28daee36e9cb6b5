"""Multiplying two tiles, a strip of rows at a time: by BLAS if they are full, and entry by entry if not."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kitestream.arrays.links import group_starts
from kitestream.arrays.names import runs
from kitestream.arrays.threads import computed_ahead, in_threads, spans
from kitestream.arrays.types import Array
from kitestream.matmul.gathering import (
    as_list,
    as_table,
    distinct,
    original,
    suits_blas,
    with_few_gaps_filled,
)
from kitestream.matmul.product import too_large_for_disk
from kitestream.matmul.scaling import Cosines, with_rows_normalized
from kitestream.matmul.selection import ALL_CELLS, Selection, likely_best, may_overflow
from kitestream.matmul.tiles import (
    INT64_LIMIT,
    Piece,
    add_repeats,
    common_type,
    largest,
)

# About how many cells of a table are computed at once. Of a list's products, a quarter as many.
STRIP = 1 << 19
MOST_PRODUCTS_AT_ONCE = 1 << 21  # In the strips of all threads together, unless one strip has more.
# A double holds every integer of this many bits.
EXACT_BITS = 53
# Importing SciPy takes as long as this many products do without it.
WORTH_SCIPY = 1 << 20
# If only some cells are kept, the products of lists are added up in a table, unless that has more cells than this
# for each product.
MOST_CELLS_PER_PRODUCT = 8
SAMPLED_ROWS = 32
# To sort entries, a row and a column are packed into one key, with the column in these low bits.
COLUMN_BITS = 31
COLUMN_MASK = (1 << COLUMN_BITS) - 1


def multiply(
    left: list[Piece],
    right: list[Piece],
    room: int = 0,
    *,
    normalize: str = "",
    selection: Selection = ALL_CELLS,
    threads: int = 1,
    is_kept_whole: bool = False,
    empty_lists: bool = False,
) -> Iterator[Piece]:
    """Return the product of two matrices, each given as pieces, in strips that are in order of row and column.

    With `room`, a product that has more cells than that, not counting zeros, is refused before it is computed.
    `normalize` is "rows" or "cosine", as in scaling.py. Only the cells of the `selection` are kept, in its order.
    `is_kept_whole` says that the caller will hold all strips, so that a table may as well be one.
    `empty_lists` takes the pieces out of the caller's lists as they are used, which frees their memory early.
    """
    if not empty_lists:
        is_square, left = left is right, list(left)
        right = left if is_square else list(right)
    if not left or not right:
        return iter(())
    # Only the indices that occur are kept, and are renumbered from 0. A square's one factor must serve both sides.
    rows = columns = inner = distinct([piece.columns for piece in left] + [piece.rows for piece in right])
    if left is not right:
        rows, columns = distinct([piece.rows for piece in left]), distinct([piece.columns for piece in right])
    values = [piece.values for piece in left + right]
    dtype = common_type(values)
    is_dense = suits_blas(values, dtype, cells=len(inner) * (len(rows) + len(columns)))
    del values  # Otherwise this list would keep the pieces in memory after they are gathered.
    if not is_dense:
        rows, inner, columns = map(with_few_gaps_filled, (rows, inner, columns))
    gather = as_table if is_dense else as_list
    sides = [(left, rows, inner)] if left is right else [(left, rows, inner), (right, inner, columns)]
    factors = in_threads(lambda side: gather(*side, dtype), sides, threads)
    if normalize == "rows":
        factors = list(map(with_rows_normalized, factors))
    first, second, cosines = factors[0], factors[-1], None
    del factors
    if normalize == "cosine":
        cosines = Cosines(first, second)
        first, second = cosines.left, cosines.right
    if 0 < room < len(rows) * len(columns) and not selection.may_keep_few:
        cells = about_cells(first.listed(), second.listed(), room)
        if cells > room:
            raise too_large_for_disk(cells, room)
    looks_for_overflow = selection.may_keep_few and may_overflow(first, second)

    def finish(strip: Piece) -> Piece:
        """Turn a strip as it was computed into one of the result."""
        has_overflow = looks_for_overflow and not np.isfinite(strip.values).all()
        if selection.top and not has_overflow:
            scores = cosines.scores(strip) if cosines else strip.values
            strip = likely_best(strip, scores, selection.top + 1)  # One of them may be on the diagonal.
        if strip.values.dtype == np.float32:
            strip = strip._replace(values=strip.values.astype(first.values.dtype))
        if cosines:
            strip = cosines.of(strip)
        strip = Piece(original(strip.rows, rows), original(strip.columns, columns), strip.values)
        # The caller reports an overflow and names its cell, so that cell must not be dropped.
        return strip if has_overflow else selection.kept(strip)

    if is_dense:
        return table_strips(first, second, finish, threads, is_kept_whole and selection.keeps_all)
    return list_strips(first, second, finish, threads, selection)


def about_cells(left: Piece, right: Piece, enough: int) -> int:
    """Estimate how many cells in the product of two sorted lists are not zero.

    The number of multiplications is an upper bound, and is returned if it is at most `enough`. But several of them
    may fall on one cell. So a few rows are sampled, in proportion to their multiplications, to see how many do.
    """
    row_lengths = np.bincount(right.rows, minlength=int(left.columns.max(initial=0)) + 1)
    products = np.cumsum(row_lengths[left.columns])
    if (total := int(products.max(initial=0))) <= enough:
        return total
    starts, cells_per_product = np.cumsum(row_lengths) - row_lengths, []
    for row in left.rows[products.searchsorted((np.arange(SAMPLED_ROWS) + 0.5) * total / SAMPLED_ROWS)]:
        inner = left.columns[slice(*left.rows.searchsorted([row, row + 1]))]
        reached = right.columns[runs(starts[inner], row_lengths[inner])]
        cells_per_product.append(np.count_nonzero(np.bincount(reached)) / len(reached))
    return round(total * sum(cells_per_product) / SAMPLED_ROWS)


def table_strips(
    left: Piece, right: Piece, finish: Callable[[Piece], Piece], threads: int, is_kept_whole: bool
) -> Iterator[Piece]:
    """Yield the product of two tables, a strip of rows at a time."""
    times_right: Callable[[Array], Array]
    if left.values.dtype.kind == "f":
        times_right = right.values.__rmatmul__
    else:
        times_right = exact_multiplier(right.values, largest(left.values))
    height = len(left.rows) if is_kept_whole else max(1, STRIP // max(right.values.shape))

    def strip(part: slice) -> Piece:
        with np.errstate(over="ignore", invalid="ignore"):
            return finish(Piece(left.rows[part], right.columns, times_right(left.values[part])))

    return computed_ahead(strip, spans(len(left.rows), height), threads)


def exact_multiplier(right: Array, largest_left: int) -> Callable[[Array], Array]:
    """Return a function that multiplies a table of integers by `right`, exactly.

    BLAS is fast only for floats. So the integers are cut into limbs, which are groups of bits so short that no sum
    of their products is rounded in a double. The products of the limbs are then shifted and added as integers.
    """
    bits_per_product = EXACT_BITS - len(right).bit_length()
    left_bits, right_bits = largest_left.bit_length() or 1, largest(right).bit_length() or 1
    right_limb_bits = min(right_bits, max(bits_per_product - left_bits, bits_per_product // 2))
    left_limb_bits = bits_per_product - right_limb_bits
    dtype = np.int64 if len(right) << (left_bits + right_bits) <= INT64_LIMIT else object
    right_limbs = limbs(right, right_bits, right_limb_bits)

    def times_right(left: Array) -> Array:
        total: Array = np.zeros((len(left), right.shape[1]), dtype)
        for left_shift, left_limb in limbs(left, left_bits, left_limb_bits):
            for right_shift, right_limb in right_limbs:
                total += (left_limb @ right_limb).astype(np.int64).astype(dtype) << (left_shift + right_shift)
        return total

    return times_right


def limbs(values: Array, bits: int, step: int) -> list[tuple[int, Array]]:
    """Cut integers of `bits` bits into limbs of `step` bits, each with its shift. The last limb has the sign."""
    *lower, top = range(0, bits, step)
    parts = [(shift, ((values >> shift) & (2**step - 1)).astype(float)) for shift in lower]
    return [*parts, (top, (values >> top).astype(float))]


def list_strips(
    left: Piece, right: Piece, finish: Callable[[Piece], Piece], threads: int, selection: Selection
) -> Iterator[Piece]:
    """Yield the product of two sorted lists, a strip of rows at a time. `finish` applies the selection."""
    inner = max(int(left.columns.max()), int(right.rows[-1])) + 1
    right_starts = np.concatenate([[0], np.cumsum(np.bincount(right.rows, minlength=inner))])
    left_starts = group_starts(left.rows)
    # An entry on the left is multiplied with a whole row on the right. This counts up to the end of each left row.
    products = np.cumsum(np.add.reduceat(np.diff(right_starts)[left.columns], left_starts[:-1]))
    dtype = common_type([left.values, right.values])
    longest_row = int(np.diff(left_starts).max())
    if dtype.kind != "f" and largest(left.values) * largest(right.values) * longest_row >= INT64_LIMIT:
        dtype = np.dtype(object)
    # Strips end where the count of products passes a multiple of `size`, which bounds their results. For each strip
    # SciPy clears arrays as long as a row, so a strip must have enough products to be worth that.
    width = int(right.columns.max()) + 1
    size = max(STRIP // 4, min(2 * (width - 1), MOST_PRODUCTS_AT_ONCE))
    if dtype.kind == "O" or products[-1] < WORTH_SCIPY:
        times_right = expanding_multiplier(right, right_starts, dtype)
    elif selection.may_keep_few and len(products) * width <= MOST_CELLS_PER_PRODUCT * products[-1]:
        if is_exact_in_float32(left.values, right.values, longest_row):  # Then half as many bytes are moved.
            left, right = (side._replace(values=side.values.astype(np.float32)) for side in (left, right))
        times_right = table_multiplier(right, right_starts)
        products += width * np.arange(1, len(products) + 1)  # The cells of a table take time and memory too.
        size = STRIP
    else:
        times_right = scipy_multiplier(right, right_starts, sorts_columns=not selection.top)
    bounds = np.append(left_starts[group_starts(products // size)[:-1]], left_starts[-1]).tolist()

    def strip(part: slice) -> Piece:
        with np.errstate(over="ignore", invalid="ignore"):
            return finish(times_right(left.select(part)))

    return computed_ahead(strip, map(slice, bounds, bounds[1:]), min(threads, MOST_PRODUCTS_AT_ONCE // size))


def is_exact_in_float32(left: Array, right: Array, terms: int) -> bool:
    """True for counts and for ratings such as 3.5, of whose products no sum is rounded in single precision."""
    doubled = [2 * np.abs(values) for values in (left, right)]
    is_small = float(doubled[0].max(initial=1)) * float(doubled[1].max(initial=1)) * terms < 2**24
    return is_small and all((values == np.rint(values)).all() for values in doubled)


def expanding_multiplier(
    right: Piece, starts: Array, dtype: np.dtype[np.generic]
) -> Callable[[Piece], Piece]:
    """Return a function that multiplies a list by `right`, whose rows begin at `starts`.

    It writes out every product, and adds those of one cell. Unlike SciPy, it takes integers of any size.
    """

    def times_right(left: Piece) -> Piece:
        counts = starts[left.columns + 1] - starts[left.columns]
        partners = runs(starts[left.columns], counts)
        keys = np.repeat(left.rows.astype(np.int64) << COLUMN_BITS, counts) + right.columns[partners]
        products = np.repeat(left.values.astype(dtype), counts) * right.values[partners].astype(dtype)
        keys, values = add_repeats(keys, products)
        return Piece(keys >> COLUMN_BITS, keys & COLUMN_MASK, values)

    return times_right


def scipy_multiplier(right: Piece, starts: Array, sorts_columns: bool) -> Callable[[Piece], Piece]:
    """Return a function that multiplies a list by `right`, whose rows begin at `starts`, with SciPy."""
    matrix = as_scipy(right.values, right.columns, starts, int(right.columns.max()) + 1)

    def times_right(left: Piece) -> Piece:
        row_starts = group_starts(left.rows)
        product = as_scipy(left.values, left.columns, row_starts, matrix.shape[0]) @ matrix
        if sorts_columns:
            product.sort_indices()
        return Piece(
            np.repeat(left.rows[row_starts[:-1]], np.diff(product.indptr)), product.indices, product.data
        )

    return times_right


def table_multiplier(right: Piece, starts: Array) -> Callable[[Piece], Piece]:
    """Return a function that does what that of `scipy_multiplier` does, but returns a table.

    That is three times as fast where many cells are filled. The products are added in the same order.
    """
    columns = np.arange(int(right.columns.max()) + 1)
    matrix = as_scipy(right.values, right.columns, starts, len(columns))

    def times_right(left: Piece) -> Piece:
        row_starts = group_starts(left.rows)
        terms = matrix[left.columns]  # For each entry on the left, a copy of its row on the right.
        terms.data *= np.repeat(left.values, np.diff(terms.indptr))
        # The terms of one row on the left become one row, whose repeated columns `toarray` adds up.
        table = as_scipy(terms.data, terms.indices, terms.indptr[row_starts], len(columns)).toarray()
        return Piece(left.rows[row_starts[:-1]], columns, table)

    return times_right


def as_scipy(values: Array, columns: Array, row_starts: Array, width: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array((values, columns, row_starts.astype(np.int32)), (len(row_starts) - 1, width))
