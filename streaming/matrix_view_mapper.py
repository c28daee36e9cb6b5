#!/usr/bin/env python3
"""Give each cell a key that sorts it row by row.

In:  (row,column) <TAB> value
Out: key <TAB> row <TAB> column <TAB> value
     key <TAB> header line                    first of all, for Matrix Market

Matrix Market's header needs --shape, --entries and --real, which are counters of earlier steps.
"""

from kitestream.mapreduce import emit, read_lines, run, task_number
from kitestream.matmul.product import Shape, market_header


def key(row: int, column: int) -> bytes:
    return b"%010d,%010d" % (row, column)


def main(format: str = "grid", shape: str = "", entries: int = 0, real: bool = False) -> None:
    # Sent from here because Hadoop drops the output of a reducer without input, as for a product of zeros.
    if format == "mtx" and task_number() == 0:
        for number, text in enumerate(market_header(Shape.parse(shape), entries, real)):
            emit(key(0, number), text)
    for line in read_lines():
        cell, value = line.split(b"\t")
        row, column = cell.strip(b"()").split(b",")
        emit(key(int(row), int(column)), row, column, value)


if __name__ == "__main__":
    run(main)
