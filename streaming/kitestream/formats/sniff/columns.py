"""Which columns of an edge list hold what: from the user's options, a header, or their order."""

from __future__ import annotations

import re

from kitestream.formats.choices import Choices
from kitestream.formats.fields import is_number
from kitestream.formats.header import find_ends, is_comment, without_table
from kitestream.formats.layout import Layout
from kitestream.mapreduce import InputError

WEIGHT_NAMES = (b"weight", b"weights")


def choose_columns(name: str, layout: Layout, header: list[bytes], choices: Choices) -> Layout:
    listed, whole_names = ", ".join(field.decode(errors="replace") for field in header), header
    header = without_table(header)

    def column(flag: str, given: str) -> int:
        if given.isdecimal() and 0 < int(given) <= (len(header) or int(given)):
            return int(given) - 1
        if given.encode().lower() in whole_names + header:
            return (whole_names + header).index(given.encode().lower()) % len(header)
        known = f"its columns are {listed}" if header else "no header names it; give a number from 1"
        raise InputError(f"--{flag} {given}: no such column; {known}", name)

    weight = next((at for at, field in enumerate(header) if field in WEIGHT_NAMES), -1)
    kind = header.index(b"type") if b"type" in header else -1
    others = (
        [at for at, field in enumerate(header) if field and at not in (weight, kind)] if header else [0, 1]
    )
    if choices.weight:
        weight = -1 if choices.weight == "none" else column("weight", choices.weight)
        others = [at for at in others if at != weight or not header]
    ends = find_ends(header)
    come_first = len(others) == 2 or choices.weight and others[:2] == [0, 1]
    if not ends and not (choices.source and choices.target) and not come_first:
        raise InputError(
            f"which of {listed} hold a link's ends? Give --source and --target, or --skip for a title", name
        )
    source, target = ends or (others + [0, 1])[:2]
    if choices.source:
        chosen = column("source", choices.source)
        source, target = chosen, source if chosen == target else target
    if choices.target:
        chosen = column("target", choices.target)
        source, target = target if chosen == source and not choices.source else source, chosen
    if len({source, target, weight}) < 3:
        raise InputError("--source, --target and --weight must be different columns", name)
    return layout._replace(
        source=source, target=target, weight=weight, type=-1 if kind in (source, target) else kind
    )


def commented_header(above: list[bytes], width: int, choices: Choices) -> list[bytes]:
    """The columns that a comment above the first link names, as in `# FromNodeId ToNodeId`."""
    for line in filter(is_comment, reversed(above)):
        line = line.strip().lstrip(b"#% \t").lower()
        words = [
            word.strip(b' "')
            for word in re.split(rb"[\t,;]" if re.search(rb"[\t,;]", line) else rb" +", line)
        ]
        if len(words) != width or any(word.endswith(b":") for word in words):
            continue
        # Prose holds "from" and "to" as well, so the ends must come first.
        usual = set(find_ends(words) or ()) == {0, 1} or words[2:] == [b"weight"]
        if choices.names <= set(words) if choices.names else usual:
            return words
    return []


def plain_header(rows: list[list[bytes]], format: str | None) -> str:
    """Whether a first row without the usual names can only be a header: "", "yes" or "above numbers"."""
    first, *rest = rows
    if len(first) < 2 or not rest:
        return ""
    if not first[0] and len(first) > 2 and all(first[1:]) and rest[0][0]:
        return "yes"  # No link starts with nothing, but pandas' header does.
    if format == "csv" and (
        not any(map(is_number, first)) or not any(is_number(it) for row in rest for it in row[:2])
    ):
        return "yes"
    if any(map(is_number, first)) or set(first) & {
        it for row in rest for field in row for it in field.split(b",")
    }:
        return ""
    if b"weight" in map(bytes.lower, first[2:]):
        return "yes"
    full = [row for row in rest if len(row) == len(first)]
    if (
        2 * len(full) > len(rest)
        and len(full) > 1
        and all(field.isdigit() for row in full for field in row[:2])
    ):
        return "above numbers"
    return (
        "yes"
        if 2 * len(full) > len(rest) and len(first) > 2 and all(is_number(row[-1]) for row in full)
        else ""
    )
