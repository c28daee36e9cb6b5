"""A program's graphs, matrices and rankings, as lines for a job to read. Their libraries are never imported."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, starmap
from numbers import Integral
from typing import Any

import numpy as np

from kiterank.library.results import Product, Ranking
from kiterank.options import ReadingOptions
from kiterank.storage.inputs import InMemory
from kitestream.formats.choices import Choices
from kitestream.formats.header import find_ends, find_indices
from kitestream.formats.layout import Layout
from kitestream.formats.ranks import format_ranking
from kitestream.formats.sniff.columns import choose_columns
from kitestream.mapreduce import InputError
from kitestream.matmul.product import Shape, market_header

GRAPH = "the graph"
NO_NAME = re.compile(r"[\t\n\r\0\ufeff\ud800-\udfff]|^[ \v\f]|[ \v\f]$|^[\s\u200b,;]*$|^\\N$")


class Labels(dict[Any, bytes]):
    """The name that a job knows each page by: its text, unless no file could hold that, or another page has it."""

    def __init__(self) -> None:
        self.pages: dict[bytes, Any] = {}

    def __missing__(self, page: Any) -> bytes:
        if page is None or (page == page) is not True and str(page) in ("nan", "NaT", "<NA>"):
            return b""
        label = (ascii(str(page)) if NO_NAME.search(str(page)) else str(page)).encode()
        while label in self.pages:
            label += b"'"
        self[page], self.pages[label] = label, page
        return label


def number(value: Any) -> bytes:
    """What is no number stays so, for the reader to refuse."""
    try:
        return b"%d" % value if isinstance(value, Integral) else b"%r" % float(value)
    except (TypeError, ValueError):
        return b"%a" % (value,)


def as_graph(graph: Any, options: ReadingOptions, labels: Labels, name: str = GRAPH) -> InMemory:
    """Under another name, it is a factor of a product."""
    is_frame = hasattr(graph, "columns")
    if options.where or options.null:
        raise InputError("where and null are for files; leave the rows out yourself, or put None", name)
    if not is_frame and (options.source or options.target):
        raise InputError("source and target choose columns of a file or a frame; try reverse=True", GRAPH)
    links = links_in_frame(graph, options, name != GRAPH) if is_frame else list(links_of(graph, options))
    for line, link in enumerate(links, 1):
        if not isinstance(link, (tuple, list, np.ndarray)) or len(link) not in (2, 3):
            raise InputError(
                f"expected (source, target) or (source, target, weight): {link!r:.100}", GRAPH, line
            )
    weighted = (options.weight or "").lower() != "none" and any(len(link) == 3 for link in links)

    def lines() -> Iterator[bytes]:
        for source, target, *weight in links:
            rest = number(weight[0] if weight else 1) if weighted and labels[target] else b""
            yield b"%b\t%b%b\n" % (labels[source], labels[target], b"\t" + rest if weighted else b"")

    undirected = not is_frame and hasattr(graph, "is_directed") and not graph.is_directed()
    layout = Layout("edges", "tab", weight=2 if weighted else -1, comments=False, undirected=undirected)
    return InMemory(name, lines(), layout._replace(numbers=name != GRAPH))


def links_of(graph: Any, options: ReadingOptions) -> Iterator[Any]:
    """Pairs and triples. One whose target is None only names a page."""
    if hasattr(graph, "is_directed"):  # NetworkX.
        name = options.weight or "weight"
        yield from ((a, b, data[name]) if name in data else (a, b) for a, b, data in graph.edges(data=True))
        yield from ((page, None) for page in graph)
    elif isinstance(graph, Mapping):
        for page, links in graph.items():
            if isinstance(links, str):
                raise InputError(f"expected a list of links for {page!r}, and this is one text", GRAPH)
            weights = links.items() if isinstance(links, Mapping) else zip(links)
            yield from chain(((page, *link) for link in weights), [(page, None)])
    elif (
        hasattr(graph, "tocoo")
        or isinstance(graph, np.ndarray)
        and options.format not in ("edges", "triples")
    ):
        (rows, columns), entries = entries_of(graph, GRAPH)
        if rows != columns:
            raise InputError(
                f'a {rows} by {columns} array is not square; for rows of links give format="edges"', GRAPH
            )
        yield from chain(entries, ((page, None) for page in range(rows)))
    else:
        yield from graph.tolist() if isinstance(graph, np.ndarray) else graph


def links_in_frame(frame: Any, options: ReadingOptions, numbers: bool) -> list[tuple[Any, ...]]:
    """Its columns are chosen as a CSV's are, except that a label such as 0 wins over a number from 1."""
    names = [str(name) for name in frame.columns]
    given = (options.source, options.target, options.weight)
    source, target, weight = (str(names.index(it) + 1) if it in names else it for it in given)
    header = [name.lower().encode() for name in names]
    layout = choose_columns(
        GRAPH, Layout("edges"), header, Choices(None, source, target, weight, numbers=numbers)
    )
    chosen = [at for at in (layout.source, layout.target, layout.weight) if at >= 0]
    links = list(zip(*(frame[frame.columns[at]].to_list() for at in chosen)))
    kinds = frame[frame.columns[layout.type]].to_list() if layout.type >= 0 and not options.undirected else []
    both_ways = [link for link, kind in zip(links, kinds) if str(kind).lower() == "undirected"]
    return links + [(b, a, *rest) for a, b, *rest in both_ways if a != b]


def as_personalization(seeds: Any, labels: Labels) -> InMemory:
    weights = seeds.items() if hasattr(seeds, "items") else ((page, 1) for page in seeds)
    lines = (b"%b\t%b\n" % (labels[page], number(weight)) for page, weight in weights)
    return InMemory("the personalization", lines, Layout("personalization", "tab", comments=False))


def entries_of(matrix: Any, name: str) -> tuple[Sequence[int], list[tuple[int, int, Any]]]:
    """A matrix's shape, and the row, column and value of each entry that is not zero."""
    is_sparse = hasattr(matrix, "tocoo")
    if isinstance(matrix, Product):
        shape, (rows, columns, values) = matrix.shape, matrix.entries
    elif len(shape := (matrix := matrix.tocoo() if is_sparse else as_array(matrix)).shape) != 2:
        raise InputError(f"expected rows of equal length, and this has the shape {shape}", name)
    else:
        rows, columns = (matrix.row, matrix.col) if is_sparse else np.nonzero(matrix != 0)
        values = matrix.data if is_sparse else matrix[rows, columns]
    return shape, [entry for entry in zip(rows.tolist(), columns.tolist(), values.tolist()) if entry[2] != 0]


def as_array(matrix: Any) -> Any:
    """In a list, long integers stay exact."""
    return np.asarray(matrix, object if isinstance(matrix, (list, tuple)) else None)


def as_matrix(matrix: Any, name: str, is_factor: bool = True) -> InMemory:
    """A result may hold anything, since it is for `diff` to find fault with."""
    (rows, columns), entries = entries_of(matrix, name)
    real = not all(isinstance(value, Integral) for _, _, value in entries)
    header = [line + b"\n" for line in market_header(Shape(rows, 1, columns), len(entries), real)]

    def line(row: int, column: int, value: Any) -> bytes:
        if not (text := number(value))[-1:].isdigit() and is_factor:
            raise InputError(f"[{row}, {column}] holds {value!r:.100}, which is no finite number", name)
        return b"%d %d %b\n" % (row + 1, column + 1, text)

    return InMemory(name, chain(header, starmap(line, entries)))


def is_listed(matrix: Any, options: ReadingOptions) -> bool:
    """Whether a factor lists its entries or links, and is no table of values."""
    if isinstance(matrix, Product) or hasattr(matrix, "tocoo") or options.format == "matrix":
        return False
    if (
        hasattr(matrix, "is_directed")
        or isinstance(matrix, Mapping)
        or options.format in ("edges", "triples")
    ):
        return True
    if hasattr(matrix, "columns"):
        header = [str(name).encode() for name in matrix.columns]
        return bool(find_ends(header) or find_indices(header) or options.source)
    first = matrix[0] if isinstance(matrix, (list, tuple)) and matrix else ()
    return (
        isinstance(first, (list, tuple))
        and len(first) in (2, 3)
        and any(isinstance(it, str) for it in first[:2])
    )


def labels_of(matrix: Any) -> list[Sequence[Any] | None]:
    """Those of the rows and the columns, for a frame, a series or a product that has any."""
    if isinstance(matrix, Product):
        sides = matrix.row_labels, matrix.column_labels
        return [side if labels else None for side, labels in zip(sides, matrix.labels)]
    found = [
        getattr(matrix, side, None) if hasattr(matrix, "to_numpy") else None for side in ("index", "columns")
    ]
    return [None if side is None or list(side) == list(range(len(side))) else list(side) for side in found]


def as_factor(matrix: Any, name: str, options: ReadingOptions, labels: Labels) -> InMemory:
    if is_listed(matrix, options):
        return as_graph(matrix, options, labels, name)
    rows, columns = ([labels[label] for label in side] if side else None for side in labels_of(matrix))
    is_from_0 = isinstance(matrix, Product) and not matrix.summary["first_index"]
    is_vector = getattr(matrix, "ndim", 2) == 1 and not hasattr(matrix, "tocoo")
    table = as_matrix(np.asarray(matrix)[:, None] if is_vector else matrix, name)
    return table._replace(labels=(rows, columns), is_from_0=is_from_0)


def as_triples(result: Any, name: str) -> InMemory:
    """A frame of them, or a matrix by its labels."""
    labels = Labels()
    if isinstance(result, Product):
        triples = result.triples()
    elif list(map(str, result.columns)) == ["row", "column", "value"]:
        triples = list(zip(result["row"], result["column"], result["value"]))
    else:
        shape, entries = entries_of(result, name)
        rows, columns = (side or range(size) for side, size in zip(labels_of(result), shape))
        triples = [(rows[row], columns[column], value) for row, column, value in entries]
    lines = (b"%b\t%b\t%b\n" % (labels[row], labels[column], number(value)) for row, column, value in triples)
    return InMemory(name, chain([b"row\tcolumn\tvalue\n"], lines))


def has_labels(matrix: Any) -> bool:
    return (isinstance(matrix, Product) or hasattr(matrix, "index") and hasattr(matrix, "columns")) and any(
        labels_of(matrix)
    )


def as_result(result: Any, name: str, by_label: bool) -> InMemory:
    """With `by_label`, a matrix that has labels is compared by those, and otherwise by position."""
    labels = Labels()
    ranks: Iterable[tuple[Any, Any]]
    if isinstance(result, Ranking):
        ranks = result.ranks.items()
    elif (header := [str(column) for column in getattr(result, "columns", ())]) == ["page", "rank"]:
        ranks = zip(result["page"], result["rank"])
    elif by_label and has_labels(result) or header == ["row", "column", "value"]:
        return as_triples(result, name)
    elif hasattr(result, "items") and getattr(result, "ndim", 1) == 1:
        ranks = result.items()
    else:
        return as_matrix(result, name, is_factor=False)
    ranking = sorted(((labels[page], float(rank)) for page, rank in ranks), key=lambda entry: -entry[1])
    return InMemory(name, format_ranking(ranking, "csv"))
