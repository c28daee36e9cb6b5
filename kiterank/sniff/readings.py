"""The ways in which one input can be a matrix. Which is meant may show only beside the other factor."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

from kiterank.options import ProductOptions
from kiterank.sniff.factor import Factor, has_mtx_name
from kiterank.sniff.graph import Graph
from kiterank.sniff.matrix import Grid
from kiterank.storage.inputs import Input
from kitestream.formats.cells import is_cells
from kitestream.formats.dense import is_value
from kitestream.formats.header import find_ends
from kitestream.formats.market import find_market
from kitestream.formats.sniff.ends import words_of
from kitestream.formats.sniff.head import Head
from kitestream.formats.sniff.known import refuse_binary
from kitestream.formats.sniff.triples import Triples, find_triples
from kitestream.formats.where import Condition, read_conditions, spell_conditions
from kitestream.mapreduce import InputError, quoted

LIKELY, IF_NO_OTHER, IF_ASKED = range(3)
GRID_FORMATS = ("matrix", "mtx")


class Candidate(NamedTuple):
    factors: list[Factor]  # One, or for a file of two tags the left and the right.
    rank: int = LIKELY
    triples: Triples | None = None


class Readings:
    """`found` has those under which the input can be read. If there is none, the first one's error is raised."""

    def __init__(self, source: Input, options: ProductOptions, pages: Input | None, role: str) -> None:
        """`role` is "square", "transposed" for that with --transpose, "twice" if given as both factors, or "one"."""
        self.source, self.options, self.pages, self.role = source, options, pages, role
        self.head = Head(source.head_file, source.head, source.whole, source.choices, len(source.files) > 1)
        self.found: list[Candidate] = []
        self.errors: list[InputError] = []
        format = source.choices.format
        if source.table or source.layout:
            self.attempt(self.as_graph)
        elif source.is_object or self.says_it_is_a_grid():
            self.attempt(self.as_grid)
        else:
            refuse_binary(self.head)
            self.guess(format)
        if not self.found:
            raise self.errors[0]

    def says_it_is_a_grid(self) -> bool:
        head = self.source.head
        is_named = has_mtx_name(self.source) and self.head.choices.format != "triples"
        return not self.options.pattern and bool(
            is_named or find_market(head, self.head.name) or is_cells(head)
        )

    def attempt(self, read: Callable[[], Candidate]) -> None:
        try:
            reading = read()
            self.found.append(reading)
        except InputError as error:
            self.errors.append(error)

    def guess(self, format: str | None) -> None:
        """A format or a choice of columns holds if the input can be read so; it may be meant for the other factor."""
        choices, rows = self.head.choices, self.head.rows()[:200]
        triples = None if format in GRID_FORMATS else find_triples(self.head)
        table = [words_of(row.text[:2000]) for row in rows]
        has_usual_header = any(map(find_ends, table[:5]))
        is_numeric = any(
            2 * sum(map(is_value, fields)) > len(fields)
            for fields in ([it for row in table for it in row], [it for row in table[1:] for it in row[1:]])
        )
        if triples and (triples.is_sure or format == "triples"):
            self.attempt(lambda: self.as_triples(triples))
        elif format not in GRID_FORMATS and (choices.pattern or has_usual_header):
            self.attempt(self.as_graph)
        if self.found or self.errors:
            return
        if format not in (None, "triples", *GRID_FORMATS) or choices.columns and not triples:
            self.attempt(self.as_graph)
        elif triples and (choices.where or self.pages or self.options.undirected):
            self.attempt(lambda: self.as_triples(triples))
        if self.found or self.errors and self.role != "one":
            return
        # Measuring a long table would only show that it is not square.
        is_long = self.role == "square" and not self.head.whole and len(table[-1]) <= 4
        if is_numeric and not is_long or format in GRID_FORMATS or triples and not is_long or not rows:
            self.attempt(self.as_grid)
        if triples and not (triples.layout.is_vector and self.role != "one"):
            self.attempt(lambda: self.as_triples(triples))
        if format in GRID_FORMATS or triples and not triples.layout.is_vector:
            return
        if not is_numeric or is_long or {len(row) for row in table} == {2} or self.has_lists():
            self.attempt(lambda: self.as_graph(self.rank_as_graph(is_numeric)))
        if not self.found and not is_numeric and not triples:
            self.attempt(self.as_grid)  # Titles can outweigh a few rows.

    def has_lists(self) -> bool:
        """Whether numbers stand between two kinds of separator, as in no grid."""
        text = b"\n".join(row.text[:200] for row in self.head.rows()[:200])
        return b"\t" in text and b"," in text or any(mark in text for mark in b":[{(")

    def rank_as_graph(self, is_numeric: bool) -> int:
        """Two short columns of numbers are more often a grid of the wrong shape than links."""
        if not self.found or self.role == "transposed" and len(self.head.rows()) > 3:
            return LIKELY
        return IF_ASKED if is_numeric and self.role == "one" and self.head.whole else IF_NO_OTHER

    def as_grid(self) -> Candidate:
        return Candidate([Grid(copy(self.source))])  # It may join the files.

    def as_graph(self, rank: int = LIKELY) -> Candidate:
        from kiterank.sniff.entries import Entries  # It needs NumPy, and a grid does not.

        source = copy(self.source)
        format = None if source.choices.format in ("triples", *GRID_FORMATS) else source.choices.format
        source.choices = source.choices._replace(format=format)
        graph = Graph(source, self.options, self.pages)
        if not graph.layout.is_list:
            return self.as_grid()
        return Candidate([Entries(graph, self.options)], rank)

    def as_triples(self, triples: Triples) -> Candidate:
        from kiterank.sniff.entries import Entries

        def read(*more: Condition) -> Entries:
            where = spell_conditions([*read_conditions(triples.layout.where), *more])
            graph = Graph(self.source, self.options, self.pages, triples.layout._replace(where=where))
            return Entries(graph, self.options, triples)

        factors = [whole := read()]
        if len(tags := sorted(whole.tags)) > 1:
            column = str(triples.layout.type + 1)
            if self.role != "twice" or tags[2:]:
                held = f"it holds the matrices {', '.join(map(quoted, tags[:9]))}"
                advice = f"give a file of two to `multiply` twice, or choose one with --where {column}=TAG"
                raise InputError(f"{held}; {advice}", self.source.name)
            factors = [read(Condition(column, True, tag)) for tag in tags]
        has_words = not (whole.rows.is_numbered and whole.columns.is_numbered)
        if self.found and (triples.is_small or whole.is_vector and has_words):
            rank = IF_ASKED
        elif self.found and triples.has_repeats and not has_words:
            rank = IF_ASKED if whole.is_vector else IF_NO_OTHER
        else:
            rank = LIKELY
        if len(tags) == 1 and rank == LIKELY:
            self.found.clear()  # No grid gives all its rows one label.
        return Candidate(list(factors), rank, triples)
