"""A user's input as the Master sees it: its files, its head, and the copies that tasks read in its place."""

from __future__ import annotations

import codecs
import io
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple, Union

from kiterank.storage import files
from kiterank.storage.base import File
from kiterank.storage.local import describe, is_stream
from kitestream.formats.layout import Layout
from kitestream.formats.matrix import is_remark
from kitestream.formats.source import HEAD_BYTES, Source
from kitestream.mapreduce import InputError, KiterankError
from kitestream.runtime.splits import CHUNK, LINE_END, compression

# How much larger text usually is than its archive; the reducers correct a plan that this misleads.
EXPANSION = {"": 1, ".gz": 4, ".bz2": 5}
# Further into a file than this, counting the lines before a bad one would take too long.
FARTHEST_COUNT = 4 << 30
codecs.register_error("kiterank-mark", lambda error: ("\udcff", error.end))


class InMemory(NamedTuple):
    """An input that the library has made of a program's objects, so that nothing about it is guessed."""

    name: str
    lines: Iterable[bytes]
    layout: Layout | None = None


Given = Union[str, InMemory]


class Input:
    """A file, a folder, a glob, or `-` for standard input. Tasks read only UTF-8 files, so the rest is copied."""

    def __init__(
        self, path: Given, encoding: str, scratch: str, whole_rows: bool = False, skip: int = 0
    ) -> None:
        """`whole_rows` keeps a long line whole in the head, as a matrix needs to count its columns.

        The head starts after `skip` lines.
        """
        self.is_object = isinstance(path, InMemory)
        self.skip = 0 if self.is_object else skip
        self.whole_rows = whole_rows
        self.scratch = scratch
        self.name = path.name if isinstance(path, InMemory) else "standard input" if path == "-" else path
        self.layout = path.layout if isinstance(path, InMemory) else None
        # For each copy, the line at which each of its originals starts, and that one's name.
        self.origins: dict[str, list[tuple[int, str]]] = {}
        if isinstance(path, InMemory):
            self.files, encoding = [self.copy("input", [(self.name, path.lines)])], "utf-8"
        elif path == "-" and sys.stdin is None:
            raise InputError("standard input is closed; name a file")
        elif path == "-" or is_stream(path):
            with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as stream:
                self.files = [self.copy("input", [(self.name, iter(lambda: stream.read(CHUNK), b""))])]
        else:
            self.files = files.list_files(path)
        packed = [file for file in self.files if compression(file.path) == ".bz2"]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(files.check_bz2_end, packed))
        if encoding not in ("utf-8", "utf-8-sig", "ascii"):
            self.files = [
                self.copy(plain_name(file), [(self.origin(file), self.recode(file, encoding))])
                for file in self.files
            ]
        self.read_head()

    def origin(self, file: File) -> str:
        return self.origins[file.path][0][1] if file.path in self.origins else file.path

    def read_head(self) -> None:
        """The first lines of the first file that has more than a header, and whether they are the whole input."""
        filled = [file for file in self.files if file.size] or self.files
        self.head: list[bytes] = []
        for file in filled[:10]:
            with files.open_file(file) as stream:
                source = Source(stream, self.origin(file))
                source.skip(self.skip)
                head, whole = source.head(shorten=not self.whole_rows)
            rows = sum(not is_remark(line) for line in head)
            if file is filled[0] or rows > sum(not is_remark(line) for line in self.head):
                self.head, self.whole = head, whole and len(filled) == 1
                self.head_path, self.head_file = file.path, self.origin(file)
                self.skipped_size = source.passed
            if rows > 1:
                break

    @property
    def head_size(self) -> int:
        return sum(map(len, self.head)) + len(self.head)

    @property
    def first_split(self) -> int:
        """The bytes that hold whatever stands above a file's rows, which only its first split can tell from them."""
        return 2 * (self.skipped_size + max(HEAD_BYTES, self.head_size))

    @property
    def size(self) -> int:
        """About how many bytes of text there are."""
        if self.whole:
            return self.head_size
        return sum(file.size * EXPANSION[compression(file.path)] for file in self.files)

    def copy(self, name: str, pieces: Iterable[tuple[str, Iterable[bytes]]]) -> File:
        """Write a file for tasks to read, from the chunks of some named originals."""
        path = os.path.join(tempfile.mkdtemp(dir=self.scratch), name)
        lines, origins = 0, []
        with open(path, "wb") as copy:
            for origin, chunks in pieces:
                origins.append((lines, origin))
                for chunk in chunks:
                    copy.write(chunk)
                    lines += chunk.count(b"\n")
        self.origins[path] = origins
        return describe(path)

    def recode(self, file: File, encoding: str) -> Iterator[bytes]:
        lines = 1
        with files.open_file(file) as stream:
            # A lone surrogate marks what would not decode, and then will not encode: that finds its line.
            text = io.TextIOWrapper(stream, encoding, errors="kiterank-mark")  # type: ignore[type-var]
            try:
                while chunk := text.read(CHUNK):
                    yield chunk.encode()
                    lines += chunk.count("\n")
            except UnicodeError as error:
                lines += chunk[: error.start].count("\n") if isinstance(error, UnicodeEncodeError) else 0
                raise InputError(f"not {encoding} text; check --encoding", self.origin(file), lines) from None
            finally:
                text.detach()

    def join(self) -> None:
        """Make several files one, for a format whose lines have meaning only in order."""

        def chunks(file: File) -> Iterator[bytes]:
            with files.open_file(file) as stream:
                source = Source(stream, self.origin(file), size=CHUNK)
                source.skip(self.skip)
                yield b"\n" * source.line  # Lines keep their numbers.
                yield from source.read_chunks()

        if len(self.files) > 1:
            self.files = [self.copy("joined", [(self.origin(file), chunks(file)) for file in self.files])]
            self.read_head()

    @contextmanager
    def located(self) -> Iterator[None]:
        """For reading `files` in this process: a complaint about a copy is made one about its original."""
        try:
            yield
        except InputError as error:
            raise self.locate(error, {}) from None

    def locate(self, error: KiterankError, copies: Mapping[str, str]) -> KiterankError:
        """A task's error, with the user's name for the file, and the line's number in the whole of it."""
        seen = next((original for copy, original in copies.items() if error.file.endswith(copy)), error.file)
        found = (file for file in self.files if files.plain_path(file.path) == files.plain_path(seen))
        if not seen or not (file := next(found, None)):
            return error
        kind, cause, line, start = type(error), error.cause, error.line, error.start
        if not line:
            return kind(cause, self.name if file.path in self.origins else file.path)
        if start > FARTHEST_COUNT:
            return kind(f"line {line} after the one that holds byte {start}: {cause}", self.origin(file))
        line += lines_before(file, start)
        origins = self.origins.get(file.path, [(0, file.path)])
        first, name = [origin for origin in origins if origin[0] < line][-1]
        return kind(cause, name, line - first)


def plain_name(file: File) -> str:
    return file.name[: len(file.name) - len(compression(file.name))]


def lines_before(file: File, start: int) -> int:
    """How many lines precede the split at `start`: those that have ended by then, and the one under way."""
    if not start:
        return 0
    lines, last = 1, b""
    with files.open_file(file) as stream:
        for at in range(0, start, CHUNK):
            chunk = stream.read(min(CHUNK, start - at))
            lines += len(LINE_END.findall(chunk)) if b"\r" in chunk else chunk.count(b"\n")
            lines -= last == b"\r" and chunk.startswith(b"\n")
            last = chunk[-1:]
        return lines - (last == b"\r" and stream.read(1) == b"\n")
