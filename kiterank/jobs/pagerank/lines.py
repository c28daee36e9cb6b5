"""PageRank in the `lines` grain: build, one job for each iteration, view."""

from __future__ import annotations

from kiterank.jobs.pagerank.job import Ranking
from kiterank.runner.steps import Pipeline, Script, Step
from kitestream.pagerank.rule import scale_for


def pipeline(ranking: Ranking) -> Pipeline:
    size = ranking.graph.input.size
    reducers = ranking.run.engine.reducers_for(size)
    notes = yield Step(
        "Data0",
        Script("pagerank_build_mapper.py", **ranking.reading),
        Script("pagerank_build_reducer.py", **ranking.rule, merge=ranking.merge),
        reducers=reducers,
        files=ranking.files,
        smallest_split=ranking.graph.smallest_split,
        size=size,
    )
    ranking.accept_input(notes)
    ranking.accept_graph(notes)
    ranking.pages = notes["pages"]
    pages = ranking.if_probability(ranking.pages)
    scale = ranking.preferred and scale_for(ranking.rank.convention, ranking.preferred)
    data = "Data0"
    for number in range(1, ranking.updates + 1):
        before, data = data, f"Data{number}"
        dangling = ranking.if_probability(notes["dangling"])
        notes = yield Step(
            data,
            Script("pagerank_iterate_mapper.py", scale=scale),
            Script("pagerank_iterate_reducer.py", **ranking.rule, pages=pages, dangling=dangling),
            reducers=reducers,
            folders=(before,),
            last_use=(before,),
            size=size,
        )
        ranking.accept_pages(data, notes)
        if ranking.is_settled(notes, number):
            break
    view = {"format": ranking.format, "top": ranking.top}
    divided = {} if ranking.preferred else {"convention": ranking.convention, "pages": pages}
    notes = yield Step(
        "Result",
        Script("pagerank_view_mapper.py", **view, **divided),
        Script("pagerank_view_reducer.py", **view),
        folders=(data,),
        size=size,
        final=True,
    )
    ranking.accept_pages("Result", notes)
