"""Reading --personalize-each: many personalizations, which are called groups."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kiterank.inputs.graph import Graph, head_of
from kiterank.inputs.personalization import check_prefix, read_rows, stated_dialect, total_weight
from kiterank.progress import counted
from kiterank.storage.base import File
from kiterank.storage.inputs import Input
from kitestream.formats.comments import is_spaced_comment
from kitestream.formats.dialect import Dialect
from kitestream.formats.fields import field_at
from kitestream.formats.graph_lines import check_names, read_weight
from kitestream.formats.ranks import unguard
from kitestream.formats.source import BadLine
from kitestream.mapreduce import InputError, quoted
from kitestream.sniff.groups import PAGES_ALONE, GroupColumns, columns_by_name, groups_layout
from kitestream.sniff.lines import names_in
from kitestream.stages.pagerank.side_inputs import GROUPS_FILE

MOST_SEEDS = 5_000_000  # The Master holds them, and so does each task.


class Groups(NamedTuple):
    names: list[bytes]  # In byte order. A group's number is its place here.
    seeds: int  # The rows of all groups together.
    copy: File  # For the first step to read.
    file: str  # The user's name for it.
    description: str


def layout_of(source: Input, graph: Graph) -> tuple[Dialect, GroupColumns]:
    if dialect := stated_dialect(source):
        return dialect, columns_by_name(dialect.header, source.name) if source.table else GroupColumns()
    return groups_layout(head_of(source), names_in(graph.first_lines), graph.layout.dialect.header)


def read_groups(source: Input, graph: Graph, convention: str) -> Groups:
    """Check the file, and write a copy in which the groups have numbers."""
    dialect, columns = layout_of(source, graph)
    # For each group and each of its pages: the weight, and the file and line that give it.
    groups: dict[bytes, dict[bytes, tuple[float, bytes]]] = defaultdict(dict)

    def parse(fields: list[bytes], line: bytes) -> tuple[bytes, bytes, float] | None:
        if dialect.comments and is_spaced_comment(line):
            return None
        names = [field_at(fields, columns.group), field_at(fields, columns.page)]
        if len(fields) > columns.width or not all(names):
            expected = "one page" if columns == PAGES_ALONE else "a group, a page and perhaps a weight"
            raise BadLine(f"expected {expected} on each line")
        check_names(names)
        group, page = map(unguard, names) if dialect.quote else names
        check_prefix(page, graph)
        if page in groups[group]:
            raise BadLine("the page is listed twice" + ("" if columns == PAGES_ALONE else " in its group"))
        weight = field_at(fields, columns.weight)
        return group, page, read_weight(weight, dialect.separator) if weight else 1.0

    seeds = 0
    for file in source.files:
        for (group, page, weight), place in read_rows(source, file, dialect, parse):
            groups[group][page] = weight, place
            if (seeds := seeds + 1) > MOST_SEEDS:
                raise InputError(
                    f"more rows than the limit of {MOST_SEEDS:,}; rank the groups in several runs",
                    source.name,
                )
    if not groups:
        raise InputError("it lists no page", source.name)
    names = sorted(groups)

    def records() -> Iterator[bytes]:
        for number, name in enumerate(names):
            pages = groups.pop(name)
            check_total([weight for weight, _ in pages.values()], convention, name, source.name)
            yield b"".join(b"%b\t%r\t%b\t%d\n" % (page, *row, number) for page, row in pages.items())

    each = "one for each page" if columns == PAGES_ALONE else f"with {counted(seeds, 'page')} in all"
    description = f"{counted(len(names), 'group')}, {each}" + (", under a header" if dialect.header else "")
    return Groups(
        names, seeds, source.copy(GROUPS_FILE, [(source.name, records())]), source.name, description
    )


def check_total(weights: list[float], convention: str, group: bytes, file: str) -> None:
    try:
        total_weight(weights, convention, file)
    except InputError as error:
        raise InputError(f"in the group {quoted(group)}, {error.cause}", file) from None
