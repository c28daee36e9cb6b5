"""Writing a result as Parquet. Tasks print text, which the Master turns into columns as it passes."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import IO, Any

import pyarrow as arrow
from pyarrow import compute, csv, parquet

from kitestream.formats.matrix import TRIPLES_NOTE
from kitestream.formats.source import whole_lines
from kitestream.runtime.splits import CHUNK

ROW_GROUP = 16 << 20  # In bytes of text.
TYPES = {int: arrow.int64(), float: arrow.float64(), str: arrow.string()}


def read_text(text: IO[bytes], types: Mapping[str, Any]) -> Iterator[Any]:
    text.seek(0)
    fields = csv.ParseOptions(delimiter="\t", quote_char=False)
    values = csv.ConvertOptions(column_types=types, null_values=[])
    for chunk in whole_lines(text.read, ROW_GROUP, "the result"):
        lines = csv.ReadOptions(column_names=list(types), block_size=len(chunk) + 1)
        yield csv.read_csv(arrow.BufferReader(chunk), lines, fields, values)


def are_integers(strings: Any) -> bool:
    """Whether 64 bits hold them all, and would give them back as they are written: 007 is a name."""
    try:
        return bool(compute.cast(compute.cast(strings, arrow.int64()), arrow.string()).equals(strings))
    except arrow.ArrowInvalid:
        return False


def as_parquet(chunks: Iterable[bytes], columns: Mapping[str, type], scratch: str) -> Iterator[bytes]:
    """From tab-separated lines. A column of `int` becomes one of strings if any of its values needs that."""
    with tempfile.TemporaryFile(dir=scratch) as text, tempfile.TemporaryFile(dir=scratch) as packed:
        chunks = filter(None, chunks)
        text.write(next(chunks, b"").removeprefix(TRIPLES_NOTE + b"\n"))  # The columns' names say as much.
        text.writelines(chunks)
        types = {name: TYPES[kind] for name, kind in columns.items()}
        whole = {name for name, kind in columns.items() if kind is int}
        for rows in read_text(text, dict.fromkeys(columns, TYPES[str])) if whole else ():
            for name in [name for name in whole if not are_integers(rows[name])]:
                whole.remove(name)
                types[name] = TYPES[str]
            if not whole:
                break
        with parquet.ParquetWriter(packed, arrow.schema(types)) as writer:
            for rows in read_text(text, types):
                writer.write_table(rows)
        packed.seek(0)
        yield from iter(partial(packed.read, CHUNK), b"")
