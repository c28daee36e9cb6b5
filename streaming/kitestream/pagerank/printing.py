"""Putting ranked pages in order and printing them, to the same bytes as formats/ranks.py."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kitestream.arrays.joining import join_columns
from kitestream.arrays.names import NameList
from kitestream.arrays.numbers import plain_numbers
from kitestream.arrays.spelling import fixed_texts, real_texts
from kitestream.arrays.texts import Texts
from kitestream.arrays.threads import computed_ahead
from kitestream.arrays.types import Array, Message
from kitestream.formats.ranks import (
    CSV_HEADER,
    FIXED_FORMATS,
    csv_field,
    full_precision,
    node_key,
    punctuation_of,
    ten_decimals,
)

DECIMALS = 10
# A bound, with room to spare, on the relative error of multiplying a rank by 10^DECIMALS.
SCALING_ERROR = 2.0**-50
LINES_AT_ONCE = 1 << 15  # The lines that a thread makes at once.


class Ranked(NamedTuple):
    """Some pages, each with its name and its rank. An id is an index into both."""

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
        """Return the ids from the highest rank down. Equal ranks are in byte order of their names."""
        order, tied = falling_order(self.ranks)
        return break_ties(order, tied, self.names)

    def by_node(self) -> Array:
        """Return the ids in the order of `node_key`."""
        if not len(self.ranks):
            return np.arange(0)
        # Two pages that share a name stay in order of rank.
        order = np.argsort(-self.ranks, kind="stable")
        first_bytes = self.names.words.take(self.names.starts).astype(np.uint8)
        may_be_number = np.isin(first_bytes, list(b"-0123456789"))
        keys = self.names
        if may_be_number.all() and (numbers := plain_numbers(*Texts.of_names(keys))) is not None:
            return order.take(np.argsort(numbers.take(order), kind="stable"))
        if may_be_number.any():
            batches = (keys.take(ids).to_bytes() for ids in keys.batches(np.arange(len(order))))
            keys = NameList.join([NameList.from_bytes(list(map(node_key, batch))) for batch in batches])
        # All pages count as tied, so the keys decide.
        return break_ties(order, np.ones(len(order) - 1, bool), keys)

    def order(self, format: str, top: int = 0, is_shown: Array | None = None) -> Array:
        """Return the ids of the pages to print, in the format's order. Without `is_shown`, any page may be printed."""
        order = self.by_node() if format == "nodes" and not top else self.by_rank()
        if is_shown is not None:
            order = order[is_shown.take(order)]
        if not top:
            return order
        order = order[:top]
        return order.take(self.take(order).by_node()) if format == "nodes" else order

    def lines(
        self,
        format: str,
        top: int = 0,
        is_first_part: bool = True,
        threads: int = 1,
        is_shown: Array | None = None,
    ) -> Iterator[bytes]:
        """Yield the text of the result, many lines at a time."""
        if format == "csv" and is_first_part:
            yield CSV_HEADER
        before, between, after = punctuation_of(format)

        def text(ids: Array) -> bytes:
            names, ranks = self.take(ids)
            pages = csv_fields(names) if format == "csv" else Texts.of_names(names)
            numbers = (
                ten_decimal_texts(ranks) if format in FIXED_FORMATS else real_texts(ranks, full_precision)
            )
            return join_columns([before, pages, between, numbers, after]).tobytes()

        order = self.order(format, top, is_shown)
        yield from computed_ahead(text, self.names.batches(order, LINES_AT_ONCE), threads)


def group_lines(groups: NameList, ranked: Ranked, format: str) -> bytes:
    """Return the lines `group, page, rank` as tsv or csv. `groups` has a name for each of the ranked pages."""
    fields = csv_fields if format == "csv" else Texts.of_names
    _, between, after = punctuation_of(format)
    ranks = real_texts(ranked.ranks, full_precision)
    return join_columns([fields(groups), between, fields(ranked.names), between, ranks, after]).tobytes()


def falling_order(ranks: Array) -> tuple[Array, Array]:
    """Return the ids from the highest rank down, and whether each has the same rank as the next."""
    order = np.argsort(ranks)[::-1].copy()
    ranks = ranks.take(order)
    return order, ranks[1:] == ranks[:-1]


def by_rank(ranks: Array, names_of: Callable[[Array], NameList]) -> Array:
    """Do what `Ranked.by_rank` does, and ask for the names of only those ids whose ranks are tied."""
    order, tied = falling_order(ranks)
    if len(places := np.flatnonzero(np.append(tied, False) | np.append(False, tied))):
        ids = order.take(places)
        order[places] = ids.take(break_ties(np.arange(len(ids)), tied.take(places[:-1]), names_of(ids)))
    return order


def break_ties(order: Array, tied: Array, names: NameList) -> Array:
    """Sort each group of tied ids in `order` by name, in place. `tied[i]` is true if item i ties with item i + 1.

    Each pass sorts by one word of the names, and leaves only those that are still tied for the next.
    """
    places = np.arange(len(order))
    for column in range(int(names.widths.max(initial=0))):
        ties_with_previous = np.concatenate([[False], tied])
        is_tied = ties_with_previous | np.concatenate([tied, [False]])
        places, ties_with_previous = places[is_tied], ties_with_previous[is_tied]
        if not len(places):
            break
        ids = order.take(places)
        words = names.word(ids, column)
        if not (ties_with_previous[1:] & (words[1:] != words[:-1])).any():
            tied = ties_with_previous[1:]
            continue
        # The cumulative sum numbers the groups. A key has its group above its place by word, so none leaves its group.
        by_word = np.argsort(words)
        keys = np.cumsum(~ties_with_previous).take(by_word) << 31 | np.arange(len(words))
        keys.sort()
        within = by_word.take(keys & (1 << 31) - 1)
        order[places], words = ids.take(within), words.take(within)
        tied = ties_with_previous[1:] & (words[1:] == words[:-1])
    return order


def csv_fields(names: NameList) -> Texts:
    """Return each name as `csv_field` does. That changes only those with a mark of CSV or of a formula."""
    texts = Texts.of_names(names)
    text, first_bytes = texts.text, texts.text.take(texts.starts)
    marks = np.flatnonzero((text == ord('"')) | (text == ord(",")) | (text == ord(";")))
    may_change = np.isin(first_bytes, list(b"'=+-@"))
    may_change[texts.starts.searchsorted(marks, "right") - 1] = True
    chosen = np.flatnonzero(may_change)
    return texts.replaced(chosen, list(map(csv_field, names.take(chosen).to_bytes())))


def ten_decimal_texts(ranks: Array) -> Texts:
    """Return each rank as `ten_decimals` does."""
    scaled = ranks * 10.0**DECIMALS
    # These are too near a half, or too large, for the multiplication to show which way Java would round them.
    doubtful = np.flatnonzero(np.abs(scaled - np.floor(scaled) - 0.5) <= scaled * SCALING_ERROR)
    scaled[doubtful] = 0
    texts = fixed_texts(np.rint(scaled).astype(np.int64), DECIMALS)
    return texts.replaced(doubtful, list(map(ten_decimals, ranks.take(doubtful).tolist())))
