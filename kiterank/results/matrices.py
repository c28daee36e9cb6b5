"""Reading a matrix that is a result: a grid, cells or Matrix Market."""

from __future__ import annotations

import re
from collections.abc import Iterable

from kiterank.results.result import Result, cell
from kitestream.formats.cells import ANY_CELLS, CellsReader
from kitestream.formats.choices import Choices
from kitestream.formats.dense import PLAIN, DenseReader
from kitestream.formats.fields import mark_of
from kitestream.formats.market import Market, MarketReader, find_market
from kitestream.formats.matrix import Entry, Number
from kitestream.formats.source import Source

REAL = re.compile(rb"(?<![\w.])[-+]?(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)(?![\w.])")
COMMENT = re.compile(rb"(?m)^[ \t]*[#%].*")


class MarketFromZero(MarketReader):
    """Takes an index of 0 too, so that the report can name that mistake."""

    def read_entry(self, fields: list[bytes], line: bytes) -> Entry:
        if self.header.storage == "array" or b"0" not in fields[:2]:
            return super().read_entry(fields, line)
        row, column, value = super().read_entry(
            [b"1" if at == b"0" else at for at in fields[:2]] + fields[2:], line
        )
        return row * (fields[0] != b"0"), column * (fields[1] != b"0"), value


class MatrixReader:
    """Reads one matrix from the files that hold it, in order."""

    def __init__(self, result: Result, choices: Choices) -> None:
        self.result = result
        self.separator = choices.separator
        self.header: Market | None = None
        self.lines = 0
        self.first = 1
        self.last = (0, 0)

    def read(self, source: Source) -> None:
        readers = {"grid": self.read_grid, "cells": self.read_cells, "mtx": self.read_market}
        readers[self.result.format](source)

    def read_grid(self, source: Source) -> None:
        is_separated = self.separator and mark_of(self.separator) in b"".join(source.head()[0])
        reader = DenseReader(source, PLAIN._replace(separator=self.separator or "", given=bool(is_separated)))
        above, columns = self.result.shape
        for chunk in source.read_chunks():
            keys: list[int] = []
            values: list[Number] = []
            labels = {}
            for row, label, numbers in reader.read(chunk):
                if label:
                    labels[cell(above + row, 0)] = label
                keys += range(cell(above + row, 1), cell(above + row, len(numbers) + 1))
                values += numbers
            self.add(keys, values, chunk)
            self.result.add_beside("row labels", list(labels), labels.values())
        if not above:
            across = reader.shape.labels
            self.result.add_beside("column labels", [cell(0, at + 1) for at in range(len(across))], across)
        self.result.shape = above + reader.rows, max(columns, reader.shape.columns)

    def read_cells(self, source: Source) -> None:
        reader = CellsReader(source, ANY_CELLS, PLAIN)
        for chunk in source.read_chunks():
            entries = list(reader.read(chunk))
            if entries:
                rows, columns, _ = zip(*entries)
                self.first = min(self.first, min(rows), min(columns))
                self.last = max(self.last[0], max(rows)), max(self.last[1], max(columns))
            self.add_entries(entries, chunk)
        self.result.shape = self.last[0] + 1 - self.first, self.last[1] + 1 - self.first

    def read_market(self, source: Source) -> None:
        self.header = self.header or find_market(source.head()[0], source.name)
        assert self.header
        reader = MarketFromZero(source, self.header, PLAIN)
        for chunk in source.read_chunks():
            self.add_entries(reader.read(chunk), chunk)
        self.lines += reader.entries
        self.result.shape = self.header.rows, self.header.columns

    def add_entries(self, entries: Iterable[Entry], chunk: bytes) -> None:
        keys, values = [], []
        for row, column, value in entries:
            keys.append(cell(row, column))
            values.append(value)
        self.add(keys, values, chunk)

    def add(self, keys: list[int], values: list[Number], chunk: bytes) -> None:
        reals = sum(isinstance(value, float) for value in values)
        numbers = REAL.findall(COMMENT.sub(b"", chunk)) if reals else []
        if len(numbers) != reals:  # Spelled with commas, say, or mirrored from a symmetric file.
            half = self.header is not None and self.header.symmetry != "general"
            numbers = numbers if half and numbers else [b"%r" % v for v in values if isinstance(v, float)]
        # Among fixed decimals a bare 0 is common, but any other integer shows that they are not fixed.
        numbers += [b"%d" % value for value in values if value and isinstance(value, int)]
        self.result.add(keys, values, numbers)
