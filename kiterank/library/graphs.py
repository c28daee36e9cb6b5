"""A program's graphs as arrays of ids. Their libraries are never imported."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from numbers import Number
from operator import itemgetter
from typing import Any

import numpy as np

from kiterank.library.arrays import entries_of, items_of, piece_of
from kiterank.library.frames import LinkColumns, as_column, check_ids, index_names, is_frame, links_in_frame
from kiterank.library.results import Product
from kiterank.objects.labels import Labels
from kiterank.objects.links import GRAPH, Links, ids_in, links_of_lists, links_of_networkx
from kiterank.objects.numbers import objects_of
from kiterank.objects.pages import NO_PAGE, Pages
from kiterank.options import ReadingOptions
from kitestream.arrays.links import EdgeList
from kitestream.formats.layout import prefixes_for
from kitestream.mapreduce import InputError

KINDS_OF_GRAPH = (
    "a path, pairs, a mapping, a frame or an Arrow table, a graph of NetworkX or igraph, or an array"
)


def links_of(graph: Any, options: ReadingOptions, name: str = GRAPH) -> Links:
    """Return any kind of graph as arrays. With any `name` but the default, it is a factor of a product."""
    if options.where or options.null:
        raise InputError("where and null are for files; leave the rows out yourself, or put None", name)
    if is_frame(graph):
        columns = links_in_frame(graph, options, name, matrix_values=name != GRAPH)
        links = numbered(columns, name)
        return bipartite_of_list(links, prefixes_for(*columns.names)) if options.choices.bipartite else links
    if options.source or options.target:
        raise InputError("source and target choose columns of a file or a frame; try reverse=True", GRAPH)
    if not options.choices.bipartite:
        links = links_of_other_kinds(graph, options, name)
    elif not (is_networkx(graph) or is_igraph(graph)) and is_adjacency_matrix(graph, options.format):
        links = bipartite_of_matrix(graph)
    else:
        links = bipartite_of_list(links_of_other_kinds(graph, options, name), prefixes_for())
    if options.choices.for_known_columns.weight == "none":
        return links._replace(rows=links.rows._replace(weights=None))
    return links


def links_of_other_kinds(graph: Any, options: ReadingOptions, name: str) -> Links:
    if is_networkx(graph):
        return links_of_networkx(graph, options.weight or "weight", name)
    if is_igraph(graph):
        return links_of_igraph(graph, options.weight or "weight", name)
    if isinstance(graph, Mapping) and not hasattr(graph, "tocoo"):  # One of SciPy's formats is a mapping too.
        return links_of_mapping(graph, name)
    if is_adjacency_matrix(graph, options.format):
        return links_of_matrix(graph)
    if isinstance(graph, np.ndarray) and graph.ndim:
        check_ids(graph[..., :2], GRAPH)
        if graph.ndim != 2 or graph.shape[1] not in (2, 3) or np.ma.is_masked(graph):
            return links_of_tuples(graph.tolist(), name)
        sources, targets, *weights = np.asarray(graph).T
        return numbered(LinkColumns(as_column(sources), as_column(targets), *weights), name)
    if index_names(graph):
        advice = (
            "call reset_index() for a frame of links, to_dict() for each page's links, or tolist() for pairs"
        )
        raise InputError(f"the series' index may hold the ends of links; {advice}", GRAPH)
    return links_of_tuples(list(items_of(graph, GRAPH, KINDS_OF_GRAPH)), name)


def numbered(columns: LinkColumns, name: str) -> Links:
    pages, (sources, targets) = ids_in([columns.sources, columns.targets], name)
    has_undirected = columns.are_undirected is not None and columns.are_undirected.any()
    rows = EdgeList(sources, targets, columns.weights)
    return Links(pages, rows, are_undirected=columns.are_undirected if has_undirected else None)


def links_of_tuples(links: list[Any], name: str) -> Links:
    kinds = tuple, list, np.ndarray
    are_sequences = all(issubclass(kind, kinds) for kind in set(map(type, links)))
    if not are_sequences or not (lengths := set(map(len, links))) <= {2, 3}:
        line, link = next(
            it for it in enumerate(links, 1) if not isinstance(it[1], kinds) or len(it[1]) not in (2, 3)
        )
        raise InputError(f"expected (source, target) or (source, target, weight): {link!r:.100}", name, line)
    weights = objects_of([link[2] if len(link) == 3 else 1 for link in links]) if 3 in lengths else None
    return numbered(
        LinkColumns(list(map(itemgetter(0), links)), list(map(itemgetter(1), links)), weights), name
    )


def links_of_mapping(graph: Mapping[Any, Any], name: str) -> Links:
    """Return the links of a mapping from each page to its targets, or to a mapping from target to weight."""
    lists: list[Any] = []
    for page, links in graph.items():
        if isinstance(links, str):
            raise InputError(f"expected a list of links for {page!r}, and this is one text", GRAPH)
        is_known = isinstance(links, (list, tuple, set, Mapping))
        lists.append(links if is_known else list(items_of(links, GRAPH, f"a list of links for {page!r}")))
    weights = None
    if any(issubclass(kind, Mapping) for kind in set(map(type, filter(None, lists)))):
        by_page = (links.values() if isinstance(links, Mapping) else repeat(1, len(links)) for links in lists)
        weights = list(chain.from_iterable(by_page))
    return links_of_lists(list(graph), lists, weights, name)


def links_of_igraph(graph: Any, weight_attribute: str, name: str) -> Links:
    """Pages are the vertices' attribute `name`, or else their indices."""
    pages = Pages(np.arange(graph.vcount()))
    if "name" in graph.vs.attributes():
        pages, _ = ids_in([graph.vs["name"]], name)
        if len(pages) < graph.vcount():
            raise InputError(
                "its vertices' names must all differ, and none may be missing; correct or delete them", name
            )
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int32, 2 * graph.ecount())
    weights = None
    if weight_attribute in graph.es.attributes():
        weights = objects_of([1 if weight is None else weight for weight in graph.es[weight_attribute]])
    return Links(pages, EdgeList(ends[::2], ends[1::2], weights), is_undirected=not graph.is_directed())


def links_of_matrix(matrix: Any) -> Links:
    """Return the links of an adjacency matrix. A product's labels are its pages, and otherwise the indices are."""
    (rows, columns), piece = piece_of(matrix, GRAPH)
    sources, targets, weights = entries_of(piece)
    row_labels, column_labels = matrix.labels if isinstance(matrix, Product) else (None, None)
    if rows == columns:  # Labels on one side then serve both.
        row_labels, column_labels = row_labels or column_labels, column_labels or row_labels
    if row_labels and column_labels:
        pages, (row_ids, column_ids) = ids_in([row_labels, column_labels], GRAPH)
        return Links(pages, EdgeList(row_ids.take(sources), column_ids.take(targets), weights))
    if rows != columns:
        advice = "give its to_pandas()" if isinstance(matrix, Product) else 'give format="edges"'
        raise InputError(f"a {rows} by {columns} array is not square; for rows of links {advice}", GRAPH)
    first = matrix.summary["first_index"] if isinstance(matrix, Product) else 0
    return Links(Pages(np.arange(first, first + rows)), EdgeList(sources, targets, weights))


def bipartite(
    sources: Sequence[Any], targets: Sequence[Any], rows: EdgeList, prefixes: tuple[bytes, bytes]
) -> Links:
    """Return the graph of two sets of pages, which become texts with a prefix. Each set has its own ids in `rows`."""
    pages = []
    for prefix, side in zip(prefixes, (sources, targets)):
        labels = Labels()
        pages += [(prefix + labels[page]).decode() for page in side]
    if len(set(pages)) < len(pages):
        raise InputError("the labels of the rows must all differ, and so must those of the columns", GRAPH)
    moved_targets = np.where(rows.targets == NO_PAGE, NO_PAGE, rows.targets + len(sources))
    return Links(Pages(pages), rows._replace(targets=moved_targets), is_undirected=True)


def bipartite_of_list(links: Links, prefixes: tuple[bytes, bytes]) -> Links:
    if links.is_undirected:
        raise InputError("an undirected graph has no sources and targets; leave out bipartite", GRAPH)
    # The last item is the one that NO_PAGE, as an index, takes.
    is_source, is_target = np.zeros((2, len(links.pages) + 1), bool)
    is_source[links.rows.sources] = is_target[links.rows.targets] = True
    is_source |= ~is_target  # A page without links is a source.
    sides, ends = [], []
    for is_on_side, ids in (is_source[:-1], links.rows.sources), (is_target[:-1], links.rows.targets):
        sides.append(links.pages.take(np.flatnonzero(is_on_side)).to_list())
        ends.append(np.append(np.cumsum(is_on_side) - 1, NO_PAGE).take(ids))
    return bipartite(sides[0], sides[1], EdgeList(ends[0], ends[1], links.rows.weights), prefixes)


def bipartite_of_matrix(matrix: Any) -> Links:
    """The rows are the sources, and the columns are the targets."""
    (rows, columns), piece = piece_of(matrix, GRAPH)
    is_product = isinstance(matrix, Product)
    sources, targets = (
        (matrix.row_labels, matrix.column_labels) if is_product else (range(rows), range(columns))
    )
    return bipartite(sources, targets, EdgeList(*entries_of(piece)), prefixes_for())


def is_networkx(graph: Any) -> bool:
    return hasattr(graph, "is_directed") and hasattr(graph, "adj")


def is_igraph(graph: Any) -> bool:
    return hasattr(graph, "get_edgelist") and hasattr(graph, "vcount")


def is_square_table(graph: Any) -> bool:
    """True for a list of lists of numbers that has as many rows as columns. Tuples are links."""
    if not isinstance(graph, (list, tuple)) or not graph:
        return False
    is_square = all(
        isinstance(row, (list, np.ndarray)) and np.shape(row[:1]) == (1,) and len(row) == len(graph)
        for row in graph
    )
    return is_square and all(isinstance(value, (Number, np.bool_)) for row in graph for value in row)


def is_adjacency_matrix(graph: Any, format: str | None) -> bool:
    if hasattr(graph, "tocoo") or isinstance(graph, Product):
        return True
    if format in ("edges", "triples"):
        return False
    if not is_square_table(graph):
        return isinstance(graph, np.ndarray)
    if len(graph) in (2, 3) and format != "matrix":
        cause = f"{len(graph)} lists of {len(graph)} numbers may be an adjacency matrix, or links"
        raise InputError(f'{cause}; give format="matrix" or format="edges"', GRAPH)
    return True
