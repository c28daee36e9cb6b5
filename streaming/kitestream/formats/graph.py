"""Reading a graph in any of its formats. This reader defines them; the block stages' bulk path must agree."""

import re
from collections.abc import Iterator
from itertools import chain

from kitestream.formats.dense import DenseReader
from kitestream.formats.fields import SEPARATOR_HINT, OpenQuote, split_loosely
from kitestream.formats.graph_lines import LineParser, Row, check_weight
from kitestream.formats.layout import Layout, find_ends, find_header, is_comment, names_ends
from kitestream.formats.long_lines import cut_long_lines
from kitestream.formats.market import Market, MarketReader
from kitestream.formats.source import BadLine, Source, check_text
from kitestream.mapreduce import InputError, increment, quoted, task_setting

# The Master writes a personalization under this name, as lines of: page <TAB> weight <TAB> where it stood.
PERSONAL_FILE = "kiterank-personalization"
MOST_LINES_IN_A_FIELD = 1000
EVIDENCE = ("comma_lines", "lone_names", "tight_comments", "marked_names")  # For or against a guess,
COUNTED = (*EVIDENCE, "comment_lines", "matrix_lines", "rows")  # and all that a reader counts.


def is_personalization() -> bool:
    return task_setting("mapreduce.map.input.file").endswith(PERSONAL_FILE)


def unknown_page(page: bytes, place: bytes) -> InputError:
    file, _, line = place.decode().rpartition(":")
    return InputError(f"the graph has no page {quoted(page)}", file, int(line))


class GraphReader:
    """Turns one split's chunks into rows, and gathers the evidence that `check_guess` weighs."""

    def __init__(self, source: Source, layout: Layout) -> None:
        self.source = source
        self.layout = layout
        self.columns = layout.columns
        self.seen = dict.fromkeys(COUNTED, 0)
        self.listed: list[bytes] = []  # The page that starts each line, while `layout.counts_sources`.
        self.pending: list[bytes] = []  # The lines so far of a record whose quote is still open.
        self.chunks_read = 0
        self.piece = 0  # The number of the piece in hand, if that is part of a long line.
        self.parser = LineParser(source, layout, self.seen)
        if layout.format == "matrix":
            self.dense = DenseReader(source)
        elif layout.format == "mtx":
            self.market = MarketReader(source, Market.parse(layout.market))
        elif source.start == 0:
            self.skip_header()

    def skip_header(self) -> None:
        """In a folder, every file may have the header, or only the first."""
        layout, head = self.layout, self.source.head(shorten=True)[0]
        names = [self.columns[layout.source], self.columns[layout.target]] if self.columns else []
        found = names and find_header(head, layout.separator, names)
        if found and self.columns in (found[1], [b"", *found[1]]):  # R gives its row numbers no header.
            self.source.skip(found[0])
            return
        if head and SEPARATOR_HINT.fullmatch(head[0]):
            self.source.skip(1)
        first = next((line for line in head if line.strip() and not is_comment(line)), b"")
        fields = [field.lower() for field in split_loosely(first, layout.separator, True)]
        # Another table in the same folder, such as the nodes that Gephi saves beside the edges.
        if self.columns and (
            found or find_ends(fields) or len({b"id", b"label", *self.columns} & set(fields)) > 1
        ):
            number = found[0] if found else head.index(first) + 1
            cause = "this header differs from the first file's; give only files with the same columns"
            raise self.source.complaint(head[number - 1], cause, number)

    def chunks(self) -> Iterator[bytes]:
        for chunk, self.piece in cut_long_lines(self.source, self.layout):  # noqa: B020
            if self.piece > 1:
                self.source.line -= 1
            self.chunks_read += 1
            yield chunk

    @property
    def counts_sources(self) -> bool:
        return self.layout.counts_sources and self.piece < 2

    def rows(self) -> Iterator[Row]:
        for rows in chain(map(self.read, self.chunks()), [self.finish()]):
            for row in rows:
                self.seen["rows"] += 1
                yield row

    def read(self, chunk: bytes) -> Iterator[Row]:
        """A chunk's rows, turned round or doubled as the options say."""
        format, undirected = self.layout.format, self.layout.undirected
        rows = {"matrix": self.read_dense, "mtx": self.read_market}.get(format, self.read_text)(chunk)
        if not undirected and not self.layout.reverse:
            yield from rows
            return
        for page, links, weights in rows:
            if undirected or not links:
                yield page, links, weights
            for at, link in enumerate(links):
                # A self-link is its own way back.
                if link != page or not undirected:
                    yield link, [page], weights and [weights[at]]

    def finish(self) -> Iterator[Row]:
        """What only the end of a split shows."""
        if self.pending:
            self.source.reject(
                self.pending[0], "a quote is not closed", self.source.line - len(self.pending) + 1
            )
        if self.layout.format == "matrix" and self.dense.rows != self.dense.layout.columns:
            shape = f"{self.dense.rows} by {self.dense.layout.columns}"
            raise InputError(f"a graph's matrix must be square, and this one is {shape}", self.source.name)
        if self.layout.format == "mtx":
            self.seen["matrix_lines"] += self.market.entries
            if self.source.start == 0:
                yield from ((b"%d" % page, [], None) for page in range(1, self.market.header.rows + 1))

    def report(self) -> None:
        increment(**self.seen)
        self.source.report()

    def read_dense(self, chunk: bytes) -> Iterator[Row]:
        dense = self.dense.layout
        names = list(dense.labels) or [b"%d" % page for page in range(1, dense.columns + 1)]
        if len(set(names)) < len(names) or any(b"\t" in name for name in names):
            raise InputError("the columns' labels must all differ, and hold no tab", self.source.name)
        known = set(names)
        for row, label, values in self.dense.read(chunk):
            if row > len(names):
                continue  # The end reports the shape.
            is_number = label not in known and label in (b"%d" % row, b"%d" % (row - 1))
            page = label if label and dense.labels and not is_number else names[row - 1]
            links = [name for name, value in zip(names, values) if value]
            try:
                if page not in known:
                    raise BadLine("the row's label is not among the columns' labels")
                weights = [check_weight(value) for value in values if value] if self.layout.weighted else None
            except BadLine as cause:
                self.source.reject(
                    b" ".join([label, *(str(value).encode() for value in values)]).strip(), cause
                )
                links, weights, page = [], None, names[row - 1]
            yield page, links, weights

    def read_market(self, chunk: bytes) -> Iterator[Row]:
        for row, column, value in self.market.read(chunk):
            if value:
                try:
                    weights = [check_weight(value)] if self.layout.weighted else None
                except BadLine as cause:
                    self.source.reject(f"{row} {column} {value}".encode(), cause)
                else:
                    yield b"%d" % row, [b"%d" % column], weights

    def read_text(self, chunk: bytes) -> Iterator[Row]:
        layout, source = self.layout, self.source
        parse = self.parser.parse
        marked = layout.comments and (b"#" in chunk or b"%" in chunk)
        counts_sources = self.counts_sources
        try:
            check_text(chunk)
            is_text = True
        except BadLine:
            is_text = False
        for line in source.lines(chunk):
            if self.pending:
                self.pending.append(line)
                line = b"\n".join(self.pending)
            elif marked and self.passes_over(line):
                continue
            try:
                if not is_text:
                    check_text(line)
                rows = parse(line)
            except BadLine as cause:
                may_go_on = layout.multiline and len(self.pending) < MOST_LINES_IN_A_FIELD
                if isinstance(cause, OpenQuote) and may_go_on:
                    self.pending = self.pending or [line]
                    continue
                if self.piece:
                    raise source.complaint(line, f"{cause} (too long a line to skip)") from None
                source.reject(line, cause, source.line - line.count(b"\n"))
                rows = []
            self.pending.clear()
            if marked and rows:
                self.seen["marked_names"] += any(map(is_comment, rows[0][1]))
            if counts_sources and rows:
                self.listed.append(rows[0][0])
            yield from rows

    def passes_over(self, line: bytes) -> bool:
        """Whether a line is a comment. `#tag<TAB>user` may be a link instead, so such lines are counted."""
        if not is_comment(line):
            return False
        fields = split_loosely(line, self.layout.separator, self.layout.quotes)
        if len(fields) >= self.layout.needed and re.match(rb"\s*[#%][^\s#%]", line):
            # Under a header that has no mark, nobody writes a comment that looks like a row.
            if self.columns:
                return False
            if not names_ends(fields[0][1:], fields[1]):
                self.seen["tight_comments"] += 1
        self.seen["comment_lines"] += 1
        return True


def open_split(source: Source, layout: str) -> GraphReader:
    """A reader by the Master's layout or, in a pipe typed by hand, by the input's own head."""
    if layout:
        return GraphReader(source, Layout.parse(layout))
    from kitestream.formats.sniff.columns import Choices
    from kitestream.formats.sniff.graph import guess_layout

    if source.start:
        raise InputError("a later split has no head to guess from; give --layout, as --dry-run prints it")
    return GraphReader(source, guess_layout(source.name, *source.head(shorten=True), Choices()))
