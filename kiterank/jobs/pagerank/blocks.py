"""PageRank in the `blocks` stages: one job if the graph fits one task, and otherwise one for each iteration."""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path
from typing import Any

from kiterank import progress
from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.runner.steps import WHOLE_FILES, Pipeline, Script, Step, script_memory
from kitestream.mapreduce.errors import InputError
from kitestream.pagerank.sizing import BASE, MB, partition_bytes, printing_bytes
from kitestream.runtime.counters import Counters

NUMPY = ("numpy",)
MOST_PARTITIONS = 50_000
MOST_PLANS = 4
# The head of a shuffled edge list cannot show how few pages there are. Guessing low costs at most one job.
FEWEST_LINKS_PER_PAGE = 8


class Plan:
    def __init__(self, job: PageRankJob) -> None:
        self.job = job
        self.graph = graph = job.graph
        self.options = job.run.options
        self.memory = script_memory(self.options.memory)
        self.links = {"weighted": graph.weighted, "merge": bool(job.merge)}
        self.partitions = self.options.reducers or next(
            filter(self.fits, range(1, MOST_PARTITIONS)), MOST_PARTITIONS
        )

    def fits(self, partitions: int) -> bool:
        graph = self.graph
        pages = (
            graph.market.rows
            if graph.market
            else min(graph.about_lines, graph.about_links / FEWEST_LINKS_PER_PAGE)
        )
        share = (
            pages / partitions,
            pages * (graph.name_length + 4) / partitions,
            graph.about_links / partitions,
        )
        return partition_bytes(*share, graph.weighted, bool(self.job.merge), partitions) <= self.memory * MB

    def step(self, name: str, mapper: Script, reducer: Script, **more: Any) -> Step:
        more.setdefault("reducers", self.partitions)
        # A work folder may hold steps for several numbers of partitions, which must not be mixed.
        return Step(
            self.named(name),
            mapper,
            reducer,
            one_key_each=True,
            size=self.graph.input.size,
            libraries=NUMPY,
            **more,
        )

    def named(self, name: str) -> str:
        return name if name in ("Whole", "Result") else f"{name}-of-{self.partitions}"

    def read(self) -> Generator[Step, Counters, Counters]:
        """The first job, again with more partitions if one turns out not to fit."""
        job = self.job
        for _ in range(MOST_PLANS):
            whole = self.partitions == 1
            jobs = "1 job" if whole else f"{'up to ' * bool(job.rank.tolerance)}{self.jobs()} jobs"
            jobs += ", so --work keeps nothing" if whole and self.options.work else ""
            (print if job.run.dry else progress.say)(
                "# " * job.run.dry + f"{progress.counted(self.partitions, 'partition')}, {jobs}"
            )
            sizes = {"partitions": self.partitions, "memory": self.memory}
            if whole:
                view = {"format": job.format, "top": job.top, "memory": self.memory}
                rounds = {"updates": job.updates, "tolerance": job.rank.tolerance}
                reducer = Script(
                    "pagerank_block_whole_reducer.py", **job.rule, **rounds, **self.links, **view
                )
            else:
                reducer = Script(
                    "pagerank_block_names_reducer.py", personalized=job.personalized, **self.links, **sizes
                )
            step = self.step(
                "Whole" if whole else "Names",
                Script("pagerank_block_read_mapper.py", **job.reading, **sizes),
                reducer,
                files=job.files,
                smallest_split=self.graph.smallest_split,
                final=whole,
            )
            counters = yield step
            if not counters["too_large"]:
                return counters
            job.run.engine.drop([step.name])
            needed = counters["needed"] - self.partitions * BASE // MB
            more = max(self.partitions + 1, 1 + int(1.1 * needed / (self.memory - BASE // MB)))
            if self.options.reducers:
                raise InputError(
                    f"{self.graph.input.name}: does not fit --reducers {self.partitions} at this --memory; "
                    f"give about --reducers {more}, or more memory, or leave --reducers out"
                )
            self.partitions = min(more, MOST_PARTITIONS)
        raise InputError(
            f"{self.graph.input.name}: one page has too many links for --memory {self.options.memory}; raise it"
        )

    def jobs(self) -> int:
        return 3 + max(self.job.updates + bool(self.job.rank.tolerance), 1)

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
        job = self.job
        forward = Script("pagerank_block_forward_mapper.py")
        names, links = self.named("Names"), self.named("Links")
        top = job.top if job.run.dry or (job.top or 0) < job.pages else None
        parts = self.parts(name_bytes, top)
        shared = {"partitions": self.partitions, **job.rule}
        reducer = Script("pagerank_block_links_reducer.py", **shared, **self.links)
        counters = yield self.step("Links", forward, reducer, folders=(names,), side=names)
        job.accept_graph(counters)
        before, done, converged = links, 0, False
        while True:
            # With a tolerance, the last iteration is known only afterwards, so one more job adds the names.
            idle = converged or not job.updates
            last = idle or done + 1 == job.updates and not job.rank.tolerance
            done += not idle
            known = {
                "pages": job.if_probability(job.pages),
                "dangling": job.if_probability(counters["dangling"]),
            }
            view = (
                {"last": True, "no_update": idle, "format": job.format, "top": top, "parts": parts}
                if last
                else {}
            )
            step = self.step(
                f"{'Ranks' if last else 'Round'}{done}",
                forward,
                Script(
                    "pagerank_block_iterate_reducer.py",
                    **shared,
                    **known,
                    weighted=self.graph.weighted,
                    **view,
                ),
                folders=(before,),
                side=names if last else links,
                last_use=(before, names, links) if last else (before,) * (before != links),
            )
            counters = yield step
            before = step.name
            job.accept_pages(step.name, counters)
            converged = not idle and job.has_converged(counters, done)
            if last:
                break
        cuts = Path(job.run.scratch, "cuts")
        cuts.write_text("".join(f"{line}\n" for line in counters.told("cut")))
        counters = yield self.step(
            "Result",
            Script(
                "pagerank_block_view_mapper.py", format=job.format, parts=parts, cuts=parts > 1 and "cuts"
            ),
            Script("pagerank_block_view_reducer.py", format=job.format, top=top),
            reducers=parts,
            folders=(before,),
            smallest_split=WHOLE_FILES,
            ship={"cuts": str(cuts)} if parts > 1 else {},
            final=True,
        )
        if not top:
            job.accept_pages("Result", counters)


def pipeline(job: PageRankJob) -> Pipeline:
    plan = Plan(job)
    counters = yield from plan.read()
    job.accept_input(counters)
    job.pages = counters["pages"]
    if plan.partitions > 1:
        yield from plan.rounds(counters["name_bytes"])
        return
    job.accept_graph(counters)
    if counters["updates"]:
        job.has_converged(counters, counters["updates"])
