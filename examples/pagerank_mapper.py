#!/usr/bin/env python3
"""One iteration of PageRank: share each page's rank among its links.

In:  page <TAB> rank <TAB> link,link   or, the first time,   page <TAB> link,link
Out: page <TAB> links <TAB> link,link
     link <TAB> share <TAB> its part of the rank
"""

import sys

for line in sys.stdin:
    page, *fields = line.rstrip("\r\n").split("\t")
    if not page:
        continue
    rank = float(fields[0]) if len(fields) == 2 else 1.0
    links = fields[-1].split(",") if fields and fields[-1] else []
    print(page, "links", ",".join(links), sep="\t")
    for link in links:
        print(link, "share", rank / len(links), sep="\t")
