"""Formats that describe their graph themselves. NetworkX reads them whole, on the Master.

Each module here has a function `read` that returns a multigraph of NetworkX. It first rewrites, or refuses, whatever
NetworkX's reader would misread. Nodes are the file's ids, and all attributes are as the file has them.
"""

from __future__ import annotations

import gc
from importlib import import_module
from typing import Any, NamedTuple

from kiterank import progress
from kiterank.extras import require
from kiterank.inputs.standard.attributes import node_names, take_weights
from kiterank.inputs.standard.document import Document, Unreadable
from kiterank.objects.labels import Labels
from kiterank.objects.links import graph_lines, links_of_networkx
from kiterank.objects.pages import Pages
from kiterank.options import ReadingOptions
from kiterank.storage.inputs import UTF8_ENCODINGS, Input
from kitestream.mapreduce import InputError


class Reader(NamedTuple):
    module: str
    most_megabytes: int = 256  # NetworkX needs about thirty times as much memory.
    needs: tuple[str, ...] = ("networkx",)
    has_named_ends: bool = False  # If so, --source and --target may choose the keys that hold a link's ends.


READERS = {
    "GraphML": Reader("graphml"),
    "GEXF": Reader("gexf"),
    "GML": Reader("gml"),
    "Pajek": Reader("pajek", most_megabytes=64),  # It has four times as many links in a megabyte.
    # pydot takes seconds for each 100 KB.
    "DOT": Reader("dot", most_megabytes=8, needs=("networkx", "pydot")),
    "node-link JSON": Reader("node_link", has_named_ends=True),
}
WEIGHT = "kiterank weight"  # The attribute in which each edge's weight is put, as a number.


def convert(source: Input, format: str, options: ReadingOptions) -> None:
    """Read the input's graph, and replace the input's contents with plain lines that list that graph."""
    was_collecting = gc.isenabled()
    gc.disable()  # Searching millions of new objects for garbage would take as long as making them.
    try:
        replace_with_lines(source, format, options)
    finally:
        if was_collecting:
            gc.enable()


def replace_with_lines(source: Input, format: str, options: ReadingOptions) -> None:
    try:
        graph = read_graph(source, format, options)
        weights = take_weights(graph, WEIGHT, source.choices)
    except Unreadable as error:
        raise InputError(error.cause, source.head_file, error.line) from None
    if not graph:
        raise InputError("the input is empty: it has no pages", source.head_file)
    links = links_of_networkx(graph, WEIGHT, source.name)
    names, naming = node_names(graph, links.pages.to_list())
    lines = graph_lines(links._replace(pages=Pages(names)), options, Labels())
    assert lines.layout
    layout = lines.layout.with_columns(matrix_values=source.choices.matrix_values)
    source.replace_contents(lines._replace(layout=layout), ", ".join(filter(None, [format, naming, weights])))


def read_graph(source: Input, format: str, options: ReadingOptions) -> Any:
    reader, choices = READERS[format], source.choices
    if len(source.files) > 1:
        raise Unreadable(f"this is {format}, and a graph in that is one file; give only one")
    chooses_ends = (choices.source or choices.target) and not reader.has_named_ends
    if chooses_ends or choices.where or choices.bipartite or choices.skip or choices.separator:
        options_for_tables = "--source, --target, --where, --bipartite, --skip and --separator"
        raise Unreadable(
            f"{format} has nodes and edges, not lines and columns; leave out {options_for_tables}"
        )
    try:
        require("formats", *reader.needs)
    except InputError as error:
        raise Unreadable(f"this is {format}, for which {error.cause}") from None
    with source.open(source.files[0]) as stream:
        contents = stream.read((reader.most_megabytes << 20) + 1)
    if len(contents) > reader.most_megabytes << 20:
        cause = f"{format} is read whole on this machine, and the limit is {reader.most_megabytes} MB"
        raise Unreadable(f"{cause}; save the graph as an edge list or as Parquet, which may be of any size")
    source.check_unchanged()
    progress.show(f"reading {source.name} as {format}")
    document = Document(contents, options.encoding not in UTF8_ENCODINGS, choices, options.undirected)

    from networkx import NetworkXError

    try:
        return import_module(f"{__name__}.{reader.module}").read(document)
    # NetworkX's readers check little, and so fail in many ways on a file that breaks its format's rules.
    except (NetworkXError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise Unreadable(f"this is not {format} that NetworkX can read ({str(error)[:200]})") from None
