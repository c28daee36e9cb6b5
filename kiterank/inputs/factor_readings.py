"""Reading one input in each way in which it can be a matrix. Which is meant may show only beside the other factor."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from enum import Enum, IntEnum, auto
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from kiterank.inputs.factor import Factor, has_mtx_name
from kiterank.inputs.graph import Graph, convert_standard_format, head_of
from kiterank.inputs.grid import Grid, find_banner
from kiterank.options import GRID_FORMATS, ProductOptions
from kiterank.storage.inputs import Input
from kitestream.formats.matrix import MOST_ROWS_OF_A_SMALL_GRID
from kitestream.formats.where import Condition
from kitestream.mapreduce import InputError, quoted
from kitestream.sniff.matrix.factor import FactorWords, are_cells
from kitestream.sniff.matrix.triples import Triples, find_triples
from kitestream.sniff.refusals import refuse_binary
from kitestream.sniff.whole_input.file_start import konect_direction

if TYPE_CHECKING:
    from kiterank.inputs.entries import Entries


class Role(Enum):
    """What an input is in the product."""

    SQUARED = auto()
    TIMES_ITS_TRANSPOSE = auto()  # `square` with --transpose.
    BOTH_FACTORS = auto()  # It is given to `multiply` twice.
    ONE_FACTOR = auto()


class Priority(IntEnum):
    """When a reading is taken."""

    LIKELY = 0
    IF_NO_OTHER_FITS = 1
    IF_ASKED = 2


class Candidate(NamedTuple):
    factors: list[Factor]  # One; or for a file with two tags, the left and the right.
    priority: Priority = Priority.LIKELY
    triples: Triples | None = None
    is_grid_too: bool = False


class FactorReadings:
    """`found` has the readings under which the input can be read. If there is none, an error is raised."""

    def __init__(self, source: Input, options: ProductOptions, pages: Input | None, role: Role) -> None:
        self.source, self.options, self.pages, self.role = source, options, pages, role
        convert_standard_format(source, options)
        self.head = head_of(source)
        self.words = FactorWords(self.head)
        self.found: list[Candidate] = []
        self.errors: list[InputError] = []
        self.errors_as_triples: list[InputError] = []  # Only where triples would have been a likely reading.
        if source.table or source.layout:
            self.attempt(self.as_graph)
        elif source.is_object or self.says_it_is_a_grid():
            self.attempt(self.as_grid)
        else:
            refuse_binary(self.head)
            triples = None if source.choices.format in GRID_FORMATS else find_triples(self.head)
            if not self.read_as_told(triples):
                self.read_in_likely_ways(triples)
        if not self.found:
            raise (self.errors_as_triples or self.errors)[0]

    def says_it_is_a_grid(self) -> bool:
        """True for Matrix Market and for cells."""
        if self.options.pattern:
            return False
        looks_so = has_mtx_name(self.source) or are_cells(self.source.head)
        return looks_so and self.head.choices.format != "triples" or find_banner(self.source) is not None

    def attempt(self, read: Callable[[], Candidate]) -> None:
        try:
            candidate = read()
        except InputError as error:
            self.errors.append(error)
        else:
            self.found.append(candidate._replace(is_grid_too=bool(self.found)))

    def read_as_told(self, triples: Triples | None) -> bool:
        """Read the input as a header or an option says, and return whether one did."""
        choices, format = self.head.choices, self.head.choices.format
        if format in GRID_FORMATS:
            self.attempt(self.as_grid)
        elif konect_direction(self.head.lines) and not choices.pattern and not format:
            self.attempt(partial(self.as_konect_network, triples))
        elif (
            triples
            and (triples.is_sure or format == "triples" or choices.where and not format)
            or (
                triples
                and triples.layout.columns.width == 3
                and self.words.has_header_of_ratings()
                and not format
            )
        ):
            self.attempt(partial(self.as_triples, triples))
        elif choices.pattern or self.words.has_header_of_links():
            self.attempt(self.as_graph)
        elif format not in (None, "triples") or choices.columns or choices.weight:
            self.attempt(self.as_graph)
            if self.role is Role.ONE_FACTOR:  # An option that does not suit this input may be for the other.
                self.found = [candidate for candidate in self.found if candidate.factors[0].values]
                return bool(self.found)
        return bool(self.found or self.errors)

    def read_in_likely_ways(self, triples: Triples | None) -> None:
        """Try a grid, triples and a graph, each only if the first lines allow it."""
        are_numbers, are_pairs = self.words.are_mostly_numbers(), self.words.are_pairs_of_ids()
        if triples and triples.layout.is_vector and self.role is not Role.ONE_FACTOR:
            triples = None
        # Measuring a long, narrow table would only show that it is not square.
        is_too_long = self.role is Role.SQUARED and not self.head.whole and (triples or are_pairs)
        if (are_numbers or triples or not any(self.words.rows)) and not is_too_long:
            self.attempt_grid()
        if triples:
            self.attempt_triples(triples)
            may_be_graph = are_pairs and triples.layout.is_vector
        else:
            may_be_graph = not are_numbers or are_pairs or self.words.are_lists()
        if may_be_graph:
            self.attempt(partial(self.as_graph, self.priority_as_graph(are_numbers)))
        if not self.found and not are_numbers and not triples:
            self.attempt(self.as_grid)  # The words of its titles may outnumber the numbers of a few rows.

    def attempt_grid(self) -> None:
        self.attempt(self.as_grid)
        if self.found and self.role is Role.SQUARED and isinstance(grid := self.found[0].factors[0], Grid):
            grid.check_numbers_of_columns(has_one_row_too_many=grid.rows.size == (grid.columns.size or 0) + 1)

    def attempt_triples(self, triples: Triples) -> None:
        errors_before = len(self.errors)
        self.attempt(partial(self.as_triples, triples))
        if not triples.is_small:
            first_line = self.head.rows()[0].number  # An error there only shows that these are no triples.
            self.errors_as_triples = [
                error for error in self.errors[errors_before:] if error.line != first_line
            ]

    def priority_as_graph(self, are_numbers: bool) -> Priority:
        """Two short columns of numbers are more often a grid of the wrong shape than they are links."""
        is_small = len(self.words.rows) <= MOST_ROWS_OF_A_SMALL_GRID
        if not self.found or self.role is Role.TIMES_ITS_TRANSPOSE and not is_small:
            return Priority.LIKELY
        is_short = is_small or self.role is not Role.SQUARED and self.head.whole
        return Priority.IF_ASKED if are_numbers and is_short else Priority.IF_NO_OTHER_FITS

    def as_grid(self) -> Candidate:
        return Candidate([Grid(copy(self.source))])  # A copy, since a grid joins its files into one.

    def as_graph(self, priority: Priority = Priority.LIKELY) -> Candidate:
        from kiterank.inputs.entries import Entries  # It needs NumPy, and a grid does not.

        source = copy(self.source)
        if source.choices.format in ("triples", *GRID_FORMATS):
            source.choices = source.choices._replace(format=None)
        graph = Graph(source, self.options, self.pages)
        return Candidate([Entries(graph, self.options)], priority) if graph.layout.is_list else self.as_grid()

    def as_konect_network(self, triples: Triples | None) -> Candidate:
        has_values = triples is not None and triples.layout.columns.width > 2
        return self.as_triples(triples) if triples and has_values else self.as_graph()

    def as_triples(self, triples: Triples) -> Candidate:
        everything = self.read_triples(triples)
        factors: list[Factor] = [everything]
        tags = sorted(everything.tags)
        if len(tags) > 1:
            factors = [
                self.read_triples(triples, condition) for condition in self.conditions_for(tags, triples)
            ]
        has_labels = not (everything.rows.is_numbered and everything.columns.is_numbered)
        may_be_labelled_column = everything.is_vector and any(
            other.factors[0].rows.labels for other in self.found
        )
        repeats_indices = triples.has_repeats and not has_labels and not tags
        is_rather_a_grid = self.found and (triples.is_small or may_be_labelled_column or repeats_indices)
        if len(tags) == 1 and not is_rather_a_grid:
            self.found.clear()  # No grid gives all its rows one label.
        return Candidate(factors, Priority.IF_ASKED if is_rather_a_grid else Priority.LIKELY, triples)

    def read_triples(self, triples: Triples, *conditions: Condition) -> Entries:
        from kiterank.inputs.entries import Entries

        layout = triples.layout.with_columns(where=(*triples.layout.columns.where, *conditions))
        graph = Graph(self.source, self.options, self.pages, triples.reading._replace(layout=layout))
        return Entries(graph, self.options, triples)

    def conditions_for(self, tags: list[bytes], triples: Triples) -> list[Condition]:
        """Return the conditions that pick the left matrix, and the right one, from a file that holds both."""
        column = str((triples.layout.columns.type or 0) + 1)
        if self.role is not Role.BOTH_FACTORS or len(tags) > 2:
            held = f"it holds the matrices {', '.join(map(quoted, tags[:9]))}"
            advice = f"give a file of two to `multiply` twice, or choose one with --where {column}=TAG"
            raise InputError(f"{held}; {advice}", self.source.name)
        return [Condition(column, True, tag) for tag in tags]
