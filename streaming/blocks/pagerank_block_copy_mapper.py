#!/usr/bin/env python3
"""Send all of the partitions' messages to every reducer.

In:  key <TAB> part of a message
Out: reducer <TAB> the same part, once for each of the --reducers
"""

import find_kitestream  # noqa: F401
from kitestream.mapreduce import keys_for, output, run
from kitestream.stages.messages import input_lines


def main(reducers: int = 1) -> None:
    keys = keys_for(reducers)
    for line in input_lines():
        after_the_key = memoryview(line)[line.index(b"\t") :]
        for key in keys:
            output.write(key)
            output.write(after_the_key)


if __name__ == "__main__":
    run(main)
