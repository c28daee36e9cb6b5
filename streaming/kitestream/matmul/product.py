"""What the stages of a matrix product share: its shape, reading a factor, and how a result is written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kitestream.formats import cells
from kitestream.formats.dense import PLAIN, DenseReader
from kitestream.formats.layout import Layout
from kitestream.formats.market import Market, MarketReader, check_entries, find_market
from kitestream.formats.matrix import Entry, Number
from kitestream.formats.source import Source
from kitestream.mapreduce import InputError, increment

# From here on a real keeps its point or exponent, so that a rounded value is not taken for an exact one.
LARGEST_PLAIN = 1e15


class Shape(NamedTuple):
    """A `rows` by `inner` matrix times an `inner` by `columns` one. Also how often each of those is cut."""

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


class FactorReader:
    """A split of a matrix in any format. A later split, and a list of cells, must be given a header."""

    def __init__(self, source: Source, market: str = "", layout: str = "") -> None:
        said = Layout.parse(layout) if layout else PLAIN
        header = Market.parse(market) if market else find_market(source.head()[0], source.name)
        self.source = source
        self.is_whole = not market
        listed = cells.CellsReader if header and header.storage == cells.STORAGE else MarketReader
        self.reader = listed(source, header, said) if header else DenseReader(source, said)
        self.has_reals = False

    def read(self, chunk: bytes) -> Iterator[Entry]:
        """The entries that are not zero, with row and column from 1."""
        if isinstance(self.reader, MarketReader):
            entries = self.reader.read(chunk)
        else:
            rows = self.reader.read(chunk)
            entries = ((row, at, value) for row, _, values in rows for at, value in enumerate(values, 1))
        for entry in entries:
            self.has_reals |= isinstance(entry[2], float)
            if entry[2]:
                yield entry

    def entries(self) -> Iterator[Entry]:
        for chunk in self.reader.text.chunks():
            yield from self.read(chunk)

    @property
    def lines(self) -> int:
        """The rows, or Matrix Market entries, read so far."""
        return self.reader.entries if isinstance(self.reader, MarketReader) else self.reader.rows

    def size(self) -> tuple[int, int]:
        """Rows and columns, once a whole file has been read."""
        if isinstance(self.reader, DenseReader):
            return self.reader.rows, self.reader.shape.columns
        header = self.reader.header
        check_entries(self.source.name, header, self.reader.entries, self.source.bad_lines)
        return header.rows, header.columns

    def check_size(self, expected: tuple[int, int]) -> None:
        if self.is_whole and (found := self.size()) != expected:
            sizes = "{} by {}, and {} by {} was expected".format(*found, *expected)
            raise InputError(f"the matrix is {sizes}", self.source.name)

    def report(self) -> None:
        self.source.report()
        # A reducer without input reports nothing, so its counter starts here.
        increment(matrix_lines=self.lines, reals=int(self.has_reals), nonzero=0)


def read_value(text: bytes) -> Number:
    """A number that one of our own stages wrote."""
    return int(text) if text.lstrip(b"-").isdigit() else float(text)


def format_number(value: Number) -> bytes:
    """An integer in full; a real in the fewest digits that read back as the same double."""
    if isinstance(value, int) or abs(value) < LARGEST_PLAIN and value.is_integer():
        return b"%d" % value
    return b"%r" % value


def market_header(shape: Shape, entries: int, real: bool) -> list[bytes]:
    banner = b"%%MatrixMarket matrix coordinate " + (b"real" if real else b"integer") + b" general"
    return [banner, b"%d %d %d" % (shape.rows, shape.columns, entries)]


def overflow(place: str) -> InputError:
    return InputError(f"{place} is too large for a floating-point number; scale the input down")
