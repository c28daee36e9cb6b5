"""A file from KONECT. Its first line, such as `% asym posweighted`, gives the direction and the kind of weights."""

from __future__ import annotations

from kitestream.formats.dialect import Dialect
from kitestream.formats.layout import THIRD, Columns, Layout
from kitestream.mapreduce import InputError
from kitestream.sniff.head import Head
from kitestream.sniff.reading import Reading
from kitestream.sniff.whole_input.file_start import konect_header


def konect_network(head: Head) -> Reading | None:
    """Two ids, and then perhaps a weight and a time. For `positive`, the weight is how often the link occurs."""
    choices, (_, kind) = head.choices, konect_header(head.lines)
    is_left_to_us = choices.comments and not (
        choices.format
        or choices.separator
        or choices.header
        or choices.source
        or choices.target
        or choices.where
    )
    fields = head.first_row.text.split()
    if not kind or not is_left_to_us or len(fields) < 2 or not (fields[0] + fields[1]).isdigit():
        return None
    if choices.weight not in (None, "none"):
        return None
    if kind == "dynamic" and not choices.weight:
        cause = "in KONECT's dynamic networks, a third column of -1 removes a link"
        raise InputError(
            f"{cause}; save the links that exist at one time, or give --weight none to count every row"
        )
    if len(fields) == 2 and not choices.weight:  # A later row with a weight is then a bad line.
        return Reading(Layout("edges", Dialect(), Columns(width=2)))
    is_weighted = kind != "unweighted" and not choices.weight
    return Reading(Layout("edges", Dialect(), Columns(weight=THIRD if is_weighted else None)))
