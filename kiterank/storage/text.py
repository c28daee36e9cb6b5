"""Any file as text, on the Master: an archive unpacked, other encodings as UTF-8, a table under a header."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase, BufferedReader
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, cast

from kiterank.extras import require
from kiterank.storage.base import File
from kiterank.storage.files import file_system, on_this_machine
from kitestream.formats.archives import EXPANSION, ONLY_HADOOP, compression, table_format, unpacked
from kitestream.formats.table_query import TableQuery
from kitestream.mapreduce import InputError
from kitestream.runtime.splits import CHUNK

if TYPE_CHECKING:
    from kitestream.arrays.tables import TableFile

# The programs `lz4` and `snzip` frame their blocks otherwise than Hadoop does.
OTHER_FRAMES = (b"\x04\x22\x4d\x18", b"\xff\x06\x00\x00sNaPpY")
HEAD_ROWS = 1000
codecs.register_error("kiterank-mark", lambda error: ("\udcff", error.end))


class TableText(BufferedIOBase):
    """Reads some rows at a time, whatever size is asked for."""

    def __init__(self, table: TableFile) -> None:
        self.table, columns = table, table.flat_columns
        rows = (batch.text() for batch in table.batches(columns, range(table.groups)))
        self.chunks = chain([b"\t".join(columns) + b"\n"], rows)

    def read(self, size: int | None = -1) -> bytes:
        return next(self.chunks, b"")


@contextmanager
def open_table(file: File, name: str) -> Iterator[TableFile]:
    require("parquet")
    from kitestream.arrays.tables import TableFile

    with file_system(file.path).seekable(file) as stream:
        yield TableFile(stream, name)


@contextmanager
def open_file(file: File, name: str = "") -> Iterator[BufferedIOBase]:
    """`name` is the user's for it, if this is a copy."""
    system, name = file_system(file.path), name or file.path
    with system.seekable(file) if compression(file.path) == ".zip" else system.open(file.path) as stream:
        if not table_format(cast(BufferedReader, stream).peek(256)):
            with unpacked(stream, name if compression(file.path) else file.path) as text:
                yield text
            return
    with open_table(file, name) as table:
        yield TableText(table)


def read_through(file: File) -> None:
    """Unpack a whole archive, only to raise an error if it is damaged."""
    with open_file(file) as text:
        while text.read(CHUNK):
            pass


def expansion(file: File) -> float:
    """How many times larger an archive's text is, by unpacking its start."""
    system, ending = file_system(file.path), compression(file.path)
    if not ending or ending in ONLY_HADOOP or not file.size:
        return EXPANSION[ending]
    if ending == ".zip":
        from zipfile import ZipFile

        with system.seekable(file) as stream:
            return max(member.file_size for member in ZipFile(stream).infolist()) / file.size
    with system.open(file.path) as stream:
        packed, size = io.BytesIO(stream.read(CHUNK)), 0
    with suppress(InputError), unpacked(packed, file.path) as text:
        while size < 64 * CHUNK and (chunk := text.read(CHUNK // 8)):
            size += len(chunk)
    return size / packed.tell() or EXPANSION[ending]


@contextmanager
def open_by_hadoop(file: File) -> Iterator[BufferedIOBase]:
    from kitehdfs import dfs

    with file_system(file.path).open(file.path) as stream:
        if stream.read(16).startswith(OTHER_FRAMES):
            raise InputError(
                "Hadoop did not write this archive, and cannot read it; unpack it first", file.path
            )
    local = on_this_machine(file.path)
    with dfs.reading(f"file://{local}" if local else file.path, unpack=True) as text:
        yield text


class Sample:
    """What the Master knows of a table: one file's columns and first rows."""

    def __init__(self, table: TableFile, scale: float) -> None:
        """`scale` is how many times larger all the files are."""
        self.table = table
        self.rows: int = round(table.rows * scale)
        self.query: TableQuery | None = None  # What tasks read, once the columns are chosen.
        self.first: dict[bytes, Any] = {}  # The first rows of each column that can be read.
        try:
            self.read_first_rows(table.flat_columns)
        except InputError:
            # One column that pyarrow cannot read must not stop a run that has no use for it.
            for column in table.flat_columns:
                with suppress(InputError):
                    self.read_first_rows([column])

    def read_first_rows(self, columns: list[bytes]) -> None:
        """They are read before the columns are chosen, since in HDFS opening the file again would start a JVM."""
        for batch in islice(self.table.batches(columns, range(self.table.groups), rows=HEAD_ROWS), 1):
            self.first.update(zip(columns, batch.columns))

    def choose(self, query: TableQuery) -> list[bytes]:
        """The first lines, as tasks will see them. Those report any fault in the columns' values."""
        from kitestream.arrays.tables import Batch

        self.query = query
        for column in query.names:
            self.table.field(column)
        if not all(column in self.first for column in query.names):
            return []
        text = Batch([self.first[column] for column in query.names], self.table.name, 2).text()
        return [b"" if b"\r" in line else line for line in text.split(b"\n")[:-1]]


def recode(stream: BufferedIOBase, encoding: str, name: str) -> Iterator[bytes]:
    lines = 1
    # A lone surrogate marks what would not decode, and then will not encode: that finds its line.
    text = io.TextIOWrapper(stream, encoding, errors="kiterank-mark")  # type: ignore[type-var]
    try:
        while chunk := text.read(CHUNK):
            yield chunk.encode()
            lines += chunk.count("\n")
    except UnicodeError as error:
        lines += chunk[: error.start].count("\n") if isinstance(error, UnicodeEncodeError) else 0
        raise InputError(f"not {encoding} text; check --encoding", name, lines) from None
    finally:
        text.detach()
