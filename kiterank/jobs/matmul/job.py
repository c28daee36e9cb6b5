"""One product to compute: what its pipelines are given, and what they learn on the way."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace

from kiterank import progress
from kiterank.options import ProductOptions
from kiterank.runner.run import Run
from kiterank.runner.steps import Script, Step
from kiterank.sniff.matrix import Factor
from kiterank.storage.endings import choose_format
from kiterank.storage.outputs import JobFolder
from kitestream.mapreduce.errors import InputError
from kitestream.matmul.product import Shape, square_shape
from kitestream.runtime.counters import Counters

# Past this, a result with all its zeros is meant only if the input is about as large.
MOST_CELLS = 10**9
# Cells come in byte order, for which a task holds a table of every row's and column's number.
LONGEST_SIDE_OF_CELLS = 5_000_000
FORWARD = Script("matrix_forward_mapper.py")


class ProductJob:
    def __init__(self, run: Run, paths: list[str], options: ProductOptions) -> None:
        self.run = run
        self.max_bad_lines = options.max_bad_lines
        self.factors = [
            Factor(run.open_input(path, options.encoding, whole_rows=True), self.max_bad_lines)
            for path in paths
        ]
        self.left, self.right = self.factors[0], self.factors[-1]
        self.shape = self.find_shape()
        self.cells = self.shape.rows * self.shape.columns
        self.format = choose_format(run.options.output, options.output_format, ["mtx"], self.default_format())
        self.check_format()
        self.reals = sum(bool(factor.market and factor.market.field == "real") for factor in self.factors)
        self.nonzero = self.partitions = 0

    def find_shape(self) -> Shape:
        left, right = self.left, self.right
        if left is right:
            return square_shape(left.input.name, left.rows, left.columns)
        if left.columns != right.rows:
            raise InputError(
                f"{left.input.name} is {left.dimensions} and {right.input.name} is {right.dimensions}; "
                "the first must have as many columns as the second has rows"
            )
        return Shape(left.rows, left.columns, right.columns)

    def default_format(self) -> str:
        if self.left.has_mtx_name or self.right.has_mtx_name:
            return "mtx"
        return "cells" if isinstance(self.run.output, JobFolder) else "grid"

    def check_format(self) -> None:
        rows, _, columns = self.shape
        too_many = self.cells > max(MOST_CELLS, 10 * (self.left.values + self.right.values))
        too_long = self.format == "cells" and max(rows, columns) > LONGEST_SIDE_OF_CELLS
        if self.format != "mtx" and (too_many or too_long):
            raise InputError(
                f"the product is {rows} by {columns}, too large to print as {self.format} "
                "with all its zeros; give --output-format mtx"
            )

    @property
    def records(self) -> int:
        """How many the `lines` stages would shuffle."""
        sent = self.left.nonzero * self.shape.columns + self.right.nonzero * self.shape.rows
        return sent + (0 if self.format == "mtx" else self.cells)

    def multiply(self, step: Step, mapper: str, **options: object) -> Generator[Step, Counters, Counters]:
        """Run a reducing step on what `mapper` makes of the factors.

        A task cannot safely tell A's file from B's, so two factors first get a map-only step each.
        """

        def reading(factor: Factor, side: str | None, step: Step) -> Generator[Step, Counters, Counters]:
            script = Script(
                mapper,
                side=side,
                shape=self.shape,
                **options,
                market=factor.market,
                max_bad_lines=self.max_bad_lines or None,
            )
            files = tuple(factor.input.files)
            counters = yield replace(step, mapper=script, files=files, smallest_split=factor.smallest_split)
            if not self.run.dry:
                self.run.count_bad_lines(counters, self.max_bad_lines)
                factor.check(counters)
                self.reals += counters["reals"]
            return counters

        if self.left is self.right:
            return (yield from reading(self.left, None, step))
        sides = ("Left", "Right")
        for factor, name in zip(self.factors, sides):
            yield from reading(
                factor, name.lower(), Step(name, FORWARD, size=step.size, libraries=step.libraries)
            )
        return (yield replace(step, folders=sides, last_use=sides))

    def summary(self) -> str:
        parts = [
            f"{self.shape.rows} by {self.shape.columns}",
            f"{progress.counted(self.nonzero, 'cell')} not zero",
        ]
        parts += [progress.counted(self.partitions, "partition")] * bool(self.partitions)
        return f"{'real' if self.reals else 'integer'} product, {', '.join(parts)}"
