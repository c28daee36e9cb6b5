"""What the user says of an input."""

from __future__ import annotations

from typing import NamedTuple


class Choices(NamedTuple):
    """The reading options. A column is a header's name, or a number from 1."""

    format: str | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    comments: bool = True
    pattern: bytes = b""
    separator: str | None = None
    header: bool | None = None
    skip: int = 0
    max_bad_lines: int = 0

    @property
    def columns(self) -> list[str]:
        return list(filter(None, [self.source, self.target, None if self.weight == "none" else self.weight]))

    @property
    def names(self) -> set[bytes]:
        return {column.encode().lower() for column in self.columns if not column.isdecimal()}
