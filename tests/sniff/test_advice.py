"""The first advice of a stop leads to the right graph; and formats whose first lines say what follows."""

import random
import re
import shlex
from collections import Counter

import igraph
import networkx as nx
import pandas as pd
import pytest

from graph_files import LINKS, as_parquet, assert_ranks, both_kinds_of_stage, read, rows, write
from kiterank import InputError, pagerank, square


def follow(path):
    """Take the first advice of each stop. Return the options, and what is read with them."""
    options = {}
    for _ in range(3):
        try:
            return options, read(path, **options)
        except InputError as error:
            words = shlex.split(re.search(r"give (--.*?) (?:for|to|or) ", error.cause + " for ")[1])
            options |= {flag[2:]: value for flag, value in zip(words[::2], [*words[1::2], True])}
    raise AssertionError(f"still stopped with {options}")


def numbered_links(count, pages, is_sorted=False):
    chance = random.Random(count)
    links = [(chance.randrange(pages), chance.randrange(pages)) for _ in range(count)]
    return [(str(source), str(target)) for source, target in (sorted(links) if is_sorted else links)]


def with_values(line, links):
    """{0} and {1} are a link's ends, {2} its number, {3} and {4} small numbers, and {5} a word."""
    chance = random.Random(1)
    values = ((chance.randint(1, 900), chance.randint(1, 5), chance.choice(["eats", "is a"])) for _ in links)
    return "".join(
        line.format(*link, at, *more) + "\n" for at, (link, more) in enumerate(zip(links, values), 1)
    )


NAMED = [(f"p{source}", f"p{target}") for source, target in numbered_links(300, 60)]
LARGE = numbered_links(60_000, 20_000, is_sorted=True)
TABLES = {
    "name, kind, name": ("{0}\t{5}\t{1}", NAMED, "1 3"),
    "name, score, name, score": ('"{0}",{4},"{1}",{3}', NAMED, "1 3"),
    "zeros after each name": ("{0},0,{1},0", LINKS, "1 3"),
    "a key before each link": ("{2} {0} {1}", numbered_links(200, 150), "2 3"),
    "a key before sorted links": ("{2},{0},{1}", LARGE, "2 3"),
    "a time before each link": ("124151{3:04}\t{0}\t{1}", numbered_links(200, 50), "2 3"),
    "flights": ("XA,17,{0},\\N,{1},{4},,0,jet", NAMED, "3 5"),
    "weights": ("{0} {1} {4}", numbered_links(200, 50), "1 2 3"),
    "weights that look like the first sources": ("{0} {1} {3}", LARGE, "1 2 3"),
    "a time after each link": ("{0} {1} 124151{3:04}", numbered_links(200, 50), "1 2 none"),
    "weights of 0": ("{0} {1} 0", LINKS, "1 2 none"),
    "ratings of numbered films": ("u{0};{1};{4}", numbered_links(400, 100), "1 2 3"),
    "a tree with lengths": ("{2} {0} 0.{3}", [(str(n // 2), str(n)) for n in range(1, 60)], "1 2 3"),
    "the same name twice": ("{0}\t{0}\t{1}", NAMED, "2 3"),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_first_advice_for_a_table_without_a_header(name, tmp_path):
    line, links, expected = TABLES[name]
    options, (found, _) = follow(write(tmp_path, {"graph": with_values(line, links)}))
    assert options == dict(zip(("source", "target", "weight"), expected.split()))
    assert len(found) == len(links)


def test_the_columns_are_shown_with_their_numbers(tmp_path):
    with pytest.raises(InputError) as stop:
        read(write(tmp_path, {"graph": rows("{0},shades,{1}")}))
    assert stop.value.cause.splitlines()[1:] == [
        "  1    2       3",
        "  elm  shades  fir",
        "  elm  shades  oak",
        "  fir  shades  oak",
    ]


def test_advice_that_would_meet_a_bad_line_says_so(tmp_path):
    text = with_values("{0} {1} {4}", NAMED) + "p1 p2 -1\n"
    with pytest.raises(
        InputError,
        match=r"give --source 1 --target 2 --weight none for .*--weight 3 for .*once line 301 is corrected",
    ):
        read(write(tmp_path, {"graph": text}))


@pytest.mark.parametrize("counts", ["{n} {m} 0 0", "{n} {n} {m}", "{m} 0 0 1 0", "{m}"])
@pytest.mark.parametrize("size", [40, 12_000])
def test_a_count_line_of_any_width(counts, size, tmp_path):
    links = numbered_links(size, size // 4)
    text = counts.format(n=size // 4, m=size) + "\n" + rows("{} {}", links)
    options, (found, _) = follow(write(tmp_path, {"graph": text}))
    assert options.keys() <= {"skip", "header"} and found == sorted(links)


@pytest.mark.parametrize("counts", ["70 70 200", "70 200 0 0"])
def test_a_count_line_above_weights(counts, tmp_path):
    path = write(tmp_path, {"graph": counts + "\n" + with_values("{0} {1} {4}", numbered_links(200, 50))})
    with pytest.raises(InputError, match="graph:1: .*a count"):
        read(path, weight=3)


@both_kinds_of_stage
@pytest.mark.parametrize("size", [30, 12_000])
def test_two_lines_of_counts_need_no_question_if_both_are_right(size, stages, tmp_path):
    links = numbered_links(size, size // 4)
    pages = len({page for link in links for page in link})
    options = {"iterations": 0, "stages": stages, "undirected": True}
    path = write(tmp_path, {"graph": f"# counts\r\n{pages}\r\n{size}\r\n" + rows("{} {}\r", links)})
    result = pagerank(path, **options)
    assert result.summary["pages"] == pages and result.summary["links"] == 2 * size - sum(
        a == b for a, b in links
    )
    for wrong in f"{pages + 1}\n{size}\n", f"{pages}\n{size + 1}\n":
        with pytest.raises(InputError, match="graph:1: .*--skip 2"):
            pagerank(write(tmp_path, {"graph": wrong + rows("{} {}", links)}), **options)


def test_below_two_lines_of_counts_only_the_weights_are_asked_about(tmp_path):
    options, (links, _) = follow(write(tmp_path, {"graph": "3\n2\n1 2 0.5\n2 3 0.25\n"}))
    assert options == {"source": "1", "target": "2", "weight": "3"} and links == [("1", "2"), ("2", "3")]


BIPARTITE = [("source:1", "target:1", 4), ("source:1", "target:2", 1), ("source:2", "target:2", 3)]
WEIGHTED = [("1", "2", 3), ("1", "3", 1), ("3", "1", 2)]


@pytest.mark.parametrize(
    ("text", "options", "links"),
    [
        ("% asym posweighted\n% 3 3 3\n1 2 3\n1\t3 1 \n3 1 2\n", {}, WEIGHTED),
        ("% asym positive\n1 2 3 1241517799\n1 3 1 1241517800\n3 1 2 1241517801\n", {}, WEIGHTED),
        ("% asym unweighted\n1 2 3 1241517799\n1 3 1 1241517800\n", {}, [("1", "2"), ("1", "3")]),
        ("% asym signed\n1 2 -1\n1 3 1\n", {"weight": "none"}, [("1", "2"), ("1", "3")]),
        ("% sym unweighted\n2 3\n1 2\n1 3\n", {}, [(a, b) for a in "123" for b in "123" if a != b]),
        ("% bip weighted\n1 1 4\n1 2 1\n2 2 3\n", {}, BIPARTITE + [(b, a, w) for a, b, w in BIPARTITE]),
    ],
)
def test_konects_first_line_is_believed(text, options, links, tmp_path):
    assert_ranks(pagerank(write(tmp_path, {"out.network": text}), **options), links)


def test_a_product_of_konects_two_sets_has_no_prefixes(tmp_path):
    path = write(tmp_path, {"out.network": "% bip unweighted\n1 1\n1 2\n2 2\n3 2\n"})
    assert square(path, transpose="a").triples() == [(1, 1, 1), (1, 2, 1), (2, 1, 1), (2, 2, 3)]


@pytest.mark.parametrize(
    ("entries", "banner", "links"),
    [
        ("2 1\n3 1\n", "pattern symmetric", [("2", "1"), ("1", "2"), ("3", "1"), ("1", "3")]),
        ("1 2 3\n3 1 0.5\n", "real general", [("1", "2", 3), ("3", "1", 0.5)]),
    ],
)
def test_the_banner_that_a_mtx_lacks_is_spelled_out(entries, banner, links, tmp_path):
    text = f"% a note\n5 5 2\n{entries}"
    with pytest.raises(
        InputError, match=f"add `%%MatrixMarket matrix coordinate {banner}` as its first line"
    ) as stop:
        read(write(tmp_path, {"graph.mtx": text}))
    mended = stop.value.cause.split("`")[1] + "\n" + text
    assert_ranks(pagerank(write(tmp_path, {"graph.mtx": mended})), links, alone="12345")


def as_metis(graph, format=""):
    def line(node):
        neighbours = (f"{other + 1} 7" if format.endswith("1") else str(other + 1) for other in graph[node])
        return " ".join([*(["9"] if format[-2:-1] == "1" else []), *neighbours]) + "\n"

    return f"% a note\n{len(graph)} {graph.number_of_edges()} {format}\n" + "".join(map(line, sorted(graph)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (as_metis(nx.gnm_random_graph(30, 40, 1), format), "looks like METIS")
            for format in ("", "0", "1", "10", "011")
        ),
        (as_metis(nx.cycle_graph(9000)), "looks like METIS"),
        (as_metis(nx.gnm_random_graph(9000, 30_000, 1)), "looks like METIS"),
        ("c a note\np sp 3 2\na 1 2 5\na 2 3 1\n", "looks like DIMACS"),
        ("p edge 3 2\ne 1 2\ne 2 3\n", "looks like DIMACS"),
        ("# 1\n2 0.5\n3 4\n# 2\n3 1\n", "looks like LGL"),
        ("% asym dynamic\n1 2 +1 5\n1 2 -1 6\n", "KONECT's dynamic networks"),
        ("% asym unweighted\n1 2\n2 3\n3 1 5\n", "graph:4: expected 2"),
        ("%MatrixMarket matrix coordinate pattern general\n% 3 3 1\n1 2\n", "graph:3: .*take its % off"),
        ("from,to\na,b\n,c\n", "graph:3: the source is missing in column 'from'.*--max-bad-lines N"),
        (as_parquet({"film": ["a", "b"], "user": ["c", None]}), None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_stops_by_name(text, message, tmp_path):
    options = {} if message else {"source": "user", "target": "film"}
    with pytest.raises(InputError, match=message or "the source is missing in column 'user'"):
        read(write(tmp_path, {"graph": text}), **options)


@pytest.mark.parametrize("format", ["lgl", "dimacs"])
def test_igraphs_other_formats_are_refused(format, tmp_path):
    graph = igraph.Graph.TupleList([(*link, 2) for link in LINKS], weights=True)
    more = {"source": 0, "target": 1, "capacity": "weight"} if format == "dimacs" else {}
    graph.write(str(tmp_path / "graph"), format, **more)
    with pytest.raises(InputError, match=f"looks like {format.upper()}"):
        read(tmp_path / "graph")


@pytest.mark.parametrize("seed", range(4))
def test_lists_of_numbers_are_not_taken_for_metis_or_lgl(seed, tmp_path):
    chance = random.Random(seed)
    for size in 5, 9, 60, 5000:
        lists = {page: chance.sample(range(1, size + 1), chance.randint(1, 4)) for page in range(size, 0, -1)}
        lists[size], lists[1] = [size], [2, 3, 4, 5]
        text = "".join(
            f"# {page}\n" * (seed % 2) + " ".join(map(str, [page, *links])) + "\n"
            for page, links in lists.items()
        )
        try:
            found = read(write(tmp_path, {"graph": text}))[0]
        except InputError as error:
            assert "looks like" not in error.cause
        else:
            assert Counter(found) == Counter((str(page), str(link)) for page in lists for link in lists[page])


@pytest.mark.parametrize(
    "text",
    ["graph\t{'p': 1}\np\t{'graph': 1}\n", "graph p {'weight': 2}\np graph {}\n", "graph [p]\np [graph]\n"],
)
def test_a_page_may_be_called_graph(text, tmp_path):
    assert read(write(tmp_path, {"g": text}))[0] == [("graph", "p"), ("p", "graph")]


def test_a_bad_line_of_a_personalization_does_not_offer_to_skip_it(tmp_path):
    write(tmp_path, {"graph": rows("{} {}"), "seeds": "elm\t-1\n"})
    with pytest.raises(InputError) as stop:
        pagerank(tmp_path / "graph", personalize=tmp_path / "seeds")
    assert "seeds:1" in str(stop.value) and "--max-bad-lines" not in str(stop.value)


RATINGS = [(1, 1, 5), (1, 2, 3), (7, 2, 4)]


@pytest.mark.parametrize(
    ("header", "line", "advice"),
    [
        ("id,userId,movieId,rating", "9{0}{1},{0},{1},{2}", "--bipartite --source userid --target movieid"),
        ("userId,time,movieId,rating", "{0},9{0}{1},{1},{2}", "--bipartite --source userid --target movieid"),
        ("index,a,b,rating", "9{0}{1},{0},{1},{2}", "--source and --target"),
    ],
)
def test_a_weight_does_not_make_the_first_two_columns_the_ends(header, line, advice, tmp_path):
    text = header + "\n" + "".join(line.format(*rating) + "\n" for rating in RATINGS)
    with pytest.raises(InputError, match=advice):
        read(write(tmp_path, {"ratings.csv": text}), weight="rating")


def test_a_table_of_ratings_is_not_a_dense_matrix(tmp_path):
    frame, path = pd.DataFrame(RATINGS, columns=["userId", "movieId", "rating"]), tmp_path / "ratings.csv"
    frame.to_csv(path, index=False)
    for ratings in path, frame:
        assert square(ratings, transpose="a").triples() == [(1, 1, 25), (1, 2, 15), (2, 1, 15), (2, 2, 25)]
    frame.assign(timestamp=964982703).to_csv(path, index=False)
    with pytest.raises(InputError, match="give --source userid --target movieid, and --weight"):
        square(path, transpose="a")


def test_the_advice_for_a_count_of_more_pages_keeps_those_without_links(tmp_path):
    write(tmp_path, {"graph": "4\n3\n0 1\n1 2\n2 0\n", "pages": "0\n1\n2\n3\n"})
    with pytest.raises(InputError, match="give --pages FILE --skip 2"):
        pagerank(tmp_path / "graph")
    assert set(pagerank(tmp_path / "graph", pages=tmp_path / "pages", skip=2).ranks) == set("0123")
