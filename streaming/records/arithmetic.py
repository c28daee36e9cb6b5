"""PageRank's arithmetic, which gives the same bits however the work is divided.

Floating-point sums depend on their order, and Hadoop promises none. So each share of rank is rounded
to a whole number of units of 2^-60, and the units are added as integers.
"""

from __future__ import annotations

from records.errors import BadInput

TYPE_CHECKING = False  # Importing `typing` would add a quarter to a script's start-up time.
if TYPE_CHECKING:
    from typing import TypeVar

    import numpy as np
    from numpy.typing import NDArray

    Ranks = TypeVar("Ranks", float, NDArray[np.float64])

UNIT_BITS = 60
UNITS = float(1 << UNIT_BITS)


def to_units(rank: float) -> int:
    return round(rank * UNITS)


def from_units(units: int) -> float:
    return units / UNITS


class Rule:
    """One iteration of a convention, for one page or an array of pages.

    Ranks have mean 1 inside; `probability` divides by the number of pages only to print.
    `preferred` is the total weight of a personalization, and 0 without one.
    """

    def __init__(self, damping: float, convention: str, pages: int = 0, preferred: float = 0.0) -> None:
        if convention not in ("classic", "probability", "neo4j") or not 0 <= damping <= 1:
            raise BadInput("expected --damping from 0 to 1, and --convention classic, probability or neo4j")
        self.damping = damping
        self.convention = convention
        self.pages = pages
        self.preferred = preferred
        # The preference of a page that no personalization lists.
        self.unlisted = 0.0 if preferred else 1.0

    def start(self, preference: Ranks) -> Ranks:
        if self.convention == "neo4j":
            return (1 - self.damping) * preference
        return 0 * preference + 1

    def update(self, incoming: Ranks, preference: Ranks, dangling: float) -> Ranks:
        """The new rank, given the shares that came in and the rank that all dead ends held."""
        damping = self.damping
        if self.convention != "probability":
            return damping * incoming + (1 - damping) * preference
        if not self.pages:
            raise BadInput("--convention probability needs --pages and --dangling")
        total = self.preferred or self.pages
        jump = preference * self.pages / total
        return damping * (incoming + dangling * preference / total) + (1 - damping) * jump

    def shown(self, rank: Ranks) -> Ranks:
        return rank / self.pages if self.convention == "probability" else rank


def settled(change: int, total: int, tolerance: float) -> bool:
    """The stopping test, on the summed change in rank and the total rank, both in units."""
    return change == 0 or change < tolerance * total
