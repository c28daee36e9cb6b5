"""The options of `square` and `multiply`."""

from __future__ import annotations

from dataclasses import dataclass

from kiterank.flags import Kind, choice, dashed, option, whole
from kiterank.options.common import (
    NO_WEIGHTS,
    ReadingOptions,
    RunOptions,
)
from kiterank.values import (
    ENTRY_PATTERN,
    exact_number,
    factor_formats,
)
from kitestream.mapreduce import InputError

GRID_FORMATS = ("matrix", "mtx")


@dataclass(frozen=True)
class ProductOptions(ReadingOptions, RunOptions):
    """Multiplying"""

    transpose: str | None = option(
        None, "Transpose the left factor, the right one, or both.", choice("a", "b", "ab")
    )
    normalize: str | None = option(
        None,
        "rows scales both factors' rows to a sum of 1; cosine the left rows and right columns to a length of 1.",
        choice("rows", "cosine"),
    )
    top: int | None = option(None, "Keep only this many cells of each row, the largest.", whole(1))
    min: str | None = option(None, "Drop the cells below this value.", Kind("VALUE", exact_number))
    no_diagonal: bool = option(False, "Drop the cells whose row and column have the same label or index.")
    case_sensitive: bool = option(False, "Go on though most labels would match but for their letter case.")
    format: str | None = option(
        None,
        "triples, matrix or a graph's format; or two, as in matrix,triples.",
        Kind("FORMAT", factor_formats),
    )
    pattern: str | None = option(
        None, "Any other kind of line, such as '{row} {column} {value}'.", ENTRY_PATTERN
    )
    output_format: str | None = option(
        None,
        "Default: by an ending; else triples for triples and graphs; else cells in HDFS, or grid.",
        choice("grid", "cells", "triples", "mtx", "parquet"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.for_blocks and self.stages == "lines":
            raise InputError(
                f"{dashed(self.for_blocks[0])} is for the blocks stages; leave it out, or --stages lines"
            )
        if self.top and self.output_format in ("grid", "cells"):
            cause = f"--top lists each row's largest cells in order, which {self.output_format} cannot show"
            raise InputError(f"{cause}; give --output-format triples or mtx")

    @property
    def exponent(self) -> int:
        """How many factors the product has."""
        return 2

    @property
    def for_blocks(self) -> list[str]:
        """The names of the options that the user gave and that the `lines` stages do not have."""
        names = [name for name in ("top", "min", "no_diagonal", "normalize") if getattr(self, name)]
        return names if self.exponent == 2 else [*names, "power"]

    @property
    def formats(self) -> list[str | None]:
        """The left factor's --format, and the right one's."""
        if not self.format:
            return [None, None]
        left, _, right = self.format.partition(",")
        return [left, right or left]

    @property
    def is_by_position(self) -> bool:
        """True if grids are matched by position, whatever their labels are."""
        return "matrix" in (self.format or "")

    @property
    def for_lists(self) -> list[str]:
        """The names of the options that the user gave and that make sense only for a list, not for a grid."""
        candidates = "source", "target", "weight", "undirected", "reverse", "pages"
        names = [name for name in candidates if getattr(self, name) not in (None, False, NO_WEIGHTS)]
        has_format_of_list = any(format not in (None, *GRID_FORMATS) for format in self.formats)
        return [*names, "format"] if has_format_of_list else names


@dataclass(frozen=True)
class SquareOptions(ProductOptions):
    """Multiplying"""

    power: int = option(2, "Raise the matrix to this power, by repeated squaring.", whole(1, 1_000_000))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.power != 2 and (self.transpose or self.normalize == "cosine"):
            other = "--transpose" if self.transpose else "--normalize cosine"
            raise InputError(
                f"{other} treats the two factors differently, so it cannot go with --power {self.power}"
            )

    @property
    def exponent(self) -> int:
        return self.power
