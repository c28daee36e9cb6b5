"""A reducer that is also a sound combiner."""

import sys
from itertools import groupby

for word, pairs in groupby((line.split("\t") for line in sys.stdin), lambda pair: pair[0]):
    print(f"{word}\t{sum(int(count) for _, count in pairs)}")
