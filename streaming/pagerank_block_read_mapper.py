#!/usr/bin/env python3
"""Read a graph in any format into tables of names and arrays of ids, and send them to the partitions.

In:  the user's lines, a personalization, or what pagerank_pages_mapper.py writes
Out: partition <TAB> a batch: some of its names, and the links that touch it   (arrays/partitioner.py)
"""

from kitestream.arrays.bulk import CHUNK, BulkReader
from kitestream.arrays.partitioner import Partitioner, send_labels, send_values
from kitestream.arrays.sizing import DEFAULT_MEMORY
from kitestream.formats.graph import is_personalization, open_split
from kitestream.formats.page_list import is_page_list, listed_pages
from kitestream.formats.source import Source
from kitestream.mapreduce import read_lines, run


def main(
    layout: str = "",
    max_bad_lines: int = 0,
    partitions: int = 1,
    memory: int = DEFAULT_MEMORY,
    named: bool = False,
) -> None:
    if is_personalization():
        send_values(list(read_lines()), partitions)
        return
    if named and is_page_list():
        send_labels(listed_pages(), partitions)
        return
    reader = open_split(Source.of_task(max_bad_lines, CHUNK), layout)
    bulk, partitioner = BulkReader(reader), Partitioner(partitions, memory)
    bulk.names = partitioner.table
    for edges in bulk.edges():
        partitioner.add(edges)
        if partitioner.is_full:
            partitioner.flush(is_last=True)
            partitioner = Partitioner(partitions, memory)
            bulk.names = partitioner.table
    partitioner.flush(is_last=True)
    reader.report()


if __name__ == "__main__":
    run(main)
