"""The candidate readings of a graph, in the order in which they are tried. docs/inputs.md states the same order.

Each is a function that returns a reading if the head looks like its kind of file, and otherwise None.
"""

from __future__ import annotations

from kitestream.formats.comments import is_comment
from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import SPACE, split_loosely
from kitestream.formats.layout import THIRD, Columns, Layout
from kitestream.formats.pattern import compiled
from kitestream.mapreduce import InputError
from kitestream.sniff.columns import ColumnChooser
from kitestream.sniff.graph.konect import konect_network
from kitestream.sniff.graph.matrix_or_links import declared_matrix, matrix_by_its_numbers
from kitestream.sniff.graph.tables import table_under_usual_names, table_without_usual_names
from kitestream.sniff.graph.templates import known_layout
from kitestream.sniff.head import Head
from kitestream.sniff.reading import Reading


def users_pattern(head: Head) -> Reading | None:
    """The user describes the lines with --pattern."""
    choices = head.choices
    if not choices.pattern:
        return None
    fields = compiled(choices.pattern).fields
    dialect = Dialect(pattern=choices.pattern)
    if choices.header:
        dialect = dialect.with_header(split_loosely(head.rows()[0].text, SPACE))
    columns = Columns(
        weight=THIRD if "weight" in fields and choices.weight != "none" else None,
        where=ColumnChooser(head.name, [field.encode() for field in fields], choices).where,
    )
    return Reading(Layout("links" if "links" in fields else "edges", dialect, columns))


def known_layout_without_header(head: Head) -> Reading | None:
    """The lines are those of NetworkX, or fit one of the known templates: `a: b c`."""
    return None if head.choices.header else known_layout(head, head.rows())


CANDIDATES = [
    users_pattern,
    konect_network,
    table_under_usual_names,
    known_layout_without_header,
    matrix_by_its_numbers,
]


def first_candidate(head: Head) -> Reading:
    """Return the first reading that the head's lines suggest. It has not been checked yet."""
    if not head.choices.pattern and (matrix := declared_matrix(head)):
        return matrix
    if not head.first_row.text:
        only_comments = " but for comments; give --no-comments if names start with # or %"
        raise InputError("the input is empty" + (only_comments if any(map(is_comment, head.lines)) else ""))
    for candidate in CANDIDATES:
        if reading := candidate(head):
            return reading
    return table_without_usual_names(head)
