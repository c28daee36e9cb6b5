"""Giving a program's pages ids, a whole column at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count, repeat
from typing import Any

import numpy as np

from kiterank.engines.tasks import CORES
from kiterank.objects.labels import Labels, is_missing
from kitestream.arrays.name_table import HashTable
from kitestream.arrays.names import BATCH, WORD, NameList
from kitestream.arrays.spelling import integer_texts
from kitestream.arrays.threads import in_threads, spans
from kitestream.arrays.types import Array

# A column of pages is a list of any objects, an array of 64-bit integers, or Arrow's chunked array of long strings.
Column = Any
NO_PAGE = -1  # The id of a missing value.
MOST_GAPS = 4  # Integers are marked in an array, unless that would have more places than this for each.


class Pages:
    """Distinct pages. A page's id is its place in the column `items`."""

    def __init__(self, items: Column) -> None:
        self.items = items

    def __len__(self) -> int:
        return len(self.items)

    def take(self, ids: Array) -> Pages:
        if isinstance(self.items, list):
            return Pages(list(map(self.items.__getitem__, ids.tolist())))
        return Pages(self.items.take(ids))

    def to_list(self) -> list[Any]:
        return as_list(self.items)

    def names(self, ids: Array) -> NameList:
        """Return the text by which a job would know some of the pages."""
        if isinstance(self.items, np.ndarray):
            return integer_texts(self.items.take(ids)).to_names()
        labels = Labels()
        if isinstance(self.items, list) and len(set(map(type, self.items))) > 1:
            labels.names(self.items)  # Two pages may have one text, and then their order decides.
        return labels.names(self.take(ids).to_list())

    @cached_property
    def index(self) -> dict[Any, int]:
        return dict(zip(self.to_list(), count()))

    def find(self, pages: list[Any]) -> Array:
        """Return the id of each of some objects, or NO_PAGE."""
        return np.fromiter(map(self.index.get, pages, repeat(NO_PAGE)), np.intp, len(pages))


def as_list(column: Column) -> list[Any]:
    if isinstance(column, list):
        return column
    items: list[Any] = column.tolist() if isinstance(column, np.ndarray) else column.to_pylist()
    return items


def number_pages(columns: Sequence[Column]) -> tuple[Pages, list[Array]]:
    """Return the distinct pages of some columns, and each column as ids. An unhashable page raises TypeError."""
    if all(isinstance(column, np.ndarray) for column in columns):
        return number_integers(columns)
    # Arrow releases the interpreter's lock, and so can encode the columns side by side.
    are_strings = not any(isinstance(column, (list, np.ndarray)) for column in columns)
    if not are_strings:
        return number_objects(list(map(as_list, columns)))
    import pyarrow

    encoded = in_threads(encode_strings, columns, CORES)
    items, ids = encode_strings(pyarrow.chunked_array([items for items, _ in encoded]))
    ids_by_column = np.split(ids, np.cumsum([len(items) for items, _ in encoded[:-1]], dtype=int))
    # The appended item is the one that NO_PAGE, as an index, takes.
    return Pages(items), [
        np.append(table, np.int32(NO_PAGE)).take(codes) for table, (_, codes) in zip(ids_by_column, encoded)
    ]


def encode_strings(column: Any) -> tuple[Any, Array]:
    """Return a column's distinct strings, and the place of each row among those."""
    import pyarrow

    chunks = column.dictionary_encode().chunks  # They share one dictionary.
    if not chunks:
        return pyarrow.array([], column.type), np.zeros(0, np.int32)
    codes = [chunk.indices.fill_null(NO_PAGE).to_numpy() for chunk in chunks]
    return chunks[-1].dictionary, np.concatenate(codes)


def number_objects(columns: Sequence[list[Any]]) -> tuple[Pages, list[Array]]:
    index: dict[Any, int] = defaultdict(count().__next__)
    ids = [np.fromiter(map(index.__getitem__, column), np.int32, len(column)) for column in columns]
    items = list(index)
    if set(map(type, items)) <= {int, str}:
        return Pages(items), ids
    exists = ~np.fromiter(map(is_missing, items), bool, len(items))
    new_ids = np.where(exists, np.cumsum(exists) - 1, NO_PAGE).astype(np.int32)
    return Pages(list(compress(items, exists))), list(map(new_ids.take, ids))


def number_integers(columns: Sequence[Array]) -> tuple[Pages, list[Array]]:
    lowest = min(int(column.min(initial=0)) for column in columns)
    size = max(int(column.max(initial=0)) for column in columns) + 1
    if lowest < 0 or size > MOST_GAPS * sum(map(len, columns)):
        table, ids = HashTable(1), [np.empty(len(column), np.int32) for column in columns]
        for column, column_ids in zip(columns, ids):
            for part in spans(len(column), BATCH):
                column_ids[part] = table.look_up(column[part].view(WORD)[:, None], table.size - 1)
        return Pages(table.rows[1 : table.size, 0].astype(np.int64)), ids
    occurs = np.zeros(size, bool)
    for column in columns:
        occurs[column] = True
    id_of_number = np.cumsum(occurs, dtype=np.int32) - 1
    return Pages(np.flatnonzero(occurs)), in_threads(id_of_number.take, columns, CORES)
