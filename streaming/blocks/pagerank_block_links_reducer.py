#!/usr/bin/env python3
"""Pair a partition's sources with the targets that the others sent, and start the first iteration.

In:  partition <TAB> the targets of our links to one partition;   from the side, what the names step kept
Out: keep <TAB> each page's total weight; then for each partition, the block of our links to it
     partition <TAB> sums for its pages, and for ourselves, our ranks; its pages that a personalization has seen
Counters: links, dead ends and the rank they hold
"""

import numpy as np

import find_kitestream  # noqa: F401
from kitestream.arrays.links import EdgeList, divisors_of, in_order
from kitestream.mapreduce import increment, keys_for, run, task_number, task_threads
from kitestream.pagerank.rule import Rule
from kitestream.stages.messages import receive, send
from kitestream.stages.pagerank.rounds import KEEP, block_of, kept, send_round
from kitestream.stages.pagerank.showing import send_seen
from kitestream.stages.pagerank.vectors import start_of


def main(
    partitions: int = 2,
    damping: float = 0.85,
    convention: str = "classic",
    personalized: float = 0.0,
    start: str = "",
    pages: int = 0,
    weighted: bool = False,
    merge: bool = False,
) -> None:
    targets = {int(message["pair"][1]): message["targets"] for _, _, message in receive()}
    side = kept(b"pages", b"sources")
    vectors, blocks, seen = next(side), [], []
    size = int(vectors["count"])
    for target_partition, message in enumerate(side):
        # The arrays are popped and deleted, so that only one block at a time is in memory twice.
        links = EdgeList(message.pop("sources"), targets.pop(target_partition), message.pop("weights", None))
        # Whether or not this run asks for --unseen, a later one from the same work folder may.
        if personalized:
            seen.append(np.unique(links.targets[vectors["personalization"].take(links.sources) > 0]))
        blocks.append(block_of(in_order(links, merge, task_threads())))
        del links
    sources = [block["sources"] for block in blocks]
    weights = [block["weights"] for block in blocks if "weights" in block]
    divisors = divisors_of(size, sources, weights)
    ranks = start_of(vectors, Rule(damping, convention, pages, personalized), size, start).ranks
    send(KEEP, "pages", divisors=divisors, **vectors)
    for block in blocks:
        send(KEEP, "block", **block)
    send_round(ranks, divisors, blocks, partitions, weighted)
    if personalized:
        keys = keys_for(partitions)
        send_seen(keys[task_number()], np.flatnonzero(vectors["personalization"]))
        for key, ids in zip(keys, seen):
            send_seen(key, ids)
    increment(links=sum(map(len, sources)), dead_ends=int(np.isinf(divisors).sum()))


if __name__ == "__main__":
    run(main)
