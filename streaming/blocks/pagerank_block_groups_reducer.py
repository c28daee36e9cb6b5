#!/usr/bin/env python3
"""Rank this task's share of the groups, --width of them at a time, and print them.

In:  what pagerank_block_names_reducer.py wrote for every partition
     the file --groups, with the name of each group in order
Out: group <TAB> page <TAB> rank, or the same as csv
Counters: from the first task, links and dead ends; from each, a message about the group that has converged least
"""

import find_kitestream  # noqa: F401
from kitestream.arrays.sizing import MB
from kitestream.mapreduce import increment, run, task_number, task_threads, tell_master
from kitestream.pagerank.groups import GroupRanker, View, rule_for_groups
from kitestream.pagerank.solver import Stop
from kitestream.stages.messages import receive
from kitestream.stages.pagerank.group_result import Share
from kitestream.stages.pagerank.showing import shown_pages
from kitestream.stages.pagerank.streamed import SpilledGraph


def main(
    partitions: int = 1,
    groups: str = "groups",
    reducers: int = 1,
    damping: float = 0.85,
    convention: str = "classic",
    dead_ends: str = "",
    updates: int = 10,
    tolerance: float = 0.0,
    merge: bool = False,
    format: str = "tsv",
    top: int = 0,
    only: str = "",
    unseen: bool = False,
    width: int = 1,
    room: int = 0,
) -> None:
    spilled = SpilledGraph(receive(), partitions, room * MB)
    graph = spilled.graph(merge)
    if task_number() == 0:
        increment(**graph.counts())
    seeds, names = spilled.seeds(), spilled.names()
    rule = rule_for_groups(damping, convention, spilled.pages, dead_ends)
    view = View(names.take, top, shown_pages(names, only), unseen)
    ranker = GroupRanker(graph, rule, seeds, Stop(updates, tolerance), view, task_threads())
    tell_master("groups", *Share(groups, reducers).rank_and_print(ranker, width, names, format))


if __name__ == "__main__":
    run(main)
