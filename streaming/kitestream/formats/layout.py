"""How a file is written: fixed once from its head and the options, and passed to every task as one word."""

from __future__ import annotations

from typing import NamedTuple

from kitestream.formats.fields import QUOTE, SEPARATORS, mark_of
from kitestream.formats.pattern import compiled
from kitestream.formats.where import RowTest, as_tests, read_conditions
from kitestream.mapreduce import InputError, quoted

FORMATS = {
    "links": "link lists",
    "edges": "an edge list",
    "adjacency": "adjacency lists",
    "matrix": "a dense matrix",
    "mtx": "Matrix Market",
}
HIVE_NULL = rb"\N"
# These may mark a missing value, or be names: NA is Namibia.
LIKE_NULL = frozenset([b"NULL", b"null", b"None", b"NA", b"NaN", b"nan"])


class Layout(NamedTuple):
    """A work folder knows its steps by their commands, so what a field means and its place must stay."""

    format: str
    separator: str = "space"
    guessed: bool = False  # Then a line that suggests another format stops the run.
    quotes: bool = False  # Around fields; or with a pattern, around names as Python and JSON print them.
    multiline: bool = False  # A quoted field may hold a line break, so one task reads the whole file.
    source: int = 0
    target: int = 1
    weight: int = -1  # For a matrix or a pattern, any column means that its weights count.
    type: int = -1
    width: int = 0  # The most fields that a line may have; 0 for any number.
    header: str = ""  # Its lower-case fields, joined by tabs, in hexadecimal.
    numeric: bool = False  # The header was recognised only by the numbers below it.
    decimal_comma: bool = False  # Then a point in a weight may mark thousands.
    dictionary: bool = False  # NetworkX's attributes, `{'weight': 2}`, follow the two names.
    market: str = ""
    comments: bool = True
    undirected: bool = False
    reverse: bool = False
    pattern: str = ""  # In hexadecimal.
    apostrophes: bool = False  # They are the quotes.
    skip: int = 0  # Lines at the top of each file.
    headless: bool = False  # The user says that no line is a header.
    given: bool = False  # The user named a matrix's separator.
    # These two leave a check to the whole input.
    single: bool = False  # The head had one plain link a line, and later lines may have lists.
    first: str = ""  # The names on a doubtful first line, spelled as `header` is.
    null: str = ""  # The user's word for a missing value, in hexadecimal.
    no_null: bool = False
    bare_null: bool = False  # Names are in quotes, so that NA without them is missing, as in R.
    backslash: bool = False  # It escapes a quote, and itself inside quotes, as in Spark.
    pointed: bool = False  # Targets end in .0, as pandas writes ids that have a missing one among them.
    where: str = ""
    table: str = (
        ""  # Parquet or ORC, whose chosen columns come as text: those of `header`, without that line.
    )
    numbers: bool = False  # The weights are a matrix's values: of any sign, and integers stay exact.
    no_self_links: bool = False
    # These hold what the head showed against the whole input: see sniff/whole_input.py.
    checked: bool = False  # A later line that looks like another header stops the run.
    numbered: bool = False  # Pages are whole numbers, so `2.0` is the page 2, and other names are reported.
    look: str = ""  # What the first lines of each file must look like: see first_lines.py.
    direction: str = ""  # What a KONECT header in any of the files must say.

    def __str__(self) -> str:
        given = self._asdict().items()
        changed = [(key, value) for key, value in given if value != self._field_defaults.get(key, value)]
        words = (key if value is True else f"{key}:{value}" for key, value in changed)
        return "/".join([self.format, *words])

    @staticmethod
    def parse(text: str) -> Layout:
        format, *words = text.split("/")
        layout = Layout(format)
        for key, _, value in (word.partition(":") for word in words):
            if format not in FORMATS or key not in Layout._field_defaults:
                raise InputError(f"--layout {text}: copy it from --dry-run, or leave it out")
            kind = type(Layout._field_defaults[key])
            changes = {key: value != "False" if kind is bool else kind(value)}
            layout = layout._replace(**changes)  # type: ignore[arg-type]
        return layout

    def under(self, header: list[bytes]) -> Layout:
        return self._replace(header=b"\t".join(header).lower().hex())

    @property
    def columns(self) -> list[bytes]:
        return bytes.fromhex(self.header).split(b"\t") if self.header else []

    @property
    def first_names(self) -> set[bytes]:
        return set(bytes.fromhex(self.first).split(b"\t")) if self.first else set()

    @property
    def template(self) -> bytes:
        return bytes.fromhex(self.pattern)

    @property
    def quote(self) -> bytes:
        return b"'" if self.apostrophes else QUOTE if self.quotes else b""

    @property
    def nulls(self) -> set[bytes]:
        return set() if self.no_null else {HIVE_NULL, bytes.fromhex(self.null) or HIVE_NULL}

    @property
    def doubtful_words(self) -> frozenset[bytes]:
        """Those that are names only if both ends of links have them."""
        is_settled = self.null or self.no_null or self.bare_null or self.pattern and not self.guessed
        return frozenset() if is_settled else LIKE_NULL

    @property
    def tests(self) -> list[RowTest]:
        return as_tests(read_conditions(self.where))

    @property
    def between(self) -> str:
        """The separator, as a message calls it."""
        return self.separator if self.separator in SEPARATORS else quoted(mark_of(self.separator))

    @property
    def needed(self) -> int:
        """The fewest fields that a link's line may have."""
        return max(self.source, self.target, self.weight) + 1

    @property
    def is_list(self) -> bool:
        """Whether each line names the pages, or the row and columns, that it is about."""
        return self.format not in ("matrix", "mtx")

    @property
    def is_vector(self) -> bool:
        """Its lines have an index and a value."""
        return self.source == self.target

    @property
    def weighted(self) -> bool:
        return self.weight >= 0

    @property
    def reads_float_ids(self) -> bool:
        """Whether the name `2.0` is the page 2."""
        return self.pointed or self.numbered

    @property
    def counts_sources(self) -> bool:
        """Whether the guess holds only while no page starts two lines."""
        return self.guessed and self.format in ("links", "adjacency") and not self.pattern

    @property
    def as_option(self) -> str:
        """The option that asks for this layout, so that it is no guess."""
        return f"--pattern {compiled(self.template).shown}" if self.pattern else f"--format {self.format}"

    def describe(self) -> str:
        if self.format in ("mtx", "matrix"):
            words, weights = [FORMATS[self.format]], "entries as weights"
        elif self.table:
            words, weights = [self.table], f"weights in {quoted(self.columns[self.weight])}"
        elif self.pattern:
            words, weights = [f"lines of {self.template.decode(errors='replace')}"], "with weights"
        else:
            words = [FORMATS[self.format], f"{self.between}-separated"]
            place = "NetworkX's dictionaries" if self.dictionary else f"column {self.weight + 1}"
            weights = f"weights in {place}"
        if self.header:
            ends = [quoted(name) for at in (self.source, self.target) for name in self.columns[at : at + 1]]
            words.append(" to ".join(ends) if self.table else f"with a header ({' to '.join(ends)})")
        if self.weighted:
            words.append(weights)
        if self.undirected or self.reverse:
            words.append("undirected" if self.undirected else "reversed")
        return ", ".join(words)
