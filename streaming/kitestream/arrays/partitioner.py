"""How a mapper shares a graph out among the partitions, which arrays/partition.py gathers.

A page belongs to the partition that its name hashes to, and so do its out-links. A link's two ends
travel apart, each to its own page's partition and in the same order. An end is its name's place among
those that the partition got from this partitioner. So a name crosses the shuffle only once for each partitioner.
"""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np

from kitestream.arrays.bulk import NONE, Edges
from kitestream.arrays.csr import group_starts
from kitestream.arrays.messages import SENDER, Array, Message, send
from kitestream.arrays.names import BATCH, NameList, Names
from kitestream.arrays.sizing import BASE, MB
from kitestream.mapreduce import keys_for

# A batch with this many links for each partition is worth its messages, and is still sorted in the cache.
LINKS_PER_MESSAGE = 1 << 18
# What a link takes while it waits and is sent, and what a name takes in the table beside its words.
LINK_BYTES, NAME_BYTES, WORD_BYTES = 80, 36, 10
# Both sides copy a batch's names several times, so it has at most about this many words of them.
WORDS_PER_BATCH = 1 << 20
serial = count()


def by_owner(owners: Array, partitions: int) -> list[Array]:
    """For each partition, the indices of what it owns, in their first order."""
    ends = np.cumsum(np.bincount(owners, minlength=partitions))
    return np.split(np.argsort(owners, kind="stable"), ends[:-1])


def joined(pieces: list[Edges]) -> Message:
    weights = [piece.weights for piece in pieces if piece.weights is not None]
    return {
        "sources": np.concatenate([NONE, *(piece.sources for piece in pieces)]),
        "targets": np.concatenate([NONE, *(piece.targets for piece in pieces)]),
        "weights": np.concatenate([np.empty(0), *weights]),
        "listed": np.concatenate([NONE, *(piece.listed for piece in pieces)]),
    }


class Partitioner:
    """Sends links a batch at a time, with the names that are new, until its table of names fills the memory."""

    def __init__(self, partitions: int, memory: int) -> None:
        self.partitions = partitions
        self.room = memory * MB - BASE
        self.batch_bytes = min(LINK_BYTES * LINKS_PER_MESSAGE * partitions, self.room // 4)
        self.name = int(SENDER.lstrip("p")), next(serial)
        self.table = Names()
        self.waiting: list[Edges] = []
        self.links = self.batches = self.sent_names = self.sent_words = 0
        self.owners, self.places = np.empty(0, np.uint16), np.empty(0, np.uint32)
        self.owned = [0] * partitions

    @property
    def is_full(self) -> bool:
        names = self.table.count + self.table.numbers.size
        return NAME_BYTES * names + WORD_BYTES * self.table.words > self.room - self.batch_bytes

    def add(self, edges: Edges) -> None:
        self.waiting.append(edges)
        self.links += len(edges.sources) + len(edges.listed)
        waiting = LINK_BYTES * (self.links + self.table.count - self.sent_names)
        if waiting > self.batch_bytes or self.table.words - self.sent_words > WORDS_PER_BATCH:
            self.flush()

    def flush(self, is_last: bool = False) -> None:
        """Send every partition its part of a batch, even an empty one: Hadoop ignores a reducer that gets nothing."""
        edges = joined(self.waiting)
        self.waiting, self.links = [], 0
        names = self.table.since(self.sent_names)
        self.batches += 1
        batch = {"batch": np.array([*self.name, self.batches]), "is_last": np.array(is_last)}
        if self.partitions == 1:
            send(b"0", "batch", **batch, words=names.words, widths=names.widths, **edges)
        else:
            owned = self.place_new_names()
            for key, ids, part in zip(keys_for(self.partitions), owned, self.parts(**edges)):
                mine = names.take(ids)
                send(key, "batch", **batch, words=mine.words, widths=mine.widths, **part)
        self.sent_names, self.sent_words = self.table.count, self.table.words

    def place_new_names(self) -> list[Array]:
        """Note their owners and places, and give for each partition which of them it owns."""
        first, end = self.sent_names, self.table.count
        for array in self.owners, self.places:
            array.resize(end, refcheck=False)
        self.owners[first:] = self.table.owners(self.partitions, first)
        owned = by_owner(self.owners[first:], self.partitions)
        for number, ids in enumerate(owned):
            self.places[first + ids] = np.arange(self.owned[number], self.owned[number] + len(ids))
            self.owned[number] += len(ids)
        return owned

    def parts(self, sources: Array, targets: Array, weights: Array, listed: Array) -> Iterator[Message]:
        """For each partition, the ends that lie on it, grouped by the partition of the other end."""
        source_owners, target_owners = self.owners.take(sources), self.owners.take(targets)
        starting, ending = by_owner(source_owners, self.partitions), by_owner(target_owners, self.partitions)
        for number, lines in enumerate(by_owner(self.owners.take(listed), self.partitions)):
            part = {"listed": self.places.take(listed.take(lines))}
            for end, ids, links, far_owners in (
                ("sources", sources, starting[number], target_owners),
                ("targets", targets, ending[number], source_owners),
            ):
                far = far_owners.take(links)
                order = np.argsort(far, kind="stable")
                links, far = links.take(order), far.take(order)
                starts = group_starts(far)
                part |= {
                    end: self.places.take(ids.take(links)),
                    f"{end}_starts": starts,
                    f"{end}_far": far.take(starts[:-1]),
                }
                if end == "sources":
                    part["weights"] = weights.take(links) if len(weights) else weights
            yield part


def share_out(names: Sequence[bytes], partitions: int) -> Iterator[tuple[bytes, Array]]:
    """Each partition's key, and the places of those names that it owns."""
    table = Names()
    ids = table.ids_of(NameList.from_bytes(names))
    return zip(keys_for(partitions), by_owner(table.owners(partitions).take(ids), partitions))


def send_values(lines: Sequence[bytes], partitions: int) -> None:
    """Send each line that gives a page a value to its page's partition."""
    for key, chosen in share_out([line.partition(b"\t")[0] for line in lines], partitions):
        send(key, "values", text=np.frombuffer(b"\n".join([lines[at] for at in chosen]), np.uint8))


def send_labels(pairs: Iterator[list[bytes]], partitions: int) -> None:
    """Send each page's name, and the label to print in its place, to its partition. Each gets a message."""
    while True:
        some = list(islice(pairs, 2 * BATCH))
        pages, labels = [page for page, _ in some], NameList.from_bytes([label for _, label in some])
        names = NameList.from_bytes(pages)
        for key, chosen in share_out(pages, partitions):
            mine, theirs = names.take(chosen), labels.take(chosen)
            send(
                key, "labels", words=mine.words, widths=mine.widths, text=theirs.words, lengths=theirs.widths
            )
        if not some:
            return
