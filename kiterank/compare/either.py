"""Choosing between triples and the usual reading of a result, which for three columns of numbers is a grid."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import cache, cached_property

from kiterank.compare.comparison import Comparison
from kiterank.options import DiffOptions
from kiterank.results.result import Result
from kiterank.results.triples import Listing, read_beside, read_both
from kitestream.mapreduce import InputError


class Either:
    """One side: its lines as triples, if they can be, and its usual reading, which is made only if needed."""

    def __init__(self, listing: Listing | None, read: Callable[[], Result]) -> None:
        self.listing, self.read = listing, cache(read)

    @cached_property
    def sound(self) -> Result | None:
        """The usual reading, unless something speaks for triples."""
        if not self.listing or (triples := self.listing.triples).are_cells:
            return self.read()
        is_tagged = triples.has_tags and not triples.is_small
        if triples.is_sure or is_tagged or triples.has_words[1] and triples.layout.separator == "tab":
            return None
        with suppress(InputError):
            return None if self.read().bad_lines else self.read()
        return None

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


def may_both_be_triples(actual: Either, reference: Either, told: bool) -> bool:
    if not (actual.listing and reference.listing):
        return False
    ours, theirs = actual.listing.triples, reference.listing.triples
    if told or ours.layout.is_vector or theirs.layout.is_vector:
        return told and ours.layout.is_vector == theirs.layout.is_vector
    if ours.are_cells or theirs.are_cells:
        return ours.are_cells != theirs.are_cells
    if actual.grid and reference.grid:
        look_so = (actual.is_sorted or reference.is_sorted) and ours.is_dense and theirs.is_dense
        has_other_labels = ours.layout.header != theirs.layout.header and not (ours.size or theirs.size)
        return look_so and not (actual.is_small or reference.is_small or has_other_labels)
    return not (actual.sound and reference.sound) or bool(actual.grid or reference.grid)


def readings(actual: Either, reference: Either, budget: int, told: bool) -> Iterator[tuple[Result, Result]]:
    """Those that make sense, the likeliest first."""
    if actual.listing and reference.listing and may_both_be_triples(actual, reference, told):
        ours, theirs = read_both(actual.listing, reference.listing, budget)
        # Rows that end in 0 would not be compared, which is safe only if one side leaves all such out.
        are_grids = actual.grid and reference.grid and not told
        if not are_grids or zeros_agree(ours, theirs):
            yield ours, theirs
    if actual.grid and reference.grid and actual.grid.shape == reference.grid.shape and not told:
        return
    for side, grid in (actual, reference.grid), (reference, actual.grid):
        triples = side.listing and side.listing.triples
        if not (grid and side.listing and triples) or triples.are_cells and not told:
            continue
        if grid.shape[1] == 1 or not triples.layout.is_vector:
            with suppress(InputError) if side.sound else nullcontext():
                for result in read_beside(side.listing, grid, budget):
                    if result.fits and result.largest or not side.grid or told:
                        yield (result, grid) if side is actual else (grid, result)


def zeros_agree(*sides: Result) -> bool:
    """Whether both list the same cells as 0, or one lists none."""
    ours, theirs = ({key for key, value in side.table.items() if not value} for side in sides)
    return ours == theirs or not (ours and theirs)


def compare_as_triples(
    actual: Either, reference: Either, budget: int, options: DiffOptions
) -> Comparison | None:
    """The first reading that passes, or else the one that best shows what is wrong. None if that is the usual."""
    told, failed = options.format == "triples", []
    grids = (actual.grid, reference.grid) if actual.grid and reference.grid and not told else None
    if not (actual.listing or reference.listing) or grids and not Comparison(*grids, options).problems:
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
        if ours.axes and theirs.axes and grids:
            ours.remarks.append("read as triples, like the reference; --format matrix takes both for grids")
        if not comparison.problems:
            return comparison
        failed.append(comparison)
    if not failed or grids and not (actual.is_sorted or reference.is_sorted):
        if grids and actual.as_triples and reference.as_triples and not actual.is_small:
            grids[0].remarks.append("read as a grid; --format triples would take its lines in any order")
        return None
    return min(failed, key=lambda it: (not (it.actual.fits and it.reference.fits), wrongs(it)))


def wrongs(comparison: Comparison) -> int:
    tally = comparison.tally
    return tally.differing + tally.missing.count + tally.extra.count if tally else 0
