"""How many tasks a step gets, on the engines where that is ours to choose."""

from __future__ import annotations

import os

from kiterank.runner.steps import Step
from kitestream.runtime.splits import Split, cut

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Below this a second mapper costs more to start than it saves.
SMALLEST_SPLIT = 256 << 10
LARGEST_SPLIT = 1 << 30


def splits_for(step: Step, inputs: list[tuple[str, int]], asked: int | None, cores: int) -> list[Split]:
    """From paths and sizes: about `asked` splits, or else whole rounds of one for each core."""
    total = sum(size for _, size in inputs)
    mappers = asked or cores * (1 + total // (cores * LARGEST_SPLIT))
    return cut(inputs, max(total // mappers, step.smallest_split, 1 if asked else SMALLEST_SPLIT))


def reducers_here(size: int) -> int:
    """On this machine. Partitioning costs a pass in Python, which only a large reduce wins back."""
    return min(CORES, 1 + size // (32 << 20))
