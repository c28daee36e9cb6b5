#!/usr/bin/env python3
"""Give each page a key that sorts it into its place in the result.

In:  page <TAB> rank <TAB> link,link
Out: key <TAB> page <TAB> rank

Keys run from the highest rank down or, for --format=nodes without --top, in node order.
"""

from collections.abc import Iterator
from heapq import nsmallest

from kitestream.formats.ranks import node_key, rank_key
from kitestream.mapreduce import emit, increment, read_lines, run
from kitestream.pagerank.only import name_matcher, read_glob
from kitestream.pagerank.rule import Rule
from kitestream.stages.pagerank.pages import SEEN


def main(
    format: str = "pairs", top: int = 0, convention: str = "classic", pages: int = 0, only: str = ""
) -> None:
    rule = Rule(0, convention, pages)

    def keyed(page: bytes, text: bytes) -> tuple[bytes, bytes, float]:
        rank = rule.shown(float(text))
        if format == "nodes" and not top:
            return node_key(page) + b"\1" + rank_key(b"", rank), page, rank  # Two pages may share a name.
        return rank_key(page, rank), page, rank

    records, key = (keyed(page, rank) for page, rank in wanted_pages(only)), b""
    for key, page, rank in nsmallest(top, records) if top else records:
        emit(key, page, b"%r" % rank)
    # Hadoop drops the output of a reducer without input, and so would lose the header.
    if not key and format == "csv":
        emit(b"header", b"only")


def wanted_pages(only: str) -> Iterator[tuple[bytes, bytes]]:
    """Yield the pages that match the glob of --only and are not seen, each with its rank."""
    matches = name_matcher(read_glob(only)) if only else bool
    pages = matching_pages = 0
    for line in read_lines():
        pages += 1
        page, rank, _ = line.split(b"\t", 2)
        if matches(page):
            matching_pages += 1
            if rank != SEEN:
                yield page, rank
    increment(pages=pages, matching_pages=matching_pages)


if __name__ == "__main__":
    run(main)
