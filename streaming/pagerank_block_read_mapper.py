#!/usr/bin/env python3
"""Read a graph in any format into tables of names and arrays of ids, and deal them out to the partitions.

In:  the user's lines
Out: partition <TAB> a batch of its names and of the links that touch them   (blocks/partition.py)
"""

from blocks.bulk import CHUNK, BulkReader, Edges
from blocks.names import Names
from blocks.partition import deal, deal_preferences
from records.graph import is_personalization, open_split
from records.protocol import read_lines, run
from records.sizing import BASE, MB
from records.source import Source


def main(layout: str = "", max_bad_lines: int = 0, partitions: int = 1, memory: int = 692) -> None:
    if is_personalization():
        deal_preferences(list(read_lines()), partitions)
        return
    reader = open_split(Source.of_task(max_bad_lines, CHUNK), layout)
    bulk = BulkReader(reader)
    # The larger a batch, the fewer times a name is sent. A single partition must hold a whole one beside itself.
    room = (memory * MB - BASE) // (2 if partitions == 1 else 1)
    per_link = 28 + 24 * reader.layout.weighted + 16 // partitions
    pieces: list[Edges] = []
    links = 0
    for edges in bulk.edges():
        pieces.append(edges)
        links += len(edges.sources) + len(edges.listed)
        if per_link * links + 48 * bulk.names.count + 20 * bulk.names.words > room:
            deal(bulk.names, pieces, partitions)
            bulk.names, links = Names(), 0
    deal(bulk.names, pieces, partitions)
    reader.report()


if __name__ == "__main__":
    run(main)
