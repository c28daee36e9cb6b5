"""The bulk reader of graphs, with the checks of a guess added to it. It finds the same evidence as reader.py."""

from __future__ import annotations

import numpy as np

from kitestream.arrays.bulk import BulkReader
from kitestream.arrays.edges import Edges
from kitestream.arrays.fields import DIGITS, NEWLINE, Fields, among, require
from kitestream.arrays.names import NameList
from kitestream.arrays.numbers import Codes
from kitestream.arrays.parsing import are_digits
from kitestream.arrays.types import Array
from kitestream.formats.fields import COMMA
from kitestream.formats.graph import GraphReader
from kitestream.sniff.whole_input.reader import CheckedGraphReader


def bulk_reader_for(reader: GraphReader) -> BulkReader:
    """Nothing is checked in a grid or Matrix Market, whose readers refuse every line that does not fit."""
    return CheckedBulkReader(reader) if isinstance(reader, CheckedGraphReader) else BulkReader(reader)


class CheckedBulkReader(BulkReader):
    reader: CheckedGraphReader

    def __init__(self, reader: CheckedGraphReader) -> None:
        super().__init__(reader)
        self.odd_in_chunk: dict[
            int, int
        ] = {}  # For the id of each odd name that is new, its place in the evidence.

    def read_text(self, chunk: bytes) -> Edges:
        reader, layout = self.reader, self.layout
        # Chunks that may speak against the guess are rare, and are left to the reader of lines.
        doubts_commas = (
            reader.checks.guessed_format and layout.format != "links" and layout.dialect.separator != COMMA
        )
        require(not (doubts_commas and COMMA in chunk) and not reader.may_have_lists(chunk))
        line_before = reader.source.line
        self.odd_in_chunk.clear()
        edges = super().read_text(chunk)
        if reader.counts_links:
            self.count_links_to_first_line(edges, reader.source.line - line_before)
        return edges if reader.keeps_line_starts else edges.without_line_starts()

    def read_links(self, chunk: bytes, fields: Fields) -> Edges:
        if self.reader.checks.header_above_ids:
            for column in self.layout.columns.source, self.layout.columns.target:
                require(are_digits(fields.text, *fields.column(column)))
        return super().read_links(chunk, fields)

    def count_links_to_first_line(self, edges: Edges, lines: int) -> None:
        evidence = self.reader.evidence
        first_line = self.written_names.ids_of(NameList.from_bytes(sorted(self.reader.first_line_names)))
        evidence.lines_for_first_line += lines
        evidence.links_for_first_line += len(edges.sources)
        if not evidence.links_to_first_line:  # One is enough.
            crosses = np.isin(edges.sources, first_line) != np.isin(edges.targets, first_line)
            evidence.links_to_first_line += int(np.count_nonzero(crosses))

    def ids(self, chunk: bytes, end: str, text: Array, starts: Array, lengths: Array) -> Array:
        evidence = self.reader.evidence
        null_like = evidence.null_like_sources if end == "sources" else evidence.null_like_targets
        for word in self.reader.null_like_words:
            if word[:1] in chunk and (found := np.count_nonzero(among(text, starts, lengths, [word]))):
                null_like[word] += int(found)
        # Only a name that is new to the table can be odd, so looking for those costs next to nothing.
        names = self.written_names
        table = names.table if isinstance(names, Codes) else names
        known = table.count
        ids = super().ids(chunk, end, text, starts, lengths)
        if self.reader.looks_for_odd_names:
            self.correct_odd_lines(text, ids, starts)
            if table.count > known:
                self.note_odd_names(text, table.since(known), known, ids, starts)
        return ids

    def line_at(self, text: Array, start: int) -> int:
        return self.reader.source.line + 1 + int(np.count_nonzero(text[:start] == NEWLINE))

    def correct_odd_lines(self, text: Array, ids: Array, starts: Array) -> None:
        """Columns are read in turn, so a later one may have an odd name on an earlier line."""
        found = self.reader.evidence.odd_names.found
        for odd_id, place in self.odd_in_chunk.items():
            if len(odd_starts := starts[ids == odd_id]):
                line = min(found[place].line, self.line_at(text, odd_starts[0]))
                found[place] = found[place]._replace(line=line)

    def note_odd_names(
        self, text: Array, new_names: NameList, first_id: int, ids: Array, starts: Array
    ) -> None:
        """The new names have the ids from `first_id` on."""
        if not new_names.words.tobytes().translate(None, DIGITS + b"\0"):
            return
        reader, names = self.reader, new_names.to_bytes()
        places = ids - np.uint32(first_id)  # For any other name this is out of range.
        for field in np.flatnonzero(places < len(names)).tolist():
            if reader.is_new_odd_name(name := names[places[field]]):
                self.odd_in_chunk[int(ids[field])] = len(reader.evidence.odd_names.found)
                reader.add_odd_name(name, self.line_at(text, starts[field]))
            if not reader.looks_for_odd_names:
                return
