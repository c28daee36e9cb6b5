"""Finding the files of results, and bringing those in HDFS here."""

import tempfile
from contextlib import AbstractContextManager
from io import BufferedIOBase
from typing import NamedTuple

from kiterank.storage import files
from kiterank.storage.base import File
from kiterank.storage.inputs import Given, InMemory
from kiterank.storage.listing import list_files
from kiterank.storage.text import open_file


class Part(NamedTuple):
    """One file of a result: its path as the user knows it, and where its bytes are on this machine."""

    path: str
    local: str

    def open(self) -> AbstractContextManager[BufferedIOBase]:
        return open_file(File(self.local), self.path)


class Stored(NamedTuple):
    path: str
    parts: list[Part]
    within: str = ""  # Where in a submission it lies,
    passed_over: tuple[str, ...] = ()  # and what else there may be a result.


def find_result(path: Given, scratch: str) -> Stored:
    if isinstance(path, InMemory):
        with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
            copy.writelines(path.lines)
        return Stored(path.name, [Part(path.name, copy.name)])
    found = list_files(path)
    return Stored(path, [Part(file.path, local) for file, local in zip(found, files.fetch(found, scratch))])
