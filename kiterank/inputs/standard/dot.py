"""Graphviz's DOT, through pydot as in NetworkX. NetworkX itself would leave out whatever stands in a subgraph."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Mapping
from itertools import accumulate, product
from typing import Any

import networkx as nx
from pydot.dot_parser import GraphParser
from pyparsing import ParseBaseException

from kiterank.inputs.standard.document import Document, Unreadable, refuse_several

QUOTED = r'"(?:[^"\\]|\\.)*"'
COMMENT = r"//[^\n]*|/\*.*?\*/|^#[^\n]*"
# Strings and comments come first, so that nothing inside them is changed.
ATTRIBUTE_LIST = re.compile(rf'{QUOTED}|{COMMENT}|(?P<list>\[(?:{QUOTED}|[^]"[])*\])', re.S | re.M)
# pydot takes no semicolon between attributes, and would read 1e3 as 1. It passes attributes on as keyword arguments,
# so those whose names clash with its own parameters are put in capitals.
UNFIT_FOR_PYDOT = re.compile(
    rf"{QUOTED}|(?P<word>;|\b(?:name|src|dst|self|obj_dict)(?=\s*=))|=\s*(?P<real>-?[\d.]+[eE][-+]?\d+\b)",
    re.S,
)
ID_BEFORE_PORT = re.compile(rf"{QUOTED}|<.*>|[^:]*", re.S)
DEEPEST = 12  # pydot takes twice as long for each level of subgraphs.
PARSER_LOCK = threading.Lock()  # pydot has one parser for all threads.
Statement = Mapping[str, Any]  # As pydot describes a graph, a node or an edge.


def fit_for_pydot(text: str) -> str:
    def word(found: re.Match[str]) -> str:
        if found["real"]:
            return f'="{found["real"]}"'
        return found[0].upper().replace(";", ",") if found["word"] else found[0]

    return ATTRIBUTE_LIST.sub(
        lambda found: UNFIT_FOR_PYDOT.sub(word, found[0]) if found["list"] else found[0], text
    )


def read(document: Document) -> Any:
    text = fit_for_pydot(document.text)
    braces = re.findall("[{}]", re.sub(f"{QUOTED}|{COMMENT}", "", text, flags=re.S | re.M))
    if max(accumulate(1 if brace == "{" else -1 for brace in braces), default=0) > DEEPEST:
        raise Unreadable(f"its subgraphs are nested deeper than the limit of {DEEPEST}")
    try:
        # pydot's own function would print its errors, and pass over text that follows a graph.
        with PARSER_LOCK:
            parsed = list(GraphParser.parser.parse_string(text, parse_all=True))
    except ParseBaseException as error:
        raise Unreadable(
            f"this is not DOT that pydot can read: {error.line.strip()[:100]!r}", error.lineno
        ) from None
    refuse_several(len(parsed))
    is_directed, is_strict = parsed[0].get_type() == "digraph", parsed[0].get_strict()
    # A strict graph has no edge twice.
    kinds: Any = [[nx.MultiGraph, nx.MultiDiGraph], [nx.Graph, nx.DiGraph]]
    graph = kinds[bool(is_strict)][is_directed]()
    add_statements(graph, parsed[0].obj_dict, {})
    return graph


def as_text(word: str) -> str:
    """Return an id or a value without its quotes."""
    return word[1:-1].replace('\\"', '"') if word.startswith(('"', "<")) else word


def attributes_of(statement: Statement) -> dict[str, str]:
    return {
        as_text(name): as_text(value) for name, value in statement["attributes"].items() if value is not None
    }


def node_of(name: str) -> str:
    """Return the node of an id that may have a port, as `a:left` has."""
    found = ID_BEFORE_PORT.match(name)
    assert found
    return as_text(found[0]) or '""'


def in_order(subgraph: Statement) -> Iterator[Statement]:
    groups = (group for kind in ("nodes", "edges", "subgraphs") for group in subgraph[kind].values())
    return iter(sorted((statement for group in groups for statement in group), key=lambda it: it["sequence"]))


def add_statements(graph: Any, subgraph: Statement, edge_defaults: dict[str, str]) -> list[str]:
    """Add the nodes and edges of a graph or a subgraph, and return those nodes."""
    nodes: list[str] = []
    for statement in in_order(subgraph):
        if "points" in statement:
            sources, targets = (ends_of(graph, point) for point in statement["points"])
            attributes = edge_defaults | attributes_of(statement)
            graph.add_edges_from((*ends, attributes) for ends in product(sources, targets))
            nodes += sources + targets
        elif "nodes" in statement:
            nodes += add_statements(graph, statement, edge_defaults)
        elif statement["name"].lower() == "edge":
            edge_defaults = edge_defaults | attributes_of(statement)
        elif statement["name"].lower() not in ("node", "graph"):
            nodes.append(node_of(statement["name"]))
            graph.add_nodes_from([(nodes[-1], names_of(statement))])
    return nodes


def names_of(node: Statement) -> dict[str, str]:
    """Return a node's attributes, without a label that is markup for a drawing rather than a name."""
    label = node["attributes"].get("label") or ""
    is_markup = label.startswith("<") or re.search(r"\\[NG]|[|{]", label)
    attributes = attributes_of(node)
    if label:
        attributes["label"] = "" if is_markup else re.sub(r"\\[nlr]", " ", attributes["label"])
    return attributes


def ends_of(graph: Any, point: str | Statement) -> list[str]:
    """Return the nodes at one end of an edge, which may be several, as in `a -> {b c}`."""
    if isinstance(point, str):
        return [node_of(point)]
    # pydot repeats the middle of a chain, and does not know that a name may stand for an earlier subgraph.
    if point["edges"] or point["subgraphs"] or point["name"]:
        raise Unreadable(
            "an edge ends in a subgraph that has a name, edges or subgraphs; DOT of that kind is not read"
        )
    return list(dict.fromkeys(add_statements(graph, point, {})))
