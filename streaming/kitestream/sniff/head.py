"""The first lines of an input, from which everything is guessed."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from kitestream.formats.comments import FOOTER, RULE, SEPARATOR_HINT, is_comment
from kitestream.formats.fields import QUOTE, TAB, split_loosely
from kitestream.formats.pattern import compiled
from kitestream.formats.source import Source, is_shortened, non_empty_lines
from kitestream.sniff.choices import Choices
from kitestream.sniff.lines import Line, ParsedLine
from kitestream.sniff.opening import open_graph_reader
from kitestream.sniff.reading import Reading


@lru_cache(maxsize=2)  # Most rules ask for the same rows.
def split_rows(
    lines: tuple[bytes, ...], skip: int, comments: bool, separator: bytes, quote: bytes, header_number: int
) -> list[Line]:
    return list(each_row(lines, skip, comments, separator, quote, header_number))


def each_row(
    lines: Sequence[bytes], skip: int, comments: bool, separator: bytes, quote: bytes, header_number: int
) -> Iterator[Line]:
    def is_row(line: bytes) -> bool:
        is_frame_of_a_table = header_number and (RULE.fullmatch(line) or FOOTER.fullmatch(line))
        is_blank_or_comment = not line.strip(b" \t,;") or comments and is_comment(line)
        return not (is_blank_or_comment or SEPARATOR_HINT.fullmatch(line) or is_frame_of_a_table)

    return (
        Line(number, line, split_loosely(line, separator, quote) or [b""])
        for number, line in non_empty_lines(lines, skip + 1)
        if number > header_number and is_row(line)
    )


class Head(NamedTuple):
    name: str  # Of the file.
    lines: list[bytes]  # They start after those that --skip passes over.
    whole: bool  # Whether the input has no other lines.
    choices: Choices
    in_parts: bool = False  # Whether the input has several files.
    has_counts_above: bool = False  # The skipped lines were found to be counts, and no option skips them.
    # Returns some of the lines that follow these, if the caller can read those. Only advice asks for them.
    longer: Callable[[], list[bytes]] | None = None

    @property
    def first_row(self) -> Line:
        """The first of `rows`, without the cost of the others. It is empty if there is none."""
        rows = each_row(self.lines, self.choices.skip, self.choices.comments, TAB, b"", 0)
        return next(rows, Line(self.choices.skip + 1, b"", [b""]))

    def line(self, number: int) -> bytes:
        """Return a line by its number in the file."""
        return self.lines[number - self.choices.skip - 1]

    def rows(self, separator: bytes = TAB, quote: bytes = QUOTE, below_header: int = 0) -> list[Line]:
        """Return the lines that are not empty or comments. `below_header` is the number of a header's line."""
        quote = quote if quote in b"".join(self.lines) else b""
        skip, comments = self.choices.skip, self.choices.comments
        return list(split_rows(tuple(self.lines), skip, comments, separator, quote, below_header))

    def rows_through(self, number: int, separator: bytes, quote: bytes) -> list[Line]:
        """Return those of `rows` up to the line of this number, without the cost of the others."""
        lines = self.lines[: number - self.choices.skip]
        return list(each_row(lines, self.choices.skip, self.choices.comments, separator, quote, 0))

    def with_choices(self, **changes: Any) -> Head:
        """Return the head as it would be if the user had also given these options."""
        choices = self.choices._replace(**changes)
        return self._replace(lines=self.lines[choices.skip - self.choices.skip :], choices=choices)

    def source(self, max_bad_lines: int = sys.maxsize) -> Source:
        """Return the lines as a reader takes them."""
        source = Source(io.BytesIO(b"\n".join(self.lines)), self.name, 0, max_bad_lines)
        source.line = self.choices.skip
        return source

    def parse(self, reading: Reading, max_bad_lines: int = sys.maxsize) -> list[ParsedLine]:
        """Read these lines with the same reader as the mappers will use."""
        head, pattern = self, reading.layout.dialect.pattern
        # A very long last line has been cut short, and so may not match a pattern.
        if (
            pattern
            and self.lines
            and is_shortened(self.lines[-1])
            and not compiled(pattern).regex.match(self.lines[-1])
        ):
            head = self._replace(lines=self.lines[:-1])
        source = head.source(max_bad_lines)
        # The reading may pass over lines of counts, beyond those that the option has skipped.
        further_lines = max(reading.layout.dialect.skip - self.choices.skip, 0)
        reader = open_graph_reader(
            source, reading.with_dialect(skip=further_lines, comments=self.choices.comments)
        )
        return [ParsedLine(source.line, *row) for chunk in reader.chunks() for row in reader.read(chunk)]
