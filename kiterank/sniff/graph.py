"""A graph input on the Master: its layout, about how large it is, and its links for tools that stream them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from kiterank import progress
from kiterank.options import GraphOptions
from kiterank.runner.scratch import scratch_folder
from kiterank.runner.steps import WHOLE_FILES
from kiterank.storage import files
from kiterank.storage.inputs import Input
from kitestream.formats.choices import Choices
from kitestream.formats.graph import GraphReader
from kitestream.formats.market import Market, check_entries
from kitestream.formats.sniff import check_first_line, sniff
from kitestream.formats.sniff.checks import check_guess
from kitestream.formats.sniff.first_line import Totals
from kitestream.formats.sniff.head import Head, shown
from kitestream.formats.source import Source
from kitestream.mapreduce import InputError, quoted

# Every index of a Matrix Market file is a page, so a few bytes could ask for hours of work.
MOST_ONLY_DECLARED = 10_000_000
# To tell whether a first line counts the pages, `links` holds this many at most.
MOST_COUNTED = 2_000_000


class Graph:
    def __init__(self, source: Input, options: GraphOptions) -> None:
        self.input = source
        self.options = options
        choices = Choices(comments=False) if source.layout else options.choices
        self.head = Head(source.head_file, source.head, source.whole, choices, len(source.files) > 1)
        layout, self.as_written = (source.layout, []) if source.layout else sniff(self.head)
        undirected = options.undirected or layout.undirected
        self.layout = layout._replace(undirected=undirected, reverse=options.reverse and not undirected)
        self.market = Market.parse(self.layout.market) if self.layout.market else None
        if self.market and self.market.rows > 2 * min(self.market.entries, source.size) + MOST_ONLY_DECLARED:
            limit = f"the limit for those that no entry can name is {MOST_ONLY_DECLARED}"
            cause = f"the header declares {self.market.rows} pages, and {limit}"
            raise InputError(f"{cause}; correct the header, or give the links as an edge list", source.name)
        self.in_order = self.layout.format == "matrix" or bool(self.market and self.market.storage == "array")
        if self.in_order:
            source.join()
        self.weighted = self.layout.weighted
        self.description = self.layout.describe()
        if self.layout.guessed and not any(b"," in line for line in source.head):
            # So far one link a line, which both readings take alike.
            self.description = self.description.replace("link lists", "an edge list or link lists")
        is_read = self.as_written and self.layout == layout
        self.rows = self.as_written if is_read else self.head.read(self.layout, options.max_bad_lines)
        self.first_links = shown(self.rows, 2)
        self.estimate()

    def estimate(self) -> None:
        """Scale the head up to the whole."""
        rows = self.rows
        scale = self.input.size / max(self.input.head_size, 1)
        names = [name for row in rows for name in (row.page, *row.links)]
        self.name_length = sum(map(len, names)) / max(len(names), 1)
        self.about_links = round(scale * (len(names) - len(rows)))
        self.about_lines = self.market.rows if self.market else round(scale * len({row.page for row in rows}))

    @property
    def smallest_split(self) -> int:
        """A header must lie in its file's first split."""
        if self.in_order or self.layout.multiline:
            return WHOLE_FILES
        has_hint = self.input.head and self.input.head[0].lower().startswith(b"sep=")
        has_preamble = self.layout.header or self.layout.skip or self.market or has_hint
        return self.input.first_split if has_preamble else 1

    def check(self, seen: Mapping[str, int], bad_lines: int, repeated: str, pages: int) -> None:
        """What can be judged only once every line has been read."""
        if first := self.layout.first_names:
            links = seen["links_read"] - len(self.as_written[0].links)
            totals = Totals(seen["lines_read"] - 1, links, range(pages - len(first), pages + 1), seen["ties"])
            check_first_line(self.head, self.as_written, totals)
        check_guess(self.input.name, self.layout, seen, repeated)
        if seen["tight_comments"]:
            lines = f"{progress.counted(seen['tight_comments'], 'line')} starting with # or %"
            progress.say(f"took {lines} for comments; --no-comments would read links there")
        if self.market:
            check_entries(self.input.name, self.market, seen["matrix_lines"], bad_lines)

    def links(self) -> Iterator[tuple[bytes, bytes | None, float]]:
        """Source, target and weight of each link, repeats included; no target for a page that merely exists."""
        seen: Counter[str] = Counter()
        listed: set[bytes] = set()
        pages: set[int] = set()
        repeated, bad_lines = "", 0
        for file in self.input.files:
            with self.input.located(), files.open_file(file) as stream:
                source = Source(stream, file.path, 0, self.options.max_bad_lines)
                source.bad_lines = bad_lines
                reader = GraphReader(source, self.layout)
                for page, links, weights in reader.rows():
                    while reader.listed:
                        name = reader.listed.pop()
                        repeated = repeated or (quoted(name) if name in listed else "")
                        listed.add(name)
                    if self.layout.first and len(pages) < MOST_COUNTED:
                        pages.update(map(hash, (page, *links)))
                    if not links:
                        yield page, None, 1.0
                    for at, link in enumerate(links):
                        yield page, link, weights[at] if weights else 1.0
            seen.update(reader.seen)
            bad_lines = source.bad_lines
            for error in source.skipped:
                progress.say(f"skipped {self.input.locate(error, {})}")
        if not seen["rows"]:
            raise no_pages(self.input)
        self.check(seen, bad_lines, repeated, len(pages))


def no_pages(source: Input) -> InputError:
    return InputError("the input is empty: it has no pages", source.name)


@contextmanager
def open_graph(path: str, options: GraphOptions) -> Iterator[Graph]:
    with scratch_folder() as scratch:
        yield Graph(Input(path, options.encoding, scratch, skip=options.skip), options)
