"""Keeping rows by their columns' values: --where."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

RowTest = tuple[int, bool, set[bytes]]  # A row is kept if this column has, or has not, one of these values.


class Condition(NamedTuple):
    column: str  # A header's name, a partition's key, or a number from 1.
    equal: bool
    value: bytes

    def __str__(self) -> str:
        return f"{self.column}{'=' if self.equal else '!='}{self.value.decode(errors='replace')}"

    @staticmethod
    def parse(text: str) -> Condition:
        if not (found := re.fullmatch(r"(.*?\S)\s*(!=|==?)(.*)", text, re.S)):
            raise ValueError("expected COLUMN=VALUE or COLUMN!=VALUE")
        return Condition(
            found[1].strip(), found[2] != "!=", found[3].strip().encode(errors="surrogateescape")
        )


def by_column(conditions: Iterable[Condition]) -> dict[tuple[str, bool], set[bytes]]:
    """For a column and True, the values of which it must have one; with False, those that it may not have."""
    values: dict[tuple[str, bool], set[bytes]] = {}
    for column, equal, value in conditions:
        # Every program spells these two its own way.
        is_truth = value.lower() in (b"true", b"false")
        spellings = [value.lower(), value.upper(), value.title()] if is_truth else [value]
        values.setdefault((column.lower(), equal), set()).update(spellings)
    return values


def as_tests(conditions: Iterable[Condition]) -> list[RowTest]:
    """For conditions whose columns are numbers."""
    return [(int(column) - 1, equal, values) for (column, equal), values in by_column(conditions).items()]


def spell_conditions(conditions: Iterable[Condition]) -> str:
    """As part of a layout's one word. Their columns are numbers."""
    return ",".join(
        f"{column}.{'is' if equal else 'not'}.{value.hex()}" for column, equal, value in conditions
    )


def read_conditions(text: str) -> list[Condition]:
    parts = (condition.split(".") for condition in text.split(",") if condition)
    return [Condition(column, kind == "is", bytes.fromhex(value)) for column, kind, value in parts]
