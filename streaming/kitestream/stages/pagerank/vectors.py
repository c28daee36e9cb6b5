"""What a partition's pages are given before the first iteration: their personalization, and where they start."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from kitestream.arrays.name_table import MISSING
from kitestream.arrays.names import NameList
from kitestream.arrays.types import Array, Message
from kitestream.mapreduce import tell_master
from kitestream.pagerank.rule import Rule
from kitestream.pagerank.solver import Start, starting_point
from kitestream.stages.pagerank.partition import Partition
from kitestream.stages.pagerank.side_inputs import count_start, unknown_page


def initial_vectors(partition: Partition) -> Message:
    """Return the vectors "personalization" and "start", and the groups' seeds, each only if the mappers sent it."""
    vectors = {}
    if "personalization" in partition.rows:
        vectors["personalization"] = take_personalization(partition)
    if "start" in partition.rows:
        vectors["start"] = take_earlier_ranks(partition)
    if "seeds" in partition.rows:
        rows = [
            (ids, message["groups"], message["values"]) for ids, message in known_rows(partition, "seeds")
        ]
        pages, groups, weights = map(np.concatenate, zip(*rows))
        vectors |= {"seed_pages": pages, "seed_groups": groups.astype(np.int32), "seed_weights": weights}
    return vectors


def take_personalization(partition: Partition) -> Array:
    """Return each page's weight."""
    weights = np.zeros(partition.pages)
    for ids, message in known_rows(partition, "personalization"):
        weights[ids] = message["values"]
    return weights


def known_rows(partition: Partition, kind: str) -> Iterator[tuple[Array, Message]]:
    """Yield what `take_rows` does. A page that is not in the graph raises an InputError."""
    for ids, message in partition.take_rows(kind):
        unknown_rows = np.flatnonzero(ids == MISSING)
        if len(unknown_rows):
            row = unknown_rows[0]
            places_in_file = NameList.of(message["text"], message["lengths"])
            raise unknown_page(partition.name_of(message, row), places_in_file.to_bytes()[row])
        yield ids, message


def take_earlier_ranks(partition: Partition) -> Array:
    """Return each page's rank in --start, or NaN if it has none. Report how well those ranks fit the graph."""
    ranks = np.full(partition.pages, np.nan)
    gone_pages = 0
    repeated_names = []
    for ids, message in partition.take_rows("start"):
        rows = np.flatnonzero(ids != MISSING)
        pages = ids.take(rows)
        gone_pages += len(ids) - len(rows)
        was_in_earlier_message = ~np.isnan(ranks.take(pages))
        # Each row writes its own number. If two rows have one page, one of them reads back the other's number.
        ranks[pages] = rows
        repeated_rows = rows[was_in_earlier_message | (ranks.take(pages) != rows)]
        if len(repeated_rows):
            repeated_names.append(partition.name_of(message, repeated_rows[0]))
        ranks[pages] = message["values"].take(rows) + 0.0  # Adding 0.0 removes -0.0, which would sort first.
    if repeated_names:
        tell_master("starts twice", min(repeated_names))
    count_start(int(np.isnan(ranks).sum()), gone_pages, float(np.nansum(ranks)))
    return ranks


def start_of(vectors: Message, rule: Rule, pages: int, start: str) -> Start:
    """Return where the pages start, from --start and the vectors. This removes the earlier ranks from `vectors`."""
    return starting_point(rule, pages, vectors.get("personalization"), start, vectors.pop("start", None))


def personalization_in(vectors: Message, pages: int) -> Array:
    return vectors.get("personalization", np.broadcast_to(1.0, pages))
