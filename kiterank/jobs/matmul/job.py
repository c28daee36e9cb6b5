"""One product to compute: what its pipelines are given, and what they learn on the way."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace

from kiterank.options import ProductOptions
from kiterank.runner.run import Run, Summary
from kiterank.runner.steps import Script, Step
from kiterank.sniff.matrix import Factor
from kiterank.storage.endings import choose_format
from kiterank.storage.inputs import Given
from kitestream.mapreduce import InputError
from kitestream.matmul.product import Shape, square_shape
from kitestream.runtime.counters import Counters

# Past this, a result with all its zeros is meant only if the input is about as large.
MOST_CELLS = 10**9
# Cells come in byte order, for which a task holds a table of every row's and column's number.
LONGEST_SIDE_OF_CELLS = 5_000_000
FORWARD = Script("matrix_forward_mapper.py")


class ProductJob:
    def __init__(self, paths: Sequence[Given], options: ProductOptions, run: Run) -> None:
        self.reads, self.resources, self.max_bad_lines = run.reads, run.resources, options.max_bad_lines
        inputs = (
            run.reads.open(path, options.encoding, whole_rows=True, choices=options.choices) for path in paths
        )
        self.factors = [Factor(source, options.choices) for source in inputs]
        self.left, self.right = self.factors[0], self.factors[-1]
        self.shape = self.find_shape()
        self.cells = self.shape.rows * self.shape.columns
        self.format = choose_format(options.output, options.output_format, ["mtx"], self.default_format())
        self.check_format()
        self.reals = sum(bool(factor.market and factor.market.field == "real") for factor in self.factors)
        self.nonzero = self.partitions = 0

    def find_shape(self) -> Shape:
        left, right = self.left, self.right
        # A size line on the right shows in a shape that does not fit; on the left, nothing else would show it.
        if left is not right or left.rows != left.columns:
            left.check_size_line(left.rows - 1)
        if left.columns != right.rows:
            right.check_size_line(right.rows - 1)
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
        return "cells" if self.resources.keeps_parts else "grid"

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

        def reading(factor: Factor, side: str | None, step: Step) -> Step:
            def check(counters: Counters) -> None:
                self.reads.count_bad_lines(counters, self.max_bad_lines)
                factor.check(counters)
                self.reals += counters["reals"]

            script = Script(mapper, side=side, shape=self.shape, **options, **factor.reading)
            files, split = tuple(factor.input.files), factor.smallest_split
            return replace(step, mapper=script, files=files, smallest_split=split, check=check)

        if self.left is self.right:
            return (yield reading(self.left, None, step))
        left = Step("Left", FORWARD, size=step.size, libraries=step.libraries, remark=step.remark)
        yield reading(self.left, "left", left)
        yield reading(self.right, "right", replace(left, name="Right", remark=""))
        return (yield replace(step, folders=("Left", "Right"), last_use=("Left", "Right"), remark=""))

    def facts(self) -> Summary:
        inputs = [{"name": factor.input.name, "read_as": factor.description} for factor in self.factors]
        size = {"rows": self.shape.rows, "columns": self.shape.columns, "nonzero": self.nonzero}
        how = {"inputs": inputs, "partitions": self.partitions, "output_format": self.format}
        return {**size, "real": bool(self.reals), **how}
