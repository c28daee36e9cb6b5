"""One side of a comparison: a ranking or a matrix, with what reading it showed."""

from __future__ import annotations

import hashlib
import marshal
import math
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import cached_property
from operator import ge
from typing import TYPE_CHECKING

from kiterank.results.precision import Precision
from kiterank.results.table import Buckets, Key, Table
from kitestream.formats.matrix import LARGEST_SIDE, Number
from kitestream.mapreduce import InputError

if TYPE_CHECKING:
    from kiterank.results.triples import Numbering

# A cell's key is one number, row * SPAN + column. An odd SPAN spreads a column's keys over a dict.
SPAN = 2 * LARGEST_SIDE + 1_000_003


def cell(row: int, column: int) -> int:
    return row * SPAN + column


def place(key: int) -> tuple[int, int]:
    return divmod(key, SPAN)


class Result:
    def __init__(self, path: str, budget: int) -> None:
        self.path = path
        self.table = Table(budget)
        self.precision = Precision()
        self.format = "empty"
        self.is_matrix = False
        self.shape = (0, 0)
        self.bad_lines = 0
        self.complaints: list[InputError] = []
        self.text_digest = hashlib.sha256()
        self.descending = True
        self.last: Number = math.inf
        # The value of the greatest size, with its sign.
        self.largest: Number = 0
        # What stands beside the values, such as "links" or "labels", each as a result of its own, of hashes.
        self.beside: dict[str, Result] = {}
        self.head: list[bytes] = []
        self.remarks: list[str] = []  # On how the file was read.
        self.axes: tuple[Numbering, Numbering] | None = None  # Where triples name the rows and columns.
        self.fits = True  # Whether triples lie inside the other side's shape.

    def add(self, keys: list[Key], values: list[Number], numbers: list[bytes]) -> None:
        """Take in entries, and the text of their values."""
        if not keys:
            return
        self.table.add((keys, values), sum(map(len, numbers if self.is_matrix else keys)))
        self.precision.add(numbers, values)
        self.descending = self.descending and all(map(ge, [self.last, *values], values))
        self.last = values[-1]
        self.largest = max(self.largest, max(values), min(values), key=abs)

    def add_beside(self, kind: str, keys: list[Key], texts: Iterable[Hashable]) -> None:
        if not keys:
            return
        if kind not in self.beside:
            self.beside[kind] = Result(self.path, self.table.budget // 4)
            self.beside[kind].is_matrix = self.is_matrix
        self.beside[kind].table.add(
            (keys, list(map(hash, texts))), 0 if self.is_matrix else sum(map(len, keys))
        )

    @cached_property
    def mean(self) -> float:
        """The mean rank; or the mean size of a matrix's values but its zeros, which a sparse format lacks."""
        total, count = 0.0, 0
        for _, values in self.table:
            count += len(values) - values.count(0) if self.is_matrix else len(values)
            with suppress(OverflowError):  # Integers beyond any float are compared exactly.
                total += sum(map(abs, values)) / self.table.entries
        return min(total * (self.table.entries / count), 1e308) if count else 0.0

    @property
    def sparse(self) -> bool:
        """Whether an absent entry is a zero."""
        return self.format in ("mtx", "triples")

    def holds(self, key: int) -> bool:
        """Whether a cell lies inside the matrix."""
        row, column = place(key)
        return 0 < row <= self.shape[0] and 0 < column <= self.shape[1]

    @cached_property
    def order_digest(self) -> bytes:
        digest = hashlib.sha256()
        for keys, _ in self.table:
            # Neither spelling depends on where the blocks were cut.
            digest.update(marshal.dumps(keys, 2)[5:] if self.is_matrix else b"\n".join(keys) + b"\n")
        return digest.digest()

    @cached_property
    def index(self) -> dict[Key, Number]:
        index: dict[Key, Number] = {}
        for keys, values in self.table:
            index.update(zip(keys, values))
        return index

    @cached_property
    def buckets(self) -> Buckets:
        return Buckets(self.table, self.table)

    def name(self, key: Key) -> str:
        if not self.is_matrix:
            return str(key.decode(errors="backslashreplace"))
        names = [axis.name(at) for axis, at in zip(self.axes, place(key))] if self.axes else place(key)
        return "({},{})".format(*names)

    def show(self, value: Number) -> str:
        places = self.precision.places
        return f"{value:.{places}f}" if places and isinstance(value, float) else repr(value)
