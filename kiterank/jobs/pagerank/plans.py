"""Choosing a plan for the `blocks` stages: how many partitions to use, and where to iterate."""

from __future__ import annotations

from kiterank.jobs.estimates import Iterations
from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.progress import counted
from kitestream.arrays.sizing import BASE, MB
from kitestream.mapreduce import InputError
from kitestream.pagerank.sizing import Sizing, printing_bytes, streaming_bytes

MOST_PARTITIONS = 50_000
# The head of a shuffled edge list cannot show how few pages there are. Guessing low costs at most one job.
FEWEST_LINKS_PER_PAGE = 8
MOST_IDS = 1 << 32  # Within one task, a page's id has 32 bits.
MEAN_PADDING = 4  # In bytes. Names are padded to whole words of 8.
GROWTH_MARGIN = 1.1  # Partitions are not exactly equal in size.


class Planner:
    """Decides from the numbers of pages and links. Those are estimates until the first job has counted them."""

    def __init__(self, job: PageRankJob) -> None:
        graph = job.graph
        self.job, self.options, self.resources = job, job.options, job.resources
        self.memory = job.resources.memory * MB
        self.weighted, self.merge = graph.weighted, bool(job.merge)
        self.may_be_whole = self.options.plan == "auto" and not job.groups
        # With groups, --reducers is the number of tasks that share those, unless one task is to stream the graph.
        shares_groups = job.groups and self.options.plan == "auto"
        self.asked_partitions = None if shares_groups else self.options.reducers
        self.links = graph.about_links
        if graph.market:
            self.pages = graph.market.rows
        else:
            self.pages = min(graph.about_lines, self.links // FEWEST_LINKS_PER_PAGE)
        self.name_bytes = self.pages * (graph.name_length + MEAN_PADDING)
        self.partitions = self.asked_partitions or self.fewest_partitions()

    def fewest_partitions(self) -> int:
        return next(filter(self.fits, range(1, MOST_PARTITIONS)), MOST_PARTITIONS)

    def fits(self, partitions: int) -> bool:
        share = self.pages / partitions, self.name_bytes / partitions, self.links / partitions
        return Sizing(partitions, self.weighted, self.merge).needs(*share) <= self.memory

    def grow(self, needed: int) -> None:
        """Take more partitions, now that they have said how many MB they need in all."""
        # Both figures leave out what a script needs before it holds any data.
        room_per_task = (self.memory - BASE) // MB
        needed_for_data = needed - self.partitions * BASE // MB
        more = max(self.partitions + 1, 1 + int(GROWTH_MARGIN * needed_for_data / room_per_task))
        if self.asked_partitions:
            advice = f"give about --reducers {more}, or more memory, or leave --reducers out"
            cause = f"does not fit --reducers {self.partitions} at this --memory; {advice}"
            raise InputError(cause, self.job.graph.input.name)
        self.partitions = min(more, MOST_PARTITIONS)

    @property
    def iterations(self) -> Iterations:
        return Iterations(self.job.likely_updates, self.pages, self.links, self.weighted)

    @property
    def is_brief(self) -> bool:
        """True if one job can make all updates and no step is to be kept. The task that iterates may then print."""
        return not self.options.work and self.iterations.fit_one_job

    @property
    def is_whole(self) -> bool:
        return self.partitions == 1 and self.is_brief and self.may_be_whole

    @property
    def rank_bytes(self) -> int:
        return streaming_bytes(self.pages, bool(self.job.personalized))

    @property
    def ranks_fit(self) -> bool:
        return self.pages < MOST_IDS and self.rank_bytes <= self.memory

    @property
    def is_streamed(self) -> bool:
        """True if one task is to iterate. Unless --plan decides, the ranks must fit it, and it must be faster."""
        if self.options.plan == "partitioned":
            return False
        if self.options.plan == "streamed" or not self.ranks_fit:
            return self.ranks_fit
        speed = self.resources.speed
        streamed = self.iterations.seconds_if_streamed(speed)
        partitioned = self.iterations.seconds_if_partitioned(speed, self.partitions)
        return streamed < partitioned

    def bytes_to_print(self, pages: int) -> int:
        return printing_bytes(pages, self.name_bytes * pages / max(self.pages, 1), self.job.format)

    @property
    def prints_at_once(self) -> bool:
        return self.is_brief and self.bytes_to_print(self.pages) <= self.memory

    @property
    def room(self) -> int:
        """The MB that the streaming task has to spare for arrays that would otherwise go to its disk."""
        printing = self.bytes_to_print(self.pages) if self.prints_at_once else 0
        held = max(printing, streaming_bytes(self.pages, True))
        sorting = Sizing(1, self.weighted, self.merge).needs(0, 0, self.links) - BASE
        return max(0, self.memory - held - sorting) // MB

    def parts(self, top: int | None) -> int:
        """Return how many reducers the result needs."""
        # With --top, a reducer holds up to twice as many.
        held_pages = min(self.pages, 2 * top) if top else self.pages
        parts = 1 + (self.bytes_to_print(held_pages) - BASE) // (self.memory - BASE)
        if parts > 1 and top:
            raise InputError(f"--top {top}: too many for one task; raise --memory, or leave --top out")
        if parts == 1:
            return 1
        return max(parts + parts // 4, self.partitions)  # A quarter more, since the cuts come from a sample.

    @property
    def packed_bytes(self) -> int:
        """The size of the graph as ids, which is that of the first job's output."""
        return round(self.links * (16 if self.weighted else 8) + self.name_bytes)

    @property
    def jobs(self) -> int | None:
        """How many jobs the plan has, without that for --pages. None if that depends on the iterations."""
        if self.is_whole:
            return 1
        if self.job.page_to_explain or self.job.groups or (self.is_streamed and self.prints_at_once):
            return 2
        if self.is_streamed:
            return 4 if self.iterations.fit_one_job else None
        return None if self.options.tolerance else 4 + self.job.updates + int(self.options.unseen)

    def __str__(self) -> str:
        jobs = counted(self.jobs, "job") if self.jobs else "4 jobs or more"
        plan = f"{counted(self.partitions, 'partition')}, {jobs}"
        if self.is_whole:
            return plan
        return f"{plan}: {'one task iterates' if self.is_streamed else 'one for each iteration'}"
