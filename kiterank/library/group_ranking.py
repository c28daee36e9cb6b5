"""`personalize_each` for a program's objects, in the calling process. As in ranking.py, only clean input is taken."""

from __future__ import annotations

import numpy as np

from kiterank import progress
from kiterank.engines.tasks import CORES
from kiterank.inputs.groups import check_total
from kiterank.library.groups import GROUPS, GivenGroups
from kiterank.library.ranking import RankingInProcess
from kiterank.library.results import InOrder
from kiterank.objects.labels import Labels
from kiterank.objects.links import Links
from kiterank.objects.numbers import clean_numbers
from kiterank.objects.pages import NO_PAGE, Pages
from kiterank.options import PageRankOptions
from kiterank.runner.signals import end_if_program_ends
from kitestream.arrays.csr import StripedGraph, graph_of
from kitestream.arrays.edges import as_weights
from kitestream.arrays.fields import require
from kitestream.arrays.links import EdgeList, group_starts, in_order
from kitestream.arrays.threads import computed_ahead, spans
from kitestream.mapreduce import InputError
from kitestream.pagerank.groups import GroupRanker, Seeds, View, joined_groups
from kitestream.pagerank.outcome import joined_outcomes
from kitestream.pagerank.sizing import fastest_width
from kitestream.pagerank.solver import Stop


class GroupsInProcess(RankingInProcess):
    def __init__(self, graph: Links, given: GivenGroups, options: PageRankOptions) -> None:
        super().__init__(graph, None, None, options)
        self.labels = Labels()
        try:
            names, pages = (
                list(map(self.labels.__getitem__, given.groups)),
                self.all_pages.find(given.seeds.pages),
            )
        except TypeError as error:
            raise InputError(f"groups and pages must be hashable ({error})", GROUPS) from None
        require(names and all(names) and pages.min() != NO_PAGE)
        self.names = sorted(self.labels.pages)
        self.group_count = len(self.names)
        number_of = {name: number for number, name in enumerate(self.names)}
        groups = np.fromiter(map(number_of.__getitem__, names), np.int64, len(names))
        require(len(np.unique(groups * self.pages + pages)) == len(pages))
        self.seeds = Seeds(groups, pages, as_weights(clean_numbers(given.seeds.values, float))).in_order()
        for name, weights in zip(
            self.names, np.split(self.seeds.weights, group_starts(self.seeds.groups)[1:-1])
        ):
            check_total(weights.tolist(), options.convention, name, GROUPS)

    def graph_of(self, links: EdgeList) -> StripedGraph:
        return graph_of(in_order(links, self.options.merge_duplicates, CORES), self.pages, CORES)

    def ranks(self) -> InOrder:
        options, count = self.options, len(self.names)
        names = self.all_pages.names(np.arange(self.pages))
        view = View(names.take, options.top or 0, self.wanted_pages(), options.unseen)
        # The threads share out a graph's stripes. If it has only one, they share out the blocks.
        for_blocks, for_stripes = (CORES, 1) if len(self.graph.stripes) == 1 else (1, CORES)
        stop = Stop(self.updates, options.tolerance or 0.0)
        ranker = GroupRanker(self.graph, self.rule, self.seeds, stop, view, for_stripes)
        ranked = []
        for block in computed_ahead(ranker.rank, spans(count, fastest_width(self.pages)), for_blocks):
            ranked += block
            progress.show("ranking the groups", len(ranked) / count)
            end_if_program_ends()
        outcome = joined_outcomes(group.outcome for group in ranked)
        self.take_outcome(outcome, self.names[outcome.group])
        progress.report(f"ranked {progress.counted(count, 'group')}")
        numbers, pages, ranks = joined_groups(ranked)
        groups = Pages(list(map(self.labels.pages.__getitem__, self.names)))
        return InOrder(self.all_pages.take(pages), ranks, groups.take(numbers))
