"""Ways of writing a graph that we do not read, and that would otherwise pass for pages with odd names."""

from __future__ import annotations

import re

from kitestream.formats.fields import is_number
from kitestream.formats.sniff.evidence import HeadLine, holds_lists
from kitestream.mapreduce import quoted

OTHER_FORMATS = {
    "Pajek": rb"(?i)\*(?:vertices|network)\b",
    "XML, as GraphML and GEXF are": rb"<(?:\?xml|graphml|gexf)\b",
    "GML": rb"graph\s*\[\s*$",
    "Graphviz's DOT": rb"(?:strict )?(?:di)?graph\b[^\t]*\{",
    "JSON": rb'[\[{]\s*(?:$|[\[{]?\s*"[^"]*"\s*:)',
}
EXPECTED = 'write "page<TAB>link,link"'
READ_AS = {("comma", b","): "links", ("tab", b" "): "adjacency"}
AFTER_COLON = re.compile(rb"[^\s,:]+:(?!//)[^\t:]*")
BRACKETED_LIST = re.compile(rb"\[.*\]|\{.*\}|\(.*,.*\)")
WEIGHT = rb"\d+(?:\.\d+)?"
WEIGHTED_LIST = re.compile(rb"(?:[^\s,;:]+:%b(?:[,;] ?| |$))+|(?:[^\s,;:]+,%b(?:; ?|$))+" % (WEIGHT, WEIGHT))


def other_format(first_line: bytes) -> str:
    for name, start in OTHER_FORMATS.items():
        if re.match(start, first_line.strip()):
            return f"this looks like {name}; save the graph as an edge list, or say what it is with --format"
    return ""


def odd_lists(rows: list[HeadLine], separator: str) -> tuple[HeadLine, str] | None:
    """A row that shows the oddity, and what to say about it."""
    if cause := odd_lines(rows) or odd_columns(rows):
        return next((row for row in rows if len(row.fields) > 1), rows[0]), cause
    for mark in (b" ", b";", b"|", b",") if separator == "comma" else (b" ", b";", b"|"):
        if holds_lists(rows, mark):
            format = READ_AS.get((separator, mark))
            fix = f"give --format {format}" if format else EXPECTED
            cause = (
                f"the second column seems to list links with {quoted(mark)}; {fix}, or give --format edges"
            )
            return next(row for row in rows if mark in b"".join(row.fields[1:2])), cause
    return None


def odd_lines(rows: list[HeadLine]) -> str:
    lines = [row.line.strip() for row in rows]
    # In `user:1,item` the colon belongs to a name, and shows that by leaving few different starts.
    starts = {line.partition(b":")[0] for line in lines}
    after_colons = len(starts) == len(lines) > 1 and all(map(AFTER_COLON.fullmatch, lines))
    if after_colons or all(row.fields[0].endswith(b":") for row in rows):
        return f'a colon follows every page; {EXPECTED} or "page link link", or give --format'
    if all(re.fullmatch(rb"[(\[][^)\]]*,.*[)\]],?", line) for line in lines):
        return "brackets enclose every line; remove them, or give --format edges to keep them"
    return ""


def odd_columns(rows: list[HeadLine]) -> str:
    pages = [row.fields[0] for row in rows]
    # What follows each page, where anything does.
    after = (row.line.partition(page)[2] for row, page in zip(rows, pages) if page)
    rests = list(filter(None, (rest.strip(b" \t,;") for rest in after)))
    if any(re.search(rb"[,; ]", rest) for rest in rests):
        if all(map(BRACKETED_LIST.fullmatch, rests)):
            return f"brackets enclose every list of links; {EXPECTED}, or give --format links to keep them"
        # `2,5` may be two links, and among addresses `host:80` is one.
        is_marked = any(re.search(rb"[:;]", rest) for rest in rests) and b":" not in b"".join(pages)
        if is_marked and all(map(WEIGHTED_LIST.fullmatch, rests)):
            return 'each link seems to carry a weight; write "source,target,weight", or give --format links'
    seconds = [row.fields[1] for row in rows if len(row.fields) > 1]
    are_fractions = all(is_number(second) and b"." in second for second in seconds)
    if are_fractions and any(len(row.fields) > 2 for row in rows) and b"." not in b"".join(pages):
        return "the second column seems to hold ranks; cut it out (cut -f 1,3), or give --target"
    return ""
