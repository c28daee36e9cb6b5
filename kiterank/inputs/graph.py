"""A graph as the Master sees it: how it is read, and about how large it is."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from kiterank import progress
from kiterank.inputs.page_list import PageList
from kiterank.inputs.table import check_columns_outside_the_rows, table_layout
from kiterank.options import ReadingOptions
from kiterank.runner.scratch import scratch_folder
from kiterank.runner.steps import WHOLE_FILES
from kiterank.storage.inputs import Input
from kitestream.formats.fields import QUOTE, field_at, split_loosely
from kitestream.formats.header import locate_header
from kitestream.formats.layout import Layout, LinkChanges, prefixes_for
from kitestream.formats.market import check_entries
from kitestream.mapreduce import InputError, quoted
from kitestream.sniff.column_names import without_table_name
from kitestream.sniff.graph.choosing import choose_reading, judge_first_line
from kitestream.sniff.graph.count_lines import judge_counts
from kitestream.sniff.graph.named_formats import named_format
from kitestream.sniff.head import Head
from kitestream.sniff.lines import ParsedLine, show_links
from kitestream.sniff.opening import open_graph_reader
from kitestream.sniff.reading import Reading
from kitestream.sniff.whole_input.evidence import Evidence
from kitestream.sniff.whole_input.judging import judge

# Every index of a Matrix Market file is a page, so a few bytes could ask for hours of work.
MOST_PAGES_ONLY_DECLARED = 10_000_000
MOST_BYTES_SEARCHED = 32 << 20


def head_of(source: Input) -> Head:
    in_parts = len(source.files) > 1
    return Head(
        source.head_file, source.head, source.whole, source.choices, in_parts, longer=source.lines_after_head
    )


def convert_standard_format(source: Input, options: ReadingOptions) -> None:
    """If the input is GraphML or the like, read it whole, and give it the lines of its links in place of its own."""
    if source.table or source.is_object or not (format := named_format(head_of(source))) or format.advice:
        return
    from kiterank.inputs.standard import convert  # Its imports take longer than many a run does.

    convert(source, format.name, options)


def column_names(source: Input, layout: Layout) -> list[bytes]:
    """Return the layout's header in the letter case that the input has."""
    dialect = layout.dialect
    if source.table:
        spelled = {field.name.encode().lower(): field.name.encode() for field in source.table.table.fields}
    elif dialect.header and (found := locate_header(source.head, dialect, set(dialect.header[1:]).issubset)):
        fields = split_loosely(source.head[found.number - 1], dialect.separator, dialect.quote or QUOTE)
        spelled = dict(zip(found.fields, fields))
    else:
        spelled = {}
    return without_table_name([spelled.get(name, name) for name in dialect.header])


class Graph:
    def __init__(
        self,
        source: Input,
        options: ReadingOptions,
        pages: Input | None = None,
        reading: Reading | None = None,
    ) -> None:
        """`pages` is the file of --pages. Without a `reading`, one is chosen from the source's head."""
        self.input, self.options = source, options
        if not reading:
            convert_standard_format(source, options)
        self.lines_as_written: list[ParsedLine] = []  # The head, if its reading was guessed.
        self.head = head_of(source)
        if source.table:
            reading = Reading(table_layout(source, source.choices.for_known_columns, options.undirected))
            self.head = head_of(source)._replace(choices=source.choices._replace(skip=0, comments=False))
        elif source.layout and not reading:
            reading = Reading(source.layout)
        elif not reading:
            reading, self.lines_as_written = choose_reading(self.head)
        changes = options.link_changes(reading.layout.changes.undirected)
        # A program's objects have their prefixes already.
        if source.choices.bipartite or reading.layout.changes.prefixes:
            names, columns = column_names(source, reading.layout), reading.layout.columns
            prefixes = prefixes_for(field_at(names, columns.source), field_at(names, columns.target))
            changes = LinkChanges(undirected=True, prefixes=prefixes)
        self.layout = reading.layout._replace(changes=changes)
        self.reading = Reading(self.layout, reading.checks)
        self.market, self.weighted = self.layout.market, self.layout.weighted
        check_columns_outside_the_rows(source, self.layout)
        self.check_declared_pages()
        if self.must_be_read_in_order:
            source.join()
        elif not (source.table or self.layout.dialect.multiline):
            source.skip_preamble = partial(open_graph_reader, reading=self.reading)

        self.first_lines = self.lines_as_written
        if not self.first_lines or changes != LinkChanges():
            self.first_lines = self.head.parse(self.reading, options.max_bad_lines)
        self.first_links = show_links(self.first_lines, 2)
        names = [name for line in self.first_lines for name in line.names]
        self.page_list = PageList(pages, set(names)) if pages else None
        # Estimates, from the head scaled up to the whole.
        scale = source.size / max(source.head_size, 1)
        self.name_length = sum(map(len, names)) / max(len(names), 1)
        self.about_links = round(scale * (len(names) - len(self.first_lines)))
        sources = round(scale * len({line.page for line in self.first_lines}))
        self.about_lines = self.market.rows if self.market else sources

    def check_declared_pages(self) -> None:
        market = self.market
        pages = max(market.rows, market.columns) if market else 0
        if market and pages > 2 * min(market.entries, self.input.size) + MOST_PAGES_ONLY_DECLARED:
            limit = f"the limit for those that no entry can name is {MOST_PAGES_ONLY_DECLARED}"
            cause = f"the header declares {pages} pages, and {limit}"
            raise InputError(
                f"{cause}; correct the header, or give the links as an edge list", self.input.name
            )

    @property
    def must_be_read_in_order(self) -> bool:
        """True if only its position says what a line is about."""
        return self.layout.format == "matrix" or bool(self.market and self.market.storage == "array")

    @property
    def description(self) -> str:
        description = self.layout.describe()
        if self.input.converted_from:
            return self.input.converted_from + (
                ", undirected" if self.layout.changes.undirected else ", directed"
            )
        if self.reading.checks.guessed_format and b"," not in b"".join(self.input.head):
            # So far there is one link a line, which both formats read alike.
            return description.replace("link lists", "an edge list or link lists")
        return description

    @property
    def smallest_split(self) -> int:
        """The fewest bytes for a mapper, since whatever stands above the rows must lie in a file's first split."""
        dialect = self.layout.dialect
        if self.must_be_read_in_order or dialect.multiline:
            return WHOLE_FILES
        has_separator_hint = self.input.head and self.input.head[0].lower().startswith(b"sep=")
        has_preamble = dialect.header or dialect.skip or self.market or has_separator_hint
        return self.input.smallest_first_split if has_preamble else 1

    @property
    def has_text_names(self) -> bool:
        """True if the type of a table's column says that names are text, even if they look like numbers."""
        named = self.page_list or self
        table, layout = named.input.table, named.layout
        return bool(table and table.table.holds_text(layout.dialect.header[layout.columns.target]))

    @property
    def has_integer_ids(self) -> bool:
        """True if the types of a table's columns say that all names are whole numbers."""
        named = self.page_list or self
        table, header, columns = named.input.table, named.layout.dialect.header, named.layout.columns
        ends = [header[column] for column in (columns.source, columns.target) if column < len(header)]
        return bool(table and not named.layout.changes.prefixes and all(map(table.table.holds_numbers, ends)))

    def check(self, evidence: Evidence) -> None:
        """Make the checks and remarks that need every line to have been read."""
        if not evidence.rows:
            empty = (
                f"the input is empty: it has no {'entries' if self.layout.columns.matrix_values else 'pages'}"
            )
            raise InputError(
                "--where keeps none of its rows" if evidence.rows_left_out else empty, self.input.name
            )
        if self.reading.checks.first_line:
            judge_first_line(self.head, self.lines_as_written, evidence)
        if self.reading.checks.counts:
            judge_counts(self.head, evidence)
        # With --no-header, the user has said that the first line's words are pages.
        is_first_line_meant = self.input.choices.header is False and self.lines_as_written
        if not self.input.is_object:
            with self.input.original_names_in_errors():
                judge(
                    self.input.name,
                    self.reading,
                    evidence,
                    self.lines_as_written[0].names if is_first_line_meant else (),
                )
        self.remark_on(evidence)
        if self.market:
            check_entries(self.input.name, self.market, evidence.matrix_lines, evidence.bad_lines)

    def remark_on(self, evidence: Evidence) -> None:
        columns = self.layout.columns
        if evidence.rows_left_out or columns.where and self.options.where:
            progress.say(f"--where left out {progress.counted(evidence.rows_left_out, 'row')}")
        if evidence.types and columns.type not in [int(condition.column) - 1 for condition in columns.where]:
            types = [(word.decode(errors="replace"), rows) for word, rows in evidence.types.most_common()]
            listed = ", ".join(f"{word!r} {rows}" for word, rows in types)
            example = shlex.quote(f"Type={types[0][0]}")
            progress.say(f"links of every Type count ({listed}); to keep some, give --where {example}")
        if evidence.row_like_comments:
            lines = f"{progress.counted(evidence.row_like_comments, 'line')} starting with # or %"
            progress.say(f"took {lines} for comments; --no-comments would read links there")

    def error_at_page(self, page: bytes, cause: str) -> InputError:
        """Return an error that names the page's first line, if the input is small enough to be searched."""
        if self.input.size < MOST_BYTES_SEARCHED:
            for source in self.input.sources(self.options.max_bad_lines):
                rows = open_graph_reader(source, self.reading).rows()
                if any(page == name or page in links for name, links, _ in rows):
                    return InputError(
                        *self.input.locate(InputError(cause, source.name, source.line), {}).args
                    )
        return InputError(cause, self.input.name)

    def unlisted(self, page: bytes) -> InputError:
        assert self.page_list
        return self.error_at_page(
            page, f"the page {quoted(page)} is not listed in {self.page_list.input.name}"
        )


@contextmanager
def open_graph(path: str, options: ReadingOptions) -> Iterator[Graph]:
    with scratch_folder() as scratch:
        pages = Input(options.pages, options.encoding, scratch) if options.pages else None
        yield Graph(Input(path, options.encoding, scratch, choices=options.choices), options, pages)
