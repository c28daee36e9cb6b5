"""Which pages a result shows: --only and --unseen, on arrays."""

from __future__ import annotations

import numpy as np

from kitestream.arrays.csr import StripedGraph
from kitestream.arrays.links import group_starts
from kitestream.arrays.names import BATCH, NameList
from kitestream.arrays.threads import spans
from kitestream.arrays.types import Array
from kitestream.pagerank.only import name_matcher


def matching_pages(names: NameList, glob: str) -> Array:
    """Return for each name whether it matches."""
    matches, is_match = name_matcher(glob), np.empty(len(names.widths), bool)
    for ids in names.batches(np.arange(len(is_match))):
        is_match[ids] = np.fromiter(map(bool, map(matches, names.take(ids).to_bytes())), bool, len(ids))
    return is_match


def seen_pages(graph: StripedGraph, is_seed: Array) -> Array:
    """Return for each page whether it is a seed, or a seed links to it. `is_seed` may have a column for each group."""
    is_seen = is_seed.copy()
    is_seed = np.concatenate([is_seed, is_seed[graph.rare.sources]])  # A rare weight has a source of its own.
    is_any_seed = is_seed.reshape(len(is_seed), -1).any(axis=1)
    for pages, links in graph.stripes:
        starts = links.starts[:]
        for part in spans(len(links.sources), BATCH):
            sources = links.sources[part]
            if len(chosen := np.flatnonzero(is_any_seed.take(sources))):
                targets = pages.start + starts.searchsorted(chosen + part.start, "right") - 1
                firsts = group_starts(targets)[:-1]
                is_seen[targets[firsts]] |= np.logical_or.reduceat(is_seed[sources[chosen]], firsts)
    return is_seen
