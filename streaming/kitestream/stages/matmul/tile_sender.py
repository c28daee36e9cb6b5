"""Cutting pieces of the two factors into tiles, and sending each to the tile products that need it."""

from __future__ import annotations

from kitestream.mapreduce import key_to
from kitestream.matmul.product import Shape
from kitestream.matmul.tiles import Piece
from kitestream.stages.messages import send


class TileSender:
    def __init__(self, cuts: Shape, partitions: int) -> None:
        """`cuts` says into how many bands the rows, the inner dimension and the columns are cut."""
        self.cuts, self.partitions = cuts, partitions
        self.is_one_tile = cuts == (1, 1, 1)

    def key(self, row: int, inner: int, column: int) -> bytes:
        tile = (row * self.cuts.columns + column) * self.cuts.inner + inner
        return key_to(b"%d" % tile, tile % self.partitions, self.partitions)

    def send_left(self, piece: Piece) -> None:
        for row, inner, share in piece.cut(self.cuts.rows, self.cuts.inner):
            packed = share.pack()
            for column in range(self.cuts.columns):
                send(self.key(row, inner, column), "left", **packed)

    def send_right(self, piece: Piece) -> None:
        for inner, column, share in piece.cut(self.cuts.inner, self.cuts.columns):
            packed = share.pack()
            for row in range(self.cuts.rows):
                send(self.key(row, inner, column), "right", **packed)

    def send_both(self, piece: Piece) -> None:
        """Send a piece of a matrix that is squared."""
        if self.is_one_tile:  # One copy serves both sides.
            send(self.key(0, 0, 0), "both", **piece.pack())
        else:
            self.send_left(piece)
            self.send_right(piece)

    def finish(self, side: str, has_reals: bool) -> None:
        """The first tile's reducer must run even for a matrix of zeros, and may have to say whether it is real."""
        send(self.key(0, 0, 0), f"read-{side}", reals=has_reals)
