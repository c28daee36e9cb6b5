"""Reading the result of a job back: from memory, or from its `output` if that is still as the job left it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from kiterank.inputs.grid import Grid
from kiterank.inputs.personalization import read_rows, stated_dialect
from kiterank.results.rankings import ranked_chunks
from kiterank.results.stored import Stored
from kiterank.runner.run import Summary
from kiterank.runner.scratch import scratch_folder
from kiterank.storage.files import file_system, is_local
from kiterank.storage.inputs import InMemory, Input
from kiterank.storage.snapshot import Snapshot
from kitestream.arrays.types import Array
from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import COMMA, QUOTE, TAB
from kitestream.formats.matrix import TRIPLES_NOTE
from kitestream.formats.ranks import GROUP_COLUMNS, unguard
from kitestream.formats.source import Source
from kitestream.mapreduce import InputError
from kitestream.matmul.product import read_value
from kitestream.matmul.tiles import Piece, as_array
from kitestream.stages.matmul.bulk_reading import read_pieces
from kitestream.stages.matmul.reading import FactorReader

GROUPS_AS_CSV = Dialect(COMMA, quote=QUOTE, comments=False, header=GROUP_COLUMNS)


class Written:
    """A run's `output`, with a snapshot from just after the run that shows if it is changed later."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path) if is_local(path) else path
        self.snapshot = Snapshot(file_system(path).children(self.path))


@dataclass
class JobOutput:
    summary: Summary
    text: bytes  # The result, unless it was written to an output.
    written: Written | None

    @contextmanager
    def reading(self) -> Iterator[str | None]:
        """Yield the path to read the result from, or None if it is in `text`. Then check that it is unchanged."""
        if "commands" in self.summary:
            raise InputError('a dry run has no result; see summary["commands"]')
        if not self.written:
            yield None
            return
        try:
            yield self.written.path
        finally:
            if self.written.snapshot.changed_file():
                cause = "it was changed, replaced or deleted after this result was written to it"
                advice = (
                    "ask for the result before you write there again, or give each run an output of its own"
                )
                raise InputError(f"{cause}; {advice}", self.written.path) from None

    def ranks(self) -> tuple[list[bytes], Array]:
        """Return the names and the ranks of a ranking, in the order of its lines."""
        with self.reading() as path:
            if not path:
                fields = self.text.replace(b"\t", b"\n").split(b"\n")[:-1]
                return fields[::2], np.fromiter(map(float, fields[1::2]), float)
            chunks = list(ranked_chunks(Stored.at(path)))
        names = [name for chunk in chunks for name in chunk.names.to_bytes()]
        return names, np.concatenate([chunk.ranks for chunk in chunks])

    def group_ranks(self) -> list[tuple[bytes, bytes, float]]:
        """Return the group, the page and the rank of each line of a result of --personalize-each."""
        is_csv = self.summary["output_format"] == "csv"

        def parse(fields: list[bytes], _line: bytes) -> tuple[bytes, bytes, float]:
            group, page, rank = map(unguard, fields) if is_csv else fields
            return group, page, float(rank)

        with self.reading() as path, scratch_folder() as scratch:
            source = Input(path or InMemory("the result", [self.text]), "utf-8", scratch)
            dialect = stated_dialect(source) or (GROUPS_AS_CSV if is_csv else Dialect(TAB, comments=False))
            return [row for file in source.files for row, _ in read_rows(source, file, dialect, parse)]

    def pieces(self, labels: Sequence[Sequence[bytes] | None]) -> list[Piece]:
        """Return a product, whose rows and columns have these labels."""
        with self.reading() as path, scratch_folder() as scratch:
            source = Input(path or InMemory("the product", [self.text]), "utf-8", scratch, whole_rows=True)
            if self.summary["output_format"] in ("triples", "parquet"):
                return self.read_triples(source, labels)
            market = str(Grid(source).market or "")
            return [piece for part in source.sources() for piece in read_pieces(FactorReader(part, market))]

    def read_triples(self, source: Input, sides: Sequence[Sequence[bytes] | None]) -> list[Piece]:
        row_places, column_places = (
            {label: place for place, label in enumerate(labels or ())} for labels in sides
        )
        first_index = self.summary["first_index"]

        def indices(keys: Sequence[bytes], places: dict[bytes, int]) -> Any:
            return np.array([places[key] if places else int(key) - first_index for key in keys])

        pieces = []
        for file in source.files:
            with source.open(file) as stream:
                text = Source(stream, file.path)
                has_header = bool(source.table) or text.head()[0][:1] == [TRIPLES_NOTE]
                text.skip(1 if has_header else 0)
                for chunk in text.read_chunks():
                    *keys, values = zip(*(line.split(b"\t") for line in chunk.splitlines()))
                    rows = indices(keys[0], row_places)
                    is_vector = len(keys) == 1
                    columns = np.zeros_like(rows) if is_vector else indices(keys[1], column_places)
                    pieces.append(Piece(rows, columns, as_array(list(map(read_value, values)))))
        return pieces
