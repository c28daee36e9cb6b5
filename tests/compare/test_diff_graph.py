"""`diff --graph`. The wrong results come from a dense matrix, from dicts, or from other people's programs."""

import itertools
import random
import shlex

import networkx
import numpy as np
import pytest

from diffing import diff, diff_texts, power_iteration, printed, random_links, run
from kitestream.mapreduce import InputError
from support import DATA, kiterank, shared

LINKS = random_links(3)
REFERENCE = printed(power_iteration(LINKS))
FULL = "{}\t{!r}\n"
USUAL = "10 iterations, damping 0.85"

# Each mistake's setting and its words, in the order that they are printed. Two of a kind do not combine.
MISTAKES = [
    ("count", {"iterations": 7}, "7 iterations"),
    ("damping", {"damping": 0.9}, "damping 0.9"),
    ("rule", {"convention": "probability"}, "convention probability"),
    ("rule", {"convention": "neo4j"}, "convention neo4j"),
    ("rule", {"convention": "spark"}, "pages dropped as Spark's example drops them"),
    ("direction", {"reverse": True}, "links reversed"),
    ("direction", {"undirected": True}, "links undirected"),
    ("merge", {"merge": True}, "duplicates merged"),
    ("kind", {"kind": np.float32}, "single precision"),
]


def combinations(size):
    for chosen in itertools.combinations(MISTAKES, size):
        words = {"count": "10 iterations", "damping": "damping 0.85"} | {
            kind: text for kind, _, text in chosen
        }
        settings = {name: value for _, setting, _ in chosen for name, value in setting.items()}
        # Spark drops nothing from an undirected graph, and has no single precision.
        harmless = settings.get("convention") == "spark" and settings.keys() & {"undirected", "kind"}
        if len({kind for kind, _, _ in chosen}) == size and not harmless:
            yield pytest.param(settings, ", ".join(words.values()), id=" ".join(t for _, _, t in chosen))


def write_graph(folder, links, name="graph.txt"):
    (folder / name).write_text("".join(" ".join(map(str, link)) + "\n" for link in links))
    return str(folder / name)


def explain(folder, actual, reference=REFERENCE, links=LINKS, **options):
    return diff_texts(folder, actual, reference, graph=write_graph(folder, links), **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "words"), [*combinations(1), *combinations(2), *list(combinations(3))[::9]]
)
def test_causes_alone_in_pairs_and_in_threes(tmp_path, settings, words):
    finding = explain(tmp_path, printed(power_iteration(LINKS, **settings), FULL))
    assert (finding["actual_computed"], finding["reference_computed"]) == (words, USUAL)


@pytest.mark.parametrize(("iterations", "damping"), [(9, 0.15), (1, 0.8), (9, 0.875), (11, 1), (3, 0.123456)])
def test_any_damping(tmp_path, damping, iterations):
    finding = explain(tmp_path, printed(power_iteration(LINKS, iterations, damping)))
    assert finding["cause"] == f"{iterations} iteration{'s' * (iterations > 1)}, damping {damping}"


@pytest.mark.parametrize("iterations", [31, 32, 100])
def test_many_iterations(tmp_path, iterations):
    ring = [(f"p{page}", f"p{(page + 1) % 9}") for page in range(9)] + [("a", "p0"), ("b", "a"), ("c", "p4")]
    ranks = printed(power_iteration(ring, iterations, 0.95))
    assert (
        explain(tmp_path, ranks, ranks, ring)["actual_computed"] == f"{iterations} iterations, damping 0.95"
    )


def test_a_converged_result_is_not_given_an_exact_count(tmp_path):
    words = explain(tmp_path, printed(power_iteration(LINKS, 500, 0.8)))["cause"]
    fewest = int(words.split()[0])
    assert words == f"{fewest} or more iterations, damping 0.8"
    limit = power_iteration(LINKS, 500, 0.8)
    assert power_iteration(LINKS, fewest, 0.8) == pytest.approx(limit, abs=2e-10)
    assert power_iteration(LINKS, fewest - 5, 0.8) != pytest.approx(limit, abs=5e-11, rel=0)


def test_spark_is_named_even_where_it_only_drops_pages(tmp_path):
    links = [("a", "b"), ("b", "c"), ("c", "a"), ("a", "c"), ("x", "y")]
    ranks = printed(power_iteration(links, convention="spark"))
    assert explain(tmp_path, ranks, ranks, links)["actual_computed"].endswith("as Spark's example drops them")


def test_networkx(tmp_path):
    ranks = networkx.pagerank(networkx.Graph(LINKS), alpha=0.9)
    words = explain(tmp_path, printed(ranks, FULL))["cause"]
    assert words.endswith(
        " iterations, damping 0.9, convention probability, links undirected, duplicates merged"
    )


SEVEN = power_iteration(LINKS, 7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (printed({p: r / len(SEVEN) for p, r in SEVEN.items()}), "convention probability, dead ends dropped"),
        (printed({p: r / sum(SEVEN.values()) for p, r in SEVEN.items()}), "scaled to sum to 1"),
        (printed({p: r * 100 for p, r in SEVEN.items()}), "multiplied by 100"),
        (printed(SEVEN, "({},{:.4f})\n"), "rounded to 4 decimals"),
        (printed(SEVEN, "({},{:g})\n"), "rounded to 6 digits"),
        ("".join(printed(SEVEN).splitlines(True)[:10]), "only the top 10"),
        ("".join(printed(SEVEN).splitlines(True)[2:]), "2 pages left out"),
    ],
    ids=lambda text: text[:20],
)
def test_a_cause_beside_one_that_two_files_would_show(tmp_path, text, words):
    assert explain(tmp_path, text)["cause"] == f"7 iterations, damping 0.85, {words}"


def test_indices_from_zero_and_ignored_weights(tmp_path):
    links = [
        (int(source[1:]) + 1, int(target[1:]) + 1, 1 + len(source) % 2 + at % 3)
        for at, (source, target) in enumerate(LINKS)
    ]
    ranks = power_iteration([(source - 1, target - 1) for source, target, _ in links], 7)
    options = {"format": "edges", "weight": 3}
    finding = explain(tmp_path, printed(ranks), printed(power_iteration(links)), links, **options)
    assert finding["actual_computed"] == "7 iterations, damping 0.85, weights ignored, indices from 0"
    assert finding["reference_computed"] == USUAL


@pytest.mark.parametrize("size", [1e-8, 1e-4, 0.3])
def test_noise_has_no_cause(tmp_path, size):
    chance = random.Random(4)
    noisy = {page: rank * (1 + chance.uniform(-size, size)) for page, rank in power_iteration(LINKS).items()}
    finding = explain(tmp_path, printed(noisy))
    assert finding["cause"] == finding["actual_computed"] == "no cause found"


def test_one_wrong_page_spoils_a_match(tmp_path):
    page = sorted(SEVEN, key=SEVEN.get)[-22]
    assert explain(tmp_path, printed({**SEVEN, page: SEVEN[page] + 5e-10}))["cause"] == "no cause found"


@pytest.mark.parametrize(
    "text", ["", "(p1,NaN)\n(p2,1.0)\n(p3,1.0)\n", REFERENCE + "(more,0.1)\n", "1 2 3\n"]
)
def test_what_no_run_could_give(tmp_path, text):
    assert explain(tmp_path, text)["actual_computed"] == "no cause found"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "line", "top"),
    [
        ({"iterations": 7, "damping": 0.875, "reverse": True, "merge": True}, "({},{:.10f})\n", 8),
        ({"iterations": 4, "convention": "neo4j", "undirected": True}, "{}: {:.10f}\n", None),
        ({"iterations": 3, "convention": "probability"}, "{1!r}\t{0}\n", None),
    ],
)
def test_the_printed_command_reproduces_the_reference(tmp_path, settings, line, top):
    graph = write_graph(tmp_path, LINKS, "it's a $graph.txt")
    reference = "".join(printed(power_iteration(LINKS, **settings), line).splitlines(True)[:top])
    program, *words = shlex.split(diff_texts(tmp_path, REFERENCE, reference, graph=graph)["command"])
    assert program == "kiterank"
    assert diff_texts(tmp_path, kiterank(*words).stdout, reference)["verdict"] in ("identical", "same")


def test_no_command_for_what_pagerank_cannot_do(tmp_path):
    finding = explain(tmp_path, REFERENCE, printed(power_iteration(LINKS, convention="spark", merge=True)))
    assert "Spark" in finding["reference_computed"] and finding["command"] is None


def test_the_text_report(tmp_path):
    (tmp_path / "actual").write_text(printed(power_iteration(LINKS, 7, 0.9, reverse=True)))
    (tmp_path / "reference").write_text(REFERENCE)
    graph = write_graph(tmp_path, LINKS)
    assert run(tmp_path / "actual", tmp_path / "reference", graph=graph)[1].splitlines()[-3:] == [
        "actual: 7 iterations, damping 0.9, links reversed",
        "reference: 10 iterations, damping 0.85",
        f"to reproduce the reference: kiterank pagerank {shlex.quote(graph)} --iterations 10 --damping 0.85",
    ]


def test_the_java_references():
    for name, graph, words in [
        ("imports.ranks", "imports.txt", USUAL),
        ("rounding.ranks", "rounding.txt", USUAL),
        ("kite.ranks-float32", "kite.txt", "10 iterations, damping 0.8, single precision"),
    ]:
        assert diff(DATA / name, DATA / name, graph=str(DATA / graph))["reference_computed"] == words


@pytest.mark.parametrize(
    ("ranks", "graph", "words"),
    [
        (
            "ldbc/example-directed-PR",
            "ldbc/example-directed-input",
            "2 iterations, damping 0.85, convention probability",
        ),
        (
            "neo4j-gds/default.tsv",
            "neo4j-gds/edges.tsv",
            "20 iterations, damping 0.85, convention neo4j, weights ignored",
        ),
        ("neo4j-gds/weighted.tsv", "neo4j-gds/edges.tsv", "20 iterations, damping 0.85, convention neo4j"),
        (
            "networkx/alpha-0.9.tsv",
            "networkx/edges.tsv",
            "damping 0.9, convention probability, rounded to 8 decimals",
        ),
    ],
)
def test_published_results(ranks, graph, words):
    ranks, graph = shared(f"datasets/{ranks}"), shared(f"datasets/{graph}")
    weight = 3 if "neo4j" in words else None
    assert diff(ranks, ranks, graph=str(graph), weight=weight)["reference_computed"].endswith(words)


def test_a_graph_explains_no_matrix():
    with pytest.raises(InputError, match="is a matrix"):
        diff(DATA / "kite.square", DATA / "kite.square", graph=str(DATA / "kite.txt"))


SIZE = len(SEVEN)
FORMULAS = [
    ({"dead_ends": "spread"}, "dead ends spread"),
    ({"loopless": True}, "self-links dropped"),
    ({"start": 1 / SIZE}, "a start of 1/N"),
    ({"start": 0.25, "loopless": True}, "a start of 0.25, self-links dropped"),
    ({"convention": "probability", "dead_ends": "drop", "start": 1}, "convention probability, dead ends dropped, a start of 1"),
]  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize(("settings", "words"), FORMULAS, ids=[words for _, words in FORMULAS])
def test_a_courses_own_formula_is_found_and_its_command_reproduces_it(settings, words, tmp_path):
    reference = printed(power_iteration(LINKS, 6, 0.8, **settings))
    finding = explain(tmp_path, REFERENCE, reference)
    assert finding["reference_computed"] == f"6 iterations, damping 0.8, {words}"
    assert (
        diff_texts(tmp_path, kiterank(*shlex.split(finding["command"])[1:]).stdout, reference)["verdict"]
        != "different"
    )


@pytest.mark.parametrize("convention", ["classic", "probability"])
def test_a_personalization_and_a_result_that_ignores_it(convention, tmp_path):
    (tmp_path / "seeds").write_text("p1\t3\np7\n")
    reference = printed(power_iteration(LINKS, 6, convention=convention, personal={"p1": 3, "p7": 1}), FULL)
    actual = printed(power_iteration(LINKS, 6, convention=convention), FULL)
    finding = explain(tmp_path, actual, reference, personalize=tmp_path / "seeds")
    words = "6 iterations, damping 0.85" + ", convention probability" * (convention == "probability")
    assert (finding["reference_computed"], finding["cause"]) == (words, f"{words}, personalization ignored")
    assert f"--personalize {tmp_path}/seeds" in finding["command"]


@pytest.mark.parametrize("places", [2, 3, 4])
def test_ranks_that_were_rounded_in_each_iteration(places, tmp_path):
    lines = (line.split("\t") for line in (DATA / "imports.txt").read_text().splitlines())
    links = [(page, link) for page, listed in lines for link in listed.split(",")]
    actual = printed(power_iteration(links, places=places), FULL)
    finding = explain(tmp_path, actual, (DATA / "imports.ranks").read_text(), links)
    assert finding["actual_computed"] == f"{USUAL}, ranks rounded to {places} decimals in each iteration"


@pytest.mark.slow
def test_a_damping_from_a_jump_in_single_precision(tmp_path):
    """Cloud9's published ranks, whose jump is Java's 0.15f."""
    graph, published = (shared(f"datasets/cloud9/sample-large{kind}.txt") for kind in ("", ".pagerank"))
    ranks = "".join(published.read_text().splitlines(keepends=True)[6:])
    finding = diff_texts(tmp_path, ranks, ranks, graph=str(graph))
    assert finding["reference_computed"].endswith(", damping 0.84999999404, convention probability")
    words = shlex.split(finding["command"])[1:]
    assert diff_texts(tmp_path, kiterank(*words).stdout, ranks)["verdict"] == "same"
