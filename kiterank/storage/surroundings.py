"""What the folders around an input's files say about them.

A managed table keeps deleted rows in its files, a streaming sink keeps batches that it never committed, and a
running job has written only some of its parts. The files themselves show none of this: the mark lies in a folder
above them, which the user may not have named.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from kiterank import progress
from kiterank.storage import files
from kiterank.storage.base import File
from kiterank.storage.partitions import PARTITION
from kiterank.storage.sink_log import SINK_LOG, committed_names
from kitestream.mapreduce import InputError

TEMPORARY, SUCCESS = "_temporary", "_SUCCESS"
HIVE_TRANSACTION = re.compile(r"base_\d{7}(?:_v\d+)?|(?:delete_)?delta_\d{7}_\d{7}(?:_\d+)?(?:_v\d+)?")


class TableKind(NamedTuple):
    """A kind of managed table."""

    name: str
    glob: str  # Matches its mark, from the table's top folder.
    mark: str  # A regular expression for the same.
    export: str
    nests_freely: bool = True  # Whether its files may lie in folders of any name.


MANAGED_TABLES = (
    TableKind(
        "a Delta Lake",
        "_delta_log",
        "_delta_log",
        "spark.read.format('delta').load(TABLE).write.parquet(NEW)",
    ),
    TableKind("a Hudi", ".hoodie", r"\.hoodie", "spark.read.format('hudi').load(TABLE).write.parquet(NEW)"),
    TableKind(
        "an Iceberg",
        "metadata/[0-9v]*.metadata.json*",
        r"metadata/[^/]*\.metadata\.json[^/]*",
        "spark.table(TABLE).write.parquet(NEW)",
    ),
    TableKind(
        "a transactional Hive",
        "[bd]*_[0-9][0-9][0-9][0-9][0-9][0-9][0-9]*",
        HIVE_TRANSACTION.pattern,
        "INSERT OVERWRITE DIRECTORY 'NEW' STORED AS PARQUET SELECT * FROM TABLE",
        False,
    ),
)


def check_finished(folder: str, names: set[str]) -> None:
    """Refuse a job's folder that holds these names, if they show that its job is still running or was killed."""
    if TEMPORARY in names and SUCCESS not in names:
        raise InputError("its job has not finished: it has _temporary and no _SUCCESS", folder)


def upward(folder: str) -> Iterator[str]:
    """A folder and every folder above it. On this machine, links are followed first."""
    if files.is_local(folder):
        root, place = "", PurePosixPath(os.path.realpath(folder))
    else:
        root, place = re.findall(r"^[^:]+:(?://[^/]*)?", folder)[0], PurePosixPath(files.plain_path(folder))
    return (root + str(it) for it in (place, *place.parents))


def is_inside_a_table(folder: str) -> bool:
    """True for the folders that tables make below their top: partitions, Hive's transactions and Iceberg's `data`."""
    name = folder.rpartition("/")[2]
    return name == "data" or bool(PARTITION.fullmatch(name) or HIVE_TRANSACTION.fullmatch(name))


def table_folders(folder: str) -> Iterator[str]:
    """A folder and those above it, up to the first that is not inside a table."""
    for above in upward(folder):
        yield above
        if not is_inside_a_table(above):
            return


def is_columnar(file: File) -> bool:
    return file.name.endswith((".parquet", ".orc"))


class Surroundings:
    def __init__(self, path: str, found: list[File], is_by_name: bool) -> None:
        """Looks for every mark at once, since in HDFS each look starts a JVM.

        Parquet or ORC may lie at any depth in a managed table. Text counts as a table's only in the folders that
        tables make, and not if the user named the one file, which may be a note or a list that was put there.
        """
        self.path, self.system = path, files.file_system(path)
        columnar = {file.folder for file in found if is_columnar(file)}
        folders = set() if is_by_name else {file.folder for file in found}
        # For each folder that holds some of the files, those that may be the top of their table.
        self.tops = {folder: list(table_folders(folder)) for folder in folders}
        near = {top for tops in self.tops.values() for top in tops}
        every = near.union(*map(upward, columnar))
        wanted = [
            (top, it.glob) for it in MANAGED_TABLES for top in sorted(every if it.nests_freely else near)
        ]
        wanted += [(top, name) for top in sorted(near) for name in (SINK_LOG, TEMPORARY, SUCCESS)]
        self.marks = self.system.find(wanted)
        self.present = {self.key(mark.path) for mark in self.marks}

    def key(self, path: str) -> str:
        """The same for our spelling of a path and for Hadoop's."""
        return path if self.system is files.LOCAL else self.system.plain(path)

    def has(self, folder: str, name: str) -> bool:
        return self.key(files.join(folder, name)) in self.present

    def shown(self, folder: str) -> str:
        """Relative, if the user's path is."""
        return (
            os.path.relpath(folder) if files.is_local(self.path) and not os.path.isabs(self.path) else folder
        )

    def refuse_managed_tables(self) -> None:
        for kind in MANAGED_TABLES:
            for mark in self.marks:
                if found := re.fullmatch(rf"(.*/)(?:{kind.mark})", mark.path, re.S):
                    table = f"{self.shown(found[1])} is {kind.name} table"
                    cause = f"{table}, whose files may hold rows that were deleted or replaced"
                    raise InputError(f"{cause}; export it as plain Parquet, as with {kind.export}", self.path)

    def committed(self, found: list[File]) -> list[File]:
        """The files, without those of Spark's streaming sink that its log does not list."""
        tops = {top for tops in self.tops.values() for top in tops}
        logs = {top: committed_names(files.join(top, SINK_LOG)) for top in tops if self.has(top, SINK_LOG)}
        kept = [
            file
            for file in found
            if file.is_folder or all(file.name in logs[top] for top in self.tops[file.folder] if top in logs)
        ]
        if left_out := len(found) - len(kept):
            progress.say(
                f"left out {progress.counted(left_out, 'file')} that Spark's streaming sink never committed"
            )
        return kept

    def refuse_unfinished_jobs(self, found: Iterable[File]) -> None:
        """A _SUCCESS speaks only for its own folder, and not for a later job that adds to it."""
        below: dict[
            str, set[str]
        ] = {}  # For each folder that has a _temporary, the paths from it to those read.
        for tops in map(self.tops.__getitem__, sorted({file.folder for file in found})):
            for top in tops:
                if self.has(top, TEMPORARY):
                    below.setdefault(top, set()).add(tops[0].removeprefix(top))
        for top, partitions in below.items():
            check_finished(self.shown(top), {it for it in (TEMPORARY, SUCCESS) if self.has(top, it)})
            pending = self.system.walk(files.join(top, TEMPORARY))
            if any(name.endswith(tuple(partitions)) for name, _ in pending if name):
                cause = "a job that adds to it has not finished: it has written to _temporary"
                raise InputError(
                    f"{cause}; wait for that job, or delete _temporary if it has ended", self.shown(top)
                )
