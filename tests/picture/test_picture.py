"""`draw`: what its files hold, and what they do in a real browser."""

import math
import re
import shutil
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from kiterank import progress
from kiterank.options import GraphOptions
from kiterank.picture import draw_graph
from kiterank.picture.layout import arrange
from kitestream.mapreduce import InputError
from support import DATA, kiterank, need

AWKWARD = ["$x^$", "</svg><script>window.ran=1</script>", "a&amp;b", 'O\'Neil "x"', "${title}", "北京"]


class Picture:
    def __init__(self, path):
        root = ElementTree.parse(path).getroot()
        groups = root.findall("*[@id='pages']/*")
        self.names = [group.findtext("{*}text") for group in groups]
        self.ranks = [float(group.findtext("{*}title").rpartition(": ")[2]) for group in groups]
        self.circles = {name: group.find("{*}circle").attrib for name, group in zip(self.names, groups)}
        self.links = {
            (self.names[int(link.get("data-source"))], self.names[int(link.get("data-target"))]): link
            for link in root.findall("*[@id='links']/*")
        }

    def centre(self, name):
        return float(self.circles[name]["cx"]), float(self.circles[name]["cy"])


@pytest.fixture(scope="module")
def draw(tmp_path_factory):
    """Draw these links, with the pages ranked in the order given."""
    tmp_path = tmp_path_factory.mktemp("pictures")

    def run(links, order, ending="svg", top=100):
        graph, ranks, output = tmp_path / "graph.txt", tmp_path / "ranks.tsv", tmp_path / f"picture.{ending}"
        graph.write_text("".join(f"{source}\t{target}\n" for source, target in links), "utf-8")
        ranks.write_text("".join(f"{page}\t{1 / place}\n" for place, page in enumerate(order, 1)), "utf-8")
        draw_graph(str(graph), GraphOptions(format="links"), str(output), True, str(ranks), top)
        return output

    return run


@pytest.mark.slow
def test_the_kite_from_standard_input_looks_like_a_kite(tmp_path):
    kiterank("draw", "-", "--output", tmp_path / "kite.svg", input=(DATA / "kite.txt").read_text())
    kite = Picture(tmp_path / "kite.svg")
    matrix, ranks = np.loadtxt(DATA / "kite.txt"), np.ones(10)
    for _ in range(10):
        ranks = 0.15 + 0.85 * (ranks / matrix.sum(axis=1)) @ matrix
    assert kite.ranks == pytest.approx([ranks[int(name) - 1] for name in kite.names])
    expected = {frozenset((str(a + 1), str(b + 1))) for a, b in nx.krackhardt_kite_graph().edges}
    assert set(map(frozenset, kite.links)) == expected and len(kite.links) == 18
    # A body that is symmetric about a straight tail.
    spine = [kite.centre(name) for name in ("4", "8", "9", "10")]
    assert spine == sorted(spine) and np.ptp([y for _, y in spine]) < 3
    for left, right in (("1", "2"), ("3", "5"), ("6", "7")):
        (x, y), mirrored = kite.centre(left), kite.centre(right)
        assert math.dist((x, 2 * spine[0][1] - y), mirrored) < 3 and abs(y - mirrored[1]) > 80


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


@pytest.mark.slow
def test_png_has_glyphs_for_chinese_and_owns_up_to_missing_ones(draw, monkeypatch):
    said = []
    monkeypatch.setattr(progress, "say", said.append)
    pixels = imread(draw(zip(AWKWARD, AWKWARD[1:]), AWKWARD, "png"))
    assert pixels[..., :3].min() < 0.2
    assert "lack" not in str(said)
    draw([("a", "ᏣᎳᎩ")], ["a", "ᏣᎳᎩ"], "png")
    assert "lack some characters" in str(said)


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
            draw_graph(str(DATA / "kite.txt"), GraphOptions(), path, False, None, 100)
    assert output.read_bytes() == earlier


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(program, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def address(draw):
    return draw(zip(AWKWARD, AWKWARD[1:]), AWKWARD, "html").as_uri()


@pytest.fixture
def page(browser, address):
    """The web page of a small graph, which must fetch nothing and report no error."""
    page, troubles = browser.new_page(), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.url == address or troubles.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert troubles == []


def circle(page, place):
    return page.locator("#pages circle").nth(place)


@pytest.mark.slow
def test_the_page_shows_names_as_text_and_ranks_on_hover(page):
    assert page.locator("#pages text").all_text_contents() == AWKWARD
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts][0].status)") == "loaded"
    # Two squares of the font's size; empty boxes are narrower.
    assert page.get_by_text("北京").evaluate("text => text.getComputedTextLength()") == pytest.approx(
        26, abs=0.5
    )
    circle(page, 1).hover()
    assert page.get_by_role("tooltip").text_content() == f"{AWKWARD[1]}\nrank 0.5, number 2"
    page.mouse.move(0, 0)
    expect(page.get_by_role("tooltip")).to_be_hidden()
    assert page.evaluate("window.ran") is None


@pytest.mark.slow
def test_the_page_pans_and_zooms(page):
    before = circle(page, 0).bounding_box()
    page.mouse.move(20, 100)
    page.mouse.down()
    page.mouse.move(70, 130, steps=3)
    page.mouse.up()
    page.mouse.move(300, 300)
    moved = circle(page, 0).bounding_box()
    assert (moved["x"] - before["x"], moved["y"] - before["y"]) == pytest.approx((50, 30), abs=1)
    page.get_by_role("button", name="Fit").click()
    assert circle(page, 0).bounding_box() == pytest.approx(before)

    circle(page, 0).hover(force=True)  # Its label lies on top of it.
    page.mouse.wheel(0, -400)
    expect(page.locator("svg")).not_to_have_attribute("viewBox", re.compile("^0 0 "))
    zoomed = circle(page, 0).bounding_box()
    assert zoomed["width"] > 2 * before["width"]
    assert zoomed["x"] + zoomed["width"] / 2 == pytest.approx(before["x"] + before["width"] / 2, abs=3)


@pytest.mark.slow
def test_the_page_finds_a_name_and_goes_there(page):
    search = page.get_by_role("searchbox")
    search.fill("$")
    assert page.locator(".match text").all_text_contents() == ["$x^$", "${title}"]
    search.fill("o'NEIL")
    assert page.locator(".match text").all_text_contents() == [AWKWARD[3]]
    search.fill("北")
    search.press("Enter")
    found = page.locator(".match").bounding_box()
    assert found["x"] + found["width"] / 2 == pytest.approx(page.viewport_size["width"] / 2, abs=3)
    search.fill("nowhere")
    expect(page.locator("#found")).to_have_text("0 found")
