"""Reading a result as triples. They have no shape of their own, so each is read beside the other side."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from kiterank.results.reader import Digested
from kiterank.results.result import Result, cell, place
from kiterank.results.stored import Stored
from kiterank.sniff.ranking import CHUNK, is_blank
from kitestream.formats.choices import Choices
from kitestream.formats.fields import read_number
from kitestream.formats.header import is_spaced_remark
from kitestream.formats.market import find_market
from kitestream.formats.matrix import Number, index_of
from kitestream.formats.rows import RowReader
from kitestream.formats.sniff.head import Head
from kitestream.formats.sniff.triples import Triples, find_triples
from kitestream.formats.source import BadLine, Source
from kitestream.mapreduce import InputError

Block = tuple[list[int], list[Number], list[bytes]]


class Numbering:
    """Gives the rows, or the columns, of both sides their places from 1."""

    def __init__(self, base: int | None, grid_labels: Result | None = None) -> None:
        """Without a `base`, keys are labels, perhaps those that a grid has."""
        self.base, self.last = base, 0
        self.places = (
            {code: max(place(key)) for key, code in grid_labels.table.items()} if grid_labels else {}
        )
        self.labels: dict[int, bytes] = {}

    def place(self, key: bytes) -> int:
        if self.base is None:
            found = self.places.setdefault(hash(key), len(self.places) + 1)
            self.labels[found] = key
        elif (index := index_of(key)) >= 0:
            found = index + 1 - self.base
        else:
            raise BadLine("expected whole numbers for row and column, as on the first lines")
        self.last = max(self.last, found)
        return found

    def places_of(self, keys: list[bytes]) -> Iterator[int]:
        return map({key: self.place(key) for key in dict.fromkeys(keys)}.__getitem__, keys)

    def name(self, place: int) -> str:
        if self.base is None:
            return self.labels.get(place, b"%d" % place).decode(errors="backslashreplace")
        return str(place - 1 + self.base)


class Listing:
    """A result whose first lines can be triples, or a vector's."""

    def __init__(self, stored: Stored, triples: Triples) -> None:
        self.stored, self.triples = stored, triples

    @staticmethod
    def find(stored: Stored, choices: Choices) -> Listing | None:
        for part in stored.parts:
            with part.open() as stream:
                source = Source(stream, part.path)
                source.skip(choices.skip)
                if not is_blank(source):
                    head = Head(part.path, *source.head(), choices._replace(no_null=True))
                    found = (
                        None if find_market(head.lines, part.path) else find_triples(head, is_lenient=True)
                    )
                    return found and Listing(stored, found)
        return None

    def in_bulk(self, text: RowReader, chunk: bytes, rows: Numbering, columns: Numbering) -> Block | None:
        """A chunk's cells, values and the text of those, if every line is a plain entry."""
        layout = text.layout
        is_plain = not (layout.pattern or layout.is_vector or self.triples.has_tags or b"#" in chunk)
        if not is_plain or b"\n%" in b"\n" + chunk or not (fields := text.columns(chunk)):
            return None
        with suppress(BadLine):
            values = [read_number(number, layout.separator) for number in fields[layout.weight]]
            keys = list(
                map(cell, rows.places_of(fields[layout.source]), columns.places_of(fields[layout.target]))
            )
            return keys, values, [number.replace(b",", b".") for number in fields[layout.weight]]
        return None

    def read(self, budget: int, rows: Numbering, columns: Numbering) -> Result:
        result, layout = Result(self.stored.path, budget), self.triples.layout
        result.format, result.is_matrix, result.axes = "triples", True, (rows, columns)
        tags: dict[int, bytes] = {}

        def entry(fields: list[bytes], _line: bytes) -> tuple[int, Number, bytes]:
            if text.pattern:
                row, column, value = (
                    fields[text.pattern.fields.index(it)] for it in ("row", "column", "value")
                )
            elif len(fields) == layout.width:
                row, column, value = fields[layout.source], fields[layout.target], fields[layout.weight]
            else:
                raise BadLine(f"expected {layout.width} {layout.between}-separated fields")
            if self.triples.has_tags and tags.setdefault(0, fields[layout.type]) != fields[layout.type]:
                raise BadLine("its tag is not the first line's")
            number = read_number(value, layout.separator)
            key = cell(rows.place(row), 1 if layout.is_vector else columns.place(column))
            return key, number, value.replace(b",", b".")

        for part in self.stored.parts:
            with part.open() as stream:
                source = Source(Digested(stream, result), part.path, max_bad_lines=sys.maxsize, size=CHUNK)
                text = RowReader(source, layout)
                text.is_comment = is_spaced_remark
                for chunk in text.chunks():
                    if found := self.in_bulk(text, chunk, rows, columns):
                        source.line += len(found[0])
                        result.add(*found)
                    elif entries := list(text.read(chunk, entry)):
                        keys, values, numbers = map(list, zip(*entries))
                        result.add(keys, values, numbers)
                result.bad_lines += source.bad_lines
                result.complaints += source.skipped
        return result


def read_both(actual: Listing, reference: Listing, budget: int) -> tuple[Result, Result]:
    worded = zip(actual.triples.has_words, reference.triples.has_words)
    rows, columns = (Numbering(None if any(words) else 0) for words in worded)
    theirs, ours = (side.read(budget, rows, columns) for side in (reference, actual))
    ours.shape = theirs.shape = rows.last, max(columns.last, 1)
    if actual.triples.size != reference.triples.size and actual.triples.size and reference.triples.size:
        ours.shape, theirs.shape = actual.triples.size, reference.triples.size
    return ours, theirs


def read_beside(listing: Listing, grid: Result, budget: int) -> Iterator[Result]:
    """In the grid's shape, under each base that its indices allow."""
    labels = [grid.beside.get(f"{side} labels") for side in ("row", "column")]
    if any(words and not given for words, given in zip(listing.triples.has_words, labels)):
        raise InputError(f"it has labels, and {grid.path} has none to match them with", listing.stored.path)
    for base in (1,) if all(listing.triples.has_words) else (1, 0):
        rows, columns = (
            Numbering(None, given) if words else Numbering(base)
            for words, given in zip(listing.triples.has_words, labels)
        )
        result = listing.read(budget, rows, columns)
        result.shape = listing.triples.size or grid.shape
        result.fits = all(map(grid.holds, chain.from_iterable(keys for keys, _ in result.table)))
        if not all(listing.triples.has_words):
            result.remarks.append(f"triples, counted from {base}")
        yield result
