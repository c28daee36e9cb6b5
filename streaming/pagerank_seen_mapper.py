#!/usr/bin/env python3
"""For --unseen: name the pages that a personalization lists, and those that they link to.

In:  page <TAB> rank <TAB> link,link <TAB> weight,weight <TAB> personalization
Out: page <TAB> rank
     page <TAB> seen
"""

from kitestream.mapreduce import emit, read_lines, run
from kitestream.stages.pagerank.pages import SEEN, Page, read_links, unescape


def main() -> None:
    for line in read_lines():
        name, value = line.split(b"\t", 1)
        page = Page.read(value)
        emit(name, b"%r" % page.rank)
        if float(page.personalization or 0):
            emit(name, SEEN)
            for link, _ in read_links(page.links, page.weights):
                emit(unescape(link), SEEN)


if __name__ == "__main__":
    run(main)
