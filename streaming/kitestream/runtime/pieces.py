"""Inputs that a mapper opens itself: tables, and archives for which Hadoop has no codec.

Hadoop Streaming passes only text lines to a mapper. So its standard input is a list of pieces, one on each line.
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
from kitestream.runtime.ranges import COMMAND_ON_WORKER, open_remote, serving

if TYPE_CHECKING:
    from kitestream.arrays.tables import Batch


class FilePiece(NamedTuple):
    """A range of a file's bytes. For a table, it stands for the same fraction of the row groups."""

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
    """A table's rows, as text in `chunks` or as columns in `batches`. Line numbers count from row group `start`."""

    def __init__(self, opened: Iterable[tuple[FilePiece, BufferedIOBase]], max_bad_lines: int | None) -> None:
        super().__init__(BytesIO(), "", 0, max_bad_lines)
        self.batches = (batch for piece, stream in opened for batch in self.read_piece(piece, stream))
        self.chunks = (batch.text() for batch in self.batches)

    def read_piece(self, piece: FilePiece, stream: BufferedIOBase) -> Iterator[Batch]:
        from kitestream.arrays.tables import TableFile

        table = TableFile(stream, piece.name)
        groups = range(table.groups * piece.start // piece.size, table.groups * piece.end // piece.size)
        self.name, self.start, self.line = piece.name, groups.start, 0
        assert piece.query
        if groups and not groups.start:  # Only a file's first piece checks its columns.
            piece.query.check(table)
        self.tests = piece.query.tests_for(table) if groups else None
        return table.batches(piece.query.names, groups, named=2)


def open_pieces(pieces: Iterable[FilePiece]) -> Iterator[tuple[FilePiece, BufferedIOBase]]:
    """Each piece with its open file. The JVM that reads HDFS starts when a piece first needs it."""
    with ExitStack() as stack:
        server = cache(lambda: stack.enter_context(serving(COMMAND_ON_WORKER)))
        for piece in pieces:
            place, is_remote = piece.place, piece.place.find("/") > 0
            with open_remote(server(), place, piece.size) if is_remote else open(place, "rb") as stream:
                yield piece, stream


def archive_chunks(pieces: Iterable[FilePiece], size: int) -> Iterator[bytes]:
    for piece, stream in open_pieces(pieces):
        with unpacked(stream, piece.name) as text:
            yield from map(without_invisibles, fragments(text.read, size))


def source_of_list(max_bad_lines: int | None, size: int) -> Source:
    """The source for the list on standard input, which has pieces of one table or has one archive."""
    pieces = [FilePiece.parse(line) for line in sys.stdin.buffer]
    if not pieces or pieces[0].query:
        return TableSource(open_pieces(pieces), max_bad_lines)
    source = Source(BytesIO(), pieces[0].name, 0, max_bad_lines)
    source.chunks = archive_chunks(pieces, size)
    return source
