#!/usr/bin/env python3
"""Add up the tile products, and print one part of the result.

In:  what matrix_tile_reducer.py writes   (sorted by first position)
Out: grid, cells, triples or mtx; with --format=runs the sums again as runs
Counters: the cells that are not zero

Matrix Market in several parts needs --entries for its header, which is the counter of a pass with --format=runs.
A result of up to three triples in several parts needs it too, for its comment line.
"""

import numpy as np

import find_kitestream  # noqa: F401
from kitestream.mapreduce import increment, output, run, task_number
from kitestream.matmul.product import Shape
from kitestream.stages.matmul.result import Printer
from kitestream.stages.matmul.runs import (
    EMPTY_RUN,
    MERGED_AT_ONCE,
    best_of_runs,
    in_order,
    merge,
    part_starts,
    send_run,
    send_runs,
)
from kitestream.stages.messages import receive


def main(
    shape: str = "",
    format: str = "grid",
    real: bool = False,
    parts: int = 1,
    entries: int = 0,
    axes: str = "",
    top: int = 0,
) -> None:
    printer = Printer(Shape.parse(shape), format, axes)
    starts, part = part_starts(printer.shape, parts), task_number()
    np.seterr(over="ignore", invalid="ignore")  # The printer reports an overflow, and names its cell.
    runs = merge(message for _, _, message in receive())
    if top:  # Each tile has sent its own best cells. An overflow among those must not be dropped unseen.
        runs = best_of_runs(map(printer.finite, runs), printer.shape, top)
        runs = map(in_order, runs) if format == "runs" else runs
    if format == "runs":
        # The next reducer must get input.
        send_run(EMPTY_RUN, starts[part], sender=0, part=part, parts=parts)
        send_runs(printer.checked(runs), starts, sender=0, longest=MERGED_AT_ONCE)
    elif parts == 1:
        printer.print_whole(runs, real)
    else:
        if part == 0:
            printer.print_header(entries, real)
        output.writelines(printer.text(runs, starts[part], starts[part + 1]))
    increment(nonzero=printer.nonzero)


if __name__ == "__main__":
    run(main)
