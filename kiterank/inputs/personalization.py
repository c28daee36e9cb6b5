"""Reading --personalize: a page a line, with an optional weight."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from math import fsum

from kiterank.inputs.graph import Graph
from kiterank.storage.base import File
from kiterank.storage.inputs import Input
from kitestream.formats.comments import is_spaced_comment
from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import TAB
from kitestream.formats.graph_lines import check_names, read_weight
from kitestream.formats.ranks import unguard
from kitestream.formats.rows import Parsed, RowReader
from kitestream.formats.source import BadLine, Source
from kitestream.mapreduce import InputError, quoted
from kitestream.sniff.header import PERSONALIZATION, header_sign
from kitestream.sniff.personalization import personalization_dialect
from kitestream.stages.pagerank.side_inputs import PERSONAL_FILE

# Except under `probability`, the weights set the size of the ranks, and exact sums hold those from 2^-60 to 2^35.
SMALLEST_TOTAL, LARGEST_TOTAL = 1e-6, 1e10


def stated_dialect(source: Input) -> Dialect | None:
    """Return the dialect of a table or of a program's objects, or None for text, which must be guessed at."""
    if source.table:
        return Dialect(TAB, comments=False).with_header(source.table.table.flat_columns)
    return source.layout.dialect if source.layout else None


def read_rows(
    source: Input, file: File, dialect: Dialect, parse: Callable[[list[bytes], bytes], Parsed | None]
) -> Iterator[tuple[Parsed, bytes]]:
    """Yield what `parse` makes of each row, unless that is None, with the row's place as `file:line`."""
    with source.open(file) as stream:
        lines = Source(stream, source.origin(file))
        text = RowReader(lines, dialect)
        text.is_comment = is_spaced_comment
        name = re.sub(r"[\t\r\n]", " ", lines.name).encode(errors="replace")
        for chunk in text.chunks():
            for parsed in text.read(chunk, parse):
                if parsed is not None:
                    yield parsed, b"%b:%d" % (name, lines.line)
        text.finish()


def check_prefix(page: bytes, graph: Graph) -> None:
    prefixes = graph.layout.changes.prefixes
    if prefixes and not page.startswith(prefixes):
        examples = " or ".join(quoted(prefix + page) for prefix in prefixes)
        raise BadLine(f"the graph is bipartite, so a page needs its prefix, as in {examples}")


def read_personalization(source: Input, graph: Graph, convention: str) -> tuple[File, float]:
    """Check the file. Return a copy of it for the first step to read, and the total weight."""
    separator = graph.layout.dialect.separator
    dialect = stated_dialect(source) or personalization_dialect(source.head, graph.first_lines, separator)
    weights: dict[bytes, float] = {}

    def add(fields: list[bytes], line: bytes) -> bytes | None:
        """Return the line's page; or None, for a header or a comment."""
        is_header = not weights and header_sign(fields, PERSONALIZATION)
        if is_header or dialect.comments and is_spaced_comment(line):
            return None
        check_names(fields[:1])
        page = unguard(fields[0]) if dialect.quote else fields[0]
        if len(fields) > 2 or not page:
            raise BadLine('expected "page" or "page<TAB>weight"')
        check_prefix(page, graph)
        if page in weights:
            raise BadLine("the page is listed twice")
        weights[page] = read_weight(fields[1], dialect.separator) if len(fields) == 2 else 1.0
        return page

    def records(file: File) -> Iterator[bytes]:
        for page, place in read_rows(source, file, dialect, add):
            yield b"%b\t%r\t%b\n" % (page, weights[page], place)

    copy = source.copy(PERSONAL_FILE, [(file.path, records(file)) for file in source.files])
    return copy, total_weight(weights.values(), convention, source.name)


def total_weight(weights: Iterable[float], convention: str, name: str) -> float:
    """Return the sum of a personalization's weights, or raise an InputError if that cannot be used."""
    total = fsum(weights)
    if not total:
        raise InputError("no page has a weight above 0", name)
    if convention != "probability" and not SMALLEST_TOTAL <= total <= LARGEST_TOTAL:
        limits = f"--convention {convention} takes from {SMALLEST_TOTAL:g} to {LARGEST_TOTAL:g}"
        raise InputError(f"the weights add up to {total:g}, and {limits}; scale them", name)
    return total
