"""A personalization or a start that a program gives: some pages, each with a number."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from kiterank.library.arrays import items_of
from kiterank.library.frames import collected, is_frame, pages_and_values
from kiterank.library.results import Ranking
from kiterank.objects.numbers import objects_of
from kitestream.arrays.types import Array
from kitestream.mapreduce import InputError

PERSONALIZATION, START = "the personalization", "the start"


class PageValues(NamedTuple):
    pages: list[Any]
    values: Array  # Whatever the program gave.


def pages_and_numbers(given: Any, name: str) -> tuple[list[Any], Array | None] | None:
    """Return the pages and numbers of a ranking, a frame or a mapping; or None if this is none of those."""
    given = collected(given, name)
    if isinstance(given, Ranking):
        if given.summary["groups"]:
            raise InputError("this result has many groups; give one of them, as in result.ranks[group]", name)
        return given.in_order.pages.to_list(), given.in_order.ranks
    if hasattr(given, "to_pylist"):  # Arrow's arrays would give scalars of their own.
        return given.to_pylist(), None
    if is_frame(given):
        return pages_and_values(given, name)
    if hasattr(given, "items"):
        pairs = list(given.items())
        return [page for page, _ in pairs], objects_of([value for _, value in pairs])
    return None


def personalization_of(seeds: Any) -> PageValues:
    expected = "a path, some pages, a frame, or a mapping from page to weight"
    pages, weights = pages_and_numbers(seeds, PERSONALIZATION) or (
        list(items_of(seeds, PERSONALIZATION, expected)),
        None,
    )
    return PageValues(pages, np.ones(len(pages), int) if weights is None else weights)


def start_of(start: Any) -> PageValues | None:
    """Return the ranks to start from; or None if `start` is a path or a number, which the options take."""
    if not (found := pages_and_numbers(start, START)):
        return None
    pages, ranks = found
    if ranks is None:
        raise InputError("the frame needs a column of pages and one of ranks", START)
    return PageValues(pages, ranks)
