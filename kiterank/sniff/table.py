"""Choosing the columns of Parquet or ORC. They have names, so nothing else is guessed."""

from kiterank.storage.inputs import Input
from kitestream.formats.choices import Choices
from kitestream.formats.layout import Layout
from kitestream.formats.sniff.columns import choose_columns
from kitestream.formats.where import read_conditions, spell_conditions
from kitestream.mapreduce import InputError


def table_layout(source: Input, choices: Choices) -> Layout:
    """Tasks see the chosen columns alone, and so does the source's head from now on."""
    assert source.table
    table = source.table.table
    if choices.pattern or choices.format not in (None, "edges", "csv", "triples"):
        advice = "leave out --pattern and --format, and choose with --source and --target"
        raise InputError(f"{table.format} has columns, not lines; {advice}", source.name)
    layout = Layout("edges", "tab", comments=False, null=choices.null.hex(), no_null=choices.no_null)
    layout = layout._replace(numbers=choices.numbers, table=table.format)
    layout = choose_columns(source.head_file, layout, table.columns, choices)
    roles = {
        role: at for role in ("source", "target", "weight", "type") if (at := getattr(layout, role)) >= 0
    }
    if max(roles.values()) >= len(table.columns):
        raise InputError("a link needs two columns", source.head_file)
    tested = [
        it._replace(value=table.spelled(table.columns[int(it.column) - 1], it.value))
        for it in read_conditions(layout.where)
    ]
    read = list(dict.fromkeys([*roles.values(), *(int(it.column) - 1 for it in tested)]))
    where = spell_conditions(it._replace(column=str(read.index(int(it.column) - 1) + 1)) for it in tested)
    places = {role: read.index(at) for role, at in roles.items()}
    source.head = source.table.choose(columns := [table.columns[at] for at in read])
    return layout.under(columns)._replace(where=where, **places)  # type: ignore[arg-type]
