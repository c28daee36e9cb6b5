"""The log in which Spark's streaming file sink lists the files that it has committed.

It has a file for each batch, named by its number. Every few batches, `NUMBER.compact` takes in all the earlier
ones. A file is a line `v1`, and then a JSON object for each data file.
"""

from __future__ import annotations

import json
import re
import tempfile
from pathlib import Path
from urllib.parse import unquote

from kiterank.storage import files
from kitestream.mapreduce import InputError

SINK_LOG = "_spark_metadata"
BATCH = re.compile(r"(\d+)(\.compact)?")


def committed_names(log: str) -> set[str]:
    """The names of the data files. Each holds a UUID, and unlike the logged paths they survive a move."""
    batches = [
        (found, it) for it in files.file_system(log).children(log) if (found := BATCH.fullmatch(it.name))
    ]
    first = max((int(found[1]) for found, _ in batches if found[2]), default=0)
    current = [file for found, file in batches if int(found[1]) >= first]
    with tempfile.TemporaryDirectory() as scratch:
        copies = files.fetch(current, scratch)
        return {name for file, copy in zip(current, copies) for name in names_in(Path(copy), file.path)}


def names_in(batch: Path, name: str) -> list[str]:
    version, *lines = batch.read_bytes().splitlines() or [b""]
    try:
        if version == b"v1":
            return [unquote(json.loads(line)["path"].rpartition("/")[2]) for line in lines]
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    cause = "this log of Spark's streaming sink is damaged, or of a later version"
    raise InputError(f"{cause}; export the table with spark.read.parquet(TABLE).write.parquet(NEW)", name)
