"""Finding and reading files, local or in HDFS."""

from __future__ import annotations

import glob
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

from kitestream.mapreduce.errors import InputError
from kitestream.runtime.splits import CHUNK, damaged_archive, unpacked


class File(NamedTuple):
    path: str
    size: int
    modified: str
    is_folder: bool = False

    @property
    def name(self) -> str:
        return self.path.rstrip("/").rpartition("/")[2]


def is_remote(path: str) -> bool:
    """A path is Hadoop's when it has a scheme."""
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", path) is not None


def describe(path: str) -> File:
    """A local file or folder."""
    status = os.stat(path)
    return File(path, status.st_size, str(status.st_mtime_ns), os.path.isdir(path))


def children(path: str) -> list[File]:
    """What a folder holds, hidden names too; for a file, the file itself; for nothing, nothing."""
    if is_remote(path):
        from kitehdfs import dfs

        return [File(*entry) for entry in dfs.listing(dfs.escape(path))]
    if os.path.isdir(path):
        return [describe(os.path.join(path, name)) for name in sorted(os.listdir(path))]
    return [describe(path)] if os.path.exists(path) else []


def matches(pattern: str) -> list[File]:
    """The files that a glob matches, and the contents of the folders that it matches."""
    if is_remote(pattern):
        from kitehdfs import dfs

        return [File(*entry) for entry in dfs.listing(pattern)]
    return [file for path in sorted(glob.glob(pattern)) for file in children(path)]


def list_files(path: str) -> list[File]:
    """The files that a file, a job's folder or a glob stands for, in order. A name as typed wins over a glob."""
    found = children(path) or (matches(path) if re.search(r"[*?\[{]", path) else [])
    if not found:
        if os.path.isdir(path):
            raise InputError(f"{path}: the folder is empty")
        raise InputError(
            f"{path}: no such file" + (", or an empty folder" if is_remote(path) else " or folder")
        )
    return visible(path, found)


def visible(path: str, found: list[File]) -> list[File]:
    """A folder's files as Hadoop reads them: without those whose names start with _ or a dot."""
    if len(found) == 1 and not found[0].is_folder and found[0].name == path.rpartition("/")[2]:
        return found  # One file, asked for by name.
    names = {file.name for file in found}
    if "_temporary" in names and "_SUCCESS" not in names:
        raise InputError(f"{path}: its job has not finished: it has _temporary and no _SUCCESS")
    files = [file for file in found if not file.name.startswith(("_", "."))]
    for file in files:
        if file.is_folder:
            raise InputError(f"{file.path}: a folder inside {path}; name the files with a glob")
    if not files:
        raise InputError(f"{path}: the folder holds no files to read")
    # part-2 comes before part-10, which matters to a matrix's rows.
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.path))


@contextmanager
def open_raw(path: str) -> Iterator[BufferedIOBase]:
    if is_remote(path):
        from kitehdfs import dfs

        with dfs.reading(path) as stream:
            yield stream
    else:
        with open(path, "rb") as local:
            yield local


@contextmanager
def open_file(file: File) -> Iterator[BufferedIOBase]:
    """A file's text as bytes, unpacked if its name ends in .gz or .bz2."""
    with open_raw(file.path) as stream, unpacked(stream, file.path) as text:
        yield text


def check_bz2_end(file: File) -> None:
    """Hadoop and Spark read a truncated .bz2 file as far as it goes, and say nothing."""
    if is_remote(file.path):
        from kitehdfs import dfs

        end = dfs.tail(file.path)
    else:
        with open(file.path, "rb") as archive:
            archive.seek(max(file.size - 11, 0))
            end = archive.read()
    # A whole one ends in this mark, a checksum of 32 bits, and up to 7 bits that fill the last byte.
    bits = int.from_bytes(end[-11:], "big")
    if not any(bits >> (32 + fill) & (1 << 48) - 1 == 0x177245385090 for fill in range(8)):
        raise damaged_archive(file.path, "it has no end mark")


def read_raw(path: str) -> Iterator[bytes]:
    with open_raw(path) as stream:
        while chunk := stream.read(CHUNK):
            yield chunk


def join(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}"


def plain_path(path: str) -> str:
    """Without scheme and host, for telling whether two spellings mean one place."""
    if not is_remote(path):
        return os.path.realpath(path)
    return os.path.normpath("/" + re.sub(r"^[A-Za-z][\w+.-]+:(//[^/]*)?", "", path).lstrip("/"))


def on_this_machine(path: str) -> Path | None:
    """Hadoop's file:///a is a local file too."""
    if not is_remote(path):
        return Path(path).absolute()
    return Path(plain_path(path)) if path.lower().startswith("file:") else None


def lies_in(path: str, folder: str) -> bool:
    """Whether a path is that folder, lies inside it, or leads through it by any link."""
    inner, outer = on_this_machine(path), on_this_machine(folder)
    if inner and outer:
        real = os.path.realpath(outer)
        # A mount gives a folder a second name, which no link shows.
        return any(
            os.path.realpath(place) == real or outer.is_dir() and place.is_dir() and place.samefile(outer)
            for place in route(inner)
        )
    return not inner and not outer and Path(plain_path(path)).is_relative_to(plain_path(folder))


def route(path: Path) -> Iterator[Path]:
    """Every folder and link that opening a path passes through."""
    for place in (path, *path.parents):
        yield place
        if place.is_symlink() and place.exists():
            yield from route(place.parent / os.readlink(place))


def remove(*paths: str) -> None:
    """Delete files or folders, all local or all in HDFS. Those that are absent are passed over."""
    if paths and is_remote(paths[0]):
        from kitehdfs import dfs

        dfs.remove(*paths)
        return
    for path in paths:
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        elif os.path.lexists(path):
            os.unlink(path)


def download(remote: str, local: str) -> None:
    from kitehdfs import dfs

    os.makedirs(os.path.dirname(local), exist_ok=True)
    with dfs.reading(remote) as stream, open(local, "wb") as copy:
        shutil.copyfileobj(stream, copy, CHUNK)


def download_parts(remote: str, local: str) -> None:
    """Copy a job's folder out of HDFS, part by part, with _SUCCESS last."""
    from kitehdfs import dfs

    for part in dfs.listing(dfs.escape(remote) + "/part-*"):
        download(part.path, join(local, part.path.rpartition("/")[2]))
    open(join(local, "_SUCCESS"), "wb").close()
