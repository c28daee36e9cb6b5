"""The options of `square` and `multiply`."""

from __future__ import annotations

from dataclasses import dataclass

from kiterank.flags import Kind, choice, option
from kiterank.options.common import (
    NO_WEIGHTS,
    ReadingOptions,
    RunOptions,
)
from kiterank.values import (
    ENTRY_PATTERN,
    factor_formats,
)

GRID_FORMATS = ("matrix", "mtx")


@dataclass(frozen=True)
class ProductOptions(ReadingOptions, RunOptions):
    """Multiplying"""

    transpose: str | None = option(
        None, "Transpose the left factor, the right one, or both.", choice("a", "b", "ab")
    )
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
