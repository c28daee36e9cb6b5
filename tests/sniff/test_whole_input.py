"""What the first 64 KB of the first file did not show. Ranks are held against exact fractions."""

import datetime
import random
from decimal import Decimal

import pyarrow
import pytest
from pyarrow import orc

from graph_files import LINKS, as_parquet, assert_ranks, both_kinds_of_stage, read, rows, write
from kiterank import InputError, pagerank, square
from support import kiterank

chance = random.Random(1)
LONG = [(str(chance.randrange(300)), str(chance.randrange(300))) for _ in range(12_000)]
NAMED = [(f"p{source}", f"p{target}") for source, target in LONG]
PAIRS, UNDER_A_HEADER = rows("{}\t{}", LONG), "source,target\n" + rows("{},{}", LONG)
FEW = "1,2\n2,3\n3,1\n1,3\n"
RING = [("1", "2"), ("2", "3"), ("3", "1"), ("1", "3")]

# The files, and the message. With the option that it names, the run goes on.
STOPS = {
    "a total": ({"g.txt": PAIRS + "Total\t12000\n"}, "g.txt:12001: 'Total' is no whole number"),
    "a total under a header": ({"g.csv": UNDER_A_HEADER + "Total,\n"}, "g.csv:12002: 'Total'"),
    "a total of weights, below names": ({"g.csv": "source,target,weight\n" + rows("{},{},0.5", NAMED) + "Total,,6000.0\n"}, "g.csv:12002: this looks like a total"),
    "a stray -1": ({"g.txt": PAIRS + "5\t-1\n" + PAIRS}, "g.txt:12001: '-1'"),
    "a stray in a short file": ({"g.txt": FEW + "sum,3\n2,sum\n"}, "g.txt:5: 'sum'"),
    "a stray beside weights": ({"g.csv": "src,dst,weight\n" + rows("{},{},0.5", LONG) + "7,all,1\n"}, "g.csv:12002: 'all'"),
    "a stray in lists": ({"g.txt": "0 1\n" + "".join(f"{n} {n + 1} {n + 2}\n" for n in range(1, 9000)) + "9000 x\n"}, "g.txt:9001: 'x'"),
    "a null at both ends": ({"g.txt": PAIRS + "5\tNULL\nNULL\t6\n"}, "g.txt:12001: .*--null NULL"),
    "a header of other words in a later part": ({"t/a": FEW, "t/b": "follower,followee\n3,2\n"}, "t/b:1: 'followe"),
    "an exponent": ({"g.csv": '"from","to"\n7,2e+05\n200000,8\n8,7\n'}, "g.csv:2: '2e.05' may be another spelling"),
    "many exponents": ({"g.txt": PAIRS + "".join(f"1\t{n}e+05\n" for n in range(1, 9))}, "g.txt:12001: '1e.05'"),
    "versions below whole numbers": ({"g.txt": PAIRS + "2\t2.0\n2.1\t2.2\n2.2\t2.3\n"}, "2 and 2.0 are different"),
    "another header": ({"g.csv": "source,target\n" + rows("{},{}", NAMED) + "target,source\np1,p2\n"}, "g.csv:12002: this header differs"),
    "another header, in quotes": ({"g.csv": "source,target\n" + rows("{},{}", NAMED) + '"Src","Dst"\n'}, "g.csv:12002: this header differs"),
    "a first header, turned round": ({"g.txt": rows("{} {}", NAMED) + "to from\n"}, "g.txt:12001: this looks like a header"),
    "quotes in a later part": ({"t/a": rows("{}\t{}"), "t/b": '"elm"\t"yew"\n"oak"\t"fir"\n'}, "t/b:1: this file starts with names in quotes"),
    "apostrophes in a later part": ({"t/a": rows("{},{}"), "t/b": "\n'elm','yew'\n"}, "t/b:2: this file starts with names in quotes"),
    "quotes in one of many small parts": ({**{f"t/{n}": rows("{} {}") for n in range(20)}, "t/7": rows('"{}" "{}"')}, "t/7:1: .*in quotes"),
    "printed lists in a later part": ({"t/a": "a\tb,c\nb\tc\n", "t/b": "c\t['a', 'b']\n"}, "t/b:1: .*brackets"),
    "colons in a later part": ({"t/a": "a b c\nb c\nd\n", "t/b": "c: a b\n"}, "t/b:1: .*a colon"),
    "bars in a later part": ({"t/a": "a b c\nb c\nd\n", "t/b": "c|a\nc|b\n"}, "t/b:1: .*another separator"),
    "floats in the first part only": ({"t/a": rows("{}.0,{}.0", RING), "t/b": "3,2\n"}, "t/b:1: .*ids that end in .0"),
}  # fmt: skip


@pytest.mark.parametrize("kind", STOPS)
def test_what_stops_a_reader_on_the_master(kind, tmp_path):
    files, message = STOPS[kind]
    path = write(tmp_path, files)
    with pytest.raises(InputError, match=message) as stop:
        read(path)
    advice = stop.value.cause.rpartition("give --")[2].split()
    assert read(path, **({"format": advice[1]} if advice[0] == "format" else {"no_header": True}))


@both_kinds_of_stage
@pytest.mark.parametrize(
    "kind",
    [
        "a stray -1",
        "a stray beside weights",
        "a total of weights, below names",
        "another header",
        "quotes in one of many small parts",
    ],
)
def test_the_same_stops_a_job_at_the_same_line(kind, stages, tmp_path):
    files, message = STOPS[kind]
    with pytest.raises(InputError, match=message):
        pagerank(write(tmp_path, files), stages=stages, mappers=3, iterations=0)


def test_and_a_product_and_a_run_that_carries_on(tmp_path):
    path = write(tmp_path, STOPS["a total under a header"][0])
    with pytest.raises(InputError, match="g.csv:12002: 'Total'"):
        square(path)
    for _ in range(2):
        with pytest.raises(InputError, match="g.csv:12002: 'Total'"):
            pagerank(path, work=tmp_path / "work", iterations=0)


ISBNS = [("30", "12X"), ("13X", "1"), ("14X", "2")]
# The files, the options, and the links that they hold.
READ = {
    "pandas' floats in a later part": ({"t/a.csv": "source,target\n" + FEW, "t/b.csv": "source,target\n2,1.0\n3,\n"}, {}, [*RING, ("2", "1")]),
    "the same at both ends, without a header": ({"t/a": FEW, "t/b": "2.0,1.0\n"}, {}, [*RING, ("2", "1")]),
    "the same under a header of other words": ({"t/a": "u,v\n" + FEW, "t/b": "u,v\n2,1.0\n"}, {}, [*RING, ("2", "1")]),
    "floats throughout": ({"t/a": rows("{}.0,{}.0", RING), "t/b": "3.0,2.0\n"}, {}, [(f"{a}.0", f"{b}.0") for a, b in [*RING, ("3", "2")]]),
    "floats as they stand": ({"t/a": FEW, "t/b": "2,1.0\n"}, {"format": "edges"}, [*RING, ("2", "1.0")]),
    "many other names, far down": ({"g.txt": PAIRS + rows("{}\t{}", ISBNS)}, {}, LONG + ISBNS),
    "words that are said to be a link": ({"g.txt": "hub,root\n" + FEW + "4,5\n"}, {"no_header": True}, [("hub", "root"), *RING, ("4", "5")]),
    "a null that is said to be a name": ({"g.txt": FEW + "NA,1\n"}, {"no_null": True}, [*RING, ("NA", "1")]),
    "leading zeros": ({"g.txt": FEW + "01,1\n"}, {}, [*RING, ("01", "1")]),
    "pages with the names of columns": ({"g.csv": "source,target\n" + rows("{},{}", NAMED) + "to,end\n"}, {}, [*NAMED, ("to", "end")]),
    "the same header again": ({"g.csv": UNDER_A_HEADER + "Source,Target\n1,2\n"}, {}, [*LONG, ("1", "2")]),
    "one quoted title in a later part": ({"t/a": rows("{}\t{}"), "t/b": '"Heroes"\telm\n'}, {}, [*LINKS, ('"Heroes"', "elm")]),
    "KONECT's undirected header": ({"g.txt": "% sym unweighted\n% 2 3 3\n1 2\n1 3\n"}, {}, [("1", "2"), ("2", "1"), ("1", "3"), ("3", "1")]),
    "the same, with a format": ({"g.txt": "% sym\n1 2\n"}, {"format": "edges"}, [("1", "2"), ("2", "1")]),
    "the same, skipped": ({"g.txt": "% sym unweighted\n1 2\n"}, {"skip": 1}, [("1", "2")]),
    "KONECT's directed header": ({"g.txt": "% asym unweighted\n1 2\n"}, {}, [("1", "2")]),
    "a comment that only starts alike": ({"g.txt": "% sym links of a folder\n1 2\n"}, {}, [("1", "2")]),
    "two million empty lines": ({"g.txt": "a b\nb c\n" + "\n" * 2_000_000 + "c a\n"}, {}, [("a", "b"), ("b", "c"), ("c", "a")]),
}  # fmt: skip


@pytest.mark.parametrize("kind", READ)
def test_what_is_read(kind, tmp_path):
    files, options, links = READ[kind]
    assert read(write(tmp_path, files), **options)[0] == sorted(links)


@both_kinds_of_stage
@pytest.mark.parametrize("kind", ["pandas' floats in a later part", "KONECT's undirected header"])
def test_the_same_is_ranked(kind, stages, tmp_path):
    files, options, links = READ[kind]
    assert_ranks(pagerank(write(tmp_path, files), stages=stages, **options), links)


def test_other_names_are_counted_over_all_the_tasks(tmp_path):
    parts = {f"t/{number}": "{},{}\n".format(*link) for number, link in enumerate(ISBNS, 1)}
    assert_ranks(pagerank(write(tmp_path, {"t/0": FEW, **parts})), RING + ISBNS)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"t/a": "% asym unweighted\n1 2\n2 3\n", "t/b": "% sym unweighted\n3 4\n"},
            "t/b:1: this KONECT header",
        ),
        (
            {"t/a": "% sym unweighted\n1 2\n2 3\n", "t/b": "% asym unweighted\n3 4\n"},
            "t/b:1: this KONECT header",
        ),
    ],
)
def test_konect_headers_that_stop_a_run(files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, files))


@pytest.mark.parametrize("line", ["0 {}\n", "0\t{}\n", "0: {}\n"])
def test_a_first_line_of_numbers_that_fills_the_head_is_a_list(line, tmp_path):
    between = "," if "\t" in line else " "
    targets = [str(page) for page in range(1, 200_000)]
    path = write(tmp_path, {"g.txt": line.format(between.join(targets)) + line.replace("0", "1").format("0")})
    assert read(path)[0] == sorted([("1", "0"), *(("0", target) for target in targets)])


def test_and_is_not_passed_to_the_tasks(tmp_path):
    path = write(tmp_path, {"g.txt": "0\t" + ",".join(map(str, range(1, 200_000))) + "\n1\t0\n"})
    assert kiterank("pagerank", path, "--top", 1, "--iterations", 1).stdout == "(0,1.0000000000)\n"


@pytest.mark.parametrize("mark", [",", ";", " "])
def test_one_bad_weight_among_seeds_is_blamed_on_its_own_line(mark, tmp_path):
    graph = write(tmp_path, {"g.txt": rows("{} {}")})
    seeds = write(tmp_path, {"s.csv": "elm,1\nfir,n/a\noak,3\n".replace(",", mark)})
    with pytest.raises(InputError, match="s.csv:2: 'n/a' is not a number"):
        pagerank(graph, personalize=seeds)


def test_and_names_with_commas_are_no_weights(tmp_path):
    graph = write(tmp_path, {"g.tsv": "source\ttarget\nParis, Texas\tJuly 4, 1776\n"})
    seeds = write(tmp_path, {"s.txt": "July 4, 1776\nParis, Texas\n"})
    assert pagerank(graph, personalize=seeds, iterations=0).ranks == {"July 4, 1776": 1, "Paris, Texas": 1}


def table(*parts):
    """Two links in each part, and these further columns."""
    ends = (
        {"src": [a for a, _ in LINKS[at : at + 2]], "dst": [b for _, b in LINKS[at : at + 2]]}
        for at in (0, 2)
    )
    return {f"t/part-{at}.parquet": as_parquet(it | more) for at, (it, more) in enumerate(zip(ends, parts))}


@pytest.mark.parametrize(
    ("column", "message", "option", "links"),
    [
        ({"Weight": [9.0, 1.0]}, "a column weight", {"weight": "none"}, LINKS[:4]),
        (
            {"type": ["Directed", "Undirected"]},
            "Undirected",
            {"undirected": True},
            LINKS[:4] + [it[::-1] for it in LINKS[:4]],
        ),
    ],
)
def test_a_column_in_a_later_part_only(column, message, option, links, tmp_path):
    path = write(tmp_path, table({}, column))
    with pytest.raises(InputError, match=f"part-1.parquet: .*{message}"):
        pagerank(path)
    assert read(path, **option)[0] == sorted(links)


DAYS = [datetime.datetime(2026, 1, 5), datetime.datetime(2026, 1, 6)]
# A column in each of two parts, and a value that only its first row has.
UNLIKE = {
    "units of time": (pyarrow.array(DAYS, pyarrow.timestamp("us")), pyarrow.array(DAYS, pyarrow.timestamp("ns")), "2026-01-05"),
    "a date and a time": ([day.date() for day in DAYS], DAYS, "2026-01-05"),
    "scales": ([Decimal("1.5"), Decimal("2.0")], [Decimal("1.500"), Decimal("2.000")], "1.5"),
    "a real and an integer": ([1.0, 1.5], [1, 2], "1.0"),
    "an integer and a decimal": ([1, 2], [Decimal("1.00"), Decimal("2.00")], "1"),
    "an integer and text": ([1, 2], ["1", "2"], "1"),
}  # fmt: skip


@pytest.mark.parametrize("kind", UNLIKE)
def test_where_over_parts_of_unlike_types(kind, tmp_path):
    first, second, value = UNLIKE[kind]
    path = write(tmp_path, table({"c": first}, {"c": second}))
    assert read(path, where=f"c={value}")[0] == sorted(LINKS[0:4:2])
    assert read(path, where=f"c!={value}")[0] == sorted(LINKS[1:4:2])


@both_kinds_of_stage
def test_the_same_in_a_job(stages, tmp_path):
    first, second, value = UNLIKE["units of time"]
    path = write(tmp_path, table({"c": first}, {"c": second}))
    assert_ranks(pagerank(path, where=f"c={value}", stages=stages), LINKS[0:4:2])


def test_a_time_in_one_part_and_text_in_another_stops_where(tmp_path):
    path = write(tmp_path, table({"c": DAYS}, {"c": list(map(str, DAYS))}))
    with pytest.raises(InputError, match="part-1.parquet: --where: c is text here"):
        read(path, where="c=2026-01-05")


@pytest.mark.parametrize(("kind", "exact"), [("float16", 2**11), ("float32", 2**24), ("float64", 2**53)])
def test_float_ids_are_trusted_only_while_they_are_exact(kind, exact, tmp_path):
    def path(largest):
        ids = pyarrow.array([float(largest), 5.0]).cast(kind)
        return write(tmp_path, {"g.parquet": as_parquet({"src": ids, "dst": [1, 2]})})

    assert read(path(exact - 1))[0] == sorted([(str(exact - 1), "1"), ("5", "2")])
    with pytest.raises(InputError, match=f"only below {exact}"):
        read(path(exact))


def test_the_year_9999(tmp_path):
    """As Spark writes it in Parquet. pyarrow cannot read it from ORC, which matters only if it is asked to."""
    until = pyarrow.array([datetime.datetime(9999, 12, 31), DAYS[0]], pyarrow.timestamp("us"))
    columns = {"src": ["a", "b"], "dst": ["b", "c"], "until": until}
    path = write(tmp_path, {"g.parquet": as_parquet(columns, use_deprecated_int96_timestamps=True)})
    assert read(path, where="until=9999-12-31")[0] == [("a", "b")]
    assert read(path, where="until=2026-01-05")[0] == [("b", "c")]
    orc.write_table(pyarrow.table(columns), tmp_path / "g.orc")
    assert_ranks(pagerank(tmp_path / "g.orc"), [("a", "b"), ("b", "c")])
    with pytest.raises(InputError, match="no time before 1677 or after 2262"):
        read(tmp_path / "g.orc", where="until=2026-01-05")


def test_a_footer_that_pyarrow_cannot_read_may_be_sound(tmp_path):
    packed = as_parquet({"src": ["a"], "dst": ["b"]})
    footer = int.from_bytes(packed[-8:-4], "little")
    path = write(tmp_path, {"g.parquet": packed[: -8 - footer] + b"\xff" * footer + packed[-8:]})
    with pytest.raises(InputError, match="newer type of column: upgrade pyarrow"):
        read(path)
