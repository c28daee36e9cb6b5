"""Finding the cells that --no-diagonal drops: those whose row and column have the same label or index."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from kiterank.inputs.factor import Matrix
from kiterank.jobs.matmul.matching import Lineup, Matching
from kitestream.arrays.types import Array
from kitestream.formats.matrix import index_of
from kitestream.matmul.product import Shape
from kitestream.stages.matmul.runs import byte_order


def diagonal_of(matching: Matching[Matrix]) -> Array | None:
    """Return the cells as `Selection.diagonal` takes them, or None if they are those of equal row and column."""
    rows, columns = matching.rows, matching.columns
    if matching.by_position or (rows.keys or rows.labels) == (columns.keys or columns.labels):
        return None
    if rows.labels and columns.labels:
        column_of = {label: place for place, label in enumerate(columns.labels)}
        cells = [(place, column_of[label]) for place, label in enumerate(rows.labels) if label in column_of]
        # The rows and the columns of a grid that is squared are the same things, whatever R has called them.
        return None if matching.is_square and not cells else as_array(cells)
    if rows.keys:
        return as_array(cells_of_indices(rows.keys, columns, matching.base))
    if columns.keys:
        return as_array(
            [(row, column) for column, row in cells_of_indices(columns.keys, rows, matching.base)]
        )
    return None  # A grid has labels on one side only.


def cells_of_indices(labels: Sequence[bytes], numbered: Lineup, base: int) -> list[tuple[int, int]]:
    """Return the place of each label that is an index of the other side too, and its place there."""
    places = ((place, index_of(label) - base) for place, label in enumerate(labels))
    return [(place, other) for place, other in places if 0 <= other < numbered.size]


def as_array(cells: list[tuple[int, int]]) -> Array:
    return np.array(sorted(cells), np.int64).reshape(-1, 2).T


def in_byte_order(diagonal: Array | None, shape: Shape) -> Array | None:
    """Renumber a diagonal as the mapper renumbers the rows and the columns for the format `cells`."""
    if diagonal is None and shape.rows == shape.columns:
        return None
    rows, columns = [np.arange(min(shape.rows, shape.columns))] * 2 if diagonal is None else diagonal
    rows, columns = np.argsort(byte_order(shape.rows))[rows], np.argsort(byte_order(shape.columns))[columns]
    return np.array([rows, columns]).take(np.argsort(rows), axis=1)


def write_diagonal(matching: Matching[Matrix], format: str, folder: str) -> dict[str, str]:
    """Return the name and the path of the file for a reducer's --diagonal, or nothing if it needs none."""
    diagonal = diagonal_of(matching)
    if format == "cells":
        diagonal = in_byte_order(diagonal, matching.shape)
    if diagonal is None:
        return {}
    np.save(f"{folder}/diagonal.npy", diagonal)
    return {"diagonal.npy": f"{folder}/diagonal.npy"}
