#!/usr/bin/env python3
"""Read a graph in any format into tables of names and arrays of ids, and deal them out to the partitions.

In:  the user's lines
Out: partition <TAB> a hand: some of its names, and the links that touch it   (arrays/partitioner.py)
"""

from kitestream.arrays.bulk import CHUNK, BulkReader
from kitestream.arrays.partitioner import Dealer, deal_preferences
from kitestream.formats.graph import is_personalization, open_split
from kitestream.formats.source import Source
from kitestream.mapreduce.protocol import read_lines, run
from kitestream.pagerank.sizing import DEFAULT_MEMORY


def main(layout: str = "", max_bad_lines: int = 0, partitions: int = 1, memory: int = DEFAULT_MEMORY) -> None:
    if is_personalization():
        deal_preferences(list(read_lines()), partitions)
        return
    reader = open_split(Source.of_task(max_bad_lines, CHUNK), layout)
    bulk, dealer = BulkReader(reader), Dealer(partitions, memory)
    bulk.names = dealer.table
    for edges in bulk.edges():
        dealer.add(edges)
        if dealer.is_full:
            dealer.deal(is_last=True)
            dealer = Dealer(partitions, memory)
            bulk.names = dealer.table
    dealer.deal(is_last=True)
    reader.report()


if __name__ == "__main__":
    run(main)
