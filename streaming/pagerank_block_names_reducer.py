#!/usr/bin/env python3
"""Give a partition's pages their ids, and tell the other partitions the ids of their links' targets.

In:  the batches of pagerank_block_read_mapper.py
Out: keep <TAB> the names; then for each partition, the sources of our links to it
     partition <TAB> the targets of its links to us
Counters: pages; or, with no output, that the partition does not fit --memory
"""

import numpy as np

from kitestream.arrays.bulk import NONE
from kitestream.arrays.messages import receive, send
from kitestream.arrays.partition import Partition
from kitestream.arrays.sizing import DEFAULT_MEMORY
from kitestream.mapreduce import keys_for, run, task_number
from kitestream.pagerank.rounds import KEEP, pack_personalization
from kitestream.pagerank.sizing import Sizing


def main(
    partitions: int = 2,
    personalized: float = 0.0,
    weighted: bool = False,
    merge: bool = False,
    memory: int = DEFAULT_MEMORY,
) -> None:
    partition = Partition(partitions, weighted, Sizing(partitions, weighted, merge).needs)
    if not partition.gather(receive(), memory):
        return
    names, values = partition.pages()
    send(KEEP, "pages", words=names.words, widths=names.widths, **pack_personalization(values, personalized))
    del names
    for far in range(partitions):
        sources = np.concatenate([NONE, *partition.take("sources", far)])
        weights = np.concatenate([np.empty(0), *partition.take("weights", far)])
        send(KEEP, "sources", sources=sources, weights=weights)
    for far, key in enumerate(keys_for(partitions)):
        targets = np.concatenate([NONE, *partition.take("targets", far)])
        send(key, "targets", owner=task_number(), targets=targets)


if __name__ == "__main__":
    run(main)
