"""Where a result goes. An existing output is refused before any work, and replaced only by a whole result."""

from __future__ import annotations

import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kiterank.options import OutputOptions
from kiterank.runner.signals import uninterrupted
from kiterank.storage import files
from kitestream.mapreduce.errors import InputError, KiterankError


class Output:
    """Standard output, and what the other kinds have in common. Use it in a `with`, which tidies up."""

    # Where an engine should leave the final step's parts, for an output that is a folder.
    folder: str | None = None

    def __enter__(self) -> Output:
        return self

    def __exit__(self, *_: object) -> None:
        """Delete what was written on the way."""

    def await_folder(self) -> None:
        """Return once the place for `folder` has been made, or raise why it cannot be."""

    def write(self, chunks: Iterable[bytes]) -> None:
        """Write the whole result, and publish it."""
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()


def exists(path: str) -> InputError:
    return InputError(f"{path}: the output exists; give --overwrite to replace it")


class LocalFile(Output):
    def __init__(self, path: str, overwrite: bool, token: str) -> None:
        self.name = path
        self.overwrite = overwrite
        self.is_stream = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
        self.is_stream |= path.startswith(("/dev/std", "/dev/fd/"))
        self.path = Path(path if self.is_stream else os.path.realpath(path))
        self.partial = self.path.parent / f".kiterank-{token}"
        if not self.is_stream:
            self.check()

    def check(self) -> None:
        if self.path.is_dir():
            if any(self.path.iterdir()):
                raise InputError(f"{self.name}: is a folder with files in it; a local --output is one file")
        elif self.path.exists() and not self.overwrite:
            raise exists(self.name)
        nearest = next(parent for parent in self.path.parents if parent.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{self.name}: cannot write in {nearest}")

    def __exit__(self, *_: object) -> None:
        if not self.is_stream:
            files.remove(str(self.partial))

    def write(self, chunks: Iterable[bytes]) -> None:
        if self.is_stream:
            with open(self.path, "ab") as stream:
                stream.writelines(chunks)
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(self.partial, "xb") as file:
                if self.path.is_file():
                    shutil.copymode(self.path, self.partial)
                file.writelines(chunks)
        except OSError as error:
            error.filename = error.filename or self.name
            raise
        self.check()
        if self.path.is_dir():
            self.path.rmdir()
        self.partial.replace(self.path)


class JobFolder(Output):
    """A folder in HDFS, made beside its place under a name that Hadoop's readers skip, and then moved there."""

    folder: str

    def __init__(self, path: str, overwrite: bool, token: str) -> None:
        from kitehdfs import dfs

        self.path = dfs.creatable(path.rstrip("/"))
        if files.plain_path(path) in ("/", "//", "."):
            raise InputError(f"{path}: the output needs a folder of its own")
        self.overwrite = overwrite
        self.staging = self.staging_of(token)
        self.folder = f"{self.staging}/new"
        self.tidy = False
        self.check()

    def staging_of(self, token: str) -> str:
        return f"{self.path.rpartition('/')[0]}/_kiterank-{token}"

    def sweep(self, token: str) -> None:
        """Delete the partial result of a killed run, but not an old output that it had just moved aside."""
        from kitehdfs import dfs

        dfs.remove(f"{self.staging_of(token)}/new")
        dfs.dfs("-rmdir", "--ignore-fail-on-non-empty", self.staging_of(token), absent_ok=True)

    def check(self) -> bool:
        """Whether anything stands in the output's place."""
        from kitehdfs import dfs

        found = dfs.listing(dfs.escape(self.path), dfs.escape(self.path) + "/*", flags=["-d"])
        inside = [files.File(*entry) for entry in found[1:]]
        if found and (inside or not found[0].is_folder) and not self.overwrite:
            raise exists(self.path)
        for file in inside:
            if not file.name.startswith(("part-", ".", "_SUCCESS", "_temporary", "_logs")):
                raise InputError(
                    f"{self.path}: holds {file.name}, which no job wrote; --overwrite replaces only a result"
                )
        return bool(found)

    def __enter__(self) -> Output:
        from kitehdfs import dfs

        # Each call starts a JVM, so this one runs while the input is looked at.
        self.background = ThreadPoolExecutor(1)
        self.making = self.background.submit(dfs.make_folders, self.staging)
        self.tidy = True
        return self

    def await_folder(self) -> None:
        self.making.result()

    def __exit__(self, *_: object) -> None:
        with uninterrupted():
            self.remove_staging()
            self.background.shutdown()

    def remove_staging(self) -> None:
        if self.tidy:
            self.tidy = False
            self.background.submit(files.remove, self.staging)

    def write(self, chunks: Iterable[bytes]) -> None:
        from kitehdfs import dfs

        self.await_folder()
        dfs.make_folders(self.folder)
        dfs.write(f"{self.folder}/part-00000", chunks)
        dfs.write(f"{self.folder}/_SUCCESS", [])
        self.publish(1)

    def publish(self, parts: int) -> None:
        """Move the finished `folder` into place. With `parts` at 0, look how many it has."""
        from kitehdfs import dfs

        def rename(number: int) -> None:
            # Streaming writes part-00000; the Java programs, and so the courses' commands, have part-r-00000.
            dfs.move(f"{self.folder}/part-{number:05d}", f"{self.folder}/part-r-{number:05d}")

        with ThreadPoolExecutor(4) as pool:
            checked = pool.submit(self.check)
            list(pool.map(rename, range(parts or len(dfs.listing(f"{self.folder}/part-*")))))
        with uninterrupted():
            if checked.result():
                self.tidy = False  # Until the new result is in place, the old one must survive.
                dfs.move(self.path, f"{self.staging}/old")
            try:
                dfs.move(self.folder, self.path)
            except KiterankError as error:
                if self.tidy:
                    raise
                raise type(error)(f"{error}. The old output is in {self.staging}/old") from None
            self.tidy = True
            self.remove_staging()


def open_output(options: OutputOptions, token: str = "") -> Output:
    """Refuses at once an output that may not be written."""
    if options.output in (None, "-"):
        return Output()
    if not options.output:
        raise InputError("--output is empty; name a file, or leave the option out")
    kind = JobFolder if files.is_remote(options.output) else LocalFile
    return kind(options.output, options.overwrite, token or secrets.token_hex(6))
