"""The pages that link to each drawn page, and those that it links to, in the whole graph."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

# Of neighbours that are not drawn, all lists together name this many at most, so that the file stays small.
MOST_NAMED = 100_000


class Linked(NamedTuple):
    """The pages on one side of a page."""

    total: int
    pages: list[int]  # All that are drawn, and then the highest of the rest.
    weights: list[float]  # Of each one's links together; without weights, how many there are.


class Neighbourhood(NamedTuple):
    # Numbered on from the drawn pages, highest first. A result may lack a page's rank.
    others: list[tuple[bytes, float | None]]
    inward: list[Linked]
    outward: list[Linked]


class Touching:
    """Gathers the links that have a drawn page at either end."""

    def __init__(self, highest: Iterable[tuple[bytes, float]], drawn: int) -> None:
        """The first of the highest pages are drawn. The rest are to be named in any case."""
        self.highest = dict(highest)
        self.numbers = {page: number for number, page in enumerate(self.highest)}
        self.drawn = drawn
        self.sources, self.targets, self.weights = array("i"), array("i"), array("d")

    def add(self, source: bytes, target: bytes, weight: float) -> None:
        numbers = self.numbers
        self.sources.append(numbers.setdefault(source, len(numbers)))
        self.targets.append(numbers.setdefault(target, len(numbers)))
        self.weights.append(weight)

    def neighbourhood(self, result: Iterable[tuple[bytes, float]], is_merged: bool) -> Neighbourhood:
        """`result` is read only if some neighbour is not among the highest. `is_merged` makes repeated links one."""
        drawn, names = self.drawn, list(self.numbers)
        ranks = np.full(len(names), -np.inf)
        for page, rank in result if len(names) > len(self.highest) else self.highest.items():
            if page in self.numbers:
                ranks[self.numbers[page]] = rank
        sources, targets = np.asarray(self.sources), np.asarray(self.targets)
        sides = [list(self.side(*ends, ranks)) for ends in ((targets, sources), (sources, targets))]
        named = {page for side in sides for linked in side for page in linked.pages if page >= drawn}
        others = sorted(
            named.union(range(drawn, len(self.highest))), key=lambda page: (-ranks[page], names[page])
        )
        numbers = {page: number for number, page in enumerate([*range(drawn), *others])}

        def renumbered(linked: Linked) -> Linked:
            pairs = sorted(zip(map(numbers.__getitem__, linked.pages), linked.weights))
            weights = [1.0 if is_merged else weight for _, weight in pairs]
            return Linked(linked.total, [page for page, _ in pairs], weights)

        return Neighbourhood(
            [(names[page], float(ranks[page]) if ranks[page] > -np.inf else None) for page in others],
            *(list(map(renumbered, side)) for side in sides),
        )

    def side(
        self, near: NDArray[np.int32], far: NDArray[np.int32], ranks: NDArray[np.float64]
    ) -> Iterator[Linked]:
        """For each drawn page, the far ends of the links whose near end it is."""
        kept, shape = near < self.drawn, (self.drawn, len(ranks))
        rows = csr_array((np.asarray(self.weights)[kept], (near[kept], far[kept])), shape)
        rows.sum_duplicates()
        for first, end in zip(rows.indptr, rows.indptr[1:]):
            pages, weights = rows.indices[first:end], rows.data[first:end]
            is_drawn = pages < self.drawn
            order = np.lexsort((-ranks[pages], ~is_drawn))
            listed = order[: np.count_nonzero(is_drawn) + MOST_NAMED // (2 * self.drawn)]
            yield Linked(len(pages), pages[listed].tolist(), weights[listed].tolist())
