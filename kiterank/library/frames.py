"""The columns of a frame of pandas or Polars, or of an Arrow table. The first two libraries are never imported."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kiterank.objects.numbers import objects_of
from kiterank.objects.pages import Column, as_list
from kiterank.options import ReadingOptions
from kitestream.arrays.types import Array
from kitestream.mapreduce import InputError
from kitestream.sniff.choices import Choices
from kitestream.sniff.column_names import find_ends, find_indices, find_user_and_item
from kitestream.sniff.columns import ColumnChooser

# How pandas, Polars and Arrow name their types of strings.
STRING_TYPES = ("str", "string", "large_string", "string_view", "Utf8", "String")
NAMES_OF_VALUES = ("rank", "weight")  # For the column beside `page`.


class ArrowFrame:
    """An Arrow table, with as much of a frame's interface as this package uses."""

    def __init__(self, table: Any) -> None:
        self.table, self.columns = table, table.column_names

    def __getitem__(self, name: str) -> Any:
        return self.table.column(self.columns.index(name))

    def to_numpy(self) -> Array:
        return np.column_stack([values_in(column) for column in self.table.columns])

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self.to_numpy()


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def is_frame(value: Any) -> bool:
    return hasattr(type(value), "to_numpy") and hasattr(value, "columns")


def collected(value: Any, name: str) -> Any:
    """Return a lazy frame, or a table that offers Arrow's stream interface, as a frame. Other values stay as they are.

    A stream may be readable only once, so this is done once for each argument.
    """
    if library_of(value) == "pyspark":
        advice = 'write it with .write.parquet(PATH), and give that path, perhaps with engine="spark"'
        raise InputError(f"a Spark DataFrame cannot be read where it is; {advice}", name)
    if library_of(value) == "polars" and hasattr(value, "collect"):
        return value.collect()
    if hasattr(type(value), "__arrow_c_stream__") and not hasattr(type(value), "to_numpy"):
        import pyarrow

        try:
            table = pyarrow.table(value)
            return table.to_pandas() if has_pandas_index(table) else ArrowFrame(table)
        except (pyarrow.ArrowException, ImportError) as error:
            raise InputError(f"its Arrow stream cannot be read as a table ({error})", name) from error
    return value


def has_pandas_index(table: Any) -> bool:
    """True if pandas noted an index other than its plain row numbers. Arrow keeps that after the columns."""
    levels = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return any(level["name"] if isinstance(level, dict) else level in table.column_names for level in levels)


def column_at(frame: Any, number: int) -> Any:
    """Return a column by its position, since two may have one name."""
    if isinstance(frame, ArrowFrame):
        return frame.table.column(number)
    return frame.iloc[:, number] if hasattr(frame, "iloc") else frame[frame.columns[number]]


def list_of(column: Any) -> list[Any]:
    items: list[Any] = column.to_pylist() if library_of(column) == "pyarrow" else column.to_list()
    return items


def type_of(column: Any) -> str:
    return str(column.type if library_of(column) == "pyarrow" else column.dtype)


def numbers_in(column: Any) -> Array | None:
    """Return a column of integers or floats as an array, unless it has another type or a missing value."""
    if not type_of(column).lower().startswith(("int", "uint", "float", "double")) or "128" in type_of(column):
        return None
    numbers: Array = np.asarray(column.to_numpy())
    has_missing_values = numbers.dtype.kind not in "iuf" or (
        numbers.dtype.kind == "f" and np.isnan(numbers).any()
    )
    return None if has_missing_values else numbers


def values_in(column: Any) -> Array:
    """Return a column of weights or values, with whatever it holds."""
    numbers = numbers_in(column)
    return objects_of(list_of(column)) if numbers is None else numbers


def as_column(ids: Array) -> Column:
    """Return an array of pages as a column."""
    are_short_integers = ids.dtype.kind in "iu" and int(ids.max(initial=0)) < 2**63
    return ids.astype(np.int64, copy=False) if are_short_integers else as_list(ids)


def pages_in(column: Any, name: str) -> Column:
    """Return a column of pages. Integers and strings do not become Python objects."""
    kind = type_of(column)
    if "float" in kind.lower() or kind.startswith("double"):
        check_ids(column.to_numpy(), name)
    elif (numbers := numbers_in(column)) is not None:
        return as_column(numbers)
    elif kind.partition("[")[0] in STRING_TYPES:
        import pyarrow

        with suppress(UnicodeError):  # Python's strings may hold half of a surrogate pair.
            strings = column.to_arrow() if library_of(column) == "polars" else column
            strings = pyarrow.array(strings) if library_of(strings) == "pandas" else strings
            return pyarrow.chunked_array(getattr(strings, "chunks", [strings]), strings.type).cast(
                "large_string"
            )
    return list_of(column)


def are_names_of_ends(names: Any) -> bool:
    """True if these are the usual names of a link's ends, of a row and a column, or of a user and an item."""
    header = [str(name).encode() for name in names]
    return bool(find_ends(header) or find_indices(header) or find_user_and_item(header))


def index_names(value: Any) -> list[Any]:
    """Return the names of a pandas index's levels, any of which may be None; or [] if it only numbers the rows."""
    names = list(getattr(getattr(value, "index", None), "names", ()))
    return [] if names == [None] and value.index.dtype.kind in "iu" else names


def has_ends_in_index(frame: Any) -> bool:
    return len(levels := index_names(frame)) > 1 and are_names_of_ends([*levels, *frame.columns])


def has_ends_in_columns(frame: Any, options: ReadingOptions) -> bool:
    """True if the options, or the names of the columns, show that both ends are among a frame's own columns."""
    columns = [str(column).lower() for column in frame.columns]
    chosen = [column.lower() for column in (options.source, options.target) if column]
    if not all(column in columns or column.isdecimal() for column in chosen):
        return False
    return len(chosen) == 2 or are_names_of_ends(columns)


def with_index(frame: Any, options: ReadingOptions, name: str) -> Any:
    """Return the frame with its index as its first columns, as in its CSV, if the index may hold ends of links."""
    levels = index_names(frame)
    if not levels or has_ends_in_columns(frame, options):
        return frame
    if None in levels or any(level in frame.columns for level in levels):
        advice = "call reset_index() if it does, or reset_index(drop=True) if not"
        raise InputError(f"the frame's index may hold the ends of links; {advice}", name)
    return frame.reset_index()


def check_ids(ids: Any, name: str) -> None:
    """Refuse floats that are too large to be exact ids, since several pages may have been rounded to one."""
    ids = np.asarray(ids)
    if ids.dtype.kind == "f":
        exact = 2 ** (np.finfo(ids.dtype).nmant + 1)
        if (np.abs(ids) >= exact).any():
            cause = f"its ids are of the type {ids.dtype}, which holds every whole number only below {exact}"
            raise InputError(f"{cause}; keep them as integers from the start", name)


class LinkColumns(NamedTuple):
    """Links, as a program has them."""

    sources: Column
    targets: Column
    weights: Array | None = None
    are_undirected: Array | None = None  # From a column Type.
    names: tuple[bytes, ...] = ()  # Of the columns of the sources and the targets, if they have any.


def links_in_frame(frame: Any, options: ReadingOptions, name: str, matrix_values: bool) -> LinkColumns:
    """Choose a frame's columns as those of a CSV file are, except that a label such as 0 wins over a number from 1."""
    frame = with_index(frame, options, name)
    names = [str(column) for column in frame.columns]
    chosen = (options.source, options.target, options.choices.for_known_columns.weight)
    source, target, weight = (
        str(names.index(column) + 1) if column in names else column for column in chosen
    )
    choices = Choices(source=source, target=target, weight=weight, matrix_values=matrix_values)
    columns = ColumnChooser(name, [column.lower().encode() for column in names], choices).choose()
    if max(columns.source, columns.target) >= len(names):
        raise InputError("a link needs two columns", name)
    column = partial(column_at, frame)
    are_undirected = None
    if columns.type is not None:
        words = list_of(column(columns.type))
        are_undirected = np.array([str(word).lower() == "undirected" for word in words], bool)
    weights = None if columns.weight is None else values_in(column(columns.weight))
    ends = pages_in(column(columns.source), name), pages_in(column(columns.target), name)
    labels = list(frame.columns)
    # pandas numbers the columns that have no names.
    end_names = (labels[end].encode() if isinstance(labels[end], str) else b"" for end in columns[:2])
    return LinkColumns(*ends, weights, are_undirected, tuple(end_names))


def has_pages_in_index(frame: Any, name: str) -> bool:
    """True if the one column of a frame holds numbers for the pages in its index, and False if it holds pages."""
    column_name = str(frame.columns[0]).lower()
    if not hasattr(frame, "index") or column_name == "page":
        return False
    kind = column_at(frame, 0).dtype.kind
    if column_name in NAMES_OF_VALUES or (kind == "f" and index_names(frame)):
        return True
    if kind not in "iuf" or list(frame.index) == list(range(len(frame))):
        return False
    cause = "either the frame's index or its one column may hold the pages"
    raise InputError(f"{cause}; call the column page if it does, and otherwise rank or weight", name)


def pages_and_values(frame: Any, name: str) -> tuple[list[Any], Array | None]:
    """Return the pages of a frame that lists some, and the rank or weight of each, if it has those."""
    names = [str(column).lower() for column in frame.columns]
    columns = [column_at(frame, number) for number in range(len(names))]
    named_values = [column for column, word in zip(columns, names) if word in NAMES_OF_VALUES]
    if "page" in names and len(named_values) == 1:
        return list_of(columns[names.index("page")]), values_in(named_values[0])
    if len(columns) == 1 and has_pages_in_index(frame, name):
        return list(frame.index), values_in(columns[0])
    if len(columns) == 2 and (names[0] in NAMES_OF_VALUES or names[1] == "page"):
        columns.reverse()
    if len(columns) not in (1, 2):
        cause = f"the frame has {len(columns)} columns"
        raise InputError(
            f"{cause}; select one of pages and one of numbers, or name those page and rank", name
        )
    return list_of(columns[0]), values_in(columns[1]) if len(columns) == 2 else None
