"""Naming and reading files, on whichever file system they are."""

from __future__ import annotations

import os
import re
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import IO

from kiterank.storage.base import File, FileSystem, Output
from kiterank.storage.local import LocalFileSystem
from kitestream.mapreduce import InputError
from kitestream.runtime.splits import CHUNK

LOCAL = LocalFileSystem()


def is_local(path: str) -> bool:
    """A path is Hadoop's when it has a scheme."""
    return not re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", path)


def file_system(path: str) -> FileSystem:
    if is_local(path):
        return LOCAL
    from kiterank.storage.hadoop import HadoopFileSystem  # Slow to import, and most runs need none.

    return HadoopFileSystem()


def by_file_system(files: Iterable[File]) -> list[tuple[FileSystem, list[File]]]:
    groups = [list(some) for _, some in groupby(files, lambda file: is_local(file.path))]
    return [(file_system(some[0].path), some) for some in groups]


def fetch(files: Iterable[File], scratch: str) -> list[str]:
    return [path for system, some in by_file_system(files) for path in system.fetch(some, scratch)]


def open_output(
    path: str | None, overwrite: bool, stream: IO[bytes] | None = None, token: str = ""
) -> Output:
    """`stream` takes the result where no file is named."""
    if stream and path in (None, "-"):
        return Output(stream)
    if not path:
        raise InputError("--output is empty; name a file, or leave the option out")
    return file_system(path).output(path, overwrite, token or secrets.token_hex(6))


def parts_in(folder: str) -> list[File]:
    return file_system(folder).matches("part-*", folder)


def natural(path: str) -> str:
    """A key by which part-2 comes before part-10, which matters to a matrix's rows."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path) + path


def read_raw(path: str) -> Iterator[bytes]:
    with file_system(path).open(path) as stream:
        while chunk := stream.read(CHUNK):
            yield chunk


def join(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}"


def plain_path(path: str) -> str:
    return file_system(path).plain(path)


def on_this_machine(path: str) -> Path | None:
    if path.lower().startswith("file:/"):  # Hadoop's name for a local file.
        return Path(plain_path(path))
    return Path(path).absolute() if is_local(path) else None


def lies_in(path: str, folder: str) -> bool:
    """Whether a path is that folder, lies inside it, or leads through it by any link."""
    inner, outer = on_this_machine(path), on_this_machine(folder)
    if inner and outer:
        return identity(outer) in map(identity, route(inner))
    return not inner and not outer and Path(plain_path(path)).is_relative_to(plain_path(folder))


def identity(path: Path) -> str | tuple[int, int]:
    """A folder is known by its inode, since a mount gives it a second name that no link shows."""
    real = os.path.realpath(path)
    with suppress(OSError):  # Asked once: another run may delete it at any moment.
        if stat.S_ISDIR((status := os.stat(real)).st_mode):
            return status.st_dev, status.st_ino
    return real


def route(path: Path) -> Iterator[Path]:
    """Every folder and link that opening a path passes through."""
    for place in (path, *path.parents):
        yield place
        if place.is_symlink() and place.exists():
            yield from route(place.parent / os.readlink(place))
