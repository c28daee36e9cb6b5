"""PageRank in the `lines` stages: build, one job for each iteration, view."""

from __future__ import annotations

from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.runner.steps import Pipeline, Script, Step
from kitestream.pagerank.rule import scale_for


def pipeline(job: PageRankJob) -> Pipeline:
    size = job.graph.input.size
    reducers = job.run.engine.reducers_for(size)
    counters = yield Step(
        "Data0",
        Script("pagerank_build_mapper.py", **job.reading),
        Script("pagerank_build_reducer.py", **job.rule, merge=job.merge),
        reducers=reducers,
        files=job.files,
        smallest_split=job.graph.smallest_split,
        size=size,
    )
    job.accept_input(counters)
    job.accept_graph(counters)
    job.pages = counters["pages"]
    pages = job.if_probability(job.pages)
    scale = job.personalized and scale_for(job.rank.convention, job.personalized)
    data = "Data0"
    for number in range(1, job.updates + 1):
        before, data = data, f"Data{number}"
        dangling = job.if_probability(counters["dangling"])
        counters = yield Step(
            data,
            Script("pagerank_iterate_mapper.py", scale=scale),
            Script("pagerank_iterate_reducer.py", **job.rule, pages=pages, dangling=dangling),
            reducers=reducers,
            folders=(before,),
            last_use=(before,),
            size=size,
        )
        job.accept_pages(data, counters)
        if job.has_converged(counters, number):
            break
    view = {"format": job.format, "top": job.top}
    divided = {} if job.personalized else {"convention": job.convention, "pages": pages}
    counters = yield Step(
        "Result",
        Script("pagerank_view_mapper.py", **view, **divided),
        Script("pagerank_view_reducer.py", **view),
        folders=(data,),
        size=size,
        final=True,
    )
    job.accept_pages("Result", counters)
