"""Inputs that a mapper opens itself, since Hadoop cannot pour them in: tables, and archives without a codec.

Its standard input is then a list of pieces, one a line.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from io import BufferedIOBase, BytesIO
from typing import TYPE_CHECKING, NamedTuple

from kitestream.formats.archives import unpacked
from kitestream.formats.source import Source, fragments, without_invisibles
from kitestream.formats.table_query import TableQuery
from kitestream.runtime.ranges import BESIDE_A_TASK, open_remote, serving

if TYPE_CHECKING:
    from kitestream.arrays.tables import Batch


class FilePiece(NamedTuple):
    """Of a table, it stands for the same share of the row groups as its bytes are of the file."""

    name: str  # As the user knows the file.
    place: str  # Where the task finds it: an absolute path or a link of its own, or else a path of Hadoop's.
    start: int
    end: int
    size: int
    query: TableQuery | None  # What to read of a table.

    def __str__(self) -> str:
        return json.dumps(self)

    @staticmethod
    def parse(line: bytes) -> FilePiece:
        name, place, start, end, size, query = json.loads(line)
        return FilePiece(name, place, start, end, size, query and TableQuery(*query))


class TableSource(Source):
    """Its lines count rows, from the row group `start`. A reader takes them as text, or else as `batches`."""

    def __init__(self, opened: Iterable[tuple[FilePiece, BufferedIOBase]], max_bad_lines: int) -> None:
        super().__init__(BytesIO(), "", 0, max_bad_lines)
        self.batches = (batch for piece, stream in opened for batch in self.read_piece(piece, stream))
        self.chunks = (batch.text() for batch in self.batches)

    def read_piece(self, piece: FilePiece, stream: BufferedIOBase) -> Iterator[Batch]:
        from kitestream.arrays.tables import TableFile

        table = TableFile(stream, piece.name)
        groups = range(table.groups * piece.start // piece.size, table.groups * piece.end // piece.size)
        self.name, self.start, self.line = piece.name, groups.start, 0
        assert piece.query
        if groups and not groups.start:  # One piece of each file is enough.
            piece.query.check(table)
        self.tests = piece.query.tests_for(table) if groups else None
        return table.batches(piece.query.names, groups, named=2)


def open_pieces(pieces: Iterable[FilePiece]) -> Iterator[tuple[FilePiece, BufferedIOBase]]:
    with ExitStack() as stack:
        server = cache(lambda: stack.enter_context(serving(BESIDE_A_TASK)))
        for piece in pieces:
            is_remote = piece.place.find("/") > 0
            with (
                open_remote(server(), piece.place, piece.size)
                if is_remote
                else open(piece.place, "rb") as stream
            ):
                yield piece, stream


def archive_chunks(pieces: Iterable[FilePiece], size: int) -> Iterator[bytes]:
    for piece, stream in open_pieces(pieces):
        with unpacked(stream, piece.name) as text:
            yield from map(without_invisibles, fragments(text.read, size))


def source_of_list(max_bad_lines: int, size: int) -> Source:
    """A list has pieces of one table, or one archive."""
    pieces = [FilePiece.parse(line) for line in sys.stdin.buffer]
    if not pieces or pieces[0].query:
        return TableSource(open_pieces(pieces), max_bad_lines)
    source = Source(BytesIO(), pieces[0].name, 0, max_bad_lines)
    source.chunks = archive_chunks(pieces, size)
    return source
