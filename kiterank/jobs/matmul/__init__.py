"""The `square` and `multiply` tasks."""

from __future__ import annotations

from kiterank import progress
from kiterank.jobs.matmul import blocks, lines
from kiterank.jobs.matmul.job import ProductJob
from kiterank.jobs.stages import run_stages
from kiterank.options import ProductOptions, RunOptions
from kiterank.runner.run import open_run
from kitestream.mapreduce.errors import InputError

MOST_RECORDS = 50_000_000


def multiply_matrices(paths: list[str], product_options: ProductOptions, options: RunOptions) -> None:
    """The product of two matrices, or the square of one."""
    with open_run(options, paths) as run:
        job = ProductJob(run, paths, product_options)
        if options.stages == "lines" and job.records > MOST_RECORDS:
            raise InputError(
                f"--stages lines would shuffle about {job.records} records, "
                f"and its limit is {MOST_RECORDS // 10**6} million; give --stages blocks"
            )
        for factor in job.factors:
            progress.say(f"reading {factor.input.name} as {factor.description}")
        # A dense file of zeros shuffles little, and is still slow to read line by line.
        records = max(job.records, job.left.values + job.right.values)
        run_stages(run, records, lambda: lines.pipeline(job), lambda: blocks.pipeline(job))
        if not run.dry:
            progress.say(job.summary())
