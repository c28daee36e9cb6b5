"""What stands around a file's rows: comments, a header, and what databases print above and below a table."""

from __future__ import annotations

import re
from collections.abc import Callable

from kitestream.formats.fields import is_number, split_loosely
from kitestream.formats.source import filled_lines

SUFFIX = rb"(?:[ _.-]?(?:node|vertex|page|url|address|name|title))?(?:[ _.-]?id)?"
SOURCE_WORDS = b"source", b"from", b"src", b"origin", b"start", b"linksource"
TARGET_WORDS = b"target", b"to", b"dst", b"dest", b"destination", b"tgt", b"end", b"linktarget"
NUMBERED_WORDS = b"node", b"id", b"vertex"  # As in node1 and node2.
SOURCE, TARGET = (
    re.compile(
        rb":?(?:%b)%b|(?:%b)[ _]?%d" % (b"|".join(words), SUFFIX, b"|".join(NUMBERED_WORDS), number), re.I
    )
    for number, words in enumerate([SOURCE_WORDS, TARGET_WORDS], 1)
)
ROW = re.compile(rb"[ir]|row(?:[ _.-]?(?:id|idx|index))?", re.I)
COLUMN = re.compile(rb"[jc]|col(?:umn)?(?:[ _.-]?(?:id|idx|index))?", re.I)
VALUE = re.compile(rb"[vx]|val|values?|data|entry|count|weights?", re.I)
PAGE = re.compile(rb"page|node|source|title|url", re.I)
LINKS = re.compile(rb"(?:out[ _-]?)?links(?: to)?|targets|neighbou?rs", re.I)
# A URL-encoded name, such as %C3%85land, is no comment.
ENCODED_NAME = re.compile(rb"%(?:[C-F][0-9A-F]%[89AB][0-9A-F]|2[A-F]|2[0-9][A-Za-z%_])")
# Excel's own hint at the top of a file.
SEPARATOR_HINT = re.compile(rb'"?sep=."?\s*', re.I)
RULE = re.compile(rb"(?=[-=+|: \t]*(?![^\n]))[^\n]*?(?:--|==|-  -)[^\n]*")
FOOTER = re.compile(rb"\(\d+ rows?(?: affected)?\)|\d+ rows? (?:selected|in set)\b.*|Time taken: \d.*")
MOST_TITLE_LINES = 30


def is_comment(line: bytes) -> bool:
    line = line.lstrip()
    return line.startswith((b"#", b"%")) and not ENCODED_NAME.match(line)


def is_spaced_remark(line: bytes) -> bool:
    """For a list of pages, where one may start with #, but not with that and a blank."""
    return bool(re.match(rb"\s*[#%](\s|$)|[\s,;]*$", line))


def without_table(fields: list[bytes]) -> list[bytes]:
    """Hive puts the table's name before each column's."""
    tables, _, names = zip(*(field.partition(b".") for field in fields or [b""]))
    return list(names) if len(set(tables)) == 1 and all(names) else fields


def find_ends(fields: list[bytes]) -> tuple[int, int] | None:
    """The columns of source and target, if these fields are a header with the usual names."""
    fields = without_table(fields)
    if len(fields) == 2 and PAGE.fullmatch(fields[0]) and LINKS.fullmatch(fields[1]):
        return 0, 1
    found = []
    for pattern, plain in (SOURCE, (b"source", b"from")), (TARGET, (b"target", b"destination", b"to")):
        columns = [at for at, field in enumerate(fields) if pattern.fullmatch(field)]
        # Gephi's Start and End are times, so the plainest name wins.
        found += sorted(columns, key=lambda at: fields[at].lower() not in plain)[:1]  # noqa: B023
    return (found[0], found[1]) if len(found) == 2 and not any(map(is_number, fields)) else None


def find_indices(fields: list[bytes]) -> tuple[int, int] | None:
    """The columns of row and column, if these fields are the usual header of triples."""
    fields = without_table(fields)
    rows, columns, values = (
        [at for at, it in enumerate(fields) if kind.fullmatch(it)] for kind in (ROW, COLUMN, VALUE)
    )
    return (rows[0], columns[0]) if len(rows) == len(columns) == 1 and values and len(fields) <= 5 else None


def find_header(
    head: list[bytes],
    separator: str,
    quote: bytes,
    fits: Callable[[list[bytes]], object],
    comments: bool = True,
) -> tuple[int, list[bytes]] | None:
    """The number and the lower-case fields of the first line that `fits`.

    Only a title may stand above it: lines that have another number of fields, or gaps, or an empty row below.
    """
    widths: set[int] = set()
    rows = last = 0
    for number, line in filled_lines(head):
        if rows == 1 and number > last + 1:
            widths.clear()
        last = number
        fields = split_loosely(line.lower(), separator, quote)
        if comments and is_comment(line) or SEPARATOR_HINT.fullmatch(line) or RULE.fullmatch(line):
            continue
        if fields and fits(fields):
            return None if len(fields) in widths else (number, fields)
        if fields:
            widths.add(len(fields) if all(fields[1:]) and not fields[0].endswith(b":") else 0)
            rows += 1
        elif rows == 1:
            widths.clear()
        if rows > MOST_TITLE_LINES:
            break
    return None
