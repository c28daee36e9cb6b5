"""A matrix product in the `blocks` grain: one job if it is one tile, and otherwise a second that merges."""

from __future__ import annotations

from dataclasses import replace
from math import prod

from kiterank import progress
from kiterank.jobs.matmul.job import FORWARD, Product
from kiterank.jobs.matmul.tiling import Extent, cut_product, partial_sums
from kiterank.runner.steps import Pipeline, Script, Step, script_memory
from kiterank.storage.outputs import JobFolder

LIBRARIES = ("numpy", "scipy")
SHUFFLED_BYTES = 16
PRINTED_BYTES = 24
# A reducer takes its tile products in turn, so more reducers than this are started only for a gigabyte each.
PARTITIONS = 16
# The merge holds a run of every tile product at once; together they have at most this many values.
HELD_IN_MERGE = 1 << 19


def pipeline(product: Product) -> Pipeline:
    run, shape = product.run, product.shape
    memory = script_memory(run.options.memory) << 20
    left, right = (
        Extent(factor.rows, factor.columns, factor.nonzero, factor.input.size)
        for factor in (product.left, product.right)
    )
    cuts = cut_product(left, right, memory, run.options.reducers or 1)
    tiles = prod(cuts)
    sums = partial_sums(left, right, cuts.inner)
    size = SHUFFLED_BYTES * (left.nonzero * cuts.columns + right.nonzero * cuts.rows + sums)
    product.partitions = partitions = min(run.options.reducers or max(PARTITIONS, size >> 30), tiles)
    if run.dry:
        print(f"# {progress.counted(partitions, 'partition')}; tiles, as rows x inner x columns: {cuts}")
    mapping = {"tiles": cuts, "partitions": partitions, "format": product.format}
    step = Step("Tiles", FORWARD, reducers=partitions, size=size, libraries=LIBRARIES)
    printed = min(sums, product.cells) if product.format == "mtx" else product.cells
    parts = count_parts(product, printed, memory)
    if tiles == 1 and (parts == 1 or not isinstance(run.output, JobFolder)):
        reducer = Script(
            "matrix_tile_reducer.py", shape=shape, format=product.format, real=bool(product.reals)
        )
        step = replace(step, name="Result", reducer=reducer, final=True)
        notes = yield from product.multiply(step, "matrix_tile_mapper.py", **mapping)
        product.nonzero = notes["nonzero"]
        return
    reducer = Script(
        "matrix_tile_reducer.py", shape=shape, parts=parts, longest=max(HELD_IN_MERGE // tiles, 64)
    )
    yield from product.multiply(replace(step, reducer=reducer), "matrix_tile_mapper.py", **mapping)

    def merging(name: str, before: str, **options: object) -> Step:
        reducer = Script("matrix_merge_reducer.py", shape=shape, parts=parts, **options)
        step = Step(name, FORWARD, reducer, reducers=parts, size=size, libraries=LIBRARIES)
        return replace(step, folders=(before,), last_use=(before,), final=name == "Result")

    before, entries = "Tiles", None
    if product.format == "mtx" and parts > 1:
        before, entries = "Sums", (yield merging("Sums", before, format="runs"))["nonzero"]
    notes = yield merging("Result", before, format=product.format, real=bool(product.reals), entries=entries)
    product.nonzero = notes["nonzero"]


def count_parts(product: Product, cells: int, memory: int) -> int:
    """A job folder has one part unless that would be very large. Other outputs are joined anyway."""
    size = cells * PRINTED_BYTES
    is_folder = isinstance(product.run.output, JobFolder)
    return min(product.shape.rows, 1 + size // memory if is_folder else product.run.engine.reducers_for(size))
