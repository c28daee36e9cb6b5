#!/usr/bin/env python3
"""Multiply each pair of tiles; or with --power, raise the one tile that comes to that power.

In:  what matrix_tile_mapper.py writes   (grouped by tile product)
Out: with --format, for a product that is one tile: the result
     with --store: messages of that name with pieces of the product, for a later step to multiply
     otherwise: first position <TAB> message with a run of sums, for one of the result's --parts
Counters: with --format or --store, the cells that are not zero

--room is how many cells the disk holds. A tile product that has more is refused before it is computed.
--diagonal is a file of the cells that --no-diagonal drops, unless those are the cells of equal row and column.
"""

from itertools import groupby

import numpy as np

import find_kitestream  # noqa: F401
from kitestream.mapreduce import increment, run, task_memory, task_threads
from kitestream.matmul.kernels import multiply
from kitestream.matmul.powers import raise_to_power
from kitestream.matmul.product import Shape
from kitestream.matmul.selection import Selection
from kitestream.matmul.tiles import Piece
from kitestream.stages.matmul.result import Printer
from kitestream.stages.matmul.runs import as_run, in_order, open_parts, part_starts, send_runs, store_strips
from kitestream.stages.messages import receive


def main(
    shape: str = "",
    format: str = "",
    real: bool = False,
    parts: int = 1,
    longest: int = 65536,
    axes: str = "",
    room: int = 0,
    power: int = 0,
    normalize: str = "",
    top: int = 0,
    least: str = "",
    no_diagonal: bool = False,
    diagonal: str = "",
    store: str = "",
) -> None:
    size, threads = Shape.parse(shape), task_threads()
    starts = part_starts(size, parts)
    selection = Selection(top, least, no_diagonal, np.load(diagonal) if diagonal else None)
    np.seterr(over="ignore", invalid="ignore")  # The printer reports an overflow, and names its cell.
    for key, messages in groupby(receive(), lambda message: message[0]):
        tile = int(key.partition(b".")[0])
        pieces: dict[str, list[Piece]] = {"left": [], "right": [], "both": []}
        for _, kind, message in messages:
            if kind in pieces:
                pieces[kind].append(Piece.unpack(message))
            else:
                real |= bool(message["reals"])
        left, right = pieces["left"] or pieces["both"], pieces["right"] or pieces["both"]
        if power:
            strips = raise_to_power(
                left or right,
                power,
                normalize=normalize,
                selection=selection,
                threads=threads,
                memory=task_memory(),
            )
        else:
            strips = multiply(
                left, right, room, normalize=normalize, selection=selection, threads=threads, empty_lists=True
            )
        runs = (as_run(strip, size) for strip in strips)
        if store:
            store_strips(strips, store)
        elif format:
            result = Printer(size, format, axes)
            result.print_whole(runs, real)
            increment(nonzero=result.nonzero)
        else:
            send_runs(map(in_order, runs) if top else runs, starts, tile, longest)
            if tile == 0:
                open_parts(starts)


if __name__ == "__main__":
    run(main)
