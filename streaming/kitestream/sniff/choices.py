"""What the user's options say about an input. Nothing that they say is guessed."""

from __future__ import annotations

from typing import NamedTuple

from kitestream.formats.where import Condition


class Choices(NamedTuple):
    """The reading options. A column is a header's name, or a number from 1."""

    format: str | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None  # A column, or "none".
    comments: bool = True
    pattern: bytes = b""
    separator: bytes = b""
    header: bool | None = None  # True for --header, and False for --no-header.
    skip: int = 0
    max_bad_lines: int = 0
    null: bytes = b""
    no_null: bool = False
    where: tuple[Condition, ...] = ()
    has_pages: bool = False  # A file lists the pages by their ids.
    bipartite: bool = False  # Sources and targets are different things, so a matrix may have any shape.
    matrix_values: bool = False  # The input is a factor of a product, so its weights are values.
    ignores_weights: bool = False  # Weights that turn up do not count, as with the library's `weight=None`.

    @property
    def for_known_columns(self) -> Choices:
        """The same choices for a table or a frame, where ignoring the weights is just `--weight none`."""
        return self._replace(weight="none") if self.ignores_weights else self

    @property
    def columns(self) -> list[str]:
        """All the columns that the options mention."""
        chosen = self.source, self.target, None if self.weight == "none" else self.weight
        return [*filter(None, chosen), *(condition.column for condition in self.where)]

    @property
    def column_names(self) -> set[bytes]:
        """The columns that the options mention by name, in lower case. A header must have these."""
        return {column.encode().lower() for column in self.columns if not column.isdecimal()}

    @property
    def says_edge_list(self) -> bool:
        return self.format in ("edges", "csv")

    @property
    def says_lists(self) -> bool:
        return self.format in ("links", "adjacency")
