"""Finding the files of results, and bringing those in HDFS here with few calls, since each starts a JVM."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from typing import NamedTuple

from kiterank.storage.files import File, children, is_remote, list_files, visible
from kitestream.mapreduce.errors import EngineError, InputError, KiterankError
from kitestream.runtime.splits import CHUNK, unpacked

PATHS_PER_CALL = 400


class Part(NamedTuple):
    """One file of a result: its path as the user knows it, and where its bytes are on this machine."""

    path: str
    local: str

    @contextmanager
    def open(self) -> Iterator[BufferedIOBase]:
        with open(self.local, "rb") as stream, unpacked(stream, self.path) as text:
            yield text


class Stored(NamedTuple):
    path: str
    parts: list[Part]


class Submission(NamedTuple):
    name: str
    stored: Stored | KiterankError


def find_result(path: str, scratch: str) -> Stored:
    files = list_files(path)
    copies = fetch(files, scratch) if is_remote(path) else {}
    return Stored(path, [Part(file.path, copies.get(file.path, file.path)) for file in files])


def fetch(files: list[File], scratch: str) -> dict[str, str]:
    """Local copies of remote files, cut by their sizes from one stream."""
    from kitehdfs import dfs

    copies = {}
    for first in range(0, len(files), PATHS_PER_CALL):
        batch = files[first : first + PATHS_PER_CALL]
        with dfs.reading(*[file.path for file in batch]) as stream:
            lacking = 0
            for file in batch:
                descriptor, path = tempfile.mkstemp(dir=scratch)
                with open(descriptor, "wb") as copy:
                    for done in range(0, file.size, CHUNK):
                        copy.write(stream.read(min(CHUNK, file.size - done)))
                    lacking += file.size - copy.tell()
                copies[file.path] = path
            changed = lacking or stream.peek(1)
        # After Hadoop's exit status is checked, since its own message would be the truer cause.
        if changed:
            raise EngineError(f"{batch[0].path}: it, or a file beside it, changed while it was being read")
    return copies


def find_submissions(folder: str, scratch: str) -> Iterator[Submission]:
    """Each child of a folder, but for hidden ones and a job's marks."""
    found = list_folder(folder)
    found = [child for child in found if not child.name.startswith(".") and child.name != "_SUCCESS"]
    if not found:
        raise InputError(f"{folder}: no such folder, or no submissions in it")
    fetched: dict[str, Stored | KiterankError] = {}
    if is_remote(folder):
        # If one submission cannot be read, taking them one by one shows which.
        with suppress(KiterankError):
            fetched = fetch_all(folder, found, scratch)
    for child in found:
        try:
            stored = fetched.get(child.name) or find_result(child.path, scratch)
        except (KiterankError, OSError) as error:
            stored = as_input_error(error)
        yield Submission(child.name, stored)


def list_folder(folder: str) -> list[File]:
    if os.path.isdir(folder):
        # By name alone, so that a broken link is one broken submission.
        return [File(os.path.join(folder, name), 0, "") for name in sorted(os.listdir(folder))]
    found = children(folder)
    if len(found) == 1 and not found[0].is_folder and found[0].name == File(folder, 0, "").name:
        raise InputError(f"{folder}: --each takes a folder of submissions, and this is a file")
    return found


def fetch_all(folder: str, found: list[File], scratch: str) -> dict[str, Stored | KiterankError]:
    from kitehdfs import dfs

    inside: dict[str, list[File]] = {}
    if any(child.is_folder for child in found):
        for entry in dfs.listing(dfs.escape(folder), flags=["-R"]):
            inside.setdefault(entry.path.rpartition("/")[0], []).append(File(*entry))
    results: dict[str, Stored | KiterankError] = {}
    wanted: dict[File, list[File]] = {}
    for child in found:
        try:
            wanted[child] = visible(child.path, inside.get(child.path, [])) if child.is_folder else [child]
        except InputError as error:
            results[child.name] = error
    copies = fetch([file for files in wanted.values() for file in files], scratch)
    for child, files in wanted.items():
        results[child.name] = Stored(child.path, [Part(file.path, copies[file.path]) for file in files])
    return results


def as_input_error(error: KiterankError | OSError) -> InputError:
    """Whatever went wrong, with the one exit status that `diff` has for trouble."""
    if isinstance(error, OSError):
        return InputError(f"{error.filename}: " * bool(error.filename) + str(error.strerror or error))
    return InputError(str(error))
