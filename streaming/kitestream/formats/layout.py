"""How a graph or a matrix is read. The Master settles that once, and passes it to each task as `--layout`."""

from __future__ import annotations

from typing import Any, NamedTuple

from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import APOSTROPHE, QUOTE, SEPARATORS, field_at, separator_name
from kitestream.formats.market import Market
from kitestream.formats.option_text import Spelling, by_name, read_settings, write_settings
from kitestream.formats.pattern import compiled
from kitestream.formats.where import Condition, read_conditions, write_conditions
from kitestream.mapreduce import InputError, quoted

FORMATS = {
    "links": "link lists",
    "edges": "an edge list",
    "adjacency": "adjacency lists",
    "matrix": "a dense matrix",
    "mtx": "Matrix Market",
}
# A matrix, a pattern and NetworkX's dictionaries have no columns of their own. Their weights count as the third.
THIRD = 2


class Columns(NamedTuple):
    """Which columns mean what, counted from 0."""

    source: int = 0
    target: int = 1
    weight: int | None = None
    type: int | None = None  # Gephi's Type of a link, or the tag that says which matrix an entry belongs to.
    width: int = 0  # The most fields that a line may have; 0 for any number.
    where: tuple[Condition, ...] = ()  # Only rows that meet these are read.
    matrix_values: bool = False  # The weights are a matrix's values: of any sign, and integers stay exact.

    @property
    def fewest_fields(self) -> int:
        """How many fields the line of a link must have."""
        return max(self.source, self.target, self.weight or 0) + 1

    @property
    def has_ends_first(self) -> bool:
        return {self.source, self.target} == {0, 1}


class LinkChanges(NamedTuple):
    """What is done to the links once they are read."""

    undirected: bool = False
    reverse: bool = False
    drop_self_links: bool = False
    # For a bipartite graph: what is put before the name of each source, and of each target. This is done first.
    prefixes: tuple[bytes, ...] = ()


def prefixes_for(source_column: bytes = b"", target_column: bytes = b"") -> tuple[bytes, bytes]:
    """Return the prefixes of a bipartite graph whose ends stand in columns of these names, if they have any."""
    names = [b" ".join(name.split()) for name in (source_column, target_column)]
    # With the columns `a` and `a:b`, the page `a:b:c` could be on either side.
    if not all(names) or names[0] == names[1] or any(b":" in name for name in names):
        return b"source:", b"target:"
    return names[0] + b":", names[1] + b":"


COLUMN_FROM_1 = Spelling(lambda column: str(column + 1), lambda text: int(text) - 1)
SPELLINGS = {
    **dict.fromkeys(["source", "target", "weight", "type"], COLUMN_FROM_1),
    "separator": by_name(SEPARATORS),
    "quote": by_name({"double": QUOTE, "single": APOSTROPHE}),
    "where": Spelling(write_conditions, read_conditions),
    "market": Spelling(str, Market.parse),
}
DEFAULTS = {**Dialect()._asdict(), **Columns()._asdict(), **LinkChanges()._asdict(), "market": None}


class Layout(NamedTuple):
    format: str  # One of FORMATS.
    dialect: Dialect = Dialect()
    columns: Columns = Columns()
    changes: LinkChanges = LinkChanges()
    market: Market | None = (
        None  # The header of Matrix Market, which only the first split can read for itself.
    )

    def with_dialect(self, **fields: Any) -> Layout:
        return self._replace(dialect=self.dialect._replace(**fields))

    def with_columns(self, **fields: Any) -> Layout:
        return self._replace(columns=self.columns._replace(**fields))

    def __str__(self) -> str:
        """Return the text of `--layout`, such as `edges/header:from,to,weight/separator:comma/weight:3`."""
        values = {**self.dialect._asdict(), **self.columns._asdict(), **self.changes._asdict()}
        return "/".join([self.format, *write_settings(values | {"market": self.market}, DEFAULTS, SPELLINGS)])

    @staticmethod
    def parse(text: str) -> Layout:
        format, *parts = text.split("/")
        try:
            if format not in FORMATS:
                raise ValueError(f"no format is called {format}")
            values = read_settings(parts, DEFAULTS, SPELLINGS)
        except ValueError as cause:
            raise InputError(f"--layout {text}: {cause}; copy it from --dry-run, or leave it out") from None
        return Layout(
            format,
            Dialect(*(values[name] for name in Dialect._fields)),
            Columns(*(values[name] for name in Columns._fields)),
            LinkChanges(*(values[name] for name in LinkChanges._fields)),
            values["market"],
        )

    @property
    def is_list(self) -> bool:
        """True if each line names the pages, or the row and column, that it is about."""
        return self.format not in ("matrix", "mtx")

    @property
    def is_vector(self) -> bool:
        """True if each line has an index and a value."""
        return self.columns.source == self.columns.target

    @property
    def weighted(self) -> bool:
        return self.columns.weight is not None

    @property
    def as_option(self) -> str:
        """The option that asks for this layout, so that it is no guess."""
        pattern = self.dialect.pattern
        return f"--pattern {compiled(pattern).shown}" if pattern else f"--format {self.format}"

    def describe(self) -> str:
        """Return the layout in words, for the user to check."""
        dialect, columns = self.dialect, self.columns
        if dialect.table:
            words = [dialect.table]
        elif dialect.pattern:
            words = [f"lines of {dialect.pattern.decode(errors='replace')}"]
        elif self.is_list:
            words = [FORMATS[self.format], f"{separator_name(dialect.separator)}-separated"]
        else:
            words = [FORMATS[self.format]]
        if dialect.header:
            ends = [column for column in (columns.source, columns.target) if column < len(dialect.header)]
            names = " to ".join(quoted(dialect.header[column]) for column in ends)
            words.append(names if dialect.table else f"with a header ({names})")
        if columns.weight is not None:
            words.append(self.describe_weights(columns.weight))
        if self.changes.prefixes:
            words.append("bipartite")
        elif self.changes.undirected or self.changes.reverse:
            words.append("undirected" if self.changes.undirected else "reversed")
        return ", ".join(words)

    def describe_weights(self, column: int) -> str:
        if not self.is_list:
            return "entries as weights"
        if self.dialect.table:
            return f"weights in {quoted(field_at(self.dialect.header, column))}"
        if self.dialect.pattern:
            return "with weights"
        if self.dialect.networkx_attributes:
            return "weights in NetworkX's dictionaries"
        return f"weights in column {column + 1}"
