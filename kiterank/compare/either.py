"""Choosing between triples and the usual reading of a result, which for three columns of numbers is a grid."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kiterank.compare.comparison import Comparison
from kiterank.compare.result import Result
from kiterank.compare.triples import Listing, read_beside, read_both
from kiterank.options import DiffOptions
from kitestream.mapreduce import InputError


def is_ranking(usual: Result | InputError) -> bool:
    return isinstance(usual, Result) and not usual.is_matrix


class Either(NamedTuple):
    usual: Result | InputError
    listing: Listing | None

    @property
    def grid(self) -> Result | None:
        """The usual reading, if that is a matrix and nothing speaks against it."""
        usual, triples = self.usual, self.listing and self.listing.triples
        if (
            isinstance(usual, InputError)
            or not usual.is_matrix
            or triples
            and (triples.is_sure or triples.has_tags and not triples.is_small)
        ):
            return None
        return None if triples and usual.bad_lines else usual

    @property
    def as_triples(self) -> Listing | None:
        return None if not self.listing or self.listing.triples.layout.is_vector else self.listing

    @property
    def is_small(self) -> bool:
        return bool(self.grid and self.listing and self.listing.triples.is_small)


def readings(actual: Either, reference: Either, budget: int, told: bool) -> Iterator[tuple[Result, Result]]:
    """Those that make sense, the likeliest first. If `told`, what can be triples is."""
    ours, theirs = actual.as_triples, reference.as_triples
    have_one_shape = bool(actual.grid and reference.grid and actual.grid.shape == reference.grid.shape)
    are_rankings = all(
        is_ranking(it.usual) and not (it.listing and it.listing.triples.is_sure) for it in (actual, reference)
    )
    if not told and (have_one_shape and actual.is_small or are_rankings):
        return
    is_first = told or not (actual.is_small or reference.is_small)
    if ours and theirs and is_first:
        yield read_both(ours, theirs, budget)
    for side, other in (actual, reference), (reference, actual):
        grid = other.grid if not (told and other.as_triples) and not have_one_shape else None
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
    for ours, theirs in readings(actual, reference, budget, told):
        if theirs.complaints and not reference.grid:
            raise theirs.complaints[0]
        if not theirs.complaints and not (
            reference.grid and theirs is not reference.grid and has_repeats(reference)
        ):
            if ours.axes and theirs.axes and (actual.grid or reference.grid):
                ours.remarks.append(
                    "read as triples, like the reference; --format matrix takes both for grids"
                )
            comparison = Comparison(ours, theirs, options)
            if not comparison.problems:
                return comparison
            failed.append(comparison)
    are_grids = actual.grid and reference.grid and not told
    if not failed or are_grids and not any(map(is_sorted, (actual, reference))):
        return None
    return min(failed, key=lambda it: not (it.actual.fits and it.reference.fits))


def has_repeats(side: Either) -> bool:
    return bool(side.listing and side.listing.triples.has_repeats)


def is_sorted(side: Either) -> bool:
    return bool(side.listing and side.listing.triples.is_sorted and not side.is_small)
