"""A program's weights and values: as the arrays that the kernels take, and as text for a job."""

from __future__ import annotations

from math import nan
from numbers import Integral
from typing import Any, cast

import numpy as np

from kitestream.arrays.fields import NotClean
from kitestream.arrays.spelling import integer_texts, real_texts
from kitestream.arrays.texts import Texts
from kitestream.arrays.types import Array
from kitestream.formats.numbers import Number
from kitestream.mapreduce import InputError
from kitestream.matmul.tiles import INT64_LIMIT, as_array, as_type, largest


def objects_of(values: list[Any]) -> Array:
    """Return an array of these very objects. NumPy would otherwise look into lists, and round long integers."""
    return np.fromiter(values, object, len(values))


def as_number(value: Any) -> Number:
    """Return an integer or a float; or NaN for a value that is no number."""
    if type(value) in (int, float):  # That is much faster than the test below.
        return cast(Number, value)
    try:
        return int(value) if isinstance(value, Integral) else float(value)
    except (TypeError, ValueError):
        return nan


def numbers_of(values: Array) -> Array:
    """Return an array of any shape and type as doubles, as 64-bit integers, or as Python's integers."""
    if values.dtype.kind == "f":
        return values.astype(float, copy=False)
    if values.dtype.kind in "biu" and largest(values) < INT64_LIMIT:
        return values.astype(np.int64, copy=False)
    items = values.ravel().tolist()
    are_plain = set(map(type, items)) <= {int, float}
    return as_array(items if are_plain else list(map(as_number, items))).reshape(values.shape)


def clean_numbers(values: Array, dtype: type | None = None) -> Array:
    """Return `numbers_of` some values, perhaps as `dtype`. Raises NotClean for an integer too large to be a real."""
    try:
        numbers = numbers_of(values)
        return as_type(numbers, np.dtype(dtype or numbers.dtype))
    except InputError:
        raise NotClean from None


def number_text(value: Any) -> bytes:
    """Return a number as text. Any other value is written as it is, so that the reader will refuse it."""
    try:
        return b"%d" % value if isinstance(value, Integral) else b"%r" % float(value)
    except (TypeError, ValueError):
        return b"%a" % (value,)


def number_texts(values: Array) -> Texts:
    """Return what `number_text` does for each value."""
    if values.dtype.kind == "f":
        return real_texts(numbers_of(values), number_text)
    if values.dtype.kind in "biu":
        return integer_texts(numbers_of(values))
    return Texts.of(list(map(number_text, values.tolist())))
