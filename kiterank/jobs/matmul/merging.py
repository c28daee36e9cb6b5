"""The last steps of a product in the `blocks` stages, which add up the output of several tiles and print it."""

from __future__ import annotations

from dataclasses import replace

from kiterank.jobs.matmul.job import FORWARD, ProductJob
from kiterank.runner.steps import Pipeline, Script, Step
from kitestream.formats.matrix import MOST_ROWS_OF_A_SMALL_GRID

LIBRARIES = ("numpy", "scipy")
PRINTED_BYTES = 24  # The typical size of one value in the result.


def result_parts(job: ProductJob, sums: int, memory: int) -> int:
    """Return into how many parts to cut a result that is added up from `sums` values."""
    printed_bytes = PRINTED_BYTES * (min(sums, job.cells) if job.is_sparse else job.cells)
    # A job folder has one part unless that would be very large. Other outputs are joined anyway.
    if job.resources.keeps_parts:
        return min(job.shape.rows, 1 + printed_bytes // memory)
    return min(job.shape.rows, job.resources.reducers_for(printed_bytes))


def must_count_first(job: ProductJob, parts: int) -> bool:
    """True if the first part has a header that needs the number of entries in all parts."""
    return job.format == "mtx" and parts > 1


def merge_and_print(job: ProductJob, parts: int, size: int) -> Pipeline:
    """Yield the steps that add up the output of Tiles, which has about `size` bytes, and print it."""
    may_need_note = job.output_format == "triples" and parts > 1

    def merge_step(name: str, previous: str, **options: object) -> Step:
        reducer = Script(
            "blocks/matrix_merge_reducer.py", shape=job.shape, parts=parts, top=job.options.top, **options
        )
        step = Step(name, FORWARD, reducer, reducers=parts, size=size, libraries=LIBRARIES)
        return replace(step, ship=job.printed_labels, folders=(previous,), last_use=(previous,))

    def print_step(name: str, previous: str, entries: int | None) -> Step:
        step = merge_step(
            name,
            previous,
            format=job.format,
            real=bool(job.reals),
            entries=entries,
            axes=job.printed_axes_option,
        )
        return replace(
            step,
            final=True,
            doing="adding up and printing the cells",
            last_use=() if may_need_note else (previous,),
        )

    previous, entries = "Tiles", None
    if must_count_first(job, parts):
        step = merge_step("Sums", previous, format="runs")
        counters = yield replace(step, doing="adding up and counting the cells", later_jobs=1)
        previous, entries = "Sums", counters["nonzero"]
    counters = yield print_step("Result", previous, entries)
    job.nonzero = counters["nonzero"]
    # Very few triples need a comment line, and no part knew that they were so few. Printing them again is cheaper
    # than counting every result first.
    if may_need_note and 0 < job.nonzero <= MOST_ROWS_OF_A_SMALL_GRID:
        yield print_step("Noted", previous, job.nonzero)
