#!/usr/bin/env python3
"""Hold a whole graph, run every iteration, and print the ranking.

In:  the batches of pagerank_block_read_mapper.py, for one partition
Out: the result; or nothing, with a counter, if the graph does not fit --memory
Counters: pages, links, dead ends, the updates made, the last change in rank; with --history, a message of all
"""

from kitestream.arrays.csr import SparseRows, out_totals
from kitestream.arrays.messages import receive
from kitestream.arrays.partition import Partition
from kitestream.arrays.sizing import DEFAULT_MEMORY
from kitestream.mapreduce import increment, output, run, tell_master
from kitestream.mapreduce.task import STATUS, report
from kitestream.pagerank.kernel import change_counters, iterate
from kitestream.pagerank.printing import Ranked
from kitestream.pagerank.rule import Rule, has_converged
from kitestream.pagerank.sizing import Sizing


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
    history: bool = False,
    memory: int = DEFAULT_MEMORY,
) -> None:
    partition = Partition(1, weighted, Sizing(1, weighted, merge, format).needs)
    if not partition.gather(receive(), memory):
        return
    rule = Rule(damping, convention, partition.table.count, personalized)
    names, personalization = partition.pages()
    weights = partition.take("weights", 0) if weighted else None
    block = SparseRows.of(partition.take("sources", 0), partition.take("targets", 0), weights, merge)
    totals = out_totals(rule.pages, [block])
    increment(links=len(block.sources), dead_ends=int((totals == 0).sum()))
    if not rule.pages:
        return
    rounds = iterate(rule, block, totals, personalization)
    ranks, change, changes, made = next(rounds), {}, [], 0
    for made in range(1, updates + 1):
        before, ranks = ranks, next(rounds)
        report(f"{STATUS}{made} of {updates + 1}")
        if tolerance or history or made == updates:
            change = change_counters(before, ranks)
            changes.append(change["change"])
            if tolerance and has_converged(**change, tolerance=tolerance):
                break
    increment(updates=made, **change)
    if history:
        tell_master("changes", *changes)
    del rounds, block, totals
    output.writelines(Ranked(names, rule.shown(ranks)).lines(format, top))


if __name__ == "__main__":
    run(main)
