"""One matrix of a product as the Master sees it: its format and its size, known before any job starts."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

from kiterank.runner.steps import WHOLE_FILES
from kiterank.storage.inputs import Input
from kitestream.formats import cells
from kitestream.formats.archives import plain_name
from kitestream.formats.choices import Choices
from kitestream.formats.dense import PLAIN, DenseReader, counts_as_row
from kitestream.formats.fields import mark_of
from kitestream.formats.market import Market, check_entries, find_market
from kitestream.formats.matrix import is_remark
from kitestream.formats.sniff.ends import words_of
from kitestream.formats.sniff.head import Head
from kitestream.formats.sniff.table import said_of_matrix
from kitestream.formats.source import Source
from kitestream.mapreduce import InputError, quoted
from kitestream.matmul.product import FactorReader
from kitestream.runtime.counters import Counters
from kitestream.runtime.splits import CHUNK

CHECKED_BYTES = 8 << 10


class Factor:
    def __init__(self, source: Input, choices: Choices) -> None:
        self.input = source
        self.max_bad_lines = choices.max_bad_lines
        choices = Choices() if source.is_object else choices
        self.head = Head(source.head_file, source.head, source.whole, choices)
        self.layout = said_of_matrix(self.head)
        names = source.name.rstrip("/"), plain_name(source.files[0].name)
        self.has_mtx_name = any(name.lower().endswith(".mtx") for name in names)
        self.market = self.find_header()
        if not self.market or self.market.storage == "array":
            source.join()
        try:
            self.check_head()
        except InputError:
            self.check_size_line()
            raise
        if self.market:
            self.rows, self.columns = self.market.rows, self.market.columns
            self.values = self.nonzero = self.market.entries * (1 + (self.market.symmetry != "general"))
        else:
            self.measure()
            self.values = self.rows * self.columns

    def find_header(self) -> Market | None:
        source = self.input
        if self.layout.pattern or cells.is_cells(source.head):
            return cells.measure_cells(self.sources(), self.layout, source.name)
        header = find_market(source.head, source.head_file)
        first = next((file for file in source.files if file.size), source.files[0])
        if header or source.origin(first) == source.head_file:
            return header
        # The first part of a job's folder may hold the header alone.
        with source.open(first) as stream:
            return find_market(Source(stream, source.origin(first)).head()[0], source.origin(first))

    def sources(self) -> Iterator[Source]:
        for file in self.input.files:
            with self.input.open(file) as stream:
                yield Source(stream, self.input.origin(file), 0, self.max_bad_lines)

    def check_head(self) -> None:
        """Find an early bad line before any job starts, and before it can show as a wrong shape."""
        source = self.input
        rows = [line for line in source.head if not is_remark(line)]
        if rows and not self.market and self.has_mtx_name:
            raise InputError('an .mtx file must start with "%%MatrixMarket matrix ..."', source.name)
        head = Source(io.BytesIO(b"\n".join(source.head)), source.head_file, 0, self.max_bad_lines)
        head.line = source.skip
        with source.located():
            factor = FactorReader(head, str(self.market or ""), str(self.layout._replace(skip=0)))
            chunk = next(factor.reader.text.chunks(), b"\n")
            list(factor.read(chunk[: chunk.find(b"\n", CHECKED_BYTES) + 1 or None]))

    def check_size_line(self, rows: int = 0) -> None:
        """Stop if the first line is the size of the matrix below it. `rows` is how many those are, if known."""
        lines = self.head.rows()
        if self.market or self.head.choices.header is not None or len(lines) < 3:
            return
        first, columns = words_of(lines[0].text), len(words_of(lines[1].text))
        if not rows and not self.input.whole and len(first) < columns and b"".join(first).isdigit():
            rows = int(first[0][:20])  # Its length shows that it is no row.
        size = [b"%d" % (rows or len(lines) - 1), b"%d" % columns]
        if first in (size, size[:1]):
            cause = f"{quoted(lines[0].text)} would be read as a row, but may be the matrix's size"
            advice = f"give --skip {lines[0].number}, or else --no-header"
            raise InputError(f"{cause}; {advice}", self.head.name, lines[0].number)

    def measure(self) -> None:
        """Count a dense matrix's rows, and about how many values are not zero, without parsing them."""
        file = self.input.files[0]
        self.rows = self.nonzero = 0
        with self.input.open(file) as stream:
            source = Source(stream, self.input.origin(file), size=CHUNK)
            separator, self.columns, self.preamble, self.margin, _ = DenseReader(source, self.layout).shape
            marks = mark_of(separator) + b" \t\n"
            table = bytes.maketrans(b"123456789" + marks, b"1" * 9 + b" " * len(marks))
            others = bytes(set(range(256)) - set(b"123456789" + marks))
            plain = re.compile(rb"[-+]?\d+(?:\.\d*)?(?:%b|$)" % re.escape(mark_of(separator)))
            for chunk in source.read_chunks():
                self.rows += sum(
                    bool(plain.match(line)) or counts_as_row(line, separator) for line in chunk.split(b"\n")
                )
                self.nonzero += chunk.translate(table, others).count(b"1 ")
        self.nonzero = min(self.nonzero, self.rows * self.columns)

    @property
    def reading(self) -> dict[str, object]:
        """A mapper's options."""
        layout = None if self.layout == PLAIN else self.layout
        return {"market": self.market, "layout": layout, "max_bad_lines": self.max_bad_lines or None}

    @property
    def dimensions(self) -> str:
        return f"{self.rows} by {self.columns}"

    @property
    def description(self) -> str:
        if not self.market:
            above = self.layout.skip + self.preamble
            line = f", from line {above + 1}" if above else ""
            field = f", from field {self.margin + 1}" if self.margin else ""
            return f"a dense matrix, {self.dimensions}{line}{field}"
        if self.market.storage == cells.STORAGE:
            return f"cells, {self.dimensions}"
        return f"Matrix Market ({' '.join(self.market[:3])}), {self.dimensions}"

    @property
    def smallest_split(self) -> int:
        """Only cells and coordinates say where they belong, and a header must lie in the first split."""
        if self.market and self.market.storage != "array":
            return self.input.first_split
        return WHOLE_FILES

    def check(self, counters: Counters) -> None:
        """What can be judged only once every split has been read."""
        if self.market:
            check_entries(self.input.name, self.market, counters["matrix_lines"], counters["bad_lines"])
