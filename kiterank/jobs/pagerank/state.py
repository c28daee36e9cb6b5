"""How far a PageRank has come, and the figures that its summary gives. A job and the library both keep these."""

from __future__ import annotations

import shlex

from kiterank.options import PageRankOptions
from kiterank.runner.run import Summary
from kitestream.formats.layout import Layout
from kitestream.mapreduce import InputError, quoted
from kitestream.mapreduce.units import from_units
from kitestream.pagerank.convergence import has_converged
from kitestream.pagerank.outcome import Outcome
from kitestream.pagerank.rule import Rule
from kitestream.sniff.whole_input.evidence import Evidence

USUAL_ITERATIONS = 10
NEO4J_ITERATIONS = 20
MOST_ITERATIONS_TO_CONVERGE = 1000


def error_bound(change: float, damping: float) -> float | None:
    """Return how far the ranks can still be from their limit, after an iteration that changed them by `change`.

    The bound holds because an iteration brings them at least 1 - damping of the way there.
    """
    return damping / (1 - damping) * change if damping < 1 else None


def iterations_for(options: PageRankOptions) -> int:
    """Return --iterations, or its default."""
    if options.iterations is not None:
        return options.iterations
    if options.tolerance:
        return MOST_ITERATIONS_TO_CONVERGE
    return NEO4J_ITERATIONS if options.convention == "neo4j" else USUAL_ITERATIONS


def describe_input(
    name: str, layout: Layout, description: str, first_links: str, integer_ids: bool
) -> Summary:
    """Return the summary's `input`."""
    return {
        "name": name,
        "format": layout.format,
        "read_as": description,
        "first_links": first_links,
        "integer_ids": integer_ids,
    }


class RankingState:
    def __init__(self, options: PageRankOptions) -> None:
        self.options = options
        self.choose_iterations()
        self.personalized: float | None = None  # The total weight.
        self.group_count: int | None = None  # For --personalize-each.
        self.pages = self.links = self.dead_ends = 0
        self.has_earlier_ranks = False  # True if --start names a result.
        self.new_pages = self.gone_pages = 0  # Compared with that result.
        self.updates_made = 0
        self.changes: list[int] = []  # In the units of mapreduce/units.py, as is `total`.
        self.total = 0
        self.converged = False

    def choose_iterations(self) -> None:
        tolerance = self.options.tolerance
        self.iterations = iterations_for(self.options)
        # Neo4j counts a first iteration that only sends shares, and updates no rank.
        self.idle_iterations = 1 if self.options.convention == "neo4j" else 0
        self.updates = self.iterations - self.idle_iterations
        if self.updates < (1 if tolerance else 0):
            raise InputError(f"--iterations {self.iterations}: too few for --tolerance or --convention neo4j")
        self.stopping_rule = f"the change is under {tolerance:g} of the total rank" if tolerance else ""

    def take_change(self, change: int, total: int, number: int, whose: str = "") -> None:
        """Record the change that update `number` made. With a tolerance, running out of iterations is an error."""
        tolerance = self.options.tolerance
        self.updates_made, self.total = number, total
        self.changes.append(change)
        self.converged = has_converged(change, self.total, tolerance or 0)
        if tolerance and not self.converged and number == self.updates:
            still = f"the change is still {change / (self.total or 1):.3g}, and --tolerance is {tolerance:g}"
            cause = f"the ranks{whose} did not converge by iteration {self.iterations}: {still}"
            raise InputError(f"{cause}; raise --iterations or --tolerance")

    def take_outcome(self, outcome: Outcome, group: bytes) -> None:
        """Record how the groups ended. The summary shows the one that is furthest from converged, named `group`."""
        if outcome.updates:
            self.take_change(outcome.change, outcome.total, outcome.updates, f" of the group {quoted(group)}")

    def no_page_matches(self, first_links: str) -> InputError:
        cause = f"--only {shlex.quote(self.options.only or '')} matches no page's whole name"
        names = (
            "it goes by the names of --pages" if self.options.pages else f"the first links are {first_links}"
        )
        return InputError(f"{cause}; {names}")

    @property
    def rule(self) -> Rule:
        options = self.options
        return Rule(
            options.damping,
            options.convention,
            self.pages or 1,
            1.0 if self.group_count else self.personalized or 0,
            options.dead_ends or "",
        )

    def require_an_update(self) -> None:
        if not self.updates:
            raise InputError(f"--iterations {self.iterations}: that makes no update to explain")

    def ranking_facts(self, input: Summary, evidence: Evidence, output_format: str) -> Summary:
        """Return PageRank's part of the summary."""
        rule = self.rule
        total, *changes = (rule.shown(from_units(units)) for units in [self.total, *self.changes])
        return {
            "pages": self.pages,
            "links": self.links,
            "dead_ends": self.dead_ends,
            "groups": self.group_count,
            "iterations": self.idle_iterations + self.updates_made,
            "converged": self.converged,
            "changes": [0.0, *changes] if self.idle_iterations and not self.group_count else changes,
            "total_rank": total if changes else None,
            "error_bound": error_bound(changes[-1], self.options.damping) if changes else None,
            "input": input,
            "new_pages": self.new_pages if self.has_earlier_ranks else None,
            "gone_pages": self.gone_pages if self.has_earlier_ranks else None,
            "comment_lines": evidence.comment_lines,
            "rows_left_out": evidence.rows_left_out,
            "types": {word.decode(errors="replace"): rows for word, rows in evidence.types.most_common()},
            "output_format": output_format,
        }
