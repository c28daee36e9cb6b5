#!/usr/bin/env python3
"""Print the ranking.

In:  key <TAB> page <TAB> rank   (sorted by key)
Out: (page,0.1234567890), or another --format: nodes, tsv, csv
"""

from collections.abc import Iterable
from itertools import islice

from kitestream.formats.ranks import format_ranking, node_key
from kitestream.mapreduce import output, read_lines, run


def main(format: str = "pairs", top: int = 0) -> None:
    lines = read_lines()
    records = (line.split(b"\t") for line in lines if line != b"header\tonly")
    ranking: Iterable[tuple[bytes, float]] = ((page, float(rank)) for _, page, rank in records)
    if top:
        ranking = islice(ranking, top)
        if format == "nodes":
            ranking = sorted(ranking, key=lambda entry: node_key(entry[0]))
    output.writelines(format_ranking(ranking, format))
    for _ in lines:  # Hadoop fails a task that leaves input unread.
        pass


if __name__ == "__main__":
    run(main)
