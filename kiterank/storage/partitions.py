"""A table's `key=value` folders, as Hive and Spark write them."""

from __future__ import annotations

import re
from urllib.parse import unquote_to_bytes

from kiterank.storage.base import File
from kitestream.formats.where import Condition, by_column
from kitestream.mapreduce import InputError

PARTITION = re.compile(r"([^.=][^=]*)=(.*)")
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def keys_of(path: str, file: File) -> dict[str, bytes]:
    """From the folders between an input and one of its files."""
    folders = map(PARTITION.fullmatch, set(file.path.split("/")[:-1]) - set(path.split("/")))
    return {it[1].lower(): unquote_to_bytes(it[2].replace(NO_VALUE, "")) for it in folders if it}


def choose_partitions(
    path: str, found: list[File], where: tuple[Condition, ...]
) -> tuple[list[File], dict[str, set[bytes]]]:
    """The files whose keys meet the conditions on those, and the values that each key then has."""
    keyed = [(file, keys_of(path, file)) for file in found]
    names = {name for _, keys in keyed for name in keys}
    conditions = [it for it in where if it.column.lower() in names]
    for (name, equal), values in by_column(conditions).items():
        keyed = [(file, keys) for file, keys in keyed if (keys.get(name, b"") in values) == equal]
    if not keyed:
        raise InputError(f"no partition has {' and '.join(map(str, conditions))}", path)
    return [file for file, _ in keyed], {name: {keys.get(name, b"") for _, keys in keyed} for name in names}
