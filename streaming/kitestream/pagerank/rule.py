"""PageRank's conventions: where ranks start, where a jump leads, and how ranks are scaled.

Shares of rank are added in whole units (mapreduce/units.py). Personalized ranks lie far below 1, so they
are first multiplied by a power of two, which changes none of their digits.
"""

from __future__ import annotations

from math import frexp

from kitestream.mapreduce import InputError
from kitestream.mapreduce.units import UNITS

TYPE_CHECKING = False  # Importing `typing` would add a quarter to a script's start-up time.
if TYPE_CHECKING:
    from typing import TypeVar

    import numpy as np
    from numpy.typing import NDArray

    Ranks = TypeVar("Ranks", float, NDArray[np.float64])


def scale_for(convention: str, personalized: float) -> float:
    """Return the power of two that makes personalized ranks add up to about a million, which is 2^20."""
    if not personalized:
        return 1.0
    return 2.0 ** (20 - frexp(1.0 if convention == "probability" else personalized)[1])


def usual_dead_ends(convention: str) -> str:
    return "spread" if convention == "probability" else "drop"


class Rule:
    """The formula of one iteration under a convention, for one page or for an array of pages.

    A Rule's ranks are `scale` times those in the records of the `lines` stages. Those start with a mean of 1 even
    for `probability`, which divides by the number of pages only to print.

    `personalized` is the total weight of a personalization, or 0 if there is none. `dead_ends` is `drop` or
    `spread`, or empty for the convention's own choice.
    """

    def __init__(
        self, damping: float, convention: str, pages: int = 0, personalized: float = 0.0, dead_ends: str = ""
    ) -> None:
        if convention not in ("classic", "probability", "neo4j") or not 0 <= damping <= 1:
            raise InputError("expected --damping from 0 to 1, and --convention classic, probability or neo4j")
        self.damping = damping
        self.convention = convention
        self.pages = pages
        self.personalized = personalized
        # The weight of a page that no personalization lists.
        self.unlisted = 0.0 if personalized else 1.0
        self.scale = scale_for(convention, personalized)
        self.spreads = (dead_ends or usual_dead_ends(convention)) == "spread"
        # The sum of all pages' jumps.
        self.total = self.jump(personalized) if personalized else pages

    def jump(self, personalization: Ranks) -> Ranks:
        """Return the rank that a page would have with a damping of 0. That is 1, unless personalized."""
        if not self.personalized:
            return personalization
        if self.convention == "probability":
            return personalization / self.personalized * self.scale
        return personalization * self.scale

    def start(self, personalization: Ranks) -> Ranks:
        return (1 - self.damping if self.convention == "neo4j" else 1.0) * self.jump(personalization)

    def from_dead_ends(self, dangling: int | Ranks, jump: Ranks) -> Ranks:
        """Return a page's part of the `dangling` units that all dead ends held. It is in proportion to `jump`."""
        if not self.pages:
            raise InputError(
                "spreading the dead ends' rank, as probability does, needs --pages and --dangling"
            )
        return dangling / UNITS * jump / self.total

    def update(self, incoming: Ranks, personalization: Ranks, dangling: int | Ranks) -> Ranks:
        """Return the new rank. This is the formula of pagerank_iterate_reducer.py, for the `blocks` stages."""
        jump = self.jump(personalization)
        if self.spreads:
            incoming = incoming + self.from_dead_ends(dangling, jump)
        return self.damping * incoming + (1 - self.damping) * jump

    def shown(self, rank: Ranks) -> Ranks:
        """Convert a rank from this rule's scale to the one that is printed."""
        if self.personalized:
            return rank / self.scale
        return rank / self.pages if self.convention == "probability" else rank

    def scaled(self, rank: Ranks) -> Ranks:
        """Convert a rank from the printed scale to this rule's."""
        if self.personalized:
            return rank * self.scale
        return rank * self.pages if self.convention == "probability" else rank
