"""The job that multiplies matrices. lines.py and blocks.py hold its two pipelines, and job.py what they share."""

import os
from collections.abc import Sequence
from typing import IO

from kiterank import progress
from kiterank.flags import dashed
from kiterank.inputs.factor import Factor
from kiterank.jobs.estimates import SECONDS_FOR_NUMPY_AND_SCIPY, Effort
from kiterank.jobs.matmul import blocks, lines
from kiterank.jobs.matmul.job import ProductJob
from kiterank.jobs.matmul.matching import Matching
from kiterank.jobs.stages import run_blocks, run_stages
from kiterank.options import ProductOptions
from kiterank.runner.opening import open_run
from kiterank.runner.run import Summary
from kiterank.storage.inputs import InMemory as InMemory
from kiterank.storage.inputs import InputSpec
from kitestream.formats.matrix import MOST_ROWS_OF_A_SMALL_GRID
from kitestream.mapreduce import InputError

MOST_RECORDS = 50_000_000
BYTES_WORTH_SCIPY = 4 << 20


def is_large_file(path: InputSpec) -> bool:
    return isinstance(path, str) and os.path.isfile(path) and os.path.getsize(path) > BYTES_WORTH_SCIPY


def multiply_matrices(
    paths: Sequence[InputSpec], options: ProductOptions, stream: IO[bytes]
) -> tuple[Summary, Matching[Factor]]:
    """Multiply two matrices, or square one. Return the summary, and the matching, which has the labels."""
    with open_run(options, paths, stream) as run:
        if any(map(is_large_file, paths)):  # The engine has time for this while the Master reads the file.
            run.engine.prepare(["scipy.sparse"])
        job = ProductJob(paths, options, run)
        if options.stages == "lines" and job.records > MOST_RECORDS:
            raise InputError(
                f"--stages lines would shuffle about {job.records} records, "
                f"and its limit is {MOST_RECORDS // 10**6} million; give --stages blocks"
            )
        for factor in job.factors:
            progress.say(f"reading {factor.input.name} as {factor.description}")
        if job.matching.remark:
            progress.say(job.matching.remark)
        effort = Effort(
            # A dense file of zeros shuffles little, and is still slow to read line by line.
            records=max(job.records, job.values),
            size=sum(factor.input.size for factor in job.factors),
            lines_jobs=1 if job.format == "cells" else 2,
            blocks_jobs=1,
            import_seconds=SECONDS_FOR_NUMPY_AND_SCIPY,
        )
        if options.for_blocks:
            stages = run_blocks(run, blocks.pipeline(job), dashed(options.for_blocks[0]))
        else:
            stages = run_stages(run, effort, lines.pipeline(job), blocks.pipeline(job))
        if job.prints_a_vector and 0 < job.nonzero <= MOST_ROWS_OF_A_SMALL_GRID and not job.printed_labels:
            progress.say("as an input, so short a vector needs --format triples")
        return run.finish(job.facts() | {"stages": stages}), job.matching
