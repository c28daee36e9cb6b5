"""Matching the left factor's columns with the right one's rows, by name or by position.

A factor is either a grid, in which position gives the row and column, or a list, in which each entry names them.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Generic, NamedTuple, Union

from kiterank.inputs.factor import Dimension, Matrix
from kiterank.jobs.matmul.operand import AnyMatrix, Operand, first_index, is_by_position
from kiterank.progress import counted
from kitestream.formats.numbers import are_row_numbers
from kitestream.formats.ranks import node_key
from kitestream.mapreduce import InputError, quoted
from kitestream.matmul.product import Shape
from kitestream.stages.matmul.axes import ONLY

# An axis: its `spec` in kitestream/stages/matmul/axes.py, or the labels from which to make its file.
AxisSpec = Union[str, Sequence[bytes]]


class Misfit(InputError):
    """The factors cannot be multiplied as they were read."""


class Lineup(NamedTuple):
    """One of the product's three dimensions."""

    size: int
    labels: Sequence[bytes] | None = None  # What the result prints.
    # The keys by which a list's entries find their place, unless those are plain indices.
    keys: Sequence[bytes] | None = None
    # For two grids with their labels in different orders: the right one's row numbers, in the left one's order.
    order: Sequence[bytes] | None = None


def ordered(labels: Collection[bytes]) -> list[bytes]:
    """Return a list's labels sorted, so that the order of its lines changes nothing."""
    return sorted(labels, key=node_key if any(label[:1] in b"-0123456789" for label in labels) else None)


def example(labels: Collection[bytes]) -> str:
    return quoted(min(labels))


def folded(label: bytes) -> str:
    return label.decode(errors="replace").casefold()


def has_ids_for_labels(grid: Dimension, is_object: bool) -> bool:
    """True if a grid's labels are numbers that do not just count its rows. A list's numbers then refer to those."""
    if is_object:
        return not is_by_position(grid)
    labels = list(grid.labels or ())
    return bool(labels) and not are_row_numbers(labels) and all(map(bytes.isdigit, labels))


class Matching(Generic[AnyMatrix]):
    """The shape and the labels of a product. The constructor raises Misfit if the factors do not fit."""

    def __init__(
        self,
        left: Operand[AnyMatrix],
        right: Operand[AnyMatrix],
        is_square: bool,
        by_position: bool,
        pages: dict[bytes, bytes],
    ) -> None:
        """`pages` gives each id of --pages its name."""
        self.left, self.right, self.by_position, self.pages = left, right, by_position, pages
        self.is_square = is_square
        self.base = first_index(left, right)
        self.remark = ""
        if is_square and left.rows.size != left.columns.size:
            shape = f"{self.extent(left.rows)} by {self.extent(left.columns)}"
            raise Misfit(f"the matrix is {shape}, and only a square one can be squared", left.name)
        self.inner = self.match(left.columns, right.rows)
        if is_square and left.rows.is_listed:
            self.rows = self.columns = self.inner
        else:
            self.rows = self.outer(left.factor, left.rows)
            self.columns = self.outer(right.factor, right.columns)
        self.shape = Shape(self.rows.size, self.inner.size, self.columns.size)

    @property
    def index_spec(self) -> str:
        """The spec of an axis without labels, whose indices count from 1 or from 0."""
        return "" if self.base else "0"

    def read_axes(self, is_left: bool) -> list[AxisSpec]:
        """Return the axes for the rows and the columns of a factor's file, and then "T" if it is transposed."""
        operand = self.left if is_left else self.right
        lineups = (self.rows, self.inner) if is_left else (self.inner, self.columns)
        axes: list[AxisSpec] = []
        for side, lineup in zip((operand.rows, operand.columns), lineups):
            if side.is_listed:
                axes.append(lineup.keys or self.index_spec)
            elif operand.factor.rows.is_listed:  # This is a vector, whose lines name no column.
                axes.append(ONLY)
            elif not is_left and lineup.order:
                axes.append(lineup.order)
            else:
                axes.append("")
        return [*axes[::-1], "T"] if operand.is_transposed else axes

    def check_for_power(self) -> None:
        if self.inner.order:
            raise InputError(
                "--power needs the rows' labels in the same order as the columns'", self.left.name
            )

    def facts(self, nonzero: int, is_real: bool, descriptions: dict[Matrix, str]) -> dict[str, object]:
        """Return the part of the summary that describes the product. `descriptions` say how each factor was read."""
        return {
            "rows": self.shape.rows,
            "columns": self.shape.columns,
            "nonzero": nonzero,
            "real": is_real,
            "first_index": self.base,
            "inputs": [{"name": factor.name, "read_as": words} for factor, words in descriptions.items()],
        }

    @property
    def shares_no_index(self) -> bool:
        """True if the factors are lists that share no inner index, so that their product is all zeros."""
        left_columns, right_rows = self.left.columns, self.right.rows
        are_lists = left_columns.is_listed and right_rows.is_listed
        return bool(
            are_lists
            and left_columns.labels
            and right_rows.labels
            and set(left_columns.labels).isdisjoint(right_rows.labels)
        )

    def check_letter_case(self) -> None:
        """Raise Misfit if more labels differ only in their letter case than match exactly."""
        left_columns, right_rows = self.left.columns, self.right.rows
        are_grids = not left_columns.is_listed and not right_rows.is_listed
        is_matched_by_label = not self.by_position if are_grids else bool(self.inner.keys)
        if self.pages or not is_matched_by_label:
            return
        left_labels, right_labels = left_columns.labels or (), right_rows.labels or ()
        left_set, right_set = set(left_labels), set(right_labels)
        matches = len(left_set & right_set)
        if 2 * matches >= min(len(left_set), len(right_set)):
            return
        if are_grids and list(map(folded, left_labels)) == list(map(folded, right_labels)):
            return  # Matching by position pairs each label with its other spelling.
        right_by_folded = {folded(label): label for label in right_set - left_set}
        differ_by_case = [label for label in left_set - right_set if folded(label) in right_by_folded]
        if len(differ_by_case) > matches:
            label = min(differ_by_case)
            pair = f"{quoted(label)} against {quoted(right_by_folded[folded(label)])}"
            how_many = counted(len(differ_by_case), "label")
            raise self.unmatched(
                f"have {how_many} that only letter case keeps apart ({pair}), and {matches} alike",
                "write both in one case, or give --case-sensitive if they are different things",
            )

    def extent(self, side: Dimension) -> int:
        """Return the size of a side or, if it states none, the least size that holds its keys."""
        if side.size or not side.is_numbered:
            return side.size or len(side.labels or ())
        return max(side.largest + 1 - self.base, 1)

    def misfit(self) -> Misfit:
        shapes = (
            f"{operand.name} is {self.extent(operand.rows)} by {self.extent(operand.columns)}"
            for operand in (self.left, self.right)
        )
        return Misfit(f"{' and '.join(shapes)}; the first must have as many columns as the second has rows")

    def outer(self, factor: Matrix, side: Dimension) -> Lineup:
        """Return the product's rows or columns, from the side of a factor that becomes them."""
        if not side.is_listed:
            return Lineup(self.extent(side), list(side.labels or ()) or None)
        return self.match_lists([factor.rows, factor.columns] if factor.is_graph else [side])

    def match_lists(self, sides: list[Dimension]) -> Lineup:
        """Return one dimension that holds the keys of all these sides of lists."""
        if self.pages:
            for side in sides:
                if unlisted := self.labels_of(side) - self.pages.keys():
                    raise InputError(f"the page {example(unlisted)} is not listed in --pages")
            return Lineup(len(self.pages), labels=list(self.pages.values()), keys=list(self.pages))
        if not all(side.is_numbered for side in sides):
            labels = ordered(set().union(*map(self.labels_of, sides)))
            return Lineup(len(labels), labels=labels, keys=labels)
        stated_sizes = {side.size for side in sides if side.size}
        size = max(stated_sizes or map(self.extent, sides))
        if len(stated_sizes) > 1 or any(side.largest - self.base >= size for side in sides):
            self.check_indices_against_size_lines()  # That would be the more exact cause.
            raise self.misfit()
        return Lineup(size)

    def check_indices_against_size_lines(self) -> None:
        for operand in self.left, self.right:
            for side in operand.rows, operand.columns:
                if side.size and side.largest - self.base >= side.size:
                    cause = f"the index {side.largest} lies outside the {side.size} of the size line"
                    raise Misfit(f"{cause}, counting from {self.base}", operand.name)

    def labels_of(self, side: Dimension) -> set[bytes]:
        if side.labels is None:
            raise InputError("too many indices to match with labels at this --memory; raise it")
        return set(side.labels)

    def match(self, left_columns: Dimension, right_rows: Dimension) -> Lineup:
        """Return the inner dimension."""
        if not left_columns.is_listed and not right_rows.is_listed:
            return self.match_grids(left_columns, right_rows)
        if not right_rows.is_listed:
            return self.match_list_and_grid(left_columns, right_rows, self.right.factor.is_object)
        if not left_columns.is_listed:
            return self.match_list_and_grid(right_rows, left_columns, self.left.factor.is_object)
        lineup = self.match_lists([left_columns, right_rows])
        if lineup.keys and not self.pages and self.left.factor is not self.right.factor:
            left_labels, right_labels = self.labels_of(left_columns), self.labels_of(right_rows)
            if left_labels and right_labels and left_labels.isdisjoint(right_labels):
                raise self.unmatched(
                    f"share no label ({example(left_labels)} against {example(right_labels)})",
                    "see --transpose",
                )
            matches = len(left_labels & right_labels)
            self.remark = (
                f"labels that match: {matches}, of {len(left_labels)} columns and {len(right_labels)} rows"
            )
        return lineup

    def unmatched(self, what: str, advice: str) -> Misfit:
        return Misfit(f"the columns of {self.left.name} and the rows of {self.right.name} {what}; {advice}")

    def match_grids(self, left_columns: Dimension, right_rows: Dimension) -> Lineup:
        left_labels, right_labels = list(left_columns.labels or ()), list(right_rows.labels or ())
        if left_columns.size != right_rows.size:
            raise self.misfit()
        if self.by_position or left_labels == right_labels or set(left_labels).isdisjoint(right_labels):
            return Lineup(self.extent(left_columns))
        places = {label: b"%d" % place for place, label in enumerate(right_labels, 1)}
        if places.keys() == set(left_labels) and len(places) == len(left_labels):
            self.remark = "rows and columns are matched by their labels, which are in another order"
            return Lineup(len(left_labels), order=[places[label] for label in left_labels])
        are_objects = self.left.factor.is_object and self.right.factor.is_object
        # R and pandas add row numbers to a file, so there those are not real labels.
        if are_row_numbers(left_labels) and are_row_numbers(right_labels) and not are_objects:
            return Lineup(len(left_labels))
        unshared = places.keys() ^ set(left_labels)
        what = (
            f"share only some labels, and not {example(unshared)}"
            if unshared
            else "repeat labels, in another order"
        )
        raise self.unmatched(what, "correct them, or give --format matrix to match by position")

    def match_list_and_grid(self, listed: Dimension, grid: Dimension, is_object: bool) -> Lineup:
        """`is_object` is true if the grid is a program's array or frame."""
        size, labels = self.extent(grid), list(grid.labels or ())
        if not has_ids_for_labels(grid, is_object):
            if self.pages:
                labels = self.page_ids_for(labels)
                if len(labels) != size:
                    raise self.misfit()
            elif listed.is_numbered:
                states_other_size = listed.size and listed.size != size
                if states_other_size or listed.largest - self.base >= size:
                    raise self.misfit()
                return Lineup(size)
        if not labels:
            raise self.unmatched("cannot be matched, since only one has labels", "label both, or number both")
        lacking = self.labels_of(listed).difference(labels)
        if lacking or len(set(labels)) < size:
            what = f"do not both have the label {example(lacking)}" if lacking else "repeat a label"
            raise self.unmatched(what, "correct that, or give the grid as triples, which may lack labels")
        return Lineup(size, keys=labels)

    def page_ids_for(self, labels: list[bytes]) -> list[bytes]:
        """Return the ids in --pages for a grid's labels. A grid without real labels is in the order of --pages."""
        if not labels or are_row_numbers(labels):
            return list(self.pages)
        ids = {name: page for page, name in self.pages.items()}
        return [ids.get(label, label) for label in labels]
