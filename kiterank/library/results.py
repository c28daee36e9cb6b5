"""What the library's functions return. A result that went to `output` is read from there when first asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from kiterank.compare.finding import Finding
from kiterank.compare.report import render
from kiterank.engines.tasks import CORES
from kiterank.inputs.factor import Matrix
from kiterank.jobs.matmul.matching import Matching
from kiterank.library.outputs import JobOutput
from kiterank.objects.labels import Labels
from kiterank.objects.pages import Column, Pages
from kiterank.options import DiffOptions
from kiterank.progress import counted
from kiterank.runner.run import Summary
from kitestream.arrays.links import group_starts
from kitestream.arrays.threads import in_threads
from kitestream.arrays.types import Array
from kitestream.mapreduce import InputError
from kitestream.matmul.tiles import Piece, as_array


class PageNames(NamedTuple):
    """Turns the names that a job used back into pages."""

    objects: Mapping[bytes, Any]  # A program's own.
    are_integers: bool = False  # The types of a table's columns say so.

    def page(self, name: bytes) -> Any:
        if name in self.objects:
            return self.objects[name]
        return int(name) if self.are_integers and name.lstrip(b"-").isdigit() else name.decode()


class InOrder(NamedTuple):
    """Pages and their ranks, highest first. With groups, that holds within each."""

    pages: Pages
    ranks: Array
    groups: Pages | None = None  # One for each of the pages.


class InOutput(NamedTuple):
    """A ranking that a job has made."""

    output: JobOutput
    page_names: PageNames
    group_names: PageNames


def for_pandas(column: Column) -> Any:
    return column if isinstance(column, (list, np.ndarray)) else column.to_pandas()


class Ranking:
    """The result of `pagerank`."""

    def __init__(self, summary: Summary, source: InOrder | InOutput) -> None:
        self.summary = summary  # What --summary writes. For a dry run, its `commands`.
        self.source = source

    def __repr__(self) -> str:
        if "commands" in self.summary:
            return "<Ranking: a dry run>"
        nouns = ["group"] * bool(self.summary["groups"]) + ["page", "link", "iteration"]
        counts = (counted(self.summary[f"{noun}s"], noun) for noun in nouns)
        return f"<Ranking: {', '.join(counts)}>"

    @cached_property
    def in_order(self) -> InOrder:
        if isinstance(self.source, InOrder):
            return self.source
        output, page_names, group_names = self.source
        if self.summary.get("groups"):
            rows = output.group_ranks()
            groups = Pages([group_names.page(group) for group, _, _ in rows])
            pages = Pages([page_names.page(page) for _, page, _ in rows])
            return InOrder(pages, np.array([rank for _, _, rank in rows]), groups)
        names, ranks = output.ranks()
        order = np.argsort(-ranks, kind="stable")
        return InOrder(Pages(list(map(page_names.page, names))).take(order), ranks.take(order))

    @cached_property
    def ranks(self) -> Mapping[Any, Any]:
        """From page to rank, highest first. With `personalize_each`, from each group to such a mapping."""
        pages, ranks, groups = self.in_order
        entries = zip(pages.to_list(), ranks.tolist())
        if groups is None:
            mapping: dict[Any, Any] = dict(entries)
            held = len(mapping)
        else:
            mapping = {
                group: dict(islice(entries, rows)) for group, rows in Counter(groups.to_list()).items()
            }
            held = sum(map(len, mapping.values()))
        if held < len(ranks):
            raise InputError("some pages share a name, which a mapping cannot hold; use to_pandas()")
        return mapping

    def to_pandas(self) -> Any:
        """A frame with the columns `page` and `rank`, after `group` if there are groups."""
        import pandas  # type: ignore[import-untyped]

        pages, ranks, groups = self.in_order
        group_column = {} if groups is None else {"group": for_pandas(groups.items)}
        return pandas.DataFrame({**group_column, "page": for_pandas(pages.items), "rank": ranks})


class Side(NamedTuple):
    """The rows or the columns of a product."""

    labels: Sequence[bytes] | None
    page_names: PageNames


def labels_in(matching: Matching[Matrix], labels: Labels) -> tuple[tuple[Side, Side], bool]:
    """Return the two sides of a product, and whether a list's labels name either of them."""
    rows, columns = (
        Side(lineup.labels, PageNames(labels.pages, operand.factor.has_integer_ids))
        for lineup, operand in ((matching.rows, matching.left), (matching.columns, matching.right))
    )
    return (rows, columns), bool(matching.rows.keys or matching.columns.keys)


class Product:
    """The result of `square` and `multiply`."""

    def __init__(
        self, summary: Summary, source: list[Piece] | JobOutput, sides: tuple[Side, Side], is_by_name: bool
    ) -> None:
        """`source` has the kernel's strips, which are in order, or else says where a job left the product."""
        self.summary, self.source, self.sides, self.is_by_name = summary, source, sides, is_by_name

    def __repr__(self) -> str:
        if "commands" in self.summary:
            return "<Product: a dry run>"
        return "<Product: {} by {}, {} not zero>".format(
            *self.shape, counted(self.summary["nonzero"], "cell")
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.summary["rows"], self.summary["columns"]

    @cached_property
    def labels(self) -> list[list[Any] | None]:
        """The labels of the rows, and those of the columns, where there are any."""
        return [list(map(side.page_names.page, side.labels)) if side.labels else None for side in self.sides]

    def labels_or_indices(self, side: int) -> Sequence[Any]:
        first = self.summary["first_index"]
        return self.labels[side] or range(first, first + self.shape[side])

    @property
    def row_labels(self) -> Sequence[Any]:
        """In the order of `to_numpy`. Without labels, the indices that triples would have."""
        return self.labels_or_indices(0)

    @property
    def column_labels(self) -> Sequence[Any]:
        return self.labels_or_indices(1)

    @cached_property
    def pieces(self) -> list[Piece]:
        """The product in parts, whose values all have the type that `to_numpy` returns."""
        source = self.source
        pieces = source if isinstance(source, list) else source.pieces([side.labels for side in self.sides])
        # The kernel uses Python's integers wherever 64 bits might not be enough.
        pieces = [piece._replace(values=narrowed(piece.values)) for piece in pieces]
        kind = (
            float
            if self.summary["real"]
            else np.result_type(np.int64, *{piece.values.dtype for piece in pieces})
        )
        no_items = np.zeros(0, np.int32)
        return [piece._replace(values=piece.values.astype(kind, copy=False)) for piece in pieces] or [
            Piece(no_items, no_items, np.zeros(0, kind))
        ]

    @property
    def whole(self) -> Piece:
        """All of the product as one piece."""
        return self.pieces[0] if len(self.pieces) == 1 else self.entries()

    def entries(self) -> Piece:
        """Return a new list of the cells that are not zero."""
        return Piece(*map(np.concatenate, zip(*map(Piece.listed, self.pieces))))

    def triples(self) -> list[tuple[Any, Any, Any]]:
        """The row, column and value of each cell that is not zero."""
        rows, columns, values = self.entries()
        return list(zip(self.keys(0, rows).to_list(), self.keys(1, columns).to_list(), values.tolist()))

    def keys(self, side: int, indices: Array) -> Pages:
        labels = self.labels[side]
        return (
            Pages(labels).take(indices)
            if labels
            else Pages(indices.astype(np.int64) + self.summary["first_index"])
        )

    def to_pandas(self) -> Any:
        """A frame of `triples`, with the columns `row`, `column` and `value`."""
        import pandas

        rows, columns, values = self.entries()
        return pandas.DataFrame(
            {"row": self.keys(0, rows).items, "column": self.keys(1, columns).items, "value": values}
        )

    def to_numpy(self) -> Any:
        """An array of floats, of 64-bit integers, or where those are too short, of Python's."""
        if self.pieces[0].values.shape == self.shape:
            return self.pieces[0].values + 0  # That makes a copy, in which -0.0 is plain 0.0.
        array = np.zeros(self.shape, self.pieces[0].values.dtype)
        for piece in self.pieces:
            array[np.ix_(piece.rows, piece.columns) if piece.is_table else piece[:2]] = piece.values + 0
        return array

    def to_scipy(self) -> Any:
        """A `csr_array`."""
        from scipy.sparse import csr_array

        lists = list(map(Piece.listed, self.pieces))
        columns, values = in_threads(np.concatenate, list(zip(*lists))[1:], CORES)
        if values.dtype == object and max(map(abs, values)) >= 2**63:
            raise InputError("the product's integers are too long for SciPy; to_numpy() keeps them")
        values = values.astype(np.int64) if values.dtype == object else values
        if isinstance(self.source, JobOutput):  # Its cells may be in any order.
            return csr_array((values, (np.concatenate([piece.rows for piece in lists]), columns)), self.shape)
        starts = np.zeros(self.shape[0] + 1, np.int32 if len(values) < 2**31 else np.int64)
        for piece in lists:
            bounds = group_starts(piece.rows)
            starts[piece.rows.take(bounds[:-1]) + 1] = np.diff(bounds)
        return csr_array((values, columns, np.cumsum(starts, out=starts)), self.shape)


def narrowed(values: Array) -> Array:
    return as_array(values.ravel()).reshape(values.shape) if values.dtype == object else values


@dataclass
class Verdict:
    """The result of `diff`. It prints as the command's report, and is true if the results are the same."""

    findings: list[Finding]  # One, or with `each` one for each submission, with the keys of the JSON report.
    options: DiffOptions

    @property
    def same(self) -> bool:
        return all(finding.passed for finding in self.findings)

    def __bool__(self) -> bool:
        return self.same

    def __repr__(self) -> str:
        return f"<Verdict: {'the same' if self.same else 'not the same'}; print it for the report>"

    def __str__(self) -> str:
        return render(self.findings, self.options.report, self.options.each).rstrip()
