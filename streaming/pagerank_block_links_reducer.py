#!/usr/bin/env python3
"""Pair a partition's sources with the targets that the others sent, and start the first iteration.

In:  partition <TAB> the targets of our links to one partition;   from the side, what the names step kept
Out: keep <TAB> each page's total weight; then for each partition, the block of our links to it
     partition <TAB> sums for its pages, and for ourselves, our ranks
Counters: links, dead ends and the rank they hold
"""

from kitestream.arrays.csr import SparseRows, out_totals
from kitestream.arrays.messages import receive, send
from kitestream.mapreduce import increment, run
from kitestream.pagerank import rounds
from kitestream.pagerank.rounds import KEEP
from kitestream.pagerank.rule import Rule


def main(
    partitions: int = 2,
    damping: float = 0.85,
    convention: str = "classic",
    personalized: float = 0.0,
    weighted: bool = False,
    merge: bool = False,
) -> None:
    rule = Rule(damping, convention, personalized=personalized)
    targets = {int(message["owner"]): message["targets"] for _, _, message in receive()}
    side = rounds.kept()
    head = next(side)
    pages = len(head["widths"])
    personalization = rounds.personalization_in(head, pages).copy()
    del head
    blocks = []
    for far, ours in enumerate(side):
        weights = [ours.pop("weights")] if weighted else None
        block = SparseRows.of([ours.pop("sources")], [targets.pop(far)], weights, merge)
        blocks.append(block._replace(targets=rounds.pack_targets(block.targets)))
    totals = out_totals(pages, blocks)
    send(KEEP, "pages", totals=totals, **rounds.pack_personalization(personalization, personalized))
    for block in blocks:
        send(KEEP, "block", **{name: array for name, array in block._asdict().items() if array is not None})
    rounds.send_round(rule.start(personalization), totals, blocks, partitions, weighted)
    increment(links=sum(len(block.sources) for block in blocks), dead_ends=int((totals == 0).sum()))


if __name__ == "__main__":
    run(main)
