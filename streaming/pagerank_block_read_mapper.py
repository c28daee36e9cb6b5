#!/usr/bin/env python3
"""Read a graph in any format into tables of names and arrays of ids, and send them to the partitions.

In:  the user's lines, a personalization or groups of them, ranks to start from, or what pagerank_pages_mapper.py writes
Out: partition <TAB> a batch: some of its names, and the links that touch it

kitestream/stages/pagerank/partitioner.py describes a batch.
"""

import sys

from kitestream.arrays.bulk import CHUNK
from kitestream.arrays.sizing import DEFAULT_MEMORY
from kitestream.formats.source import whole_lines
from kitestream.mapreduce import run
from kitestream.sniff.whole_input.bulk_reader import bulk_reader_for
from kitestream.stages.pagerank.graph_input import open_split
from kitestream.stages.pagerank.partitioner import send_graph, send_rows
from kitestream.stages.pagerank.side_inputs import (
    LISTED,
    is_groups,
    is_page_list,
    is_personalization,
    is_start,
)
from kitestream.stages.task_input import task_input


def main(
    layout: str = "",
    checks: str = "",
    max_bad_lines: int = 0,
    partitions: int = 1,
    memory: int = DEFAULT_MEMORY,
    named: bool = False,
) -> None:
    rows = whole_lines(sys.stdin.buffer.read, 4 * CHUNK, "standard input")
    if is_personalization():
        send_rows("personalization", rows, partitions, ["values", "text"])
    elif is_groups():
        send_rows("seeds", rows, partitions, ["values", "text", "groups"])
    elif is_start():
        send_rows("start", rows, partitions, ["values"])
    elif named and is_page_list():
        send_rows("labels", rows, partitions, ["text"], mark=LISTED)
    else:
        reader, evidence = open_split(task_input(max_bad_lines, CHUNK), layout, checks)
        send_graph(bulk_reader_for(reader), partitions, memory)
        evidence.report()
        reader.source.report()


if __name__ == "__main__":
    run(main)
