#!/usr/bin/env python3
"""The square of a matrix: pair each cell's entries by inner index, and add up their products.

In:  what square_mapper.py writes   (grouped by cell)
Out: (row,column) <TAB> value
"""

import sys
from itertools import groupby

records = (line.split() for line in sys.stdin)
for cell, group in groupby(records, key=lambda record: record[0]):
    entries = {"left": {}, "right": {}}
    for _, side, inner, value in group:
        entries[side][inner] = float(value)
    total = sum(value * entries["right"][inner] for inner, value in entries["left"].items())
    print(cell, int(total) if total.is_integer() else total, sep="\t")
