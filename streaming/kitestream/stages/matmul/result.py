"""Printing a product from its sorted runs, which runs.py describes."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterable, Iterator

import numpy as np

from kitestream.arrays.joining import join_columns, joined_texts
from kitestream.arrays.spelling import integer_texts, real_texts
from kitestream.arrays.texts import Texts
from kitestream.arrays.threads import computed_ahead
from kitestream.arrays.types import Array
from kitestream.mapreduce import output, task_threads
from kitestream.matmul.product import (
    LARGEST_PLAIN,
    SPARSE_FORMATS,
    Shape,
    format_number,
    market_header,
    overflow,
)
from kitestream.matmul.tiles import joined
from kitestream.stages.matmul.axes import ONLY, Axis, triples_note, with_note
from kitestream.stages.matmul.runs import EMPTY_RUN, SortedRun, byte_order

# Small enough for the arrays of one batch to stay in the processor's cache.
BATCH = 1 << 15
MOST_NUMBERS_IN_A_TABLE = 1 << 18
KEY_MARKS = {
    "triples": ((b"", b"\t"), (b"", b"\t")),
    "mtx": ((b"", b" "), (b"", b" ")),
    "cells": ((b"(", b","), (b"", b")\t")),
}
SPACE_OR_NEWLINE = Texts.of([b" ", b"\n"])


class Printer:
    """Prints one part of a product, and counts its cells that are not zero."""

    def __init__(self, shape: Shape, format: str, axes: str = "") -> None:
        """`axes` is "ROWS,COLUMNS" as axes.py spells them."""
        self.axes = [Axis(spec) for spec in (axes or ",").split(",")]
        self.shape = shape
        self.format = format
        self.nonzero = 0
        # What stands before and after the key of a row, and that of a column.
        self.marks = KEY_MARKS.get(format, ())
        self.key_tables = [self.key_table(side) for side, _ in enumerate(self.marks)]
        # For `cells`, these undo the mapper's renumbering of the rows and of the columns.
        self.orders = [byte_order(shape.rows), byte_order(shape.columns)] if format == "cells" else []

    def place(self, positions: Array) -> tuple[Array, Array]:
        """Return the row and the column of each position, counting from 1."""
        rows = positions // self.shape.columns
        columns = positions - rows * self.shape.columns
        if self.orders:
            rows, columns = self.orders[0][rows], self.orders[1][columns]
        return rows + 1, columns + 1

    def finite(self, run: SortedRun) -> SortedRun:
        """Return the run, or raise an InputError if one of its values has overflowed."""
        positions, values = run
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            row, column = self.place(positions[~np.isfinite(values)][:1])
            raise overflow(f"cell ({row[0]},{column[0]}) of the product")
        return run

    def checked(self, runs: Iterable[SortedRun]) -> Iterator[SortedRun]:
        """Yield the runs without their zeros, and count the rest. A value that overflowed raises an InputError."""
        for positions, values in map(self.finite, runs):
            if not values.all():
                positions, values = positions[values != 0], values[values != 0]
            self.nonzero += len(values)
            yield positions, values

    def text(self, runs: Iterable[SortedRun], start: int, end: int) -> Iterator[bytes]:
        """Yield the text for the positions from `start` up to `end`."""
        runs = self.checked(runs)
        runs = batches(runs) if self.format in SPARSE_FORMATS else with_zeros(runs, start, end)
        return computed_ahead(self.lines, runs, task_threads())

    def lines(self, run: SortedRun) -> bytes:
        positions, values = run
        rows, columns = self.place(positions)
        numbers = value_texts(values)
        if self.format == "grid":
            ends = SPACE_OR_NEWLINE.take((columns == self.shape.columns).astype(np.intp))
            return join_columns([numbers, ends]).tobytes()
        return join_columns([*self.keys(0, rows), *self.keys(1, columns), numbers, b"\n"]).tobytes()

    def keys(self, side: int, places: Array) -> list[Texts | bytes]:
        """Return what a line has for each of some rows (side 0) or columns (side 1)."""
        if self.axes[side].spec == ONLY:
            return []
        table = self.key_tables[side]
        return self.marked_keys(side, places) if table is None else [table.take(places - 1)]

    def marked_keys(self, side: int, places: Array) -> list[Texts | bytes]:
        axis, (before, after) = self.axes[side], self.marks[side]
        keys = Texts.of(axis.labels).take(places - 1) if axis.labels else integer_texts(places - axis.shift)
        return [before, keys, after]

    def key_table(self, side: int) -> Texts | None:
        """Return the text for every row or column, unless they are only numbered and very many."""
        size = self.shape.columns if side else self.shape.rows
        if size > MOST_NUMBERS_IN_A_TABLE and not self.axes[side].labels:
            return None
        return joined_texts(self.marked_keys(side, np.arange(1, size + 1)))

    def print_header(self, entries: int, real: bool) -> None:
        """Print what stands above a result that has `entries` cells that are not zero."""
        if self.format == "mtx":
            output.writelines(line + b"\n" for line in market_header(self.shape, entries, real))
        elif self.format == "triples":
            output.writelines(triples_note(entries, self.axes[1]))

    def print_whole(self, runs: Iterable[SortedRun], real: bool) -> None:
        text = self.text(runs, 0, self.shape.rows * self.shape.columns)
        if self.format != "mtx":
            output.writelines(with_note(text, self.axes[1]) if self.format == "triples" else text)
            return
        # The header counts the entries, so they wait on disk.
        with tempfile.TemporaryFile() as spool:
            spool.writelines(text)
            self.print_header(self.nonzero, real)
            spool.seek(0)
            shutil.copyfileobj(spool, output, 1 << 20)


def value_texts(values: Array) -> Texts:
    """Return each value as `format_number` does."""
    if values.dtype.kind == "f":
        return real_texts(values, format_number, whole_below=LARGEST_PLAIN)
    return integer_texts(values)


def batches(runs: Iterable[SortedRun]) -> Iterator[SortedRun]:
    """Yield the same cells in runs of at most BATCH. Short runs are joined, since each costs a fixed time to print."""
    short: list[SortedRun] = []
    held = 0

    def join_short() -> SortedRun:
        return np.concatenate([run[0] for run in short]), joined([run[1] for run in short])

    for positions, values in runs:
        for first in range(0, len(positions), BATCH):
            run = positions[first : first + BATCH], values[first : first + BATCH]
            if held + len(run[0]) > BATCH:
                yield join_short() if len(short) > 1 else short[0]
                short, held = [], 0
            short.append(run)
            held += len(run[0])
    if short:
        yield join_short()


def with_zeros(runs: Iterable[SortedRun], start: int, end: int) -> Iterator[SortedRun]:
    """Yield batches that hold every position from `start` up to `end`, with 0 where the runs have no value."""

    def filled(positions: Array, values: Array, start: int, end: int) -> Iterator[SortedRun]:
        for low in range(start, end, BATCH):
            high = min(low + BATCH, end)
            first, last = np.searchsorted(positions, [low, high])
            full = np.zeros(high - low, values.dtype)
            full[positions[first:last] - low] = values[first:last]
            yield np.arange(low, high), full

    for positions, values in runs:
        if len(positions):
            yield from filled(positions, values, start, int(positions[-1]) + 1)
            start = int(positions[-1]) + 1
    yield from filled(*EMPTY_RUN, start, end)
