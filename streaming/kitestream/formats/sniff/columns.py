"""Which columns of an edge list hold what: from the user's options, a header, or their order."""

from __future__ import annotations

import re
from typing import NamedTuple

from kitestream.formats.fields import count_up, is_number
from kitestream.formats.layout import Layout, find_ends, is_comment
from kitestream.mapreduce import InputError

WEIGHT_NAMES = (b"weight", b"weights")
DEFAULT_STEMS = (b"", b"v", b"x", b"_c", b"col", b"column", b"column_")


class Choices(NamedTuple):
    """What the user said about the input. A column is a header's name, or a number from 1."""

    format: str | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    comments: bool = True

    @property
    def any_column(self) -> bool:
        return bool(self.source or self.target or self.weight not in (None, "none"))

    @property
    def names(self) -> list[bytes]:
        columns = (self.source, self.target, None if self.weight == "none" else self.weight)
        return [column.encode().lower() for column in columns if column and not column.isdecimal()]


def choose_columns(name: str, layout: Layout, header: list[bytes], choices: Choices) -> Layout:
    listed = ", ".join(field.decode(errors="replace") for field in header)

    def column(flag: str, given: str) -> int:
        if given.isdecimal() and 0 < int(given) <= (len(header) or int(given)):
            return int(given) - 1
        if given.encode().lower() in header:
            return header.index(given.encode().lower())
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
        raise InputError(f"which of {listed} hold a link's ends? Give --source and --target", name)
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
        if set(choices.names) <= set(words) if choices.names else usual:
            return words
    return []


def are_default_names(first: list[bytes], rest: list[list[bytes]]) -> bool:
    """Whether a row is what programs call unnamed columns, `0,1` or `V1,V2`, and no page has such a name."""
    stem = first[0].rstrip(b"01")
    numbered = re.compile(re.escape(stem) + rb"\d+")
    if stem.lower() not in DEFAULT_STEMS or not all(map(numbered.fullmatch, first)):
        return False
    is_alone = not any(numbered.fullmatch(name) for row in rest for name in row[:2])
    return is_alone and count_up([field[len(stem) :] for field in first])


def unusual_header(rows: list[list[bytes]], name: str, format: str | None) -> str:
    """Whether the first row is a header without the usual names: "", "maybe", "yes" or "above numbers"."""
    first, rest = rows[0], rows[1:]
    if len(first) < 2 or not rest:
        return ""
    if not first[0] and len(first) > 2 and all(first[1:]) and rest[0][0]:
        return "yes"  # No link starts with nothing, but pandas' header does.
    if are_default_names(first, rest) and format != "edges":
        return "yes" if format == "csv" else "maybe"
    if any(map(is_number, first)):
        return ""
    if format == "csv":
        return "yes"
    if set(first) & {name for row in rest for field in row for name in field.split(b",")}:
        return ""
    if set(first[2:]) & {b"weight", b"Weight", b"WEIGHT"}:
        return "yes"
    full = [row for row in rest if len(row) == len(first)]
    if 2 * len(full) <= len(rest):
        return ""
    if len(full) > 1 and all(field.isdigit() for row in full for field in row[:2]):
        return "above numbers"
    if len(first) > 2 and all(is_number(row[-1]) for row in full):
        return "yes"
    words = all(re.fullmatch(rb"[A-Za-z][A-Za-z_ ]+\d?", field) for field in first)
    stands_out = all(field[:1].isupper() for field in first) and not any(row[0][:1].isupper() for row in rest)
    is_table = re.search(r"\.[ct]sv(\.\w+)?$", name, re.I)
    return "maybe" if words and not format and len(rest) > 1 and (is_table or stands_out) else ""
