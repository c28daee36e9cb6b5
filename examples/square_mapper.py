#!/usr/bin/env python3
"""The square of a matrix: send each entry to the cells that need it.

In:  row's number <TAB> its values   (`nl -w1` numbers them, since a mapper may get any part of a file)
Out: (row,column) <TAB> left or right <TAB> inner index <TAB> value
"""

import sys

for line in sys.stdin:
    if not line.strip():
        continue
    row, *values = line.split()
    for column, value in enumerate(values, 1):
        for other in range(1, len(values) + 1):
            print(f"({row},{other})", "left", column, value, sep="\t")
            print(f"({other},{column})", "right", row, value, sep="\t")
