"""Whether one value is the same as the reference's."""

from __future__ import annotations

import math
from array import array
from collections import defaultdict
from collections.abc import MutableMapping, MutableSequence
from fractions import Fraction
from functools import cached_property
from typing import Union

from kiterank.diff.precision import FULL, Allowance
from kiterank.diff.result import Result, place
from kiterank.diff.table import Key
from records.matrix import Number

LAST_DIGIT, TOLERATED, DIFFERING = range(3)
LARGEST_EXACT_FLOAT = 2**53

Maxima = Union[MutableSequence[float], MutableMapping[int, float]]


def errors(actual: Number, reference: Number) -> tuple[Number, float]:
    """The absolute and the relative error. Those of a NaN are infinite, so that it ranks as the worst."""
    try:
        error = abs(actual - reference)
        if error != error:
            return math.inf, math.inf
        if not error:  # An integer that differs from a float by less than the float can show.
            error = float(abs(Fraction(actual) - Fraction(reference)))
        return error, error / abs(reference) if reference else math.inf
    except OverflowError:
        return math.inf, math.inf


class Rule:
    def __init__(self, reference: Result, allowance: Allowance, tolerance: float | None = None) -> None:
        self.reference = reference
        self.absolute, self.relative, _ = allowance
        self.tolerance = tolerance or 0.0
        # 1e-12 of a large product would hide an entry that is off by one.
        self.whole = reference.precision.whole and self.relative <= FULL and self.absolute < 0.5
        self.cancelling = min(self.tolerance, FULL) if reference.is_matrix and not self.whole else 0.0

    def judge(self, key: Key, actual: Number, reference: Number, error: Number, relative: float) -> int:
        if error == math.inf:
            return DIFFERING
        exact = type(actual) is type(reference) is int and not self.absolute
        if exact or self.whole and error >= 0.5 and abs(reference) < LARGEST_EXACT_FLOAT:
            return TOLERATED if self.tolerance and relative <= self.tolerance else DIFFERING
        if relative <= self.relative and self.relative:
            return LAST_DIGIT
        size = as_float(abs(reference))
        # Two decimals one unit apart may be a little further apart as doubles.
        unit = self.absolute and self.absolute * (1 + 1e-9) + math.ulp(size)
        if error <= unit + self.relative * size:
            return LAST_DIGIT
        if error <= unit + self.tolerance * size or self.cancelling and self.cancels(key, error):
            return TOLERATED
        return DIFFERING

    def cancels(self, key: int, error: Number) -> bool:
        """A sum of terms that nearly cancel keeps their rounding error, however small it is itself.

        The terms are unknown here, so the largest entries of the cell's row and column stand in for them.
        """
        if error > self.cancelling * as_float(abs(self.reference.largest)):
            return False
        (row, column), (rows, columns) = place(key), self.reference.shape
        in_row, in_column = self.maxima[0][row], self.maxima[1][column]
        scale = in_column if columns == 1 else in_row if rows == 1 else min(in_row, in_column)
        return error <= self.cancelling * scale

    @cached_property
    def maxima(self) -> tuple[Maxima, Maxima]:
        def zeros(side: int) -> Maxima:
            # A dict costs a dozen times as much for each entry, but nothing for an empty row.
            sparse = side > 12 * self.reference.table.entries
            return defaultdict(float) if sparse else array("d", bytes(8 * (side + 1)))

        rows, columns = map(zeros, self.reference.shape)
        for key, value in self.reference.table.items():
            (row, column), size = place(key), as_float(abs(value))
            rows[row] = max(rows[row], size)
            columns[column] = max(columns[column], size)
        return rows, columns


def as_float(size: Number) -> float:
    """An integer may be too large for a float."""
    return float(min(size, 1e308))
