"""A user's input as the Master sees it: its files, its head, and the copies that tasks read in its place."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from io import BufferedIOBase
from typing import NamedTuple, Optional, Union

from kiterank.storage import files
from kiterank.storage.base import File
from kiterank.storage.copies import Origin, Piece, write_copy
from kiterank.storage.listing import list_partitions
from kiterank.storage.local_outputs import is_stream
from kiterank.storage.small_files import JoinedFiles, pieces_of, worth_joining
from kiterank.storage.snapshot import Snapshot
from kiterank.storage.text import (
    TableSample,
    TableText,
    expansion,
    lines_before_split,
    open_by_hadoop,
    open_file,
    open_table,
    recode,
)
from kitestream.formats.archives import ONLY_HADOOP, compression, plain_name
from kitestream.formats.comments import data_lines
from kitestream.formats.layout import Layout
from kitestream.formats.source import HEAD_BYTES, Source
from kitestream.mapreduce import InputError, KiterankError
from kitestream.runtime.pieces import FilePiece, TableSource
from kitestream.runtime.splits import CHUNK
from kitestream.sniff.choices import Choices

# Beyond this many bytes into a file, counting the lines before a bad line would take too long.
MAX_BYTES_TO_COUNT_LINES = 4 << 30
# The head is looked for in this many files, and then in the largest.
MAX_FILES_TO_SAMPLE = 10
BYTES_AFTER_HEAD = 4 << 20
UTF8_ENCODINGS = ("utf-8", "utf-8-sig", "ascii")
Labelling = tuple[Optional[list[bytes]], Optional[list[bytes]]]


class InMemory(NamedTuple):
    """An input that the library made from a program's objects. Nothing about its format is guessed."""

    name: str
    lines: Iterable[bytes]
    layout: Layout | None = None
    labels: Labelling = None, None  # The labels of a matrix's rows and of its columns.
    # The index of a matrix's first row and column. It is None for a graph, whose pages have only names.
    first_index: int | None = None


InputSpec = Union[str, InMemory]
NO_CHOICES = Choices()


class Input:
    """A file, a folder, a glob, or `-` for standard input. Tasks read only UTF-8 files, so other input is copied."""

    def __init__(
        self,
        path: InputSpec,
        encoding: str,
        scratch: str,
        whole_rows: bool = False,
        choices: Choices = NO_CHOICES,
        on_hadoop: bool = False,
    ) -> None:
        """List the input's files and read its head, which starts after the lines that `choices` skips.

        `whole_rows` keeps a long line complete in the head, which a matrix needs in order to count its columns.
        """
        self.is_object = isinstance(path, InMemory)
        self.choices = Choices(comments=False) if self.is_object else choices
        self.skip = self.choices.skip
        self.on_hadoop = on_hadoop
        self.table: TableSample | None = None
        self.whole_rows = whole_rows
        self.scratch = scratch
        self.layout: Layout | None = None
        self.labels: Labelling = None, None
        self.first_index: int | None = None
        self.converted_from = ""  # The format of a file that `replace_contents` has turned into lines.
        self.keys: dict[str, set[bytes]] = {}  # The values of each partition key.
        self.origins: dict[
            str, list[Origin]
        ] = {}  # For the path of each copy, the files that it was made from.
        # A function that skips the lines above a file's rows. Once it is set, small files can be joined.
        self.skip_preamble: Callable[[Source], object] | None = None
        self.joined: JoinedFiles | None = None
        # The path of an unchanged copy of an input that came through a pipe.
        self.pipe_copy: str | None = None
        originals: list[File] = []  # The user's own files, which other programs may change.
        if isinstance(path, InMemory):
            self.name = path.name
            self.layout, self.labels, self.first_index = path.layout, path.labels, path.first_index
            self.files = [self.copy("input", [(self.name, path.lines)])]
            encoding = "utf-8"
        elif path == "-" or is_stream(path):
            self.name = "standard input" if path == "-" else path
            self.files = [self.copy_pipe(path)]
            self.pipe_copy = self.files[0].path
        else:
            self.name = path
            self.files, self.keys = list_partitions(path, choices.where)
            originals = self.files
            row_conditions = tuple(
                condition for condition in choices.where if condition.column.lower() not in self.keys
            )
            self.choices = choices._replace(where=row_conditions)
        with ThreadPoolExecutor(1) as pool:  # In HDFS, the snapshot and the head each wait for a JVM.
            snapshot = pool.submit(Snapshot, originals)
            if encoding not in UTF8_ENCODINGS:
                snapshot.result()
                self.files = [self.in_utf8(file, encoding) for file in self.files]
            self.read_head()
        self.snapshot = snapshot.result()
        self.refuse_empty_parquet_files()

    def replace_contents(self, lines: InMemory, description: str) -> None:
        """From now on, read these lines, which the Master has made of the file. `description` says what that was."""
        self.is_object, self.choices, self.layout = True, Choices(comments=False), lines.layout
        self.converted_from, self.skip = description, 0
        self.files = [self.copy("input", [(self.name, lines.lines)])]
        self.read_head()

    def lines_after_head(self) -> list[bytes]:
        """Return some of the lines that follow the head in its file."""
        file = next(file for file in self.files if self.origin(file) == self.head_file)
        with self.open(file) as stream:
            source = Source(stream, self.head_file, size=BYTES_AFTER_HEAD)
            source.skip(self.skip + len(self.head))
            return next(source.read_fragments(), b"").split(b"\n")[:-1]

    def copy_pipe(self, path: str) -> File:
        """Save standard input or a named pipe in a file, since a pipe can be read only once."""
        if path == "-" and sys.stdin is None:
            raise InputError("standard input is closed; name a file")
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as stream:
            return self.copy("input", [(self.name, iter(lambda: stream.read(CHUNK), b""))])

    def refuse_empty_parquet_files(self) -> None:
        """Refuse a Parquet file of no bytes: even without rows it would have a footer.

        ORC is not checked, because Hive writes no bytes for an empty bucket.
        """
        if not self.table or self.table.table.format != "Parquet":
            return
        endings = {os.path.splitext(file.name)[1] for file in self.files if file.size}
        for file in self.files:
            if not file.size and os.path.splitext(file.name)[1] in endings:
                raise InputError("the Parquet file is truncated (it has no bytes); fetch it again", file.path)

    def check_unchanged(self) -> None:
        """Raise if a file has changed. Tasks read it at different times, so they would mix old and new contents."""
        if changed := self.snapshot.changed_file():
            cause = "it was changed or replaced while it was being read; run again once nothing writes to it"
            raise InputError(cause, changed.path)

    def open(self, file: File) -> AbstractContextManager[BufferedIOBase]:
        if self.on_hadoop and compression(file.path) in ONLY_HADOOP:
            return open_by_hadoop(file)
        return open_file(file, self.origin(file))

    def sources(self, max_bad_lines: int = 0, size: int = HEAD_BYTES) -> Iterator[Source]:
        """Yield each file, to read in this process as a task would. Do that inside `original_names_in_errors`."""
        bad_lines = 0
        for file in self.files:
            if self.table and file.size:
                with files.file_system(file.path).seekable(file) as stream:
                    whole = FilePiece(file.path, file.path, 0, file.size, file.size, self.table.query)
                    source: Source = TableSource([(whole, stream)], max_bad_lines)
                    source.bad_lines = bad_lines
                    yield source
            else:
                with self.open(file) as stream:
                    source = Source(stream, file.path, 0, max_bad_lines, size)
                    source.bad_lines = bad_lines
                    yield source
            bad_lines = source.bad_lines

    def origin(self, file: File) -> str:
        """Return the user's name for a file. For a copy, that is the name of its first original."""
        return self.origins[file.path][0].name if file.path in self.origins else file.path

    def read_head(self) -> None:
        """Set `head` to the first lines of the first file that has more than a header.

        Set `whole` if they are the whole input.
        """
        nonempty = [file for file in self.files if file.size] or self.files
        candidates = nonempty[:MAX_FILES_TO_SAMPLE]
        if len(nonempty) > MAX_FILES_TO_SAMPLE:
            candidates.append(max(nonempty, key=lambda file: file.size))
        self.head: list[bytes] = []
        for file in candidates:
            with self.open(file) as stream:
                if isinstance(stream, TableText):
                    total_size = sum(part.size for part in nonempty)
                    self.table = TableSample(stream.table, scale=total_size / file.size)
                    self.head_file = self.origin(file)
                    self.whole = False
                    self.skip = self.skipped_size = 0
                    if stream.table.rows:
                        break
                    continue
                source = Source(stream, self.origin(file))
                source.skip(self.skip)
                head, is_whole_file = source.head(shorten=not self.whole_rows)
            rows = len(data_lines(head))
            if file is nonempty[0] or rows > len(data_lines(self.head)):
                self.head = head
                self.whole = is_whole_file and len(nonempty) == 1
                self.head_file = self.origin(file)
                self.skipped_size = source.passed
            if rows > 1:
                break

    @property
    def head_size(self) -> int:
        return sum(map(len, self.head)) + len(self.head)

    @property
    def smallest_first_split(self) -> int:
        """The least size of a file's first split.

        It must hold all lines above the rows, since no other split skips them.
        """
        return 2 * (self.skipped_size + max(HEAD_BYTES, self.head_size))

    @property
    def size(self) -> int:
        """An estimate of the input's size as text, in bytes."""
        if self.table:
            return round(self.head_size * self.table.rows / max(len(self.head), 1))
        if self.whole:
            return self.head_size
        return round(sum(file.size * self.expansions.get(compression(file.path), 1) for file in self.files))

    @property
    def exact_size(self) -> int | None:
        """The input's size as text, or None if only unpacking an archive or a table could tell."""
        if self.table:
            return None
        is_compressed = any(compression(file.path) for file in self.files)
        return None if is_compressed and not self.whole else self.size

    @cached_property
    def expansions(self) -> dict[str, float]:
        """The compression ratio of each kind of archive, measured on the largest file of that kind."""
        largest = {compression(file.path): file for file in sorted(self.files, key=lambda file: file.size)}
        return {ending: expansion(file) for ending, file in largest.items()}

    def copy(self, name: str, pieces: Iterable[tuple[str, Iterable[bytes]]]) -> File:
        """Write a file for tasks to read. Each piece is the name of an original file, and its contents in chunks."""
        return self.copy_pieces(name, (Piece(origin, chunks) for origin, chunks in pieces))

    def copy_pieces(self, name: str, pieces: Iterable[Piece]) -> File:
        path = os.path.join(tempfile.mkdtemp(dir=self.scratch), name)
        copy, self.origins[path] = write_copy(path, pieces)
        return copy

    def small_files_joined(self, among: set[File]) -> JoinedFiles | None:
        """Join this input's small files into one, if many of them are `among` the files that a step reads."""
        small = worth_joining([file for file in self.files if file in among])
        if not (small and self.skip_preamble):
            return None
        if not self.joined:
            names = [self.origin(file) for file in small]
            pieces = pieces_of(small, names, self.skip_preamble, f"{self.scratch}/small")
            self.joined = JoinedFiles(self.copy_pieces("joined", pieces), originals=set(small))
        return self.joined

    def in_utf8(self, file: File, encoding: str) -> File:
        with self.open(file) as stream:
            if isinstance(stream, TableText):
                return file
            name = self.origin(file)
            return self.copy(plain_name(file.name), [(name, recode(stream, encoding, name))])

    def join(self) -> None:
        """Join the files into one, for a format whose lines have meaning only in order."""

        def chunks(file: File) -> Iterator[bytes]:
            with self.open(file) as stream:
                source = Source(stream, self.origin(file), size=CHUNK)
                source.skip(self.skip)
                yield b"\n" * source.line  # Lines keep their numbers.
                yield from source.read_chunks()

        if len(self.files) > 1:
            self.files = [self.copy("joined", [(self.origin(file), chunks(file)) for file in self.files])]
            self.read_head()

    @contextmanager
    def original_names_in_errors(self) -> Iterator[None]:
        """Make an error about a copy name the original file. Use this when reading `files` in this process."""
        try:
            yield
        except InputError as error:
            raise self.locate(error, {}) from None

    def locate(self, error: KiterankError, copies: Mapping[str, str]) -> KiterankError:
        """Return a task's error with the user's name for the file, and the line's number in the whole file.

        `copies` maps the paths of an engine's own copies to the paths of their originals.
        """
        path = next((original for copy, original in copies.items() if error.file.endswith(copy)), error.file)
        file = self.file_at(path) if path else None
        if not file:
            return error
        error_type = type(error)
        if not error.line:
            return error_type(error.cause, self.name if file.path in self.origins else file.path)
        if error.start > MAX_BYTES_TO_COUNT_LINES:
            cause = f"line {error.line} after the one that holds byte {error.start}: {error.cause}"
            return error_type(cause, self.origin(file))
        line = error.line + self.lines_before(file, error.start)
        origins = self.origins.get(file.path, [Origin(file.path)])
        origin = [origin for origin in origins if origin.lines_before < line][-1]
        return error_type(error.cause, origin.name, line - origin.lines_before + origin.lines_left_out)

    def file_at(self, path: str) -> File | None:
        """Return the file or copy of this input that has this path, in any spelling."""
        candidates = [*self.files, self.joined.file] if self.joined else self.files
        canonical = files.canonical_path(path)
        return next((file for file in candidates if files.canonical_path(file.path) == canonical), None)

    def lines_before(self, file: File, start: int) -> int:
        """Return the number of lines, or a table's rows, before the split that begins at byte `start`."""
        if not start:
            return 0
        if self.table:
            with open_table(file, file.path) as table:
                return table.rows_before(start)
        with self.open(file) as stream:
            return lines_before_split(stream, start)
