"""The search for the recipe of a ranking: the likeliest guess first, then every method, ever deeper."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from kiterank.compare.graph.fitting import Fit, Floats, Proposal, StartFit, polynomials
from kiterank.compare.graph.observed import Observed
from kiterank.compare.graph.recipe import CONVENTIONS, Method, Recipe
from kiterank.compare.graph.runs import Runs
from kiterank.results.precision import Allowance
from kitestream.pagerank.start import MOST

# The numbers of updates are searched up to each of these in turn, while a method still looks promising.
HORIZONS = (32, 64, 128, 256, 512, 1024)
SLICE = 32
TYPED_DECIMALS = 3
# A longer damping was computed, not typed. Cut short, it could fit the watched pages and miss the others.
ANY_DECIMALS = (*range(9), 15)
# With damping 0.99, ranks have six times as far to go as they moved in the last 16 updates.
STILL_TO_MOVE = 20


def find_recipe(runs: Runs, observed: Observed, tolerance: float | None, likely: Recipe) -> Recipe | None:
    searches = [Search(runs, observed, allowance, likely) for allowance in observed.allowances(tolerance)]
    # No convention's ranks of mean 1 add up to more than the number of pages.
    small = observed.ranks.sum() <= 1.001 + observed.precision.unit * observed.size
    plain = ["1", "1/N"] if small else ["1"]
    # A free start, and still more a free factor, can stand in for many a plainer cause. So they come last.
    phases: list[Callable[[Search], Recipe | None]] = [
        partial(Search.find, scales=plain),
        Search.find_start,
        partial(Search.find_untyped, scales=plain),
    ]
    if observed.flexible:
        phases += [partial(Search.find, scales=["any"]), partial(Search.find_untyped, scales=["any"])]
    for phase, search in product(phases, searches):
        if recipe := phase(search):
            return search.as_spark(recipe) or recipe
    return None


class Search:
    def __init__(self, runs: Runs, observed: Observed, allowance: Allowance, likely: Recipe) -> None:
        self.runs = runs
        self.observed = observed
        self.allowance = allowance
        self.likely = likely
        self.untyped: list[tuple[Method, Proposal]] = []

    def find(self, scales: list[str]) -> Recipe | None:
        likely = self.likely
        if likely.method.scale in scales and (
            recipe := self.confirm(likely.method, likely.damping, likely.updates)
        ):
            return recipe
        return self.first_confirmed(self.proposals(list(self.methods(scales))), scales) or self.find_rounded()

    def find_untyped(self, scales: list[str]) -> Recipe | None:
        """After the others, since a damping of 0.90000008 can make up for a few iterations too few."""
        return self.first_confirmed((it for it in self.untyped if it[0].scale in scales), scales)

    def find_rounded(self) -> Recipe | None:
        """As the reference, but with ranks that are rounded to the file's precision in every iteration."""
        allowance, precision, likely = self.allowance, self.observed.precision, self.likely
        if not allowance.why.startswith("rounded") or likely.method.convention == "spark":
            return None
        rounding = f".{precision.most_places}f" if allowance.absolute else f".{precision.most_digits}g"
        return self.confirm(
            likely.method._replace(rounding=rounding), likely.damping, max(likely.updates, SLICE)
        )

    def find_start(self) -> Recipe | None:
        """The ranks are linear in a start that all pages share, so for each damping the best one can be computed."""
        observed, found = self.observed, []
        for method in self.methods(["1", "1/N"]):
            if method.convention not in ("classic", "probability"):
                continue
            pages, scale = observed.pages[observed.watched], self.runs.scale(method) or 1.0
            walks = [self.runs.walks(it, SLICE, pages) for it in (method, method._replace(start="1"))]
            allowed = observed.allowed(self.allowance, method)[observed.watched]
            assert walks[0] is not None and walks[1] is not None
            fit = StartFit(scale * walks[0][0], walks[1][0], observed.ranks[observed.watched], allowed)
            typed = {"1": 1.0, "1/N": 1 / self.runs.pages}
            for start, damping, updates in fit.proposals(typed, self.likely.damping, observed.flexible):
                found.append((method._replace(start=start), Proposal(damping, 2, updates)))
        found.sort(
            key=lambda pair: pair[0].distance(self.likely.method) + (pair[1].damping != self.likely.damping)
        )
        recipes = (self.confirm(method, damping, updates) for method, (damping, _, updates) in found[:SLICE])
        return next(filter(None, recipes), None)

    def first_confirmed(
        self, proposals: Iterator[tuple[Method, Proposal]], scales: list[str]
    ) -> Recipe | None:
        methods = list(self.methods(scales))
        for method, (damping, _, most_updates) in proposals:
            if recipe := self.confirm(method, damping, most_updates):
                return self.simplest(recipe, methods) if recipe.most is None else recipe
        return None

    def proposals(self, methods: list[Method]) -> Iterator[tuple[Method, Proposal]]:
        promising = dict.fromkeys(methods, math.inf)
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
            self.untyped += [pair for pair in found if pair[1].decimals > TYPED_DECIMALS]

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
        links, convention, _, *others = recipe.method
        if convention != "classic" or any(others) or not self.runs.drops(links, self.observed.absent):
            return None
        return self.confirm(recipe.method._replace(convention="spark"), recipe.damping, recipe.updates)

    def methods(self, scales: list[str]) -> Iterator[Method]:
        jumps = (False,) if self.runs.network.personalization is None else (True, False)
        for links, convention, personalized in product(self.runs.network.variants, CONVENTIONS, jumps):
            if convention != "spark" or not personalized and self.runs.drops(links, self.observed.absent):
                yield from (Method(links, convention, scale, personalized) for scale in scales)

    def fit(self, method: Method, updates: range) -> tuple[float, float, list[Proposal]]:
        """The least misfit at the watched pages, how far their ranks still move, and what fits them."""
        observed, watched = self.observed, self.observed.watched
        walks = self.runs.walks(method, updates.stop, observed.pages[watched])
        if walks is None:
            return math.inf, 0.0, []
        allowed = observed.allowed(self.allowance, method)[watched]
        misfit = math.inf
        proposals: dict[float, Proposal] = {}
        for first in updates[::SLICE]:
            some = range(first, first + SLICE)
            coefficients = polynomials(walks, some, method.convention)
            fit = Fit(coefficients, observed.ranks[watched], allowed, self.runs.scale(method))
            misfit = min(misfit, float(fit.misfits.min()))
            if proposal := fit.proposal(
                some, self.likely.damping, ANY_DECIMALS if observed.flexible else range(TYPED_DECIMALS + 1)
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
        attempt = self.runs.attempt(method, damping)
        if (attempt.start or 0) * self.runs.pages * self.runs.rule(attempt).scale > MOST:
            return None
        for updates, computed in enumerate(self.runs.ranks(attempt)):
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
            self.allowance,
            observed.factor(method, best, allowed),
            attempt,
            self.runs.network.personalization is not None and not method.personalized,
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
