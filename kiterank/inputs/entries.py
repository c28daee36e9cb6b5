"""A factor that lists its entries: triples, a vector or a graph. The Master reads it once, for its shape and labels."""

from __future__ import annotations

from collections import Counter

import numpy as np

from kiterank.inputs.factor import Factor, label_room, too_many_labels
from kiterank.inputs.graph import Graph
from kiterank.inputs.keys import Keys
from kiterank.options import ProductOptions
from kiterank.progress import counted
from kitestream.arrays.bulk import CHUNK, BulkReader
from kitestream.arrays.names import NameList
from kitestream.arrays.types import Array
from kitestream.mapreduce import quoted
from kitestream.sniff.column_names import find_indices
from kitestream.sniff.matrix.triples import Triples, check_count_of_entries, word_among_indices
from kitestream.sniff.opening import open_graph_reader
from kitestream.sniff.whole_input.bulk_reader import bulk_reader_for
from kitestream.sniff.whole_input.evidence import Evidence
from kitestream.stages.matmul.bulk_reading import named_edges


class Entries(Factor):
    rows: Keys
    columns: Keys

    def __init__(self, graph: Graph, options: ProductOptions, triples: Triples | None = None) -> None:
        """`triples` says how the input was recognised, unless that was as a graph."""
        super().__init__(graph.input)
        layout = graph.layout
        self.graph, self.triples, self.memory = graph, triples, options.memory
        self.format = "triples" if triples else layout.format
        self.is_vector, self.page_list = layout.is_vector, graph.page_list
        self.rows, self.columns = map(Keys, triples and triples.size or (None, None))
        self.has_integer_ids = graph.has_integer_ids
        self.values, self.evidence = 0, Evidence()
        with self.input.original_names_in_errors():
            for source in self.input.sources(self.max_bad_lines, CHUNK):
                self.survey(bulk_reader_for(open_graph_reader(source, graph.reading, self.evidence)))
                self.evidence.bad_lines = source.bad_lines
        self.nonzero = self.values
        self.tags: Counter[bytes] = Counter()
        if triples and triples.has_tags:  # The reader has counted them as the words of a Type column.
            self.tags, self.evidence.types = self.evidence.types, Counter()
        if self.is_vector:
            self.columns = Keys(1)
            self.columns.is_listed, self.columns.table = False, None
        table, header, weight = self.input.table, layout.dialect.header, layout.columns.weight
        self.is_real = bool(table and weight is not None and table.table.holds_reals(header[weight]))
        is_matrix = triples or table and find_indices(header)
        self.is_graph = not is_matrix and not self.rows.held.isdisjoint(self.columns.held)

    def survey(self, reader: BulkReader) -> None:
        """Read one file, and note its keys and how many values it has."""
        names: list[NameList] = []  # In order of id.
        # For each id, whether it has been a row and a column, and how many lines it has started.
        is_row, is_column, lines_started = np.zeros(0, bool), np.zeros(0, bool), np.zeros(0, np.int32)
        for edges, first_new_id, new_names in named_edges(reader):
            if first_new_id == 0 and names:  # The ids start again.
                self.add_keys(NameList.join(names), is_row, is_column, lines_started)
                names.clear()
            names.append(new_names)
            for array in is_row, is_column, lines_started:
                array.resize(first_new_id, refcheck=False)
                array.resize(first_new_id + len(new_names.widths), refcheck=False)
            is_row[edges.sources] = is_column[edges.targets] = True
            np.add.at(lines_started, edges.line_starts, np.int32(1))
            self.values += len(edges.sources)
        if names:
            self.add_keys(NameList.join(names), is_row, is_column, lines_started)

    def add_keys(self, names: NameList, is_row: Array, is_column: Array, lines_started: Array) -> None:
        """Note some names as rows and columns. A page without links is a row."""
        for keys, is_key in (self.rows, is_row | ~is_column), (self.columns, is_column):
            keys.add(names.take(np.flatnonzero(is_key)), label_room(self.memory))
            if not keys.table and not keys.is_numbered:
                raise too_many_labels(self.input.name, self.memory)
        if len(repeated := np.flatnonzero(lines_started > 1)) and not self.evidence.repeated_source:
            self.evidence.repeated_source = quoted(names.take(repeated[:1]).to_bytes()[0])

    def accept(self) -> None:
        evidence = self.evidence
        if triples := self.triples:
            check_count_of_entries(
                self.graph.head, triples, evidence.rows + evidence.rows_left_out + evidence.bad_lines
            )
            if self.input.choices.format != "triples":
                self.check_for_words_among_indices()
            if triples.has_tags:
                evidence.rows_left_out = 0  # Those are the other matrix's.
        if self.graph.reading.checks.first_line or self.graph.reading.checks.counts:
            evidence.pages = len(self.rows.held | self.columns.held)
        self.graph.check(evidence)

    def check_for_words_among_indices(self) -> None:
        for keys in self.rows, self.columns:
            if not keys.is_numbered and (word := word_among_indices(keys.held)):
                advice = "correct it, or give --format triples if it is a label"
                raise self.graph.error_at_page(
                    word, f"{quoted(word)} is no index, as the others are; {advice}"
                )

    @property
    def mapper_options(self) -> dict[str, object]:
        return {"layout": self.graph.layout, "max_bad_lines": self.max_bad_lines or None}

    @property
    def description(self) -> str:
        if not self.triples:
            return f"{self.graph.description}: {self.graph.first_links}"
        kind = "a vector of index and value" if self.is_vector else "triples"
        tags = "".join(f" tagged {quoted(tag)}" for tag in self.tags)
        size = " under the size {} by {}".format(*self.triples.size) if self.triples.size else ""
        return f"{kind}{tags}{size}, {counted(self.values, 'value')}"

    @property
    def smallest_split(self) -> int:
        return self.graph.smallest_split
