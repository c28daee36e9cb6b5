"""Gathering a partition from the batches that mappers send (arrays/partitioner.py)."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from kitestream.arrays.bulk import NONE
from kitestream.arrays.messages import Array, Message
from kitestream.arrays.names import NameList, Names
from kitestream.arrays.sizing import MB, gathering_bytes
from kitestream.formats.graph import unknown_page
from kitestream.mapreduce import EngineError, increment, quoted, tell_master


@dataclass
class Delivery:
    """What has come from one partitioner. Batches come in any order, so its places mean nothing until all are in."""

    ids: dict[int, Array] = field(default_factory=dict)  # Of each batch's names.
    places: list[Array] = field(default_factory=list)
    batches: int | None = None

    def turn_places_into_ids(self) -> None:
        ids = np.concatenate([self.ids.pop(batch) for batch in sorted(self.ids)])
        for places in self.places:
            places[:] = ids.take(places)


class Partition:
    """Its pages, and the ends of links that lie on them, listed by the partition of the other end."""

    def __init__(
        self, partitions: int, weighted: bool, later_needs: Callable[[float, float, float], int]
    ) -> None:
        """`later_needs` gives the bytes that the work on it takes, from its pages, their names' bytes and its links."""
        self.weighted = weighted
        self.later_needs = later_needs
        self.table = Names()
        self.ends: dict[str, list[list[tuple[list[int], Array]]]] = {
            kind: [[] for _ in range(partitions)] for kind in ("sources", "targets", "weights")
        }
        self.listed: list[Array] = []
        self.deliveries: dict[tuple[int, int], Delivery] = {}
        self.unplaced = 0  # The names of those deliveries.
        self.values: list[bytes] | None = None  # Lines that give some pages a number.
        self.labels: list[tuple[Array, NameList]] = []  # Some ids, and what to print in place of their names.
        self.label_words = 0

    def needs(self, pages: float, links: float) -> int:
        name_bytes = 8 * (self.table.words + self.label_words) * pages / max(self.table.count, 1)
        gathering = gathering_bytes(pages, name_bytes, links, self.weighted, self.unplaced)
        return max(gathering, self.later_needs(pages, name_bytes, links))

    def gather(self, messages: Iterable[tuple[bytes, str, Message]], memory: int) -> bool:
        """Whether the partition fits this many MB. If not, a counter says how much it would need."""
        links = offered = taken = 0
        fits = True
        for _, kind, message in messages:
            if kind == "values":
                self.values = message["text"].tobytes().splitlines()
                continue
            if kind == "batch":
                links += max(len(message["sources"]), len(message["targets"]))
            offered += len(message["widths"])
            if fits:
                taken = offered
                (self.add if kind == "batch" else self.add_labels)(message)
                fits = self.needs(self.table.count, links) <= memory * MB
        if fits and self.deliveries:
            raise EngineError(f"part of what mapper {min(self.deliveries)[0]} sent never arrived")
        # The names that were not looked at are taken to be new as often as those that were.
        needed = self.needs(self.table.count * offered / max(taken, 1), links)
        increment(too_large=int(not fits), needed=needed // MB)
        return fits

    def add(self, message: Message) -> None:
        mapper, partitioner, number = batch = message["batch"].tolist()
        delivery = self.deliveries.setdefault((mapper, partitioner), Delivery())
        delivery.ids[number] = self.table.ids_of(NameList.of(message["words"], message["widths"]))
        self.unplaced += len(message["widths"])
        # Copies, so that the message and its names can go.
        held = {kind: message[kind].copy() for kind in ("listed", *self.ends)}
        delivery.places += [held["listed"], held["sources"], held["targets"]]
        self.listed.append(held["listed"])
        for kind, end in ("sources", "sources"), ("targets", "targets"), ("weights", "sources"):
            starts = message[f"{end}_starts"].tolist() if f"{end}_starts" in message else [0, len(held[end])]
            for far, first, last in zip(message.get(f"{end}_far", [0]), starts, starts[1:]):
                self.ends[kind][far].append((batch, held[kind][first:last]))
        if message["is_last"]:
            delivery.batches = number
        if len(delivery.ids) == delivery.batches:
            self.unplaced -= sum(map(len, delivery.ids.values()))
            self.deliveries.pop((mapper, partitioner)).turn_places_into_ids()

    def add_labels(self, message: Message) -> None:
        ids = self.table.ids_of(NameList.of(message["words"], message["widths"]))
        self.labels.append((ids, NameList.of(message["text"].copy(), message["lengths"].copy())))
        self.label_words += len(message["text"]) + len(ids)

    def labelled(self, names: NameList) -> NameList:
        """The labels in order of id. The Master hears of a page that has none, or two."""
        ids = np.concatenate([ids for ids, _ in self.labels])
        counts = np.bincount(ids, minlength=len(names.widths))
        for odd in np.flatnonzero(counts != 1)[:1]:
            tell_master("listed twice" if counts[odd] else "unlisted", names.take(odd[None]).to_bytes()[0])
            return names
        labels = NameList.join([labels for _, labels in self.labels])
        self.labels.clear()
        return NameList.join([labels.take(some) for some in [NONE, *labels.batches(np.argsort(ids))]])

    def take(self, kind: str, far: int) -> list[Array]:
        """The pieces in order of batch, which is the order that the other ends have too."""
        pieces, self.ends[kind][far] = self.ends[kind][far], []
        return [values for _, values in sorted(pieces, key=lambda piece: piece[0])]

    def pages(self) -> tuple[NameList, Array]:
        """The names and their values, once all is gathered. Where no values were given, all are 1."""
        pages = self.table.count
        values = np.broadcast_to(1.0, pages) if self.values is None else np.zeros(pages)
        if self.values:
            names, numbers, places = zip(*(line.split(b"\t") for line in self.values))
            ids = self.table.ids_of(NameList.from_bytes(names))
            for at in np.flatnonzero(ids >= pages)[:1]:
                raise unknown_page(names[at], places[at])
            values[ids] = list(map(float, numbers))
        listed = np.sort(np.concatenate([NONE, *self.listed]))
        self.listed.clear()
        repeated = listed[1:][listed[1:] == listed[:-1]]
        increment(pages=pages, name_bytes=8 * (self.label_words or self.table.words))
        name_list = self.table.to_list()
        if len(repeated):
            tell_master("repeated", quoted(name_list.take(repeated[:1]).to_bytes()[0]))
        return self.labelled(name_list) if self.labels else name_list, values
