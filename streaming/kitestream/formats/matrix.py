"""What the matrix formats share: grids, cells, triples and Matrix Market."""

import re
from collections.abc import Iterable
from typing import Union

from kitestream.formats.header import RULE, SEPARATOR_HINT

Number = Union[int, float]
Entry = tuple[int, int, Number]
LARGEST_SIDE = 2**31 - 1
# A table of so few rows is read as a grid, so a result of so few triples starts with a comment that says what it is.
MOST_ROWS_OF_A_SMALL_GRID = 3
TRIPLES_NOTE = b"# triples: row, column, value"
REAL_INDEX = re.compile(rb"\d+\.\d*(?:[eE]\+\d\d)?")


def is_remark(line: bytes) -> bool:
    """A comment, a rule, or a row that is empty but for separators."""
    if line[:1].isdigit():
        return False
    is_empty = not line.strip(b' \t,;"') or SEPARATOR_HINT.fullmatch(line) or RULE.fullmatch(line)
    return line.lstrip()[:1] in b"#%" or bool(is_empty)


def data_lines(lines: Iterable[bytes]) -> list[bytes]:
    """The lines that are no remarks."""
    return [line for line in filter(None, lines) if not is_remark(line)]


def index_of(key: bytes) -> int:
    """The index that a row's or column's name spells, or -1. pandas and NumPy may write one as a real."""
    if key.isdigit():
        return (
            int(key) if len(key) < 11 and (key[:1] != b"0" or key == b"0") and int(key) < LARGEST_SIDE else -1
        )
    number = float(key) if REAL_INDEX.fullmatch(key) else -1.0
    return int(number) if number.is_integer() and number < LARGEST_SIDE else -1
