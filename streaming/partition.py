#!/usr/bin/env python3
"""Deal a mapper's records out to the reducers, as Hadoop does.

In:  key <TAB> value
Out: the same lines, in the files PREFIX.0, PREFIX.1, ...
"""

import sys
from contextlib import ExitStack

from records.partitioner import partition
from records.protocol import run


def main(reducers: int = 1, prefix: str = "map") -> None:
    with ExitStack() as stack:
        files = [stack.enter_context(open(f"{prefix}.{number}", "wb")) for number in range(reducers)]
        last_key, file = None, files[0]
        for line in open(sys.stdin.fileno(), "rb", buffering=1 << 20):  # noqa: SIM115
            key = line[: line.find(b"\t")]
            if key != last_key:
                last_key, file = key, files[partition(key, reducers)]
            file.write(line)


if __name__ == "__main__":
    run(main)
