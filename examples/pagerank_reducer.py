#!/usr/bin/env python3
"""One iteration of PageRank: add up the shares that came to each page.

In:  what pagerank_mapper.py writes   (grouped by page)
Out: page <TAB> new rank <TAB> link,link
"""

import sys
from itertools import groupby

DAMPING = 0.85

records = (line.rstrip("\n").split("\t") for line in sys.stdin)
for page, group in groupby(records, key=lambda record: record[0]):
    incoming, links = 0.0, ""  # A page that is only a target has no links.
    for _, kind, value in group:
        if kind == "share":
            incoming += float(value)
        else:
            links = value
    print(page, 1 - DAMPING + DAMPING * incoming, links, sep="\t")
