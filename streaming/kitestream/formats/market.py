"""Reading Matrix Market."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kitestream.formats.fields import read_number
from kitestream.formats.layout import Layout
from kitestream.formats.matrix import LARGEST_SIDE, Entry, is_remark
from kitestream.formats.rows import RowReader
from kitestream.formats.source import BadLine, Source, filled_lines
from kitestream.mapreduce import InputError, quoted


class Market(NamedTuple):
    """A Matrix Market header. A later split has none, so it travels to the tasks as text."""

    storage: str  # coordinate; array, which is read whole like a dense matrix; or that of cells.py.
    field: str
    symmetry: str
    rows: int
    columns: int
    entries: int
    preamble: int

    def __str__(self) -> str:
        return ",".join(map(str, self))

    @staticmethod
    def parse(text: str) -> Market:
        storage, field, symmetry, *numbers = text.split(",")
        return Market(storage, field, symmetry, *map(int, numbers))


def find_market(head: list[bytes], name: str) -> Market | None:
    """The header, if the first lines are those of a Matrix Market file."""
    banners = (
        at for at, it in filled_lines(head, 0) if it.strip().lower().lstrip(b"%").startswith(b"matrixmarket")
    )
    at = next(banners, None)
    if at is None or not head[at].strip().startswith(b"%"):
        return None
    words = head[at].lower().decode(errors="replace").split()[1:]
    storage, field, symmetry = (words + [""] * 4)[1:4]
    if field == "complex":
        raise InputError("complex matrices are not supported; only real, integer and pattern", name, at + 1)
    if (
        storage not in ("coordinate", "array")
        or field not in ("real", "double", "integer", "unsigned-integer", "pattern")
        or symmetry not in ("general", "symmetric", "skew-symmetric", "hermitian")
        or (storage, field) == ("array", "pattern")
    ):
        example = "%%MatrixMarket matrix coordinate real general"
        raise InputError(f'expected a banner like "{example}": {quoted(head[at])}', name, at + 1)
    number, line = next(
        ((n, line) for n, line in filled_lines(head) if n > at and not is_remark(line)), (at + 2, b"")
    )
    sizes = line.split()
    if len(sizes) != 2 + (storage == "coordinate") or not all(map(bytes.isdigit, sizes)):
        expected = "rows columns entries" if storage == "coordinate" else "rows columns"
        raise InputError(f'expected "{expected}": {quoted(line)}', name, number)
    rows, columns, *counted = map(int, sizes)
    if not 0 < min(rows, columns) <= max(rows, columns) <= LARGEST_SIDE:
        raise InputError(
            f"a matrix has from 1 to {LARGEST_SIDE} rows and columns: {quoted(line)}", name, number
        )
    if symmetry != "general" and rows != columns:
        raise InputError(f"a {symmetry} matrix must be square: {quoted(line)}", name, number)
    triangle = rows * (rows - 1) // 2 + (0 if symmetry == "skew-symmetric" else rows)
    entries = counted[0] if counted else rows * columns if symmetry == "general" else triangle
    field = "integer" if field.endswith("integer") else field.replace("double", "real")
    return Market(storage, field, symmetry.replace("hermitian", "symmetric"), rows, columns, entries, number)


class MarketReader:
    def __init__(self, source: Source, header: Market, layout: Layout) -> None:
        self.source = source
        self.text = RowReader(source, layout)
        self.text.is_comment = is_remark
        self.text.on_skip = self.count_bad_line
        self.header = header
        self.entries = 0  # Lines read, bad ones too; the Master holds their total against the header.
        self.places = array_places(header)
        if source.start == 0:
            # In a job's folder, only the first part has the header.
            own = find_market(source.head()[0], source.name)
            if own and own[:-1] != header[:-1]:
                raise InputError("its header differs from the first file's; give one matrix", source.name)
            source.skip(own.preamble if own else 0)

    def read(self, chunk: bytes) -> Iterator[Entry]:
        """Row and column from 1, and value, with the half that a symmetric file leaves out."""
        symmetry = self.header.symmetry
        for row, column, value in self.text.read(chunk, self.read_entry):
            self.entries += 1
            yield row, column, value
            if symmetry != "general" and row != column:
                yield column, row, value if symmetry == "symmetric" else -value

    def count_bad_line(self, _line: bytes) -> None:
        self.entries += 1

    def read_entry(self, fields: list[bytes], _line: bytes) -> Entry:
        storage, field, _, rows, columns, entries, _ = self.header
        if storage == "array":
            row, column = next(self.places, (0, 0))
            if not row or len(fields) != 1:
                raise BadLine(
                    "expected one value a line" if row else f"the header promises only {entries} values"
                )
        else:
            if len(fields) != 3 - (field == "pattern") or not (fields[0].isdigit() and fields[1].isdigit()):
                raise BadLine(f'expected "row column{"" if field == "pattern" else " value"}"')
            row, column = int(fields[0]), int(fields[1])
            if not (0 < row <= rows and 0 < column <= columns):
                raise BadLine(f"outside the {rows} by {columns} matrix, whose indices start at 1")
        value = 1 if field == "pattern" else read_number(fields[-1])
        if field == "integer" and isinstance(value, float):
            if not value.is_integer() or abs(value) > 2**53:
                raise BadLine("the header promises integers")
            value = int(value)
        return row, column, value


def array_places(header: Market) -> Iterator[tuple[int, int]]:
    """An array runs down each column in turn; a symmetric one holds only its lower triangle."""
    for column in range(1, header.columns + 1):
        top = {"general": 1, "symmetric": column, "skew-symmetric": column + 1}[header.symmetry]
        for row in range(top, header.rows + 1):
            yield row, column


def check_room(name: str, header: Market, size: int) -> None:
    """Refuse a header that promises more entries than a file of this many bytes can hold, before any is awaited."""
    if header.entries > size // len(b"1\n"):
        raise InputError(
            f"the header promises {header.entries} entries, and the file has only {size} bytes", name
        )


def check_entries(name: str, header: Market, found: int, bad_lines: int) -> None:
    """A file cut short ends on a good line, so only the count shows it. A skipped line may be an entry."""
    if not found - bad_lines <= header.entries <= found:
        raise InputError(f"the header promises {header.entries} entries, and the file holds {found}", name)
