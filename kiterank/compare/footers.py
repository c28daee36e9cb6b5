"""Naming a footer, such as `total = 1.0`, that one side has below its entries."""

from __future__ import annotations

import re
from itertools import takewhile

from kiterank.compare.finding import FOOTER, Finding
from kiterank.results.reader import RawText
from kitestream.mapreduce import quoted

FIRST_WORD = re.compile(
    rb"[\W_]*(total|sum|checksum|time|elapsed|took|runtime|converged|iterations?|finished|done)(?![a-z])",
    re.I,
)


def footer_of(side: RawText, other: RawText) -> list[bytes]:
    """The last lines, as far as they start with a footer's word that none of the other side's last lines has."""
    shared = {found[1].lower() for found in map(FIRST_WORD.match, other.ending.splitlines()) if found}

    def is_footer(line: bytes) -> bool:
        found = FIRST_WORD.match(line)
        return found is not None and found[1].lower() not in shared

    lines = [line.strip() for line in side.ending.splitlines() if line.strip()]
    footer = list(takewhile(is_footer, reversed(lines)))[::-1]
    return footer if len(footer) < len(lines) else []


def name_footers(finding: Finding, actual: RawText, reference: RawText, has_only_surplus: bool) -> None:
    """A footer was compared as any other line, and so is among those that are extra, unreadable or missing."""
    surplus = finding.extra + finding.unreadable
    if (footer := footer_of(actual, reference)) and is_unmatched(footer[0], finding, "extra"):
        note = (
            f"the result ends with a footer, {quoted(footer[0])}; take it out, or print it to standard error"
        )
        if has_only_surplus and surplus == len(footer):
            finding.cause, finding.notes = FOOTER, [f"all values agree, but {note}"]
        else:
            finding.notes.append(note)
    if (footer := footer_of(reference, actual)) and is_unmatched(footer[0], finding, "missing"):
        finding.notes.append(f"the reference ends with a footer, {quoted(footer[0])}; take it out")


def is_unmatched(line: bytes, finding: Finding, kind: str) -> bool:
    keys = [example.entry.encode() for example in finding.examples if example.kind == kind]
    return bool(kind == "extra" and finding.unreadable) or any(
        FIRST_WORD.match(key) and key in line for key in keys
    )
