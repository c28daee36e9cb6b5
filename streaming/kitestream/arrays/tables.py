"""Reading Parquet and ORC. Their columns are written out as text, so that one reader serves every input."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import SEEK_END, BufferedIOBase
from typing import Any, NamedTuple

import pyarrow as arrow
from pyarrow import compute, types

from kitestream.formats.archives import table_format
from kitestream.mapreduce import InputError, quoted

ROWS = 1 << 16
EXACT_BITS = {16: 11, 32: 24, 64: 53}  # By a float's width. From this power of 2 on, it may be a rounded id.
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
        exact = 2.0 ** EXACT_BITS[values.type.bit_width if is_name else 64]
        kind = values.type
        values = compute.cast(values, arrow.float32()) if kind == arrow.float16() else values
        none = arrow.nulls(len(values), values.type)
        values = compute.if_else(compute.is_nan(values), none, values)
        sizes = compute.abs(compute.cast(values, arrow.float64()))
        is_whole = compute.and_(compute.equal(compute.floor(sizes), sizes), compute.less(sizes, exact))
        whole = compute.cast(compute.if_else(is_whole, values, none), arrow.int64(), safe=False)
        if is_name and whole.null_count > values.null_count:
            odd = compute.filter(values, compute.invert(is_whole))[0]
            raise arrow.ArrowInvalid(
                f"{odd}; the type {kind} holds every whole number only below {exact:.0f}"
            )
        values = compute.coalesce(*(compute.cast(it, arrow.large_string()) for it in (whole, values)))
    elif types.is_decimal(values.type) and is_name:
        values = compute.cast(values, arrow.decimal128(38, 0))
    if not (types.is_binary(values.type) or types.is_large_binary(values.type)):
        values = compute.cast(values, arrow.large_string())
    return compute.cast(values, arrow.large_binary())


def as_value_of(kind: Any, typed: bytes) -> bytes | None:
    """The text that a column of this type has for a typed value, or None."""
    with suppress(arrow.ArrowException, ValueError):
        return bytes(as_strings(compute.cast(arrow.array([typed.decode()]), kind))[0].as_py())
    return None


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
        self.stream, self.handle = stream, arrow.PythonFile(stream, "r")
        with self.reading(is_footer=True):
            self.open()
        names = ("" if it.name.startswith("__index_level_") else it.name for it in self.fields)
        self.columns = [name.encode().lower() for name in names]

    def open(self, old_timestamps: str | None = None) -> None:
        """`old_timestamps` is the unit for Parquet's INT96, as Spark writes times.

        The default, nanoseconds, holds the years from 1677 to 2262: 9999-12-31 comes out in 1816, with no error.
        """
        if self.format == "Parquet":
            from pyarrow.parquet import ParquetFile

            self.file = ParquetFile(
                self.handle,
                buffer_size=READ_AHEAD,
                pre_buffer=False,
                coerce_int96_timestamp_unit=old_timestamps,
            )
            self.schema, self.rows = self.file.schema_arrow, self.file.metadata.num_rows
            self.groups = self.file.num_row_groups
        else:
            from pyarrow.orc import ORCFile

            self.file = ORCFile(self.handle)
            self.schema, self.rows, self.groups = self.file.schema, self.file.nrows, self.file.nstripes
        self.fields, self.ranges = in_frames_order(self.schema)

    @contextmanager
    def reading(self, is_footer: bool = False, has_times: bool = False) -> Iterator[None]:
        """pyarrow's errors do not tell a damaged file from a sound one that is beyond it, so the circumstances must."""
        try:
            yield
        except (arrow.ArrowException, OSError) as error:
            if getattr(error, "errno", None) or isinstance(error, MemoryError):
                raise
            cannot = f"pyarrow {arrow.__version__} cannot read this {self.format} file ({error})"
            if is_footer and self.format == "Parquet" and self.ends_as_parquet():
                cause = (
                    f"{cannot}; it may have a newer type of column: upgrade pyarrow, or else fetch it again"
                )
            elif has_times and self.format == "ORC":
                cause = f"{cannot}; it reads no time before 1677 or after 2262: save the table as Parquet if it has one"
            else:
                cause = f"the {self.format} file is truncated or damaged ({error})"
            raise InputError(cause, self.name) from None

    def ends_as_parquet(self) -> bool:
        self.stream.seek(-4, SEEK_END)
        return self.stream.read(4) == b"PAR1"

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

    def spelled(self, column: bytes, value: bytes) -> bytes | None:
        """A value that a user typed, as this column's text has it: 1.0 as 1, or a day as its first instant.

        None if the column's type has no such value.
        """
        kind = self.field(column).type
        kind = kind.value_type if types.is_dictionary(kind) else kind
        if not value or types.is_null(kind) or self.holds_text(column):
            return value
        is_far = self.is_beyond_nanoseconds(column, value)
        return as_value_of(arrow.timestamp("us") if is_far else kind, value)

    def is_beyond_nanoseconds(self, column: bytes, value: bytes) -> bool:
        """True for a time, such as 9999-12-31, that a column of Parquet's nanoseconds could hold only as INT96."""
        kind = self.field(column).type
        return (
            self.format == "Parquet"
            and kind == arrow.timestamp("ns")
            and bool(value)
            and not as_value_of(kind, value)
        )

    def no_such_value(self, column: bytes, value: bytes) -> InputError:
        cause = f"--where: {quoted(value)} is no value of {column.decode()}, whose type is {self.field(column).type}"
        return InputError(cause, self.name)

    def holds_numbers(self, column: bytes) -> bool:
        kind = self.field(column).type
        return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))

    def rows_before(self, group: int) -> int:
        if self.format == "Parquet":
            return sum(self.file.metadata.row_group(at).num_rows for at in range(group))
        return sum(self.file.read_stripe(at, self.schema.names[:1]).num_rows for at in range(group))

    def batches(
        self, columns: Sequence[bytes], groups: range, named: int = 0, rows: int = ROWS
    ) -> Iterator[Batch]:
        """The first `named` columns hold names."""
        names = [self.field(column).name for column in columns]
        with self.reading(has_times=any(types.is_timestamp(self.field(it).type) for it in columns)):
            for group in groups:
                if self.format == "Parquet":
                    some = self.file.iter_batches(rows, [group], list(set(names)), use_threads=False)
                else:
                    stripe = self.file.read_stripe(group, list(set(names)))
                    some = (stripe.slice(first, rows) for first in range(0, len(stripe), rows))
                yield from (
                    Batch(list(map(batch.column, names)), self.name, named) for batch in some if len(batch)
                )
