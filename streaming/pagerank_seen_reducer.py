#!/usr/bin/env python3
"""For --unseen: put the word `seen` in the place of a seen page's rank, so that the page is not printed.

In:  what pagerank_seen_mapper.py writes   (grouped by page)
Out: page <TAB> its rank, or seen <TAB>    a record without links
"""

from kitestream.mapreduce import emit, read_groups, run
from kitestream.stages.pagerank.pages import SEEN


def main() -> None:
    for page, values in read_groups():
        distinct = set(values)
        emit(page, SEEN if SEEN in distinct else distinct.pop(), b"")


if __name__ == "__main__":
    run(main)
