"""How much memory a partition of a graph needs. The Master plans by it, and a reducer checks the plan by it."""

from __future__ import annotations

MB = 1 << 20
# Python, NumPy, the buffers of its pipes and the temporary arrays of one batch.
BASE = 90 * MB
# In MB, for a script that is run by hand; the Master always says how much a script may use.
DEFAULT_MEMORY = 700


def partition_bytes(
    pages: float, name_bytes: float, links: float, weighted: bool, merge: bool, partitions: int
) -> int:
    """The most that any step holds for one partition. `name_bytes` is the padded size of all its names."""
    # Links are sorted one block at a time, and there is a block for each partition.
    sorting = (8 + 8 * weighted + 20 * merge) / partitions
    per_link = 9 + 36 * weighted + sorting
    iterating = int(BASE + 70 * pages + 1.5 * name_bytes + per_link * links)
    return max(iterating, gathering_bytes(pages, name_bytes, links, weighted, 0))


def gathering_bytes(pages: float, name_bytes: float, links: float, weighted: bool, unplaced: int) -> int:
    """What reading a partition takes. At its end the names stand both in their table and in a list."""
    return int(BASE + 50 * pages + 2.25 * name_bytes + (8 + 8 * weighted) * links + 4 * unplaced)


def printing_bytes(pages: float, name_bytes: float, format: str) -> int:
    """What sorting and printing take, at worst: when all ranks are equal."""
    return int(
        BASE + (150 if format == "nodes" else 110) * pages + (4 if format == "nodes" else 2) * name_bytes
    )
