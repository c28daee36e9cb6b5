"""What GraphML and GEXF share: parsing XML safely, and edges that each say whether they are directed."""

from __future__ import annotations

from copy import copy
from xml.etree.ElementTree import Element, ParseError, XMLParser, fromstring

from kiterank.inputs.standard.document import Document, Unreadable, refuse_several


def parse_xml(document: Document) -> tuple[Element, Element]:
    """Return the root and its one graph. The root's namespace, which has many versions, is taken off all tags."""
    # An entity could name another file, or grow to any size. No program writes a graph with one.
    if (place := document.contents.find(b"<!ENTITY")) >= 0:
        raise Unreadable(
            "XML that declares entities is not read", document.contents.count(b"\n", 0, place) + 1
        )
    try:
        root = fromstring(
            document.contents.lstrip(), XMLParser(encoding="utf-8" if document.is_recoded else None)
        )
    except ParseError as error:
        raise Unreadable(f"the XML is broken or cut short ({error})", error.position[0]) from None
    namespace = "".join(root.tag.rpartition("}")[:2])
    for element in root.iter():
        element.tag = element.tag.removeprefix(namespace)
    refuse_several(len(root.findall("graph")))
    return root, root.findall("graph")[0]


def with_one_direction(edges: list[Element], are_directed: list[bool]) -> tuple[list[Element], bool]:
    """NetworkX has no graph with both kinds of edge. There, each undirected one becomes two. Also return the kind."""
    if not all(edge.get("source") and edge.get("target") for edge in edges):
        raise Unreadable("an edge has no source, or no target")
    is_directed, result = any(are_directed), []
    for edge, has_direction in zip(edges, are_directed):
        result.append(edge)
        if is_directed and not has_direction and edge.get("source") != edge.get("target"):
            back = copy(edge)
            back.attrib = edge.attrib | {"source": edge.attrib["target"], "target": edge.attrib["source"]}
            result.append(back)
    for number, edge in enumerate(result):  # NetworkX would take two edges of one id for one.
        edge.set("id", str(number))
    return result, is_directed
