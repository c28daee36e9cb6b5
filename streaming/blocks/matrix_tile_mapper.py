#!/usr/bin/env python3
"""Cut a matrix into tiles, and send each to the tile products that need it.

In:  rows of numbers, Matrix Market, triples or a graph
Out: tile product's number <TAB> message with a piece of the left matrix, the right one, or both

--tiles says into how many bands the rows, the inner dimension and the columns are cut.
--side is what the matrix is: left, right, both, the base of a power, or `transposed` for the left factor of a product
whose right factor is its transpose.
"""

import numpy as np

import find_kitestream  # noqa: F401
from kitestream.mapreduce import run
from kitestream.matmul.product import Shape
from kitestream.matmul.tiles import Piece
from kitestream.stages.matmul.bulk_reading import read_pieces
from kitestream.stages.matmul.reading import FactorReader
from kitestream.stages.matmul.runs import byte_order
from kitestream.stages.matmul.tile_sender import TileSender
from kitestream.stages.task_input import task_input

CHUNK = 1 << 20


def main(
    side: str = "both",
    shape: str = "",
    tiles: str = "1x1x1",
    partitions: int = 1,
    format: str = "grid",
    market: str = "",
    layout: str = "",
    axes: str = "",
    max_bad_lines: int = 0,
) -> None:
    size, cuts = Shape.parse(shape), Shape.parse(tiles)
    factor = FactorReader(task_input(max_bad_lines, CHUNK), market, layout, axes)
    # `cells` are printed in byte order. So the product's rows and columns are renumbered in that order.
    renumbers = format == "cells"
    if renumbers:
        new_rows = np.argsort(byte_order(size.rows)).astype(np.int32)
        new_columns = np.argsort(byte_order(size.columns)).astype(np.int32)

    def as_left(piece: Piece) -> Piece:
        return piece._replace(rows=new_rows[piece.rows]) if renumbers else piece

    def as_right(piece: Piece) -> Piece:
        return piece._replace(columns=new_columns[piece.columns]) if renumbers else piece

    sender = TileSender(cuts, partitions)
    for piece in read_pieces(factor):
        if side == "base":
            sender.send_left(as_right(as_left(piece)))
        elif side == "both" and not renumbers:
            sender.send_both(piece)
        else:
            if side != "right":
                sender.send_left(as_left(piece))
            if side != "left":
                sender.send_right(as_right(piece.transposed() if side == "transposed" else piece))
    factor.check_size((size.inner, size.columns) if side == "right" else (size.rows, size.inner))
    sender.finish(side, factor.has_reals)
    factor.report()


if __name__ == "__main__":
    run(main)
