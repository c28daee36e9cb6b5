#!/usr/bin/env python3
"""Pass on the records of earlier steps unchanged, so that the shuffle brings them together.

In:  key <TAB> value
Out: the same
"""

import shutil
import sys

from kitestream.mapreduce import increment, output, run


def main() -> None:
    shutil.copyfileobj(sys.stdin.buffer, output, 1 << 20)
    increment(nonzero=0)  # A reducer without input reports nothing, so its counter starts here.


if __name__ == "__main__":
    run(main)
