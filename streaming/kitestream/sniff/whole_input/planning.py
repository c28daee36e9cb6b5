"""Choosing what the mappers are to check, from what was guessed."""

from kitestream.formats.layout import prefixes_for
from kitestream.formats.numbers import without_point_zero
from kitestream.formats.rows import RowReader
from kitestream.formats.source import holds_any
from kitestream.sniff.head import Head
from kitestream.sniff.lines import ParsedLine, names_in
from kitestream.sniff.reading import Reading
from kitestream.sniff.whole_input.file_start import appearance_of, first_rows, konect_direction
from kitestream.sniff.whole_input.odd_names import MOST_STRAYS, is_stray
from kitestream.sniff.whole_input.reader import LIST_MARKS


def with_check_for_lists(head: Head, reading: Reading, lines: list[ParsedLine]) -> Reading:
    """If each line so far has one plain link, later lines may have lists with another separator than the comma."""
    if not reading.expects_one_line_per_page or reading.layout.format != "links" or head.whole:
        return reading
    are_plain = all(len(line.links) < 2 and not holds_any(b"".join(line.names), LIST_MARKS) for line in lines)
    return reading.with_checks(one_link_per_line=are_plain)


def with_check_of_ids(head: Head, reading: Reading, lines: list[ParsedLine]) -> Reading:
    """If the pages so far are whole numbers, but for two at most, then `2.0` is the page 2 and other names are odd."""
    choices = head.choices
    if choices.format or choices.pattern or choices.has_pages:  # A list of pages checks every name itself.
        return reading
    names = names_in(lines)
    strays = sum(map(is_stray, names))
    are_strays_few = strays <= MOST_STRAYS and 2 * strays < len(set(map(without_point_zero, names)))
    if are_strays_few and any(map(bytes.isdigit, names)):
        return reading.with_dialect(float_ids=True).with_checks(integer_ids=True)
    return reading


def with_checks_of_headers(head: Head, reading: Reading) -> Reading:
    """Unless the user gave the format, each file must start as this one does, and no other header may follow."""
    layout, dialect = reading.layout, reading.layout.dialect
    if head.choices.format or dialect.pattern or dialect.networkx_attributes:
        return reading
    if head.in_parts:
        below_header = RowReader(head.source(), dialect._replace(skip=0)).source
        rows = [line for _, line in first_rows(below_header)]
        reading = reading.with_checks(appearance=appearance_of(rows, layout) if rows else "plain")
    if head.choices.header is False:
        return reading
    # Adjacency lists have no columns to name. Among weights, a header is a bad line anyway.
    may_hide_a_header = layout.format != "adjacency" and not layout.weighted
    return reading.with_checks(later_headers=bool(dialect.header) or may_hide_a_header)


def with_konect_direction(head: Head, reading: Reading) -> Reading:
    """Believe a KONECT header, and have the other files checked for one that says something else."""
    layout = reading.layout
    if not layout.dialect.comments:
        return reading
    direction = konect_direction(head.lines)
    # In a product, the rows and the columns are two sets of ids anyway.
    prefixes = prefixes_for() if direction == "bip" and not layout.columns.matrix_values else ()
    layout = layout._replace(
        changes=layout.changes._replace(undirected=direction == "sym", prefixes=prefixes)
    )
    reading = reading._replace(layout=layout)
    return reading.with_checks(konect_direction=direction or "asym") if head.in_parts else reading
