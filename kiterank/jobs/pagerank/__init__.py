"""The `pagerank` task."""

from __future__ import annotations

from kiterank import progress
from kiterank.jobs.pagerank import blocks, lines
from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.jobs.stages import run_stages
from kiterank.options import GraphOptions, RankOptions, RunOptions, ViewOptions
from kiterank.runner.run import open_run


def rank_pages(
    path: str, graph: GraphOptions, rank: RankOptions, view: ViewOptions, options: RunOptions
) -> None:
    with open_run(options, [path]) as run:
        job = PageRankJob(run, path, graph, rank, view)
        progress.say(f"reading {job.graph.input.name} as {job.graph.description}")
        records = max(job.graph.about_links, job.graph.about_lines)
        run_stages(run, records, lambda: lines.pipeline(job), lambda: blocks.pipeline(job))
        if not run.dry:
            progress.say(job.summary())
