"""How the file of --personalize-each is read."""

from pathlib import Path

import pandas as pd
import pytest

from kiterank import InputError
from kiterank.inputs.graph import open_graph
from kiterank.inputs.groups import read_groups
from kiterank.options import GraphOptions
from kiterank.storage.inputs import Input

TREES = "user,tree\nelm,fir\nelm,oak\nfir,oak\nyew,oak\n"
PLACES = "Paris, Texas\tNew York\nNew York\tParis\nParis\tTexas\nParis\tRome, Ohio\n"
GROUPED = {("old", "yew", 1), ("tall", "elm", 2.5), ("tall", "fir", 1)}
ALONE = {("elm", "elm", 1), ("yew", "yew", 1)}


def read(folder, groups, graph=TREES, **options):
    (folder / "graph").write_text(graph)
    if isinstance(groups, str):
        (folder / "groups").write_bytes(groups.encode())
    else:
        groups.to_parquet(folder / "groups")
    with open_graph(
        str(folder / "graph"), GraphOptions(format="edges", **{"header": graph == TREES} | options)
    ) as opened:
        found = read_groups(Input(str(folder / "groups"), "utf-8", str(folder)), opened, "classic")
    rows = (line.split("\t") for line in Path(found.copy.path).read_text().splitlines())
    return {(found.names[int(group)].decode(), page, float(weight)) for page, weight, _, group in rows}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tall\telm\t2.5\nold\tyew\ntall\tfir\t1\n", GROUPED),
        ("tall elm 2.5\nold yew\ntall fir", GROUPED),
        ("tall|elm|2.5\nold|yew|1\ntall|fir|1\n", GROUPED),
        ("\ufeffGroup;Page;Weight\r\ntall;elm;2,5\r\n;;\r\nold;yew;\r\ntall;fir;1\r\n", GROUPED),
        ("My groups\n\ngroup,page,weight\ntall,elm,2.5\n# a note\nold,yew,1\ntall,fir,1\n", GROUPED),
        (',"page","weight","group"\n0,"elm",2.5,"tall"\n1,"yew",1,"old"\n2,"fir",1,"tall"\n', GROUPED),
        ("user,tree,stars\ntall,elm,2.5\nold,yew,1\ntall,fir,1\n", GROUPED),
        ("who,what,how much\ntall,elm,2.5\nold,yew,1\ntall,fir,1\n", GROUPED),
        (pd.DataFrame(sorted(GROUPED), columns=["group", "page", "weight"]), GROUPED),
        ("yew\nelm\n", ALONE),
        ("page\r\n\r\n yew \r\nelm", ALONE),
        ('"User"\n"yew"\n"elm"\n', ALONE),
        ("yew,\nelm,\n", ALONE),
        (pd.DataFrame({"id": ["yew", "elm"]}), ALONE),
    ],
)
def test_files_as_people_save_them(text, expected, tmp_path):
    assert read(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Paris, Texas\n", {("Paris, Texas", "Paris, Texas", 1)}),
        ("New Jersey\nNew Mexico\n", {("New Jersey", "New Jersey", 1), ("New Mexico", "New Mexico", 1)}),
        ("ann\tParis, Texas\n", {("ann", "Paris, Texas", 1)}),
        ('group,page\nann,"Paris, Texas"\n', {("ann", "Paris, Texas", 1)}),
    ],
)
def test_marks_inside_names(text, expected, tmp_path):
    assert read(tmp_path, text, PLACES) == expected


@pytest.mark.parametrize(
    ("text", "graph", "message"),
    [
        ("Texas, Paris\n", PLACES, "groups:1: each line has a comma, and so do some of the graph's names"),
        ("page,weight\nelm,2\n", TREES, "for one ranking give --personalize"),
        ("a\telm\nfir\n", TREES, "groups:2: expected a group, a page and perhaps a weight"),
        ("a\telm\t1\t2\n", TREES, "groups:1: expected a group, a page and perhaps a weight"),
        ("a\telm\nb\telm\na\telm\n", TREES, "groups:3: the page is listed twice in its group"),
        ("a\telm\t1\nb\telm\tmuch\n", TREES, "groups:2: .*much"),
        ("a\telm\t1e20\n", TREES, "in the group 'a', the weights add up to 1e\\+20"),
        ("# nobody\n", TREES, "it lists no page"),
    ],
)
def test_what_stops(text, graph, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, graph)


def test_a_page_of_a_bipartite_graph_needs_its_prefix(tmp_path):
    with pytest.raises(InputError, match="groups:2: .* needs its prefix, as in 'user:yew' or 'tree:yew'"):
        read(tmp_path, "user:elm\nyew\n", header=True, bipartite=True)
