"""Objects are computed in the calling process, and give what a job gives."""

import pickle
import random
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from importlib.metadata import version

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.sparse

import kiterank
from kiterank import InputError, explain, multiply, pagerank, square
from kiterank.engines.warm import client
from oracle import exact_ranks

PAIRS = [("a", "b"), ("a", "c"), ("b", "a"), ("c", "a"), ("c", "d")]
COLUMNS = {"src": [source for source, _ in PAIRS], "dst": [target for _, target in PAIRS]}


@pytest.fixture
def no_job(monkeypatch):
    """Fails a test that starts a process or makes a temporary file."""
    for module, name in (subprocess, "Popen"), (tempfile, "mkdtemp"), (client.WarmProcess, "request"):
        monkeypatch.setattr(module, name, lambda *_, name=name, **__: pytest.fail(f"{name} was called"))


def random_links(chance):
    pages = chance.choice([range(12), range(-(2**62), 2**62, 2**59), [f"page {n}é" for n in range(12)]])
    weights = chance.choice([None, [1], [1.0] * 30 + [0.0, 0.3, 2.0], [0, 1, 2], [0.1, 0.7, 1e-9, 3.0]])
    links = [(chance.choice(pages), chance.choice(pages)) for _ in range(30)]
    return links if weights is None else [(*link, chance.choice(weights)) for link in links]


def columns_of(links):
    return dict(zip(["source", "target", "weight"], map(list, zip(*links))))


def as_networkx(links, kind):
    graph = kind()
    graph.add_edges_from((*link[:2], {"weight": link[2]} if link[2:] else {}) for link in links)
    return graph


KINDS = {
    "tuples": list,
    "pandas": lambda links: pd.DataFrame(columns_of(links)),
    "pandas, with objects": lambda links: pd.DataFrame(columns_of(links), dtype=object),
    "pandas, with categories": lambda links: pd.DataFrame(columns_of(links)).astype({"target": "category"}),
    "Polars": lambda links: pl.DataFrame(columns_of(links)),
    "a LazyFrame": lambda links: pl.LazyFrame(columns_of(links)),
    "Arrow": lambda links: pa.concat_tables([pa.table(columns_of(links[:9])), pa.table(columns_of(links[9:]))]),
    "an Arrow stream": lambda links: pa.table(columns_of(links)).to_reader(max_chunksize=7),
    "NetworkX": lambda links: as_networkx(links, nx.MultiDiGraph),
    "igraph": lambda links: igraph.Graph.TupleList(links, directed=True, weights=len(links[0]) == 3),
}  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_object_gives_the_ranks_of_exact_fractions(kind, no_job):
    for seed in range(20):
        links = random_links(random.Random(seed))
        pages = list(dict.fromkeys(page for link in links for page in link[:2]))
        expected = exact_ranks(pages, [(*link, 1)[:3] for link in links], iterations=3)
        result = pagerank(KINDS[kind](links), iterations=3)
        assert result.ranks == pytest.approx(expected, rel=1e-12)
        assert list(map(tuple, result.to_pandas().astype(object).values)) == list(result.ranks.items())


def random_options(chance, pages):
    choices = {
        "convention": ["probability", "neo4j"],
        "damping": [0.5],
        "dead_ends": ["drop", "spread"],
        "tolerance": [1e-4],
        "undirected": [True],
        "reverse": [True],
        "merge_duplicates": [True],
        "drop_self_links": [True],
        "weight": [None],
        "top": [4],
        "personalize": [pages[:2], {pages[0]: 0.3, pages[1]: 2}],
        "start": ["1/N", 2, 1000, {pages[0]: 0.5, "gone": 1}],
    }
    return {name: chance.choice(values) for name, values in choices.items() if chance.random() < 0.3}


def figures(summary):
    left_out = "settings", "steps", "stages", "input"
    return {key: value for key, value in summary.items() if key not in left_out}, list(summary)


@pytest.mark.parametrize("seed", range(40))
def test_a_job_gives_the_same_bits_in_the_same_order_and_the_same_figures(seed):
    chance = random.Random(seed)
    links = random_links(chance)
    make = chance.choice([*KINDS.values(), lambda links: as_networkx(links, nx.Graph)])
    options = random_options(chance, list(dict.fromkeys(link[0] for link in links)))
    here, job = pagerank(make(links), **options), pagerank(make(links), stages="blocks", **options)
    assert not here.summary["steps"] and job.summary["steps"]
    assert list(here.ranks.items()) == list(job.ranks.items())
    assert figures(here.summary) == figures(job.summary)
    assert here.summary["input"]["read_as"] == job.summary["input"]["read_as"]
    if seed % 4 == 0:
        page = links[0][1]
        assert explain(make(links), page, **options) == explain(make(links), page, engine="local", **options)


def test_a_graph_of_several_stripes_has_a_jobs_bits_in_any_thread():
    dice = np.random.default_rng(1)
    ends = (70_000 * dice.random((2, 150_000)) ** 3).astype(int)
    matrix = scipy.sparse.coo_array((dice.random(150_000), ends), (70_000, 70_000)).tocsr()
    expected = pagerank(matrix, engine="local").to_pandas()
    with ThreadPoolExecutor(3) as pool:
        assert all(
            frame.equals(expected) for frame in pool.map(lambda _: pagerank(matrix).to_pandas(), range(3))
        )


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        ([("a", "b", 1), ("b", "c", -1)], {}, "the graph:2: the weight -1 is negative"),
        ([("a", "b", 1), ("b", "c", 10**400)], {}, "the graph:2: a weight must be"),
        ([("a", "b", 1.5), ("b", "c", 10**400)], {}, "the graph:2: a weight must be"),
        (pd.DataFrame(COLUMNS | {"weight": [1, 1, None, 1, 1]}), {}, "the graph:3: 'nan' is not a number"),
        (pl.DataFrame({"src": ["a", None], "dst": ["b", "a"]}), {}, "the graph:2: the source is missing"),
        ([], {}, "is empty"),
        (pa.table({"src": ["a"], "dst": ["b"]}).slice(0, 0), {}, "is empty"),
        (PAIRS, {"personalize": ["a", "z"]}, "the personalization:2: the graph has no page 'z'"),
        (PAIRS, {"personalize": ["a", "a"]}, "listed twice"),
        (PAIRS, {"personalize": {"a": 0}}, "no page has a weight above 0"),
        (PAIRS, {"start": {"z": 1}}, "none of its pages is in the graph"),
        (PAIRS, {"start": {"a": -1}}, "negative"),
        (PAIRS, {"start": {"a": 1e13}}, "the ranks would add up to"),
        (PAIRS, {"tolerance": 1e-12, "iterations": 3}, "did not converge by iteration 3"),
    ],
)
def test_bad_input_is_refused_as_a_job_refuses_it(graph, options, message):
    for more in {}, {"engine": "local"}:
        with pytest.raises(InputError, match=message):
            pagerank(graph, **options, **more)


def test_bad_links_can_be_skipped():
    result = pagerank([("a", "b", 1), ("b", "c", "heavy")], max_bad_lines=1)
    assert list(result.ranks) == ["b", "a"] and result.summary["bad_lines"] == 1


def test_frames_give_a_start_and_a_personalization(no_job):
    earlier = pagerank(PAIRS)
    frame = earlier.to_pandas()
    frames = (
        frame,
        frame[["rank", "page"]],
        frame.set_index("page"),
        pl.DataFrame(frame).lazy(),
        pa.table(frame),
    )
    for keyword in "start", "personalize":
        expected = pagerank(PAIRS, **{keyword: dict(earlier.ranks)}).ranks
        assert all(pagerank(PAIRS, **{keyword: given}).ranks == expected for given in (earlier, *frames))
    expected = pagerank(PAIRS, personalize=["b", "d"]).ranks
    for index in [7, 9], ["x", "y"]:
        assert pagerank(PAIRS, personalize=pd.DataFrame({"id": ["b", "d"]}, index)).ranks == expected
    assert pagerank(PAIRS, personalize=pa.array(["b", "d"])).ranks == expected


def test_pages_of_one_text_are_tied_in_a_jobs_order():
    for links in [("a", 1), ("a", "1")], [("a", 1), ("1", "z"), ("a", "1")]:
        assert list(pagerank(links).ranks) == list(pagerank(links, engine="local").ranks)


@pytest.mark.parametrize("directed", [False, True])
def test_igraph_agrees(directed, no_job):
    graph = igraph.Graph(
        6, [(0, 1), (1, 2), (2, 0), (2, 3), (2, 3)], directed, edge_attrs={"w": [1, 2, 3, 4, 5]}
    )
    ranks = pagerank(graph, weight="w", convention="probability", tolerance=1e-13).ranks
    assert ranks == pytest.approx(dict(enumerate(graph.pagerank(weights="w"))), abs=1e-11)


def test_a_product_is_a_graph_whose_pages_are_its_labels(no_job):
    walks = [("a", "a", 2), ("a", "d", 1), ("b", "b", 1), ("b", "c", 1), ("c", "b", 1), ("c", "c", 1)]
    assert pagerank(square(PAIRS)).ranks == pytest.approx(exact_ranks(list("abcd"), walks))
    with pytest.raises(InputError, match="2 by 1 array is not square"):
        pagerank(multiply([[1], [2]], [[1]]))


def random_factor(chance, rows, columns):
    values = chance.choice([[0, 1, -2], [0] * 9 + [5], [0, 0.5, -1.25], [0, 2**40, 3], [0, 10**30, 1], [0]])
    return [[chance.choice(values) for _ in range(columns)] for _ in range(rows)]


@pytest.mark.parametrize("seed", range(60))
def test_products_are_those_of_exact_fractions(seed, no_job):
    chance = random.Random(seed)
    rows, inner, columns = (chance.randint(1, 9) for _ in range(3))
    left, right = random_factor(chance, rows, inner), random_factor(chance, inner, columns)
    exact = np.vectorize(Fraction, [object])(np.array(left, object)) @ np.array(right, object)
    transpose = chance.choice(["", "a", "b", "ab"])

    def given(table, side):
        table = [list(row) for row in zip(*table)] if side in transpose else table
        is_long = any(value == 10**30 for row in table for value in row)
        return (
            table if is_long else chance.choice([list, np.array, scipy.sparse.coo_array, pd.DataFrame])(table)
        )

    product = multiply(given(left, "a"), given(right, "b"), transpose=transpose or None)
    array = product.to_numpy()
    assert array.tolist() == (
        exact.tolist() if array.dtype != float else [pytest.approx(list(map(float, row))) for row in exact]
    )
    assert product.triples() == [(*place, array[place]) for place in zip(*np.nonzero(array))]
    assert product.summary["nonzero"] == np.count_nonzero(array) and product.summary["real"] == (
        array.dtype == float
    )
    if array.dtype != object:
        assert (product.to_scipy().toarray() == array).all()
    assert pickle.loads(pickle.dumps(product)).triples() == product.triples()


LABELLED = pd.DataFrame([[1, 2], [3, 4]], index=["x", "y"], columns=["b", "a"])
TRIPLES = pd.DataFrame({"row": [0, 3, 3], "column": [3, 1, 1], "value": [2, 5, -1]})
PRODUCTS = {
    "a graph": ([PAIRS], {}),
    "one with a page of its own": ([{"a": {"b": 0.5}, "b": {"a": 3}, "z": {}}], {"undirected": True}),
    "one that is turned round": ([PAIRS], {"reverse": True, "transpose": "a"}),
    "users and films": ([[("u", "f", 2), ("v", "f", 3), ("v", "g", 1)]], {"transpose": "b"}),
    "triples": ([TRIPLES], {}),
    "triples and an array": ([TRIPLES, np.arange(8).reshape(4, 2)], {}),
    "labels in another order": ([LABELLED, LABELLED.T.iloc[::-1]], {}),
    "a square with those": ([LABELLED.set_axis(["a", "b"])], {}),
    "a list and labels": ([[("p", "a", 2), ("q", "b", 3)], LABELLED.T], {}),
    "a series": ([LABELLED, pd.Series({"a": 10, "b": 1})], {}),
    "an Arrow table": ([pa.table({"x": [1, 2], "y": [3, 4]})], {}),
}


@pytest.mark.parametrize("kind", PRODUCTS)
def test_labels_are_matched_as_a_job_matches_them(kind):
    factors, options = PRODUCTS[kind]
    call = square if len(factors) == 1 else multiply
    here, job = call(*factors, **options), call(*factors, engine="local", **options)
    assert not here.summary["steps"] and here.triples() and here.to_pandas().equals(job.to_pandas())
    assert (here.row_labels, here.column_labels) == (job.row_labels, job.column_labels)
    assert here.summary.keys() == job.summary.keys()


def test_a_large_sparse_product_is_scipys(no_job):
    matrix = scipy.sparse.random(3000, 3000, 0.01, "csr", random_state=1)
    product = square(matrix).to_scipy()
    assert product.has_sorted_indices and (product != matrix @ matrix).nnz == 0


def test_neither_the_factors_nor_the_product_can_be_changed_through_an_array(no_job):
    factor = np.array([[1.0, 2], [3, 4]])
    product = square(factor)
    product.to_numpy()[:] = factor[:] = 0
    assert product.to_numpy().tolist() == [[7, 10], [15, 22]]
    with pytest.raises(InputError, match=r"cell \(2,2\) of the product is too large"):
        square(np.array([[1, 1], [1, 1e200]]))


def test_integer_ids_of_parquet_come_back_as_integers(tmp_path):
    ids = [2**40, 7, 7], [7, 2**40, -1]
    pyarrow.parquet.write_table(pa.table(ids, ["src", "dst"]), path := tmp_path / "g.parquet")
    assert pagerank(path).ranks == pagerank(list(zip(*ids))).ranks
    assert pagerank(path, output=tmp_path / "r.parquet").ranks == pagerank(path).ranks
    assert explain(path, 7).in_links[0].page == 2**40 and square(path).row_labels == [-1, 7, 2**40]
    pyarrow.parquet.write_table(pa.table([["1"], ["2"]], ["src", "dst"]), path)
    assert list(pagerank(path).ranks) == ["2", "1"]


def test_results_have_short_reprs_and_the_package_its_version():
    assert repr(pagerank(PAIRS)) == "<Ranking: 4 pages, 5 links, 10 iterations>"
    assert repr(square(PAIRS)) == "<Product: 4 by 4, 6 cells not zero>"
    assert kiterank.__version__ == version("kiterank")
