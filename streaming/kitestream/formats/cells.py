"""Reading a matrix in the format that the courses' Java writes: `(row,column)<TAB>value`, zeros included."""

import re
from collections.abc import Iterable, Iterator
from itertools import product

from kitestream.formats.fields import read_number
from kitestream.formats.market import Market, MarketReader
from kitestream.formats.matrix import LARGEST_SIDE, Entry, is_remark
from kitestream.formats.source import BadLine, Source
from kitestream.mapreduce import InputError

STORAGE = "cells"
CELL = re.compile(rb"(?:\( ?(\d+), ?(\d+) ?\)[\t ,]+|(\d+),(\d+)\t)(\S+)\s*")


def read_cell(line: bytes) -> Entry:
    found = CELL.fullmatch(line)
    if not found:
        raise BadLine('expected "(row,column)<TAB>value"')
    row, column = int(found[1] or found[3]), int(found[2] or found[4])
    if max(row, column) > LARGEST_SIDE:
        raise BadLine(f"a matrix has at most {LARGEST_SIDE} rows and columns")
    return row, column, read_number(found[5])


def read_cells(source: Source, chunk: bytes) -> Iterator[Entry]:
    for line in source.lines(chunk):
        if not is_remark(line):
            try:
                yield read_cell(line)
            except BadLine as cause:
                source.reject(line, cause)


def is_cells(head: list[bytes]) -> bool:
    """Without brackets, only a first cell in the corner tells them from two columns with decimal commas."""
    lines = [line for line in head if not is_remark(line)]
    cells = list(filter(CELL.fullmatch, lines))
    return 2 * len(cells) > len(lines) and cells[0].startswith((b"(", b"0,0\t", b"1,1\t"))


def measure_cells(sources: Iterable[Source], name: str) -> Market:
    """The header that these files lack. Only their being complete shows that the last cell is the corner."""
    rows = columns = lines = checksum = skipped = 0
    for source in sources:
        for chunk in source.read_chunks():
            for row, column, _ in read_cells(source, chunk):
                if not row or not column:
                    raise InputError("rows and columns count from 1, not 0", source.name, source.line)
                rows, columns, lines = max(rows, row), max(columns, column), lines + 1
                checksum += hash((row, column))
        skipped += source.bad_lines
    corner = f"{name}: the cells reach ({rows},{columns})"
    if not lines <= rows * columns <= lines + skipped:
        raise InputError(
            f"{corner}, and there are {lines} of them; list each once, zeros too, or use Matrix Market"
        )
    every = product(range(1, rows + 1), range(1, columns + 1))
    if lines == rows * columns and checksum != sum(map(hash, every)):
        raise InputError(f"{corner}, but one is repeated and another is missing")
    return Market(STORAGE, "any", "general", rows, columns, lines, 0)


class CellsReader(MarketReader):
    def read(self, chunk: bytes) -> Iterator[Entry]:
        for entry in read_cells(self.source, chunk):
            self.entries += 1
            yield entry
