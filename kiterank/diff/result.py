"""One side of a comparison: a ranking or a matrix, with what reading it showed."""

from __future__ import annotations

import hashlib
import marshal
import math
from functools import cached_property
from operator import ge

from kiterank.diff.precision import Precision
from kiterank.diff.table import Buckets, Key, Table
from records.matrix import LARGEST_SIDE, Number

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
        self.complaints: list[str] = []
        self.text_digest = hashlib.sha256()
        self.descending = True
        self.last: Number = math.inf
        # The value of the greatest size, with its sign.
        self.largest: Number = 0

    def add(self, keys: list[Key], values: list[Number], numbers: list[bytes]) -> None:
        """Take in entries, and the text of their values."""
        if not keys:
            return
        self.table.add((keys, values), sum(map(len, numbers if self.is_matrix else keys)))
        self.precision.add(numbers, values)
        self.descending = self.descending and all(map(ge, [self.last, *values], values))
        self.last = values[-1]
        self.largest = max(self.largest, max(values), min(values), key=abs)

    @property
    def sparse(self) -> bool:
        """Whether an absent entry is a zero."""
        return self.format == "mtx"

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
        return "({},{})".format(*place(key)) if self.is_matrix else str(key.decode(errors="backslashreplace"))

    def show(self, value: Number) -> str:
        places = self.precision.places
        return f"{value:.{places}f}" if places and isinstance(value, float) else repr(value)
