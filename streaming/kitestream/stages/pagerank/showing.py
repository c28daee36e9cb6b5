"""--only and --unseen in the tasks that print or name a ranking."""

from __future__ import annotations

import numpy as np

from kitestream.arrays.names import NameList
from kitestream.arrays.types import Array
from kitestream.mapreduce import increment
from kitestream.pagerank.only import read_glob
from kitestream.pagerank.shown import matching_pages
from kitestream.stages.messages import send
from kitestream.stages.pagerank.rounds import pack_targets


def shown_pages(names: NameList, only: str, is_seen: Array | None = None) -> Array | None:
    """Return for each page whether it is printed, or None if all are. `only` is the glob, percent-encoded.

    A counter says how many pages match it.
    """
    if not only:
        return None if is_seen is None else ~is_seen
    is_match = matching_pages(names, read_glob(only))
    increment(matching_pages=int(np.count_nonzero(is_match)))
    return is_match if is_seen is None else is_match & ~is_seen


def send_seen(key: bytes, ids: Array) -> None:
    """Tell a partition some of its pages that --unseen leaves out. The ids must be sorted and distinct."""
    send(key, "seen", pages=pack_targets(ids))
