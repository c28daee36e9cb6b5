"""Whether a table of numbers is a graph's matrix, or lists its links."""

from __future__ import annotations

import re

from kitestream.formats.dense import find_dense
from kitestream.formats.fields import is_number, split_loosely
from kitestream.formats.layout import Layout
from kitestream.formats.matrix import is_remark


def looks_like_matrix(head: list[bytes], whole: bool, layout: Layout) -> bool | None:
    """None for a small square table that could be either."""
    dense = find_dense(head, layout)
    if dense is None or dense.separator == "comma" and any(re.search(rb"\d\t\d", line) for line in head[:50]):
        return False
    lines = [line for line in head[dense.preamble :] if not is_remark(line)]
    table = [split_loosely(line, dense.separator)[dense.margin :][:500] for line in lines[:500]]
    size, half = dense.columns, len(table) // 2
    square = len(lines) == size if whole else len(lines) < size
    if dense.margin and dense.labels:
        return square
    if size < 2 or sum(all(map(is_number, row)) for row in table) <= half:
        return False
    if size > 2 and all(
        re.fullmatch(rb"[01](?:[.,]0*)?", it) for row in table for it in row if is_number(it)
    ):
        return True
    if size > 3 and sum(row[2:].count(b"0") > 1 for row in table) > half and (square or size > 5):
        return True
    if not square or any(len(row) != len(table[0]) for row in table):
        return size > 3 and sum(not any(map(bytes.isdigit, row[:3])) for row in table) > half
    zero_diagonal = all(row[at : at + 1] == [b"0"] for at, row in enumerate(table))
    could_be_names = all(field.isdigit() for row in table for field in row[: 2 if size < 5 else None])
    could_be_lists = len({row[0] for row in table}) == len(table) and all(
        len(set(row[1:])) == size - 1 for row in table
    )
    return size > 2 and (zero_diagonal or not could_be_names or size > 4 and not could_be_lists) or None
