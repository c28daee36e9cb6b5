"""Pajek, whose lines are read here.

NetworkX's reader takes only one section of plain links rightly, needs a line for every vertex, and merges vertices
whose labels are alike. Rewriting a file to suit that reader would take as much code as reading it here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import networkx as nx

from kiterank.inputs.standard.document import Document, Unreadable, refuse_several
from kitestream.formats.numbers import is_number, read_number

MOST_VERTICES = 2_000_000  # A few bytes could declare any number.
VERTEX = re.compile(r'(\d+)(?:\s+(?:"([^"]*)"|([^\s"]\S*)).*)?')
LINK_SECTIONS = "*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix"
OTHER_SECTIONS = "*partition", "*vector", "*permutation", "*cluster", "*hierarchy"  # Of a project file.
Link = tuple[str, str, str]


class Section(NamedTuple):
    line: int
    words: list[str]  # Of its heading, in lower case.
    rows: list[tuple[int, str]]  # Each with the number of its line.


def sections_of_network(text: str) -> list[Section]:
    """Return the sections of the file's one network. That starts with its vertices."""
    sections: list[Section] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("*"):
            sections.append(Section(number, line.lower().replace(":", " :").split(), []))
        elif sections and line and not line.startswith("%"):
            sections[-1].rows.append((number, line))
    network, is_in_network = [], True
    for section in sections:
        if section.words[0] in ("*network", *OTHER_SECTIONS):
            is_in_network = section.words[0] == "*network"
        elif is_in_network:
            network.append(section)
    refuse_several(sum(section.words[0] == "*vertices" for section in network))
    for section in network[1:]:
        if section.words[0] not in LINK_SECTIONS:
            raise Unreadable(f"Pajek's section {section.words[0]} is not read here", section.line)
    return network


def read(document: Document) -> Any:
    vertices, *sections = sections_of_network(document.text)
    sizes = [int(word) for word in vertices.words[1:3] if word.isdecimal()]
    if not sizes or sizes[0] > MOST_VERTICES:
        raise Unreadable(
            f"expected *Vertices and their number, which may be up to {MOST_VERTICES:,}", vertices.line
        )
    sections = [section for section in sections if section.rows]
    # In a network of two modes, a matrix has a row for each vertex of the first, and holds edges.
    first_mode = sizes[1] if len(sizes) > 1 else 0
    are_edges = [
        it.words[0].startswith("*edges") or it.words[0] == "*matrix" and first_mode > 0 for it in sections
    ]
    graph: Any = nx.MultiGraph() if all(are_edges) else nx.MultiDiGraph()
    graph.add_nodes_from(map(str, range(1, sizes[0] + 1)))
    for number, line in vertices.rows:
        found = VERTEX.fullmatch(line)
        if not found or found[1].lstrip("0") not in graph:
            raise Unreadable(f"expected a vertex's number from 1 to {sizes[0]}, and its label", number)
        graph.nodes[found[1].lstrip("0")]["label"] = found[2] or found[3]
    for section, is_undirected in zip(sections, are_edges):
        for source, target, weight in plain_links(section, sizes[0], first_mode):
            attributes = {"weight": weight} if weight else {}
            graph.add_edge(source, target, **attributes)
            if is_undirected and graph.is_directed() and source != target:
                graph.add_edge(target, source, **attributes)
    return graph


def plain_links(section: Section, vertices: int, first_mode: int) -> Iterator[Link]:
    """Yield each link's source, its target and its weight, which may be empty."""

    def vertex(word: str, line: int) -> str:
        if not word.isdecimal() or not 1 <= int(word[:20]) <= vertices:
            raise Unreadable(
                f"expected a vertex's number from 1 to {vertices}, and found {word[:100]!r}", line
            )
        return word.lstrip("0")

    if section.words[0] == "*matrix":
        yield from links_of_matrix(section, first_mode or vertices, vertices - first_mode, first_mode)
        return
    for line, text in section.rows:
        source, *rest = text.split()
        if section.words[0].endswith("list"):
            yield from ((vertex(source, line), vertex(target, line), "") for target in rest)
        else:
            target, weight, *_ = [*rest, "", ""]
            # A word after the ends is the name of a setting for drawing, such as `c` in `1 2 c Blue`.
            is_setting = weight[:1].isalpha() and len(rest) > 2 or weight.startswith("[")
            if weight and not is_setting and not is_number(weight.encode()):
                raise Unreadable(f"the weight {weight[:100]!r} is no number", line)
            yield vertex(source, line), vertex(target, line), "" if is_setting else weight


def links_of_matrix(section: Section, rows: int, columns: int, first_column: int) -> Iterator[Link]:
    values = [word for _, text in section.rows for word in text.split()]
    if len(values) != rows * columns or not all(is_number(value.encode()) for value in values):
        raise Unreadable(f"expected a matrix of {rows} by {columns} numbers", section.line)
    for place, value in enumerate(values):
        if read_number(value.encode()):
            yield str(place // columns + 1), str(first_column + place % columns + 1), value
