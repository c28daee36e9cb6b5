"""Putting something in its place in HDFS: it is made beside it, under a name that jobs skip, and then moved."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from kitehdfs import dfs
from kiterank.runner.signals import uninterrupted
from kiterank.storage.base import EXISTS, File, Output
from kitestream.mapreduce import InputError, KiterankError


def listing(*patterns: str, flags: tuple[str, ...] = ()) -> list[File]:
    return [File(*entry) for entry in dfs.listing(*patterns, flags=flags)]


class Staged(Output):
    """Whatever is made as `folder` goes to `path` with `replace`."""

    folder: str

    def __init__(self, path: str, token: str) -> None:
        self.path = dfs.creatable(path)
        self.prefix = "".join(path.rpartition("/")[:2]) + "_kiterank-"
        self.staging = self.prefix + token
        self.folder = f"{self.staging}/new"
        self.tidy = True

    def __enter__(self) -> Staged:
        # Each call starts a JVM, so this one runs while the input is looked at.
        self.background = ThreadPoolExecutor(1)
        self.making = self.background.submit(dfs.make_folders, self.staging)
        return self

    def await_folder(self) -> None:
        self.making.result()

    def __exit__(self, *_: object) -> None:
        uninterrupted(self.remove_staging)

    def remove_staging(self) -> None:
        self.background.shutdown()
        if self.tidy:
            with suppress(KiterankError):
                dfs.remove(self.staging)

    def sweep(self, token: str) -> None:
        """An old output that it had just moved aside stays."""
        dfs.remove(f"{self.prefix}{token}/new")
        dfs.dfs("-rmdir", "--ignore-fail-on-non-empty", self.prefix + token, harmless=dfs.ABSENT)

    def replace(self, has_old: bool) -> None:
        if has_old:
            self.tidy = False  # Until the new one is in place, the old one must survive.
            dfs.move(self.path, f"{self.staging}/old")
        try:
            dfs.move(self.folder, self.path)
        except KiterankError as error:
            where = f". The old one is in {self.staging}/old" if has_old else ""
            raise type(error)(error.cause + where, error.file) from None
        self.background.submit(dfs.remove, self.staging)
        self.tidy = False


class JobFolder(Staged):
    """A result in HDFS."""

    def __init__(self, path: str, overwrite: bool, token: str) -> None:
        super().__init__(path.rstrip("/"), token)
        self.overwrite = overwrite
        self.check()

    def check(self) -> bool:
        """Whether anything stands in the output's place."""
        found = listing(dfs.escape(self.path), dfs.escape(self.path) + "/*", flags=("-d",))
        if found and (found[1:] or not found[0].is_folder) and not self.overwrite:
            raise InputError(EXISTS, self.path)
        for file in found[1:]:
            if not file.name.startswith(("part-", ".", "_SUCCESS", "_temporary", "_logs")):
                cause = f"holds {file.name}, which no job wrote; --overwrite replaces only a result"
                raise InputError(cause, self.path)
        return bool(found)

    def write(self, chunks: Iterable[bytes], parts: int | None = None) -> None:
        def rename(number: int) -> None:
            # Streaming writes part-00000; the Java programs, and so the courses' commands, have part-r-00000.
            dfs.move(f"{self.folder}/part-{number:05d}", f"{self.folder}/part-r-{number:05d}{self.ending}")

        if parts is None:
            self.await_folder()
            dfs.make_folders(self.folder)
            dfs.write(f"{self.folder}/part-00000", chunks)
            dfs.write(f"{self.folder}/_SUCCESS", [])
        with ThreadPoolExecutor(4) as pool:
            checked = pool.submit(self.check)
            list(pool.map(rename, range(parts or len(listing(f"{self.folder}/part-*")))))
        uninterrupted(lambda: self.replace(checked.result()))
