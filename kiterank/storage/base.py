"""What every file system offers, and what an output is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from io import BufferedIOBase
from typing import IO, NamedTuple, Protocol

EXISTS = "the output exists; give --overwrite to replace it"
IN_USE = "another run is using this work folder; wait for it, or use another --work"


class File(NamedTuple):
    path: str
    size: int = 0
    modified: str = ""
    is_folder: bool = False

    @property
    def name(self) -> str:
        return self.path.rstrip("/").rpartition("/")[2]

    @property
    def folder(self) -> str:
        """The folder that holds it."""
        return "".join(self.path.rstrip("/").rpartition("/")[:2])


class Output:
    """Where a result goes: here a stream. Use it in a `with`, which tidies up."""

    folder: str | None = None  # Where an engine should leave the final step's parts, if it keeps parts.
    ending = ""  # Of its parts' names.

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream

    def __enter__(self) -> Output:
        return self

    def __exit__(self, *_: object) -> None:
        """Delete what was written on the way."""

    def await_folder(self) -> None:
        """Return once the place for `folder` has been made, or raise why it cannot be."""

    def sweep(self, token: str) -> None:
        """Delete what a killed run wrote on the way."""

    def write(self, chunks: Iterable[bytes], parts: int | None = None) -> None:
        """Take the whole result. With `parts`, 0 if nobody knows how many, it is in `folder` too, if there is one."""
        self.stream.writelines(chunks)
        self.stream.flush()

    def write_parquet(self, lines: Iterable[bytes], columns: Mapping[str, type], scratch: str) -> None:
        from kiterank.storage.parquet import as_parquet

        self.ending = ".parquet"
        self.write(as_parquet(lines, columns, scratch))


class FileSystem(Protocol):
    def children(self, *paths: str) -> list[File]:
        """What folders hold, hidden names too; for a file, the file itself; for nothing, nothing."""

    def matches(self, pattern: str, folder: str = "") -> list[File]:
        """The files that a glob matches, perhaps in a folder, and the contents of the folders that it matches."""

    def find(self, wanted: Iterable[tuple[str, str]]) -> list[File]:
        """The files and folders that each glob matches in its folder. A folder that is closed to us has none."""

    def walk(self, path: str) -> list[tuple[str, File]]:
        """All that lies below a folder, each with its path from there; for a file, itself with an empty one."""

    def open(self, path: str) -> AbstractContextManager[BufferedIOBase]:
        """A file's bytes. The caller may stop early."""

    def seekable(self, file: File) -> AbstractContextManager[BufferedIOBase]:
        """A file's bytes, in any order."""

    def stamps(self, files: Sequence[File]) -> list[tuple[str, object]]:
        """The name of each file that still exists, with a value that changes when it is written or replaced."""

    def fetch(self, files: list[File], scratch: str) -> list[str]:
        """Where their bytes are on this machine, which may be in copies of the same names under `scratch`."""

    def versions(self, files: list[File]) -> list[list[object]]:
        """Digests, descriptions and times: whichever show here that a file changed, or another took its place."""

    def write(self, path: str, data: bytes) -> None:
        """Make or replace a file in an existing folder, whole or not at all."""

    def put(self, local: str, path: str) -> None:
        """Give a local folder's contents this name too, unless they have it."""

    def remove(self, *paths: str) -> None:
        """Delete files or folders. Those that are absent are passed over."""

    def plain(self, path: str) -> str:
        """One spelling for each place."""

    def output(self, path: str, overwrite: bool, token: str) -> Output:
        """Refuses at once one that may not be written. An old one is replaced only by a whole result."""

    def lock(self, work: str, token: str, sweep: Callable[[str], bool]) -> AbstractContextManager[object]:
        """Keep other runs out of a work folder. `sweep` hears of a killed holder, and may spare its scratch."""
