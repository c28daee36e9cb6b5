"""A program's matrices as pieces, with their values as they are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any

import numpy as np

from kiterank.library.results import Product
from kiterank.objects.numbers import as_number
from kitestream.mapreduce import InputError
from kitestream.matmul.tiles import Piece


def unknown_kind(value: Any, name: str, expected: str) -> InputError:
    kind = f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")
    return InputError(f"expected {expected}, and this is of the type {kind}", name)


def items_of(value: Any, name: str, expected: str) -> Iterator[Any]:
    """Return an iterator over a collection, or raise an InputError that says what was `expected`.

    Another library's table is refused too, because iterating over it would give its columns, or never end.
    """
    with suppress(TypeError):
        if not hasattr(type(value), "columns"):
            items: Iterator[Any] = iter(value)
            return items
    raise unknown_kind(value, name, expected)


def piece_of(matrix: Any, name: str) -> tuple[tuple[int, int], Piece]:
    """Return a matrix's shape, and all of it as one piece: a list if it is sparse, and otherwise a table."""
    if isinstance(matrix, Product):
        return matrix.shape, matrix.whole
    if np.ma.is_masked(matrix):
        raise InputError("the array has masked values; say what they count as, with filled(0) for one", name)
    if hasattr(matrix, "tocoo"):
        shape, entries = shape_of(matrix, name), matrix.tocoo(copy=False)
        return shape, Piece(entries.row, entries.col, entries.data)
    # A list becomes an array of objects, so that its long integers stay exact.
    array = np.asarray(matrix, object if isinstance(matrix, (list, tuple)) else None)
    rows, columns = shape_of(array, name)
    return (rows, columns), Piece(np.arange(rows), np.arange(columns), array)


def entries_of(piece: Piece) -> Piece:
    """Return the entries that are not zero, as a list. Unlike `Piece.listed`, this keeps a None or an empty text."""
    is_filled = piece.values != 0
    if not piece.is_table:
        return piece if is_filled.all() else piece.select(is_filled)
    rows, columns = np.nonzero(is_filled)
    return Piece(piece.rows[rows], piece.columns[columns], piece.values[rows, columns])


def check_finite(piece: Piece, name: str) -> None:
    """Raise an InputError for the first value of a matrix that is no finite number."""
    kind = piece.values.dtype.kind
    if kind in "biu" or (kind == "f" and np.isfinite(piece.values).all()):
        return
    rows, columns, values = entries_of(piece)
    for index, value in enumerate(values.tolist()):
        if isinstance(number := as_number(value), float) and not isfinite(number):
            cause = f"[{rows[index]}, {columns[index]}] holds {value!r:.100}, which is no finite number"
            raise InputError(cause, name)


def shape_of(array: Any, name: str) -> tuple[int, int]:
    """Return the numbers of rows and columns, or raise an InputError if the array is not a matrix."""
    if not array.shape:  # NumPy has wrapped an object that it does not know.
        raise unknown_kind(
            array.item(), name, "a path, an array, a frame, a list of rows, or an earlier result"
        )
    if len(array.shape) != 2:
        raise InputError(f"expected rows of equal length, and this has the shape {array.shape}", name)
    rows, columns = array.shape
    return int(rows), int(columns)


def labels_of(matrix: Any) -> list[Sequence[Any] | None]:
    """Return the labels of the rows and of the columns. Only a frame, a series or a product may have any."""
    if isinstance(matrix, Product):
        return list(matrix.labels)
    if not hasattr(matrix, "to_numpy"):
        return [None, None]
    return [list(getattr(matrix, side)) if hasattr(matrix, side) else None for side in ("index", "columns")]
