"""A graph as compressed sparse rows, one for each target, and exact sums along its links."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import fsum
from typing import NamedTuple

import numpy as np

from kitestream.arrays.messages import Array
from kitestream.arrays.names import BATCH, batches
from kitestream.arrays.sums import limbs_at, to_limbs, to_words
from kitestream.mapreduce import task_setting

THREADS = int(task_setting("kiterank.threads", 1))


def in_threads(work: Callable[[int, int], None], bounds: Sequence[int]) -> None:
    """Call `work` on each stretch between two bounds. NumPy lets go of the interpreter while it computes."""
    if THREADS == 1 or len(bounds) < 4:
        list(map(work, bounds, bounds[1:]))
        return
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, bounds, bounds[1:]))


def group_starts(keys: Array) -> Array:
    """Where each run of equal keys starts, and then the end."""
    is_start = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_start[1:-1])
    return np.flatnonzero(is_start)


def group_sums(weights: Array, starts: Array) -> Array:
    """Each group's total, correctly rounded."""
    if not len(weights):
        return weights
    sums: Array = np.add.reduceat(weights, starts[:-1])
    # Whole numbers add exactly, and so do two numbers of any kind, up to the one rounding.
    if sums.max() >= 2**53 or any((some != np.floor(some)).any() for some in batches(weights)):
        for some in batches(np.flatnonzero(np.diff(starts) > 2)):
            spans = zip(starts[some].tolist(), starts[some + 1].tolist())
            sums[some] = [fsum(weights[first:end].data) for first, end in spans]
    return sums


class SparseRows(NamedTuple):
    """Links in order of target: those to `targets[i]` are `sources[starts[i]:starts[i + 1]]`."""

    targets: Array
    starts: Array
    sources: Array
    weights: Array | None = None

    @staticmethod
    def of(
        sources: list[Array], targets: list[Array], weights: list[Array] | None, merge: bool = False
    ) -> SparseRows:
        """From lists of pieces, which are emptied on the way to save memory."""
        keys = np.empty(sum(map(len, sources)), "<u8")
        halves = keys.view("<u4").reshape(-1, 2)
        for column, pieces in enumerate((sources, targets)):
            at = len(keys)
            while pieces:
                piece = pieces.pop()
                halves[at - len(piece) : at, column] = piece
                at -= len(piece)
        ordered = None
        if weights is not None:
            ordered = np.concatenate([np.empty(0), *weights])
            weights.clear()
            ordered = ordered.take(np.argsort(keys))
        keys.sort()
        if merge:
            repeats = group_starts(keys)
            halves = keys.take(repeats[:-1]).view("<u4").reshape(-1, 2)
            ordered = None if ordered is None else group_sums(ordered, repeats)
        starts = group_starts(halves[:, 1])
        return SparseRows(halves[starts[:-1], 1], starts.astype(np.uint32), halves[:, 0].copy(), ordered)

    def pull(self, shares: Sequence[Array]) -> Array:
        """For each target, the exact sum of what its links bring, as limbs. `shares` is from `shares_of`."""
        sums = np.empty((len(self.starts) - 1, 2), np.int64)

        def brought(first: int, end: int) -> list[Array]:
            sources = self.sources[first:end].astype(np.intp)
            if self.weights is None:
                return limbs_at(sources, *shares)
            values, totals = (column.take(sources, mode="clip") for column in shares)
            return list(to_limbs(values * self.weights[first:end] / totals).T)

        def add(first: int, end: int) -> None:
            start, stop = int(self.starts[first]), int(self.starts[end])
            middle = min(stop, start + 2 * BATCH)
            lasts = self.starts[first + 1 : end + 1] - (self.starts[first] + 1)
            for limb, values in enumerate(brought(start, middle)):
                # Differences of a running sum: faster than `reduceat` where most targets have few links.
                running = np.cumsum(values, dtype=np.int64).take(lasts, mode="clip")
                sums[first, limb] = running[0]
                np.subtract(running[1:], running[:-1], out=sums[first + 1 : end, limb])
            for at in range(middle, stop, BATCH):  # The last target is a hub.
                sums[end - 1] += [values.sum() for values in brought(at, min(at + BATCH, stop))]

        cuts = np.searchsorted(self.starts, np.arange(0, len(self.sources), BATCH, dtype=np.uint32))
        in_threads(add, sorted({*cuts.tolist(), len(sums)}))
        return sums


def out_totals(pages: int, blocks: Sequence[SparseRows]) -> Array:
    """Each page's number of links, or their total weight."""
    totals = np.zeros(pages)
    weights = [block.weights for block in blocks if block.weights is not None]
    if not weights:
        for block in blocks:
            np.add.at(totals, block.sources, 1.0)
        return totals
    sources = np.concatenate([block.sources for block in blocks])
    order = np.argsort(sources)
    sources = sources.take(order)
    starts = group_starts(sources)
    totals[sources[starts[:-1]]] = group_sums(np.concatenate(weights).take(order), starts)
    return totals


def shares_of(values: Array, totals: Array, weighted: bool) -> tuple[Array, Array]:
    """What `SparseRows.pull` needs of each page: the share on each of its links, or its value and total weight."""
    divisors = np.where(totals > 0, totals, 1.0)
    return (values, divisors) if weighted else to_words(np.divide(values, divisors, out=divisors))
