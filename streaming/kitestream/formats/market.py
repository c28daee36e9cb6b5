"""Reading Matrix Market."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kitestream.formats.comments import is_non_data
from kitestream.formats.dialect import Dialect
from kitestream.formats.matrix import LARGEST_SIDE, Entry
from kitestream.formats.numbers import read_number
from kitestream.formats.rows import RowReader
from kitestream.formats.source import BadLine, Source, non_empty_lines
from kitestream.mapreduce import InputError, quoted

# The words that a banner may have, each with the one that we use for it.
FIELDS = {
    "real": "real",
    "double": "real",
    "integer": "integer",
    "unsigned-integer": "integer",
    "pattern": "pattern",
}
SYMMETRIES = {
    "general": "general",
    "symmetric": "symmetric",
    "hermitian": "symmetric",
    "skew-symmetric": "skew-symmetric",
}


class Market(NamedTuple):
    """A Matrix Market header. A later split has none, so it travels to the tasks as text."""

    storage: str  # `coordinate`; `array`, which one task reads whole; or `cells`, for the files of cells.py.
    field: str
    symmetry: str
    rows: int
    columns: int
    entries: int
    preamble: int  # The number of lines that it takes.

    def __str__(self) -> str:
        return ",".join(map(str, self))

    @staticmethod
    def parse(text: str) -> Market:
        storage, field, symmetry, rows, columns, entries, preamble = text.split(",")
        return Market(storage, field, symmetry, int(rows), int(columns), int(entries), int(preamble))


def read_market_header(lines: list[bytes], name: str) -> Market | None:
    """Return the header, or None if these first lines of the file `name` have no Matrix Market banner."""
    for banner_number, line in non_empty_lines(lines):  # noqa: B007
        if line.strip().startswith(b"%") and line.strip().lstrip(b"%").lower().startswith(b"matrixmarket"):
            break
    else:
        return None
    storage, field, symmetry = read_banner(line, name, banner_number)
    below = ((number, line) for number, line in non_empty_lines(lines) if number > banner_number)
    number, line = next((pair for pair in below if not is_non_data(pair[1])), (banner_number + 1, b""))
    try:
        rows, columns, entries = read_size_line(line, storage, symmetry)
    except BadLine as cause:
        advice = (
            "; if the comment above is the size, take its % off"
            if is_size_in_a_comment(lines[number - 2])
            else ""
        )
        raise InputError(f"{cause}{advice}: {quoted(line)}", name, number) from None
    return Market(storage, field, symmetry, rows, columns, entries, number)


def is_size_in_a_comment(line: bytes) -> bool:
    words = line.lstrip(b"%").split()
    return len(words) == 3 and all(map(bytes.isdigit, words))


def read_banner(line: bytes, name: str, number: int) -> tuple[str, str, str]:
    """Return the storage, the field and the symmetry."""
    words = line.lower().decode(errors="replace").split()
    storage, field, symmetry = (words + [""] * 5)[2:5]
    if field == "complex":
        raise InputError("complex matrices are not supported; only real, integer and pattern", name, number)
    is_known = storage in ("coordinate", "array") and field in FIELDS and symmetry in SYMMETRIES
    if not is_known or (storage, field) == ("array", "pattern"):
        example = "%%MatrixMarket matrix coordinate real general"
        raise InputError(f'expected a banner like "{example}": {quoted(line)}', name, number)
    return storage, FIELDS[field], SYMMETRIES[symmetry]


def read_size_line(line: bytes, storage: str, symmetry: str) -> tuple[int, int, int]:
    """Return the numbers of rows, of columns, and of the entries that the file must hold."""
    expected = "rows columns entries" if storage == "coordinate" else "rows columns"
    sizes = line.split()
    if len(sizes) != len(expected.split()) or not all(map(bytes.isdigit, sizes)):
        raise BadLine(f'expected "{expected}"')
    rows, columns = int(sizes[0]), int(sizes[1])
    if min(rows, columns) < 1 or max(rows, columns) > LARGEST_SIDE:
        raise BadLine(f"a matrix has from 1 to {LARGEST_SIDE} rows and columns")
    if symmetry != "general" and rows != columns:
        raise BadLine(f"a {symmetry} matrix must be square")
    if storage == "coordinate":
        return rows, columns, int(sizes[2])
    below_diagonal = rows * (rows - 1) // 2
    entries = {
        "general": rows * columns,
        "symmetric": below_diagonal + rows,
        "skew-symmetric": below_diagonal,
    }
    return rows, columns, entries[symmetry]


class MarketReader:
    def __init__(self, source: Source, header: Market, dialect: Dialect) -> None:
        self.source = source
        self.header = header
        self.text = RowReader(source, dialect)
        self.text.is_comment = is_non_data
        self.text.on_skip = self.count_bad_line
        self.entries = 0  # The lines read, bad ones too. The Master compares their total with the header.
        self.array_places = array_places(header)
        # In a job's folder, only the first part has the header.
        if source.start == 0 and (own_header := read_market_header(source.head()[0], source.name)):
            if own_header._replace(preamble=header.preamble) != header:
                raise InputError("its header differs from the first file's; give one matrix", source.name)
            source.skip(own_header.preamble)

    def read(self, chunk: bytes) -> Iterator[Entry]:
        """Yield a chunk's entries, and also those of the half that a symmetric file leaves out."""
        symmetry = self.header.symmetry
        for row, column, value in self.text.read(chunk, self.read_entry):
            self.entries += 1
            yield row, column, value
            if symmetry != "general" and row != column:
                yield column, row, value if symmetry == "symmetric" else -value

    def count_bad_line(self, _line: bytes) -> None:
        self.entries += 1

    def read_entry(self, fields: list[bytes], _line: bytes) -> Entry:
        field = self.header.field
        row, column = self.next_place(fields) if self.header.storage == "array" else self.read_place(fields)
        value = 1 if field == "pattern" else read_number(fields[-1])
        if field == "integer" and isinstance(value, float):
            if not value.is_integer() or abs(value) > 2**53:
                raise BadLine("the header promises integers")
            value = int(value)
        return row, column, value

    def next_place(self, fields: list[bytes]) -> tuple[int, int]:
        place = next(self.array_places, None)
        if place is None:
            raise BadLine(f"the header promises only {self.header.entries} values")
        if len(fields) != 1:
            raise BadLine("expected one value a line")
        return place

    def read_place(self, fields: list[bytes]) -> tuple[int, int]:
        header = self.header
        width, expected = (2, "row column") if header.field == "pattern" else (3, "row column value")
        if len(fields) != width or not (fields[0].isdigit() and fields[1].isdigit()):
            raise BadLine(f'expected "{expected}"')
        row, column = int(fields[0]), int(fields[1])
        if not (0 < row <= header.rows and 0 < column <= header.columns):
            raise BadLine(f"outside the {header.rows} by {header.columns} matrix, whose indices start at 1")
        return row, column


def array_places(header: Market) -> Iterator[tuple[int, int]]:
    """Yield the row and column of each value of an array: by columns, and if symmetric only the lower triangle."""
    for column in range(1, header.columns + 1):
        top = {"general": 1, "symmetric": column, "skew-symmetric": column + 1}[header.symmetry]
        for row in range(top, header.rows + 1):
            yield row, column


def check_room(name: str, header: Market, size: int) -> None:
    """Refuse a header that promises more entries than a file of this many bytes can hold."""
    if header.entries > size // len(b"1\n"):
        raise InputError(
            f"the header promises {header.entries} entries, and the file has only {size} bytes", name
        )


def check_entries(name: str, header: Market, found: int, bad_lines: int) -> None:
    """Refuse a file with too few or too many entries. A bad line that was skipped may have been one, or not."""
    if not found - bad_lines <= header.entries <= found:
        raise InputError(f"the header promises {header.entries} entries, and the file holds {found}", name)
