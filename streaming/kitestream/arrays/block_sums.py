"""Sums along a graph's links for a block of vectors at once. A block has a row for each page.

csr.py adds the shares of one vector in 128 bits. Here the caller promises that a vector adds up to at most TOTAL. Its
shares can then be whole numbers of a coarser unit, whose sums fit 64 bits. SciPy adds those several times faster, and
they are still the same in any order.
"""

from __future__ import annotations

import numpy as np

from kitestream.arrays.csr import Shares, SparseRows, StripedGraph
from kitestream.arrays.names import BATCH
from kitestream.arrays.threads import in_threads, spans
from kitestream.arrays.types import Array
from kitestream.mapreduce.units import UNITS

TOTAL = 2.0**19
COARSE_UNITS = 2.0**62 / TOTAL
# A share is rounded before it is multiplied by its link's weight. If the weights of the links to a page add up to no
# more than this, the page's sum is off by at most 2^-43 of the total, which is about 1e-13.
MOST_WEIGHT_INTO_A_PAGE = 1 << 20
WEIGHT_FACTORS = 1, 2, 4  # These make whole numbers of ratings such as 3.5.
MOST_PAGES = 1 << 31  # SciPy's indices have a sign.


def whole_weight_factor(graph: StripedGraph) -> int:
    """Return the factor that makes all weights small whole numbers, or 0 if there is none.

    It depends only on the graph, and not on how its pages are numbered or cut into stripes.
    """
    factors, heaviest = list(WEIGHT_FACTORS), 0.0
    for _, links in graph.stripes:
        starts = links.starts[:]
        if links.weights is None:
            weight_before_each_page = starts
        else:
            weights = links.weights[:]
            factors = [factor for factor in factors if not np.modf(factor * weights)[0].any()]
            weight_before_each_page = np.append(0, np.cumsum(weights)).take(starts)
        heaviest = max(heaviest, np.diff(weight_before_each_page).max())
    is_usable = (
        factors and factors[0] * heaviest <= MOST_WEIGHT_INTO_A_PAGE and len(graph.divisors) < MOST_PAGES
    )
    return factors[0] if is_usable else 0


class BlockSums:
    """Sends blocks along a graph's links. Each stripe is read once for a block, however many vectors that has."""

    def __init__(self, graph: StripedGraph, threads: int = 1) -> None:
        """The graph must have no `rare` weights."""
        self.graph, self.threads = graph, threads
        self.weight_factor = whole_weight_factor(graph)

    def incoming(self, block: Array) -> Array:
        """Return what each page receives in each vector."""
        sums = np.empty(block.shape)
        if self.weight_factor:
            self.add_in_coarse_units(block, sums)
        else:
            self.add_each_vector(block, sums)
        return sums

    def add_in_coarse_units(self, block: Array, sums: Array) -> None:
        from scipy.sparse import csr_array

        graph, shares = self.graph, np.empty(block.shape, np.int64)
        has_share = np.empty(len(block), bool)

        def fill(part: slice) -> None:
            units = block[part] * (COARSE_UNITS / self.weight_factor / graph.divisors[part])[:, None]
            shares[part] = np.rint(units, out=units)
            has_share[part] = units.any(axis=1)

        in_threads(fill, row_batches(block), self.threads)
        # In the first iterations, a personalization has reached only a few pages.
        are_most_links_idle = 2 * np.count_nonzero(has_share) < len(block)

        def add(pages: slice, links: SparseRows) -> None:
            starts, sources = links.starts[:].view(np.int32), links.sources[:].view(np.int32)
            used: Array | slice = slice(None)
            if are_most_links_idle:
                used = np.flatnonzero(has_share.take(sources))
                starts, sources = used.searchsorted(starts).astype(np.int32), sources.take(used)
            if links.weights is None:
                weights = np.ones(len(sources), np.int64)
            else:
                weights = (links.weights[:][used] * self.weight_factor).astype(np.int64)
            matrix = csr_array((weights, sources, starts), (pages.stop - pages.start, len(block)))
            np.multiply(matrix @ shares, 1 / COARSE_UNITS, out=sums[pages])

        in_threads(lambda stripe: add(*stripe), graph.stripes, self.threads)

    def add_each_vector(self, block: Array, sums: Array) -> None:
        graph = self.graph
        shares = [Shares(vector.copy(), graph.divisors, graph.weighted, self.threads) for vector in block.T]

        def add(pages: slice, links: SparseRows) -> None:
            loaded = SparseRows(
                links.starts[:], links.sources[:], None if links.weights is None else links.weights[:]
            )
            for column, of_vector in enumerate(shares):
                sums[pages, column] = loaded.pull(of_vector).values()

        in_threads(lambda stripe: add(*stripe), graph.stripes, self.threads)


def row_batches(block: Array) -> list[slice]:
    return spans(len(block), 1 + BATCH // block.shape[1])


def column_totals(block: Array) -> list[int]:
    """Return the sum of each vector, in the units of mapreduce/units.py. It is the same in any order of the pages."""
    totals = np.zeros(block.shape[1], np.uint64)
    for part in row_batches(block):
        totals += np.rint(block[part] * COARSE_UNITS).astype(np.uint64).sum(axis=0)
    return [total * int(UNITS / COARSE_UNITS) for total in totals.tolist()]
