"""Reading a ranking whose layout is known. ranks.py writes ours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile, zip_longest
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
    def unquoted(self) -> RankingLayout:
        """For a table's text, in which a quote is part of a name."""
        return self._replace(quoting="", text=self.text._replace(quotes=False))

    @property
    def other_columns(self) -> dict[int, bytes]:
        """The place and the name of each column that the header calls something else than page or rank."""
        used = self.text.source, self.text.target
        return {at: name for at, name in enumerate(self.text.columns) if name and at not in used}


class Columns(NamedTuple):
    """Some lines of a ranking."""

    pages: list[bytes]
    ranks: list[float]
    numbers: list[bytes]  # The ranks as they are written.
    fields: list[list[bytes]]  # All columns. In an iteration's records, the last is what follows each rank.


class RankingReader:
    def __init__(self, source: Source, layout: RankingLayout) -> None:
        self.source, self.layout = source, layout
        number = COMMA_NUMBER if layout.decimal_comma else POINT_NUMBER
        self.number = re.compile(number)
        above = takewhile(lambda line: line in layout.above or not line.strip(), source.head()[0])
        source.skip(len(list(above)))
        padded = b'"?(?:%b)"?[,;]*' % number if layout.quoting == "csv" else number
        # A page may start with #, and is only compared, so any bytes will do.
        self.text = RowReader(source, layout.text._replace(comments=False), padded)
        self.text.checks_text = False
        self.page, self.rank = layout.text.source, layout.text.target
        if pattern := self.text.pattern:
            self.page, self.rank = pattern.fields.index("page"), pattern.fields.index("rank")
        # A column without a name must be empty, or as the first hold the row numbers of pandas and R.
        names = enumerate(layout.text.columns)
        self.unnamed = [at for at, name in names if not name and at not in (self.page, self.rank)]

    def entries(self, chunk: bytes) -> Iterator[tuple[bytes, bytes, list[bytes]]]:
        """Each line's page, its rank, and all its fields."""
        return self.text.read(chunk, self.entry)

    def entry(self, fields: list[bytes], _line: bytes) -> tuple[bytes, bytes, list[bytes]]:
        layout = self.layout
        if self.text.pattern or max(self.page, self.rank) < len(fields) <= layout.text.width:
            page, rank = fields[self.page], fields[self.rank].strip(b'",;')
            hides = any(it and (at or not it.isdigit()) for at in self.unnamed for it in fields[at : at + 1])
            is_page = LITERAL.fullmatch(page) if layout.quoting == "python" else page
            if is_page and self.number.fullmatch(rank) and not hides:
                return self.unquote(page), rank.replace(b",", b"."), fields
        raise BadLine(f"not a page and its rank in the format {layout.format}")

    def unquote(self, page: bytes) -> bytes:
        if self.layout.quoting == "python":
            return unquote_literal(page)
        if self.layout.quoting and len(page) > 1 and page[:1] == page[-1:] == QUOTE:
            page = page[1:-1].replace(b'""', QUOTE)
        return unguard(page) if CSV_HEADER[:-1] in self.layout.above else page

    def in_bulk(self, chunk: bytes) -> Columns | None:
        layout = self.layout
        if layout.decimal_comma or self.unnamed not in ([], [0]) or not (found := self.text.columns(chunk)):
            return None
        pages, numbers = found[self.page], found[self.rank]
        are_pages = all(map(LITERAL.fullmatch, pages) if layout.quoting == "python" else pages)
        # Python would take 1_0 for a number.
        if not are_pages or b"_" in b"".join(numbers) or self.unnamed and not b"".join(found[0]).isdigit():
            return None
        with suppress(ValueError):
            if (layout.quoting or layout.above) and (QUOTE in chunk or b"'" in chunk):
                pages = list(map(self.unquote, pages))
            return Columns(pages, list(map(float, numbers)), numbers, found)
        return None

    def columns(self) -> Iterator[Columns]:
        for chunk in self.text.chunks():
            if columns := self.in_bulk(chunk):
                self.source.line += len(columns.pages)
            elif entries := list(self.entries(chunk)):
                pages, numbers, rows = map(list, zip(*entries))
                # A row may lack the empty fields at its end.
                fields = list(map(list, zip_longest(*rows, fillvalue=b"")))
                columns = Columns(pages, list(map(float, numbers)), numbers, fields)
            if columns:
                yield columns
