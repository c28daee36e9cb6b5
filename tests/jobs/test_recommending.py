"""--bipartite, --only and --unseen, in every plan and in the library, against exact fractions."""

import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from kiterank import InputError, explain, pagerank
from kiterank.inputs.graph import open_graph
from kiterank.inputs.graph_arrays import each_link
from kiterank.options import GraphOptions
from kitestream.arrays import prefixing
from oracle import as_dict, exact_ranks, ranked
from support import kiterank

RATINGS = [(1, 1, 5), (1, 2, 3), (2, 2, 4), (2, 3, 1), (3, 3, 2), (3, 1, 0), (4, 4, 1), (4, 3, 2)]
PLANS = {
    "lines": {"stages": "lines", "reducers": 2},
    "whole": {"stages": "blocks"},
    "streamed": {"plan": "streamed", "reducers": 2},
    "streamed and kept": {"plan": "streamed", "reducers": 2, "work": "work"},
    "partitioned": {"plan": "partitioned", "reducers": 3},
}


def both_ways(ratings, source="userId", target="film"):
    links = [(f"{source}:{user}", f"{target}:{film}", weight) for user, film, weight in ratings]
    return links + [(film, user, weight) for user, film, weight in links]


def expected_ranks(links, alone=(), **options):
    return exact_ranks({link[0] for link in links} | set(alone), links, **options)


@pytest.fixture
def ratings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(RATINGS, columns=["userId", "film", "weight"]).to_csv("ratings.csv", index=False)
    (tmp_path / "seeds").write_text("userId:3\nuserId:2\t0\n")
    return "ratings.csv"


@pytest.mark.parametrize("plan", PLANS)
def test_only_and_unseen_change_no_rank_in_any_plan(plan, ratings, tmp_path):
    options = {
        "bipartite": True,
        "personalize": "seeds",
        "iterations": 3,
        "output_format": "tsv",
        **PLANS[plan],
    }
    expected = expected_ranks(both_ways(RATINGS), personal={"userId:3": 1}, iterations=3)
    # The link to film 1 has no weight, and is a link all the same. A seed without weight is none.
    result = as_dict(ranked(ratings, tmp_path, **options, only="film:*", unseen=True))
    assert list(result) == ["film:2", "film:4"]
    assert result == pytest.approx({page: expected[page] for page in result}, rel=1e-13)
    if "work" in options or plan == "lines":
        assert list(as_dict(ranked(ratings, tmp_path, **options, only="*:[13]", top=1))) == ["film:3"]
    with pytest.raises(InputError, match="--only 'Film:.' matches no page"):
        ranked(ratings, tmp_path, **options | {"iterations": 0}, only="Film:*")


@pytest.mark.parametrize("plan", ["lines", "partitioned"])
def test_only_goes_by_the_names_of_a_page_list_and_all_pages_may_be_seen(plan, tmp_path):
    (tmp_path / "graph").write_text("1 2\n2 3\n3 1\n")
    (tmp_path / "pages").write_text('1\tÄsh "1"\n2\telm\n3\tÄsh "3" 100%\n')
    (tmp_path / "seeds").write_text("1\n")
    options = {
        "pages": tmp_path / "pages",
        "personalize": tmp_path / "seeds",
        "unseen": True,
        "iterations": 0,
    }
    options |= {"output_format": "csv", **PLANS[plan]}
    assert (
        ranked(tmp_path / "graph", tmp_path, **options, only='?sh "*').decode()
        == 'page,rank\n"Äsh ""3"" 100%",0.0\n'
    )
    assert ranked(tmp_path / "graph", tmp_path, **options, only="elm") == b"page,rank\n"


def test_in_process_with_a_few_weights():
    links = [(n, (n * n + 1) % 40, 1) for n in range(40)] + [(0, 7, 2.5), (1, 0, 1)]
    whole = pagerank(links, personalize=[0]).ranks
    shown = pagerank(links, personalize=[0], unseen=True, only="?", top=5).ranks
    assert list(shown.items()) == [item for item in whole.items() if item[0] in (2, 3, 4, 5, 6, 8, 9)][:5]


def test_what_is_refused(ratings):
    assert "--unseen needs --personalize" in kiterank("pagerank", ratings, "--unseen", status=2).stderr
    assert "leave out --only" in kiterank("explain", ratings, "1", "--only", "*", status=2).stderr
    with pytest.raises(InputError, match="an undirected graph has no sources and targets"):
        pagerank(nx.path_graph(3), bipartite=True)


GRID = np.array([[5, 3, 0, 0, 0], [0, 4, 1, 0, 0], [0, 0, 0, 0, 0]])
GRID_LINKS = [(1, 1, 5), (1, 2, 3), (2, 2, 4), (2, 3, 1)]
GRID_ALONE = ["source:3", "target:4", "target:5"]
PLAIN = [(user, film, 1) for user, film, _ in RATINGS]


@pytest.mark.parametrize("stages", ["lines", "blocks"])
@pytest.mark.parametrize(
    ("text", "options", "links", "alone"),
    [
        ("".join(f"{u} {f}\n" for u, f, _ in RATINGS), {"drop_self_links": True}, both_ways(PLAIN, "source", "target"), []),
        ("1\t1,2\n2\t2,3\n3\t3,1\n4\t4,3\n5\t\n", {}, both_ways(PLAIN, "source", "target"), ["source:5"]),
        ("id,id\n1,1\n1,\n2,\n", {"header": True}, both_ways([(1, 1, 1)], "source", "target"), ["source:2"]),
        ("Notes\n\nStars;Film;userId\n" + "".join(f"{w};{f};{u}\n" for u, f, w in RATINGS), {"source": "userid", "target": "film", "weight": "stars"}, both_ways(RATINGS, target="Film"), []),
        ("5 3 0 0 0\n0 4 1 0 0\n0 0 0 0 0\n", {"format": "matrix"}, both_ways(GRID_LINKS, "source", "target"), GRID_ALONE),
        ("%%MatrixMarket matrix coordinate real general\n3 5 4\n1 1 5\n1 2 3\n2 2 4\n2 3 1\n", {}, both_ways(GRID_LINKS, "source", "target"), GRID_ALONE),
    ],
    ids=["edges", "lists", "columns of one name", "a title", "a grid", "Matrix Market"],
)  # fmt: skip
def test_bipartite_files(text, options, links, alone, stages, tmp_path):
    (tmp_path / "graph").write_text(text)
    result = pagerank(tmp_path / "graph", bipartite=True, iterations=1, stages=stages, **options)
    assert result.ranks == pytest.approx(expected_ranks(links, alone, iterations=1), rel=1e-13)


def test_bipartite_objects_and_parquet(tmp_path):
    frame = pd.DataFrame(RATINGS, columns=["userId", "film", "weight"])
    frame.to_parquet(tmp_path / "ratings.parquet")
    expected = pytest.approx(expected_ranks(both_ways(RATINGS)), rel=1e-13)
    assert pagerank(frame, bipartite=True).ranks == expected
    assert pagerank(frame, bipartite=True, engine="local").ranks == expected
    assert (
        pagerank(tmp_path / "ratings.parquet", bipartite=True, output=tmp_path / "r.parquet").ranks
        == expected
    )
    assert explain(frame, "film:4", bipartite=True).in_links[0].page == "userId:4"
    from_zero = [(user - 1, film - 1, weight) for user, film, weight in GRID_LINKS]
    expected = expected_ranks(both_ways(from_zero, "source", "target"), ["source:2", "target:3", "target:4"])
    assert pagerank(csr_array(GRID), bipartite=True).ranks == pytest.approx(expected, rel=1e-13)
    lists = pagerank({"a": ["a", "b"], "c": []}, bipartite=True).ranks
    assert lists.keys() == {"source:a", "source:c", "target:a", "target:b"}


def test_clean_and_odd_chunks_give_the_same_pages_though_the_table_of_names_is_renewed(tmp_path, monkeypatch):
    monkeypatch.setattr(prefixing, "MOST_WORDS", 500)
    chance = random.Random(3)
    pairs = [(chance.randrange(900), chance.randrange(900)) for _ in range(30_000)]
    lines = [f"{user}\t{film}\n" + "# a note\n" * (at == 15_000) for at, (user, film) in enumerate(pairs)]
    (tmp_path / "graph").write_text("".join(lines))
    with open_graph(str(tmp_path / "graph"), GraphOptions(bipartite=True)) as graph:
        found = sorted(
            (source.decode(), target.decode(), 1) for source, target, _ in each_link(graph) if target
        )
    assert found == sorted(both_ways([(*pair, 1) for pair in pairs], "source", "target"))


def test_diff_finds_the_settings_of_a_bipartite_ranking(ratings, tmp_path):
    for name, iterations in ("mine", 9), ("reference", 10):
        ranks = expected_ranks(both_ways(RATINGS), iterations=iterations)
        (tmp_path / name).write_text("".join(f"{page}\t{rank}\n" for page, rank in ranks.items()))
    report = kiterank("diff", "mine", "reference", "--graph", ratings, "--bipartite", status=1).stdout
    assert "9 iterations" in report and "--bipartite" in report
