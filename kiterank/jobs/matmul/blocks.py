"""A matrix product in the `blocks` stages: one job if it is one tile, and otherwise a second that merges.

Where a product is too large for one task, some options need steps before those, which store their output as factors:
--normalize rows has one that scales each factor, and --power has one for each product but the last.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from math import prod
from typing import NamedTuple

from kiterank import progress
from kiterank.jobs.matmul.job import FORWARD, ProductJob
from kiterank.jobs.matmul.merging import LIBRARIES, merge_and_print, must_count_first, result_parts
from kiterank.jobs.matmul.tiling import Extent, bands_of_rows, cut_product, partial_sums, power_fits, shuffled
from kiterank.runner.steps import WHOLE_FILES, Pipeline, Script, Step
from kitestream.matmul.product import Shape, products_for_power
from kitestream.runtime.counters import Counters

MAPPER, REDUCER = "blocks/matrix_tile_mapper.py", "blocks/matrix_tile_reducer.py"
STORED_MAPPER = "blocks/matrix_stored_mapper.py"
SHUFFLED_BYTES = 16  # The typical size of one value in the shuffle.
# A reducer takes its tile products in turn, so more reducers than this are started only for a gigabyte each.
PARTITIONS = 16
# The merge holds a run of every tile product at once; together they have at most this many values.
HELD_IN_MERGE = 1 << 19
SHORTEST_RUN = 64


class Stored(NamedTuple):
    """A factor that a step has stored. The step, its folder and its messages have this name."""

    name: str
    extent: Extent


# A function that gives a step its mappers, with so many tiles and partitions, and runs it.
Feeder = Callable[[Step, Shape, int], Generator[Step, Counters, Counters]]


def pipeline(job: ProductJob) -> Pipeline:
    stages, shape, exponent = TileStages(job), job.shape, job.options.exponent
    left = Extent(shape.rows, shape.inner, job.left.factor.nonzero, job.left.factor.input.size)
    right = Extent(shape.inner, shape.columns, job.right.factor.nonzero, job.right.factor.input.size)
    normalize = job.options.normalize
    if exponent != 2:
        job.matching.check_for_power()
    if exponent == 1 or (exponent > 2 and stages.fewest_tiles == 1 and power_fits(shape.rows, stages.memory)):
        cuts = Shape(bands_of_rows(left, stages.memory, stages.fewest_tiles), 1, 1)
        cells = left.nonzero if exponent == 1 else job.cells
        feed = stages.from_input("base")
        yield from stages.finish(feed, cuts, left.nonzero, cells, power=exponent, normalize=normalize)
    elif exponent > 2:
        yield from stages.power_in_steps(left)
    elif normalize == "rows" and stages.cut(left, right).columns > 1:
        # No task would have the right factor's rows whole, to add them up.
        factors = yield from stages.store_factors(left, right)
        yield from stages.finish_stored(*factors)
    else:
        cuts = stages.cut(left, right)
        sums = partial_sums(left, right, cuts.inner)
        yield from stages.finish(
            stages.from_inputs, cuts, shuffled(left, right, cuts), sums, normalize=normalize
        )


class TileStages:
    def __init__(self, job: ProductJob) -> None:
        self.job, self.options, self.resources = job, job.options, job.resources
        self.memory = (self.resources.memory << 20) - job.label_bytes
        self.fewest_tiles = self.resources.reducers or 1

    def cut(self, left: Extent, right: Extent) -> Shape:
        return cut_product(
            left, right, self.memory, self.fewest_tiles, whole_cells=bool(self.options.for_blocks)
        )

    def from_input(self, side: str) -> Feeder:
        """Return the feeder that reads one input, as this side of matrix_tile_mapper.py."""

        def feed(step: Step, cuts: Shape, partitions: int) -> Generator[Step, Counters, Counters]:
            options = {"tiles": cuts, "partitions": partitions, "format": self.job.format}
            return (yield self.job.reading(step, MAPPER, side, **options))

        return feed

    def from_inputs(self, step: Step, cuts: Shape, partitions: int) -> Generator[Step, Counters, Counters]:
        if self.job.is_times_its_transpose:
            return self.from_input("transposed")(step, cuts, partitions)
        return self.job.multiply(step, MAPPER, tiles=cuts, partitions=partitions, format=self.job.format)

    def from_stored(self, left: Stored, right: Stored, last_use: tuple[str, ...]) -> Feeder:
        def feed(step: Step, cuts: Shape, partitions: int) -> Generator[Step, Counters, Counters]:
            mapper = Script(
                STORED_MAPPER, left=left.name, right=right.name, tiles=cuts, partitions=partitions
            )
            folders = tuple(dict.fromkeys([left.name, right.name]))
            return (
                yield replace(
                    step, mapper=mapper, folders=folders, smallest_split=WHOLE_FILES, last_use=last_use
                )
            )

        return feed

    def tiles_step(self, name: str, cuts: Shape, values: int, doing: str) -> Step:
        """Return a step that shuffles so many values, as yet without its scripts."""
        size = SHUFFLED_BYTES * values
        partitions = min(self.resources.reducers or max(PARTITIONS, size >> 30), prod(cuts))
        remark = f"{progress.counted(partitions, 'partition')}; tiles, as rows x inner x columns: {cuts}"
        return Step(
            name, FORWARD, reducers=partitions, size=size, libraries=LIBRARIES, remark=remark, doing=doing
        )

    def store(
        self, step: Step, feed: Feeder, cuts: Shape, extent: Extent, **reducer_options: object
    ) -> Generator[Step, Counters, Stored]:
        """Run a step that stores a factor. `extent` has its shape, and for a dry run a guess at the rest."""
        reducer = Script(REDUCER, shape=self.job.shape, store=step.name, **reducer_options)
        room = self.job.stored_cells_that_fit(SHUFFLED_BYTES)
        counters = yield from feed(replace(step, reducer=reducer.with_limits(room=room)), cuts, step.reducers)
        if not self.options.dry_run:
            extent = extent._replace(nonzero=counters["nonzero"], text=counters["long_bytes"])
        return Stored(step.name, extent)

    def store_factor(self, name: str, side: str, extent: Extent) -> Generator[Step, Counters, Stored]:
        """Read an input in bands of whole rows, apply any --normalize, and store it."""
        bands = bands_of_rows(extent, self.memory, self.fewest_tiles)
        cuts = Shape(1, bands, 1) if side == "right" else Shape(bands, 1, 1)
        doing = "loading the matrix" if side == "base" else f"loading the {side} factor"
        step = self.tiles_step(name, cuts, extent.nonzero, doing)
        return self.store(
            step, self.from_input(side), cuts, extent, power=1, normalize=self.options.normalize
        )

    def store_factors(self, left: Extent, right: Extent) -> Generator[Step, Counters, tuple[Stored, Stored]]:
        if self.job.is_one_factor:
            both = yield from self.store_factor("Power1", "base", left)
            return both, both
        stored_left = yield from self.store_factor("ScaledLeft", "left", left)
        return stored_left, (yield from self.store_factor("ScaledRight", "right", right))

    def power_in_steps(self, extent: Extent) -> Pipeline:
        power = base = yield from self.store_factor("Power1", "base", extent)
        *earlier, (_, last_right) = products_for_power(self.options.exponent)
        for left_exponent, right_exponent in earlier:
            right, exponent = base if right_exponent == 1 else power, left_exponent + right_exponent
            cuts, cells = self.cut(power.extent, right.extent), partial_sums(power.extent, right.extent, 1)
            values = shuffled(power.extent, right.extent, cuts) + cells
            step = self.tiles_step(f"Power{exponent}", cuts, values, f"computing the power {exponent}")
            feed = self.from_stored(power, right, last_use=() if power is base else (power.name,))
            power = yield from self.store(step, feed, cuts, extent._replace(nonzero=cells))
        yield from self.finish_stored(power, base if last_right == 1 else power)

    def finish_stored(self, left: Stored, right: Stored) -> Pipeline:
        cuts, sums = self.cut(left.extent, right.extent), partial_sums(left.extent, right.extent, 1)
        feed = self.from_stored(left, right, last_use=tuple({left.name, right.name}))
        return self.finish(feed, cuts, shuffled(left.extent, right.extent, cuts), sums)

    def finish(self, feed: Feeder, cuts: Shape, values: int, sums: int, **computing: object) -> Pipeline:
        """Yield the steps that make the result. The first shuffles `values`, and its tiles give about `sums`."""
        job, shape, tiles = self.job, self.job.shape, prod(cuts)
        if top := self.options.top:
            sums = min(sums, top * shape.rows * cuts.columns)
        step = self.tiles_step("Tiles", cuts, values + sums, "multiplying")
        job.partitions = step.reducers
        parts, room = result_parts(job, sums, self.memory), job.cells_that_fit()
        selecting, ship = selection_options(job)
        reducer = partial(Script, REDUCER, shape=shape, **computing, **selecting)

        if tiles == 1 and (parts == 1 or not self.resources.keeps_parts):
            script = reducer(format=job.format, real=bool(job.reals), axes=job.printed_axes_option)
            step = replace(step, name="Result", reducer=script.with_limits(room=room), final=True)
            counters = yield from feed(replace(step, ship=job.printed_labels | ship), cuts, step.reducers)
            job.nonzero = counters["nonzero"]
        else:
            script = reducer(parts=parts, longest=max(HELD_IN_MERGE // tiles, SHORTEST_RUN))
            later_jobs = 2 if must_count_first(job, parts) else 1
            step = replace(step, reducer=script.with_limits(room=room), ship=ship, later_jobs=later_jobs)
            yield from feed(step, cuts, step.reducers)
            yield from merge_and_print(job, parts, step.size)


def selection_options(job: ProductJob) -> tuple[dict[str, object], dict[str, str]]:
    """Return the reducer's options for --top, --min and --no-diagonal, and any file to ship with them."""
    options, ship = job.options, {}
    if options.no_diagonal:
        # It imports NumPy, which the Master seldom needs.
        from kiterank.jobs.matmul.diagonal import write_diagonal

        ship = write_diagonal(job.matching, job.format, job.resources.scratch)
    selecting = {"top": options.top, "least": options.min, "no_diagonal": options.no_diagonal}
    return {**selecting, "diagonal": next(iter(ship), None)}, ship
