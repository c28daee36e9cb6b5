"""PageRank in the `blocks` stages: one job if the graph fits one task, and otherwise one for each iteration."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from functools import partial
from pathlib import Path

from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.runner.steps import WHOLE_FILES, Pipeline, Script, Step
from kitestream.arrays.sizing import BASE, MB
from kitestream.mapreduce import InputError
from kitestream.pagerank.sizing import Sizing, printing_bytes
from kitestream.runtime.counters import Counters

MOST_PARTITIONS = 50_000
MOST_PLANS = 4
# The head of a shuffled edge list cannot show how few pages there are. Guessing low costs at most one job.
FEWEST_LINKS_PER_PAGE = 8
TABLE_READER = 100  # The MB for pyarrow and its buffers.
FORWARD = Script("pagerank_block_forward_mapper.py")


def pipeline(job: PageRankJob) -> Pipeline:
    plan = Plan(job)
    yield from job.read_pages()
    counters = yield from plan.read()
    job.pages = counters["pages"]
    if plan.partitions > 1:
        yield from plan.rounds(counters["name_bytes"])
        return
    job.take_graph(counters)
    if counters["updates"]:
        for history in counters.told("changes"):
            job.changes += history[:-1]
        job.take_update(counters, counters["updates"])


class Plan:
    def __init__(self, job: PageRankJob) -> None:
        self.job, self.graph, self.options = job, job.graph, job.options
        self.memory = job.resources.memory
        self.links = {"weighted": job.graph.weighted, "merge": bool(job.merge)}
        self.step = partial(Step, one_key_each=True, size=job.graph.input.size, libraries=("numpy",))
        fitting = filter(self.fits, range(1, MOST_PARTITIONS))
        self.partitions = job.options.reducers or next(fitting, MOST_PARTITIONS)

    def fits(self, partitions: int) -> bool:
        graph = self.graph
        pages = min(graph.about_lines, graph.about_links / FEWEST_LINKS_PER_PAGE)
        pages = (graph.market.rows if graph.market else pages) / partitions
        sizing = Sizing(partitions, graph.weighted, bool(self.job.merge))
        needed = sizing.needs(pages, pages * (graph.name_length + 4), graph.about_links / partitions)
        return needed <= self.memory * MB

    def named(self, name: str) -> str:
        """A work folder may hold steps for several numbers of partitions, which must not be mixed."""
        return f"{name}-of-{self.partitions}"

    def read(self) -> Generator[Step, Counters, Counters]:
        """The first job, again with more partitions if one turns out not to fit."""
        name = self.graph.input.name
        failed: tuple[str, ...] = ()
        for _ in range(MOST_PLANS):
            step = replace(self.first_step(), last_use=failed).reading(self.graph.input)
            counters = yield step
            if not counters["too_large"]:
                return counters
            needed = counters["needed"] - self.partitions * BASE // MB
            more = max(self.partitions + 1, 1 + int(1.1 * needed / (self.memory - BASE // MB)))
            if self.options.reducers:
                advice = f"give about --reducers {more}, or more memory, or leave --reducers out"
                raise InputError(
                    f"does not fit --reducers {self.partitions} at this --memory; {advice}", name
                )
            self.partitions, failed = min(more, MOST_PARTITIONS), (step.name,)
        raise InputError(f"one page has too many links for --memory {self.options.memory}; raise it", name)

    def first_step(self) -> Step:
        job, tolerance = self.job, self.options.tolerance
        sizes = {"partitions": self.partitions, "memory": self.memory}
        room = self.memory - (TABLE_READER if self.graph.input.table else 0)
        mapper = Script(
            "pagerank_block_read_mapper.py", **job.reading, partitions=self.partitions, memory=room
        )
        step = partial(
            self.step,
            files=job.files,
            folders=job.named,
            smallest_split=self.graph.smallest_split,
            check=self.check,
        )
        if self.partitions == 1:
            view = {"format": job.format, "top": self.options.top, "memory": self.memory}
            rounds = {"updates": job.updates, "tolerance": tolerance, "history": job.wants_history}
            reducer = Script("pagerank_block_whole_reducer.py", **job.rule, **rounds, **self.links, **view)
            remark = "1 partition, 1 job" + (", so --work keeps nothing" if self.options.work else "")
            return step("Whole", mapper, reducer, final=True, remark=remark)
        jobs = f"up to {4 + job.updates}" if tolerance else 3 + max(job.updates, 1)
        remark = f"{self.partitions} partitions, {jobs} jobs"
        reading = {"personalized": job.personalized, **self.links, **sizes}
        reducer = Script("pagerank_block_names_reducer.py", **reading)
        return step(self.named("Names"), mapper, reducer, reducers=self.partitions, remark=remark)

    def check(self, counters: Counters) -> None:
        if not counters["too_large"]:
            self.job.check_input(counters)

    def parts(self, name_bytes: int, top: int | None) -> int:
        """How many reducers the result needs."""
        pages = self.job.pages
        held = min(pages, 2 * top) if top else pages
        needed = printing_bytes(held, name_bytes * held / max(pages, 1), self.job.format) - BASE
        parts = 1 + needed // (self.memory * MB - BASE)
        if parts > 1 and top:
            raise InputError(f"--top {top}: too many for one task; raise --memory, or leave --top out")
        return max(parts + parts // 4, self.partitions) if parts > 1 else 1

    def rounds(self, name_bytes: int) -> Pipeline:
        job, names, links = self.job, self.named("Names"), self.named("Links")
        top = None if 0 < job.pages <= (self.options.top or 0) else self.options.top
        parts = self.parts(name_bytes, top)
        shared = {"partitions": self.partitions, **job.rule}
        step = partial(self.step, mapper=FORWARD, reducers=self.partitions, check=job.check_pages)
        reducer = Script("pagerank_block_links_reducer.py", **shared, **self.links)
        counters = yield step(links, reducer=reducer, folders=(names,), side=names, check=None)
        job.take_graph(counters)

        def iterating(**view: object) -> Script:
            pages, dangling = job.if_probability(job.pages), job.if_probability(counters["dangling"])
            known = {"pages": pages, "dangling": dangling, "weighted": self.graph.weighted}
            return Script("pagerank_block_iterate_reducer.py", **shared, **known, **view)

        # The last job also adds the names. With a tolerance, which one that is shows only afterwards.
        before, done = links, 0
        spent: tuple[str, ...]
        while not job.may_stop and done < job.updates - (0 if self.options.tolerance else 1):
            done += 1
            name, spent = self.named(f"Round{done}"), () if before == links else (before,)
            more = partial(step, folders=(before,), side=links, last_use=spent, repeats_until=job.until)
            counters, before = (yield more(name, reducer=iterating())), name
            job.take_update(counters, done)
        idle = job.may_stop or not job.updates
        name = self.named(f"Ranks{done if idle else done + 1}")
        reducer = iterating(last=True, no_update=idle, format=job.format, top=top, parts=parts)
        spent = before, names, links
        counters = yield step(name, reducer=reducer, folders=(before,), side=names, last_use=spent)
        if not idle:
            job.take_update(counters, done + 1)

        cuts = Path(job.resources.scratch, "cuts")
        cuts.write_text("".join(f"{line}\n" for (line,) in counters.told("cut")))
        ship = {"cuts": str(cuts)} if parts > 1 else {}
        mapper = Script("pagerank_block_view_mapper.py", format=job.format, parts=parts, cuts="".join(ship))
        reducer = Script("pagerank_block_view_reducer.py", format=job.format, top=top)
        last = self.step("Result", mapper, reducer, reducers=parts, folders=(name,), ship=ship, final=True)
        yield replace(last, smallest_split=WHOLE_FILES, check=None if top else job.check_pages)
