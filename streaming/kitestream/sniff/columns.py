"""Choosing which columns of a table hold what: by the user's options, by a header's names, or by their order."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from kitestream.formats.layout import Columns
from kitestream.formats.ranks import GROUP_COLUMNS
from kitestream.formats.where import Condition
from kitestream.mapreduce import InputError
from kitestream.sniff.choices import Choices
from kitestream.sniff.column_names import (
    ROW_NUMBER,
    VALUE,
    WEIGHT_NAMES,
    find_ends,
    find_indices,
    find_user_and_item,
    without_table_name,
)


class ColumnChooser:
    def __init__(self, file: str, header: Sequence[bytes], choices: Choices, is_text: bool = True) -> None:
        """`header` is in lower case, and empty if there is none. `is_text` is False for Parquet and ORC."""
        self.file, self.header, self.choices, self.is_text = file, list(header), choices, is_text
        self.names = without_table_name(header)
        self.listed = ", ".join(field.decode(errors="replace") for field in header)
        # The conditions of --where, with the numbers of their columns.
        self.where: tuple[Condition, ...] = tuple(
            condition._replace(column=str(self.find("where", condition.column) + 1))
            for condition in choices.where
        )
        self.tested = {int(condition.column) - 1 for condition in self.where}

    def find(self, option: str, column: str) -> int:
        """Return the place, from 0, of a column that the user gave to an option by its name or its number."""
        if column.isdecimal() and int(column) > 0 and (not self.header or int(column) <= len(self.header)):
            return int(column) - 1
        for names in self.header, self.names:
            if column.encode().lower() in names:
                return names.index(column.encode().lower())
        known = (
            f"its columns are {self.listed}" if self.header else "no header names it; give a number from 1"
        )
        raise InputError(f"--{option} {column}: no such column; {known}", self.file)

    def choose(self, width: int = 0) -> Columns:
        choices, names = self.choices, self.names
        named_ends = find_ends(names) or (find_indices(names) if choices.matrix_values else None)
        named_weight = next((column for column, name in enumerate(names) if name in WEIGHT_NAMES), None)
        weight = named_weight
        if choices.weight:
            weight = None if choices.weight == "none" else self.find("weight", choices.weight)
        elif choices.matrix_values and named_weight is None:
            weight = self.column_of_values(named_ends)
        link_type = names.index(b"type") if b"type" in names else None
        source, target = self.with_chosen_ends(
            *(named_ends or self.first_ends({named_weight, weight, link_type}))
        )
        if len({source, target, weight}) < 3:
            raise InputError("--source, --target and --weight must be different columns", self.file)
        link_type = None if link_type in (source, target) else link_type
        return Columns(source, target, weight, link_type, width, self.where, choices.matrix_values)

    def first_ends(self, taken: set[int | None]) -> tuple[int, int]:
        """Return the first two columns that have no other use, if it is safe to take them for a link's ends."""
        if not self.header:
            return 0, 1
        choices = self.choices
        free = [column for column, name in enumerate(self.names) if name and column not in taken]
        free = free[:2] + [column for column in free[2:] if column not in self.tested]
        sides = find_user_and_item(self.names)
        may_be_others = ROW_NUMBER.fullmatch(self.names[0]) or sides and set(sides) != {0, 1}
        come_before_the_weight = choices.weight and free[:2] == [0, 1] and not may_be_others
        if not (len(free) == 2 or come_before_the_weight or choices.source and choices.target):
            advice = "Give --source and --target" + (", or --skip if that is a title" if self.is_text else "")
            if sides:
                user, item = (shlex.quote(self.names[column].decode()) for column in sides)
                two_sides = "" if choices.matrix_values else "--bipartite "
                advice = f"For ratings, give {two_sides}--source {user} --target {item}"
                advice += "" if choices.weight else ", and --weight for any column of values"
            raise InputError(f"which of {self.listed} hold a link's ends? {advice}", self.file)
        source, target, *_ = [*free, 0, 1]
        return source, target

    def with_chosen_ends(self, source: int, target: int) -> tuple[int, int]:
        """Apply --source and --target. If one takes the other's column, the two change places."""
        if self.choices.source:
            chosen = self.find("source", self.choices.source)
            source, target = chosen, source if chosen == target else target
        if self.choices.target:
            chosen = self.find("target", self.choices.target)
            if chosen == source and not self.choices.source:
                source = target
            target = chosen
        return source, target

    def column_of_values(self, named_ends: tuple[int, int] | None) -> int | None:
        """Return the column of a matrix's values. Without one, each row counts as 1."""
        if tuple(self.names) == GROUP_COLUMNS:
            return GROUP_COLUMNS.index(b"rank")
        options = ("source", self.choices.source), ("target", self.choices.target)
        chosen_ends = [self.find(option, column) for option, column in options if column]
        named = [column for column, name in enumerate(self.names) if name and column not in self.tested]
        ends = list(dict.fromkeys([*chosen_ends, *(named_ends or named)]))[:2]
        spare = [column for column in named if column not in ends]
        if values := [column for column in spare if VALUE.fullmatch(self.names[column])]:
            return values[-1]
        if len(spare) != 1 or named_ends:
            return None
        if chosen_ends:
            name = self.names[spare[0]].decode(errors="replace")
            advice = f"give --weight {shlex.quote(name)} if so, or --weight none to count the rows"
            raise InputError(f"the column {name} may hold the matrix's values; {advice}", self.file)
        return spare[0]
