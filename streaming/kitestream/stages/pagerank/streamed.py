"""Putting a whole graph together in one task from what all partitions wrote, with the links on the task's disk.

Pages are numbered through the partitions in turn. Only one partition's links are in memory at a time. A block is
the links from one partition to another.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

import numpy as np

from kitestream.arrays.csr import StripedGraph, stripes
from kitestream.arrays.links import EdgeList, by_target, divisors_of, in_order
from kitestream.arrays.names import BATCH, BATCH_WORDS, NameList
from kitestream.arrays.spill import ArraySpill, Stored
from kitestream.arrays.threads import spans
from kitestream.arrays.types import Array, Message
from kitestream.mapreduce import EngineError, task_threads
from kitestream.pagerank.groups import Seeds
from kitestream.pagerank.rule import Rule
from kitestream.pagerank.solver import Start
from kitestream.stages.pagerank.vectors import personalization_in, start_of


class SpilledGraph:
    """The arrays that the partitions sent. Most methods free what they return, and so can be called only once."""

    def __init__(self, messages: Iterable[tuple[bytes, str, Message]], partitions: int, room: int) -> None:
        """`room` is the number of bytes that may stay in memory."""
        self.partitions = range(partitions)
        self.block_spill = ArraySpill(room // 2)  # For the blocks. It is deleted once they are sorted.
        self.lasting_spill = ArraySpill(room // 2)
        # The "sources", "targets" and "weights" of each block, by the partitions of its sources and its targets.
        self.blocks: dict[str, dict[tuple[int, int], Stored]] = defaultdict(dict)
        # The arrays about pages, by name and by partition.
        self.vectors: dict[str, dict[int, Stored]] = defaultdict(dict)
        sizes = self.store(messages)
        has_all_blocks = len(self.blocks["sources"]) == len(self.blocks["targets"]) == partitions**2
        if len(sizes) < partitions or not has_all_blocks:
            raise EngineError("part of what the partitions wrote never arrived")
        firsts = [0, *accumulate(sizes[partition] for partition in self.partitions)]
        self.spans = list(map(slice, firsts, firsts[1:]))  # The ids of each partition's pages.
        self.pages = firsts[-1]
        self.weighted = "weights" in self.blocks

    def store(self, messages: Iterable[tuple[bytes, str, Message]]) -> dict[int, int]:
        """Store the arrays of all messages, and return each partition's number of pages."""
        sizes = {}
        for _, kind, message in messages:
            if kind in ("sources", "targets"):
                source_partition, target_partition = message.pop("pair").tolist()
                for name, array in message.items():
                    self.blocks[name][source_partition, target_partition] = self.block_spill.put(array)
                continue
            partition = int(message.pop("partition"))
            if kind == "pages":
                sizes[partition] = int(message.pop("count"))
            for name, array in message.items():
                self.vectors[name][partition] = self.lasting_spill.put(array)
        return sizes

    def take_block(self, pair: tuple[int, int], first_source: int = 0) -> EdgeList:
        """Remove and return the block of a pair of partitions, with `first_source` added to its sources."""
        sources = self.blocks["sources"].pop(pair)[:]
        targets = self.blocks["targets"].pop(pair)[:]
        sources += np.uint32(first_source)
        weights = self.blocks["weights"].pop(pair)[:] if self.weighted else None
        return EdgeList(sources, targets, weights)

    def links_to(self, target_partition: int) -> EdgeList:
        """Remove and return all links to a partition, sorted by target. Sources get their ids in the whole graph."""

        def load(partition: int) -> EdgeList:
            return self.take_block((partition, target_partition), self.spans[partition].start)

        counts = [len(self.blocks["sources"][partition, target_partition]) for partition in self.partitions]
        return by_target(counts, load, self.weighted, threads=task_threads())

    def merge_repeated_links(self, pair: tuple[int, int]) -> None:
        links = in_order(self.take_block(pair), merge=True, threads=task_threads())
        for name, array in links._asdict().items():
            if array is not None:
                self.blocks[name][pair] = self.block_spill.put(array)

    def divisors(self, partition: int) -> Array:
        pairs = [(partition, target_partition) for target_partition in self.partitions]
        sources = [self.blocks["sources"][pair] for pair in pairs]
        weights = [self.blocks["weights"][pair] for pair in pairs] if self.weighted else []
        pages = self.spans[partition]
        return divisors_of(pages.stop - pages.start, sources, weights)

    def graph(self, merge: bool) -> StripedGraph:
        """Return the graph for the solver. With `merge`, repeated links become one."""
        if merge:
            for pair in list(self.blocks["sources"]):
                self.merge_repeated_links(pair)
        # The divisors come first, because `links_to` removes the blocks.
        for partition in self.partitions:
            self.vectors["divisors"][partition] = self.lasting_spill.put(self.divisors(partition))
        all_stripes = []
        for partition, pages in enumerate(self.spans):
            all_stripes += stripes(self.links_to(partition), pages, self.lasting_spill.put, task_threads())
        self.block_spill.close()
        return StripedGraph(all_stripes, self.vector("divisors"), self.weighted)

    def vector(self, name: str) -> Array:
        """Remove the partitions' arrays of this name, and return them joined."""
        parts = self.vectors.pop(name)
        whole = np.empty(sum(map(len, parts.values())), parts[0].dtype)
        start = 0
        for partition in self.partitions:
            end = start + len(parts[partition])
            whole[start:end] = parts[partition][:]
            start = end
        return whole

    def start(self, rule: Rule, start: str) -> Start:
        """Return the ranks that an earlier step reached, or else those that the option --start asks for."""
        vectors = {name: self.vector(name) for name in self.vectors.keys() & {"personalization", "start"}}
        if "ranks" in self.vectors:
            return Start(self.vector("ranks"), personalization_in(vectors, self.pages))
        return start_of(vectors, rule, self.pages, start)

    def seeds(self) -> Seeds:
        """Remove and return the seeds of all groups."""
        counts = [len(self.vectors["seed_pages"][partition]) for partition in self.partitions]
        pages = self.vector("seed_pages") + np.repeat([span.start for span in self.spans], counts)
        return Seeds(self.vector("seed_groups"), pages, self.vector("seed_weights")).in_order()

    def name_lists(self) -> Iterator[NameList]:
        """Yield the names in order of id, in batches. This frees nothing, so it can be called again."""
        for partition in self.partitions:
            words, widths = self.vectors["words"][partition], self.vectors["widths"][partition]
            names_that_fit = BATCH_WORDS * len(widths) // max(len(words), 1)
            start = 0
            for part in spans(len(widths), max(1, min(BATCH, names_that_fit))):
                batch_widths = widths[part]
                end = start + int(batch_widths.sum())
                yield NameList.of(words[start:end], batch_widths)
                start = end

    def names(self) -> NameList:
        return NameList.of(self.vector("words"), self.vector("widths"))
