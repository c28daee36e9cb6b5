"""The product of a program's objects in the calling process, with the kernel that a job's reducer uses.

As in ranking.py, anything that a job would refuse or skip raises NotClean.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from kiterank import progress
from kiterank.engines.tasks import CORES
from kiterank.inputs.factor import Dimension, Matrix
from kiterank.inputs.keys import Keys
from kiterank.jobs.matmul.diagonal import diagonal_of
from kiterank.jobs.matmul.matching import AxisSpec, Matching, Misfit
from kiterank.jobs.matmul.operand import Operand
from kiterank.library.arrays import check_finite
from kiterank.library.matrices import GivenFactor, Listed, Table
from kiterank.library.results import Product, labels_in
from kiterank.objects.labels import Labels
from kiterank.objects.numbers import numbers_of
from kiterank.options import ProductOptions
from kiterank.runner.run import run_facts
from kitestream.arrays.fields import require
from kitestream.arrays.names import NameList
from kitestream.arrays.spelling import integer_texts
from kitestream.formats.matrix import LARGEST_SIDE
from kitestream.mapreduce import InputError
from kitestream.matmul.kernels import multiply
from kitestream.matmul.powers import raise_to_power
from kitestream.matmul.product import overflow
from kitestream.matmul.selection import Selection
from kitestream.matmul.tiles import Piece
from kitestream.stages.matmul.axes import Axis
from kitestream.stages.matmul.bulk_reading import places_on


class HeldFactor(Matrix):
    """A factor in memory. The indices of its piece are positions in a table, and ids of `names` in a list."""

    def __init__(self, given: GivenFactor, options: ProductOptions, labels: Labels) -> None:
        super().__init__(given.name, True, given.first_index)
        self.names: NameList | None = None
        if isinstance(given, Table):
            self.take_table(given, labels)
        else:
            self.take_list(given, options, labels)

    def take_table(self, table: Table, labels: Labels) -> None:
        require(0 < min(table.shape) <= max(table.shape) < LARGEST_SIDE)
        check_finite(table.piece, self.name)
        self.piece = table.piece._replace(values=numbers_of(table.piece.values))
        self.rows, self.columns = (
            Dimension(size, [labels[label] for label in side] if side else None)
            for size, side in zip(table.shape, table.labels)
        )
        self.description = "an array, {} by {}".format(*table.shape)

    def take_list(self, listed: Listed, options: ProductOptions, labels: Labels) -> None:
        sources, targets, values = listed.links.edge_list(options)
        self.piece = Piece(sources, targets, np.ones(len(sources), np.int64) if values is None else values)
        require(len(sources) and is_finite(self.piece))
        self.names = labels.names(listed.links.pages.to_list())
        is_row, is_column = np.zeros((2, len(listed.links.pages)), bool)
        is_row[sources] = is_column[targets] = True
        is_row |= ~is_column  # A page without links is a row.
        self.rows, self.columns = Keys(None), Keys(None)
        self.rows.add(self.names.take(np.flatnonzero(is_row)), inf)
        self.columns.add(self.names.take(np.flatnonzero(is_column)), inf)
        self.is_graph = bool((is_row & is_column).any())
        self.description = f"a list of {progress.counted(len(sources), 'value')}"

    def placed(self, axes: Sequence[AxisSpec]) -> Piece:
        """Return the piece with the product's own indices. `axes` are as `Matching.read_axes` returns them."""
        indices = list(self.piece[:2])
        for side, (spec, dimension) in enumerate(zip(axes, (self.rows, self.columns))):
            if self.names:
                indices[side] = (places_on(Axis(spec), self.names) - 1).take(indices[side])
            elif spec:  # A table's keys are its positions, from 1.
                positions = integer_texts(np.arange(1, (dimension.size or 0) + 1)).to_names()
                indices[side] = (places_on(Axis(spec), positions) - 1).take(indices[side])
        piece, is_transposed = Piece(indices[0], indices[1], self.piece.values), len(axes) > 2
        return (piece.transposed() if is_transposed else piece).compact()


def is_finite(piece: Piece) -> bool:
    return piece.values.dtype.kind != "f" or bool(np.isfinite(piece.values).all())


def match(factors: list[HeldFactor], options: ProductOptions) -> Matching[HeldFactor]:
    transpose = options.transpose or ""
    left, right = Operand(factors[0], "a" in transpose), Operand(factors[-1], "b" in transpose)
    try:
        matching = Matching(left, right, len(factors) == 1 and not transpose, options.is_by_position, {})
        if not options.case_sensitive:
            matching.check_letter_case()
    except Misfit as misfit:
        raise InputError(*misfit.args) from None
    return matching


def multiply_in_process(given: list[GivenFactor], options: ProductOptions) -> Product:
    """Multiply two factors, or square one."""
    labels = Labels()
    factors = [HeldFactor(factor, options, labels) for factor in given]
    require(not options.for_lists or any(factor.names for factor in factors))
    matching = match(factors, options)
    for factor in factors:
        progress.say(f"reading {factor.name} in this process, as {factor.description}")
    if matching.remark:
        progress.say(matching.remark)

    left_axes, right_axes = matching.read_axes(is_left=True), matching.read_axes(is_left=False)
    left = right = pieces_of(factors[0].placed(left_axes))
    if len(factors) > 1 or left_axes != right_axes:
        right = pieces_of(factors[-1].placed(right_axes))
    # BLAS has threads of its own here, so only a product of lists uses ours.
    diagonal = diagonal_of(matching) if options.no_diagonal else None
    selection = Selection(options.top or 0, options.min or "", options.no_diagonal, diagonal)
    settings: dict[str, Any] = {
        "normalize": options.normalize or "",
        "selection": selection,
        "threads": CORES,
        "is_kept_whole": True,
    }
    if options.exponent == 2:
        strips = list(multiply(left, right, **settings))
    else:
        matching.check_for_power()
        strips = list(raise_to_power(left, options.exponent, **settings))
    for strip in strips:
        if not is_finite(strip):
            rows, columns, _ = (entries := strip.listed()).select(~np.isfinite(entries.values))
            raise overflow(f"cell ({rows[0] + 1},{columns[0] + 1}) of the product")

    nonzero = sum(int(np.count_nonzero(strip.values != 0)) for strip in strips)
    is_real = bool(options.normalize) or any(factor.piece.values.dtype.kind == "f" for factor in factors)
    facts = matching.facts(nonzero, is_real, {factor: factor.description for factor in factors})
    facts |= {"partitions": 1, "output_format": "mtx", "stages": "blocks"}
    summary = facts | run_facts(options, "local", steps=[], bad_lines=0)
    return Product(summary, strips, *labels_in(matching, labels))


def pieces_of(piece: Piece) -> list[Piece]:
    return [piece] if piece.values.size else []
