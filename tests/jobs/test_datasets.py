"""Other people's files, and the results that they published for them."""

import math

import pytest

from kiterank import pagerank
from kitestream.mapreduce import InputError
from oracle import as_dict, ranked
from support import kiterank, shared

pytestmark = pytest.mark.slow
both_kinds_of_stage = pytest.mark.parametrize("stages", ["lines", "blocks"])


def published(name, separator=None):
    rows = [line.rsplit(separator, 1) for line in shared(f"datasets/{name}").read_text().splitlines()]
    return {page: float(rank) for page, rank in rows}


@both_kinds_of_stage
@pytest.mark.parametrize(
    ("graph", "result", "options", "agreement"),
    [
        ("example-directed-input", "example-directed-PR", {"iterations": 2}, {"abs": 1e-15}),
        ("example-directed.e", "example-directed-PR", {"iterations": 2, "weight": "none"}, {"abs": 1e-15}),
        ("example-undirected-input", "example-undirected-PR", {"iterations": 2}, {"abs": 1e-15}),
        ("example-undirected.e", "example-undirected-PR", {"iterations": 2, "weight": "none", "undirected": True}, {"abs": 1e-15}),
        ("dir-input", "dir-output", {"iterations": 14}, {"rel": 2e-6}),
        ("undir-input", "undir-output", {"iterations": 26}, {"rel": 2e-6}),
    ],
)  # fmt: skip
def test_ldbc(graph, result, options, agreement, stages, tmp_path):
    ours = ranked(
        shared(f"datasets/ldbc/{graph}"), tmp_path, convention="probability", stages=stages, **options
    )
    assert as_dict(ours) == pytest.approx(published(f"ldbc/{result}"), **agreement)


@pytest.mark.parametrize(("size", "stages"), [("small", "lines"), ("large", "blocks")])
def test_cloud9_converged(size, stages, tmp_path):
    rows = [
        line.split()
        for line in shared(f"datasets/cloud9/sample-{size}.pagerank.txt").read_text().splitlines()
    ]
    expected = {row[1]: float(row[0]) for row in rows if len(row) == 2 and row[1].isdigit()}
    path = shared(f"datasets/cloud9/sample-{size}.txt")
    ours = ranked(path, tmp_path, convention="probability", tolerance=1e-10, stages=stages)
    assert as_dict(ours) == pytest.approx(expected, abs=1e-9)


@both_kinds_of_stage
def test_cloud9_after_ten_iterations(stages, tmp_path):
    ours = ranked(
        shared("datasets/cloud9/sample-large.txt"), tmp_path, convention="probability", top=10, stages=stages
    )
    logs = {page: math.log(rank) for page, rank in as_dict(ours).items()}
    assert logs == pytest.approx(published("cloud9/sample-large.hadoop-10iter-top10.ln.tsv"), abs=2e-6)


@both_kinds_of_stage
@pytest.mark.parametrize(
    ("result", "options", "agreement"),
    [
        ("default", {}, 1e-14),
        ("weighted", {"weight": "3"}, 1e-14),
        ("damping-0.05", {"damping": 0.05}, 3e-8),
        ("personalised-SiteA", {"personalize": "Site A"}, 1e-14),
    ],
)
def test_the_gds_manual(result, options, agreement, stages, tmp_path):
    options = {"weight": "none", "convention": "neo4j", "output_format": "tsv", "stages": stages, **options}
    if "personalize" in options:
        (tmp_path / "personal").write_text(options["personalize"])
        options["personalize"] = str(tmp_path / "personal")
    ours = ranked(shared("datasets/neo4j-gds/edges.tsv"), tmp_path, **options)
    assert as_dict(ours) == pytest.approx(published(f"neo4j-gds/{result}.tsv", "\t"), abs=agreement)


@both_kinds_of_stage
def test_networkx(stages, tmp_path):
    options = {"convention": "probability", "damping": 0.9, "tolerance": 1e-10, "stages": stages}
    ours = ranked(shared("datasets/networkx/edges.tsv"), tmp_path, **options)
    assert as_dict(ours) == pytest.approx(published("networkx/alpha-0.9.tsv"), abs=1e-8)


@pytest.mark.parametrize(
    ("name", "options", "counts"),
    [
        ("Wiki-Vote.txt", [], "7115 pages, 103689 links, 1005 dead ends"),
        ("soc-Slashdot0902.txt.gz", [], "82168 pages, 948464 links"),
        ("wikispeedia-links.tsv", ["--format", "edges", "--max-bad-lines", "1"], "4592 pages, 119872 links"),
        ("out.opsahl-usairport", [], "1574 pages, 28236 links"),
        ("asoiaf-book1-edges.csv", [], "187 pages, 1368 links"),
        ("soc-sign-bitcoinotc.csv", ["--weight", "none"], "5881 pages, 35592 links"),
    ],
)
def test_downloaded_edge_lists(name, options, counts):
    command = ["pagerank", shared(f"datasets/edgelists/{name}"), "--iterations", "2", *options]
    lines, blocks = (kiterank(*command, "--stages", stages) for stages in ("lines", "blocks"))
    assert counts in lines.stderr and counts in blocks.stderr
    assert lines.stdout == blocks.stdout


def test_konects_first_line_makes_the_third_column_a_weight():
    path = shared("datasets/edgelists/out.opsahl-usairport")
    assert pagerank(path).ranks == pagerank(path, weight=3).ranks != pagerank(path, weight="none").ranks


@both_kinds_of_stage
@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("soc-Epinions1.TRUNCATED.txt.gz", {}, "truncated or damaged"),
        ("wikispeedia-links.tsv", {"format": "edges", "mappers": 50}, "wikispeedia-links.tsv:2077: "),
        ("wikispeedia-links.tsv", {}, "--format"),
        ("soc-sign-bitcoinotc.csv", {"weight": "3"}, "is negative"),
    ],
)
def test_downloads_that_must_stop(name, options, message, stages, tmp_path):
    with pytest.raises(InputError, match=message):
        ranked(shared(f"datasets/edgelists/{name}"), tmp_path, stages=stages, **options)
