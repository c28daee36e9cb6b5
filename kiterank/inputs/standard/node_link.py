"""Node-link JSON, as NetworkX and D3 have it. NetworkX would make a new node of any end that it does not know."""

from __future__ import annotations

import json
import warnings
from typing import Any

import networkx as nx

from kiterank.inputs.standard.document import Document, Unreadable

EXPECTED = 'expected one object with the lists "nodes", and "links" or "edges", which hold objects'


def read(document: Document) -> Any:
    try:
        data = json.loads(document.text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"the JSON is broken or cut short ({error.msg}); {EXPECTED}", error.lineno) from None
    nodes, lists = data.get("nodes"), [data[name] for name in ("links", "edges") if name in data]
    if (
        len(lists) != 1
        or not isinstance(nodes, list)
        or not all(isinstance(it, dict) for it in [*nodes, *lists[0]])
    ):
        raise Unreadable(EXPECTED)
    names = document.choices.source or "source", document.choices.target or "target"
    if not all(name in link for link in lists[0] for name in names):
        raise Unreadable(
            f'a link lacks "{names[0]}" or "{names[1]}"; --source and --target name the two keys'
        )

    ends = [as_id(link.pop(name)) for link in lists[0] for name in names]
    ids, ends = ids_and_ends(nodes, ends, are_places=data.get("graph") == [])  # NetworkX 1 wrote that.
    links = [
        {**link, "source": ends[2 * at], "target": ends[2 * at + 1], "key": at}
        for at, link in enumerate(lists[0])
    ]
    plain = {"directed": is_directed(data, document), "multigraph": True, "links": links, "edges": links}
    with warnings.catch_warnings():  # Some versions warn that they will read "edges" in place of "links".
        warnings.simplefilter("ignore", FutureWarning)
        return nx.node_link_graph(plain | {"nodes": [{**node, "id": id} for node, id in zip(nodes, ids)]})


def as_id(value: Any) -> Any:
    """NetworkX writes a tuple as a list. D3 puts the whole node in place of a link's end, once it has drawn it."""
    if isinstance(value, dict):
        return as_id(value.get("id", value.get("name")))
    return tuple(map(as_id, value)) if isinstance(value, list) else value


def ids_and_ends(
    nodes: list[dict[str, Any]], ends: list[Any], are_places: bool
) -> tuple[list[Any], list[Any]]:
    """Return the nodes' ids, and the links' ends as those. An end is a node's id or name, or its place in the list."""
    given = [as_id(node) for node in nodes]
    has_ids = None not in given and len(set(given)) == len(given)
    ids = given if has_ids else list(range(len(nodes)))
    may_be_places = all(type(end) is int and 0 <= end < len(nodes) for end in ends)
    is_named_only = not all("id" in node for node in nodes)
    if may_be_places and (are_places or is_named_only or not set(ids).issuperset(ends)):
        return ids, [ids[end] for end in ends]
    known = set(ids)
    for end in ends:
        if end not in known:
            why = "" if has_ids else ", since the nodes' ids repeat or are not all there"
            raise Unreadable(f"a link names {end!r:.100}, which is no node{why}")
    return ids, ends


def is_directed(data: dict[str, Any], document: Document) -> bool:
    if isinstance(data.get("directed"), bool):
        return bool(data["directed"])
    if not (document.is_undirected or document.choices.source or document.choices.target):
        advice = (
            "give --undirected if they go both ways, or --source source --target target if they go one way"
        )
        raise Unreadable(f'it has no "directed": true or false for its links; {advice}')
    return True
