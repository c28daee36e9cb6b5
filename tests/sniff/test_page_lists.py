"""Graphs of ids whose names come from --pages."""

import random
import subprocess
from collections import Counter

import pytest

from graph_files import as_parquet, assert_ranks, both_kinds_of_stage, read, rows, write
from kiterank import InputError, pagerank
from oracle import random_graph, ranked
from support import kiterank

NAMES = ["Paris, Texas", "fir", "oak", "yew", "ash"]
NUMBERED = [(0, 1), (0, 2), (1, 2), (2, 0), (3, 2)]
PAGE_LISTS = {
    "Common Crawl": rows("{}\t{}\t7", enumerate(NAMES)),
    "spaces": "# id and name\n" + rows("{} {}", enumerate(NAMES)),
    "Gephi": "\ufeffId,Size,Label\r\n" + rows('{},1,"{}"\r', enumerate(NAMES)),
    "a title": "sep=;\nPages of the crawl\n\nid;name\n" + rows("{};{}", enumerate(NAMES)),
    "a title and no header": "Pages of the crawl\n" + rows("{} {}", enumerate(NAMES)),
    "pandas' index": "index,id,name\n" + "".join(f'{4 - n},{n},"{name}"\n' for n, name in enumerate(NAMES)),
    "a header of other words": "user_id\tscreen_name\n" + rows("{}\t{}", enumerate(NAMES)),
    "a header between blanks": "id name\n" + rows("{} {}", enumerate(NAMES)),
    "line breaks in a further column": "id,name,bio\n" + rows('{},"{}","a\nb"', enumerate(NAMES)),
    "names first": "title|id\n" + rows("{1}|{0}", enumerate(NAMES)),
    "Parquet": as_parquet({"name": NAMES, "id": range(5)}),
}


@pytest.mark.parametrize("kind", PAGE_LISTS)
def test_a_list_of_pages_as_people_save_it(kind, tmp_path):
    path, pages = write(tmp_path, {"g": rows("{} {}", NUMBERED)}), write(tmp_path, {"v": PAGE_LISTS[kind]})
    named = [(NAMES[source], NAMES[target]) for source, target in NUMBERED]
    assert read(path, pages=pages) == (sorted(named), {"ash"})
    assert_ranks(pagerank(path, pages=pages, stages="blocks"), named, ["ash"])


@pytest.mark.parametrize(
    "options",
    [
        {"stages": "lines", "reducers": 2, "convention": "probability"},
        {"stages": "blocks", "top": 9},
        {"stages": "blocks", "reducers": 3, "mappers": 3, "output_format": "nodes"},
    ],
)
def test_ids_with_a_list_of_names_give_the_named_graphs_bytes(options, tmp_path):
    pages, links = random_graph(len(options), weighted=False)
    pages += ["#alone", "alone too"]
    random.Random(1).shuffle(pages)
    named = write(tmp_path, {"named": rows("{}\t{}", links) + "#alone\t\nalone too\t\n"})
    numbered = write(tmp_path, {"numbered": rows("{}\t{}", [map(pages.index, link[:2]) for link in links])})
    listed = write(
        tmp_path,
        {
            "v/1": rows("{}\t{}", list(enumerate(pages))[:4]),
            "v/2": rows("{}\t{}", list(enumerate(pages))[4:]),
        },
    )
    options = {"iterations": 2, "format": "edges", "no_comments": True, **options}
    assert ranked(numbered, tmp_path, pages=listed, **options) == ranked(named, tmp_path, **options)


@both_kinds_of_stage
def test_pages_without_names_and_ids_that_are_lacking_or_repeated(stages, tmp_path):
    path = write(tmp_path, {"g": rows("{} {}", NUMBERED)})
    result = pagerank(path, stages=stages, pages=write(tmp_path, {"v": "0\n1\n2\n3\n9\n"}))
    assert_ranks(result, [tuple(map(str, link)) for link in NUMBERED], ["9"])
    with pytest.raises(InputError, match="g:5: the page '3' is not listed in .*v$"):
        pagerank(path, stages=stages, pages=write(tmp_path, {"v": "0\n1\n2\n"}))
    with pytest.raises(InputError, match="v:5: 'Total 4' has no number"):
        pagerank(path, stages=stages, pages=write(tmp_path, {"v": "0\n1\n2\n3\nTotal 4\n"}))
    with pytest.raises(InputError, match="v: the id '1' is listed twice"):
        pagerank(path, stages=stages, pages=write(tmp_path, {"v": "0\ta\n1\tb\n2\tc\n3\td\n1\te\n"}))


@both_kinds_of_stage
def test_pages_that_share_a_name_stay_apart(stages, tmp_path):
    path, pages = write(tmp_path, {"g": "0 1\n1 2\n"}), write(tmp_path, {"v": "0\tann\n1\tann\n2\tal\n"})
    options = {"pages": pages, "stages": stages, "iterations": 1}
    assert (
        ranked(path, tmp_path, output_format="nodes", **options)
        == b"al: 1.0000000000\nann: 1.0000000000\nann: 0.1500000000\n"
    )
    result = pagerank(path, **options)
    assert Counter(result.to_pandas()["page"]) == {"ann": 2, "al": 1}
    with pytest.raises(InputError, match="share a name"):
        dict(result.ranks)


@pytest.mark.slow
def test_the_other_tasks_take_a_table_its_pages_and_its_ranks(tmp_path):
    path = write(tmp_path, {"g": as_parquet(dict(zip(["src", "dst"], zip(*NUMBERED))))})
    pages, ranks = ("--pages", write(tmp_path, {"v": PAGE_LISTS["spaces"]})), tmp_path / "r.parquet"
    kiterank("pagerank", path, *pages, "--iterations", 3, "--output", ranks)
    kiterank("pagerank", path, *pages, "--output", tmp_path / "ten")
    assert (
        "actual: 3 iterations"
        in kiterank("diff", ranks, tmp_path / "ten", "--graph", path, *pages, status=1).stdout
    )
    kiterank("draw", path, *pages, "--ranks", ranks, "--output", tmp_path / "g.svg")
    assert "Paris, Texas" in (tmp_path / "g.svg").read_text()
    assert "this is a table" in kiterank("stream", path, "--mapper", "cat", status=2).stderr


def test_a_dry_runs_script_reads_a_table_and_its_pages(tmp_path):
    path = write(tmp_path, {"it's.parquet": as_parquet(dict(zip(["src", "dst"], zip(*NUMBERED))))})
    words = ["pagerank", path, "--pages", write(tmp_path, {"v": PAGE_LISTS["spaces"]}), "--iterations", 1]
    script = kiterank(*words, "--dry-run", env={"TMPDIR": str(tmp_path)}).stdout
    assert subprocess.check_output(["bash", "-c", script], text=True) == kiterank(*words).stdout
