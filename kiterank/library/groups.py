"""The groups that a program gives for `personalize_each`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from kiterank.library.frames import collected, column_at, is_frame, library_of, list_of, values_in
from kiterank.library.page_values import PageValues, personalization_of
from kiterank.library.results import Ranking
from kiterank.objects.numbers import objects_of
from kitestream.mapreduce import InputError
from kitestream.sniff.groups import columns_by_name

GROUPS = "the groups"


class GivenGroups(NamedTuple):
    groups: list[Any]  # One for each of the seeds.
    seeds: PageValues


def groups_of(given: Any) -> GivenGroups:
    """Take a mapping from each group to its personalization; a frame; or some pages, each a group of its own."""
    given = collected(given, GROUPS)
    if isinstance(given, Ranking):
        given = given.ranks if given.summary["groups"] else list(given.ranks)
    if library_of(given) == "networkx":  # Its view of the nodes is a mapping to their attributes.
        given = list(given)
    if is_frame(given):
        return groups_in_frame(given)
    if not isinstance(given, Mapping):
        pages = list_of(given) if hasattr(given, "to_list") else personalization_of(given).pages
        return GivenGroups(pages, PageValues(pages, np.ones(len(pages), int)))
    groups, pages, weights = [], [], []
    for group, personalization in given.items():
        if isinstance(personalization, str):
            raise InputError(f"expected a list of pages for {group!r}, and this is one text", GROUPS)
        seeds = personalization_of(personalization)
        if not seeds.pages:
            raise InputError(f"the group {group!r} has no page", GROUPS)
        groups += [group] * len(seeds.pages)
        pages += seeds.pages
        weights += seeds.values.tolist()
    return GivenGroups(groups, PageValues(pages, objects_of(weights)))


def groups_in_frame(frame: Any) -> GivenGroups:
    """The columns are chosen as those of a file under a header are."""
    columns = columns_by_name([str(name).encode() for name in frame.columns], GROUPS)
    groups, pages = (list_of(column_at(frame, number)) for number in (columns.group, columns.page))
    has_weights = columns.weight < len(frame.columns)
    weights = values_in(column_at(frame, columns.weight)) if has_weights else np.ones(len(pages), int)
    return GivenGroups(groups, PageValues(pages, weights))
