"""The `pagerank` task."""

from __future__ import annotations

from kiterank import pagerank_blocks, pagerank_lines, progress
from kiterank.grain import run_in_grain
from kiterank.options import GraphOptions, RankOptions, RunOptions, ViewOptions
from kiterank.ranking import Ranking
from kiterank.run import open_run


def rank_pages(
    path: str, graph: GraphOptions, rank: RankOptions, view: ViewOptions, options: RunOptions
) -> None:
    with open_run(options, [path]) as run:
        ranking = Ranking(run, path, graph, rank, view)
        progress.say(f"reading {ranking.graph.input.name} as {ranking.graph.description}")
        records = max(ranking.graph.about_links, ranking.graph.about_lines)
        run_in_grain(
            run, records, lambda: pagerank_lines.pipeline(ranking), lambda: pagerank_blocks.pipeline(ranking)
        )
        if not run.dry:
            progress.say(ranking.summary())
