#!/usr/bin/env python3
"""Give each page a key that sorts it into its place in the result.

In:  page <TAB> rank <TAB> link,link
Out: key <TAB> page <TAB> rank

Keys run from the highest rank down or, for --format=nodes without --top, in node order.
"""

from heapq import nsmallest
from itertools import count

from kitestream.formats.ranks import node_key, rank_key
from kitestream.mapreduce import emit, increment, read_lines, run
from kitestream.pagerank.rule import Rule


def main(format: str = "pairs", top: int = 0, convention: str = "classic", pages: int = 0) -> None:
    rule = Rule(0, convention, pages)
    seen = count()

    def keyed(line: bytes) -> tuple[bytes, bytes, float]:
        next(seen)
        page, text, _ = line.split(b"\t", 2)
        rank = rule.shown(float(text))
        return node_key(page) if format == "nodes" and not top else rank_key(page, rank), page, rank

    records = map(keyed, read_lines())
    for key, page, rank in nsmallest(top, records) if top else records:
        emit(key, page, b"%r" % rank)
    increment(pages=next(seen))


if __name__ == "__main__":
    run(main)
