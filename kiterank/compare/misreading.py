"""Noticing a ranking that was read in a layout it does not have, and working out the pattern that it has."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from kiterank.compare.result import Result
from kitestream.formats.choices import Choices
from kitestream.formats.fields import is_number
from kitestream.formats.pattern import as_template, compiled
from kitestream.formats.sniff.advice import WORDS
from kitestream.formats.source import HEAD_LINES
from kitestream.mapreduce import InputError, quoted

PLACES_TRIED = 8


class Side(NamedTuple):
    """How the user describes one of the two results."""

    flag: str
    choices: Choices


def between(gaps: list[bytes]) -> bytes:
    """A template for the text in one place of all lines."""
    if len(set(gaps)) == 1:
        return as_template(gaps[0])
    start = re.sub(rb"[\w.\x80-\xff]+$", b"", os.path.commonprefix(gaps))
    end = os.path.commonprefix([gap[len(start) :][::-1] for gap in gaps])[::-1]
    return b"%b{_}%b" % (as_template(start), as_template(re.sub(rb"^[\w.\x80-\xff]+", b"", end)))


def readings(head: list[bytes]) -> Iterator[tuple[bytes, list[bytes]]]:
    """Each template that takes one word of a line for its page and a fraction for its rank, with the pages."""
    lines = [line.strip() for line in head[:HEAD_LINES] if re.search(rb"\d\.\d", line) and len(line) < 10_000]
    for word in WORDS[:2] if lines[1:] else ():
        rows = [list(re.finditer(word, line)) for line in lines]
        places = range(min(PLACES_TRIED, *map(len, rows)))
        fractions = (
            at
            for at in (*places, -1)
            if places and all(is_number(row[at][0]) and not row[at][0].isdigit() for row in rows)
        )
        rank = next(fractions, None)
        for page in places if rank is not None else ():
            pages = [row[page][0] for row in rows]
            spans = [
                sorted([(*row[page].span(), b"{page}"), (*row[rank or 0].span(), b"{rank}")]) for row in rows
            ]
            gaps = [(line[: a[0]], line[a[1] : b[0]], line[b[1] :]) for line, (a, b) in zip(lines, spans)]
            texts = [between(list(gap)) for gap in zip(*gaps)]
            template = b"".join([texts[0], spans[0][0][2], texts[1], spans[0][1][2], texts[2]])
            with suppress(ValueError):
                pattern = compiled(template)
                read = [pattern.match(line)[pattern.fields.index("page")] for line in lines]
                if read == pages and 2 * len(set(pages)) > len(pages):
                    yield template, pages


def likely_pattern(head: list[bytes]) -> bytes:
    return next((template for template, _ in readings(head)), b"")


def check_reading(result: Result, side: Side, other: Result | None) -> None:
    """Stop if a pattern would give a result the pages of the other, or read the lines that were unreadable."""
    if (
        side.choices.pattern
        or other
        and other.is_matrix
        or not other
        and result.bad_lines <= result.table.entries
    ):
        return
    found = list(readings(result.head))
    wanted = {page for _, pages in found for page in pages}
    known = (
        {key for keys, _ in other.table for key in wanted.intersection(keys)} if other and found else wanted
    )
    for template, pages in found:
        if 2 * len(known.intersection(pages)) > len(pages):
            line = next(line for line in result.head if pages[0] in line)
            cause = f"read as {result.format}, {quoted(line)} does not give the page {quoted(pages[0])}"
            raise InputError(f"{cause}; give {side.flag} {compiled(template).shown}", result.path)
