"""Putting ranked pages in order and printing them, to the same bytes as formats/ranks.py."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kitestream.arrays.messages import Array, Message
from kitestream.arrays.names import WORD, NameList, runs
from kitestream.formats.ranks import CSV_HEADER, FIXED_FORMATS, line_writer, node_key, ten_decimals

PLACES = 10
# A rank is under 2^35, so its digits, its point and the marks around it fit in four words.
ENDING = 32


class Ranked(NamedTuple):
    names: NameList
    ranks: Array

    @staticmethod
    def of(message: Message) -> Ranked:
        return Ranked(NameList.of(message["words"], message["widths"]), message["ranks"])

    def message(self) -> Message:
        return {"words": self.names.words, "widths": self.names.widths, "ranks": self.ranks}

    @staticmethod
    def join(parts: Sequence[Ranked]) -> Ranked:
        return Ranked(
            NameList.join([part.names for part in parts]), np.concatenate([part.ranks for part in parts])
        )

    def take(self, ids: Array) -> Ranked:
        return Ranked(self.names.take(ids), self.ranks.take(ids))

    def by_rank(self) -> Array:
        order = np.argsort(self.ranks)[::-1].copy()
        ranks = self.ranks.take(order)
        return break_ties(order, ranks[1:] == ranks[:-1], self.names)

    def by_node(self) -> Array:
        order = np.arange(len(self.ranks))
        if not len(order):
            return order
        keys = [
            NameList.from_bytes(list(map(node_key, self.names.take(ids).to_bytes())))
            for ids in self.names.batches(order)
        ]
        order = np.argsort(-self.ranks, kind="stable")  # Two pages may share a name.
        return break_ties(order, np.ones(len(order) - 1, bool), NameList.join(keys))

    def order(self, format: str, top: int = 0) -> Array:
        """The ids of the pages to print, in the format's order."""
        if format == "nodes" and not top:
            return self.by_node()
        order = self.by_rank()[: top or None]
        return order.take(self.take(order).by_node()) if format == "nodes" else order

    def lines(self, format: str, top: int = 0, is_first_part: bool = True) -> Iterator[bytes]:
        if format == "csv" and is_first_part:
            yield CSV_HEADER
        write = line_writer(format)
        for some in map(self.take, self.names.batches(self.order(format, top))):
            if format in FIXED_FORMATS:
                yield fixed_lines(some, *FIXED_FORMATS[format])
            else:
                yield b"".join(map(write, some.names.to_bytes(), some.ranks.tolist()))


def break_ties(order: Array, tied: Array, names: NameList) -> Array:
    """Sort by name, a word at a time, each stretch of `order` in which `tied` joins a place to the next."""
    places = np.arange(len(order))
    for column in range(int(names.widths.max(initial=0))):
        joined = np.concatenate([[False], tied])
        is_tied = joined | np.concatenate([tied, [False]])
        places, joined = places[is_tied], joined[is_tied]
        if not len(places):
            break
        ids = order.take(places)
        words = names.word(ids, column)
        within = np.lexsort((words, np.cumsum(~joined)))
        order[places], words = ids.take(within), words.take(within)
        tied = joined[1:] & (words[1:] == words[:-1])
    return order


def fixed_lines(pages: Ranked, before: bytes, between: bytes, after: bytes) -> bytes:
    """Lay each line out in whole words, with NUL wherever a field is short, and then drop the NULs."""
    names, ranks = pages
    scaled = ranks * 10.0**PLACES
    # Too near a half, or too large, for this multiplication to say which way Java rounds.
    doubtful = np.flatnonzero(np.abs(scaled - np.floor(scaled) - 0.5) <= scaled * 2.0**-50)
    scaled[doubtful] = 0
    rest = np.rint(scaled).astype(np.int64)
    endings = np.zeros((len(ranks), ENDING), np.uint8)
    endings[:, : len(between)] = list(between)
    endings[:, ENDING - len(after) :] = list(after)
    column = ENDING - len(after) - 1
    endings[:, column - PLACES] = ord(".")
    for digit in range(max(PLACES + 1, len(str(rest.max())))):
        higher = rest // 10
        digits = rest - 10 * higher + ord("0")
        endings[:, column - digit - (digit >= PLACES)] = (
            digits if digit <= PLACES else np.where(rest, digits, 0)
        )
        rest = higher
    endings.view(f"S{ENDING}")[doubtful, 0] = [
        between + ten_decimals(rank) + after for rank in ranks[doubtful].tolist()
    ]
    extra = 1 + ENDING // 8
    starts = names.starts + extra * np.arange(len(ranks))
    words = np.empty(len(names.words) + extra * len(ranks), WORD)
    words[starts] = int.from_bytes(before, "little")
    words[runs(starts + 1, names.widths)] = names.words
    for at, part in enumerate(endings.view(WORD).T, 1):
        words[starts + names.widths + at] = part
    return words.tobytes().translate(None, b"\0")
