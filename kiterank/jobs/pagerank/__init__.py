"""The PageRank job. lines.py and blocks.py hold its two pipelines, groups.py that for many personalizations,
and job.py what they share.
"""

from __future__ import annotations

from dataclasses import replace
from typing import IO

from kiterank import progress
from kiterank.jobs.estimates import SECONDS_FOR_NUMPY, Effort
from kiterank.jobs.pagerank import blocks, groups, lines
from kiterank.jobs.pagerank.job import NO_OBJECTS, PageRankJob, SideObjects
from kiterank.jobs.stages import run_blocks, run_stages
from kiterank.options import ExplainOptions, PageRankOptions
from kiterank.runner.opening import open_run
from kiterank.runner.run import Run, Summary
from kiterank.storage.inputs import InputSpec
from kitestream.mapreduce import InputError
from kitestream.pagerank.explanation import Arithmetic


def open_job(graph: InputSpec, objects: SideObjects, options: PageRankOptions, run: Run) -> PageRankJob:
    job = PageRankJob(graph, objects, options, run)
    job.wants_history = bool(options.summary)
    progress.say(f"reading {job.graph.input.name} as {job.graph.description}: {job.graph.first_links}")
    if page_list := job.graph.page_list:
        progress.say(f"reading {page_list.input.name} as {page_list.description}")
    if job.groups:
        progress.say(f"reading {job.groups.file} as {job.groups.description}")
    return job


def effort_of(job: PageRankJob) -> Effort:
    graph = job.graph
    listed_pages = graph.page_list.about_lines if graph.page_list else 0
    other_lines_jobs = 3 if job.start else 2  # Those that build the records, apply --start, and print.
    return Effort(
        records=max(graph.about_links, graph.about_lines, listed_pages),
        size=graph.input.size,
        lines_jobs=job.likely_updates + other_lines_jobs,
        blocks_jobs=1 if (job.options.reducers or 1) == 1 else 2,
        import_seconds=SECONDS_FOR_NUMPY,
    )


def rank_pages(
    graph: InputSpec,
    options: PageRankOptions,
    stream: IO[bytes],
    objects: SideObjects = NO_OBJECTS,
    history: bool = False,
) -> Summary:
    """Rank the pages, write the result to `stream` or --output, and return the summary.

    The summary's `changes` is sure to cover every iteration only with `history` or --summary, since measuring them
    can cost time.
    """
    with open_run(options, [graph], stream) as run:
        job = open_job(graph, objects, options, run)
        job.wants_history |= history
        if job.groups:
            run.engine.prepare(["scipy.sparse"])
            stages = run_blocks(run, groups.pipeline(job, job.groups), "--personalize-each")
        else:
            stages = run_stages(run, effort_of(job), lines.pipeline(job), blocks.pipeline(job))
        return run.finish(job.facts() | {"stages": stages})


def explain_rank(
    graph: InputSpec,
    page: bytes,
    options: ExplainOptions,
    stream: IO[bytes],
    objects: SideObjects = NO_OBJECTS,
) -> tuple[Summary, Arithmetic | None]:
    """Return the summary, and the arithmetic that gave one page its rank. A dry run has no arithmetic.

    The arithmetic is also written as text to `stream` or --output.
    """
    if not page or b"\0" in page:
        raise InputError("the page's name is empty, or holds a NUL")
    with open_run(options, [graph], stream) as run:
        run.user_files.protect(filter(None, [options.start_file]))
        job = open_job(graph, objects, replace(options, output_format="tsv"), run)
        job.require_an_update()
        job.page_to_explain = page
        run.execute(blocks.explain_pipeline(job))
        return run.finish(job.facts() | {"stages": "blocks"}), job.explained
