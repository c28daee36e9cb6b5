"""The search for the recipe of a ranking: the likeliest guess first, then every method, ever deeper."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from kiterank.compare.graph.fitting import Fit, Floats, Proposal, polynomials
from kiterank.compare.graph.observed import Observed
from kiterank.compare.graph.recipe import CONVENTIONS, Method, Recipe
from kiterank.compare.graph.runs import Attempt, Runs
from kiterank.compare.precision import Allowance

# The numbers of updates are searched up to each of these in turn, while a method still looks promising.
HORIZONS = (32, 64, 128, 256, 512, 1024)
SLICE = 32
TYPED_DECIMALS = 3
# With damping 0.99, ranks have six times as far to go as they moved in the last 16 updates.
STILL_TO_MOVE = 20


def find_recipe(runs: Runs, observed: Observed, tolerance: float | None, likely: Recipe) -> Recipe | None:
    searches = [Search(runs, observed, allowance, likely) for allowance in observed.allowances(tolerance)]
    # No convention's ranks of mean 1 add up to more than the number of pages.
    small = observed.ranks.sum() <= 1.001 + observed.precision.unit * observed.size
    # A free factor can stand in for many a plainer cause, so it comes last.
    for scales in (["1", "1/N"] if small else ["1"], ["any"])[: 1 + observed.flexible]:
        for search in searches:
            if recipe := search.find(scales):
                return search.as_spark(recipe) or recipe
    return None


class Search:
    def __init__(self, runs: Runs, observed: Observed, allowance: Allowance, likely: Recipe) -> None:
        self.runs = runs
        self.observed = observed
        self.allowance = allowance
        self.likely = likely

    def find(self, scales: list[str]) -> Recipe | None:
        likely = self.likely
        if likely.method.scale in scales and (
            recipe := self.confirm(likely.method, likely.damping, likely.updates)
        ):
            return recipe
        methods = list(self.methods(scales))
        for method, (damping, _, most_updates) in self.proposals(methods):
            if recipe := self.confirm(method, damping, most_updates):
                return self.simplest(recipe, methods) if recipe.most is None else recipe
        return None

    def proposals(self, methods: list[Method]) -> Iterator[tuple[Method, Proposal]]:
        promising = dict.fromkeys(methods, math.inf)
        untyped = []
        for start, horizon in zip((0, *HORIZONS), HORIZONS):
            found = []
            for method, before in list(promising.items()):
                misfit, movement, fitting = self.fit(method, range(start, horizon))
                found += [(method, proposal) for proposal in fitting]
                promising[method] = misfit
                if misfit > STILL_TO_MOVE * movement or misfit > 0.9 * before:
                    del promising[method]
            # The simplest explanation first: on a symmetric graph, say, reversing the links fits too.
            found.sort(key=lambda pair: pair[0].distance(self.likely.method) + pair[1].decimals / 3)
            yield from (pair for pair in found if pair[1].decimals <= TYPED_DECIMALS)
            untyped += [pair for pair in found if pair[1].decimals > TYPED_DECIMALS]
        # Last, since a damping of 0.90000008 can make up for a few iterations too few.
        yield from untyped

    def simplest(self, converged: Recipe, methods: list[Method]) -> Recipe:
        """Conventions may share a limit, and the one that gets there first is not the likeliest for that."""
        for method in sorted(methods, key=lambda method: method.distance(self.likely.method)):
            if method == converged.method:
                break
            if method.links == converged.method.links and (
                recipe := self.confirm(method, converged.damping, 8 * converged.fewest + SLICE)
            ):
                return recipe
        return converged

    def as_spark(self, recipe: Recipe) -> Recipe | None:
        """Where the pages that Spark drops had no effect on the rest, it still explains why they are absent."""
        links, convention, _ = recipe.method
        if convention != "classic" or not self.runs.drops(links, self.observed.absent):
            return None
        return self.confirm(recipe.method._replace(convention="spark"), recipe.damping, recipe.updates)

    def methods(self, scales: list[str]) -> Iterator[Method]:
        for links, convention in product(self.runs.network.variants, CONVENTIONS):
            if convention != "spark" or self.runs.drops(links, self.observed.absent):
                yield from (Method(links, convention, scale) for scale in scales)

    def fit(self, method: Method, updates: range) -> tuple[float, float, list[Proposal]]:
        """The least misfit at the watched pages, how far their ranks still move, and what fits them."""
        observed, watched = self.observed, self.observed.watched
        walks = self.runs.walks(method.links, method.convention, updates.stop, observed.pages[watched])
        if walks is None:
            return math.inf, 0.0, []
        allowed = observed.allowed(self.allowance, method)[watched]
        misfit = math.inf
        proposals: dict[float, Proposal] = {}
        for first in updates[::SLICE]:
            some = range(first, first + SLICE)
            coefficients = polynomials(walks, some, method.convention)
            fit = Fit(coefficients, observed.ranks[watched], allowed, observed.scale(method))
            misfit = min(misfit, float(fit.misfits.min()))
            if proposal := fit.proposal(
                some, self.likely.damping, 12 if observed.flexible else TYPED_DECIMALS
            ):
                proposals[proposal.damping] = proposal
        return misfit, fit.movement(), list(proposals.values())

    def confirm(self, method: Method, damping: float, most_updates: int) -> Recipe | None:
        """Recompute, and hold every page against the file after each update."""
        observed = self.observed
        allowed = observed.allowed(self.allowance, method)
        misfits: list[float] = []
        first = None
        best: Floats | None = None
        for updates, computed in enumerate(
            self.runs.ranks(Attempt(method.links, method.convention, damping))
        ):
            misfit = observed.misfit(method, computed, allowed)
            if misfit < min(misfits, default=math.inf):
                best = computed
            misfits.append(misfit)
            if first is None and misfit <= 1:
                first = updates
            # What still matches after twice as many updates has converged.
            converged = first is not None and max(misfits[updates // 2 :]) <= 1 and updates >= 2 * first + 10
            if updates >= most_updates and misfit > 1 or converged and updates >= self.likely.updates:
                break
        if first is None or best is None:
            return None
        return Recipe(
            method,
            damping,
            *self.choose_updates(method, misfits),
            len(observed.pages) if method.convention != "spark" and observed.is_top(best) else 0,
            observed.oddities(method, best, allowed),
            self.allowance.why,
        )

    def choose_updates(self, method: Method, misfits: list[float]) -> tuple[int, int, int | None]:
        """The number of updates that fits best, and the range of those that the file cannot tell from it."""
        best = int(np.argmin(misfits))
        # Rounding leaves at most half a unit, so where that is reached, more is a worse explanation.
        bar = 0.51 if misfits[best] <= 0.51 else 1.0
        if self.allowance is self.observed.precision.single:
            bar = min(1.0, 3 * misfits[best])
        matching = {updates for updates, misfit in enumerate(misfits) if misfit <= bar}
        fewest = most = best
        while fewest - 1 in matching:
            fewest -= 1
        while most + 1 in matching:
            most += 1
        converged = most == len(misfits) - 1
        alike = method.convention == self.likely.method.convention and self.likely.fewest == self.likely.most
        usual = self.likely.updates if alike else method.usual_updates
        if usual in matching:
            return usual, usual, usual
        return best, fewest, None if converged else most
