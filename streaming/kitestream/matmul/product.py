"""The shape of a matrix product, and how its numbers are written."""

from __future__ import annotations

from typing import NamedTuple

from kitestream.formats.numbers import Number
from kitestream.mapreduce import InputError

# From here on a real keeps its point or exponent, so that a rounded value is not taken for an exact one.
LARGEST_PLAIN = 1e15
SPARSE_FORMATS = ("mtx", "triples")  # They leave zeros out.


class Shape(NamedTuple):
    """The sizes in the product of a `rows` by `inner` matrix and an `inner` by `columns` one.

    A Shape is also used to say into how many bands each of the three dimensions is cut.
    """

    rows: int
    inner: int
    columns: int

    def __str__(self) -> str:
        return "x".join(map(str, self))

    @staticmethod
    def parse(text: str) -> Shape:
        sizes = text.split("x")
        if len(sizes) != 3 or not all(size.isdecimal() and int(size) for size in sizes):
            raise InputError(f"{text!r}: expected a shape as ROWSxINNERxCOLUMNS, such as 2x3x4")
        return Shape(*map(int, sizes))


def square_shape(name: str, rows: int, columns: int) -> Shape:
    if rows != columns:
        raise InputError(f"the matrix is {rows} by {columns}, and only a square one can be squared", name)
    return Shape(rows, rows, rows)


def products_for_power(exponent: int) -> list[tuple[int, int]]:
    """Return the exponents of the two factors of each product. For 5 they are (1, 1), (2, 2) and (4, 1)."""
    products, reached = [], 1
    for bit in f"{exponent:b}"[1:]:
        products.append((reached, reached))
        reached *= 2
        if bit == "1":
            products.append((reached, 1))
            reached += 1
    return products


def read_value(text: bytes) -> Number:
    """Parse a number that one of our own stages wrote."""
    return int(text) if text.lstrip(b"-").isdigit() else float(text)


def format_number(value: Number) -> bytes:
    """Return an integer in full, and a real in the fewest digits that read back as the same double."""
    if isinstance(value, int) or (abs(value) < LARGEST_PLAIN and value.is_integer()):
        return b"%d" % value
    return b"%r" % value


def market_header(shape: Shape, entries: int, real: bool) -> list[bytes]:
    banner = b"%%MatrixMarket matrix coordinate " + (b"real" if real else b"integer") + b" general"
    return [banner, b"%d %d %d" % (shape.rows, shape.columns, entries)]


def too_large_for_disk(cells: int, room: int) -> InputError:
    cause = f"the product would print about {cells:,} cells, and the free scratch disk holds {room:,}"
    advice = "leave out the rows and columns with most entries, or make room in TMPDIR (on Hadoop, in HDFS)"
    return InputError(f"{cause}; {advice}")


def overflow(place: str) -> InputError:
    return InputError(f"{place} is too large for a floating-point number; scale the input down")
