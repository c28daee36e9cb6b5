"""Whether a result's first lines are a matrix or a ranking. A table is a ranking only if that hides no value."""

from __future__ import annotations

import re

from kiterank.sniff.ranking import RANK_COLUMNS
from kitestream.formats.cells import CELL
from kitestream.formats.choices import Choices
from kitestream.formats.dense import find_dense
from kitestream.formats.fields import SEPARATORS, is_number, mark_of, split_loosely
from kitestream.formats.market import find_market
from kitestream.formats.matrix import is_remark
from kitestream.formats.ranking import RECORDS, RankingLayout

LINES_TRIED = 200
Rows = list[list[bytes]]


def listed_format(head: list[bytes], name: str) -> str | None:
    """The format of a matrix whose entries say where they belong."""
    if find_market(head, name):
        return "mtx"
    lines = data_lines(head)
    return "cells" if 2 * sum(CELL.fullmatch(line) is not None for line in lines) > len(lines) else None


def data_lines(head: list[bytes]) -> list[bytes]:
    return [line for line in head if not is_remark(line)][:LINES_TRIED]


def bare_rows(head: list[bytes]) -> Rows:
    """The lines that are all numbers, if most are."""
    lines = (line.replace(b'"', b"").strip(b" \t,;") for line in data_lines(head))
    rows = [re.split(rb"[\s,;|]+", line, maxsplit=50)[:50] for line in lines]
    numeric = [row for row in rows if all(map(is_number, row))]
    return numeric if 2 * len(numeric) > len(rows) else []


def are_two_columns(bare: Rows) -> bool:
    return 2 * sum(len(row) == 2 for row in bare) > len(bare)


def is_grid(
    head: list[bytes],
    whole: bool,
    ranking: RankingLayout | None,
    expect_matrix: bool | None,
    choices: Choices,
) -> bool:
    """`ranking` is how the lines would be read otherwise. `expect_matrix` settles those that could be either."""
    if (
        ranking
        and ranking.left_out
        and ranking.text.columns[ranking.text.target] in RANK_COLUMNS
        and not expect_matrix
    ):
        return False
    head = [line.replace(mark_of(choices.separator), b" ") for line in head] if choices.separator else head
    bare = bare_rows(head)
    if are_two_columns(bare):
        if expect_matrix is None:
            return not are_ranks(bare) and not are_ranks([row[::-1] for row in bare])
        return expect_matrix
    if bare and (b"\t" not in data_lines(head)[-1] or expect_matrix):
        return True
    if bare and expect_matrix is None and not are_ranks(bare):
        return True
    table = wide_table(head)
    if not table or ranking and ranking.text.header and not expect_matrix:
        return False
    if expect_matrix or ranking is None:
        return True
    if ranking.format == RECORDS:
        return not are_links(table, head, whole)
    # Any other ranking takes the numbers for part of a name, as in `Node 7 0.15`, and so compares them too.
    return expect_matrix is None and len({row[0] for row in table}) == len(table)


def are_ranks(rows: Rows) -> bool:
    """Whether each row starts with a number that no other page has, and then a rank."""
    return (
        len({row[0] for row in rows}) == len(rows)
        and all(len(row) > 1 and row[0].isdigit() for row in rows)
        and 2 * sum(not row[1].lstrip(b"-").isdigit() for row in rows) > len(rows)
    )


def wide_table(head: list[bytes]) -> Rows:
    """The rows, if most lines have a first field and then equally many numbers, two or more."""
    dense = find_dense(head)
    if dense is None or dense.margin + dense.columns < 3:
        return []
    lines = data_lines(head[dense.preamble :])
    # After `page<TAB>rank`, commas and spaces separate links.
    others = SEPARATORS["tab"] if dense.separator != "tab" else b"\n"
    rows = [split_loosely(line, dense.separator) for line in lines if others not in line]
    table = [
        row
        for row in rows
        if len(row) == dense.margin + dense.columns and all(map(is_number, row[-dense.columns :]))
    ]
    return table if 2 * len(table) > len(lines) else []


def are_links(table: Rows, head: list[bytes], whole: bool) -> bool:
    """Whether the third column names pages. Only a whole file shows all that there are."""
    pages = {line.partition(b"\t")[0] for line in head}
    return all(link in pages or not whole and link.isdigit() for row in table for link in row[2].split(b","))
