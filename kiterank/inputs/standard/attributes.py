"""Taking the pages' names and the links' weights from the attributes of a graph that NetworkX has read."""

from __future__ import annotations

import shlex
from itertools import islice
from typing import Any

from kiterank import progress
from kiterank.inputs.standard.document import Unreadable
from kitestream.formats.graph_lines import read_weight
from kitestream.formats.numbers import is_number, read_number
from kitestream.formats.source import BadLine
from kitestream.sniff.choices import Choices
from kitestream.sniff.column_names import VALUE, WEIGHT_NAMES

NAME_ATTRIBUTES = "label", "name"  # igraph writes the second.


def as_name(value: Any) -> str:
    return "" if value is None or isinstance(value, (list, dict)) else " ".join(str(value).split())


def node_names(graph: Any, ids: list[Any]) -> tuple[list[Any], str]:
    """Return the nodes' labels if all have one and those differ, and otherwise their ids. Also say which."""
    by_name = [{str(key).lower(): value for key, value in graph.nodes[node].items()} for node in ids]
    for attribute in NAME_ATTRIBUTES:
        names = [as_name(attributes.get(attribute)) for attributes in by_name]
        if all(names) and len(set(names)) == len(names):
            return names, f"names from {attribute!r}"
    has_some = any(
        as_name(attributes.get(attribute)) for attribute in NAME_ATTRIBUTES for attributes in by_name
    )
    return ids, "ids as names, since the labels repeat or are not all there" if has_some else ""


def take_weights(graph: Any, into: str, choices: Choices) -> str:
    """Give each edge that has a weight the attribute `into`, with that as a number. Say where the weights are."""
    chosen = choices.for_known_columns.weight
    if chosen == "none":
        return ""
    defaults = graph.graph.get("edge_default", {})
    names = set(defaults).union(*(attributes for _, _, attributes in graph.edges(data=True)))
    if not (name := weight_attribute(names, chosen)):
        remark_on_values(graph, names)
        return ""
    parse = read_number if choices.matrix_values else read_weight
    for source, target, attributes in graph.edges(data=True):
        weight = attributes.get(name, defaults.get(name))
        try:
            if weight is not None:
                attributes[into] = parse(str(weight).strip().encode())
        except BadLine as cause:
            raise Unreadable(f"the edge from {source!r:.100} to {target!r:.100}: {cause}") from None
    return f"weights in {name!r}"


def weight_attribute(names: set[str], chosen: str | None) -> str | None:
    """Return the attribute that --weight names or, without that, the one called weight, in any letter case."""
    wanted = [chosen.lower()] if chosen else [name.decode() for name in WEIGHT_NAMES]
    found = [chosen] if chosen in names else sorted(name for name in names if name.lower() in wanted)
    if len(found) > 1:
        raise Unreadable(f"its edges have the attributes {' and '.join(found)}; choose one with --weight")
    if chosen and not found:
        known = f"they have {', '.join(sorted(names))}" if names else "they have none"
        raise Unreadable(f"--weight {chosen}: no edge has that attribute; {known}")
    return found[0] if found else None


def remark_on_values(graph: Any, names: set[str]) -> None:
    """Many files keep weights under another name, such as `value`."""
    for name in sorted(name for name in names if VALUE.fullmatch(name.encode())):
        values = [value for _, _, value in islice(graph.edges(data=name), 100)]
        if all(is_number(str(value).encode()) for value in values):
            progress.say(
                f"the edges' {name!r} is not used; --weight {shlex.quote(name)} takes it for their weights"
            )
