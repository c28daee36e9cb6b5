"""A program's objects as lines, for a job or for `diff` to read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from kiterank.library.arrays import check_finite, entries_of, labels_of, piece_of
from kiterank.library.frames import is_frame, list_of
from kiterank.library.groups import GROUPS, GivenGroups
from kiterank.library.matrices import GivenFactor, Listed
from kiterank.library.page_values import PERSONALIZATION, START, PageValues
from kiterank.library.results import Product, Ranking
from kiterank.objects.labels import Labels
from kiterank.objects.links import OWN_LINES, graph_lines
from kiterank.objects.numbers import number_text, number_texts, numbers_of
from kiterank.options import ReadingOptions
from kiterank.storage.inputs import InMemory
from kitestream.arrays.joining import join_columns
from kitestream.arrays.names import BATCH
from kitestream.arrays.spelling import integer_texts
from kitestream.arrays.threads import spans
from kitestream.formats.dialect import Dialect
from kitestream.formats.layout import Layout
from kitestream.formats.ranks import format_ranking
from kitestream.matmul.product import Shape, market_header
from kitestream.matmul.tiles import Piece

TRIPLES_HEADER = ["row", "column", "value"]
GROUPS_HEADER = ["group", "page", "rank"]


def page_lines(given: PageValues, labels: Labels) -> Iterator[bytes]:
    for page, value in zip(given.pages, given.values.tolist()):
        yield b"%b\t%b\n" % (labels[page], number_text(value))


def personalization_lines(seeds: PageValues, labels: Labels) -> InMemory:
    return InMemory(PERSONALIZATION, page_lines(seeds, labels), Layout("edges", OWN_LINES))


def groups_lines(given: GivenGroups, group_labels: Labels, labels: Labels) -> InMemory:
    rows = zip(given.groups, page_lines(given.seeds, labels))
    lines = (b"%b\t%b" % (group_labels[group], line) for group, line in rows)
    return InMemory(GROUPS, lines, Layout("edges", OWN_LINES))


def start_lines(start: PageValues, labels: Labels) -> InMemory:
    return InMemory(START, page_lines(start, labels), Layout("edges", Dialect(pattern=rb"{page}\t{rank}")))


def market_lines(shape: tuple[int, int], piece: Piece, name: str) -> InMemory:
    """Return a matrix as the lines of a Matrix Market file, whatever its values are."""
    entries = entries_of(piece)
    is_real = numbers_of(piece.values).dtype.kind == "f"
    header = market_header(Shape(shape[0], 1, shape[1]), len(entries.values), is_real)

    def lines(part: slice) -> bytes:
        rows, columns, values = entries.select(part)
        row_texts, column_texts = (integer_texts(indices.astype(np.int64) + 1) for indices in (rows, columns))
        return join_columns([row_texts, b" ", column_texts, b" ", number_texts(values), b"\n"]).tobytes()

    return InMemory(name, chain([b"\n".join(header) + b"\n"], map(lines, spans(len(entries.values), BATCH))))


def factor_lines(factor: GivenFactor, options: ReadingOptions, labels: Labels) -> InMemory:
    if isinstance(factor, Listed):
        return graph_lines(factor.links, options, labels, factor.name)._replace(
            first_index=factor.first_index
        )
    check_finite(factor.piece, factor.name)
    rows, columns = ([labels[label] for label in side] if side else None for side in factor.labels)
    lines = market_lines(factor.shape, factor.piece, factor.name)
    return lines._replace(labels=(rows, columns), first_index=factor.first_index)


def triples_lines(result: Any, name: str) -> InMemory:
    """Return a product, the ranks of groups, or a frame as lines of row label, column label and value."""
    labels = Labels()
    triples: Iterable[tuple[Any, Any, Any]]
    if isinstance(result, Product):
        triples = result.triples()
    elif isinstance(result, Ranking):
        triples = ((group, *entry) for group, ranks in result.ranks.items() for entry in ranks.items())
    elif (header := list(map(str, result.columns))) in (TRIPLES_HEADER, GROUPS_HEADER):
        triples = zip(*(list_of(result[column]) for column in header))
    else:
        shape, piece = piece_of(result, name)
        rows, columns = (side or range(size) for side, size in zip(labels_of(result), shape))
        entries = zip(*(part.tolist() for part in entries_of(piece)))
        triples = ((rows[row], columns[column], value) for row, column, value in entries)
    lines = (
        b"%b\t%b\t%b\n" % (labels[row], labels[column], number_text(value)) for row, column, value in triples
    )
    return InMemory(name, chain([b"row\tcolumn\tvalue\n"], lines))


def has_labels(matrix: Any) -> bool:
    """True for a product or a pandas frame that has other labels than 0, 1, 2 and so on."""
    is_pandas_frame = is_frame(matrix) and hasattr(matrix, "index")
    if not isinstance(matrix, Product) and not is_pandas_frame:
        return False
    return any(side and list(side) != list(range(len(side))) for side in labels_of(matrix))


def result_lines(result: Any, name: str, by_label: bool) -> InMemory:
    """Return one side of `diff` as lines. A matrix is compared by position, or with `by_label` by its labels."""
    labels = Labels()
    ranks: Iterable[tuple[Any, Any]]
    header = list(map(str, result.columns)) if is_frame(result) else []
    if header == GROUPS_HEADER or (isinstance(result, Ranking) and result.summary["groups"]):
        return triples_lines(result, name)
    if isinstance(result, Ranking):
        ranks = result.ranks.items()
    elif header == ["page", "rank"]:
        ranks = zip(list_of(result["page"]), list_of(result["rank"]))
    elif (by_label and has_labels(result)) or header == TRIPLES_HEADER:
        return triples_lines(result, name)
    elif hasattr(result, "items") and getattr(result, "ndim", 1) == 1:
        ranks = result.items()
    else:
        return market_lines(*piece_of(result, name), name)
    ranking = sorted(((labels[page], float(rank)) for page, rank in ranks), key=lambda entry: -entry[1])
    return InMemory(name, format_ranking(ranking, "csv"))
