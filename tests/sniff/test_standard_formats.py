"""GraphML, GEXF, GML, Pajek, DOT and node-link JSON: as NetworkX and igraph write them, and as people do."""

import gzip
import json
import random
import re
import subprocess
import sys
from collections import Counter

import igraph
import networkx as nx
import pytest

from graph_files import assert_ranks, both_kinds_of_stage, write
from kiterank import InputError, extras, pagerank, square
from kiterank.inputs import standard
from kiterank.inputs.graph import open_graph
from kiterank.inputs.graph_arrays import each_link
from kiterank.options import GraphOptions
from support import ROOT, kiterank

NAMES = ["elm", "Old Oak", "7", "007", "é北京", "x,y", "a&b", "O'Neil", "graph", "100%", "a<b"]


def graph_in(path, **options):
    """The links with their weights, as often as they occur, and all pages."""
    with open_graph(str(path), GraphOptions(**options)) as graph:
        found = [(page.decode(), link and link.decode(), weight) for page, link, weight in each_link(graph)]
    return Counter(link for link in found if link[1]), {name for link in found for name in link[:2] if name}


def meaning(text):
    """`a>b*2|b-c|d` is a link of weight 2, an undirected edge, and a page alone."""
    links, pages = Counter(), set()
    for item in text.split("|"):
        ends, _, weight = item.partition("*")
        pages.update(names := re.split("[>-]", ends))
        for source, target in {tuple(names), tuple(names[:: -1 if "-" in ends else 1])} if names[1:] else ():
            links[source, target, float(weight or 1)] += 1
    return links, pages


def random_edges(seed):
    """With repeats and self-links. The last name has no edge."""
    chance = random.Random(seed)
    return [
        (*chance.choices(NAMES[:-1], k=2), chance.choice([1, 2, 0.25, 1.5e-7, 1e-5, 1e22])) for _ in range(25)
    ]


def as_links(edges, is_directed):
    back = (
        []
        if is_directed
        else [(target, source, weight) for source, target, weight in edges if source != target]
    )
    return edges + back


def write_node_link(graph, path):
    path.write_text(json.dumps(nx.node_link_data(graph)))


def write_with_igraph(format):
    def write_it(graph, path):
        edges = list(graph.edges(data="weight"))
        made = igraph.Graph(directed=graph.is_directed())
        made.add_vertices(list(graph))
        made.add_edges([edge[:2] for edge in edges], {"weight": [edge[2] for edge in edges]})
        made.write(str(path), format)

    return write_it


WRITERS = {
    "NetworkX GraphML": nx.write_graphml,
    "NetworkX GEXF": nx.write_gexf,
    "NetworkX GML": nx.write_gml,
    "NetworkX Pajek": nx.write_pajek,
    "NetworkX DOT": nx.nx_pydot.write_dot,
    "NetworkX JSON": write_node_link,
    **{f"igraph {format}": write_with_igraph(format) for format in ("graphml", "gml", "pajek", "dot")},
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_directed", [True, False], ids=["directed", "undirected"])
@pytest.mark.parametrize("writer", WRITERS)
def test_what_networkx_and_igraph_write_is_the_graph_of_the_edge_list(writer, is_directed, tmp_path):
    for seed in range(3):
        edges, graph = random_edges(seed), nx.MultiDiGraph() if is_directed else nx.MultiGraph()
        graph.add_nodes_from(NAMES)
        graph.add_weighted_edges_from(edges)
        WRITERS[writer](graph, tmp_path / "graph")
        assert graph_in(tmp_path / "graph") == (Counter(as_links(edges, is_directed)), set(NAMES))
    assert_ranks(pagerank(tmp_path / "graph"), as_links(edges, is_directed), NAMES)


def graphml(body, keys="", default="directed"):
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


def gexf(body, settings=""):
    return f'<?xml version="1.0"?>\n<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph {settings}>{body}</graph></gexf>'


def node_link(nodes, links, **more):
    links = [dict(zip(("source", "target", "value"), link)) for link in links]
    return json.dumps({"directed": True, "nodes": nodes, "links": links, **more}, indent=1)


AB = '<edge source="a" target="b"/>'
WEIGHT_KEY = '<key id="w" for="edge" attr.name="Weight" attr.type="int"><default>3</default></key>'
WEIGHTED = '<edge source="a" target="b"><data key="w">{}</data></edge>'
READ = {
    "GraphML of mixed directions": (graphml(AB + '<edge source="b" target="c" directed="false"><data key="w">2</data></edge>', WEIGHT_KEY), {}, "a>b*3|b-c*2"),
    "GraphML with one id for two edges": (graphml(2 * '<edge id="e" source="a" target="b"/>'), {}, "a>b|a>b"),
    "nested GraphML": (graphml(f'<node id="g"><graph edgedefault="undirected"><node id="c"/>{AB}</graph></node><edge source="g" target="a"/>'), {}, "a-b|g>a|c"),
    "GraphML without a namespace": (f"\ufeff\n<!-- note -->\n<graphml><graph>{AB}</graph></graphml>", {}, "a-b"),
    "GraphML in Latin-1": (('<?xml version="1.0" encoding="ISO-8859-1"?>' + graphml('<node id="é"/>')).encode("latin-1"), {}, "é"),
    "GraphML in UTF-16": (('<?xml version="1.0" encoding="UTF-16"?>' + graphml('<node id="é"/>')).encode("utf-16"), {"encoding": "utf-16"}, "é"),
    "a weight of another type": (graphml(WEIGHTED.format(" 0.5 "), WEIGHT_KEY), {}, "a>b*0.5"),
    "weights left out": (graphml(WEIGHTED.format(-1), WEIGHT_KEY), {"weight": "none", "reverse": True}, "b>a"),
    "yEd's labels": (graphml('<node id="n0"><data key="d"><y:ShapeNode xmlns:y="http://www.yworks.com/xml/graphml"><y:NodeLabel>Old\n Oak</y:NodeLabel></y:ShapeNode></data></node>', '<key id="d" for="node" yfiles.type="nodegraphics"/>'), {}, "Old Oak"),
    "GEXF of mixed directions": (gexf('<nodes><node id="1" label="a"><nodes><node id="3" label="c"/></nodes></node><node id="2" label="b"/></nodes><edges><edge id="0" source="1" target="2" weight="2"/><edge id="0" source="2" target="3" type="mutual"/></edges>', 'defaultedgetype="directed"'), {}, "a>b*2|b-c"),
    "GEXF's own attribute": (gexf('<attributes class="edge"><attribute id="0" title="calls" type="liststring"/></attributes><edges><edge source="a" target="b" weight="9"><attvalues><attvalue for="0" value="4"/></attvalues></edge></edges>'), {"weight": "Calls"}, "a-b*4"),
    "GML with a repeated edge": ('Creator "x"\r\nVersion 1\r\ngraph\r\n[\r\n directed 1 node [ id 0 label "é graph [" ] node [ id 1 label "b" size NaN ]\r\n' + 2 * " edge [ source 0 target 1 value 5 ]" + "]", {}, "é graph [>b|é graph [>b"),
    "GML whose labels repeat": ('graph [ node [ id 4 label "a" ] node [ id 5 label "a" ] edge [ source 4 target 5 value 5 ] ]', {"weight": "value"}, "4-5*5"),
    "Pajek's arcs and edges": ('% note\n*Vertices 4\n1 "a"\n2 b 0.1 0.2\n3 "c\'s"\n4 "d"\n*Arcs :1 "likes"\n1 2 2 c Blue\n\n*Edges\n2 3 c Red\n3 3\n*Arcs\n1 2\n', {}, "a>b*2|a>b|b-c's|c's-c's|d"),
    "Pajek's lists": ("*vertices 4\n*arcslist\n1 2 3\n4\n*edgeslist\n2 3 4\n", {}, "1>2|1>3|2-3|2-4"),
    "Pajek's labels that repeat": ('*Vertices 3\n1 "a"\n2 "a"\n3 "b"\n*Arcs\n*Edges\n1 3\n', {}, "1-3|2"),
    "Pajek's matrix": ("*Network n\n*Vertices 2\n*Matrix\n0 0.5\n0 0\n*Partition p\n*Vertices 2\n1\n1\n", {}, "1>2*0.5"),
    "Pajek's matrix of two modes": ("*Vertices 3 1\n*Matrix\n0 2\n", {}, "1-3*2|2"),
    "DOT's subgraphs and chains": ('/* a "note */ digraph "my graph"\n{ rankdir=LR; subgraph cluster_a { a -> b:n -> "c":p:s [weight=2; color=red] } {d e} -> {"a"} ; f }', {}, "a>b*2|b>c*2|d>a|e>a|f"),
    "DOT's defaults": ('graph { node [shape=box]; a -- b; { edge [weight=3]; b -- c } c -- "node"; edge [weight=4] a -- c }', {}, "a-b|b-c*3|c-node|a-c*4"),
    "DOT's exponents": ("digraph { a -> b [weight=1e3]; a -> c [weight = 25E-2] }", {}, "a>b*1000|a>c*0.25"),
    "strict DOT": ('strict graph { a -- b; b -- a [weight=2]; "say \\"x\\": y" }', {}, 'a-b*2|say "x": y'),
    "DOT's labels": ('digraph { n0 [label="Old\\nOak"]; n1 [label=elm]; n0 -> n1 }', {}, "Old Oak>elm"),
    "DOT's markup": ('digraph { n0 [label="<p> a|b"]; n1 [label=<<b>x</b>>]; n0:p -> n1 }', {}, "n0>n1"),
    "D3's places": (node_link([{"name": "a"}, {"name": "b"}, {"name": "c"}], [(0, 1, 5)]), {"weight": "value"}, "a>b*5|c"),
    "D3's names": (node_link([{"name": "a"}, {"name": "b"}], [("b", "a"), ("b", "a")], multigraph=False), {}, "b>a|b>a"),
    "numbers that are ids": (node_link([{"id": 1}, {"id": 0}], [(0, 1)]), {}, "0>1"),
    "NetworkX 1's places": (node_link([{"id": 1}, {"id": 0}], [(0, 1)], graph=[]), {}, "1>0"),
    "JSON without a direction": (node_link([{"id": "a"}, {"id": "b"}], [("a", "b")], directed=None), {"undirected": True}, "a-b"),
    "JSON with other keys": ('{"nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"from": "a", "to": "b"}]}', {"source": "from", "target": "to"}, "a>b"),
}  # fmt: skip


@pytest.mark.parametrize("name", READ)
def test_read_as_the_file_says(name, tmp_path):
    text, options, expected = READ[name]
    assert graph_in(write(tmp_path, {"graph": text}), **options) == meaning(expected)


REFUSED = {
    "an entity": ('<!DOCTYPE graphml [\n<!ENTITY x SYSTEM "secret.txt">]>' + graphml('<node id="a"><data key="label">&x;</data></node>'), {}, "graph:2: XML that declares entities"),
    "XML cut short": (graphml(AB)[:-5], {}, "graph:1: the XML is broken or cut short"),
    "two graphs": (graphml(AB + "</graph><graph>"), {}, "the file has 2 graphs"),
    "a hyperedge": (graphml("<hyperedge/>"), {}, "hyperedges"),
    "an edge without an end": (graphml('<edge source="a"/>'), {}, "no source, or no target"),
    "no nodes": (graphml(""), {}, "it has no pages"),
    "a negative weight": (graphml(WEIGHTED.format(-1), WEIGHT_KEY), {}, "the edge from 'a' to 'b': the weight -1 is negative"),
    "a weight that is no number": (graphml(WEIGHTED.format("much"), WEIGHT_KEY), {}, "the edge from 'a' to 'b': .*much"),
    "an unknown attribute": (graphml(AB, WEIGHT_KEY), {"weight": "cost"}, "--weight cost: no edge has that attribute; they have Weight"),
    "an option for tables": (graphml(AB), {"bipartite": True}, "GraphML has nodes and edges"),
    "a weight that changes": (gexf('<edges><edge source="a" target="b"><attvalues><attvalue for="weight" value="1" end="2"/><attvalue for="weight" value="3" start="2"/></attvalues></edge></edges>'), {}, "1 then 3"),
    "GML with an unknown node": ("graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", {}, "not GML that NetworkX can read .*undefined target 1"),
    "GML in another encoding": ('graph [\n node [ id 0 label "é" ] ]'.encode("cp1252"), {}, "graph:2: not UTF-8"),
    "an unknown vertex": ("*Vertices 2\n*Arcs\n1 2\n1 3\n", {}, "graph:4: expected a vertex's number from 1 to 2"),
    "half an arc": ("*Vertices 2\n*Arcs\n1\n", {}, "graph:3: expected a vertex's number"),
    "a weight in words": ("*Vertices 2\n*Arcs\n1 2 many\n", {}, "graph:3: the weight 'many' is no number"),
    "a matrix cut short": ("*Vertices 2\n*Matrix\n0 1\n", {}, "graph:2: expected a matrix of 2 by 2"),
    "two networks": (2 * "*Network n\n*Vertices 1\n", {}, "the file has 2 graphs"),
    "Pajek's events": ("*Vertices 2\n*Events\nTI 1\n", {}, "graph:2: Pajek's section .events"),
    "too many vertices": ("*Vertices 9000000000\n", {}, "up to 2,000,000"),
    "DOT cut short": ("digraph {\n a -> b\n", {}, "not DOT that pydot can read"),
    "text after DOT": ("digraph { a -> b }\nc -> d\n", {}, "graph:2: this is not DOT"),
    "edges inside an end": ("digraph { a -> { b -> c } -> d }", {}, "an edge ends in a subgraph"),
    "deep DOT": ("digraph " + "{" * 30 + "a" + "}" * 30, {}, "deeper than the limit"),
    "JSON without a direction": (node_link([{"id": "a"}], [("a", "a")], directed=None), {}, "give --undirected if .* or --source source --target target"),
    "JSON with an unknown node": (node_link([{"id": "1"}, {"id": "2"}], [("1", "3")]), {}, "a link names '3', which is no node"),
    "JSON cut short": (node_link([{"id": "a"}], [])[:-9], {}, "the JSON is broken or cut short"),
    "Cytoscape's JSON": ('{"elements": {"nodes": [{"data": {"id": "a"}}]}}', {}, "expected one object with the lists"),
}  # fmt: skip


@pytest.mark.parametrize("name", REFUSED)
def test_refused_by_name(name, tmp_path, capfd):
    text, options, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        graph_in(write(tmp_path, {"graph": text}), **options)
    assert not capfd.readouterr().out


def test_an_external_document_type_is_not_opened(tmp_path):
    (tmp_path / "types.dtd").write_text('<!ENTITY x "leaked">')
    text = f'<!DOCTYPE graphml SYSTEM "{tmp_path}/types.dtd">' + graphml(
        '<node id="a"><data key="label">&x;</data></node>'
    )
    with pytest.raises(InputError, match="undefined entity"):
        graph_in(write(tmp_path, {"graph": text}))


@both_kinds_of_stage
def test_packed_piped_and_kept(stages, tmp_path):
    text = "*Vertices 3\n1 a\n2 b\n3 c\n*Arcs\n1 2\n"
    path = write(tmp_path, {"graph.net.gz": gzip.compress(text.encode())})
    words = "--stages", stages, "--iterations", 1, "--work", tmp_path / "work"
    piped = kiterank("pagerank", "-", *words, input=text)
    assert piped.stdout == "(b,1.0000000000)\n(a,0.1500000000)\n(c,0.1500000000)\n"
    assert "as Pajek, names from 'label', directed: a -> b" in piped.stderr
    assert kiterank("pagerank", path, *words).stdout == piped.stdout


def test_a_product_keeps_integers_and_their_signs(tmp_path):
    path = write(tmp_path, {"graph": f"digraph {{ a -> b [weight=-2]; b -> c [weight={10**20}] }}"})
    assert square(path).triples() == [("a", "c", -2 * 10**20)]


def test_the_limit_counts_unpacked_bytes_and_several_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(standard.READERS, "Pajek", standard.Reader("pajek", most_megabytes=1))
    packed = gzip.compress(b"*Vertices 2\n*Arcs\n" + b"1 2\n" * 300_000)
    with pytest.raises(InputError, match="the limit is 1 MB"):
        graph_in(write(tmp_path, {"graph.gz": packed}))
    with pytest.raises(InputError, match="give only one"):
        graph_in(write(tmp_path, {"t/a": graphml(AB), "t/b": graphml(AB)}))


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(
        InputError, match=r"this is GraphML, for which networkx is not installed.*\[formats\]"
    ):
        graph_in(write(tmp_path, {"graph": graphml(AB)}))


def test_a_mapper_by_hand_says_that_it_cannot():
    script = ROOT / "streaming/pagerank_build_mapper.py"
    done = subprocess.run([sys.executable, script], input=graphml(AB), text=True, capture_output=True)
    assert done.returncode == 2 and not done.stdout and "this looks like GraphML" in done.stderr
