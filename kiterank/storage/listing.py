"""Which files a file name, a job's folder, a partitioned table or a glob stands for."""

from __future__ import annotations

import os
import re
from pathlib import Path

from kiterank.storage import files
from kiterank.storage.base import File
from kiterank.storage.partitions import PARTITION, Partitions
from kiterank.storage.surroundings import TEMPORARY, Surroundings, check_finished
from kitestream.formats.archives import ONLY_HADOOP, compression, damaged_archive
from kitestream.formats.where import Condition
from kitestream.mapreduce import InputError

# The endings of files that are still being written, and who writes them.
UNFINISHED = {"._COPYING_": "`hdfs dfs -put`", ".tmp": "Flume, or another program,"}
# A glob such as `out/*` also matches these folders, in which jobs keep their own records.
BOOKKEEPING = re.compile(r"_temporary|_logs|_spark_metadata|_delta_log|\.hoodie|\.(?:hive|spark)-staging.*")


def list_files(path: str) -> list[File]:
    """The files to read, in order."""
    return list_partitions(path, ())[0]


def list_partitions(path: str, where: tuple[Condition, ...]) -> tuple[list[File], dict[str, set[bytes]]]:
    """The files of the partitions that meet the conditions, in order; and the values that each key has there."""
    found = entries_of(path)
    is_by_name = is_one_named_file(path, found)
    data = found if is_by_name else [it for it in found if not is_hidden(it, path)]
    # A partition whose job has only just begun holds nothing else.
    begun = [it for it in found if it.name == TEMPORARY and it.is_folder]
    around = Surroundings(path, data + begun or found, is_by_name)
    around.refuse_managed_tables()
    if is_by_name:
        return checked(path, found), {}
    partitions = Partitions(path, data := around.committed(data), where)
    chosen = list(filter(partitions.keeps, data))
    around.refuse_unfinished_jobs([*chosen, *filter(partitions.keeps, begun)])
    partitions.check_conditions(chosen)
    return checked(path, chosen), partitions.values_in(chosen)


def visible(path: str, found: list[File]) -> list[File]:
    """The files to read of one job's folder, whose entries the caller has listed."""
    if is_one_named_file(path, found):
        return found
    check_finished(path, {file.name for file in found})
    return checked(path, [file for file in found if not is_hidden(file, path)])


def entries_of(path: str) -> list[File]:
    """All that a folder or a glob holds, with each partition replaced by its contents. A name wins over a glob."""
    system = files.file_system(path)
    if found := system.children(path) or (system.matches(path) if re.search(r"[*?\[{]", path) else []):
        while partitions := [file for file in found if file.is_folder and PARTITION.fullmatch(file.name)]:
            inside = system.children(*(folder.path for folder in partitions))
            found = [*set(found).difference(partitions), *inside]
        return found
    absent = "no such file or folder" if system is files.LOCAL else "no such file, or an empty folder"
    if os.path.isabs(path) and not os.path.exists(Path(*Path(path).parts[:2])):
        absent += f" on this machine; for HDFS, write hdfs://{path}"
    raise InputError("the folder is empty" if os.path.isdir(path) else absent, path)


def is_one_named_file(path: str, found: list[File]) -> bool:
    return len(found) == 1 and not found[0].is_folder and found[0].name == path.rpartition("/")[2]


def is_hidden(file: File, path: str) -> bool:
    """True for what Hadoop skips, a name that starts with _ or a dot, and for the contents of a job's own folders."""
    untyped = set(file.folder.split("/")) - set(path.split("/"))
    return file.name.startswith(("_", ".")) or any(map(BOOKKEEPING.fullmatch, untyped))


def check_written(file: str, named: str) -> None:
    """Refuse a file whose name says that it is still being written, unless the path that the user `named` says so."""
    for ending, writer in UNFINISHED.items():
        if file.endswith(ending) and not named.endswith(ending):
            cause = f"{writer} is still writing this file, or was stopped while it did"
            advice = "wait until it is renamed, delete it, or name only the finished files with a glob"
            raise InputError(f"{cause}; {advice}", file)


def checked(path: str, found: list[File]) -> list[File]:
    """The files in order, unless one of them cannot be whole."""
    if not found:
        raise InputError("the folder holds no files to read", path)
    found = sorted(found, key=lambda file: files.natural(file.path))
    for file in found:
        if file.is_folder:
            raise InputError(f"a folder inside {path}; name the files with a glob", file.path)
        check_written(file.path, path)
        if not file.size and compression(file.path) not in ("", *ONLY_HADOOP):
            raise damaged_archive(file.path, "it has no bytes")
    return found
