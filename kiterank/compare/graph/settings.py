"""The reference's recipe, where the user gives some of its settings. Only the others are searched for."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product

from kiterank.compare.graph.observed import Observed
from kiterank.compare.graph.recipe import Method, Recipe
from kiterank.compare.graph.runs import Runs
from kiterank.compare.graph.search import HORIZONS, Search
from kiterank.options import DiffOptions
from kitestream.pagerank.rule import usual_dead_ends

USUAL_DAMPINGS = [twentieths / 20 for twentieths in range(20, 0, -1)]


class Settings:
    def __init__(self, runs: Runs, observed: Observed, options: DiffOptions, usual: Recipe) -> None:
        self.runs, self.observed, self.options, self.usual = runs, observed, options, usual
        self.allowances = observed.allowances(options.tolerance)

    def allows(self, method: Method) -> bool:
        (convention, dead_ends), options = method.flags, self.options
        given = (
            (options.convention, convention),
            (options.dead_ends, dead_ends or usual_dead_ends(convention)),
        )
        return all(setting in (None, own) for setting, own in given)

    def with_usual_damping(self) -> Recipe | None:
        return self.first_of(
            self.methods(), [self.usual.damping if self.options.damping is None else self.options.damping]
        )

    def with_other_damping(self) -> Recipe | None:
        methods = [method for method in self.methods() if method.links == self.usual.method.links]
        return self.first_of(methods, USUAL_DAMPINGS) if self.options.damping is None else None

    def like(self, found: Recipe) -> Recipe | None:
        """What the search has found, if it holds under the given settings too."""
        if not self.allows(found.method) or self.options.damping not in (None, found.damping):
            return None
        return self.first_of([found.method], [found.damping], 2 * found.updates + HORIZONS[1])

    def methods(self) -> list[Method]:
        """The likeliest first."""
        searches = (Search(self.runs, self.observed, it, self.usual) for it in self.allowances[:1])
        found = [it for search in searches for it in search.methods(["1", "1/N"]) if self.allows(it)]
        return sorted(found, key=lambda method: method.distance(self.usual.method))

    def first_of(
        self, methods: list[Method], dampings: list[float], most_updates: int = HORIZONS[1]
    ) -> Recipe | None:
        tried = product(methods, dampings)
        return next(
            (it for method, damping in tried for it in self.recipes(method, damping, most_updates)), None
        )

    def recipes(self, method: Method, damping: float, most_updates: int) -> Iterator[Recipe]:
        """At each precision that the reference may have."""
        method, iterations = (
            method._replace(start=self.options.start or method.start),
            self.options.iterations,
        )
        updates = (
            method.usual_updates
            if iterations is None
            else max(iterations - (method.convention == "neo4j"), 0)
        )
        likely = Recipe(method, damping, updates, updates, updates)
        for allowance in self.allowances:
            search = Search(self.runs, self.observed, allowance, likely)
            recipe = search.confirm(method, damping, max(updates, most_updates)) or search.find_rounded()
            if recipe and iterations is None:
                yield recipe
            elif recipe and self.observed.matches(
                recipe, next(islice(self.runs.ranks(recipe.attempt), updates, None))
            ):
                yield recipe._replace(updates=updates, fewest=updates, most=updates)
