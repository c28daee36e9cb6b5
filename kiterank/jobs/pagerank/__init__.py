"""The `pagerank` task."""

from __future__ import annotations

from kiterank import progress
from kiterank.jobs.pagerank import blocks, lines
from kiterank.jobs.pagerank.job import Ranking
from kiterank.jobs.stages import run_in_grain
from kiterank.options import GraphOptions, RankOptions, RunOptions, ViewOptions
from kiterank.runner.run import open_run


def rank_pages(
    path: str, graph: GraphOptions, rank: RankOptions, view: ViewOptions, options: RunOptions
) -> None:
    with open_run(options, [path]) as run:
        ranking = Ranking(run, path, graph, rank, view)
        progress.say(f"reading {ranking.graph.input.name} as {ranking.graph.description}")
        records = max(ranking.graph.about_links, ranking.graph.about_lines)
        run_in_grain(run, records, lambda: lines.pipeline(ranking), lambda: blocks.pipeline(ranking))
        if not run.dry:
            progress.say(ranking.summary())
