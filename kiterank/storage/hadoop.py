"""Hadoop's file systems, through `hdfs dfs`. Each call starts a JVM, so there are as few as can be."""

import json
import os
import re
import socket
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from io import BufferedIOBase

import psutil

from kitehdfs import dfs, leftovers, ranges
from kiterank.storage.base import IN_USE, File, FileSystem, Output
from kiterank.storage.job_folder import JobFolder, listing
from kitestream.mapreduce import EngineError, InputError
from kitestream.runtime.splits import CHUNK

PATHS_PER_CALL = 400
PATTERNS_PER_CALL = 2500  # Of those that mostly match nothing. Linux allows a command about 2 MB.
# The runs of this process that hold a lock. In a container, a dead holder may have had our process id.
held: set[str] = set()


def batches(paths: Sequence[str], size: int = PATHS_PER_CALL) -> Iterator[Sequence[str]]:
    return (paths[first : first + size] for first in range(0, len(paths), size))


class HadoopFileSystem(FileSystem):
    def children(self, *paths: str) -> list[File]:
        return [file for batch in batches(paths) for file in listing(*map(dfs.escape, batch))]

    def matches(self, pattern: str, folder: str = "") -> list[File]:
        return listing(os.path.join(dfs.escape(folder), pattern))

    def find(self, wanted: Iterable[tuple[str, str]]) -> list[File]:
        patterns = [os.path.join(dfs.escape(folder), pattern) for folder, pattern in wanted]
        return [
            File(*entry)
            for batch in batches(patterns, PATTERNS_PER_CALL)
            for entry in dfs.listing(*batch, flags=("-d",), harmless=dfs.ABSENT_OR_CLOSED)
        ]

    def walk(self, path: str) -> list[tuple[str, File]]:
        found, top = listing(dfs.escape(path), flags=("-R",)), self.plain(path).rstrip("/")
        return [(self.plain(file.path)[len(top) + 1 :], file) for file in found]

    def open(self, path: str) -> AbstractContextManager[BufferedIOBase]:
        return dfs.reading(path)

    def seekable(self, file: File) -> AbstractContextManager[BufferedIOBase]:
        return ranges.seekable(file.path, file.size)

    def stamps(self, files: Sequence[File]) -> list[tuple[str, object]]:
        """A listing shows only minutes, so this asks `-stat`: by a glob where a folder has several of the files."""
        counts, names = Counter(file.folder for file in files), {file.name for file in files}
        patterns = {
            dfs.escape(it.folder) + "*" if counts[it.folder] > 1 else dfs.escape(it.path) for it in files
        }
        text = "".join(
            dfs.dfs("-stat", "%Y,%b/%n", *batch, harmless=dfs.ABSENT)
            for batch in batches(sorted(patterns), PATTERNS_PER_CALL)
        )
        lines = (line.partition("/") for line in text.split("\n"))
        return [(name, stamp) for stamp, _, name in lines if name in names]

    def fetch(self, files: list[File], scratch: str) -> list[str]:
        """The copies are cut by their sizes from one stream."""
        os.makedirs(scratch, exist_ok=True)
        copies = [f"{tempfile.mkdtemp(dir=scratch)}/{file.name}" for file in files]
        for first in range(0, len(files), PATHS_PER_CALL):
            batch, lacking = files[first : first + PATHS_PER_CALL], 0
            with dfs.reading(*[file.path for file in batch]) as stream:
                for file, path in zip(batch, copies[first:]):
                    with open(path, "wb") as copy:
                        for done in range(0, file.size, CHUNK):
                            copy.write(stream.read(min(CHUNK, file.size - done)))
                        lacking += file.size - copy.tell()
                changed = lacking or stream.peek(1)
            # After Hadoop's exit status is checked, since its own message would be the truer cause.
            if changed:
                raise EngineError("it, or a file beside it, changed while it was being read", batch[0].path)
        return copies

    def versions(self, files: list[File]) -> list[list[object]]:
        # A listing shows only minutes.
        times = dfs.dfs("-stat", "%Y", *(dfs.escape(file.path) for file in files)).split()
        return [[], [file._replace(path=self.plain(file.path)) for file in files], [*times]]

    def write(self, path: str, data: bytes) -> None:
        dfs.write(path, [data], overwrite=True)

    def put(self, local: str, path: str) -> None:
        dfs.upload(local, path)

    def remove(self, *paths: str) -> None:
        if paths:
            dfs.remove(*paths)

    def plain(self, path: str) -> str:
        return os.path.normpath("/" + re.sub(r"^[A-Za-z][\w+.-]+:(//[^/]*)?", "", path).lstrip("/"))

    def output(self, path: str, overwrite: bool, token: str) -> Output:
        if self.plain(path) == "/":
            raise InputError("the output needs a folder of its own", path)
        return JobFolder(path, overwrite, token)

    @contextmanager
    def lock(self, work: str, token: str, sweep: Callable[[str], bool]) -> Iterator[None]:
        """A file that names its holder. HDFS renames atomically, and never onto a file that exists."""
        journal, host = f"{work.rstrip('/')}/_kiterank", socket.gethostname()
        lock, own = f"{journal}/lock", f"{journal}/lock-{token}"
        dfs.make_folders(journal)
        dfs.write(own, [json.dumps({"host": host, "pid": os.getpid(), "token": token}).encode()])
        if not moved(own, lock):
            other, advice = json.loads(dfs.dfs("-cat", lock)), ""
            if other["host"] != host:
                advice = f". If the run on {other['host']} has ended: hdfs dfs -rm {lock}"
            elif other["token"] in held or other["pid"] != os.getpid() and psutil.pid_exists(other["pid"]):
                advice = f". If process {other['pid']} is not kiterank: hdfs dfs -rm {lock}"
            else:
                leftovers.clear(other["token"], sweep)
            # Of two runs that find the same dead holder, only one can make its file.
            if advice or not moved(lock, f"{journal}/dead-{other['token']}") or not moved(own, lock):
                dfs.remove(own)
                raise InputError(IN_USE + advice, work)
        held.add(token)
        try:
            yield
        finally:
            held.discard(token)
            dfs.remove(lock)


def moved(source: str, target: str) -> bool:
    with suppress(InputError):
        dfs.move(source, target)
        return True
    return False
