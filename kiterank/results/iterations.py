"""The `Data` folders of a program's work, and the records in one."""

from __future__ import annotations

import re
import sys
from collections.abc import Container, Iterator
from contextlib import nullcontext, suppress
from typing import NamedTuple

from kiterank.results.precision import Precision
from kiterank.results.reader import check_encoding
from kiterank.results.stored import Part, Stored
from kiterank.sniff.ranking import CHUNK, find_layout, is_blank
from kiterank.storage import files
from kiterank.storage.listing import visible
from kitestream.formats.choices import Choices
from kitestream.formats.ranking import RECORDS, RankingLayout, RankingReader
from kitestream.formats.source import Source
from kitestream.mapreduce import InputError

DATA = re.compile(r"(?i)data_?(\d{1,7})(?:\.txt)?")
# In a layout of a program's own, the page is what comes first, and the rank is the first real number after it.
KEY = re.compile(rb"""[\s({\["']*([^\t]*?)["']?\t(.*)|[\s({\["']*([^\s,;:|"']+)(.*)""", re.S)
REAL = re.compile(rb"(?<![\w.])-?(?:\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE][-+]\d+|nan|inf)(?![\w.])")
WHOLE_AT_AN_END = re.compile(rb"^\W*?(\d+)(?![\w.])"), re.compile(rb"(?<![\w.])(\d+)\W*$")


def find_folders(work: str, scratch: str) -> dict[int, Stored]:
    """By number, in order; none if this is no work folder. A file named so stands for a folder."""
    system = files.file_system(work)
    children = system.children(work)
    named = sorted((int(found[1]), it) for it in children if (found := DATA.fullmatch(it.name)))
    if not named or len(children) == 1 and files.plain_path(children[0].path) == files.plain_path(work):
        return {}
    if len(dict(named)) < len(named):
        raise InputError("two of its Data folders have the same number", work)
    inside, parts = system.children(*(it.path for _, it in named if it.is_folder)), {}
    for number, folder in named:
        within = [it for it in inside if it.path.rpartition("/")[0] == folder.path]
        parts[number] = folder.path, visible(folder.path, within) if folder.is_folder else [folder]
    copies = iter(files.fetch([file for _, some in parts.values() for file in some], scratch))
    return {
        number: Stored(path, [Part(it.path, next(copies)) for it in some])
        for number, (path, some) in parts.items()
    }


class Record(NamedTuple):
    page: bytes
    rank: bytes  # As it is written; empty for a line that is no record,
    links: bytes  # which then stands here.
    file: str
    line: int


def sources(stored: Stored) -> Iterator[Source]:
    for part in stored.parts:
        with part.open() as stream:
            check_encoding(source := Source(stream, part.path, max_bad_lines=sys.maxsize, size=CHUNK))
            if not is_blank(source):
                yield source


def known_layout(stored: Stored, choices: Choices) -> RankingLayout | None:
    """Where a head has only dead ends, later lines may have links; and no line above the records is a title."""
    layout = next((find_layout(source.head()[0], choices) for source in sources(stored)), None)
    if layout and layout.format == "tsv":
        return find_layout([b"a\t0.5\tb"], Choices())
    return layout._replace(above=()) if layout and not layout.text.header else layout


def read_known(source: Source, layout: RankingLayout) -> list[Record]:
    reader, has_links, records = RankingReader(source, layout), layout.format == RECORDS, []
    reader.text.on_skip = lambda line: records.append(Record(b"", b"", line, source.name, source.line))
    for chunk in reader.text.chunks():
        for page, rank, links in reader.entries(chunk):
            records.append(Record(page, rank, links if has_links else b"", source.name, source.line))
    return records


def read_loosely(source: Source) -> list[Record]:
    lines = (line for chunk in source.read_chunks() for line in source.lines(chunk) if line.strip())
    rows = [(line, KEY.fullmatch(line), source.line) for line in lines]
    rests = [key[2] or key[4] or b"" if key else b"" for _, key, _ in rows]
    reals = list(map(REAL.search, rests))
    # A rank may be whole by chance. It then stands at the end where the others do.
    are_last = 2 * sum(bool(re.search(rb"\w", it.string[: it.start()])) for it in reals if it) > sum(
        map(bool, reals)
    )
    records = []
    for (line, key, number), rest, real in zip(rows, rests, reals):
        whole = None if real else WHOLE_AT_AN_END[are_last].search(rest)
        first, end = real.span() if real else whole.span(1) if whole else (0, 0)
        if key and end and not line.startswith(b"\t"):
            records.append(
                Record(key[1] or key[3], rest[first:end], rest[:first] + rest[end:], source.name, number)
            )
        else:
            records.append(Record(b"", b"", line, source.name, number))
    return records


class Folder:
    def __init__(
        self, stored: Stored, choices: Choices, pages: Container[bytes], before: Folder | None
    ) -> None:
        """It is read in the way that finds the most of the graph's pages, trying that of the folder before first."""
        self.name, self.parts = stored.path.rstrip("/").rpartition("/")[2], len(stored.parts)
        self.layout: RankingLayout | None = None  # None for one of the program's own.
        lines: list[Record] = []
        most = -1

        def layouts() -> Iterator[RankingLayout | None]:
            yield from [before.layout] if before else []
            yield known_layout(stored, choices)
            yield from [] if choices.pattern else [None]

        for layout in layouts():
            with suppress(InputError) if layout and not choices.pattern else nullcontext():
                read = [
                    it
                    for part in sources(stored)
                    for it in (read_known(part, layout) if layout else read_loosely(part))
                ]
                if (found := len({record.page for record in read if record.page in pages})) > most:
                    self.layout, lines, most = layout, read, found
            if most == len(lines):
                break
        self.records = [record for record in lines if record.rank]
        self.bad_lines = [record for record in lines if not record.rank]
        self.precision = Precision()
        if numbers := [record.rank for record in self.records]:
            self.precision.add(numbers, list(map(float, numbers)))

    @property
    def is_input(self) -> bool:
        """Whether it is the graph without ranks: with names, or numbers of pages, in their place."""
        if len(self.records) < len(self.bad_lines):
            return True
        has_commas = self.layout and self.layout.decimal_comma and self.precision.most_digits < 10
        return (
            bool(self.precision.integers or has_commas) and len({record.rank for record in self.records}) > 1
        )
