"""GEXF. NetworkX knows only some versions, refuses mixed directions, and fails on attributes that we do not need."""

from __future__ import annotations

from io import BytesIO
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import networkx as nx

from kiterank.inputs.standard.document import Document
from kiterank.inputs.standard.xml_tree import parse_xml, with_one_direction

NAMESPACE = "http://www.gexf.net/1.2draft"


def read(document: Document) -> Any:
    _, graph = parse_xml(document)
    edges, default = list(graph.iter("edge")), graph.get("defaultedgetype")
    edges, is_directed = with_one_direction(
        edges, [edge.get("type", default) == "directed" for edge in edges]
    )
    plain = Element("gexf", xmlns=NAMESPACE)
    flat = SubElement(plain, "graph", defaultedgetype="directed" if is_directed else "undirected")
    SubElement(flat, "nodes").extend([only(node, "id", "label") for node in graph.iter("node")])
    SubElement(flat, "edges").extend([only(edge, "id", "source", "target") for edge in edges])
    network = nx.read_gexf(BytesIO(tostring(plain)))

    declared = graph.findall("attributes[@class='edge']/attribute")
    titles = {attribute.get("id"): attribute.get("title") for attribute in declared}
    defaults = {attribute.get("title"): attribute.findtext("default") for attribute in declared}
    network.graph["edge_default"] = {title: value for title, value in defaults.items() if title and value}
    for _, _, attributes in network.edges(data=True):
        attributes.update(attributes_of(edges[int(attributes.pop("id"))], titles))
    return network


def only(element: Element, *names: str) -> Element:
    return Element(element.tag, {name: element.attrib[name] for name in names if name in element.attrib})


def attributes_of(edge: Element, titles: dict[str | None, str | None]) -> dict[str, str]:
    """Return an edge's values as text. One that changes over time has them all, and so is no number."""
    values: dict[str, list[str]] = {"weight": [edge.attrib["weight"]]} if "weight" in edge.attrib else {}
    for value in edge.iter("attvalue"):
        name = value.get("for") or value.get("id", "")
        values.setdefault(titles.get(name) or name, []).append(value.get("value", ""))
    return {name: " then ".join(dict.fromkeys(texts)) for name, texts in values.items()}
