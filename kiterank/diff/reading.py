"""Reading a result's files into a `Result`."""

from __future__ import annotations

import math
import sys
from io import BufferedIOBase

from kiterank.diff.fetching import Stored
from kiterank.diff.matrices import MatrixReader, matrix_format
from kiterank.diff.result import Result
from kiterank.results import CHUNK, Layout, find_layout, is_blank, no_ranking, read_columns
from records.errors import BadInput
from records.market import check_entries
from records.source import Source


class Digested(BufferedIOBase):
    """Passes a stream on, and adds what is read to a result's digest."""

    def __init__(self, stream: BufferedIOBase, result: Result) -> None:
        self.stream = stream
        self.digest = result.text_digest

    def read(self, size: int | None = -1) -> bytes:
        data = self.stream.read(size)
        self.digest.update(data)
        return data


def read_result(stored: Stored, budget: int, expect_matrix: bool | None = None) -> Result:
    """Lines that cannot be read are counted, and do not stop the reading."""
    result = Result(stored.path, budget)
    matrix = MatrixReader(result)
    layout = None
    for part in stored.parts:
        with part.open() as stream:
            source = Source(Digested(stream, result), part.path, max_bad_lines=sys.maxsize, size=CHUNK)
            if is_blank(source):
                continue
            if result.format == "empty":
                layout = recognise(source, result, expect_matrix)
            if layout:
                read_ranking(source, layout, result)
            else:
                matrix.read(source)
            result.bad_lines += source.bad_lines
            result.complaints += source.skipped
    if matrix.header:
        try:
            check_entries(stored.path, matrix.header, matrix.lines, 0)
        except BadInput as miscount:
            result.bad_lines += abs(matrix.header.entries - matrix.lines)
            result.complaints.append(str(miscount))
    return result


def recognise(source: Source, result: Result, expect_matrix: bool | None) -> Layout | None:
    """Note the result's format, and give its layout if it is a ranking."""
    head = source.head()[0]
    if format := matrix_format(head, source.name, expect_matrix):
        result.format, result.is_matrix = format, True
        return None
    layout = find_layout(head)
    if layout is None:
        raise no_ranking(source, "a ranking or a matrix in UTF-8 (--exact compares any bytes)")
    result.format = layout.format + " with decimal commas" * layout.decimal_comma
    return layout


def read_ranking(source: Source, layout: Layout, result: Result) -> None:
    for pages, ranks, numbers in read_columns(source, layout):
        result.add(pages, list(map(int, numbers)) if all(map(bytes.isdigit, numbers)) else ranks, numbers)


def read_reference(stored: Stored, budget: int, expect_matrix: bool | None = None) -> Result:
    """A reference must be sound, or two equally broken files would pass."""
    reference = read_result(stored, budget, expect_matrix)
    if reference.complaints:
        raise BadInput(reference.complaints[0])
    if not reference.table.entries and not reference.sparse:
        raise BadInput(f"{stored.path}: the reference is empty")
    for keys, values in reference.table:
        if not reference.precision.whole and not reference.is_matrix and not all(map(math.isfinite, values)):
            key, value = next((key, value) for key, value in zip(keys, values) if not math.isfinite(value))
            raise BadInput(f"{stored.path}: the reference gives {reference.name(key)!r} the rank {value}")
    return reference
