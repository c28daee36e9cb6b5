"""Finding the damping that could give some ranks, without a run for every guess.

After k updates a rank is a polynomial in the damping d. If v[j] is the rank after j undamped updates,

    rank = v[0] + d (v[1] - v[0]) + d^2 (v[2] - v[1]) + ... + d^k (v[k] - v[k-1])

So one undamped run, watched at a few pages, gives those pages' ranks for every damping and every k.
This only proposes; a proposal counts once a real run has matched every page.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

GRID = np.append(np.linspace(0, 0.95, 39), [0.96, 0.97, 0.98, 0.99, 0.995, 0.999, 1.0])
NEWTON_STEPS = 6
NUDGE = 1e-7


class Proposal(NamedTuple):
    damping: float
    decimals: int
    most_updates: int


def polynomials(walks: Floats, updates: range, convention: str) -> Floats:
    """The coefficients by number of updates, power of d, and page.

    walks[m, j] is what j undamped updates make of the pages that are left after m updates. Only
    Spark's example drops any, so the other conventions have one row.
    """
    k, j = np.array(updates)[:, None], np.arange(updates.stop)
    terms: Floats = walks[np.clip(k - j, 0, len(walks) - 1), j] * (j <= k)[..., None]
    coefficients = np.diff(terms, axis=1, prepend=0, append=0)
    # What stands at d^(k+1) is the difference between a start at 1 - d, as Neo4j's, and one at 1.
    if convention != "neo4j":
        coefficients[np.arange(len(updates)), np.array(updates) + 1] = 0
    return coefficients


class Fit:
    """For each number of updates, the damping under which the polynomials come closest to `ranks`.

    Misfits are in units of `allowed`. The ranks may be `scale` times the polynomials; if None, any multiple.
    """

    def __init__(self, coefficients: Floats, ranks: Floats, allowed: Floats, scale: float | None) -> None:
        self.coefficients = coefficients * ((scale or 1.0) / allowed)
        self.target = ranks / allowed
        self.free = scale is None
        self.powers = np.arange(coefficients.shape[1])
        dampings = GRID[np.square(self.residuals(GRID[None, :])).sum(axis=2).argmin(axis=1)]
        for _ in range(NEWTON_STEPS):
            here, near = self.residuals(dampings[:, None] + [0, NUDGE]).transpose(1, 0, 2)
            slope = (near - here) / NUDGE
            step = (here * slope).sum(axis=1) / (np.square(slope).sum(axis=1) + 1e-300)
            dampings = np.clip(dampings - np.clip(step, -0.025, 0.025), 0, 1)
        self.dampings = dampings
        self.misfits = root_mean_square(self.residuals(dampings[:, None])[:, 0])

    def residuals(self, dampings: Floats) -> Floats:
        """By updates, damping and page. `dampings` has a row for each number of updates, or one for all."""
        model = dampings[..., None] ** self.powers @ self.coefficients
        if self.free:
            model *= (model @ self.target / (np.square(model).sum(axis=2) + 1e-300))[..., None]
        residuals: Floats = model - self.target
        return residuals

    def proposal(self, updates: range, likely: float, tried: Iterable[int]) -> Proposal | None:
        """The damping with fewest decimals that fits, since people type them; `likely` if that fits."""
        close = self.dampings[self.misfits <= 1]
        for decimals in tried if len(close) else ():
            dampings = np.unique(close.round(decimals)) if decimals else np.array([likely])
            misfits = np.abs(self.residuals(dampings[None, :])).max(axis=2)
            best = misfits.min(axis=0).argmin()
            fitting = np.flatnonzero(misfits[:, best] <= 1)
            if len(fitting):
                return Proposal(float(dampings[best]), decimals, updates[fitting[-1]])
        return None

    def movement(self) -> float:
        """How far the best ranks still moved over the second half of these updates."""
        residuals = self.residuals(self.dampings[None, -1:])[:, 0]
        return float(root_mean_square(residuals[-1] - residuals[len(residuals) // 2]))


class StartFit:
    """For each number of updates and each damping of two decimals, the start that comes closest to `ranks`.

    After k updates from a start s, rank = (1 - d) (v[0] + d v[1] + ... + d^(k-1) v[k-1]) + s d^k u[k], where v is
    the undamped run from the jumps, and u that from all ones.
    """

    def __init__(self, from_jumps: Floats, from_ones: Floats, ranks: Floats, allowed: Floats) -> None:
        self.dampings = np.arange(1, 101) / 100
        dampings = self.dampings[:, None, None]
        powers = dampings ** np.arange(len(from_jumps))[:, None]
        jumped = (1 - dampings) * powers * from_jumps
        self.rest = (ranks - (jumped.cumsum(axis=1) - jumped)) / allowed
        self.slope = powers * from_ones / allowed
        self.starts = (self.rest * self.slope).sum(axis=2) / (np.square(self.slope).sum(axis=2) + 1e-300)

    def fitting(self, starts: Floats | float) -> NDArray[np.bool_]:
        misfits: Floats = np.abs(self.rest - self.slope * np.asarray(starts)[..., None]).max(axis=2)
        return misfits <= 1

    def proposals(
        self, typed: dict[str, float], likely: float, is_free: bool
    ) -> Iterator[tuple[str, float, int]]:
        """A start as typed, a damping and a number of updates. With `is_free`, any start of up to three digits."""
        places = np.argwhere(self.fitting(self.starts) & (self.starts > 0))
        others = {f"{start:.3g}" for start in self.starts[tuple(places.T)].tolist()} if is_free else set()
        for text, start in (
            [*typed.items(), *((it, float(it)) for it in sorted(others, key=len)[:10])] if len(places) else ()
        ):
            found = [
                (float(self.dampings[row]), int(updates)) for row, updates in np.argwhere(self.fitting(start))
            ]
            if found:
                yield text, *min(found, key=lambda it: (it[0] != likely, it[1]))


def root_mean_square(values: Floats) -> Floats:
    result: Floats = np.sqrt(np.square(values).mean(axis=-1))
    return result
