"""PageRank for the groups of --personalize-each. It has two steps, however many groups there are.

Names reads the graph, as for any plan of blocks.py. In Result, each task gets all of the graph, and ranks a share of
the groups, a block of them at a time. The links stay on the task's disk if they do not fit its memory.
"""

from __future__ import annotations

from math import ceil
from pathlib import Path

from kiterank.inputs.groups import Groups
from kiterank.jobs.estimates import SECONDS_IN_A_BLOCK
from kiterank.jobs.pagerank.blocks import BlockStages
from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.jobs.pagerank.plans import Planner
from kiterank.progress import counted
from kiterank.runner.steps import Pipeline, Script
from kitestream.arrays.sizing import BASE, MB
from kitestream.mapreduce import InputError
from kitestream.pagerank.outcome import Outcome, joined_outcomes
from kitestream.pagerank.sizing import Sizing, fastest_width, group_bytes

MOST_TASKS = 100  # Unless --reducers asks for more. Each gets a copy of the graph.
SHORTEST_LINE = len("g\tp\t0.0001234567890123\n")


class GroupPlan:
    """How many tasks rank the groups, and how each uses its memory. None of that changes the result."""

    def __init__(self, plan: Planner, groups: Groups) -> None:
        self.plan, self.groups, self.count = plan, groups, len(groups.names)
        # Each partition's links are sorted in turn, before there is any block.
        sorting = Sizing(1, plan.weighted, plan.merge).needs(0, 0, plan.links / plan.partitions) - BASE
        self.width = self.widest_block()
        self.room = max(0, plan.memory - self.bytes_for(self.width) - sorting) // MB
        self.tasks = min(self.wanted_tasks(), self.count)

    def bytes_for(self, width: int) -> int:
        return group_bytes(self.plan.pages, self.plan.name_bytes, self.groups.seeds, width)

    def widest_block(self) -> int:
        widths = range(min(fastest_width(self.plan.pages), self.count), 0, -1)
        width = next((width for width in widths if self.bytes_for(width) <= self.plan.memory), 0)
        if not width and not self.plan.options.dry_run:
            cause = f"one group's ranks and the names take {self.bytes_for(1) // MB} MB"
            raise InputError(
                f"--personalize-each: {cause}, and a script has {self.plan.memory // MB}; raise --memory"
            )
        return width or 1

    def wanted_tasks(self) -> int:
        """A task should rank for at least twice as long as it takes to start and to load its copy of the graph."""
        plan, speed = self.plan, self.plan.resources.speed
        if plan.options.plan == "streamed":
            return 1
        if plan.options.reducers or plan.partitions > 1:
            return plan.options.reducers or 1
        seconds = self.count * plan.iterations.seconds_at(SECONDS_IN_A_BLOCK)
        worth_a_task = 2 * (speed.job_seconds + plan.iterations.seconds_to_load)
        return max(1, min(ceil(seconds / worth_a_task), speed.cores or MOST_TASKS))

    def check_disk(self) -> None:
        """Refuse a result of every page for every group, if the disk plainly could not hold that."""
        options, lines = self.plan.options, self.count * self.plan.pages
        if options.top or options.only:  # How many pages match is not known yet.
            return
        free = self.plan.resources.free_disk(lines * SHORTEST_LINE)
        if free is not None and lines * SHORTEST_LINE > free:
            cause = f"{counted(self.count, 'group')} of {counted(self.plan.pages, 'page')} make up to {lines:,} lines"
            raise InputError(
                f"{cause}, and the free scratch disk holds {free // SHORTEST_LINE:,}; give --top"
            )

    def __str__(self) -> str:
        tasks, partitions = counted(self.tasks, "task"), counted(self.plan.partitions, "partition")
        return f"{partitions}, 2 jobs: {tasks} for the groups, in blocks of {self.width}"


def pipeline(job: PageRankJob, groups: Groups) -> Pipeline:
    stages = BlockStages(job)
    counters = yield from stages.read_input()
    stages.take_counts(counters)
    plan = GroupPlan(stages.plan, groups)
    plan.check_disk()
    if plan.tasks > 1:
        job.resources.require_disk(stages.plan.packed_bytes, 2 * plan.tasks)

    names = Path(job.resources.scratch, "groups")
    names.write_bytes(b"\n".join([*groups.names, b""]))
    reducer = stages.streaming_reducer(
        "blocks/pagerank_block_groups_reducer.py",
        reducers=plan.tasks,
        updates=job.updates,
        tolerance=job.options.tolerance,
        **stages.view_options(),
        width=plan.width,
        room=plan.room,
    )
    counters = yield stages.step(
        "Result",
        Script("blocks/pagerank_block_copy_mapper.py", reducers=plan.tasks),
        reducer,
        reducers=plan.tasks,
        folders=(stages.step_name("Names"),),
        ship={names.name: str(names)},
        size=plan.tasks * stages.plan.packed_bytes,
        libraries=("numpy", "scipy"),
        final=True,
        remark=str(plan),
        doing=f"ranking {counted(plan.count, 'group')}",
    )
    job.take_graph(counters)
    job.check_only(counters)
    if outcomes := [Outcome(*fields) for fields in counters.sorted_messages("groups")]:
        outcome = joined_outcomes(outcomes)
        job.take_outcome(outcome, groups.names[outcome.group])
