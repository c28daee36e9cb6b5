"""PageRank on arrays. Pages are ids from 0; the arithmetic is that of the `lines` stages, bit for bit."""

from collections.abc import Iterator

import numpy as np

from kitestream.arrays.csr import SparseRows, in_threads, shares_of
from kitestream.arrays.messages import Array
from kitestream.arrays.names import BATCH, batches
from kitestream.arrays.sums import from_limbs, put_rows, total_units
from kitestream.pagerank.rule import Rule


def iterate(rule: Rule, links: SparseRows, totals: Array, personalization: Array) -> Iterator[Array]:
    """A whole graph's ranks at the start, and after each update, without end. `rule.shown` scales them."""
    ranks = rule.start(personalization)
    incoming = np.zeros((len(totals), 2), np.int64)
    targets = links.targets.astype(np.int64)
    while True:
        yield ranks
        put_rows(incoming, targets, links.pull(shares_of(ranks, totals, links.weights is not None)))
        dangling = dangling_units(ranks, totals) if rule.convention == "probability" else 0
        ranks = updated(rule, incoming, personalization, dangling)


def updated(rule: Rule, incoming: Array, personalization: Array, dangling: int) -> Array:
    ranks = np.empty(len(incoming))

    def update(first: int, end: int) -> None:
        ranks[first:end] = rule.update(from_limbs(incoming[first:end]), personalization[first:end], dangling)

    in_threads(update, [*range(0, len(ranks), BATCH), len(ranks)])
    return ranks


def dangling_units(ranks: Array, totals: Array) -> int:
    return total_units(ranks[totals == 0])


def change_counters(before: Array, after: Array) -> dict[str, int]:
    change = sum(total_units(np.abs(new - old)) for old, new in zip(batches(before), batches(after)))
    return {"change": change, "total": total_units(after)}
