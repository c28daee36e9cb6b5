"""PageRank in the `blocks` stages. plans.py chooses among three plans, which have these steps:

whole         Whole
streamed      Names, Iterate1 and more for a long run, Ranks, Result;  or only Names and Result
partitioned   Names, Links, Round1 to RoundN, Ranks, Result
"""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from functools import partial
from itertools import count

from kiterank import progress
from kiterank.jobs.pagerank import plans
from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.jobs.pagerank.printing import PRINTING_JOBS, forward, print_result
from kiterank.runner.steps import Pipeline, Script, Step
from kitestream.mapreduce import InputError
from kitestream.pagerank.explanation import Arithmetic, InLink
from kitestream.runtime.counters import Counters

MOST_ATTEMPTS = 4  # At the first job, each with more partitions than the last.
TABLE_READER_MB = 100  # For pyarrow and its buffers.
# The most copies of the packed graph that a run has on disk at once.
COPIES_IN_ONE_JOB = 1
COPIES_IN_SEVERAL_JOBS = 3.5
# A generator of steps that returns the names of those whose output still exists. The last of them has the ranks.
IterationSteps = Generator[Step, Counters, tuple[str, ...]]


def pipeline(job: PageRankJob) -> Pipeline:
    stages = BlockStages(job)
    plan = stages.plan
    counters = yield from stages.read_input()
    if plan.is_whole:
        job.take_graph(counters)
        job.take_updates(counters)
        job.check_only(counters)
        return
    stages.plan_again(counters)
    if plan.is_streamed and plan.prints_at_once:
        reducer = stages.streaming_reducer(**stages.stop_options(), **stages.view_options(), room=plan.room)
        job.check_only((yield from stages.stream_and_print(reducer)))
        return
    if plan.is_streamed:
        remaining = yield from stages.iterate_streamed()
    else:
        remaining = yield from stages.iterate_partitioned()
    yield from print_result(job, plan, stages.step, stages.step_name("Names"), remaining)


def explain_pipeline(job: PageRankJob) -> Pipeline:
    """Yield the step Names, and then one whose single task iterates and prints a page's arithmetic."""
    stages = BlockStages(job)
    stages.plan.may_be_whole = False
    counters = yield from stages.read_input()
    stages.take_counts(counters)
    stages.require_ranks_to_fit("explain iterates in one task")
    reducer = stages.streaming_reducer(
        "blocks/pagerank_block_explain_reducer.py",
        **stages.stop_options(),
        page=job.page_to_explain.hex(),
        idle=job.idle_iterations or None,
        top=job.options.top,
        room=stages.plan.room,
    )
    counters = yield from stages.stream_and_print(reducer)
    for fields in counters.sorted_messages("arithmetic"):
        arithmetic = Arithmetic(*fields)
        job.explained = arithmetic._replace(in_links=[InLink(*link) for link in arithmetic.in_links])


class BlockStages:
    """Makes the steps of the three plans."""

    def __init__(self, job: PageRankJob) -> None:
        self.job, self.graph, self.options = job, job.graph, job.options
        self.plan = plans.Planner(job)
        self.link_options = {"weighted": job.graph.weighted, "merge": bool(job.merge)}
        self.step = partial(Step, any_order=True, size=job.graph.input.size, libraries=("numpy",))

    def step_name(self, name: str) -> str:
        """Add the number of partitions. A work folder may hold steps for several, and they must not be mixed."""
        return f"{name}-of-{self.plan.partitions}"

    def read_input(self) -> Generator[Step, Counters, Counters]:
        """Yield the steps that read the user's files, and return the counters of the one that read the graph."""
        job, plan = self.job, self.plan
        job.resources.require_disk(
            plan.packed_bytes, COPIES_IN_ONE_JOB if plan.is_whole else COPIES_IN_SEVERAL_JOBS
        )
        yield from job.read_pages(plan.jobs)
        counters = yield from self.read_graph()
        job.pages = counters["pages"]
        job.take_start(counters)
        return counters

    def read_graph(self) -> Generator[Step, Counters, Counters]:
        """Yield the first job, and yield it again with more partitions for as long as one of them does not fit."""
        failed: tuple[str, ...] = ()
        for _ in range(MOST_ATTEMPTS):
            step = replace(self.first_step(), last_use=failed).reading(self.graph.input)
            counters = yield step
            if not counters["too_large"]:
                return counters
            self.plan.grow(counters["needed"])
            failed = (step.name,)
        cause = f"one page has too many links for --memory {self.options.memory}; raise it"
        raise InputError(cause, self.graph.input.name)

    def first_step(self) -> Step:
        job, partitions, memory = self.job, self.plan.partitions, self.job.resources.memory
        mapper_memory = memory - (TABLE_READER_MB if self.graph.input.table else 0)
        mapper = job.reading_mapper(
            "pagerank_block_read_mapper.py", partitions=partitions, memory=mapper_memory
        )
        # Otherwise the plan may still change, and `plan_again` announces it.
        is_plan_final = self.plan.is_whole or (
            self.options.dry_run and not (job.page_to_explain or job.groups)
        )
        step = partial(
            self.step,
            files=job.personalization_files + job.start_files,
            folders=job.page_list_steps,
            smallest_split=self.graph.smallest_split,
            remark=str(self.plan) if is_plan_final else "",
            check=self.check_first_step,
        )
        if self.plan.is_whole:
            reducer = Script(
                "pagerank_block_whole_reducer.py",
                **job.update_options,
                start=job.start,
                **self.stop_options(),
                **self.link_options,
                **self.view_options(),
                memory=memory,
            )
            return step("Whole", mapper, reducer, final=True, doing="ranking the pages")
        reducer = Script(
            "blocks/pagerank_block_names_reducer.py",
            **self.link_options,
            partitions=partitions,
            memory=memory,
        )
        later_jobs = self.plan.jobs and self.plan.jobs - 1
        return step(
            self.step_name("Names"),
            mapper,
            reducer,
            reducers=partitions,
            doing="numbering the pages",
            later_jobs=later_jobs,
        )

    def check_first_step(self, counters: Counters) -> None:
        if not counters["too_large"]:
            self.job.check_input(counters)

    def take_counts(self, counters: Counters) -> None:
        """Replace the plan's estimates by what the first job counted."""
        plan = self.plan
        plan.may_be_whole = False
        if not self.options.dry_run:
            plan.pages = counters["pages"]
            plan.links = counters["links"]
            plan.name_bytes = counters["name_bytes"]

    def plan_again(self, counters: Counters) -> None:
        """Settle the plan by what the first job counted, and announce it."""
        self.take_counts(counters)
        if self.options.plan == "streamed":
            self.require_ranks_to_fit("--plan streamed")
        if self.options.verbose and not self.options.dry_run:
            progress.say(str(self.plan))

    def require_ranks_to_fit(self, why: str) -> None:
        if not self.plan.ranks_fit and not self.options.dry_run:
            cause = f"the ranks take {self.plan.rank_bytes >> 20} MB, and a script has {self.job.resources.memory}"
            raise InputError(f"{why}: {cause}; raise --memory")

    def stop_options(self) -> dict[str, object]:
        """Return the options that tell a reducer when to stop iterating."""
        return {
            "updates": self.job.updates - self.job.updates_made,
            "tolerance": self.options.tolerance,
            # A kept step must show where any other tolerance would have stopped it, so --work needs the history.
            "history": self.job.wants_history or bool(self.options.work),
        }

    def view_options(self) -> dict[str, object]:
        return {
            "format": self.job.format,
            "top": self.options.top,
            "only": self.job.only,
            "unseen": self.options.unseen,
        }

    def streaming_reducer(
        self, script: str = "blocks/pagerank_block_stream_reducer.py", /, **more_options: object
    ) -> Script:
        job = self.job
        return Script(
            script,
            partitions=self.plan.partitions,
            **job.update_options,
            start=job.start,
            merge=bool(job.merge),
            **more_options,
        )

    def stream_and_print(self, reducer: Script) -> Generator[Step, Counters, Counters]:
        """Yield one step that both iterates and prints, and return its counters."""
        mapper = forward("names", "pages", "sources", "targets")
        doing = "ranking and explaining" if self.job.page_to_explain else "ranking and sorting"
        counters = yield self.step(
            "Result", mapper, reducer, folders=(self.step_name("Names"),), final=True, doing=doing
        )
        self.job.take_graph(counters)
        self.job.take_updates(counters)
        return counters

    def iterate_streamed(self) -> IterationSteps:
        """Yield steps in which one task iterates for a limited time, until the ranks are done."""
        job, names = self.job, self.step_name("Names")
        mapper = forward("pages", "sources", "targets", "ranks")
        previous: tuple[str, ...] = ()
        for number in count(1):
            seconds = None if self.options.dry_run else self.plan.iterations.seconds_per_job
            reducer = self.streaming_reducer().with_limits(
                **self.stop_options(), seconds=seconds, room=self.plan.room
            )
            name = self.step_name(f"Iterate{number}")
            counters = yield self.step(
                name,
                mapper,
                reducer,
                folders=(names, *previous),
                last_use=previous,
                can_reuse=job.can_reuse,
                doing=f"iterating on from {job.next_iteration}" if previous else "iterating",
                later_jobs=PRINTING_JOBS if self.plan.iterations.fit_one_job else None,
            )
            job.take_graph(counters)
            job.take_updates(counters)
            previous = (name,)
            if job.may_stop or job.updates_made == job.updates or self.options.dry_run:
                break
        return previous

    def iterate_partitioned(self) -> IterationSteps:
        """Yield the step Links, and then one step for each iteration."""
        job, partitions = self.job, self.plan.partitions
        names, links = self.step_name("Names"), self.step_name("Links")
        later_jobs = PRINTING_JOBS + int(self.options.unseen)
        start_options = {"start": job.start, "pages": job.pages} if job.start else {}
        reducer = Script(
            "blocks/pagerank_block_links_reducer.py",
            partitions=partitions,
            **job.rule_options,
            **start_options,
            **self.link_options,
        )
        counters = yield self.step(
            links,
            forward("targets"),
            reducer,
            reducers=partitions,
            folders=(names,),
            side=names,
            doing="sorting the links",
            later_jobs=job.jobs_to_come(later_jobs),
        )
        job.take_graph(counters)

        previous = links
        while not job.may_stop and job.updates_made < job.updates:
            name = self.step_name(f"Round{job.updates_made + 1}")
            reducer = Script(
                "blocks/pagerank_block_iterate_reducer.py",
                partitions=partitions,
                **job.update_options,
                **job.spreading_options(counters),
                weighted=self.graph.weighted,
            )
            counters = yield self.step(
                name,
                forward("ranks", "sums"),
                reducer,
                reducers=partitions,
                folders=(previous,),
                side=links,
                last_use=() if previous == links else (previous,),  # Every round reads Links from the side.
                check=job.check_pages,
                repeats_until=job.stopping_rule,
                doing=job.next_iteration,
                later_jobs=job.jobs_to_come(later_jobs - 1),
            )
            job.take_update(counters)
            previous = name
        return links, previous
