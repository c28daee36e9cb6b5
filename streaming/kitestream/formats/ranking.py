"""Reading a ranking whose layout is known. ranks.py writes ours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from kitestream.formats.fields import LITERAL, QUOTE, unquote_literal
from kitestream.formats.layout import Layout
from kitestream.formats.pattern import COMMA_NUMBER, POINT_NUMBER
from kitestream.formats.ranks import CSV_HEADER, unguard
from kitestream.formats.rows import RowReader
from kitestream.formats.source import BadLine, Source

RECORDS = "iteration records"


class RankingLayout(NamedTuple):
    format: str
    text: Layout  # Without a pattern, its `source` is the pages' column and its `target` the ranks'.
    quoting: str = ""  # How a pattern's names are quoted: "python" or "csv".
    above: tuple[bytes, ...] = ()  # Titles and the header.
    decimal_comma: bool = False  # Java's %f follows the locale, and so do spreadsheets.

    @property
    def left_out(self) -> list[bytes]:
        """The columns that the header names as something else."""
        used = self.text.source, self.text.target
        return [name for at, name in enumerate(self.text.columns) if name and at not in used]


class Columns(NamedTuple):
    """Some lines of a ranking."""

    pages: list[bytes]
    ranks: list[float]
    numbers: list[bytes]  # The ranks as they are written.
    tails: list[bytes]  # What follows each rank, in an iteration's records.


class RankingReader:
    def __init__(self, source: Source, layout: RankingLayout) -> None:
        self.source, self.layout = source, layout
        number = COMMA_NUMBER if layout.decimal_comma else POINT_NUMBER
        self.number = re.compile(number)
        if layout.above:
            source.skip(
                len(list(takewhile(lambda line: line in layout.above or not line.strip(), source.head()[0])))
            )
        # A page may start with #, so nothing is a comment.
        padded = b'"?(?:%b)"?[,;]*' % number if layout.quoting == "csv" else number
        self.text = RowReader(source, layout.text._replace(comments=False), padded)
        fields = self.text.pattern.fields if self.text.pattern else []
        self.page, self.rank = (
            map(fields.index, ("page", "rank")) if fields else (layout.text.source, layout.text.target)
        )
        self.unnamed = [
            at for at, name in enumerate(layout.text.columns) if not name and at not in (self.page, self.rank)
        ]
        self.is_guarded = CSV_HEADER[:-1] in layout.above

    def entries(self, chunk: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
        """Each line's page, rank and tail."""
        return self.text.read(chunk, self.entry)

    def entry(self, fields: list[bytes], line: bytes) -> tuple[bytes, bytes, bytes]:
        layout = self.layout
        fits = self.text.pattern or max(self.page, self.rank) < len(fields) <= layout.text.width
        page, rank = (fields[self.page], fields[self.rank].strip(b'",;')) if fits else (b"", b"")
        # A column without a name is empty, or holds the row numbers of pandas and R.
        hides = any(
            field and (at or not field.isdigit()) for at in self.unnamed for field in fields[at : at + 1]
        )
        if (
            hides
            or not page
            or not self.number.fullmatch(rank)
            or layout.quoting == "python"
            and not LITERAL.fullmatch(page)
        ):
            raise BadLine(f"not a page and its rank in the format {layout.format}")
        return self.unquote(page), rank.replace(b",", b"."), fields[2] if layout.format == RECORDS else b""

    def unquote(self, page: bytes) -> bytes:
        if self.layout.quoting == "python":
            return unquote_literal(page)
        if self.layout.quoting and len(page) > 1 and page[:1] == page[-1:] == QUOTE:
            page = page[1:-1].replace(b'""', QUOTE)
        return unguard(page) if self.is_guarded else page

    def in_bulk(self, chunk: bytes) -> Columns | None:
        layout = self.layout
        found = not (
            layout.decimal_comma or layout.quoting == "python" or self.unnamed[-1:] > [0]
        ) and self.text.columns(chunk)
        if not found or not all(found[self.page]) or self.unnamed and not b"".join(found[0]).isdigit():
            return None
        pages, numbers = found[self.page], found[self.rank]
        if layout.quoting and (QUOTE in chunk or b"'" in chunk):
            pages = list(map(self.unquote, pages))
        with suppress(ValueError):
            if self.text.pattern or b"_" not in b"".join(numbers):  # Python would take 1_0 for a number.
                return Columns(
                    pages, list(map(float, numbers)), numbers, found[2] if layout.format == RECORDS else []
                )
        return None

    def columns(self) -> Iterator[Columns]:
        for chunk in self.text.chunks():
            if columns := self.in_bulk(chunk):
                self.source.line += len(columns.pages)
                yield columns
            elif entries := list(self.entries(chunk)):
                pages, numbers, tails = map(list, zip(*entries))
                yield Columns(
                    pages, list(map(float, numbers)), numbers, tails if self.layout.format == RECORDS else []
                )
