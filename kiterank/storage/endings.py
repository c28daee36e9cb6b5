"""What the ending of --output promises to whoever opens the file."""

from __future__ import annotations

import re
from collections.abc import Sequence

from kiterank.extras import require
from kitestream.mapreduce import InputError

ARCHIVES = re.compile("t?gz|bz2|xz|lzma|zst|lz4|snappy|deflate|zip|7z|rar|tar")
OURS = ("csv", "tsv", "mtx", "parquet")
OTHERS = re.compile(
    "(nd)?jsonl?|ya?ml|toml|xml|html?|xls[xm]?|ods|docx|pdf|png|jpe?g|svg|pq|orc|avro|arrow|feather|seq"
    "|np[yz]|mat|rds|rdata|pkl|pickle|h5|hdf5|db|sqlite3?|duckdb|graphml|gexf|gml|dot"
)


def ending_of(output: str | None) -> str:
    _, dot, ending = (output or "").rstrip("/").rpartition(".")
    return ending.lower() if dot else ""


def refuse_archive(output: str | None) -> None:
    if ARCHIVES.fullmatch(ending_of(output)):
        raise InputError("results are not compressed; for that, pipe standard output to gzip", output)


def choose_format(output: str | None, asked: str | None, written: Sequence[str], default: str) -> str:
    """The format that was asked for, else the one that the ending names. `written` are those that the job has."""
    refuse_archive(output)
    ending = ending_of(output)
    if ending == "parquet" and asked not in (None, ending):
        raise InputError(
            f"--output-format {asked} writes text; leave it out, or end the name in .txt", output
        )
    if "parquet" in (ending, asked):
        require("parquet")
    if OTHERS.fullmatch(ending) or ending in OURS and ending not in written and not asked:
        endings = ", ".join(f".{format}" for format in OURS if format in written)
        raise InputError(
            f"this result cannot be written as {ending}; end the name in {endings} or .txt", output
        )
    return asked or (ending if ending in OURS else default)
