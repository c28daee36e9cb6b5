"""`draw`: what its SVG and PNG files hold."""

import math
import subprocess
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from matplotlib.font_manager import findSystemFonts
from matplotlib.image import imread
from pictures import AWKWARD, Picture, pages_in

from kiterank import progress
from kiterank.options import DrawOptions
from kiterank.picture import draw_graph, fonts
from kiterank.picture.layout import arrange
from kitestream.mapreduce import InputError
from support import COMMAND, DATA, IMPORTS, environment, kiterank, need


@pytest.mark.slow
def test_the_kite_from_standard_input_looks_like_a_kite(tmp_path):
    kiterank("draw", "-", "--output", tmp_path / "kite.svg", input=(DATA / "kite.txt").read_text())
    kite = Picture(tmp_path / "kite.svg")
    matrix, ranks = np.loadtxt(DATA / "kite.txt"), np.ones(10)
    for _ in range(10):
        ranks = 0.15 + 0.85 * (ranks / matrix.sum(axis=1)) @ matrix
    assert kite.ranks == pytest.approx([ranks[int(name) - 1] for name in kite.names])
    assert [texts[1] for texts in kite.texts] == [f"{ranks[int(name) - 1]:#.4g}" for name in kite.names]
    assert kite.caption.startswith("standard input: 10 pages, 36 links")
    expected = {frozenset((str(a + 1), str(b + 1))) for a, b in nx.krackhardt_kite_graph().edges}
    assert set(map(frozenset, kite.links)) == expected and len(kite.links) == 18
    # A body that is symmetric about a straight tail.
    spine = [kite.centre(name) for name in ("4", "8", "9", "10")]
    assert spine == sorted(spine) and np.ptp([y for _, y in spine]) < 3
    for left, right in (("1", "2"), ("3", "5"), ("6", "7")):
        (x, y), mirrored = kite.centre(left), kite.centre(right)
        assert math.dist((x, 2 * spine[0][1] - y), mirrored) < 3 and abs(y - mirrored[1]) > 80


@pytest.mark.slow
def test_every_input_may_be_a_pipe(tmp_path):
    inputs = r"<(echo '0 1'; echo '1 1') --pages <(printf '0\t\351\n1\tb\n') --ranks <(printf 'b\t1.85\né\t0.15\n')"
    command = f'"$@" draw {inputs} --encoding latin-1 --output g.svg'
    subprocess.run(["bash", "-c", command, "-", *COMMAND], cwd=tmp_path, env=environment(), check=True)
    picture = Picture(tmp_path / "g.svg")
    assert picture.names == ["b", "é"] and "which match convention classic" in picture.caption


def test_only_one_way_links_have_arrows(draw):
    picture = Picture(draw(["ab", "ba", "bc", "bc", "cc"], "abc"))
    heads = {ends: link.find("{*}polygon") for ends, link in picture.links.items()}
    assert {ends: head is not None for ends, head in heads.items()} == {
        ("a", "b"): False,
        ("b", "c"): True,
        ("c", "c"): False,
    }
    tip = [float(value) for value in heads["b", "c"].get("points").split()[0].split(",")]
    assert math.dist(tip, picture.centre("c")) < math.dist(tip, picture.centre("b"))


def test_top_keeps_the_highest_pages_and_the_links_among_them(draw):
    picture = Picture(draw(["ab", "bc", "cd", "da", "ec"], "dbace", top=3))
    assert picture.names == ["d", "b", "a"]
    assert set(picture.links) == {("a", "b"), ("d", "a")}
    areas = [float(circle["r"]) ** 2 for circle in picture.circles.values()]
    assert [area / areas[0] for area in areas] == pytest.approx([1, 1 / 2, 1 / 3], rel=0.01)
    assert len({circle["fill"] for circle in picture.circles.values()}) == 3
    assert Picture(draw(["ab"], "ba", top=1)).names == ["b"]


@pytest.mark.slow
def test_names_stay_text(draw):
    names = [*AWKWARD, "bell\x07", "long" * 50]
    picture = Picture(draw(zip(names, names[1:]), names))
    assert picture.names[:-1] == [*AWKWARD, "bell\\x07"]
    assert len(picture.names[-1]) == 60


@pytest.mark.parametrize(
    ("ranks", "shown"),
    [
        ([1.5, 0.15, 0], ["1.500", "0.1500", "0"]),
        ([1.00012, 1.00004, 1.00004], ["1.0001", "1.0000", "1.0000"]),
        ([1234.5, 1 + 1e-15, 1], ["1234", "1.000", "1.000"]),
        ([2e-7, 1.5e-7, 1e-7], ["2.000e-07", "1.500e-07", "1.000e-07"]),
    ],
)
def test_ranks_have_the_digits_that_tell_them_apart(draw, ranks, shown):
    picture = Picture(draw(["ab", "bc"], dict(zip("abc", ranks))))
    assert picture.texts == [[name, rank] for name, rank in zip("abc", shown)]


def test_only_a_small_graph_shows_its_ranks(draw):
    pages = [f"p{number}" for number in range(51)]
    loops = list(zip(pages, pages))
    assert {len(texts) for texts in Picture(draw(loops, pages, top=50)).texts} == {2}
    assert {len(texts) for texts in Picture(draw(loops, pages)).texts} == {1}


def test_labels_lose_a_shared_start_only_when_too_long(draw):
    short, long = (
        [f"https://example.org/{folder}/{page}/index.html" for page in "ab"] for folder in ("x", "x" * 40)
    )
    assert Picture(draw([short], short)).names == short
    picture = Picture(draw([long], long))
    assert picture.names == ["…/a/index.html", "…/b/index.html"]
    assert picture.caption.endswith(f"…/ stands for https://example.org/{'x' * 40}/")


@pytest.fixture
def said(monkeypatch):
    lines = []
    monkeypatch.setattr(progress, "say", lambda line: line.startswith("drew") or lines.append(line))
    return lines


@pytest.mark.slow
def test_a_png_takes_the_systems_fonts(draw, said):
    need(any("CJK" in path for path in findSystemFonts()), "Noto Sans CJK")
    beijing, shanghai = (imread(draw([("$x^$", name)], ["$x^$", name], "png")) for name in ("北京", "上海"))
    assert said == []
    assert beijing.shape == shanghai.shape and (beijing != shanghai).any()


def test_a_png_names_the_fonts_to_install(draw, said, monkeypatch):
    monkeypatch.setattr(fonts, "findSystemFonts", list)
    names = ["é\u200d", "北京ー", "서울", "ไทย", "🦉"]
    draw(zip(names, names[1:]), names, "png")
    assert sorted(line.partition("install ")[2].partition(",")[0] for line in said) == [
        "Noto Sans CJK (fonts-noto-cjk)",
        "Noto Sans Thai (fonts-noto-core)",
        "Symbola (fonts-symbola)",
    ]


@pytest.mark.parametrize(
    "graph",
    [nx.star_graph(60), nx.complete_graph(20), nx.empty_graph(30), nx.gnm_random_graph(80, 60, seed=1)],
    ids=["star", "complete", "no links", "many parts"],
)
def test_no_two_pages_overlap(graph):
    sizes = np.random.default_rng(1).uniform((20, 20), (300, 70), (len(graph), 2))
    centres = arrange(sizes, graph.edges)
    assert (centres - sizes / 2 > -1e-6).all()
    for a, b in combinations(graph, 2):
        assert (abs(centres[a] - centres[b]) > (sizes[a] + sizes[b]) / 2 - 1e-6).any()


def test_refusals_leave_an_earlier_picture_alone(draw):
    output = draw(["ab"], "ab")
    earlier = output.read_bytes()
    with pytest.raises(InputError, match="'z' is no page of"):
        draw(["ab"], "zab")
    with pytest.raises(InputError, match="'a' has two ranks"):
        draw(["ab"], "aab")
    for path, complaint in ((str(output), "--overwrite"), (None, "--output"), ("kite.gif", r"\.svg")):
        with pytest.raises(InputError, match=complaint):
            draw_graph(str(DATA / "kite.txt"), DrawOptions(), path, False, None, 100)
    assert output.read_bytes() == earlier


@pytest.mark.slow
def test_from_hdfs(hadoop, imports_in_hdfs, tmp_path):
    graph, ranks = imports_in_hdfs
    words = "draw", graph, "--top", 5, "--output"
    kiterank(*words, tmp_path / "computed.svg", env=hadoop.env)
    kiterank(*words, tmp_path / "given.html", "--ranks", ranks, env=hadoop.env)
    reference = [line[1:-1].split(",") for line in (DATA / "imports.ranks").read_text().splitlines()[:5]]
    computed, given = Picture(tmp_path / "computed.svg"), pages_in(tmp_path / "given.html")
    assert computed.names == [page["name"] for page in given[:5]] == [name for name, _ in reference]
    assert computed.ranks == pytest.approx([float(rank) for _, rank in reference])
    linking = [
        line for line in IMPORTS.read_text().splitlines() if "types" in line.partition("\t")[2].split(",")
    ]
    assert given[0]["from"]["total"] == len(linking)
    text = (tmp_path / "given.html").read_text()
    assert (
        "ranks from FinalRank, which match convention classic, 10 iterations" in text and "hdfs:" not in text
    )
