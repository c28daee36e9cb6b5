"""PageRank for many personalizations, which are called groups. solver.py does this for one.

Groups are ranked a block at a time, with a column for each. No column depends on another, so a group's ranks are the
same in any block. Ranks are in proportion to the weights. So all groups follow one rule, with weights that add up to
1, and a group's own total multiplies its ranks at the end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from kitestream.arrays.block_sums import BlockSums, column_totals
from kitestream.arrays.csr import StripedGraph
from kitestream.arrays.names import NameList
from kitestream.arrays.totals import totals_by
from kitestream.arrays.types import Array
from kitestream.pagerank.convergence import has_converged
from kitestream.pagerank.outcome import Outcome
from kitestream.pagerank.printing import by_rank
from kitestream.pagerank.rule import Rule
from kitestream.pagerank.shown import seen_pages
from kitestream.pagerank.solver import Change, Stop


class Seeds(NamedTuple):
    """The pages that some groups' jumps go to: an item for each, in order of group. Groups count from 0."""

    groups: Array
    pages: Array
    weights: Array

    def select(self, which: Array | slice) -> Seeds:
        return Seeds(self.groups[which], self.pages[which], self.weights[which])

    def in_order(self) -> Seeds:
        return self.select(np.argsort(self.groups, kind="stable"))

    def of_groups(self, groups: slice) -> Seeds:
        """Return the seeds of a range of groups, which then count from 0."""
        seeds = self.select(slice(*self.groups.searchsorted([groups.start, groups.stop])))
        return seeds._replace(groups=seeds.groups - groups.start)

    @property
    def group_count(self) -> int:
        return int(self.groups[-1]) + 1 if len(self.groups) else 0


class View(NamedTuple):
    """Which of a group's pages are wanted."""

    names_of: Callable[[Array], NameList]  # Returns the names of some ids, which decide among equal ranks.
    top: int = 0
    is_wanted: Array | None = None  # For each page, unless all are.
    unseen: bool = False


class RankedGroup(NamedTuple):
    pages: Array  # Their ids, from the highest rank down.
    ranks: Array  # On the printed scale.
    outcome: Outcome


def joined_groups(groups: list[RankedGroup]) -> tuple[Array, Array, Array]:
    """Return the three columns of a result: the groups' numbers, the pages' ids, and the ranks."""
    pages, ranks, outcomes = zip(*groups)
    numbers = np.repeat([outcome.group for outcome in outcomes], list(map(len, pages)))
    return numbers, np.concatenate(pages), np.concatenate(ranks)


def rule_for_groups(damping: float, convention: str, pages: int, dead_ends: str) -> Rule:
    """Return the rule for weights that add up to 1. Its ranks add up to at most the TOTAL of block_sums.py."""
    return Rule(damping, convention, pages, personalized=1.0, dead_ends=dead_ends)


class GroupRanker:
    def __init__(
        self, graph: StripedGraph, rule: Rule, seeds: Seeds, stop: Stop, view: View, threads: int = 1
    ) -> None:
        """`rule` is that of `rule_for_groups`."""
        self.graph, self.rule, self.seeds, self.stop, self.view = graph, rule, seeds, stop, view
        self.links = BlockSums(graph, threads)

    def rank(self, groups: slice) -> list[RankedGroup]:
        """Rank a range of groups as one block, and return them in order."""
        rule, seeds = self.rule, self.seeds.of_groups(groups)
        totals = totals_by(seeds.group_count, [seeds.groups], [seeds.weights])
        is_seen = seen_pages(self.graph, as_block(seeds, rule.pages) > 0) if self.view.unseen else None
        seeds = seeds._replace(weights=seeds.weights / totals.take(seeds.groups))
        ranked = []
        for column, ranks, updates, last in solve_block(self.links, rule, seeds, self.stop):
            ranks = rule.shown(ranks) * (1.0 if rule.convention == "probability" else totals[column])
            if is_seen is not None:
                ranks[is_seen[:, column]] = 0
            pages = best_pages(ranks, self.view)
            ranked.append(
                RankedGroup(pages, ranks.take(pages), Outcome(updates, groups.start + column, *last))
            )
        return sorted(ranked, key=lambda it: it.outcome.group)


def as_block(seeds: Seeds, pages: int) -> Array:
    block = np.zeros((pages, seeds.group_count))
    block[seeds.pages, seeds.groups] = seeds.weights
    return block


def solve_block(
    links: BlockSums, rule: Rule, seeds: Seeds, stop: Stop
) -> Iterator[tuple[int, Array, int, Change]]:
    """Yield each group as it stops: its number, its ranks, the updates made, and the last one's change."""
    ranks = as_block(seeds._replace(weights=rule.start(seeds.weights)), rule.pages)
    groups = list(range(seeds.group_count))  # Those that are still in the block.
    changes: dict[int, Change] = {}
    for updates in range(1, stop.updates + 1):
        before, ranks = ranks, updated_block(links, rule, ranks, seeds)
        if stop.tolerance or updates == stop.updates:  # Otherwise, measuring would only cost time.
            before -= ranks
            measured = map(Change, column_totals(np.abs(before, out=before)), column_totals(ranks))
            changes = {
                group: beyond_rounding(now, changes.get(group), rule) for group, now in zip(groups, measured)
            }
        del before  # The next update needs its memory.
        if not stop.tolerance:
            continue
        is_done = np.array([has_converged(*changes[group], stop.tolerance) for group in groups])
        for column in np.flatnonzero(is_done).tolist():
            yield groups[column], ranks[:, column].copy(), updates, changes[groups[column]]
        if is_done.all():
            return
        if is_done.any():
            groups = [group for group, done in zip(groups, is_done) if not done]
            ranks = ranks.compress(~is_done, axis=1)
            new_columns = np.cumsum(~is_done) - 1
            seeds = seeds.select(~is_done.take(seeds.groups))
            seeds = seeds._replace(groups=new_columns.take(seeds.groups))
    for column, group in enumerate(groups):
        yield group, ranks[:, column].copy(), stop.updates, changes.get(group, Change(0, 0))


def beyond_rounding(now: Change, before: Change | None, rule: Rule) -> Change:
    """Return a change of 0 if only rounding is left. With a damping below 1, any real change shrinks in each update."""
    is_only_rounding = before and rule.damping < 1 and now.change >= before.change
    return now._replace(change=0) if is_only_rounding else now


def updated_block(links: BlockSums, rule: Rule, ranks: Array, seeds: Seeds) -> Array:
    """Return the ranks after one iteration."""
    after, places = links.incoming(ranks), (seeds.pages, seeds.groups)
    dangling = np.zeros(ranks.shape[1])
    if rule.spreads:
        dangling[:] = column_totals(ranks[links.graph.divisors == np.inf])
    of_seeds = rule.update(after[places], seeds.weights, dangling.take(seeds.groups))
    after *= rule.damping  # That is all that the rule gives a page to which no jump goes.
    after[places] = of_seeds
    return after


def best_pages(ranks: Array, view: View) -> Array:
    """Return the ids of the wanted pages from the highest rank down, without those of rank 0."""
    ids = np.flatnonzero(ranks > 0 if view.is_wanted is None else (ranks > 0) & view.is_wanted)
    if 0 < view.top < len(ids):
        candidates = ranks.take(ids)
        ids = ids[candidates >= np.partition(candidates, -view.top)[-view.top]]
    order = by_rank(ranks.take(ids), lambda places: view.names_of(ids.take(places)))
    return ids.take(order[: view.top or None])
