"""Reading a matrix that is a result: a grid, cells or Matrix Market."""

from __future__ import annotations

import re
from collections.abc import Iterable

from kiterank.diff.result import Result, cell
from records.cells import CELL, read_cells
from records.dense import DenseReader
from records.fields import is_number
from records.market import Market, MarketReader, find_market
from records.matrix import Entry, Number
from records.source import Source

REAL = re.compile(rb"[-+]?(?:\d*\.\d*(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)")
COMMENT = re.compile(rb"(?m)^[ \t]*[#%].*")


def matrix_format(head: list[bytes], name: str, expect_matrix: bool | None) -> str | None:
    """A matrix's format, or None for a ranking. `expect_matrix` settles the lines that could be either."""
    if find_market(head, name):
        return "mtx"
    lines = [line for line in head if line.strip() and not COMMENT.match(line)][:200]
    if 2 * sum(CELL.fullmatch(line) is not None for line in lines) > len(lines):
        return "cells"
    rows = [
        re.split(rb"[\s,;]+", line.replace(b'"', b"").strip(b" \t,;"), maxsplit=50)[:50] for line in lines
    ]
    numeric = [row for row in rows if all(map(is_number, row))]
    if 2 * len(numeric) <= len(rows):
        return None
    pairs = 2 * sum(len(row) == 2 for row in numeric) > len(numeric)
    if not pairs and b"\t" not in lines[-1]:
        return "grid"
    if expect_matrix is None:
        ranked = are_ranks(numeric) or pairs and are_ranks([row[::-1] for row in numeric])
        expect_matrix = not ranked
    return "grid" if expect_matrix else None


def are_ranks(rows: list[list[bytes]]) -> bool:
    """Whether each row is a number that no other page has, a rank, and perhaps the numbers it links to."""
    return (
        len({row[0] for row in rows}) == len(rows)
        and all(len(row) > 1 and row[0].isdigit() and all(map(bytes.isdigit, row[2:3])) for row in rows)
        and 2 * sum(not row[1].lstrip(b"-").isdigit() for row in rows) > len(rows)
    )


class MarketFromZero(MarketReader):
    """Takes an index of 0 too, so that the report can name that mistake."""

    def read_entry(self, fields: list[bytes]) -> Entry:
        if self.header.storage == "array" or b"0" not in fields[:2]:
            return super().read_entry(fields)
        row, column, value = super().read_entry(
            [b"1" if at == b"0" else at for at in fields[:2]] + fields[2:]
        )
        return row * (fields[0] != b"0"), column * (fields[1] != b"0"), value


class MatrixReader:
    """Reads one matrix from the files that hold it, in order."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.header: Market | None = None
        self.lines = 0
        self.first = 1
        self.last = (0, 0)

    def read(self, source: Source) -> None:
        {"grid": self.read_grid, "cells": self.read_cells, "mtx": self.read_market}[self.result.format](
            source
        )

    def read_grid(self, source: Source) -> None:
        reader = DenseReader(source)
        above, columns = self.result.shape
        for chunk in source.read_chunks():
            keys: list[int] = []
            values: list[Number] = []
            for row, _, numbers in reader.read(chunk):
                keys += range(cell(above + row, 1), cell(above + row, len(numbers) + 1))
                values += numbers
            self.add(keys, values, chunk)
        self.result.shape = above + reader.rows, max(columns, reader.layout.columns)

    def read_cells(self, source: Source) -> None:
        for chunk in source.read_chunks():
            entries = list(read_cells(source, chunk))
            if entries:
                rows, columns, _ = zip(*entries)
                self.first = min(self.first, min(rows), min(columns))
                self.last = max(self.last[0], max(rows)), max(self.last[1], max(columns))
            self.add_entries(entries, chunk)
        self.result.shape = self.last[0] + 1 - self.first, self.last[1] + 1 - self.first

    def read_market(self, source: Source) -> None:
        self.header = self.header or find_market(source.head()[0], source.name)
        assert self.header
        reader = MarketFromZero(source, self.header)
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
