"""Cutting a long list of links into several lines, each with its page, so that no reader holds it whole."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kitestream.formats.fields import mark_of
from kitestream.formats.layout import Layout
from kitestream.formats.source import Source
from kitestream.mapreduce import task_memory

# What a reader needs for each byte of a line that cannot be cut.
BYTES_HELD = 16


def cut_long_lines(source: Source, layout: Layout) -> Iterator[tuple[bytes, int]]:
    """Chunks of whole lines, each with 0; and the pieces of a long line, each with its number from 1."""
    held, pieces = b"", 0
    longest = task_memory() // BYTES_HELD
    for fragment in source.read_fragments():
        held += fragment
        if pieces and b"\n" in fragment:
            line, _, held = held.partition(b"\n")
            yield line + b"\n", pieces + 1
            pieces = 0
        if end := held.rfind(b"\n") + 1:
            chunk, held = held[:end], held[end:]
            yield chunk, 0
        if held and (halves := cut_list(held, layout)):
            piece, held = halves
            pieces += 1
            yield piece + b"\n", pieces
        elif len(held) > longest:
            cause = f"the line is over {longest >> 20} MB and no plain list of links; check --format, or raise --memory"
            raise source.complaint(held, cause, source.line + (not pieces))


def cut_list(line: bytes, layout: Layout) -> tuple[bytes, bytes] | None:
    """An unfinished line's whole links, and the rest after the same page."""
    mark = mark_of(layout.separator)
    if layout.format not in ("links", "adjacency") or layout.pattern or layout.apostrophes or len(mark) > 1:
        return None
    marks = b" \t" if mark == b" " else mark
    in_quotes = rb'(?:"[^"]*")*' if layout.quotes else b""
    page = re.match(rb"\s*%b[^%b]*[%b]" % (in_quotes, re.escape(marks), re.escape(marks)), line)
    if not page:
        return None
    links = line[page.end() :]
    if layout.format == "links":
        before, _, after = links.rpartition(b",")
        is_list_in_quotes = links.lstrip().startswith(b'"') and before.count(b'"') == 1
        quote = b'"' if is_list_in_quotes or layout.quotes and before.count(b'"') % 2 else b""
        # The spare commas keep a piece with one link a list.
        return (
            (page[0] + before + b"," + quote, page[0] + quote + b"," + after) if before.strip(b'"') else None
        )
    cut = max(map(links.rfind, marks))
    while layout.quotes and cut > 0 and links.count(b'"', 0, cut) % 2:
        cut = max(links.rfind(mark, 0, links.rfind(b'"', 0, cut)) for mark in marks)
    return (page[0] + links[:cut], page[0] + links[cut + 1 :]) if cut > 0 else None
