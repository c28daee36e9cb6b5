"""How the iterations of one or more groups ended."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Outcome(NamedTuple):
    updates: int  # The most that any of the groups needed.
    # The group that is furthest from converged, and its last change in rank and its total, in units.
    group: int
    change: int
    total: int


def joined_outcomes(outcomes: Iterable[Outcome]) -> Outcome:
    """Return the outcome of all these groups together. It does not depend on how they were joined before."""
    listed = list(outcomes)
    furthest = max(listed, key=lambda outcome: (outcome.change / (outcome.total or 1), -outcome.group))
    return furthest._replace(updates=max(outcome.updates for outcome in listed))
