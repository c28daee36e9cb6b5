"""A mapper: each word with a 1."""

import sys

for line in sys.stdin:
    for word in line.split():
        print(f"{word}\t1")
    print("reporter:counter:Words,lines,1", file=sys.stderr)
