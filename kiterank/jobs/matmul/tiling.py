"""How finely to cut a product so that each pair of tiles fits a task, at the least cost in shuffling."""

from itertools import product
from math import prod
from typing import NamedTuple

from kitestream.matmul.product import Shape

# What a reducer needs for each cell of a full tile, or each entry of a sparse one, with its working copies.
CELL_BYTES = 48
ENTRY_BYTES = 100
# Python and its libraries, and the strip of the result in hand.
OVERHEAD = 150 << 20
# Taking up a tile product costs about as much as shuffling this many values.
TILE_COST = 100_000
# The numbers of bands worth trying, up to 65,536.
BANDS = {round(2 ** (step / 2)) for step in range(33)}


class Extent(NamedTuple):
    """How much one factor holds."""

    rows: int
    columns: int
    nonzero: int
    text: int  # Its bytes as a file, which show integers too long for a machine word.

    def tile_bytes(self, down: int, across: int) -> float:
        height, width = -(-self.rows // down), -(-self.columns // across)
        # The entries may crowd into one row, which only cuts across it divide, or into one column.
        entries = max(
            self.nonzero / (down * across),
            min(self.nonzero / across, width),
            min(self.nonzero / down, height),
        )
        return min(height * width * CELL_BYTES, entries * ENTRY_BYTES) + 2 * self.text / (down * across)


def partial_sums(left: Extent, right: Extent, slices: int) -> int:
    """About how many values the tile products give, if the entries are evenly spread."""
    return min(slices * left.rows * right.columns, left.nonzero * right.nonzero // left.columns)


def cut_product(left: Extent, right: Extent, memory: int, fewest: int) -> Shape:
    """Bands of rows, inner dimension and columns, for at least `fewest` tile products of `memory` bytes."""

    def load(cuts: Shape) -> float:
        return left.tile_bytes(cuts.rows, cuts.inner) + right.tile_bytes(cuts.inner, cuts.columns)

    def cost(cuts: Shape) -> tuple[float, int, int]:
        tiles = prod(cuts)
        sent = left.nonzero * cuts.columns + right.nonzero * cuts.rows
        traffic = sent + partial_sums(left, right, cuts.inner) + TILE_COST * tiles
        return max(load(cuts) - memory + OVERHEAD, 0), max(fewest - tiles, 0), traffic

    whole = Shape(1, 1, 1)
    if cost(whole)[:2] == (0, 0):
        return whole
    choices = [
        sorted({min(size, bands) for bands in (*BANDS, fewest)})
        for size in (left.rows, left.columns, right.columns)
    ]
    return min(map(Shape._make, product(*choices)), key=cost)
