"""How a graph's file is written: fixed once from its head, and passed to every task as one word."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from kitestream.formats.fields import SEPARATOR_HINT, is_number, split_loosely
from kitestream.mapreduce import InputError

FORMATS = {
    "links": "link lists",
    "edges": "an edge list",
    "adjacency": "adjacency lists",
    "matrix": "a dense matrix",
    "mtx": "Matrix Market",
}
SUFFIX = rb"(?:[ _.-]?(?:node|vertex|page|url|address|name|title))?(?:[ _.-]?id)?"
SOURCE = re.compile(
    rb":?(?:source|from|src|origin|start|linksource)%b|(?:node|id|vertex)[ _]?1" % SUFFIX, re.I
)
TARGET = re.compile(
    rb":?(?:target|to|dst|dest|destination|tgt|end|linktarget)%b|(?:node|id|vertex)[ _]?2" % SUFFIX, re.I
)
PAGE = re.compile(rb"page|node|source|title|url", re.I)
LINKS = re.compile(rb"(?:out[ _-]?)?links(?: to)?|targets|neighbou?rs", re.I)
# A URL-encoded name, such as %C3%85land, is no comment.
ENCODED_NAME = re.compile(rb"%(?:[C-F][0-9A-F]%[89AB][0-9A-F]|2[A-F]|2[0-9][A-Za-z%_])")
MOST_TITLE_LINES = 30


class Layout(NamedTuple):
    format: str
    separator: str = "space"
    guessed: bool = False  # Then a line that suggests another format stops the run.
    quotes: bool = False
    multiline: bool = False  # A quoted field may hold a line break, so one task reads the whole file.
    source: int = 0
    target: int = 1
    weight: int = -1  # For a matrix, any column means that its entries count.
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

    def __str__(self) -> str:
        given = self._asdict().items()
        changed = [(key, value) for key, value in given if value != self._field_defaults.get(key, value)]
        return "/".join(
            [self.format, *(key if value is True else f"{key}:{value}" for key, value in changed)]
        )

    @staticmethod
    def parse(text: str) -> Layout:
        format, *words = text.split("/")
        layout = Layout(format, separator="space")
        for key, _, value in (word.partition(":") for word in words):
            if format not in FORMATS or key not in Layout._field_defaults:
                raise InputError(f"--layout {text}: copy it from --dry-run, or leave it out")
            kind = type(Layout._field_defaults[key])
            changes = {key: value != "False" if kind is bool else kind(value)}
            layout = layout._replace(**changes)  # type: ignore[arg-type]
        return layout

    @property
    def columns(self) -> list[bytes]:
        return bytes.fromhex(self.header).split(b"\t") if self.header else []

    @property
    def needed(self) -> int:
        """The fewest fields that a link's line may have."""
        return max(self.source, self.target, self.weight) + 1

    @property
    def weighted(self) -> bool:
        return self.weight >= 0

    @property
    def counts_sources(self) -> bool:
        """Whether the guess holds only while no page starts two lines."""
        return self.guessed and self.format in ("links", "adjacency")

    def describe(self) -> str:
        words = [FORMATS[self.format]]
        if self.format not in ("mtx", "matrix"):
            words.append(f"{self.separator}-separated")
        if self.header:
            ends = (self.columns[column].decode(errors="replace") for column in (self.source, self.target))
            words.append("with a header ({!r} to {!r})".format(*ends))
        if self.weighted and self.dictionary:
            words.append("weights in NetworkX's dictionaries")
        elif self.weighted:
            words.append(
                f"weights in column {self.weight + 1}" if self.format == "edges" else "entries as weights"
            )
        if self.undirected or self.reverse:
            words.append("undirected" if self.undirected else "reversed")
        return ", ".join(words)


def is_comment(line: bytes) -> bool:
    line = line.lstrip()
    return line.startswith((b"#", b"%")) and not ENCODED_NAME.match(line)


def names_ends(first: bytes, second: bytes) -> bool:
    """Whether two fields are what a header calls the ends of a link."""
    return bool(SOURCE.fullmatch(first) and TARGET.fullmatch(second))


def find_ends(fields: list[bytes]) -> tuple[int, int] | None:
    """The columns of source and target, if these fields are a header with the usual names."""
    if len(fields) == 2 and PAGE.fullmatch(fields[0]) and LINKS.fullmatch(fields[1]):
        return 0, 1
    found = []
    for pattern, plain in (SOURCE, (b"source", b"from")), (TARGET, (b"target", b"destination", b"to")):
        columns = [at for at, field in enumerate(fields) if pattern.fullmatch(field)]
        # Gephi's Start and End are times, so the plainest name wins.
        found += sorted(columns, key=lambda at: fields[at].lower() not in plain)[:1]  # noqa: B023
    return (found[0], found[1]) if len(found) == 2 and not any(map(is_number, fields)) else None


def find_header(head: list[bytes], separator: str, names: list[bytes]) -> tuple[int, list[bytes]] | None:
    """The header's line number and lower-case fields. It holds all of `names`, or without any the usual ones.

    Only a title may stand above it: lines that have another number of fields, or gaps.
    """
    widths = set()
    rows = [(number, line) for number, line in enumerate(head, 1) if line.strip() and not is_comment(line)]
    for number, line in rows[:MOST_TITLE_LINES]:
        fields = [field.lower() for field in split_loosely(line, separator, True)]
        if set(names) <= set(fields) if names else find_ends(fields):
            return None if len(fields) in widths else (number, fields)
        if not SEPARATOR_HINT.fullmatch(line) and not (fields and fields[0].endswith(b":")):
            widths.add(len(fields) if all(fields[1:]) else 0)
    return None


def check_guess(name: str, layout: Layout, seen: Mapping[str, int], repeated: str) -> None:
    """Hold what the head suggested against the whole input, so that no order of lines is misread silently.

    `repeated` is a page that starts several lines, if there is one.
    """
    if repeated and layout.format == "adjacency":
        raise InputError(f"{repeats_in_adjacency(repeated)}", name)
    if repeated and seen["comma_lines"]:
        raise InputError(f"{repeats_with_commas(repeated)}", name)
    if layout.counts_sources and seen["lone_names"] and layout.format == "links" and not seen["comma_lines"]:
        raise InputError(f"{LONE_NAME}", name)
    if seen["tight_comments"] and seen["marked_names"]:
        raise InputError(
            "some pages' names start with # or %, and so do lines that could be links or comments; "
            "give --no-comments if they are links, or put a space after each comment's mark",
            name,
        )


LONE_NAME = (
    "a name stands alone on a line; for a page without links give --format links, or --format adjacency"
)


def repeats_with_commas(page: str) -> str:
    return (
        f"{page} starts several lines, and there are commas in the second column; "
        "give --format edges if they belong to names, or --format links if they separate links"
    )


def repeats_in_adjacency(page: str) -> str:
    return (
        f"{page} starts several lines, and lines differ in length; give --format adjacency, "
        "or for an edge list --weight COLUMN or --weight none"
    )
