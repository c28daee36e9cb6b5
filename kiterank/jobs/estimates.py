"""About how many seconds each way of doing a job would take. These choose between ways, and change no result.

The figures are rough ones, from docs/benchmarks.md.
"""

from math import ceil
from typing import NamedTuple

from kiterank.runner.steps import Speed

# What a job of the `lines` stages spends on a record, and on a byte. On a small input, `blocks` spend next to none.
SECONDS_PER_RECORD, SECONDS_PER_BYTE = 1.5e-6, 2e-8
# What a job of the `blocks` stages spends on imports, in a mapper and then in a reducer.
SECONDS_FOR_NUMPY, SECONDS_FOR_NUMPY_AND_SCIPY = 0.2, 0.35
# What the `blocks` stages spend on one link, on one core.
SECONDS_IN_ONE_TASK = 5e-9  # For an update, if one task makes them all.
SECONDS_IN_A_BLOCK = 1e-9  # For an update of one group, among a block of them.
SECONDS_AS_A_JOB = 60e-9  # For an update that is a job of its own.
SECONDS_TO_LOAD = 60e-9  # To shuffle and sort it, before the first update.
SLOWER_WITH_WEIGHTS = 4
# How long one job goes on iterating, so that a lost task costs little.
SECONDS_PER_JOB = 600


class Effort(NamedTuple):
    """The size of a computation, for choosing the kind of stage."""

    records: int  # How many a job of the `lines` stages shuffles.
    size: int  # Their bytes.
    lines_jobs: int
    blocks_jobs: int
    import_seconds: float

    def seconds_in_lines(self, speed: Speed) -> float:
        work = self.records * SECONDS_PER_RECORD + self.size * SECONDS_PER_BYTE
        return self.lines_jobs * (speed.job_seconds + work)

    def seconds_in_blocks(self, speed: Speed) -> float:
        return self.blocks_jobs * (speed.job_seconds + self.import_seconds)


class Iterations(NamedTuple):
    """PageRank's updates in the `blocks` stages."""

    updates: int
    pages: int
    links: int
    weighted: bool

    def seconds_at(self, seconds_per_link: float) -> float:
        slowdown = SLOWER_WITH_WEIGHTS if self.weighted else 1
        return self.updates * (self.links + self.pages) * seconds_per_link * slowdown

    @property
    def seconds_to_load(self) -> float:
        return self.links * SECONDS_TO_LOAD

    @property
    def fit_one_job(self) -> bool:
        return self.seconds_at(SECONDS_IN_ONE_TASK) < SECONDS_PER_JOB

    @property
    def seconds_per_job(self) -> float:
        """How long a job of the streamed plan iterates. Each loads the links anew, which must stay worth it."""
        return max(SECONDS_PER_JOB, 2 * self.seconds_to_load)

    def seconds_if_streamed(self, speed: Speed) -> float:
        iterating = self.seconds_at(SECONDS_IN_ONE_TASK)
        jobs = max(1, ceil(iterating / self.seconds_per_job))
        return iterating + jobs * (speed.job_seconds + self.seconds_to_load)

    def seconds_if_partitioned(self, speed: Speed, partitions: int) -> float:
        tasks_at_once = min(partitions, speed.cores or partitions)
        work = self.seconds_at(SECONDS_AS_A_JOB) + self.seconds_to_load
        return work / tasks_at_once + (self.updates + 2) * speed.job_seconds
