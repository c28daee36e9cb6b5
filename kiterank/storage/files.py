"""Finding and reading files, on whichever file system they are."""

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
from kiterank.storage.partitions import PARTITION
from kitestream.formats.archives import damaged_archive
from kitestream.mapreduce import InputError
from kitestream.runtime.splits import CHUNK

LOCAL = LocalFileSystem()
# Such a table's folder also keeps rows that were deleted, and only its log says which.
LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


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


def list_files(path: str) -> list[File]:
    """The files that a file, a job's folder, a partitioned table or a glob stands for, in order.

    A name as typed wins over a glob.
    """
    system = file_system(path)
    if found := system.children(path) or (system.matches(path) if re.search(r"[*?\[{]", path) else []):
        while partitions := [file for file in found if file.is_folder and PARTITION.fullmatch(file.name)]:
            inside = system.children(*(folder.path for folder in partitions))
            found = [*set(found).difference(partitions), *inside]
        return visible(path, found)
    absent = "no such file or folder" if system is LOCAL else "no such file, or an empty folder"
    if os.path.isabs(path) and not os.path.exists(Path(*Path(path).parts[:2])):
        absent += f" on this machine; for HDFS, write hdfs://{path}"
    raise InputError("the folder is empty" if os.path.isdir(path) else absent, path)


def parts_in(folder: str) -> list[File]:
    return file_system(folder).matches("part-*", folder)


def visible(path: str, found: list[File]) -> list[File]:
    """A folder's files as Hadoop reads them: without those whose names start with _ or a dot."""
    if len(found) == 1 and not found[0].is_folder and found[0].name == path.rpartition("/")[2]:
        return found  # One file, asked for by name.
    names = {file.name for file in found}
    check_finished(path, names)
    for log in names.intersection(LOGS):
        raise InputError(f"a {LOGS[log]} table, whose files may hold old rows; write it out as Parquet", path)
    files = [file for file in found if not file.name.startswith(("_", "."))]
    for file in files:
        if file.is_folder:
            raise InputError(f"a folder inside {path}; name the files with a glob", file.path)
    if not files:
        raise InputError("the folder holds no files to read", path)
    return sorted(files, key=lambda file: natural(file.path))


def natural(path: str) -> str:
    """A key by which part-2 comes before part-10, which matters to a matrix's rows."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path) + path


def check_finished(path: str, names: set[str]) -> None:
    """Of a job's folder that holds these."""
    if "_temporary" in names and "_SUCCESS" not in names:
        raise InputError("its job has not finished: it has _temporary and no _SUCCESS", path)


def check_bz2_end(file: File) -> None:
    """Hadoop and Spark read a truncated .bz2 file as far as it goes, and say nothing."""
    # A whole one ends in this mark, a checksum of 32 bits, and up to 7 bits that fill the last byte.
    bits = int.from_bytes(file_system(file.path).tail(file)[-11:], "big")
    if not any(bits >> (32 + fill) & (1 << 48) - 1 == 0x177245385090 for fill in range(8)):
        raise damaged_archive(file.path, "it has no end mark")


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
