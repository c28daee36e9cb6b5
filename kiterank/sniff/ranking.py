"""Reading a ranking, in our formats or as other programs print one. Its first lines show the layout."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from kiterank.storage.files import list_files, open_file
from kitestream.formats.dense import NO_NUMBER
from kitestream.formats.fields import SEPARATORS, is_number, split_loosely
from kitestream.formats.ranks import CSV_HEADER, unguard
from kitestream.formats.source import BadLine, Source
from kitestream.mapreduce import InputError, quoted

CHUNK = 1 << 18
LINES_TRIED = 2000
RECORDS = "iteration records"

# NaN is read as a rank, so that a report can name its page.
POINT_NUMBER = rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf(?:inity)?))"
# Matches in a third of the time; `float` then finds what is no number after all.
NUMBER_LETTERS = rb"[-+.0-9eE]+"
# Java's %f follows the locale, and so do spreadsheets.
COMMA_NUMBER = rb"[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?"

# A format's name, a line with PAGE and RANK in it, and how names are quoted. Of equals, the first wins.
LINES = (
    ("Python tuples", rb"\((u?['\"].*['\"]), RANK\)", "python"),
    ("pairs", rb"\(PAGE, ?RANK\)", ""),
    ("mrjob", rb'("[^\t\n]*")\tRANK', "python"),
    ("tsv", rb"PAGE\t *RANK", ""),
    ("Spark's example", rb"PAGE has rank: +RANK ?\.", ""),
    ("nodes", rb"PAGE: +RANK", ""),
    ("rank<TAB>page", rb"RANK\t([^\t\n]*[^\t\n ])", ""),
    (RECORDS, rb"PAGE\tRANK(?:[\t ].*)?", ""),
    ("page rank", rb"([^\t\n]*[^\t\n ]) +RANK", ""),
    ("rank page", rb" *RANK +([^\t\n]*[^\t\n ])", ""),
    ("csv without a header", rb'PAGE[,;\t] ?"?RANK"?[,;]*', "csv"),
)
# What a program prints where it has no rank. A first line with that is no header.
FAILED = re.compile(NO_NUMBER.pattern + rb"|none|nil|undefined|error", re.IGNORECASE)
# Likeliest first: beside a score, a column called `rank` holds places.
RANK_COLUMNS = (b"pagerank", b"page_rank", b"score", b"pr", b"value", b"rank")
LIKE_RANK = re.compile(rb"(?<![a-z])(?:(?:page)?rank|score|pr)s?(?![a-z])")
PAGE_COLUMNS = (b"page", b"node", b"name", b"title", b"url", b"vertex", b"id", b"label")


class RankingLayout(NamedTuple):
    format: str
    line: bytes
    quoting: str
    rank_first: bool = False
    header: bytes = b""
    decimal_comma: bool = False
    left_out: tuple[bytes, ...] = ()  # The columns that the header names as something else.

    def split(
        self, chunk: bytes, number: bytes = POINT_NUMBER
    ) -> tuple[list[bytes], list[bytes], list[bytes]]:
        """Whole lines as pages, ranks, and the text before, between and after the lines that fit."""
        page = rb"([^\t\n]+?)" if self.decimal_comma else rb"([^\t\n]+)"
        rank = b"(%b)" % (COMMA_NUMBER if self.decimal_comma else number)
        line = self.line.replace(b"PAGE", page).replace(b"RANK", rank)
        pieces = re.split(rb"(?m)^%b[ \t]*\n" % line, chunk)
        rest, pages, ranks = pieces[::3], pieces[1::3], pieces[2::3]
        if self.rank_first:
            pages, ranks = ranks, pages
        if self.decimal_comma:
            ranks = [rank.replace(b",", b".") for rank in ranks]
        return pages, ranks, rest

    def tails(self, chunk: bytes) -> list[bytes]:
        if self.format != RECORDS:
            return []
        rank = COMMA_NUMBER if self.decimal_comma else POINT_NUMBER
        return re.findall(rb"(?m)^[^\t\n]+\t%b(?:[\t ](.*))?\n" % rank, chunk)

    def unquote(self, page: bytes) -> bytes:
        if self.quoting == "python":
            with suppress(ValueError, SyntaxError):
                # JSON, which mrjob writes, spells a character past U+FFFF as two.
                name = str(ast.literal_eval(page.decode()))
                return name.encode("utf-16", "surrogatepass").decode("utf-16").encode()
            return page
        if len(page) > 1 and page[:1] == page[-1:] == b'"':
            page = page[1:-1].replace(b'""', b'"')
        return unguard(page) if self.header == CSV_HEADER[:-1] else page


def find_layout(head: list[bytes]) -> RankingLayout | None:
    """The layout that most lines fit. Where pages are numbers too, ranks are the ones with fractions."""
    lines = [line for line in head if line.strip()][:LINES_TRIED]
    text = b"".join([line + b"\n" for line in lines])
    best, most = None, (0, 0)
    for layout in layouts(lines):
        ranks = layout.split(text)[1]
        headers = bool(ranks and layout.header)
        score = len(ranks) + headers, sum(not rank.isdigit() for rank in ranks) + headers
        if score > most:
            best, most = layout, score
        if most == (len(lines), len(lines)):
            break
    return best


def layouts(lines: list[bytes]) -> Iterator[RankingLayout]:
    for decimal_comma in (False, True):
        for format, line, quoting in LINES:
            yield RankingLayout(format, line, quoting, format.startswith("rank"), decimal_comma=decimal_comma)
        for separator in SEPARATORS:
            if len(lines) > 1 and (table := table_layout(lines[0], lines[1], separator)):
                yield table._replace(decimal_comma=decimal_comma)


def table_layout(header: bytes, row: bytes, separator: str) -> RankingLayout | None:
    """The layout of a table, if `header` names the columns of `row`."""
    names = [name.lower() for name in split_loosely(header, separator, True)]
    fields = split_loosely(row, separator, True)
    is_entry = any(is_number(name) or FAILED.fullmatch(name) for name in names) or re.search(
        rb"\d\.\d", header
    )
    if len(names) < 2 or is_entry and names != [b"", b"0"]:  # That is how pandas heads a series.
        return None
    columns = range(len(names))
    rank = rank_column(names, fields)
    if rank is None:
        return None
    pages = [names.index(name) for name in PAGE_COLUMNS if name in names]
    pages += sorted(columns, key=lambda at: not names[at] or names[at] in RANK_COLUMNS)
    page = next(at for at in pages if at != rank)
    mark = SEPARATORS[separator]
    cell = rb'"(?:[^"\n]|"")*"|[^%b\n]*' % mark
    # A column without a name is empty, or holds the row numbers of pandas and R.
    cells = [b"(?:%b)" % cell if name else b" *" if at else rb'"?\d*"?' for at, name in enumerate(names)]
    # With two columns a name can hold the separator unquoted, as hand-written programs print it.
    cells[page] = b"PAGE" if len(names) == 2 else b"(%b)" % cell
    cells[rank] = rb' *"?RANK"?'
    format = "csv" if separator == "comma" else f"{separator}-separated table"
    left_out = tuple(name for at, name in enumerate(names) if name and at not in (page, rank))
    return RankingLayout(
        format, mark.join(cells) + mark + b"*", "csv", rank < page, header, left_out=left_out
    )


def rank_column(names: list[bytes], fields: list[bytes]) -> int | None:
    """The one that the header calls so, or else the only one that can be. Several are a matrix's columns."""
    named = [name for name in RANK_COLUMNS if name in names]
    if named:
        return names.index(named[0]) if names.count(named[0]) == 1 else None
    numbers = [at for at, field in enumerate(fields[: len(names)]) if is_number(field)]
    if len(names) == 2:
        return next((at for at in numbers if not fields[at].isdigit()), 1)
    numbers = [at for at in numbers if names[at] and names[at] not in PAGE_COLUMNS]
    numbers = [at for at in numbers if LIKE_RANK.search(names[at])] or numbers
    return numbers[0] if len(numbers) == 1 else None


def no_ranking(source: Source, expected: str) -> InputError:
    number, line = next((n, line) for n, line in enumerate(source.head()[0], 1) if line.strip())
    return source.complaint(line, f"expected {expected}", number)


def is_blank(source: Source) -> bool:
    head, whole = source.head()
    return whole and not any(map(bytes.strip, head))


class Columns(NamedTuple):
    """Some lines of a ranking."""

    pages: list[bytes]
    ranks: list[float]
    numbers: list[bytes]  # The ranks as they are written.
    tails: list[bytes]  # What follows each rank, in an iteration's records.


def read_columns(source: Source, layout: RankingLayout) -> Iterator[Columns]:
    if layout.header:
        number, first = next((n, line) for n, line in enumerate([*source.head()[0], b"."], 1) if line.strip())
        source.skip(number if first == layout.header else 0)
    for chunk in source.read_chunks():
        pages, numbers, rest = layout.split(chunk, NUMBER_LETTERS)
        ranks = []
        with suppress(ValueError):
            ranks = list(map(float, numbers))
        if any(rest) or not ranks:
            pages, numbers, rest = layout.split(chunk)
            ranks = list(map(float, numbers))
            reject_lines(source, layout, rest)
        source.line += chunk.count(b"\n")
        if layout.quoting and (b'"' in chunk or b"'" in chunk):
            pages = list(map(layout.unquote, pages))
        yield Columns(pages, ranks, numbers, layout.tails(chunk))


def reject_lines(source: Source, layout: RankingLayout, rest: list[bytes]) -> None:
    number = source.line
    for gap in rest:
        for line in gap.split(b"\n")[:-1]:
            number += 1
            if line.strip(b" \t,;"):
                source.reject(line, BadLine(f"not a page and its rank in the format {layout.format}"), number)
        number += 1


def read_ranks(path: str) -> Iterator[tuple[bytes, float]]:
    """Each page of a result and its rank, in the result's order. A bad line or rank is an error."""
    layout = None
    for file in list_files(path):
        with open_file(file) as stream:
            source = Source(stream, file.path, size=CHUNK)
            if is_blank(source):
                continue
            layout = layout or find_layout(source.head()[0])
            if layout is None:
                raise no_ranking(source, "a page and its rank")
            for pages, ranks, _, _ in read_columns(source, layout):
                for page, rank in zip(pages, ranks):
                    if not math.isfinite(rank):
                        raise InputError(f"the rank of {quoted(page)} is {rank}", file.path)
                    yield page, rank
    if layout is None:
        raise InputError("the result is empty", path)
