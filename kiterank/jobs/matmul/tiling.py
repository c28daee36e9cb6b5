"""How finely to cut a product so that each pair of tiles fits a task, at the least cost in shuffling."""

from itertools import product
from math import inf, prod
from typing import NamedTuple

from kitestream.matmul.product import Shape

# What a reducer needs for each cell of a full tile, or each entry of a sparse one, with its working copies.
CELL_BYTES = 48
ENTRY_BYTES = 100
# Python and its libraries, and the current strip of the result.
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
    text: int  # The size of its file. This accounts for integers that are too long for a machine word.

    def tile_bytes(self, row_bands: int, column_bands: int, longest: float = inf) -> float:
        """Return the memory for one tile, when the factor is cut into so many bands.

        No row or column is taken to have more than `longest` entries.
        """
        height = (self.rows + row_bands - 1) // row_bands
        width = (self.columns + column_bands - 1) // column_bands
        # The entries may crowd into one row, which only the column bands divide, or likewise into one column.
        entries = max(
            self.nonzero / (row_bands * column_bands),
            min(self.nonzero / column_bands, width, longest),
            min(self.nonzero / row_bands, height, longest),
        )
        return min(height * width * CELL_BYTES, entries * ENTRY_BYTES) + 2 * self.text / (
            row_bands * column_bands
        )


def partial_sums(left: Extent, right: Extent, slices: int) -> int:
    """Return about how many values all tile products give, with the inner dimension in `slices` bands."""
    # The second figure assumes that the entries are evenly spread.
    return min(slices * left.rows * right.columns, left.nonzero * right.nonzero // left.columns)


def shuffled(left: Extent, right: Extent, cuts: Shape) -> int:
    """Return how many values are sent to the tile products."""
    return left.nonzero * cuts.columns + right.nonzero * cuts.rows


def longest_whole_row(memory: int) -> float:
    return (memory - OVERHEAD) / ENTRY_BYTES / 4


def bands_of_rows(factor: Extent, memory: int, fewest: int) -> int:
    """Return into how many bands of whole rows to cut one factor, so that each fits `memory` bytes."""
    longest = longest_whole_row(memory)
    choices = sorted(bands for bands in {*BANDS, fewest} if bands >= fewest)
    fitting = (bands for bands in choices if OVERHEAD + factor.tile_bytes(bands, 1, longest) <= memory)
    return min(next(fitting, choices[-1]), factor.rows)


def power_fits(side: int, memory: int) -> bool:
    """True if one task can hold a matrix, one of its powers and the next, however full those are."""
    return OVERHEAD + 3 * side**2 * CELL_BYTES <= memory


def cut_product(left: Extent, right: Extent, memory: int, fewest: int, whole_cells: bool = False) -> Shape:
    """Return into how many bands to cut the rows, the inner dimension and the columns.

    In order of importance: a tile product should fit `memory` bytes, there should be at least `fewest` of them, and
    the shuffle should be small. With `whole_cells` the inner dimension is not cut, so that one task has all of a
    cell's sum. A single row of the left factor, and a column of the right one, must then fit a task.
    """
    longest = longest_whole_row(memory) if whole_cells else inf

    def bytes_needed(cuts: Shape) -> float:
        return left.tile_bytes(cuts.rows, cuts.inner, longest) + right.tile_bytes(
            cuts.inner, cuts.columns, longest
        )

    def cost(cuts: Shape) -> tuple[float, int, int]:
        tiles = prod(cuts)
        traffic = shuffled(left, right, cuts) + partial_sums(left, right, cuts.inner) + TILE_COST * tiles
        excess_bytes = max(bytes_needed(cuts) - memory + OVERHEAD, 0)
        missing_tiles = max(fewest - tiles, 0)
        return excess_bytes, missing_tiles, traffic

    whole = Shape(1, 1, 1)
    excess_bytes, missing_tiles, _ = cost(whole)
    if not excess_bytes and not missing_tiles:
        return whole
    choices = [
        sorted({min(size, bands) for bands in (*BANDS, fewest)})
        for size in (left.rows, 1 if whole_cells else left.columns, right.columns)
    ]
    return min(map(Shape._make, product(*choices)), key=cost)
