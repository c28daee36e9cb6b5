"""--personalize-each, against exact fractions, NetworkX and each group's own --personalize run."""

import json
import random

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest

from kiterank import InputError, diff, pagerank
from kiterank.engines.local import LocalEngine
from kiterank.inputs import groups as groups_input
from kitestream.arrays import block_sums, csr
from oracle import exact_ranks, random_graph, ranked, write_edges
from support import kiterank

TREES = "elm\tfir\nelm\toak\nfir\toak\noak\telm\nyew\toak\n"
LINKS = [(*line.split("\t"), 1) for line in TREES.splitlines()]
PAGES = ["elm", "fir", "oak", "yew"]
TALL_AND_OLD = {"tall": {"elm": 2, "fir": 1}, "old": {"yew": 1}}


@pytest.fixture
def trees(tmp_path):
    (tmp_path / "trees.txt").write_text(TREES)
    return tmp_path / "trees.txt"


def random_groups(seed, pages, count=5):
    chance = random.Random(seed)
    return {
        f"group {chance.random():.3f}-{n}": {
            page: chance.choice([1, 3, 0.25]) for page in chance.sample(pages, 1 + n % 3)
        }
        for n in range(count)
    }


def write_groups(path, groups):
    rows = [
        f"{group}\t{page}\t{weight}\n" for group, seeds in groups.items() for page, weight in seeds.items()
    ]
    random.Random(1).shuffle(rows)
    path.write_text("".join(rows), encoding="utf-8")
    return path


def assert_close(ranks, expected):
    total = sum(expected.values())
    assert sum(abs(ranks.get(page, 0) - rank) for page, rank in expected.items()) <= 1e-12 * total
    assert ranks.keys() <= expected.keys() and all(ranks.values())
    assert list(ranks) == sorted(ranks, key=lambda page: (-ranks[page], str(page).encode()))


@pytest.mark.parametrize("seed", range(12))
def test_each_group_has_the_ranks_of_exact_fractions(seed):
    pages, links = random_graph(seed, weighted=seed % 3 > 0)
    if seed % 3 == 1:  # Ratings, which are added as whole numbers.
        links = [(source, target, 0.5 * (at % 9)) for at, (source, target, _) in enumerate(links)]
    groups, convention = random_groups(seed, pages), ["classic", "probability", "neo4j", "classic"][seed % 4]
    options = {"convention": convention, "iterations": 4, "dead_ends": "spread" if seed % 4 == 3 else None}
    result = pagerank(links, personalize_each=groups, **options)
    assert list(result.ranks) == sorted(groups)
    for group, seeds in groups.items():
        assert_close(result.ranks[group], exact_ranks(pages, links, personal=seeds, **options))


@pytest.mark.parametrize("seed", range(3))
def test_converged_groups_agree_with_networkx(seed):
    graph = nx.gnm_random_graph(60, 150, seed, directed=True)
    result = pagerank(graph, personalize_each=range(40), convention="probability", tolerance=1e-14)
    assert result.summary["converged"] and result.summary["groups"] == 40
    for page in 0, 17, 39:
        seeds = {page: 1}
        assert_close(
            result.ranks[page],
            nx.pagerank(graph, personalization=seeds, nstart=seeds, tol=1e-16, max_iter=999),
        )


@pytest.mark.parametrize("tolerance", [1e-2, 1e-5, 1e-11])
def test_each_group_stops_where_its_own_run_would(tolerance):
    graph = nx.gnm_random_graph(50, 70, 4, directed=True)
    result = pagerank(graph, personalize_each=graph.nodes, tolerance=tolerance)
    alone = {page: pagerank(graph, personalize=[page], tolerance=tolerance) for page in graph}
    assert len({own.summary["iterations"] for own in alone.values()}) > 3
    assert result.summary["iterations"] == max(own.summary["iterations"] for own in alone.values())
    for page, own in alone.items():
        assert_close(result.ranks[page], own.ranks)


def test_a_tolerance_finer_than_the_rounding_ends_too():
    graph = nx.bipartite.gnmk_random_graph(300, 200, 9000, seed=1)
    result = pagerank(graph, personalize_each=range(8), tolerance=1e-18)
    assert_close(result.ranks[3], pagerank(graph, personalize=[3], iterations=300).ranks)


def test_a_group_that_does_not_converge_is_named():
    with pytest.raises(InputError, match="ranks of the group 'a' did not converge by iteration 20"):
        pagerank(
            [("a", "b"), ("b", "a"), ("c", "c")],
            personalize_each=["c", "a"],
            damping=1,
            tolerance=1e-3,
            iterations=20,
        )


@pytest.mark.parametrize("weights", [[1], [1, 2.5], [0.3, 7]])
def test_a_groups_bits_depend_on_no_other_group_no_stripe_and_no_order(weights, monkeypatch):
    chance = random.Random(5)
    links = [(chance.randrange(300), chance.randrange(300), chance.choice(weights)) for _ in range(2000)]
    pages = sorted({source for source, _, _ in links})
    together = pagerank(links, personalize_each=pages[:70], tolerance=1e-6, unseen=True).ranks
    monkeypatch.setattr(csr, "STRIPE_LINKS", 150)
    named = [(str(source), str(target), weight) for source, target, weight in reversed(links)]
    few = pagerank(named, personalize_each=[str(pages[69]), str(pages[3])], tolerance=1e-6, unseen=True).ranks
    for group, ranks in few.items():
        assert list(ranks.items()) == [(str(page), rank) for page, rank in together[int(group)].items()]


def test_a_page_with_too_much_weight_into_it_gets_the_finer_sums(monkeypatch):
    links = [("hub", n, 1) for n in range(50)] + [(n, "hub", 30_000) for n in range(50)]
    monkeypatch.delattr(block_sums.BlockSums, "add_in_coarse_units")
    expected = exact_ranks(["hub", *range(50)], links, personal={"hub": 1}, iterations=3)
    assert_close(pagerank(links, personalize_each=["hub"], iterations=3).ranks["hub"], expected)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_same_bytes_from_any_number_of_tasks_and_partitions_and_in_process(weighted, tmp_path):
    pages, links = random_graph(7, weighted)
    groups = random_groups(7, pages, count=40)
    graph, seeds = (
        write_edges(tmp_path / "graph.tsv", links, weighted),
        write_groups(tmp_path / "groups", groups),
    )
    options = {"top": 6, "tolerance": 1e-7, "convention": "probability", "only": "*[a7]*", "unseen": True}
    in_process = pagerank([link[: 2 + weighted] for link in links], personalize_each=groups, **options)
    rows = in_process.to_pandas().itertuples(index=False)
    expected = "".join(f"{group}\t{page}\t{rank!r}\n" for group, page, rank in rows).encode()
    assert expected.count(b"\n") > 40
    options |= {
        "format": "edges",
        "weight": 3 if weighted else None,
        "personalize_each": seeds,
        "stages": "blocks",
    }
    for tasks in {"reducers": 3, "mappers": 2}, {"reducers": 3, "plan": "streamed"}:
        assert ranked(graph, tmp_path, **options, **tasks, summary=tmp_path / "run.json") == expected
        summary = json.loads((tmp_path / "run.json").read_text())
        assert len(summary["steps"]) == 2
        assert all(
            summary[key] == in_process.summary[key] for key in ("links", "groups", "iterations", "changes")
        )


def test_a_dry_run_shows_the_plan_and_a_work_folder_keeps_the_graph(trees, tmp_path):
    words = "pagerank", trees, "--personalize-each", write_groups(tmp_path / "groups", TALL_AND_OLD)
    assert "2 tasks for the groups, in blocks of 2" in kiterank(*words, "--reducers", 9, "--dry-run").stdout
    kiterank(*words, "--work", tmp_path / "work")
    again = kiterank(*words, "--work", tmp_path / "work", "--top", 1, "--damping", 0)
    assert "kept from an earlier run" in again.stderr and again.stdout == "old\tyew\t1.0\ntall\telm\t2.0\n"


@pytest.mark.parametrize("ending", ["tsv", "csv", "parquet"])
def test_each_format_reads_back_and_diff_compares_it(ending, trees, tmp_path):
    groups = {"=tall, old": TALL_AND_OLD["tall"], 7: TALL_AND_OLD["old"]}
    path = tmp_path / f"ranks.{ending}"
    result = pagerank(trees, personalize_each=groups, output=path)
    assert list(result.ranks) == [7, "=tall, old"]
    for group, seeds in groups.items():
        assert_close(result.ranks[group], exact_ranks(PAGES, LINKS, personal=seeds))
    if ending == "parquet":
        assert pyarrow.parquet.read_table(path).column_names == ["group", "page", "rank"]
    if ending == "csv":
        assert path.read_text().startswith("group,page,rank\n7,") and '\n"\'=tall, old",' in path.read_text()
    assert diff(path, pagerank(LINKS, personalize_each=groups)).same
    assert diff(result.to_pandas(), path).same
    assert not diff(path, pagerank(LINKS, personalize_each=groups, iterations=9)).same
    assert not diff(pagerank(LINKS, personalize_each=groups, top=3), path).same


@pytest.mark.parametrize(
    "given",
    [
        pd.DataFrame({"page": ["elm", "yew", "fir"], "weight": [2, 1, 1], "group": ["tall", "old", "tall"]}),
        pd.DataFrame({"user": ["tall", "old", "tall"], "tree": ["elm", "yew", "fir"], "stars": [2, 1, 1]}),
        {"tall": pd.Series({"elm": 2, "fir": 1}), "old": ["yew"]},
    ],
)
def test_groups_as_objects(given):
    assert (
        pagerank(LINKS, personalize_each=given).ranks == pagerank(LINKS, personalize_each=TALL_AND_OLD).ranks
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"a": ["ash"]}, "the groups:1: the graph has no page 'ash'"),
        (["elm", "elm"], "the groups:2: the page is listed twice"),
        ({"a": {"elm": 0}, "b": ["fir"]}, "in the group 'a', no page has a weight above 0"),
        ({"a": {"elm": -1}}, "the groups:1: the weight -1 is negative"),
        ({"a": "elm"}, "expected a list of pages for 'a'"),
        ({"a": []}, "the group 'a' has no page"),
        ([], "it lists no page"),
    ],
)
def test_bad_groups_as_objects(given, message):
    with pytest.raises(InputError, match=message):
        pagerank(LINKS, personalize_each=given)


@pytest.mark.parametrize(
    "words",
    [
        ["--stages", "lines"],
        ["--plan", "partitioned"],
        ["--start", "1"],
        ["--personalize", "x"],
        ["--output-format", "pairs"],
    ],
)
def test_what_does_not_go_with_groups_is_refused(words, trees):
    said = kiterank("pagerank", trees, "--personalize-each", trees, *words, status=2).stderr
    assert f"--personalize-each does not work with {words[0]}" in said


def test_a_result_that_the_disk_cannot_hold_is_refused_and_top_is_not(trees, tmp_path, monkeypatch):
    monkeypatch.setattr(LocalEngine, "free_disk", lambda self, size: 100)
    words = "pagerank", trees, "--personalize-each", write_groups(tmp_path / "groups", TALL_AND_OLD)
    assert "2 groups of 4 pages make up to 8 lines" in kiterank(*words, status=2).stderr
    assert kiterank(*words, "--top", 1).stdout.count("\n") == 2


def test_too_many_rows_are_refused(trees, tmp_path, monkeypatch):
    monkeypatch.setattr(groups_input, "MOST_SEEDS", 2)
    seeds = write_groups(tmp_path / "groups", TALL_AND_OLD)
    assert (
        "more rows than the limit of 2"
        in kiterank("pagerank", trees, "--personalize-each", seeds, status=2).stderr
    )


def test_ties_at_the_top_are_settled_by_name():
    star = [("hub", f"leaf {n}") for n in np.random.default_rng(1).permutation(200)]
    best = pagerank(star, personalize_each=["hub"], top=4).ranks["hub"]
    assert list(best) == ["hub", "leaf 0", "leaf 1", "leaf 10"]
