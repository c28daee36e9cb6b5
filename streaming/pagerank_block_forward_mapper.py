#!/usr/bin/env python3
"""Pass the partitions' messages on to the shuffle.

In:  key <TAB> part of a message
Out: the same, but for what a partition keeps to itself under the key `keep`
"""

import sys

from kitestream.mapreduce import output, run


def main() -> None:
    with open(sys.stdin.fileno(), "rb", buffering=4 << 20) as lines:
        output.writelines(line for line in lines if not line.startswith(b"keep"))


if __name__ == "__main__":
    run(main)
