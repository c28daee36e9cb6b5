"""Knowing a text format that is no table by its first lines. The Master reads some, and the rest are refused."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from kitestream.formats.archives import plain_name
from kitestream.formats.numbers import is_number
from kitestream.mapreduce import InputError, quoted
from kitestream.sniff.head import Head
from kitestream.sniff.lines import small_integer

SAVE_AS = "save the graph as GraphML or as an edge list"
DOT_COMMENTS = rb"(?:\s|//[^\n]*\n|#[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*"
# A page may be called graph, and have a tab or a dictionary after it.
DOT_START = rb"""(?i)%b(?:strict\s+)?(?:di)?graph\b(?!\t) *(?:"[^"]*"|[^\s{"]*)%b\{(?!')""" % (
    2 * (DOT_COMMENTS,)
)
GML_PROLOGUE = rb'(?:\s|#[^\n]*\n|(?:Creator|Version|comment)\s+(?:"[^"]*"|[\d.]+\s))*'
DIMACS_START = (
    rb"(?:\s|c(?:[ \t][^\n]*)?\n)*p[ \t]+(?:sp|edges?|col|clq|max|min|asn|tw|ds)[ \t]+\d+[ \t]+\d+\s"
)
XML_PROLOGUE = rb"(?:\s|<\?[^>]*>|<!--(?:[^-]|-(?!->))*-->|<!DOCTYPE[^>[]*(?:\[[^]]*\]\s*)?>)*"
METIS_SIZES = re.compile(rb"\s*(\d{1,12})\s+(\d{1,12})(?:\s+([01]{1,3})(?:\s+(\d{1,3}))?)?\s*")


def starts(expression: bytes) -> Callable[[Head], object]:
    """Return a test of a head's text, from its first byte on."""
    return lambda head: re.match(expression, b"\n".join([*head.lines, b""]))


def first_row(expression: bytes) -> Callable[[Head], object]:
    """Return a test of the first line that is not empty or a comment."""
    return lambda head: re.match(expression, head.first_row.text.strip())


def has_ending(head: Head, *endings: str) -> bool:
    return plain_name(head.name).lower().endswith(endings)


def is_metis(head: Head) -> bool:
    """True for `3 2` above `2`, `1 3`, `2`: the numbers of nodes and edges, and then each node's neighbours in turn.

    Every edge is listed at both its ends, which hardly any other file of numbers does by chance.
    """
    if not (sizes := METIS_SIZES.fullmatch(head.first_row.text)):
        return False
    nodes, edges = int(sizes[1]), int(sizes[2])
    has_size, has_weights, has_edge_weights = (digit == ord("1") for digit in (sizes[3] or b"").zfill(3))
    first = has_size + has_weights * int(sizes[4] or 1)
    below = head.lines[head.first_row.number - head.choices.skip : None if head.whole else -1]
    lists: list[list[int]] = []
    links: set[tuple[int, int]] = set()
    for node, line in enumerate((line for line in below if not line.startswith(b"%")), 1):
        words = line.split()[first :: 1 + has_edge_weights]
        lists.append([small_integer(word) if word.isdigit() else 0 for word in words])
        # Most other files are known here, after a few lines.
        if not all(1 <= other <= nodes and (other >= node or (other, node) in links) for other in lists[-1]):
            return False
        links.update((node, other) for other in lists[-1])
    within_head = {link for link in links if link[1] <= len(lists)}
    fit = all(link[::-1] in links for link in within_head)
    if head.whole:
        return fit and len(links) == 2 * edges > 0
    # The head of a large graph may hold no edge at both its ends. An edge list's lines would then be of one length.
    firsts = [others[0] for others in lists if others]
    is_no_list = len(set(map(len, lists))) > 2 and sorted(firsts) not in (firsts, firsts[::-1])
    return (
        fit
        and len(links) <= 2 * edges
        and (bool(within_head) or is_no_list or has_ending(head, ".graph", ".metis"))
    )


def is_lgl(head: Head) -> bool:
    """True for `# a`, `b 0.5`, `# b`, `c 2`: each source stands in a comment, above its targets and their weights."""
    sources, targets, source = set(), set(), b""
    for first, *rest in filter(None, map(bytes.split, head.lines)):
        if first == b"#" and len(rest) == 1:
            source = rest[0]
            sources.add(source)
        elif source and first != source and len(rest) <= 1 and all(map(is_number, rest)):
            targets.add(first)
        else:
            return bool(source) and has_ending(head, ".lgl")
    return bool(targets) and (
        has_ending(head, ".lgl") or len(sources) > 1 and not sources.isdisjoint(targets)
    )


class NamedFormat(NamedTuple):
    name: str
    fits: Callable[[Head], object]
    advice: str = ""  # For a format that is refused.


FORMATS = [
    NamedFormat("GraphML", starts(XML_PROLOGUE + rb"<(?:\w+:)?graphml\b")),
    NamedFormat("GEXF", starts(XML_PROLOGUE + rb"<(?:\w+:)?gexf\b")),
    NamedFormat("GML", starts(GML_PROLOGUE + rb"graph\s*\[\s*(?:#|[A-Za-z]\w*\s)")),
    NamedFormat("Pajek", first_row(rb"(?i)\*(?:vertices|network|partition|vector)\b")),
    NamedFormat("DOT", starts(DOT_START)),
    NamedFormat("node-link JSON", starts(rb'(?s)\s*\{\s*(?=").*"(?:nodes|links|edges)"\s*:\s*\[\s*[{\]]')),
    NamedFormat("DIMACS", starts(DIMACS_START), SAVE_AS),
    NamedFormat("METIS", is_metis, SAVE_AS),
    NamedFormat("LGL", is_lgl, SAVE_AS),
    NamedFormat(
        "XML",
        first_row(rb"<[?!]\w|<mediawiki\b|<(\w+)[^<>]*>(?:$|.*</\1>)"),
        f"{SAVE_AS}, or describe its lines with --pattern",
    ),
    NamedFormat(
        "JSON",
        first_row(rb'[\[{]\s*(?:$|[\[{]?\s*"[^"]*"\s*:)|\[\s*\[.*,'),
        f'{SAVE_AS}, or as JSON with the lists "nodes" and "links"; or describe its lines with --pattern',
    ),
    NamedFormat("RTF", first_row(rb"\{\\rtf"), "save it as plain text"),
]


def named_format(head: Head) -> NamedFormat | None:
    """Return the format that the head shows, unless the user has said how to read the lines."""
    if head.choices.format or head.choices.pattern:
        return None
    return next((format for format in FORMATS if format.fits(head)), None)


def refuse_named_format(head: Head) -> None:
    """Stop if the head is in one of FORMATS. One that the Master reads comes here only in a pipe typed by hand."""
    if format := named_format(head):
        advice = format.advice or "a mapper cannot read that by itself"
        otherwise = (
            "Only if it is not that, but plain lines of names, give --format edges or --format adjacency"
        )
        cause = f"this looks like {format.name}: {quoted(head.first_row.text)}; {advice}. {otherwise}"
        raise InputError(cause, head.name, head.first_row.number)
