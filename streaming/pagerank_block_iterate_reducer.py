#!/usr/bin/env python3
"""Add up the sums that came to a partition, update its ranks, and start the next iteration.

In:  partition <TAB> our ranks, and sums from each partition;   from the side, what the links step kept
Out: the same, one iteration on. With --last the side is the names step, and it writes names with ranks.
Counters: pages, the dead ends' rank, the change in rank; with --last, where to cut the result into --parts
"""

import numpy as np

from kitestream.arrays.csr import SparseRows
from kitestream.arrays.messages import receive, send
from kitestream.arrays.names import NameList
from kitestream.arrays.sums import add_packed
from kitestream.mapreduce import increment, run, task_number
from kitestream.pagerank.cuts import propose_cuts
from kitestream.pagerank.kernel import change_counters, updated
from kitestream.pagerank.printing import Ranked
from kitestream.pagerank.rounds import kept, personalization_in, send_round, unpack_targets
from kitestream.pagerank.rule import Rule


def main(
    partitions: int = 2,
    damping: float = 0.85,
    convention: str = "classic",
    personalized: float = 0.0,
    pages: int = 0,
    dangling: int = 0,
    weighted: bool = False,
    last: bool = False,
    no_update: bool = False,
    format: str = "pairs",
    top: int = 0,
    parts: int = 1,
) -> None:
    rule = Rule(damping, convention, pages, personalized)
    side = kept()
    head = next(side)
    size = len(head["widths" if last else "totals"])
    incoming = np.zeros((size, 2), np.int64)
    for _, kind, message in receive():
        if kind == "ranks":
            ranks = message["ranks"]
        else:
            add_packed(incoming, unpack_targets(message["targets"]), message)
    if not no_update:
        before, ranks = ranks, updated(rule, incoming, personalization_in(head, size), dangling)
        increment(**change_counters(before, ranks))
    del incoming
    increment(pages=size)
    if not last:
        send_round(ranks, head["totals"], (SparseRows(**block) for block in side), partitions, weighted)
        return
    ranked = Ranked(NameList.of(head["words"], head["widths"]), rule.shown(ranks))
    if parts > 1 and task_number() == 0:
        propose_cuts(ranked, format, parts)
    for ids in ranked.names.batches(ranked.by_rank()[:top] if top else np.arange(size)):
        send(b"0", "ranked", **ranked.take(ids).message())


if __name__ == "__main__":
    run(main)
