"""Adds to a finding what each side computed."""

from __future__ import annotations

from kiterank.compare.finding import NO_CAUSE, Finding
from kiterank.compare.graph.network import Network
from kiterank.compare.graph.observed import Observed, observe
from kiterank.compare.graph.recipe import Method, Recipe
from kiterank.compare.graph.runs import Runs
from kiterank.compare.graph.search import find_recipe
from kiterank.options import DiffOptions, PageRankOptions
from kiterank.results.result import Result
from kitestream.mapreduce import InputError


class Explainer:
    def __init__(self, graph: str, reference: Result, options: DiffOptions) -> None:
        if reference.is_matrix:
            raise InputError(f"--graph explains rankings, and {reference.path} is a matrix; leave it out")
        self.runs = Runs(Network(graph, options, options.memory << 20))
        self.tolerance = options.tolerance
        method = Method(self.runs.network.given, personalized=bool(options.personalize))
        updates = method.usual_updates
        self.likely = Recipe(method, PageRankOptions.damping, updates, updates, updates)
        self.observed = observe(reference, self.runs)
        self.reference = self.recipe(self.observed)
        self.command = self.reference and self.reference.command(graph, options, reference.format)
        # A submission is likeliest to have done as the reference did.
        self.likely = self.reference or self.likely

    def recipe(self, observed: Observed | None) -> Recipe | None:
        return find_recipe(self.runs, observed, self.tolerance, self.likely) if observed else None

    def explain(self, actual: Result, finding: Finding) -> None:
        recipe = self.recipe(observe(actual, self.runs))
        finding.actual_computed = str(recipe or NO_CAUSE)
        if recipe and finding.cause == NO_CAUSE and str(recipe) != str(self.reference):
            finding.cause = str(recipe)

    def explain_reference(self, finding: Finding) -> None:
        finding.reference_computed = str(self.reference or NO_CAUSE)
        finding.command = self.command or None
