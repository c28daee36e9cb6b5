"""Giving the pages of a bipartite graph their prefixes, a chunk of links at a time."""

from __future__ import annotations

import numpy as np

from kitestream.arrays.edges import NO_IDS, Edges
from kitestream.arrays.joining import joined_texts
from kitestream.arrays.name_table import MISSING, Names
from kitestream.arrays.names import NameList
from kitestream.arrays.numbers import Codes
from kitestream.arrays.texts import Texts
from kitestream.arrays.types import Array

MOST_WORDS = 1 << 19  # When the names that are held take more words than this, they are forgotten.


class Prefixer:
    """Holds names as they are written, and knows each one's page as a source and as a target."""

    def __init__(self, prefixes: tuple[bytes, ...], pages: Names | Codes) -> None:
        """`pages` is the table of the names with their prefixes."""
        self.prefixes, self.pages = prefixes, pages
        self.written = Names()
        self.names = NameList.from_bytes([])  # Those of `written`, in order of id.
        self.page_ids = [NO_IDS, NO_IDS]  # For each side, and each written name. It is MISSING until needed.

    @property
    def is_full(self) -> bool:
        return self.written.words > MOST_WORDS

    def prefixed(self, edges: Edges) -> Edges:
        """Return the same edges, with their ends changed from ids of `written` to ids of `pages`."""
        if new := self.written.count - len(self.names.widths):
            self.names = NameList.join([self.names, self.written.since(len(self.names.widths))])
            self.page_ids = [np.append(ids, np.full(new, MISSING, np.uint32)) for ids in self.page_ids]
        sources, line_starts, alone = (
            self.ids(0, ids) for ids in (edges.sources, edges.line_starts, edges.alone)
        )
        return Edges(sources, self.ids(1, edges.targets), edges.weights, line_starts, alone)

    def ids(self, side: int, written_ids: Array) -> Array:
        page_ids = self.page_ids[side]
        if len(new := np.unique(written_ids[page_ids.take(written_ids) == MISSING])):
            names = joined_texts([self.prefixes[side], Texts.of_names(self.names.take(new))])
            page_ids[new] = self.pages.ids(*names)
        return page_ids.take(written_ids)
