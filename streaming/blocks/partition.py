"""Building a partition: a mapper deals out a batch of names and links, and a reducer gathers its share.

A page belongs to the partition that its name hashes to, and so do its out-links. A link's two ends
travel apart, each to its own page's partition and in the same order, so that a name crosses the
shuffle only once for each batch that has it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from blocks.bulk import NONE, Edges
from blocks.messages import SENDER, Array, Message, send
from blocks.names import NameList, Names
from blocks.ranking import group_starts, unlisted
from records.arithmetic import Rule
from records.errors import BadInput
from records.partitioner import keys_for
from records.protocol import note, note_text, quoted
from records.sizing import MB, partition_bytes, printing_bytes

batch_numbers = count()


def by_owner(owners: Array, partitions: int) -> list[Array]:
    """For each partition, the indices of what it owns, in their first order."""
    ends = np.cumsum(np.bincount(owners, minlength=partitions))
    return np.split(np.argsort(owners, kind="stable"), ends[:-1])


def deal(table: Names, pieces: list[Edges], partitions: int) -> None:
    """Send every partition its part of a batch, even an empty one: Hadoop ignores a reducer that gets nothing."""
    owners, names = table.owners(partitions), table.to_list()
    sources, targets, listed = (np.concatenate([NONE, *(piece[at] for piece in pieces)]) for at in (0, 1, 3))
    weights = np.concatenate([np.empty(0), *(piece.weights for piece in pieces if piece.weights is not None)])
    pieces.clear()
    batch = np.array([int(SENDER.lstrip("p")), next(batch_numbers)])
    if partitions == 1:
        whole = {"sources": sources, "targets": targets, "weights": weights, "listed": listed}
        send(b"0", "batch", batch=batch, words=names.words, widths=names.widths, **whole)
        return
    owned = by_owner(owners, partitions)
    places = np.empty(len(owners), np.uint32)
    for ids in owned:
        places[ids] = np.arange(len(ids))
    source_owners, target_owners = owners.take(sources), owners.take(targets)
    starting, ending = by_owner(source_owners, partitions), by_owner(target_owners, partitions)
    lines = by_owner(owners.take(listed), partitions)
    for number, key in enumerate(keys_for(partitions)):
        mine = names.take(owned[number])
        message = {
            "words": mine.words,
            "widths": mine.widths,
            "listed": places.take(listed.take(lines[number])),
        }
        for end, ids, links, far_owners in (
            ("sources", sources, starting[number], target_owners),
            ("targets", targets, ending[number], source_owners),
        ):
            far = far_owners.take(links)
            order = np.argsort(far, kind="stable")
            links, far = links.take(order), far.take(order)
            starts = group_starts(far)
            message |= {
                end: places.take(ids.take(links)),
                f"{end}_starts": starts,
                f"{end}_far": far.take(starts[:-1]),
            }
            if end == "sources":
                message["weights"] = weights.take(links) if len(weights) else weights
        send(key, "batch", batch=batch, **message)


def deal_preferences(lines: Sequence[bytes], partitions: int) -> None:
    """Send each line of a personalization to its page's partition."""
    table = Names()
    ids = table.ids_of(NameList.from_bytes([line.partition(b"\t")[0] for line in lines]))
    for key, chosen in zip(keys_for(partitions), by_owner(table.owners(partitions).take(ids), partitions)):
        send(key, "preferred", text=np.frombuffer(b"\n".join([lines[at] for at in chosen]), np.uint8))


class Partition:
    """Its pages, and the ends of links that lie on them, listed by the partition of the other end."""

    def __init__(self, partitions: int, weighted: bool, merge: bool, memory: int, format: str = "") -> None:
        self.shape = (weighted, merge, partitions)
        self.memory = memory * MB
        self.format = format
        self.table = Names()
        self.ends: dict[str, list[list[tuple[list[int], Array]]]] = {
            field: [[] for _ in range(partitions)] for field in ("sources", "targets", "weights")
        }
        self.listed: list[Array] = []
        self.preferred: list[bytes] = []

    def needs(self, pages: float, links: float) -> int:
        name_bytes = 8 * self.table.words * pages / max(self.table.count, 1)
        printing = printing_bytes(pages, name_bytes, self.format) if self.format else 0
        return max(partition_bytes(pages, name_bytes, links, *self.shape), printing)

    def gather(self, messages: Iterable[tuple[bytes, str, Message]]) -> bool:
        """Whether the partition fits its memory. If not, a note says how much it would need."""
        links = offered = taken = 0
        fits = True
        for _, kind, message in messages:
            if kind == "preferred":
                self.preferred += message["text"].tobytes().splitlines()
                continue
            links += max(len(message["sources"]), len(message["targets"]))
            offered += len(message["widths"])
            if fits:
                taken = offered
                self.add(message)
                fits = self.needs(self.table.count, links) <= self.memory
        # The names that were not looked at are taken to be new as often as those that were.
        note(
            too_large=int(not fits),
            needed=self.needs(self.table.count * offered / max(taken, 1), links) // MB,
        )
        return fits

    def add(self, message: Message) -> None:
        ids = self.table.ids_of(NameList.of(message["words"], message["widths"]))
        self.listed.append(ids.take(message["listed"]))
        for field, end in ("sources", "sources"), ("targets", "targets"), ("weights", "sources"):
            values = message[field].copy() if field == "weights" else ids[message[field]]
            starts = message[f"{end}_starts"].tolist() if f"{end}_starts" in message else [0, len(values)]
            for far, first, last in zip(message.get(f"{end}_far", [0]), starts, starts[1:]):
                self.ends[field][far].append((message["batch"].tolist(), values[first:last]))

    def take(self, field: str, far: int) -> list[Array]:
        """The pieces in order of batch, which is the order that the other ends have too."""
        pieces, self.ends[field][far] = self.ends[field][far], []
        return [values for _, values in sorted(pieces, key=lambda piece: piece[0])]

    def pages(self, rule: Rule) -> tuple[NameList, Array]:
        """The names and their preferences, once all is gathered."""
        pages = self.table.count
        preference = unlisted(rule, pages)
        if self.preferred:
            names, weights, places = zip(*(line.split(b"\t") for line in self.preferred))
            ids = self.table.ids_of(NameList.from_bytes(names))
            for at in np.flatnonzero(ids >= pages)[:1]:
                raise BadInput(f"{places[at].decode()}: the graph has no page {quoted(names[at])}")
            preference = np.zeros(pages)
            preference[ids] = list(map(float, weights))
        listed = np.sort(np.concatenate([NONE, *self.listed]))
        self.listed.clear()
        repeated = listed[1:][listed[1:] == listed[:-1]]
        note(pages=pages, name_bytes=8 * self.table.words, repeated=len(repeated))
        name_list = self.table.to_list()
        if len(repeated):
            note_text("repeated", quoted(name_list.take(repeated[:1]).to_bytes()[0]))
        return name_list, preference
