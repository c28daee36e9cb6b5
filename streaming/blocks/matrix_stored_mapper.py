#!/usr/bin/env python3
"""Cut factors that earlier steps have stored into tiles, and send each to the tile products that need it.

In:  a whole file of what matrix_tile_reducer.py writes with --store
Out: what matrix_tile_mapper.py writes

--left and --right are the names under which the two factors were stored.
"""

import find_kitestream  # noqa: F401
from kitestream.mapreduce import increment, run
from kitestream.matmul.product import Shape
from kitestream.matmul.tiles import Piece
from kitestream.stages.matmul.tile_sender import TileSender
from kitestream.stages.messages import receive


def main(left: str = "", right: str = "", tiles: str = "1x1x1", partitions: int = 1) -> None:
    sender = TileSender(Shape.parse(tiles), partitions)
    for _, name, message in receive():
        if name == left == right:
            sender.send_both(Piece.unpack(message))
        elif name == left:
            sender.send_left(Piece.unpack(message))
        elif name == right:
            sender.send_right(Piece.unpack(message))
    sender.finish("stored", has_reals=False)  # The Master knows by now whether the product is real.
    increment(nonzero=0)  # A reducer without input reports nothing, so its counter starts here.


if __name__ == "__main__":
    run(main)
