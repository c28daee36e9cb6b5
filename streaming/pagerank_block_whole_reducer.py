#!/usr/bin/env python3
"""Hold a whole graph, run every iteration, and print the ranking.

In:  the batches of pagerank_block_read_mapper.py, for one partition
Out: the result; or nothing, with a counter, if the graph does not fit --memory
Counters: pages, links, dead ends, the updates made, the last change in rank
"""

from kitestream.arrays.messages import receive
from kitestream.arrays.partition import Partition
from kitestream.mapreduce.protocol import increment, output, run
from kitestream.pagerank.kernel import SparseRows, change_counters, iterate, out_totals
from kitestream.pagerank.printing import Ranked
from kitestream.pagerank.rule import Rule, has_converged
from kitestream.pagerank.sizing import DEFAULT_MEMORY


def main(
    damping: float = 0.85,
    convention: str = "classic",
    personalized: float = 0.0,
    updates: int = 10,
    tolerance: float = 0.0,
    weighted: bool = False,
    merge: bool = False,
    format: str = "pairs",
    top: int = 0,
    memory: int = DEFAULT_MEMORY,
) -> None:
    partition = Partition(1, weighted, merge, memory, format)
    if not partition.gather(receive()):
        return
    rule = Rule(damping, convention, partition.table.count, personalized)
    names, personalization = partition.pages(rule)
    weights = partition.take("weights", 0) if weighted else None
    block = SparseRows.of(partition.take("sources", 0), partition.take("targets", 0), weights, merge)
    totals = out_totals(rule.pages, [block])
    increment(links=len(block.sources), dead_ends=int((totals == 0).sum()))
    if not rule.pages:
        return
    rounds = iterate(rule, block, totals, personalization)
    ranks, change, made = next(rounds), {}, 0
    for made in range(1, updates + 1):
        before, ranks = ranks, next(rounds)
        if tolerance or made == updates:
            change = change_counters(before, ranks)
            if has_converged(**change, tolerance=tolerance):
                break
    increment(updates=made, **change)
    del rounds, block, totals
    output.writelines(Ranked(names, rule.shown(ranks)).lines(format, top))


if __name__ == "__main__":
    run(main)
