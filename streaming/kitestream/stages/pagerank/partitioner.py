"""How a mapper divides a graph among the partitions. partition.py is the receiving side.

A page belongs to the partition that its name hashes to, and so do its out-links. A link's two ends travel
separately, each to its own page's partition, and in the same order. An end is sent as a number's code
(arrays/numbers.py), or as its name's place among all the names that this partitioner has sent to that partition. So
a name crosses the shuffle only once for each partitioner.

A batch is a message with these arrays:

    batch, is_last            which batch of which partitioner it is
    words, widths             the names that are new, as in a NameList
    sources, targets          the ends that lie on this partition, grouped by the partition of the other end
    sources_starts            where each group of sources starts; only if there are several partitions
    sources_far               the other end's partition for each group; targets have the same two arrays
    weights                   one for each source, if there are weights
    line_starts, alone        pages, as in arrays/bulk.py
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count

import numpy as np

from kitestream.arrays.bulk import BulkReader
from kitestream.arrays.edges import NO_IDS, Edges
from kitestream.arrays.fields import NEWLINE, PADDING, TAB, NotClean, require
from kitestream.arrays.links import group_starts
from kitestream.arrays.names import BATCH, NameList
from kitestream.arrays.numbers import NUMBER, Codes, deal
from kitestream.arrays.parsing import parse_reals
from kitestream.arrays.sizing import BASE, MB
from kitestream.arrays.texts import Texts
from kitestream.arrays.threads import spans
from kitestream.arrays.types import Array, Message
from kitestream.mapreduce import keys_for
from kitestream.stages.messages import send, sender

# This many links for each partition outweigh the cost of a message, and can still be sorted in the cache.
LINKS_PER_MESSAGE = 1 << 17
# The memory for a link while it waits and is sent, for a name in the table, and for each word of a name.
LINK_BYTES, NAME_BYTES, WORD_BYTES = 80, 38, 10
# Both sides copy a batch's names several times, so it has at most about this many words of them.
WORDS_PER_BATCH = 1 << 20
partitioner_numbers = count()


def by_owner(owners: Array, partitions: int) -> list[Array]:
    """Return, for each partition, the indices of the items that it owns, in rising order."""
    ends = np.cumsum(np.bincount(owners, minlength=partitions))
    return np.split(np.argsort(owners, kind="stable"), ends[:-1])


def joined(pieces: list[Edges]) -> Message:
    weights = [piece.weights for piece in pieces if piece.weights is not None]
    kinds = "sources", "targets", "line_starts", "alone"
    codes = {kind: np.concatenate([NO_IDS, *(getattr(piece, kind) for piece in pieces)]) for kind in kinds}
    return {**codes, "weights": np.concatenate([np.empty(0), *weights])}


class Owners:
    """Gives pages their codes, and finds each code's owner, which is a partition, and its place there."""

    def __init__(self, partitions: int) -> None:
        self.partitions = partitions
        self.codes = Codes()
        # Each name's owner and place. They lie side by side, so that reading both costs one cache miss.
        self.locations = np.empty((0, 2), np.uint32)
        self.owned = [0] * partitions  # How many names each partition has.
        self.known = 0  # How many names `new_names` has returned.

    def new_names(self) -> Iterator[NameList]:
        """Return, for each partition, its share of the names that were added since the last call."""
        table = self.codes.table
        first = self.known
        names = table.since(first)
        self.known = table.count
        if self.partitions == 1:
            return iter([names])
        self.locations.resize((table.count, 2), refcheck=False)
        self.locations[first:, 0] = owners = table.owners(self.partitions, first)
        owned = by_owner(owners, self.partitions)
        for number, ids in enumerate(owned):
            self.locations[first + ids, 1] = np.arange(self.owned[number], self.owned[number] + len(ids))
            self.owned[number] += len(ids)
        return map(names.take, owned)

    def locate(self, codes: Array) -> tuple[Array, Array]:
        """Return the owner and the place of each code. `new_names` must have seen them all."""
        owners, places = np.zeros(len(codes), np.uint16), codes.copy()
        if self.partitions == 1:
            return owners, places
        for part in spans(len(codes), BATCH):
            batch = codes[part]
            has_numbers = batch.max() >= NUMBER
            if has_numbers:  # This treats all codes as numbers. Those of names are corrected next.
                owners[part], places[part] = deal(batch, self.partitions)
            if batch.min() < NUMBER:
                named = np.flatnonzero(batch < NUMBER) if has_numbers else slice(None)
                # Each row is fetched as one 64-bit word, and then seen as two columns again.
                rows = self.locations.view(np.uint64)[:, 0].take(batch[named].astype(np.intp), mode="clip")
                owners[part][named], places[part][named] = rows.view(np.uint32).reshape(-1, 2).T
        return owners, places


class Partitioner(Owners):
    """Sends links a batch at a time, with the names that are new, until its table of names fills the memory."""

    def __init__(self, partitions: int, memory: int) -> None:
        super().__init__(partitions)
        self.room = memory * MB - BASE
        self.batch_bytes = min(LINK_BYTES * LINKS_PER_MESSAGE * partitions, self.room // 4)
        self.name = sender(), next(partitioner_numbers)
        self.waiting: list[Edges] = []
        self.links = self.batches = self.sent_words = 0

    @property
    def is_full(self) -> bool:
        table = self.codes.table
        names = table.count + table.numbers.size
        return NAME_BYTES * names + WORD_BYTES * table.words > self.room - self.batch_bytes

    def add(self, edges: Edges) -> None:
        table = self.codes.table
        self.waiting.append(edges)
        self.links += len(edges.sources) + len(edges.line_starts) + len(edges.alone)
        waiting_bytes = LINK_BYTES * (self.links + table.count - self.known)
        if waiting_bytes > self.batch_bytes or table.words - self.sent_words > WORDS_PER_BATCH:
            self.flush()

    def flush(self, is_last: bool = False) -> None:
        """Send every partition its part of a batch, even an empty one: Hadoop ignores a reducer that gets nothing."""
        edges = joined(self.waiting)
        self.waiting, self.links, self.sent_words = [], 0, self.codes.table.words
        self.batches += 1
        batch = {"batch": np.array([*self.name, self.batches]), "is_last": np.array(is_last)}
        parts = [edges] if self.partitions == 1 else self.parts(**edges)
        # `parts` is lazy, and so starts only after `new_names` has located the new names.
        for key, names, part in zip(keys_for(self.partitions), self.new_names(), parts):
            send(key, "batch", **batch, words=names.words, widths=names.widths, **part)

    def parts(
        self, sources: Array, targets: Array, weights: Array, line_starts: Array, alone: Array
    ) -> Iterator[Message]:
        """Yield, for each partition, the ends that lie on it, grouped by the partition of the other end."""
        partitions = self.partitions
        # Names are reused for the arrays that are as long as the batch, so that each old one is freed.
        source_owners, sources = self.locate(sources)
        target_owners, targets = self.locate(targets)
        # Group the links by their pair of partitions. For a small type, NumPy's stable sort is a fast radix sort.
        pairs = source_owners.astype(np.min_scalar_type(partitions**2)) * partitions
        np.add(pairs, target_owners, out=pairs, casting="unsafe")
        order = np.argsort(pairs, kind="stable")
        sources, targets, pairs = (array.take(order, mode="clip") for array in (sources, targets, pairs))
        if len(weights):
            weights = weights.take(order)
        starts = group_starts(pairs)

        # From here on, these have one item for each group.
        source_owners, target_owners = np.divmod(pairs.take(starts[:-1]), partitions)
        ends = {
            "sources": (sources, by_owner(source_owners, partitions), target_owners),
            "targets": (targets, by_owner(target_owners, partitions), source_owners),
        }
        pages = {"line_starts": self.locate(line_starts), "alone": self.locate(alone)}
        owned_pages = {kind: by_owner(owners, partitions) for kind, (owners, _) in pages.items()}
        for partition in range(partitions):
            part = {kind: places.take(owned_pages[kind][partition]) for kind, (_, places) in pages.items()}
            for end, (places, owned_groups, other_owners) in ends.items():
                groups = owned_groups[partition]
                ranges = list(map(slice, starts.take(groups).tolist(), starts.take(groups + 1).tolist()))
                part[end] = np.concatenate([NO_IDS, *(places[links] for links in ranges)])
                part[f"{end}_starts"] = np.cumsum([0, *(links.stop - links.start for links in ranges)])
                part[f"{end}_far"] = other_owners.take(groups)
                if end == "sources":
                    part["weights"] = np.concatenate([np.empty(0), *(weights[links] for links in ranges)])
            yield part


def send_graph(reader: BulkReader, partitions: int, memory: int) -> None:
    """Send all of a split's links. Whenever the table of names has filled `memory` MB, a new partitioner takes over."""
    partitioner = Partitioner(partitions, memory)
    reader.names = partitioner.codes
    for edges in reader.edges():
        partitioner.add(edges)
        if partitioner.is_full:
            partitioner.flush(is_last=True)
            partitioner = Partitioner(partitions, memory)
            reader.names = partitioner.codes
    partitioner.flush(is_last=True)


def reals_in(column: Texts) -> Array:
    with suppress(NotClean):
        require(len(column.starts))
        return parse_reals(*column)
    return np.array(list(map(float, column.to_bytes())))


def send_rows(
    kind: str, chunks: Iterable[bytes], partitions: int, columns: Sequence[str], mark: bytes = b""
) -> None:
    """Send rows about pages to those pages' partitions. Every partition gets at least one message.

    The chunks are our own lines of tab-separated fields, of which the first is a page. `columns` names the
    further fields. One called "text" is sent as that, and any other as numbers.
    Each line starts with the `mark`, and may be only that.
    """
    fields_per_row = 1 + len(columns)
    for chunk in chain(chunks, [b""]):
        text = np.frombuffer(chunk + PADDING, np.uint8)
        ends = np.flatnonzero(text - np.uint8(TAB) <= NEWLINE - TAB)  # These two bytes are neighbours.
        starts = np.concatenate([[-1], ends])[:-1] + 1
        if mark:
            is_line_start = np.concatenate([[True], text.take(ends[:-1]) == NEWLINE])[: len(ends)]
            starts += len(mark) * is_line_start
            starts, ends = starts[starts < ends], ends[starts < ends]
        # Each column is a pair of arrays: the starts of its fields, and their lengths.
        page_column, *other_columns = zip(
            starts.reshape(-1, fields_per_row).T, (ends - starts).reshape(-1, fields_per_row).T
        )
        fields = {name: Texts(text, *column) for name, column in zip(columns, other_columns)}
        numbers = {name: reals_in(column) for name, column in fields.items() if name != "text"}
        table = Owners(partitions)
        codes = table.codes.ids(text, *page_column)
        owned_names = table.new_names()
        owners, places = table.locate(codes)
        for key, names, rows in zip(keys_for(partitions), owned_names, by_owner(owners, partitions)):
            arrays = {name: array.take(rows) for name, array in {"places": places, **numbers}.items()}
            if "text" in fields:
                arrays["text"], arrays["lengths"], _ = fields["text"].take(rows).in_words()
            send(key, kind, words=names.words, widths=names.widths, **arrays)
