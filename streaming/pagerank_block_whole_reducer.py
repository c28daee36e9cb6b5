#!/usr/bin/env python3
"""Hold a whole graph, run every iteration, and print the ranking.

In:  the batches of pagerank_block_read_mapper.py, for one partition
Out: the result; or nothing, with a counter, if the graph does not fit --memory
Counters: pages, links, dead ends, the updates made, the last change in rank; with --history, a message of all
"""

from kitestream.arrays.csr import graph_of
from kitestream.arrays.sizing import DEFAULT_MEMORY
from kitestream.mapreduce import increment, output, run, task_threads
from kitestream.pagerank.printing import Ranked
from kitestream.pagerank.rule import Rule
from kitestream.pagerank.shown import seen_pages
from kitestream.pagerank.sizing import Sizing
from kitestream.pagerank.solver import Stop
from kitestream.stages.messages import receive
from kitestream.stages.pagerank.partition import Partition
from kitestream.stages.pagerank.showing import shown_pages
from kitestream.stages.pagerank.solving import solve_and_report
from kitestream.stages.pagerank.vectors import initial_vectors, start_of


def main(
    damping: float = 0.85,
    convention: str = "classic",
    personalized: float = 0.0,
    dead_ends: str = "",
    start: str = "",
    updates: int = 10,
    tolerance: float = 0.0,
    weighted: bool = False,
    merge: bool = False,
    format: str = "pairs",
    top: int = 0,
    only: str = "",
    unseen: bool = False,
    history: bool = False,
    memory: int = DEFAULT_MEMORY,
) -> None:
    partition = Partition(1, weighted, Sizing(1, weighted, merge, format).needs)
    if not partition.gather(receive(), memory):
        return
    pages = partition.pages
    vectors = initial_vectors(partition)
    names = partition.names()  # This frees the tables of names, before the links are sorted.
    graph = graph_of(partition.links(merge), pages, task_threads())
    increment(**graph.counts())
    if not pages:
        return
    rule = Rule(damping, convention, pages, personalized, dead_ends)
    stop = Stop(updates, tolerance)
    ranks = solve_and_report(graph, rule, start_of(vectors, rule, pages, start), stop, history).ranks
    is_shown = shown_pages(names, only, seen_pages(graph, vectors["personalization"] > 0) if unseen else None)
    del graph, vectors  # Sorting and printing need their memory.
    ranked = Ranked(names, rule.shown(ranks))
    output.writelines(ranked.lines(format, top, threads=task_threads(), is_shown=is_shown))


if __name__ == "__main__":
    run(main)
