#!/usr/bin/env python3
"""Iterate in one task, which holds the ranks and streams the links from its disk.

In:  what pagerank_block_names_reducer.py wrote for every partition; to carry on, also this script's own output
Out: partition <TAB> its ranks, and its pages that a personalization has seen; or with --format, the result
Counters: links, dead ends, the updates made, the last change in rank; with --history, a message of all
"""

import find_kitestream  # noqa: F401
from kitestream.arrays.sizing import MB
from kitestream.mapreduce import increment, keys_for, output, run, task_threads
from kitestream.pagerank.printing import Ranked
from kitestream.pagerank.rule import Rule
from kitestream.pagerank.shown import seen_pages
from kitestream.pagerank.solver import Stop
from kitestream.stages.messages import receive, send
from kitestream.stages.pagerank.showing import send_seen, shown_pages
from kitestream.stages.pagerank.solving import solve_and_report
from kitestream.stages.pagerank.streamed import SpilledGraph


def main(
    partitions: int = 2,
    damping: float = 0.85,
    convention: str = "classic",
    personalized: float = 0.0,
    dead_ends: str = "",
    start: str = "",
    updates: int = 10,
    tolerance: float = 0.0,
    seconds: float = 0.0,
    merge: bool = False,
    format: str = "",
    top: int = 0,
    only: str = "",
    unseen: bool = False,
    history: bool = False,
    room: int = 0,
) -> None:
    spilled = SpilledGraph(receive(), partitions, room * MB)
    graph = spilled.graph(merge)
    increment(**graph.counts())
    rule = Rule(damping, convention, spilled.pages, personalized, dead_ends)
    stop = Stop(updates, tolerance, seconds)
    first = spilled.start(rule, start)
    ranks = solve_and_report(graph, rule, first, stop, history).ranks
    # Without --format, a later run from the same work folder may ask for --unseen.
    wants_seen = unseen if format else personalized
    is_seen = seen_pages(graph, first.personalization > 0) if wants_seen else None
    del graph, first  # Sorting and printing need their memory.
    if format:
        ranked = Ranked(spilled.names(), rule.shown(ranks))
        is_shown = shown_pages(ranked.names, only, is_seen)
        output.writelines(ranked.lines(format, top, threads=task_threads(), is_shown=is_shown))
        return
    for partition, key in enumerate(keys_for(partitions)):
        send(key, "ranks", partition=partition, ranks=ranks[spilled.spans[partition]])
        if is_seen is not None:
            send_seen(key, is_seen[spilled.spans[partition]].nonzero()[0])


if __name__ == "__main__":
    run(main)
