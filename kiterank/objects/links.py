"""A graph of objects as arrays of ids, and as lines for a job. NetworkX is never imported."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from operator import contains, methodcaller
from typing import Any, NamedTuple

import numpy as np

from kiterank.objects.labels import Labels
from kiterank.objects.numbers import clean_numbers, number_texts, objects_of
from kiterank.objects.pages import NO_PAGE, Column, Pages, as_list, number_pages
from kiterank.options import ReadingOptions
from kiterank.storage.inputs import InMemory
from kitestream.arrays.fields import require
from kitestream.arrays.joining import join_columns
from kitestream.arrays.links import EdgeList
from kitestream.arrays.names import BATCH
from kitestream.arrays.texts import Texts
from kitestream.arrays.threads import spans
from kitestream.arrays.types import Array
from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import TAB
from kitestream.formats.layout import Columns, Layout
from kitestream.mapreduce import InputError

OWN_LINES = Dialect(TAB, comments=False)  # The dialect of the lines that are made from objects.
GRAPH = "the graph"
LINE_ENDS = Texts.of([b"\n", b"\tundirected\n"])


class Links(NamedTuple):
    """A graph, or a list of a matrix's entries. A link whose target is NO_PAGE only says that its source exists."""

    pages: Pages
    rows: EdgeList  # The weights are whatever the program gave.
    is_undirected: bool = False
    are_undirected: Array | None = None  # For each row, if only some are.

    def layout(self, options: ReadingOptions, matrix_values: bool) -> Layout:
        """Return the layout of this graph as lines: the source and the target, then any weight, and then any type."""
        weight_column, next_column = (None, 2) if self.rows.weights is None else (2, 3)
        type_column = None if self.are_undirected is None else next_column
        columns = Columns(weight=weight_column, type=type_column, matrix_values=matrix_values)
        return Layout("edges", OWN_LINES, columns, options.link_changes(self.is_undirected))

    def edge_list(self, options: ReadingOptions) -> EdgeList:
        """Return the links that a job would read, with numbers for weights. Raises NotClean if a source is missing."""
        links, are_undirected = self.rows, self.are_undirected
        if links.targets.min(initial=0) == NO_PAGE:
            is_link = links.targets != NO_PAGE
            links, are_undirected = (
                links.select(is_link),
                None if are_undirected is None else are_undirected[is_link],
            )
        require(links.sources.min(initial=0) != NO_PAGE)
        if links.weights is not None:
            links = links._replace(weights=clean_numbers(links.weights))
        changes = options.link_changes(self.is_undirected)
        if are_undirected is not None and not changes.undirected:
            links = links.with_more(links.select(are_undirected).without_self_links().reversed())
        return links.changed(changes)


def ids_in(columns: Sequence[Column], name: str) -> tuple[Pages, list[Array]]:
    """Do what `number_pages` does, and name a page that is not hashable, with its place in its column."""
    try:
        return number_pages(columns)
    except TypeError:
        for column in columns:
            for line, page in enumerate(as_list(column), 1):
                try:
                    hash(page)
                except TypeError:
                    raise InputError(f"a page must be hashable: {page!r:.100}", name, line) from None
        raise


def links_of_lists(pages: list[Any], lists: list[Any], weights: list[Any] | None, name: str) -> Links:
    """Return the graph in which each page links to those in its list. `weights` has one for each link."""
    numbered_pages, (ids, targets) = ids_in([pages, list(chain.from_iterable(lists))], name)
    sources = np.repeat(ids, np.fromiter(map(len, lists), np.intp, len(lists)))
    return Links(numbered_pages, EdgeList(sources, targets, None if weights is None else objects_of(weights)))


def links_of_networkx(graph: Any, weight_attribute: str, name: str) -> Links:
    pages, lists = [], []
    for page, neighbours in graph.adjacency():
        pages.append(page)
        lists.append(neighbours)
    attributes = list(chain.from_iterable(map(methodcaller("values"), lists)))
    if graph.is_multigraph():  # Each neighbour then has a mapping of all its edges.
        lists = [[page for page, edges in neighbours.items() for _ in edges] for neighbours in lists]
        attributes = list(chain.from_iterable(map(methodcaller("values"), attributes)))
    weights = None
    if any(map(contains, filter(None, attributes), repeat(weight_attribute))):
        weights = [edge.get(weight_attribute, 1) for edge in attributes]
    links = links_of_lists(pages, lists, weights, name)
    if graph.is_directed():
        return links
    # An edge is listed at both its ends.
    return Links(links.pages, links.rows.select(links.rows.sources <= links.rows.targets), is_undirected=True)


def graph_lines(links: Links, options: ReadingOptions, labels: Labels, name: str = GRAPH) -> InMemory:
    """Return a line for each link, and then for each other page. With any `name` but the default, it is a factor."""
    # The last name is the one that NO_PAGE, as an index, takes.
    names = Texts.of([*map(labels.__getitem__, links.pages.to_list()), b""])

    def lines() -> Iterator[bytes]:
        is_named = np.zeros(len(names.starts), bool)
        is_named[NO_PAGE] = True
        for part in spans(len(links.rows.sources), BATCH):
            sources, targets, weights = links.rows.select(part)
            is_named[sources] = is_named[targets] = True
            columns: list[Texts | bytes] = [names.take(sources), b"\t", names.take(targets)]
            if weights is not None:  # A line without a target only names a page, and has no weight.
                texts = number_texts(weights)
                columns += [b"\t", texts._replace(lengths=texts.lengths * (targets != NO_PAGE))]
            types = links.are_undirected
            ends = b"\n" if types is None else LINE_ENDS.take(types[part].astype(int))
            yield join_columns([*columns, ends]).tobytes()
        if not is_named.all():
            empty_fields = b"\t\n" if links.rows.weights is None else b"\t\t\n"
            yield join_columns([names.take(~is_named), empty_fields]).tobytes()

    return InMemory(name, lines(), links.layout(options, matrix_values=name != GRAPH))
