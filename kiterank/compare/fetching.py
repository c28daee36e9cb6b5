"""Finding the files of results, and bringing those in HDFS here with few calls, since each starts a JVM."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from io import BufferedIOBase
from typing import NamedTuple

from kiterank.storage import files
from kiterank.storage.base import File
from kiterank.storage.inputs import Given, InMemory
from kiterank.storage.text import open_file
from kitestream.mapreduce import InputError, KiterankError


class Part(NamedTuple):
    """One file of a result: its path as the user knows it, and where its bytes are on this machine."""

    path: str
    local: str

    def open(self) -> AbstractContextManager[BufferedIOBase]:
        return open_file(File(self.local), self.path)


class Stored(NamedTuple):
    path: str
    parts: list[Part]


def find_result(path: Given, scratch: str) -> Stored:
    if isinstance(path, InMemory):
        with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
            copy.writelines(path.lines)
        return Stored(path.name, [Part(path.name, copy.name)])
    found = files.list_files(path)
    return Stored(path, [Part(file.path, local) for file, local in zip(found, files.fetch(found, scratch))])


def find_submissions(folder: str, scratch: str) -> Iterator[tuple[str, Callable[[], Stored]]]:
    """The name of each child of a folder, but for hidden ones and a job's marks, and how to get at it."""
    fetched: dict[str, list[Part]] = {}
    if os.path.isdir(folder):  # By name alone, so that a broken link is one broken submission.
        found = [File(os.path.join(folder, name)) for name in sorted(os.listdir(folder))]
    else:
        found = files.file_system(folder).children(folder)
        if len(found) == 1 and not found[0].is_folder and found[0].name == File(folder).name:
            raise InputError("--each takes a folder of submissions, and this is a file", folder)
        with suppress(KiterankError):  # If one submission cannot be read, taking them one by one shows which.
            fetched = fetch_all(folder, found, scratch)
    found = [child for child in found if not child.name.startswith(".") and child.name != "_SUCCESS"]
    if not found:
        raise InputError("no such folder, or no submissions in it", folder)
    for child in found:
        if child.path in fetched:
            yield child.name, partial(Stored, child.path, fetched[child.path])
        else:
            yield child.name, partial(find_result, child.path, scratch)


def fetch_all(folder: str, found: list[File], scratch: str) -> dict[str, list[Part]]:
    inside: dict[str, list[File]] = {child.path: [] for child in found if child.is_folder}
    for file in files.file_system(folder).matches("*", folder) if inside else ():
        inside.get(file.path.rpartition("/")[0], []).append(file)
    wanted = {}
    for child in found:
        with suppress(InputError):
            wanted[child.path] = files.visible(child.path, inside.get(child.path, [child]))
    copies = iter(files.fetch([file for parts in wanted.values() for file in parts], scratch))
    return {path: [Part(file.path, next(copies)) for file in parts] for path, parts in wanted.items()}
