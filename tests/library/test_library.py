"""The library's results, against NetworkX, NumPy, exact fractions and the references."""

import dataclasses
import json
import math
import pickle
import random
import typing

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import kiterank
from kiterank import options
from kiterank.library import keywords
from oracle import exact_ranks
from support import DATA, IMPORTS

LINKS = [("a", "b", 2), ("a", "c", 0.5), ("b", "c", 1), ("c", "a", 3), ("c", "d", 1)]
PAIRS = [link[:2] for link in LINKS]
CONVERGED = {"convention": "probability", "tolerance": 1e-13, "stages": "blocks"}


def once(graph, **more):
    return kiterank.pagerank(graph, iterations=1, **more).ranks


def expected(links, pages="abcd", **more):
    return pytest.approx(exact_ranks(list(pages), [(*link, 1)[:3] for link in links], iterations=1, **more))


def test_a_path_gives_javas_ranks_highest_first_and_the_summary_that_the_command_writes(tmp_path, capfd):
    result = kiterank.pagerank(IMPORTS, summary=tmp_path / "s.json")
    assert kiterank.diff(result, DATA / "imports.ranks").same
    assert list(result.ranks.values()) == sorted(result.ranks.values(), reverse=True)
    assert result.summary == json.loads((tmp_path / "s.json").read_text())
    assert result.to_pandas().iloc[0].tolist() == ["types", pytest.approx(15.3767025792)]
    assert pickle.loads(pickle.dumps(result)).ranks == result.ranks
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("graph", "more", "links"),
    [
        (iter(PAIRS), {}, PAIRS),
        (LINKS, {}, LINKS),
        (LINKS, {"weight": "none", "reverse": True}, [pair[::-1] for pair in PAIRS]),
        ({"a": ["b", "c"], "b": ("c",), "c": {"a", "d"}, "d": []}, {}, PAIRS),
        ({"a": {"b": 2, "c": 0.5}, "b": {"c": 1}, "c": {"a": 3, "d": 1}}, {}, LINKS),
        (np.array(PAIRS), {"format": "edges"}, PAIRS),
        (pd.DataFrame(PAIRS), {}, PAIRS),
        (pd.DataFrame(LINKS), {"source": 0, "target": 1, "weight": 2}, LINKS),
        (pd.DataFrame(LINKS, columns=["From", "To", "Weight"])[["Weight", "To", "From"]], {}, LINKS),
        (pl.DataFrame(LINKS, ["x", "y", "n"], orient="row"), {"weight": "n"}, LINKS),
        (pd.DataFrame({"src": list("abd"), "dst": ["b", "c", None]}), {}, [("a", "b"), ("b", "c")]),
        (pl.DataFrame({"src": list("abd"), "dst": ["b", "c", None]}), {}, [("a", "b"), ("b", "c")]),
        (
            pd.DataFrame({"Source": ["a", "c"], "Target": ["b", "d"], "Type": ["Undirected", "Directed"]}),
            {},
            [("a", "b"), ("b", "a"), ("c", "d")],
        ),
    ],
)
def test_every_kind_of_graph(graph, more, links):
    assert once(graph, **more) == expected(links)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_graphs_with_isolated_nodes_loops_and_weights(kind):
    chance, graph = random.Random(1), kind()
    graph.add_nodes_from([(0, 0), "alone", 2.5])
    for _ in range(40):
        graph.add_edge(
            chance.randrange(12), chance.randrange(12), **chance.choice([{}, {"weight": chance.random()}])
        )
    seeds = {0: 1, (0, 0): 3} if kind is nx.DiGraph else None
    theirs = nx.pagerank(graph, personalization=seeds, tol=1e-14, max_iter=1000)
    assert kiterank.pagerank(graph, personalize=seeds, **CONVERGED).ranks == pytest.approx(theirs, abs=1e-11)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [np.asarray, scipy.sparse.csr_array, scipy.sparse.coo_matrix])
def test_an_array_is_an_adjacency_matrix_whose_pages_count_from_0(kind):
    matrix = np.array([[0, 2, 1, 0], [0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]])
    assert once(kind(matrix)) == expected([(0, 1, 2), (0, 2, 1), (1, 2, 1), (2, 0, 1)], range(4))


@pytest.mark.parametrize("stages", ["lines", "blocks"])
def test_names_come_back_as_the_objects_that_went_in(stages):
    pages = [
        "source",
        "target",
        1,
        "1",
        "1'",
        (1, "a"),
        "",
        " x",
        "x",
        "a\tb",
        "a\nb",
        "# c",
        "%",
        '"q"',
        "a,b",
    ]
    pages += ["\ufeffz", "z", "\udc80", "\0", b"raw", frozenset([2]), "nan", "None", -0.5, "北京"]
    links = list(zip(pages, pages[1:]))
    ranks = once(links, stages=stages, personalize={"# c": 2, 1: 1, "source": 1})
    assert ranks == expected(links, pages, personal={"# c": 2, 1: 1, "source": 1})
    assert {id(page) for page in ranks} == {id(page) for page in pages}


@pytest.mark.slow
@pytest.mark.parametrize(
    "more",
    [
        {"stages": "lines"},
        {"stages": "blocks", "convention": "probability"},
        {"stages": "blocks", "convention": "neo4j", "personalize": ["a"]},
        {"stages": "blocks", "reducers": 2, "convention": "probability"},
    ],
)
def test_the_changes_are_those_of_exact_fractions_and_the_bound_holds(more):
    result = kiterank.pagerank(LINKS, iterations=3, damping=0.5, **more)
    same = {
        "convention": more.get("convention", "classic"),
        "personal": {"a": 1} if "personalize" in more else None,
    }
    ranks = [
        exact_ranks("abcd", LINKS, damping="0.5", iterations=count, **same) for count in (0, 1, 2, 3, 60)
    ]

    def distance(one, other):
        return sum(abs(one[page] - other[page]) for page in one)

    assert result.summary["changes"] == pytest.approx(list(map(distance, ranks[:3], ranks[1:4])))
    assert distance(ranks[3], ranks[4]) <= result.summary["error_bound"] == result.summary["changes"][-1]


def test_a_result_that_went_to_a_file_is_read_from_there(tmp_path):
    result = kiterank.pagerank([(1, 2), (2, 3)], iterations=1, output=tmp_path / "r", output_format="nodes")
    assert (tmp_path / "r").read_text() == "1: 0.1500000000\n2: 1.0000000000\n3: 1.0000000000\n"
    assert list(result.ranks.items()) == [(2, 1.0), (3, 1.0), (1, 0.15)]
    product = kiterank.square([[1, 2], [3, 4]], output=tmp_path / "m", output_format="cells")
    assert product.to_numpy().tolist() == [[7, 10], [15, 22]]


@pytest.mark.slow
@pytest.mark.parametrize("stages", ["lines", "blocks"])
def test_products_are_numpys(stages):
    chance = np.random.default_rng(1)
    a, b = chance.integers(-3, 3, (4, 6)), scipy.sparse.random_array((6, 3), density=0.4, random_state=1)
    product = kiterank.multiply(a, b, stages=stages)
    assert product.to_numpy() == pytest.approx(a @ b) and product.to_scipy().toarray() == pytest.approx(a @ b)
    square = kiterank.square(pd.DataFrame(a[:, :4] > 0), stages=stages).to_numpy()
    assert square.dtype == np.int64 and (square == (a[:, :4] > 0).astype(int) @ (a[:, :4] > 0)).all()


@pytest.mark.slow
def test_long_integers_zeros_and_earlier_products():
    fourth = kiterank.square(kiterank.square([[10**20, 1], [0, -1]]))
    assert fourth.to_numpy().tolist() == np.linalg.matrix_power(np.array([[10**20, 1], [0, -1]]), 4).tolist()
    with pytest.raises(kiterank.InputError, match="too long for SciPy"):
        fourth.to_scipy()
    zeros = kiterank.square(np.array([[0, 1.0], [0, 0]])).to_scipy()
    assert (zeros.shape, zeros.nnz, zeros.dtype) == ((2, 2), 0, float)
    assert kiterank.diff(kiterank.square(DATA / "kite.txt"), DATA / "kite.square.cells").same


def test_diff_takes_objects():
    assert kiterank.diff({1: 0.25, (2, 3): 0.75}, pd.Series({1: 0.25, "(2, 3)": 0.75 + 1e-16})).same
    verdict = kiterank.diff({"a": 4 / 3, "b": 2 / 3}, {"a": 2 / 3, "b": 1 / 3})
    assert not verdict.same and not verdict and "a constant factor of 2" in str(verdict)
    assert not kiterank.diff({"a": math.nan}, {"a": 1.0}).same
    assert (
        kiterank.diff(np.array([[1, 2], [3, 4]]), [[1, 3], [2, 4]]).findings[0].cause == "a transposed matrix"
    )


@pytest.mark.parametrize(
    ("graph", "more", "file", "line", "cause"),
    [
        ([("a", "b"), "cd"], {}, "the graph", 2, "expected (source, target)"),
        ([("a", "b", 1), ("b", "c", -1)], {}, "the graph", 2, "is negative"),
        ([("a", "b", 1), ("b", "c", math.nan)], {}, "the graph", 2, "'nan' is not a number"),
        ([("a", "b"), (None, "c")], {}, "the graph", 2, "the source is missing"),
        ([], {}, "the graph", 0, "no pages"),
        (np.ones((5, 2)), {}, "the graph", 0, 'give format="edges"'),
        (pd.DataFrame(LINKS), {}, "the graph", 0, "Give --source and --target"),
        (PAIRS, {"personalize": ["a", "z"]}, "the personalization", 2, "no page 'z'"),
        (PAIRS, {"damping": 1.5}, "", 0, "--damping 1.5: expected a number from 0 to 1"),
        ("no such file", {}, "no such file", 0, "no such file or folder"),
        (PAIRS, {"work": f"{IMPORTS}/below"}, f"{IMPORTS}/below", 0, "Not a directory"),
    ],
)
def test_an_errors_file_and_line_are_fields(graph, more, file, line, cause):
    with pytest.raises(kiterank.InputError) as raised:
        once(graph, **more)
    error = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(error, kiterank.KiterankError) and cause in error.cause
    assert (error.file, error.line) == (file, line)


@pytest.mark.slow
def test_also_from_a_later_split(tmp_path):
    (tmp_path / "g@1+2: x").write_text("a b\na c\n" * 20000 + "a b c\n")
    with pytest.raises(kiterank.InputError) as raised:
        once(tmp_path / "g@1+2: x", mappers=3)
    assert (raised.value.file, raised.value.line, raised.value.start) == (
        str(tmp_path / "g@1+2: x"),
        40001,
        0,
    )


@pytest.mark.parametrize(
    "matrix", [[[1, None], [0, 1]], [[1, 2], [3]], [1, 2], np.array([[1j]]), [[math.inf]]]
)
def test_what_is_no_matrix_of_numbers_is_refused(matrix):
    with pytest.raises(kiterank.InputError, match="the matrix"):
        kiterank.square(matrix)


@pytest.mark.parametrize("job", ["PageRank", "Product", "Square", "Diff"])
def test_the_keywords_are_the_commands_options(job):
    names = {field.name for field in dataclasses.fields(getattr(options, f"{job}Options"))}
    assert set(typing.get_type_hints(getattr(keywords, f"{job}Keywords"))) == names | {"progress"}


@pytest.mark.cluster
@pytest.mark.parametrize("engine", ["hadoop", "spark"])
def test_objects_on_the_other_engines(engine, in_hadoop, capfd):
    graph = nx.karate_club_graph()
    result = kiterank.pagerank(graph, engine=engine, **CONVERGED)
    assert result.ranks == pytest.approx(nx.pagerank(graph, tol=1e-14, max_iter=1000), abs=1e-11)
    assert result.summary["settings"]["engine"] == engine and capfd.readouterr() == ("", "")


@pytest.mark.parametrize("value", [math.nan, -math.inf, "x", None, 1j])
def test_a_matrix_names_the_place_of_what_is_no_number(value):
    with pytest.raises(kiterank.InputError, match=r"the right matrix: \[1, 0\] holds .* no finite number"):
        kiterank.multiply([[1, 2]], [[10**400], [value]])
