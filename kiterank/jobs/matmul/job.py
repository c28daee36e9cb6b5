"""One product to compute: the settings that its pipelines use, and what they learn from each step's counters."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from kiterank.inputs.factor import LABEL_BYTES, label_room, too_many_labels
from kiterank.jobs.matmul.matching import AxisSpec
from kiterank.jobs.matmul.operands import Operands
from kiterank.options import ProductOptions
from kiterank.runner.run import Run, Summary
from kiterank.runner.steps import Script, Step
from kiterank.storage.endings import choose_format, ending_of
from kiterank.storage.inputs import InputSpec
from kitestream.mapreduce import InputError, quoted
from kitestream.matmul.product import SPARSE_FORMATS, too_large_for_disk
from kitestream.runtime.counters import Counters
from kitestream.stages.matmul.axes import ONLY

# A format that prints zeros is refused above this many cells, unless the inputs have a tenth as many values.
MOST_CELLS = 10**9
MOST_CELLS_PER_INPUT_VALUE = 10
# Cells come in byte order, for which a task holds a table of every row's and column's number.
LONGEST_SIDE_OF_CELLS = 5_000_000
FORWARD = Script("matrix_forward_mapper.py")


def refuse_tabs(labels: list[bytes]) -> None:
    for label in labels:
        if b"\t" in label:
            raise InputError(f"the label {quoted(label)} holds a tab, which triples could not show")


class ProductJob:
    def __init__(self, paths: Sequence[InputSpec], options: ProductOptions, run: Run) -> None:
        self.options, self.user_files, self.resources = options, run.user_files, run.resources
        operands = Operands(paths, options, run.user_files)
        self.factors, self.matching = operands.factors, operands.matching
        self.is_square, self.is_one_input = operands.is_square, len(operands.readings) == 1
        self.left, self.right, self.shape = self.matching.left, self.matching.right, self.matching.shape
        self.cells = self.shape.rows * self.shape.columns
        self.values = self.left.factor.values + self.right.factor.values
        self.choose_output_format()
        self.check_format()
        self.reals = sum(factor.is_real for factor in self.factors) + bool(options.normalize)
        self.nonzero = self.partitions = 0
        if self.output_format == "parquet":
            rows, columns = (
                int if side.labels else range for side in (self.matching.rows, self.matching.columns)
            )
            run.parquet = lambda: {"row": rows, "column": columns, "value": float if self.reals else int}
        self.printed_axes_option, self.printed_labels, self.label_bytes = self.axes_option(
            self.printed_axes()
        )

    def choose_output_format(self) -> None:
        output, asked = self.options.output, self.options.output_format
        if not asked and ending_of(output) == "tsv":
            asked = "triples"
        self.output_format = choose_format(output, asked, ["mtx", "tsv", "parquet"], self.default_format())
        # What the scripts print. The Master makes Parquet from that.
        self.format = "triples" if self.output_format == "parquet" else self.output_format
        self.is_sparse = self.format in SPARSE_FORMATS

    def default_format(self) -> str:
        if any(factor.has_mtx_name for factor in self.factors):
            return "mtx"
        if self.options.top or any(factor.rows.is_listed for factor in self.factors):
            return "triples"
        return "cells" if self.resources.keeps_parts else "grid"

    def check_format(self) -> None:
        rows, _, columns = self.shape
        too_many = self.cells > max(MOST_CELLS, MOST_CELLS_PER_INPUT_VALUE * self.values)
        too_long = self.format == "cells" and max(rows, columns) > LONGEST_SIDE_OF_CELLS
        if not self.is_sparse and (too_many or too_long):
            raise InputError(
                f"the product is {rows} by {columns}, too large to print as {self.format} "
                "with all its zeros; give --output-format mtx or triples"
            )

    @property
    def records(self) -> int:
        """The number of records that the `lines` stages would shuffle."""
        sent = self.left.factor.nonzero * self.shape.columns + self.right.factor.nonzero * self.shape.rows
        return sent + (0 if self.is_sparse else self.cells)

    @property
    def prints_a_vector(self) -> bool:
        """True if the result's lines are `row value`."""
        return (
            self.right.factor.is_vector and not self.right.is_transposed and self.output_format == "triples"
        )

    def cells_that_fit(self) -> int | None:
        """Return how many printed cells the free disk holds, or None if it is surely enough or is not known.

        A result with all its zeros is refused here if it does not fit. Only the tasks can see how many cells a
        sparse result has.
        """
        index_bytes = len(f"{self.shape.rows}\t{self.shape.columns}\t")
        cell_bytes = len("0 ") + (0 if self.format == "grid" else index_bytes)
        products = self.left.factor.nonzero * self.right.factor.nonzero
        most = min(self.cells, products) if self.is_sparse and self.options.exponent == 2 else self.cells
        free = self.resources.free_disk(most * cell_bytes)
        if free is not None and not self.is_sparse and most * cell_bytes > free:
            raise too_large_for_disk(most, free // cell_bytes)
        return None if free is None else max(free // cell_bytes, 1)

    def stored_cells_that_fit(self, cell_bytes: int) -> int | None:
        """Do the same for a product that is only stored, as a factor of the next."""
        free = self.resources.free_disk(self.cells * cell_bytes)
        return None if free is None else max(free // cell_bytes, 1)

    def printed_axes(self) -> list[AxisSpec]:
        if self.format != "triples":
            return []
        rows = self.matching.rows.labels
        columns = ONLY if self.prints_a_vector else self.matching.columns.labels
        for labels in rows, columns:
            if isinstance(labels, list):
                refuse_tabs(labels)
        return [rows or self.matching.index_spec, columns or self.matching.index_spec]

    def axes_option(self, axes: list[AxisSpec]) -> tuple[str, dict[str, str], int]:
        """Return a script's --axes, the files of labels to ship with it, and the memory that those labels take."""
        specs, ship, size = [], {}, 0
        for axis in axes:
            if isinstance(axis, str):
                specs.append(axis)
                continue
            text = b"\n".join([*axis, b""])
            name = f"labels-{sha256(text).hexdigest()[:12]}"
            specs.append(name)
            if name not in ship:
                ship[name] = f"{self.resources.scratch}/{name}"
                Path(ship[name]).write_bytes(text)
                size += len(text) + LABEL_BYTES * len(axis)
        if size > label_room(self.options.memory):
            raise too_many_labels(self.left.name, self.options.memory)
        return ",".join(specs) if any(specs) else "", ship, size

    @property
    def is_one_factor(self) -> bool:
        """True if the right factor is the left one, as it is read."""
        return self.is_square and not self.matching.inner.order

    @property
    def is_times_its_transpose(self) -> bool:
        """True if the right factor is the transpose of the left one, as that is read."""
        left_axes, right_axes = (self.matching.read_axes(is_left)[:2] for is_left in (True, False))
        is_one_turned = self.left.is_transposed != self.right.is_transposed
        return self.left.factor is self.right.factor and is_one_turned and left_axes == right_axes

    def reading(self, step: Step, mapper: str, side: str | None, **options: object) -> Step:
        """Return the step, with `mapper` reading the right factor if that is its `side`, and otherwise the left."""
        factor = (self.right if side == "right" else self.left).factor

        def check(counters: Counters) -> None:
            if side != "right" or not self.is_one_input:  # An input that is read twice counts once.
                self.user_files.count_bad_lines(counters, self.options.max_bad_lines)
            factor.check(counters)
            self.reals += counters["reals"]

        axes, ship, _ = self.axes_option(self.matching.read_axes(is_left=side != "right"))
        script = Script(mapper, side=side, shape=self.shape, **options, **factor.mapper_options, axes=axes)
        step = replace(step, mapper=script, ship={**step.ship, **ship}, check=check)
        return replace(step, smallest_split=factor.smallest_split).reading(factor.input)

    def multiply(self, step: Step, mapper: str, **options: object) -> Generator[Step, Counters, Counters]:
        """Run a reducing step on what `mapper` makes of the factors.

        A task cannot safely tell A's file from B's, so unless both are read alike each gets a map-only step first.
        """
        if self.is_one_factor:
            return (yield self.reading(step, mapper, None, **options))
        later_jobs = 0 if step.final else step.later_jobs or 0
        read = Step("", FORWARD, size=step.size, libraries=step.libraries)
        left = replace(read, name="Left", doing="loading the left factor", later_jobs=later_jobs + 2)
        right = replace(read, name="Right", doing="loading the right factor", later_jobs=later_jobs + 1)
        yield self.reading(replace(left, remark=step.remark), mapper, "left", **options)
        yield self.reading(right, mapper, "right", **options)
        return (yield replace(step, folders=("Left", "Right"), last_use=("Left", "Right"), remark=""))

    def facts(self) -> Summary:
        """Return this job's part of the summary."""
        facts = self.matching.facts(
            self.nonzero, bool(self.reals), {it: it.description for it in self.factors}
        )
        return facts | {"partitions": self.partitions, "output_format": self.output_format}
