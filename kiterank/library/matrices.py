"""A program's factors: tables of values, and lists of entries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Union

import numpy as np

from kiterank.library.arrays import labels_of, piece_of
from kiterank.library.frames import are_names_of_ends, collected, has_ends_in_index, index_names, is_frame
from kiterank.library.graphs import is_igraph, is_networkx, links_of
from kiterank.library.results import Product
from kiterank.objects.links import Links
from kiterank.options import ReadingOptions
from kitestream.matmul.tiles import Piece
from kitestream.sniff.column_names import find_indices


class Table(NamedTuple):
    """A factor in which position gives the row and the column."""

    name: str
    shape: tuple[int, int]
    piece: Piece
    labels: Sequence[Sequence[Any] | None]  # Of the rows, and of the columns.
    first_index: int


class Listed(NamedTuple):
    """A factor in which each entry names its row and its column."""

    name: str
    links: Links
    first_index: int | None  # It is 0 for triples, and None for a graph, whose pages have only names.


GivenFactor = Union[Table, Listed]


def factor_of(matrix: Any, name: str, options: ReadingOptions) -> GivenFactor:
    matrix = collected(matrix, name)
    if is_listed(matrix, options):
        if not lists_triples(matrix, options):
            return Listed(name, links_of(matrix, options, name), first_index=None)
        with_values = replace(options, weight=options.choices.weight)  # `weight=None` is about graphs.
        return Listed(name, links_of(matrix, with_values, name), first_index=0)
    first_index = matrix.summary["first_index"] if isinstance(matrix, Product) else 0
    is_vector = getattr(matrix, "ndim", 2) == 1 and not hasattr(matrix, "tocoo")
    shape, piece = piece_of(np.asanyarray(matrix)[:, None] if is_vector else matrix, name)
    return Table(name, shape, piece, labels_of(matrix), first_index)


def is_listed(matrix: Any, options: ReadingOptions) -> bool:
    """True if a factor lists its entries or links, and False if it is a table of values."""
    if isinstance(matrix, Product) or hasattr(matrix, "tocoo") or options.format == "matrix":
        return False
    if (
        is_networkx(matrix)
        or is_igraph(matrix)
        or isinstance(matrix, Mapping)
        or options.format in ("edges", "triples")
    ):
        return True
    if is_frame(matrix):
        return bool(are_names_of_ends(matrix.columns) or has_ends_in_index(matrix) or options.choices.columns)
    return starts_with_named_link(matrix)


def starts_with_named_link(matrix: Any) -> bool:
    """True for a list whose first item is a pair or a triple with a string as one of its ends."""
    if not isinstance(matrix, (list, tuple)) or not matrix:
        return False
    first = matrix[0]
    is_link = isinstance(first, (list, tuple)) and len(first) in (2, 3)
    return is_link and any(isinstance(end, str) for end in first[:2])


def lists_triples(matrix: Any, options: ReadingOptions) -> bool:
    """True if a list gives rows and columns by their indices, and False if it gives a graph's pages by name."""
    names = [*index_names(matrix), *matrix.columns] if is_frame(matrix) else []
    return options.format == "triples" or bool(find_indices([str(name).encode() for name in names]))
