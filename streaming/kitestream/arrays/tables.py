"""Reading Parquet and ORC. Their columns are written out as text, so that one reader serves every input."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from typing import Any, NamedTuple

import pyarrow as arrow
from pyarrow import compute, types

from kitestream.formats.archives import table_format
from kitestream.mapreduce import InputError, quoted

ROWS = 1 << 16
EXACT = 2.0**53  # From here on, a double may be a rounded id.
READ_AHEAD = 1 << 20
NOT_A_NAME = "its {} values cannot be read; give columns of strings or numbers, with one link a row"


def constant(text: bytes) -> Any:
    """Made without pyarrow's converter, which would import pandas."""
    ends = arrow.py_buffer(bytes(8) + len(text).to_bytes(8, "little"))
    return arrow.Array.from_buffers(arrow.large_binary(), 1, [None, ends, arrow.py_buffer(text)])[0]


def in_frames_order(schema: Any) -> tuple[list[Any], list[str]]:
    """The fields with pandas' index first, as in its CSV; and the names of indices that it only described."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    ranges = [it["name"] for it in index if isinstance(it, dict) and it["name"]]
    return sorted(schema, key=lambda field: field.name not in index), ranges


def as_strings(values: Any, is_name: bool = False) -> Any:
    """Reals that are whole are spelled as integers: pandas makes floats of ids that have a gap among them."""
    if types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if types.is_floating(values.type):
        none = arrow.nulls(len(values), values.type)
        values = compute.if_else(compute.is_nan(values), none, values)
        sizes = compute.abs(compute.cast(values, arrow.float64()))
        is_whole = compute.and_(compute.equal(compute.floor(sizes), sizes), compute.less(sizes, EXACT))
        whole = compute.cast(compute.if_else(is_whole, values, none), arrow.int64(), safe=False)
        if is_name and whole.null_count > values.null_count:
            raise arrow.ArrowInvalid(compute.filter(values, compute.invert(is_whole))[0])
        values = compute.coalesce(*(compute.cast(it, arrow.large_string()) for it in (whole, values)))
    elif types.is_decimal(values.type) and is_name:
        values = compute.cast(values, arrow.decimal128(38, 0))
    if not (types.is_binary(values.type) or types.is_large_binary(values.type)):
        values = compute.cast(values, arrow.large_string())
    return compute.cast(values, arrow.large_binary())


def joined(columns: Sequence[Any]) -> bytes:
    """Lines of tab-separated fields. A missing value is an empty field."""
    nulls = {"null_handling": "replace"}
    last = compute.binary_join_element_wise(columns[-1], constant(b""), constant(b"\n"), **nulls)
    lines = compute.binary_join_element_wise(*columns[:-1], last, constant(b"\t"), **nulls)
    _, ends, text = lines.buffers()
    return bytes(text[: memoryview(ends).cast("B").cast("q")[len(lines)]])


class Batch(NamedTuple):
    """Some rows of the chosen columns."""

    columns: list[Any]
    file: str
    names: int  # How many of the columns, from the first, hold names.

    def text(self) -> bytes:
        try:
            strings = [as_strings(column, at < self.names) for at, column in enumerate(self.columns)]
        except arrow.ArrowInvalid as error:
            cause = f"a name must be a string or an exact whole number ({error}); check --source and --target"
            raise InputError(cause, self.file) from None
        text = joined(strings)
        if text.count(b"\t") + text.count(b"\n") == len(strings[0]) * len(strings) and b"\r" not in text:
            return text
        # So that a row stays one line. A name with CR in it is still refused.
        marks = ("\r" if at < self.names else " " for at in range(len(strings)))
        return joined(
            [compute.replace_substring_regex(it, "[\t\n\r]", mark) for it, mark in zip(strings, marks)]
        )

    def integers(self) -> list[memoryview] | None:
        """Each column as 64-bit words, if all are signed integers and none is missing."""
        if not all(types.is_signed_integer(it.type) and not it.null_count for it in self.columns):
            return None
        words = (compute.cast(column, arrow.int64()) for column in self.columns)
        return [memoryview(it.buffers()[1])[8 * it.offset : 8 * (it.offset + len(it))] for it in words]


class TableFile:
    """One file. Its row groups, or stripes, can be read apart."""

    def __init__(self, stream: BufferedIOBase, name: str) -> None:
        self.name, self.format = name, table_format(stream.read(256))
        if not self.format:
            raise InputError(
                "not Parquet or ORC, as the first file is; give only the files of one table", name
            )
        with self.reading():
            if self.format == "Parquet":
                from pyarrow.parquet import ParquetFile

                self.file = ParquetFile(stream, buffer_size=READ_AHEAD, pre_buffer=False)
                self.schema, self.rows = self.file.schema_arrow, self.file.metadata.num_rows
                self.groups = self.file.num_row_groups
            else:
                from pyarrow.orc import ORCFile

                self.file = ORCFile(stream)
                self.schema, self.rows, self.groups = self.file.schema, self.file.nrows, self.file.nstripes
        self.fields, self.ranges = in_frames_order(self.schema)
        names = ("" if it.name.startswith("__index_level_") else it.name for it in self.fields)
        self.columns = [name.encode().lower() for name in names]

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (arrow.ArrowException, OSError) as error:
            if getattr(error, "errno", None) or isinstance(error, MemoryError):
                raise
            raise InputError(f"the {self.format} file is truncated or damaged ({error})", self.name) from None

    @property
    def flat_columns(self) -> list[bytes]:
        return [name for name, field in zip(self.columns, self.fields) if not types.is_nested(field.type)]

    def holds_reals(self, column: bytes) -> bool:
        return bool(types.is_floating(self.field(column).type))

    def holds_text(self, column: bytes) -> bool:
        return "string" in str(self.field(column).type)

    def field(self, column: bytes) -> Any:
        if column not in self.columns:
            raise InputError(f"it has no column {column.decode()}, as the first file has", self.name)
        field = self.fields[self.columns.index(column)]
        if types.is_nested(field.type):
            raise InputError(f"the column {field.name}: {NOT_A_NAME.format(field.type)}", self.name)
        return field

    def spelled(self, column: bytes, value: bytes) -> bytes:
        """A value that a user typed, as this column's text has it: 1.0 as 1, or a day as its first instant."""
        kind = self.field(column).type
        if not value or types.is_dictionary(kind) or self.holds_text(column):
            return value
        try:
            return bytes(as_strings(compute.cast(arrow.array([value.decode()]), kind))[0].as_py())
        except (arrow.ArrowException, ValueError):
            cause = f"--where: {quoted(value)} is no value of {column.decode()}, whose type is {kind}"
            raise InputError(cause, self.name) from None

    def rows_before(self, group: int) -> int:
        if self.format == "Parquet":
            return sum(self.file.metadata.row_group(at).num_rows for at in range(group))
        return sum(self.file.read_stripe(at, self.schema.names[:1]).num_rows for at in range(group))

    def batches(
        self, columns: Sequence[bytes], groups: range, named: int = 0, rows: int = ROWS
    ) -> Iterator[Batch]:
        """The first `named` columns hold names."""
        names = [self.field(column).name for column in columns]
        with self.reading():
            for group in groups:
                if self.format == "Parquet":
                    some = self.file.iter_batches(rows, [group], list(set(names)), use_threads=False)
                else:
                    stripe = self.file.read_stripe(group, list(set(names)))
                    some = (stripe.slice(first, rows) for first in range(0, len(stripe), rows))
                yield from (
                    Batch(list(map(batch.column, names)), self.name, named) for batch in some if len(batch)
                )
