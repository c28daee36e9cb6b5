"""GML. NetworkX alone takes only ASCII, misreads some exponents, and refuses repeated edges."""

from __future__ import annotations

import re
from typing import Any

import networkx as nx

from kiterank.inputs.standard.document import Document

# Strings and comments come first, so that nothing inside them is changed.
TO_REWRITE = re.compile(
    r'"[^"]*"|#.*|(?P<graph>\bgraph\s*\[)|(?P<not_finite>\b(?:NaN|Inf)\b)|(?P<mantissa>(?<![\w.])\d+(?=[eE][-+]?\d))'
)


def rewritten(found: re.Match[str]) -> str:
    if found["graph"]:
        return f"{found[0]} multigraph 1 "
    if found["not_finite"]:  # As igraph spells them.
        return found[0].upper()
    if found["mantissa"]:  # Without a point, NetworkX would read 1e-05 as 1.
        return f"{found[0]}.0"
    return found[0].replace("\n", " ")


def read(document: Document) -> Any:
    text = TO_REWRITE.sub(rewritten, document.text).encode("ascii", "xmlcharrefreplace").decode()
    graph = nx.parse_gml(text, label="id")
    graph.graph.clear()
    return graph
