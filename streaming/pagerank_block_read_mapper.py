#!/usr/bin/env python3
"""Read a graph in any format into tables of names and arrays of ids, and deal them out to the partitions.

In:  the user's lines
Out: partition <TAB> a hand: some of its names, and the links that touch it   (blocks/dealing.py)
"""

from blocks.bulk import CHUNK, BulkReader
from blocks.dealing import Dealer, deal_preferences
from records.graph import is_personalization, open_split
from records.protocol import read_lines, run
from records.sizing import DEFAULT_MEMORY
from records.source import Source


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
