"""What the library's functions return. A result that went to `output` is read from there when first asked for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kiterank.compare.finding import Finding
from kiterank.compare.report import render
from kiterank.options import DiffOptions
from kiterank.runner.run import Summary
from kiterank.runner.scratch import scratch_folder
from kiterank.sniff.matrix import Factor
from kiterank.sniff.ranking import read_ranks
from kiterank.storage.inputs import InMemory, Input
from kitestream.formats.choices import Choices
from kitestream.mapreduce import InputError
from kitestream.matmul.product import FactorReader
from kitestream.matmul.reading import read_pieces
from kitestream.matmul.tiles import Piece, joined


@dataclass
class JobResult:
    summary: Summary  # What --summary writes. For a dry run, its `commands`.
    text: bytes = field(repr=False)

    @property
    def output(self) -> str | None:
        if "commands" in self.summary:
            raise InputError('a dry run has no result; see summary["commands"]')
        return None if self.text else str(self.summary["settings"]["output"])


@dataclass
class Ranking(JobResult):
    """The result of `pagerank`."""

    pages: Mapping[bytes, Any] = field(repr=False)

    @cached_property
    def ranks(self) -> Mapping[Any, float]:
        """From page to rank, highest first."""
        lines = (line.split(b"\t") for line in self.text.split(b"\n")[:-1])
        ranks = read_ranks(self.output) if self.output else ((page, float(rank)) for page, rank in lines)
        in_order = sorted(ranks, key=lambda entry: -entry[1])
        named = {self.pages[page] if page in self.pages else page.decode(): rank for page, rank in in_order}
        if len(named) < len(in_order):
            raise InputError("some pages share a name, which a mapping cannot hold; use to_pandas()")
        return named

    def to_pandas(self) -> Any:
        """A frame with the columns `page` and `rank`."""
        import pandas  # type: ignore[import-untyped]

        return pandas.DataFrame({"page": list(self.ranks), "rank": list(self.ranks.values())})


class Product(JobResult):
    """The result of `square` and `multiply`."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.summary["rows"], self.summary["columns"]

    @cached_property
    def entries(self) -> Piece:
        """The rows, columns and values of the cells that are not zero."""
        with scratch_folder() as scratch:
            given = self.output or InMemory("the product", [self.text])
            factor = Factor(Input(given, "utf-8", scratch, whole_rows=True), Choices())
            readers = (FactorReader(source, str(factor.market or "")) for source in factor.sources())
            pieces = [piece.listed() for reader in readers for piece in read_pieces(reader)]
        none = np.zeros(0, np.int64)
        first = Piece(none, none, np.zeros(0) if self.summary["real"] else none)
        return Piece(*map(joined, zip(first, *pieces)))

    def to_numpy(self) -> Any:
        """An array of floats, of 64-bit integers, or where those are too short, of Python's."""
        rows, columns, values = self.entries
        array = np.zeros(self.shape, values.dtype)
        array[rows, columns] = values
        return array

    def to_scipy(self) -> Any:
        """A `csr_array`."""
        from scipy.sparse import csr_array

        rows, columns, values = self.entries
        if values.dtype == object and max(map(abs, values)) >= 2**63:
            raise InputError("the product's integers are too long for SciPy; to_numpy() keeps them")
        values = values.astype(np.int64) if values.dtype == object else values
        return csr_array((values, (rows, columns)), self.shape)


@dataclass
class Verdict:
    """The result of `diff`. It prints as the command's report, and is true if the results are the same."""

    findings: list[Finding]  # One, or with `each` one for each submission, with the keys of the JSON report.
    options: DiffOptions = field(repr=False)

    @property
    def same(self) -> bool:
        return all(finding.passed for finding in self.findings)

    def __bool__(self) -> bool:
        return self.same

    def __str__(self) -> str:
        return render(self.findings, self.options.report, self.options.each).rstrip()
