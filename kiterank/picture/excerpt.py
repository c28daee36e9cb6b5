"""The part of a graph that a picture shows: its top pages, and the links among them."""

from __future__ import annotations

import heapq
import os
from collections import deque
from dataclasses import asdict, dataclass, replace

from kiterank.jobs.pagerank import rank_pages
from kiterank.options import GraphOptions, PageRankOptions
from kiterank.progress import counted
from kiterank.sniff.graph import Graph, open_graph
from kiterank.sniff.ranking import read_ranks
from kitestream.mapreduce import InputError, quoted


@dataclass(frozen=True)
class Excerpt:
    ranked: list[tuple[bytes, float]]  # From the highest rank down.
    links: set[tuple[int, int]]  # Pairs of places in `ranked`.
    caption: str


def choose(path: str, options: GraphOptions, ranks: str | None, top: int) -> Excerpt:
    with open_graph(path, options) as graph:
        ranks = ranks or compute_ranks(path, graph, top)
        ranked = heapq.nsmallest(top, read_ranks(ranks), key=lambda entry: (-entry[1], entry[0]))
        if not ranked:
            raise InputError("the result is empty", ranks)
        places = {page: place for place, (page, _) in enumerate(ranked)}
        for place, (page, _) in enumerate(ranked):
            if places[page] != place:
                raise InputError(f"{quoted(page)} has two ranks; keep one", ranks)
        links, absent, has_others = set(), set(places), False
        for source, target, _ in graph.links():
            start, end = places.get(source), places.get(source if target is None else target)
            if start is not None and end is not None and target is not None:
                links.add((start, end))
            has_others = has_others or start is None or end is None
            if absent:
                absent.difference_update((source, target))
    if absent:
        raise InputError(
            f"{quoted(min(absent))} is no page of {graph.input.name}; give this graph's ranks", ranks
        )
    pages = counted(len(ranked), "page")
    return Excerpt(ranked, links, f"{'the top ' if has_others else ''}{pages}, {counted(len(links), 'link')}")


def compute_ranks(path: str, graph: Graph, top: int) -> str:
    """Run `pagerank`, and give its result's path, which lasts while the graph is open."""
    options, source = graph.options, graph.input
    if source.origins and len(source.files) == 1:
        # A pipe cannot be read twice, so rank its copy. Read that first, for errors that name the original.
        deque(graph.links(), maxlen=0)
        path, options = source.files[0].path, replace(options, encoding="utf-8")
    result = os.path.join(source.scratch, "ranks.tsv")
    with open(result, "wb") as stream:
        rank_pages(
            path, PageRankOptions(**asdict(options), top=top, output_format="tsv", engine="local"), stream
        )
    return result
