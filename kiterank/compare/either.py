"""Choosing between triples and the usual reading of a result, which for three columns of numbers is a grid."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kiterank.compare.comparison import Comparison
from kiterank.compare.result import Result
from kiterank.compare.triples import Listing, read_beside, read_both
from kiterank.options import DiffOptions
from kitestream.mapreduce import InputError


class Either(NamedTuple):
    """One side: its usual reading, or why it has none; and its lines as triples, if they can be."""

    usual: Result | InputError
    listing: Listing | None

    @property
    def sound(self) -> Result | None:
        """The usual reading, unless something speaks for triples."""
        if isinstance(self.usual, InputError):
            return None
        if not self.listing:
            return self.usual
        triples = self.listing.triples
        is_tagged = triples.has_tags and not triples.is_small
        return None if triples.is_sure or is_tagged or self.usual.bad_lines else self.usual

    @property
    def grid(self) -> Result | None:
        return self.sound if self.sound and self.sound.is_matrix else None

    @property
    def as_triples(self) -> Listing | None:
        return None if not self.listing or self.listing.triples.layout.is_vector else self.listing

    @property
    def is_small(self) -> bool:
        return bool(self.grid and self.listing and self.listing.triples.is_small)

    @property
    def is_sorted(self) -> bool:
        return bool(self.listing and self.listing.triples.is_sorted and not self.is_small)


def readings(actual: Either, reference: Either, budget: int, told: bool) -> Iterator[tuple[Result, Result]]:
    """Those that make sense, the likeliest first. If `told`, what can be triples is."""
    ours, theirs = actual.as_triples, reference.as_triples
    have_one_shape = bool(actual.grid and reference.grid and actual.grid.shape == reference.grid.shape)
    are_rankings = all(side.sound and not side.grid for side in (actual, reference))
    if not told and (have_one_shape and actual.is_small or are_rankings):
        return
    is_first = told or not (actual.is_small or reference.is_small)
    if ours and theirs and is_first:
        yield read_both(ours, theirs, budget)
    for side, other in (actual, reference), (reference, actual):
        grid = None if told and other.as_triples or have_one_shape and not told else other.grid
        if grid and side.listing and (side.as_triples or grid.shape[1] == 1):
            for result in read_beside(side.listing, grid, budget):
                if result.fits or not side.grid or told:
                    yield (result, grid) if side is actual else (grid, result)
    if ours and theirs and not is_first:
        yield read_both(ours, theirs, budget)


def compare_as_triples(
    actual: Either, reference: Either, budget: int, options: DiffOptions
) -> Comparison | None:
    """The first reading that passes, or else the one that best shows what is wrong. None if that is the usual."""
    told, failed = options.format == "triples", []
    if not (actual.listing or reference.listing):
        return None
    are_grids = actual.grid and reference.grid and not told
    if (
        actual.grid
        and reference.grid
        and are_grids
        and not Comparison(actual.grid, reference.grid, options).problems
    ):
        return None
    for ours, theirs in readings(actual, reference, budget, told):
        try:
            if theirs.complaints:
                raise theirs.complaints[0]
            comparison = Comparison(ours, theirs, options)
        except InputError:
            if reference.grid:  # It repeats a cell, say, and so is no list of them.
                continue
            raise
        if ours.axes and theirs.axes and are_grids:
            ours.remarks.append("read as triples, like the reference; --format matrix takes both for grids")
        if not comparison.problems:
            return comparison
        failed.append(comparison)
    if not failed or are_grids and not (actual.is_sorted or reference.is_sorted):
        return None
    return min(failed, key=lambda it: not (it.actual.fits and it.reference.fits))
