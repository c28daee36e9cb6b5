"""What the first lines of a graph look like: the evidence that graph.py decides by."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from kitestream.formats.dense import find_dense
from kitestream.formats.fields import is_number, split_loosely
from kitestream.formats.matrix import is_remark

SPACED_LIST = re.compile(rb"([^\s,]+) +([^\s,]+)(?:, ?[^\s,]+)*,?")


class HeadLine(NamedTuple):
    number: int
    line: bytes
    fields: list[bytes]


def choose_separator(data: list[bytes]) -> str:
    lines = [line.strip() for line in data[:1000]]
    several = [line for line in lines if re.search(rb"[\t;, ]", line)]
    tabbed = [line for line in several if b"\t" in line]
    if tabbed and not any(re.search(rb"[ ,]", line) for line in tabbed):
        spaced = [line for line in several if b"\t" not in line]
        width = {len(line.split()) for line in several}
        if spaced and len(width) == 1 and not any(re.search(rb"[,;]", line) for line in spaced):
            return "space"  # Tabs on some lines and spaces on others.
    if 2 * len(tabbed) >= len(several) and any(b"\t" in line for line in data):
        return "tab"
    if several and 2 * sum(b";" in re.sub(rb'"[^"]*"', b"", line) for line in several) > len(several):
        return "semicolon"
    lists = [SPACED_LIST.fullmatch(line) for line in several]
    if all(lists):
        # Link lists whose tabs became spaces, unless the spaces are inside names: `New York,Boston`.
        starts = {match[1] for match in lists if match}
        commas = {line.count(b",") for line in several}
        if 0 in commas or any(match and match[2] in starts for match in lists):
            return "space"
    if any(all(map(is_number, line.split())) and len(line.split()) > 2 for line in several):
        return "space"  # Decimal commas.
    if 2 * sum(b"," in line for line in several) >= len(several) > 0:
        return "comma"
    return "tab" if tabbed else "space"


def looks_like_matrix(head: list[bytes], whole: bool) -> bool | None:
    """None for a small square table that could as well be a list of links."""
    dense = find_dense(head)
    if dense is None:
        return False
    lines = [line for line in head[dense.preamble :] if not is_remark(line)]
    table = [split_loosely(line, dense.separator, True)[dense.margin :][:500] for line in lines[:500]]
    size = dense.columns
    square = len(lines) == size if whole else len(lines) < size
    if dense.margin and dense.labels:
        return square
    if size < 2 or 2 * sum(all(map(is_number, row)) for row in table) <= len(table):
        return False

    def most(test: Callable[[list[bytes]], bool]) -> bool:
        return 2 * sum(map(test, table)) > len(table)

    if size > 2 and all(
        re.fullmatch(rb"[01](?:[.,]0*)?", field) for row in table for field in row if is_number(field)
    ):
        return True
    if size > 3 and most(lambda row: row[2:].count(b"0") > 1) and (square or size > 5):
        return True
    if not square or any(len(row) != len(table[0]) for row in table):
        return size > 3 and most(lambda row: not any(map(bytes.isdigit, row[:3])))
    if size > 2:
        zero_diagonal = all(row[at] == b"0" for at, row in enumerate(table))
        could_be_names = all(field.isdigit() for row in table for field in row[: 2 if size < 5 else None])
        could_be_lists = len({row[0] for row in table}) == len(table) and all(
            len(set(row[1:])) == len(row) - 1 for row in table
        )
        if zero_diagonal or not could_be_names or size > 4 and not could_be_lists:
            return True
    return None


def holds_lists(rows: list[HeadLine], mark: bytes) -> bool:
    """Whether the second fields that hold `mark` are mostly made of pages from the first column."""
    pages = {row.fields[0] for row in rows}
    fields = [row.fields[1] for row in rows if len(row.fields) == 2 and mark in row.fields[1]]
    lists = [[part.strip() for part in field.split(mark)] for field in fields if field not in pages]
    if mark != b",":
        lists = [parts for parts in lists if b"," not in b"".join(parts)]
    made_of_pages = sum(all(part in pages or part.isdigit() for part in parts) for parts in lists)
    return len(pages) == len(rows) and 2 * made_of_pages > len(fields)


def is_attribute(fields: list[bytes]) -> bool:
    """Whether a third field is plainly no page: NetworkX's dictionary, or a number beside names or a fraction."""
    third = fields[2]
    if third.startswith(b"{"):
        return True
    return is_number(third) and (
        not any(map(is_number, fields[:2])) or not third.isdigit() and fields[0].isdigit()
    )
