"""PageRank."""

from __future__ import annotations

from typing import IO

from kiterank import progress
from kiterank.jobs.pagerank import blocks, lines
from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.jobs.stages import run_stages
from kiterank.options import PageRankOptions
from kiterank.runner.opening import open_run
from kiterank.runner.run import Summary
from kiterank.storage.inputs import Given, InMemory


def rank_pages(
    graph: Given,
    options: PageRankOptions,
    stream: IO[bytes],
    personalization: InMemory | None = None,
    history: bool = False,
) -> Summary:
    """With `history` or --summary, `changes` has every iteration's. That can cost time, so otherwise it may not."""
    with open_run(options, [graph], stream) as run:
        job = PageRankJob(graph, personalization or options.personalize, options, run)
        job.wants_history = history or bool(options.summary)
        progress.say(f"reading {job.graph.input.name} as {job.graph.description}: {job.graph.first_links}")
        if listed := job.graph.page_list:
            progress.say(f"reading {listed.input.name} as {listed.description}")
        records = max(job.graph.about_links, job.graph.about_lines, listed.about_lines if listed else 0)
        stages = run_stages(run, records, lines.pipeline(job), blocks.pipeline(job))
        return run.finish(job.facts() | {"stages": stages})
