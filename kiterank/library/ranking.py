"""PageRank of a program's objects in the calling process, with the solver that a job's reducer uses.

Only clean input is taken. Anything that a job would refuse or skip raises NotClean, and is then left to a job,
whose readers know what to say about it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from kiterank import progress
from kiterank.engines.tasks import CORES
from kiterank.inputs.personalization import total_weight
from kiterank.jobs.pagerank.state import RankingState, describe_input
from kiterank.library.page_values import PERSONALIZATION, PageValues
from kiterank.library.results import InOrder
from kiterank.objects.labels import Labels
from kiterank.objects.links import GRAPH, Links
from kiterank.objects.numbers import clean_numbers
from kiterank.objects.pages import NO_PAGE, Pages
from kiterank.options import PageRankOptions
from kiterank.progress import counted
from kiterank.runner.run import Summary, run_facts
from kiterank.runner.signals import end_if_program_ends
from kitestream.arrays.csr import StripedGraph, graph_of_unsorted
from kitestream.arrays.edges import as_weights
from kitestream.arrays.fields import NotClean, require
from kitestream.arrays.links import EdgeList
from kitestream.arrays.types import Array
from kitestream.pagerank.explaining import Update, explain_page
from kitestream.pagerank.explanation import Arithmetic
from kitestream.pagerank.printing import by_rank
from kitestream.pagerank.shown import matching_pages, seen_pages
from kitestream.pagerank.solver import Solution, Stop, solve, starting_point
from kitestream.sniff.lines import ParsedLine, show_links
from kitestream.sniff.whole_input.evidence import Evidence

UPDATES_BETWEEN_CHECKS = 1000  # Whether the program has ended. A large graph learns that from its threads.


def first_links(pages: Pages, links: EdgeList) -> str:
    sources, targets, weights = links.select(slice(2))
    names = pages.take(np.concatenate([sources, targets])).names(np.arange(2 * len(sources))).to_bytes()
    each_weight = [None] * len(sources) if weights is None else weights[:, None].tolist()
    rows = zip(names, names[len(sources) :], each_weight)
    return show_links([ParsedLine(0, source, [target], weight) for source, target, weight in rows], 2)


class RankingInProcess(RankingState):
    def __init__(
        self, graph: Links, seeds: PageValues | None, start: PageValues | None, options: PageRankOptions
    ) -> None:
        super().__init__(options)
        self.all_pages, self.pages = graph.pages, len(graph.pages)
        require(self.pages)
        links, layout = graph.edge_list(options), graph.layout(options, matrix_values=False)
        if links.weights is not None:
            links = links._replace(weights=as_weights(clean_numbers(links.weights, float)))
        self.input = describe_input(GRAPH, layout, layout.describe(), first_links(graph.pages, links), False)
        personalization = None if seeds is None else self.weights_by_id(seeds)
        earlier_ranks = None if start is None else self.ranks_by_id(start)
        self.start = starting_point(
            self.rule, self.pages, personalization, options.start or "", earlier_ranks
        )
        progress.say(f"reading {GRAPH} in this process: {self.input['first_links']}")
        self.graph = self.graph_of(links)
        counts = self.graph.counts()
        self.links, self.dead_ends = counts["links"], counts["dead_ends"]

    def graph_of(self, links: EdgeList) -> StripedGraph:
        return graph_of_unsorted(links, self.pages, self.options.merge_duplicates, CORES)

    def ids_of(self, given: PageValues) -> Array:
        try:
            ids = self.all_pages.find(given.pages)
        except TypeError:  # One is not hashable.
            raise NotClean from None
        require(np.bincount(ids[ids != NO_PAGE]).max(initial=0) == 1)
        return ids

    def weights_by_id(self, seeds: PageValues) -> Array:
        ids, weights = self.ids_of(seeds), as_weights(clean_numbers(seeds.values, float))
        require(ids.min() != NO_PAGE)
        self.personalized = total_weight(weights.tolist(), self.options.convention, PERSONALIZATION)
        by_id = np.zeros(self.pages)
        by_id[ids] = weights
        return by_id

    def ranks_by_id(self, start: PageValues) -> Array:
        """Return each page's earlier rank, or NaN if it has none."""
        ids, ranks = self.ids_of(start), clean_numbers(start.values, float)
        require(ranks.min() >= 0 and np.isfinite(ranks).all())
        is_known = ids != NO_PAGE
        self.has_earlier_ranks, known = True, int(np.count_nonzero(is_known))
        self.new_pages, self.gone_pages = self.pages - known, len(ids) - known
        by_id = np.full(self.pages, np.nan)
        by_id[ids[is_known]] = ranks[is_known] + 0.0  # Adding 0.0 removes -0.0.
        return by_id

    def solved(self) -> Solution:
        def on_update(updates: int) -> None:
            progress.show("iterating", updates / self.updates)
            if not updates % UPDATES_BETWEEN_CHECKS:
                end_if_program_ends()

        stop = Stop(self.updates, self.options.tolerance or 0.0)
        solution = solve(
            self.graph, self.rule, self.start, stop, threads=CORES, keep_history=True, on_update=on_update
        )
        if solution.history:
            self.changes = [change for change, _ in solution.history[:-1]]
            self.take_change(*solution.history[-1], solution.updates)
        progress.report(f"ranked {counted(self.pages, 'page')} in {counted(solution.updates, 'update')}")
        return solution

    def wanted_pages(self) -> Array | None:
        """Return for each page whether it matches `only`, or None if that is not given."""
        if not self.options.only:
            return None
        is_match = matching_pages(self.all_pages.names(np.arange(self.pages)), self.options.only)
        if not is_match.any():
            raise self.no_page_matches(self.input["first_links"])
        return is_match

    def ranks(self) -> InOrder:
        is_wanted = self.wanted_pages()
        ranks = self.rule.shown(self.solved().ranks)
        order = by_rank(ranks, self.all_pages.names)
        if is_wanted is not None:
            order = order[is_wanted.take(order)]
        if self.options.unseen:
            order = order[~seen_pages(self.graph, self.start.personalization > 0).take(order)]
        order = order[: self.options.top]
        return InOrder(self.all_pages.take(order), ranks.take(order))

    def explain(self, page: Any, labels: Labels) -> Arithmetic:
        """Return the arithmetic of a page's last update, with the names that `labels` gives."""
        self.require_an_update()
        page_id = int(self.ids_of(PageValues([page], np.ones(1)))[0])
        rule, names = self.rule, labels.names(self.all_pages.to_list())
        jump = rule.shown(rule.jump(float(self.start.personalization[page_id])))
        update = Update.last_of(self.solved(), rule, self.idle_iterations)
        return explain_page(self.graph, update, [names], page_id, jump, self.options.top or 0)

    def summary(self) -> Summary:
        facts = self.ranking_facts(self.input, Evidence(), output_format="tsv") | {"stages": "blocks"}
        return facts | run_facts(self.options, "local", steps=[], bad_lines=0)
