"""Reading a result that lists a matrix's entries, as cells or as triples."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from kiterank.results.blocks import Block
from kiterank.results.cell_keys import cell_key
from kiterank.results.chunks import large_chunks, parsed_chunks
from kiterank.results.keys import Keys
from kiterank.results.matrices import entries_of
from kiterank.results.matrix_lines import NamedEntries, Values, parse_cells, parse_triples
from kiterank.results.numbering import Numbering
from kiterank.results.numbers import Numbers, Written
from kiterank.results.reader import ResultReader
from kiterank.results.result import Result
from kitestream.arrays.types import Array
from kitestream.formats.cells import ANY_CELLS, CellsReader
from kitestream.formats.comments import is_spaced_comment
from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import COMMA, separator_name
from kitestream.formats.numbers import Number, read_number
from kitestream.formats.ranks import GROUP_COLUMNS, unguard
from kitestream.formats.rows import RowReader
from kitestream.formats.source import BadLine, Source
from kitestream.sniff.matrix.triples import Triples
from kitestream.sniff.whole_input.reader import CheckedRowReader


def read_listed(reader: ResultReader, budget: int, rows: Numbering, columns: Numbering) -> Result:
    """Read cells or triples, whichever the result has. Its shape is as far as the numberings reach."""
    triples = reader.guess.matrix.triples
    triples_reader = TriplesReader(triples, rows, columns) if triples else None
    result = Result(reader.path, budget)
    result.format = "triples" if triples else "cells"
    result.is_matrix = True
    result.axes = rows, columns
    for source in reader.sources(result.raw):
        blocks = triples_reader.blocks(source) if triples_reader else cell_blocks(source, rows, columns)
        for keys, values in blocks:
            result.add(Block(Keys(keys), values.numbers), values.written)
        result.add_bad_lines(source)
    result.shape = rows.last, max(columns.last, 1)
    return result


def cell_blocks(source: Source, rows: Numbering, columns: Numbering) -> Iterator[tuple[Array, Values]]:
    """Yield the keys and the values of one file's cells, a chunk at a time."""
    reader = CellsReader(source, ANY_CELLS, Dialect())
    for chunk, entries in parsed_chunks(large_chunks(source), parse_cells):
        if entries:
            source.line += len(entries.rows)
        elif lines := list(reader.read(chunk)):
            entries = entries_of(lines, chunk)
        else:
            continue
        yield cell_key(rows.positions_of(entries.rows), columns.positions_of(entries.columns)), entries.values


class TriplesReader:
    """Reads the files of one result in triples."""

    def __init__(self, triples: Triples, rows: Numbering, columns: Numbering) -> None:
        self.triples, self.layout, self.rows, self.columns = triples, triples.layout, rows, columns
        assert triples.layout.columns.weight is not None
        self.value_column = triples.layout.columns.weight
        # Our own CSV puts an apostrophe before a name that a spreadsheet would run.
        self.may_have_guards = (
            self.layout.dialect.header == GROUP_COLUMNS and self.layout.dialect.separator == COMMA
        )
        self.tag: bytes | None = None  # The tag of the first line, which all others must have too.

    def blocks(self, source: Source) -> Iterator[tuple[Array, Values]]:
        """Yield the keys and the values of one file's entries, a chunk at a time."""
        text = CheckedRowReader(source, self.triples.reading)
        text.is_comment = is_spaced_comment
        has_labels = self.rows.base is None, self.columns.base is None
        for chunk, parsed in parsed_chunks(
            large_chunks(source), partial(parse_triples, self.layout, has_labels)
        ):
            # A line that has only numbers is neither a footer nor another header.
            has_only_numbers = parsed and not any(has_labels) and self.layout.columns.width <= 3
            rows_only = chunk if has_only_numbers else text.non_data_lines.emptied(chunk)
            is_plain = not text.open_row and not (self.may_have_guards and b"'" in chunk)
            if parsed and len(rows_only) == len(chunk) and is_plain:
                source.line += parsed.values.numbers.size
                yield self.keys_of(parsed), parsed.values
            elif entries := list(text.read(rows_only, lambda fields, _: self.entry(text, fields))):
                keys, values, numbers = map(list, zip(*entries))
                yield np.array(keys), Values(Numbers.of(values), Written.of(numbers))

    def keys_of(self, entries: NamedEntries) -> Array:
        rows = self.rows.positions_of(entries.rows)
        return cell_key(
            rows, np.ones_like(rows) if self.layout.is_vector else self.columns.positions_of(entries.columns)
        )

    def entry(self, text: RowReader, fields: list[bytes]) -> tuple[int, Number, bytes]:
        """Return one line's cell, its value, and the text of that."""
        layout = self.layout
        if text.pattern:
            row, column, value = (
                fields[text.pattern.fields.index(name)] for name in ("row", "column", "value")
            )
        elif len(fields) == layout.columns.width:
            row, column, value = (
                fields[layout.columns.source],
                fields[layout.columns.target],
                fields[self.value_column],
            )
        else:
            raise BadLine(
                f"expected {layout.columns.width} {separator_name(layout.dialect.separator)}-separated fields"
            )
        if (tag_column := layout.columns.type) is not None:
            self.tag = self.tag or fields[tag_column]
            if fields[tag_column] != self.tag:
                raise BadLine("its tag is not the first line's")
        if self.may_have_guards:
            row, column = unguard(row), unguard(column)
        number = read_number(value, layout.dialect.separator)
        key = cell_key(self.rows.position(row), 1 if layout.is_vector else self.columns.position(column))
        return key, number, value.replace(b",", b".")
