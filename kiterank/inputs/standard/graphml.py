"""GraphML. NetworkX would leave out nested graphs, and refuses mixed directions and many keys that programs write."""

from __future__ import annotations

from typing import Any
from xml.etree.ElementTree import Element

from networkx import GraphMLReader

from kiterank.inputs.standard.document import Document, Unreadable
from kiterank.inputs.standard.xml_tree import parse_xml, with_one_direction

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
WITH_NAMESPACE = {tag: f"{{{NAMESPACE}}}{tag}" for tag in ("key", "default", "node", "edge", "data")}


def read(document: Document) -> Any:
    root, graph = parse_xml(document)
    if graph.find(".//hyperedge") is not None:
        raise Unreadable("it has hyperedges, which join more than two nodes")
    nodes, edges, are_directed = list(graph.iter("node")), [], []
    for part in graph.iter("graph"):
        for edge in part.findall("edge"):
            edges.append(edge)
            default = part.get("edgedefault", graph.get("edgedefault")) == "directed"
            are_directed.append(edge.attrib.pop("directed", str(default)).lower() in ("true", "1"))
    edges, is_directed = with_one_direction(edges, are_directed)
    keys = [*keys_for(root, "node", nodes), *keys_for(root, "edge", edges)]
    flat = Element("graph", edgedefault="directed" if is_directed else "undirected")
    flat.extend([*nodes, *edges])
    plain = Element("graphml")
    plain.extend([*keys, flat])
    for element in plain.iter():
        element.tag = WITH_NAMESPACE.get(element.tag, element.tag)
    # Unlike `parse_graphml`, this takes a tree that is parsed already.
    reader: Any = GraphMLReader(force_multigraph=True)
    return reader.make_graph(flat, *reader.find_graphml_keys(plain))


def keys_for(root: Element, kind: str, elements: list[Element]) -> list[Element]:
    """Return keys for the data of nodes or of edges, which from now on is all that those elements hold.

    All values are left as text. The two kinds get different ids, which not every program gives them.
    """
    declared = {key.get("id"): key for key in root.findall("key") if key.get("for", "all") in (kind, "all")}
    used = {name for name, key in declared.items() if key.findtext("default")}
    for element in elements:
        element[:] = element.findall("data")
        for data in element:  # An edge and its way back share their data, so the first key is remembered.
            used.add(data.attrib.setdefault("declared", data.get("key", "")))
            data.set("key", f"{kind} {data.get('declared')}")
    keys = []
    for name in used:
        original = declared.get(name, Element("key"))
        key = Element("key", {"id": f"{kind} {name}", "for": kind, "attr.type": "string"})
        key.set("attr.name", original.get("attr.name") or str(name))
        key.extend(original.findall("default"))
        keys.append(key)
    return keys
