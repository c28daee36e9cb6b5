"""When two values are the same, and that no value goes uncompared."""

import random
from decimal import Decimal

import numpy as np
import pytest
from scipy import sparse

from diffing import diff, diff_texts, power_iteration, printed, random_links
from kitestream.mapreduce import InputError
from oracle import ranked


def ranking(values):
    return "".join(f"p{at}\t{value}\n" for at, value in enumerate(values.split()))


def passes(folder, actual, reference, **options):
    return diff_texts(folder, actual, reference, **options)["verdict"] != "different"


@pytest.mark.parametrize(
    ("actual", "reference", "same"),
    [
        # Integers, and full precision.
        ("5.0 3.0", "5 3", True),
        ("10000000000000000001 3", "10000000000000000000 3", False),
        ("2.12345678904321 1.0", "2.12345678904421 1.0", True),
        ("2.12345678904321 1.0", "2.12345678904721 1.0", False),
        ("1.04 1.0", "1.0 1.0", False),
        ("1.0 0.9999999999999999", "1.0 1.0", True),
        ("1e-30 1e-40", "1e-30 1.1e-40", False),
        ("12400000.0 5.0", "1.25E7 5.0", False),
        # 1e-12 of the value, and 1e-15 of the mean rank.
        ("20000.1234567893 1.0000000000", "20000.1234567890 1.0000000000", True),
        ("20000.1234568893 1.0000000000", "20000.1234567890 1.0000000000", False),
        ("2.0 0.0", "2.0 9e-16", True),
        ("2.0 0.0", "2.0 2e-15", False),
        # Half a unit from a finer value, or a whole one where that is under a millionth.
        ("2.1249 1.5", "2.12 1.50", True),
        ("2.1251 1.5", "2.12 1.50", False),
        ("0.2549 0.25", "0.25 0.25", True),
        ("2.12345679 1.5", "2.123456 1.500000", True),
        ("0.12345679 0.1", "0.123456 0.100000", False),
        ("15.37674 0.150049", "15.3767 0.15", True),
        ("15.37674 0.150051", "15.3767 0.15", False),
        ("15.37674 0.2138124", "15.3767 0.213812", True),
        ("15.37674 0.2138128", "15.3767 0.213812", False),
        ("0.000012345674 0.0000012345674", "1.23457e-05 1.23457e-06", True),
        ("0.000012345674 0.0000012345644", "1.23457e-05 1.23457e-06", False),
        ("0.01 -0.004", "0.01 0.00", False),
        # At equal decimals.
        ("2.1234567891 1.0000000000", "2.1234567890 1.0000000001", True),
        ("0.5713 0.2137 0.1500", "0.5713 0.2138 0.1500", True),
        ("0.5714 0.2137 0.1500", "0.5713 0.2138 0.1500", False),
        ("0.5713 0.2136 0.1500", "0.5713 0.2138 0.1500", False),
        ("0.26 0.25", "0.25 0.25", False),
        ("0.2137 0.2137" + " 0.1500" * 18, "0.2138 0.2138" + " 0.1500" * 18, True),
        ("0.2137 0.2137" + " 0.1500" * 17, "0.2138 0.2138" + " 0.1500" * 17, False),
        # A result that is coarser than its reference.
        ("2.12 1.50", "2.1200 1.5000", True),
        ("2.1234567890 1.0000000000", "2.12345678904321 1.0", True),
        ("2.123456789 1.000000000", "2.12345678904321 1.0", False),
        ("0.0000001235 0.0000001000", "1.23456789e-07 1e-07", True),
        ("0.0000000123 0.0000000100", "1.23456789e-08 1e-08", False),
    ],
    ids=lambda value: str(value)[:24],
)
def test_the_rule(tmp_path, actual, reference, same):
    assert passes(tmp_path, ranking(actual), ranking(reference)) == same


def small_ranks(step, line):
    return printed({f"p{n}": (3 + n / 500) * 1e-6 * (1 + step * (-1) ** n) for n in range(2000)}, line + "\n")


LABELLED = "node,x,y,z\nr1,1.5,2.5,3.5\nr2,4.5,5.5,6.5\n"
WRONG = {
    "a wrong last column": (LABELLED.replace("6.5", "0"), LABELLED),
    "wrong columns after 1, 2, 3": ("1\t0.5\t9\t0\n2\t1.5\t4\t0\n3\t2.5\t0\t0\n", "1\t0.5\t7\t2.5\n2\t1.5\t8\t3.5\n3\t2.5\t9\t1\n"),
    "5% off, under six decimals": (small_ranks(0.05, "{}\t{!r}"), small_ranks(0, "{}\t{:f}")),
    "1e-5 off, at ten decimals": (small_ranks(1e-5, "{}\t{:.10f}"), small_ranks(0, "{}\t{!r}")),
    "zeros for a tiny matrix": ("0.0000000000 0.0000000000\n" * 2, "7e-12 1e-11\n1.5e-11 2.2e-11\n"),
    "negative ranks": ("a\t0.0\nb\t-0.009\nc\t-0.009\n", "a\t0.01\nb\t0.00\nc\t0.00\n"),
}  # fmt: skip


@pytest.mark.parametrize("name", WRONG)
def test_wrong_values_that_look_near(tmp_path, name):
    assert diff_texts(tmp_path, *WRONG[name], any_order=True)["differing"]


def sparse_pagerank(sources, targets, pages, start, iterations=10, damping=0.85):
    links = sparse.csr_array((1 / np.bincount(sources)[sources], (targets, sources)), (pages, pages))
    ranks = start
    for _ in range(iterations):
        ranks = damping * (links @ ranks) + (1 - damping) * start
    return dict(enumerate(ranks.tolist()))


@pytest.mark.slow
def test_six_decimals_of_small_ranks_show_a_wrong_run_and_say_how_little_they_check(tmp_path):
    pages, dice = 200_000, np.random.default_rng(1)
    sources, targets = np.repeat(np.arange(pages), 20), dice.integers(pages, size=20 * pages)

    def ranks(line, **settings):
        found = sparse_pagerank(sources, targets, pages, np.full(pages, 1 / pages), **settings)
        return printed(dict(list(found.items())[:3000]), line)

    reference = ranks("{}\t{:f}\n")
    summary = diff_texts(tmp_path, ranks("{}\t{!r}\n"), reference)["summary"]
    assert summary.startswith("the same but") and "keeps only 1 digit of its mean value" in summary
    for line in "{}\t{!r}\n", "{}\t{:f}\n":
        assert not passes(tmp_path, ranks(line, damping=0.8), reference)
        assert not passes(tmp_path, ranks(line, iterations=2), reference)


@pytest.mark.parametrize(
    "spell", [lambda rank: round(rank, 4), "{:g}".format, "{:.3e}".format, "{:.3f}".format]
)
def test_a_rounded_reference_passes_right_ranks_only(tmp_path, spell):
    links = random_links(2)
    ranks = dict(sorted(power_iteration(links).items(), key=lambda entry: -entry[1]))
    reference = "".join(f"{page},{spell(rank)}\n" for page, rank in ranks.items())
    assert passes(tmp_path, printed(ranks), reference)
    assert not passes(tmp_path, printed(power_iteration(links, damping=0.849)), reference)


@pytest.mark.slow
def test_scipys_ranks_for_a_star_pass_at_ten_decimals(tmp_path):
    spokes, hub = np.arange(1, 20_000), np.zeros(19_999, int)
    sources, targets = np.append(spokes, hub), np.append(hub, spokes)
    np.savetxt(tmp_path / "star.txt", np.column_stack([sources, targets]), "%d")
    theirs = printed(sparse_pagerank(sources, targets, 20_000, np.ones(20_000)))
    assert passes(tmp_path, theirs, ranked(tmp_path / "star.txt", tmp_path, stages="blocks"))


@pytest.mark.slow
@pytest.mark.parametrize("convention", ["classic", "probability"])
def test_our_personalized_ranks_pass_however_far_from_the_seed(tmp_path, convention):
    pages = 20_000
    sources = np.repeat(np.arange(pages), 3)
    targets = (sources + np.tile([0, 1, 7], pages)) % pages
    np.savetxt(tmp_path / "ring.txt", np.column_stack([sources, targets]), "%d")
    (tmp_path / "seed").write_text("0\n")
    options = {"convention": convention, "iterations": 80, "output_format": "tsv", "stages": "blocks"}
    ours = ranked(tmp_path / "ring.txt", tmp_path, personalize=str(tmp_path / "seed"), **options)
    theirs = sparse_pagerank(sources, targets, pages, np.eye(1, pages)[0], 80)
    assert 0 < theirs[7 * 80] < 1e-30 and passes(tmp_path, ours, printed(theirs, "{}\t{!r}\n"))


RECORDS = "ash\t0.15\t\nelm\t1.25\tfir,x%2Cy\nfir\t0.5\telm\nx,y\t2.5\t\n"


def test_records_come_in_key_order_and_their_links_in_any(tmp_path):
    pairs = "(x,y,2.5)\n(elm,1.25)\n(fir,0.5)\n(ash,0.15)\n"
    finding = diff_texts(tmp_path, RECORDS, pairs)
    assert finding["verdict"] == "same"
    assert finding["notes"] == ["only the result has links, so they were not compared"]
    for links in "x,y,fir", "x,y fir", "['fir', 'x,y']":
        assert passes(tmp_path, RECORDS.replace("fir,x%2Cy", links), RECORDS)


def test_a_dead_end_with_another_pages_links_fails(tmp_path):
    finding = diff_texts(tmp_path, RECORDS.replace("2.5\t", "2.5\telm"), RECORDS)
    assert (finding["summary"], finding["notes"]) == (
        "different: other links in 1 record",
        ["other links: x,y"],
    )


def test_any_order(tmp_path):
    texts = "b\t1.5\na\t2.5\n", "a\t2.5\nb\t1.5\n"
    assert diff_texts(tmp_path, *texts, any_order=True)["summary"] == "the same but for line order"
    assert not passes(tmp_path, "b\t1.5\na\t2.6\n", texts[1], any_order=True)


def test_the_report_says_how_it_read_and_what_it_left_out(tmp_path):
    def notes(actual, reference):
        return diff_texts(tmp_path, actual, reference)["notes"]

    assert notes("node,score,degree\na,1.5,7\n", "(a,1.5)\n") == [
        "only the result has values of 'degree', so they were not compared"
    ]
    assert "the reference: two columns of numbers, read as a ranking" in notes(
        "(1,1.5)\n(2,0.5)\n", "1 1.5\n2 0.5\n"
    )
    assert "the reference: two columns of numbers, read as a grid" in notes("1.5 1\n1 1\n", "1.5  1\n1 1\n")


def test_a_grid_against_a_labelled_one_and_labels_that_differ(tmp_path):
    assert passes(tmp_path, "1.5 2.5 3.5\n4.5 5.5 6.5\n", LABELLED)
    assert (
        diff_texts(tmp_path, LABELLED.replace("r2", "r3"), LABELLED)["summary"]
        == "different: other row labels in 1 place"
    )
    assert not passes(tmp_path, LABELLED.replace("y,z", "z,y"), LABELLED)


# A head, and a line for each of four rows, in which {n} counts from 1 and each # is a value.
LAYOUTS = [
    ("", "(p{n},#)"), ("", "('p{n}', #)"), ("", '"p{n}"\t#'), ("", "p{n}\t#"), ("", "p{n} has rank: #."),
    ("", "{n}: #"), ("", "#\tp{n}"), ("", "p{n} #"), ("", "# p{n}"), ("", "p{n},#"), ("", "{n} #"), ("", "Node {n} #"),
    ("page,rank\n", "p{n},#"), ("node;weight\n", "p{n};#"), (",0\n", "p{n},#"), (",title,r\n", "{n},p{n},#"),
    ("", "p{n}\t#\tp1,p2"), ("", "{n}\t#\t1"), ("", "{n}\t# 1 2"), ("", "p{n}\t#\tp1,p2\t#,#"),
    ("", "p{n}\t#\tp1\t\t#"), ("", "{n}\t#\t1\t#\t#"),
    ("", "#"), ("", "# #"), ("", "# # #"), ("", "#,#,#"), ("", "#\t#\t#"), ("", "#;#;#;#"),
    ("", "{n} # #"), ("", "{n},#,#,#"), ("", "{n}\t#\t#"), ("", "{n}\t#\t#\t#"), ("", "{n}\t# # #"),
    ("", "r{n} # #"), ("", "r{n},#,#"), ("", "r{n}\t#\t#"), ("", "r{n}\t#\t#\t#"), ("", "r{n}\t# #"), ("", "r{n}\t#\t#,#"),
    ("node,x,y\n", "r{n},#,#"), (",x,y,z\n", "r{n},#,#,#"), (",x,y\n", "{n},#,#"), (",0,1\n", "{n},#,#"),
    ("node\tx\ty\n", "r{n}\t#\t#"), ("id\tx\ty\n", "{n}\t#\t#"), ("node,value,value\n", "r{n},#,#"),
    ("node,kind,x,y\n", "r{n},tree,#,#"), ("node,score,\n", "r{n},#,#"), ('"x" "y"\n', '"r{n}" # #'),
    ("", "({n},1)\t#"), ("", "{n},1\t#"),
    ("%%MatrixMarket matrix coordinate real general\n4 4 4\n", "{n} 1 #"),
    ("%%MatrixMarket matrix coordinate real symmetric\n4 4 4\n", "{n} 1 #"),
    ("%%MatrixMarket matrix array real general\n2 2\n", "#"),
]  # fmt: skip
# Too broken to be a reference, which is trouble and no pass either.
REFUSED = {"r{n},tree,#,#"}


@pytest.mark.parametrize(("head", "line"), LAYOUTS, ids=repr)
def test_no_single_changed_value_passes_in_any_format(tmp_path, head, line):
    chance = random.Random(head + line)
    template = head + "".join(line.replace("#", "{{}}").format(n=n) + "\n" for n in range(1, 5))
    spell = chance.choice([repr, "{:.10f}".format, "{:f}".format, "{:g}".format, "{:.4f}".format])
    values = list(
        map(spell, sorted((chance.uniform(1, 9) for _ in range(template.count("{}"))), reverse=True))
    )
    reference = tmp_path / "reference"
    reference.write_text(template.format(*values))
    if line in REFUSED:
        with pytest.raises(InputError):
            diff(reference, reference)
        return
    assert diff(reference, reference)["verdict"] == "identical"
    for at, value in enumerate(map(Decimal, values)):
        unit = Decimal(10) ** max(value.as_tuple().exponent, -10)
        changed = [*values[:at], str(value + chance.choice([-2, 2]) * unit), *values[at + 1 :]]
        (tmp_path / "actual").write_text(template.format(*changed))
        assert diff(tmp_path / "actual", reference, any_order=True)["verdict"] == "different", changed
