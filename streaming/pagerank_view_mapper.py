#!/usr/bin/env python3
"""Give each page a key that sorts it into its place in the result.

In:  page <TAB> rank <TAB> link,link
Out: key <TAB> page <TAB> rank

Keys run from the highest rank down or, for --format=nodes without --top, in node order.
"""

from heapq import nsmallest

from kitestream.formats.ranks import node_key, rank_key
from kitestream.mapreduce import emit, increment, read_lines, run
from kitestream.pagerank.rule import Rule


def main(format: str = "pairs", top: int = 0, convention: str = "classic", pages: int = 0) -> None:
    rule = Rule(0, convention, pages)
    seen = 0

    def keyed(line: bytes) -> tuple[bytes, bytes, float]:
        nonlocal seen
        seen += 1
        page, text, _ = line.split(b"\t", 2)
        rank = rule.shown(float(text))
        if format == "nodes" and not top:
            return node_key(page) + b"\1" + rank_key(b"", rank), page, rank  # Two pages may share a name.
        return rank_key(page, rank), page, rank

    records = map(keyed, read_lines())
    for key, page, rank in nsmallest(top, records) if top else records:
        emit(key, page, b"%r" % rank)
    increment(pages=seen)


if __name__ == "__main__":
    run(main)
