"""The readers of rows and of graphs, with the checks of a guess added to them."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from kitestream.formats.comments import is_comment
from kitestream.formats.graph import ListGraphReader
from kitestream.formats.graph_lines import Row
from kitestream.formats.rows import RowReader
from kitestream.formats.source import Source, holds_any
from kitestream.sniff.header import LINKS, header_sign
from kitestream.sniff.reading import NULL_LIKE_WORDS, Reading
from kitestream.sniff.whole_input.evidence import Evidence
from kitestream.sniff.whole_input.file_start import check_appearance, check_direction, check_for_another_table
from kitestream.sniff.whole_input.later_headers import LaterHeaders
from kitestream.sniff.whole_input.line_checks import StrictLineParser
from kitestream.sniff.whole_input.odd_names import OddName

LIST_MARKS = b" ;|"  # Besides the comma, these may separate the links of a list.
Observer = Callable[[bytes, list[bytes]], None]  # Is given the page and the links of each line.


class CheckedRowReader(RowReader):
    """Also checks the top of each file, and looks for later headers."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self.layout, self.checks = reading
        super().__init__(source, self.layout.dialect, self.layout.columns.where)
        if self.checks.later_headers:
            self.non_data_lines = LaterHeaders(source, self.layout)

    def skip_header(self) -> None:
        if self.checks.konect_direction:
            check_direction(self.source, self.checks.konect_direction)
        line_before = self.source.line
        super().skip_header()
        if self.source.line == line_before:
            check_for_another_table(self.source, self.dialect)
        if self.checks.appearance:
            check_appearance(self.source, self.layout, self.checks.appearance)


class CheckedGraphReader(ListGraphReader):
    """Also gathers the evidence on which the Master judges the guess. bulk_reader.py does the same with arrays."""

    def __init__(self, source: Source, reading: Reading, evidence: Evidence) -> None:
        super().__init__(CheckedRowReader(source, reading), reading.layout, evidence)
        self.reading, self.checks, self.evidence = reading, reading.checks, evidence
        if self.checks.guessed_format or self.checks.header_above_ids:
            self.parser = StrictLineParser(source, reading, evidence)
        self.first_line_names = set(self.checks.first_line)
        self.counts_links = bool(self.first_line_names) or self.checks.counts
        self.null_like_words = reading.null_like_words
        dialect = self.layout.dialect
        # With --null or --no-null, the user has said that the other such words are names.
        self.expected_names = NULL_LIKE_WORDS if dialect.null or dialect.no_null else frozenset()

    def read_lines(self, chunk: bytes) -> Iterator[Row]:
        rows, observers = super().read_lines(chunk), self.observers_for(chunk)

        def observed() -> Iterator[Row]:
            for row in rows:
                for observe in observers:
                    observe(row[0], row[1])
                yield row

        return observed() if observers else rows

    def observers_for(self, chunk: bytes) -> list[Observer]:
        """Return the observers that could find something in this chunk. Most chunks need none."""
        dialect = self.layout.dialect
        wanted = {
            self.note_odd_names: self.looks_for_odd_names
            and chunk.translate(None, b"0123456789\n" + dialect.separator),
            self.count_null_like_words: any(word in chunk for word in self.null_like_words),
            self.count_comment_like_targets: dialect.comments and holds_any(chunk, b"#%"),
            self.keep_line_start: self.keeps_line_starts,
            self.count_list_marks: self.may_have_lists(chunk),
            self.count_links_to_first_line: self.counts_links,
        }
        return [observer for observer, is_wanted in wanted.items() if is_wanted]

    @property
    def looks_for_odd_names(self) -> bool:
        return self.checks.integer_ids and not self.evidence.odd_names.are_many

    def note_odd_names(self, page: bytes, links: list[bytes]) -> None:
        for name in page, *links:
            if not name.isdigit() and self.is_new_odd_name(name):
                self.add_odd_name(name, self.source.line)

    def is_new_odd_name(self, name: bytes) -> bool:
        return name not in self.expected_names and self.evidence.odd_names.is_new(name)

    def add_odd_name(self, name: bytes, line: int) -> None:
        self.evidence.odd_names.add(OddName(self.source.name, self.source.start, line, name))

    def count_null_like_words(self, page: bytes, links: list[bytes]) -> None:
        if page in self.null_like_words:
            self.evidence.null_like_sources[page] += 1
        for word in self.null_like_words.intersection(links):
            self.evidence.null_like_targets[word] += 1

    def count_comment_like_targets(self, _page: bytes, links: list[bytes]) -> None:
        self.evidence.comment_like_targets += any(map(is_comment, links))

    @property
    def keeps_line_starts(self) -> bool:
        """The later pieces of a long line start with its page again, but are not new lines."""
        return self.reading.expects_one_line_per_page and self.piece <= 1

    def keep_line_start(self, page: bytes, _links: list[bytes]) -> None:
        self.line_starts.append(self.source_prefix + page)

    def may_have_lists(self, chunk: bytes) -> bool:
        """Once a source has such a mark, the marks belong to names, and nobody need look further."""
        is_open = self.checks.one_link_per_line and not self.evidence.sources_with_list_marks
        return is_open and holds_any(chunk, LIST_MARKS)

    def count_list_marks(self, page: bytes, links: list[bytes]) -> None:
        self.evidence.sources_with_list_marks += holds_any(page, LIST_MARKS)
        self.evidence.targets_with_list_marks += holds_any(b"".join(links), LIST_MARKS)

    def count_links_to_first_line(self, page: bytes, links: list[bytes]) -> None:
        names, evidence = self.first_line_names, self.evidence
        evidence.lines_for_first_line += 1
        evidence.links_for_first_line += len(links)
        evidence.links_to_first_line += sum((link in names) != (page in names) for link in links)

    def take_comment(self, line: bytes) -> bool:
        if not super().take_comment(line):
            return False
        fields = self.fields_of_row_like_comment(line)
        if fields and not header_sign([fields[0][1:], *fields[1:2]], LINKS):
            self.evidence.row_like_comments += 1
        return True
