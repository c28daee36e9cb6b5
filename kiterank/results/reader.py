"""Reading a result's files into a `Result`."""

from __future__ import annotations

import codecs
import math
import re
import sys
from contextlib import suppress
from io import BufferedIOBase

from kiterank.compare.misreading import Side, check_reading, likely_pattern
from kiterank.results.matrices import MatrixReader
from kiterank.results.result import Result
from kiterank.results.stored import Stored
from kiterank.sniff.ranking import CHUNK, find_layout, is_blank, no_ranking
from kiterank.sniff.result import are_two_columns, bare_rows, is_grid, listed_format
from kiterank.storage.text import TableText
from kitestream.formats.header import RULE
from kitestream.formats.market import check_entries
from kitestream.formats.pattern import compiled
from kitestream.formats.ranking import RankingLayout, RankingReader
from kitestream.formats.source import HEAD_LINES, Source
from kitestream.mapreduce import InputError, quoted

UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
# Whatever separates links or encloses them, as any program may print a list.
LINK = re.compile(rb"""[^\s,;|\[\]'"]+""")
# The further fields of our own records: the links' weights, and a personalization. No link is a fraction.
REAL = rb"\d+(?:\.\d+(?:e[-+]\d+)?|e[-+]\d+)"
WEIGHTED = re.compile(rb"([^\t]*)\t((?:%b,)*%b|)(?:\t(%b))?" % (REAL, REAL, REAL))


class Digested(BufferedIOBase):
    """Passes a stream on, and adds what is read to a result's digest."""

    def __init__(self, stream: BufferedIOBase, result: Result) -> None:
        self.stream = stream
        self.digest = result.text_digest

    def read(self, size: int | None = -1) -> bytes:
        data = self.stream.read(size)
        self.digest.update(data)
        return data


def read_result(stored: Stored, budget: int, side: Side, expect_matrix: bool | None = None) -> Result:
    """Lines that cannot be read are counted, and do not stop the reading. Only a side that needs to skips lines."""
    choices = side.choices
    if choices.skip:
        with suppress(InputError):
            unskipped = side._replace(choices=choices._replace(skip=0))
            if not (result := read_result(stored, budget, unskipped, expect_matrix)).bad_lines:
                return result
    result = Result(stored.path, budget)
    matrix = MatrixReader(result, choices)
    layout = None
    for part in stored.parts:
        with part.open() as stream:
            source = Source(Digested(stream, result), part.path, max_bad_lines=sys.maxsize, size=CHUNK)
            check_encoding(source)
            source.skip(choices.skip)
            if is_blank(source):
                continue
            if result.format == "empty":
                layout = recognise(source, result, side, expect_matrix)
                if layout and isinstance(stream, TableText):
                    result.format = stream.table.format
            if layout:
                read_ranking(source, layout.unquoted if isinstance(stream, TableText) else layout, result)
            else:
                matrix.read(source)
            result.bad_lines += source.bad_lines
            result.complaints += source.skipped
    if matrix.header:
        try:
            check_entries(stored.path, matrix.header, matrix.lines, 0)
        except InputError as miscount:
            result.bad_lines += abs(matrix.header.entries - matrix.lines)
            result.complaints.append(miscount)
    return result


def check_encoding(source: Source) -> None:
    start = b"\n".join(source.head()[0][:20])[:400]
    if start.startswith(UTF_16) or len(start) > 8 and any(not start[at::2].strip(b"\0") for at in (0, 1)):
        cause = "this is UTF-16, as `>` writes in Windows PowerShell, so no number was compared"
        raise InputError(f"{cause}; save it as UTF-8, as `iconv -f UTF-16 -t UTF-8` does", source.name, 1)


def recognise(source: Source, result: Result, side: Side, expect_matrix: bool | None) -> RankingLayout | None:
    """Note the result's format, and give its layout if it is a ranking."""
    (head, whole), choices = source.head(), side.choices
    result.head = head[:HEAD_LINES]
    if choices.pattern and "rank" not in compiled(choices.pattern).fields:
        raise no_ranking(source, "a ranking, since the other side is no matrix")
    format = None if choices.pattern else listed_format(head, source.name)
    layout = None if format else find_layout(head, choices)
    if not format and not choices.pattern:
        if is_grid(head, whole, layout, expect_matrix, choices):
            format, layout = "grid", None
        if are_two_columns(bare_rows(head)) and not (layout and layout.text.header):
            result.remarks.append(f"two columns of numbers, read as a {format or 'ranking'}")
    if format:
        result.format, result.is_matrix = format, True
        return None
    if layout is None:
        any_kind = "a ranking or a matrix in UTF-8 (--exact compares any bytes)"
        template = not choices.pattern and likely_pattern(head)
        advice = f"; give {side.flag} {compiled(template).shown if template else 'to describe its lines'}"
        raise no_ranking(source, compiled(choices.pattern).shown if choices.pattern else any_kind + advice)
    result.format = layout.format + (" with decimal commas" if layout.decimal_comma else "")
    above = [line for line in layout.above if not RULE.fullmatch(line)]
    if len(above) > bool(layout.text.header):
        result.remarks.append(f"lines above the ranks that were passed over: {', '.join(map(quoted, above))}")
    if layout.left_out:
        result.remarks.append(f"columns that were not compared: {', '.join(map(quoted, layout.left_out))}")
    return layout


def read_ranking(source: Source, layout: RankingLayout, result: Result) -> None:
    for pages, ranks, numbers, tails in RankingReader(source, layout).columns():
        result.add(pages, list(map(int, numbers)) if all(map(bytes.isdigit, numbers)) else ranks, numbers)
        if tails:
            add_links(result, pages, tails)


def add_links(result: Result, pages: list[bytes], tails: list[bytes]) -> None:
    links, weights = [], {}
    for page, tail in zip(pages, tails):
        if found := WEIGHTED.fullmatch(tail.rstrip()):
            tail, numbers, personalization = found.groups(b"0")
            weighted = zip(
                map(targets_of, tail.split(b",")), map(float, numbers.split(b",") if numbers else ())
            )
            weights[page] = (*sorted(weighted), numbers.count(b","), float(personalization))
        links.append(targets_of(tail))
    result.add_beside("links", pages, links)
    result.add_beside("weights", list(weights), weights.values())


def targets_of(links: bytes) -> tuple[bytes, ...]:
    """The same for any order and any spelling of a list. One side may have escaped what the other has not."""
    if b"%" in links:
        links = re.sub(rb"%(?:25)+", b"%", links).replace(b"%2C", b",")
    return tuple(sorted(LINK.findall(links)))


def read_reference(stored: Stored, budget: int, side: Side, expect_matrix: bool | None = None) -> Result:
    """A reference must be sound, or two equally broken files would pass."""
    reference = read_result(stored, budget, side, expect_matrix)
    if reference.complaints:
        check_reading(reference, side, None)
        raise reference.complaints[0]
    if not reference.table.entries and not reference.sparse:
        raise InputError("the reference is empty", stored.path)
    for keys, values in reference.table:
        if not reference.precision.whole and not reference.is_matrix and not all(map(math.isfinite, values)):
            key, value = next((key, value) for key, value in zip(keys, values) if not math.isfinite(value))
            raise InputError(f"the reference gives {reference.name(key)!r} the rank {value}", stored.path)
    return reference
