"""A power of a matrix, by repeated squaring."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from kitestream.arrays.links import group_starts
from kitestream.mapreduce import InputError
from kitestream.matmul.gathering import as_list, distinct, original
from kitestream.matmul.kernels import STRIP, multiply
from kitestream.matmul.product import products_for_power
from kitestream.matmul.scaling import with_rows_normalized
from kitestream.matmul.selection import ALL_CELLS, Selection
from kitestream.matmul.tiles import Piece, common_type, largest

LONG_INTEGER_BITS = 256  # From here on, integers are taken to grow in proportion to the exponent.
COPIES = 3  # Of a power's integers: the two factors, and their product.


def raise_to_power(
    matrix: list[Piece],
    exponent: int,
    *,
    normalize: str = "",
    selection: Selection = ALL_CELLS,
    threads: int = 1,
    memory: int = 0,
    is_kept_whole: bool = False,
) -> Iterator[Piece]:
    """Return a power in strips, as `multiply` does. This empties `matrix`.

    `normalize` is empty or "rows". With `memory`, integers that would outgrow so many bytes are refused.
    """
    if normalize or exponent == 1:
        matrix = list(first_power(matrix, normalize))
    if exponent == 1:
        return map(selection.kept, matrix)
    *earlier, (_, last_right) = products_for_power(exponent)
    power = matrix
    for left, right in earlier:
        strips = multiply(
            power, matrix if right == 1 else power, threads=threads, is_kept_whole=is_kept_whole
        )
        power = [strip for strip in map(Piece.compact, strips) if strip.values.size]
        if memory:
            check_length_of_integers(power, exponent / (left + right), memory)
    right_factor = matrix if last_right == 1 else power
    return multiply(power, right_factor, selection=selection, threads=threads, is_kept_whole=is_kept_whole)


def first_power(pieces: list[Piece], normalize: str) -> Iterator[Piece]:
    """Yield the matrix itself, with repeated entries added up, in strips of whole rows. This empties `pieces`."""
    if not pieces:
        return
    rows, columns = distinct([piece.rows for piece in pieces]), distinct([piece.columns for piece in pieces])
    entries = as_list(pieces, rows, columns, common_type([piece.values for piece in pieces])).listed()
    if normalize and len(entries.values):
        entries = with_rows_normalized(entries)
    entries = Piece(original(entries.rows, rows), original(entries.columns, columns), entries.values)
    row_starts = group_starts(entries.rows)
    bounds = np.append(row_starts[group_starts(row_starts[:-1] // STRIP)[:-1]], row_starts[-1]).tolist()
    yield from map(entries.select, map(slice, bounds, bounds[1:]))


def check_length_of_integers(power: list[Piece], growth: float, memory: int) -> None:
    """Raise an InputError if integers that are `growth` times as long as these would not fit `memory` bytes."""
    bits = max(
        (largest(strip.values).bit_length() for strip in power if strip.values.dtype == object), default=0
    )
    cells = sum(strip.values.size for strip in power)
    if bits > LONG_INTEGER_BITS and COPIES * cells * bits * growth / 8 > memory:
        cause = f"--power: {cells:,} integers of about {bits * growth * np.log10(2):,.0f} digits would not fit --memory"
        raise InputError(f"{cause}; lower the power, or for a random walk give --normalize rows")
