"""Rankings: the formats that are read, what is forgiven, and what never is."""

import csv
import gzip
import io
import json
import random

import numpy as np
import pytest

from diffing import diff, diff_texts, power_iteration, printed, random_links, run
from kiterank.results.rankings import read_ranks
from kiterank.results.stored import Stored
from kitestream.mapreduce import InputError
from support import DATA, shared

RANKS = {
    "Washington,_D.C.": 3.25,
    "Mercury (planet)": 1.0123456789,
    "1984": 0.75,
    'say "hi", 2': 0.5000000001,
    "a: b": 0.15,
    "Éire's": 0.15,
    "=1+1": 0.0001,
}
PAIRS = printed(RANKS)
IMPORTS = (DATA / "imports.ranks").read_text()
LINES = IMPORTS.splitlines(keepends=True)
IMPORTED = {line[1:].split(",")[0]: float(line.split(",")[1][:-2]) for line in LINES}


def table(header, row, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(
        [*header, *(row(at, *entry) for at, entry in enumerate(RANKS.items()))]
    )
    return text.getvalue()


FORMATS = {
    "nodes": printed(RANKS, "{}: {:.10f}\n"),
    "tsv": printed(RANKS, "{}\t{!r}\n"),
    "rank first": printed(RANKS, "{1!r}\t{0}\n"),
    "spaces": printed(RANKS, "{} {!r}\n"),
    "Scala tuples": printed(RANKS, "({},{!r})\n").replace("0.0001", "1.0E-4"),
    "Python tuples": printed(RANKS, "({!r}, {!r})\n"),
    "Spark's example": printed(RANKS, "{} has rank: {!r}.\n"),
    "records": printed(RANKS, "{}\t{!r}\ta,b\n").replace("\ta,b", "\t", 1),
    "records with spaces": printed(RANKS, "{}\t{!r} 2 3\n"),
    "no blank after the colon": printed(RANKS, "{}:{!r}\n"),
    "rank first, with a colon": printed(RANKS, "{1!r}: {0}\n"),
    "trailing tab": PAIRS.replace("\n", "\t\n"),
    "trailing space": PAIRS.replace("\n", " \n"),
    "Windows": "\ufeff" + PAIRS.replace("\n", "\r\n"),
    "blank lines and no last newline": "\n" + PAIRS.replace("\n", "\n\n").strip(),
    "decimal commas": "".join(
        f"({page},{f'{rank:.10f}'.replace('.', ',')})\n" for page, rank in RANKS.items()
    ),
    "our csv": table([["page", "rank"]], lambda _, page, rank: [page.replace("=", "'="), rank]),
    "csv, all quoted": table([["Title", "Weight"]], lambda _, *entry: entry, quoting=csv.QUOTE_ALL),
    "csv with places": table([["rank", "node", "score"]], lambda at, page, rank: [at + 1, page, rank]),
    "csv from pandas": table([["", "article", "r"]], lambda *entry: entry),
    "csv, rank first": table([["rank", "page"]], lambda _, page, rank: [rank, page]),
    "csv without a header": table([], lambda _, *entry: entry),
    "semicolons": table([["page", "rank"]], lambda _, p, r: [p, str(r).replace(".", ",")], delimiter=";"),
    "csv with an empty column": table([["page", "rank", ""]], lambda _, *entry: [*entry, ""]),
    "tsv, all quoted": table([], lambda _, *entry: entry, delimiter="\t", quoting=csv.QUOTE_ALL),
    "mrjob": printed({json.dumps(page): rank for page, rank in RANKS.items()}, "{}\t{!r}\n"),
    "a pandas series": table([["", "0"]], lambda _, *entry: entry),
    "tsv with a header": "page\trank\n" + printed(RANKS, "{}\t{!r}\n"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_read_and_forgiven(tmp_path, name):
    assert diff_texts(tmp_path, FORMATS[name], PAIRS)["summary"].startswith("the same but for format")
    assert list(read_ranks(Stored.at(str(tmp_path / "actual")))) == [
        (p.encode(), r) for p, r in RANKS.items()
    ]
    has_links = name.startswith("records")  # A result must have all that its reference has.
    assert diff_texts(tmp_path, PAIRS, FORMATS[name])["verdict"] == ("different" if has_links else "same")
    assert diff_texts(tmp_path, FORMATS[name].replace("1984", "1985"), PAIRS)["missing"] == 1


@pytest.mark.parametrize(
    "line",
    [
        "{}\t{}\n",
        "{1}\t{0}\n",
        "{} {}\n",
        "{},{}\n",
        "{}\t{} 1 2\n",
        "{}\t{}\t3\n",
        "{} {} 3 7\t\n",
        "{}:{}\n",
        "{1}: {0}\n",
        "({}, {})\n",
    ],
)
def test_pages_that_are_numbers(tmp_path, line):
    ranks = {7: 2.5, 10: 1.0, 3: 0.25}
    assert diff_texts(tmp_path, printed(ranks, line), printed(ranks))["verdict"] == "same"
    has_links = not line.endswith(("}\n", ")\n"))
    assert diff_texts(tmp_path, printed(ranks), printed(ranks, line))["verdict"] == (
        "different" if has_links else "same"
    )


def test_records_between_spaces_with_hadoops_tab(tmp_path):
    actual = "elm 0.5 fir oak\t\nfir 0.2\t\noak 0.3 elm\t\n"
    assert diff_texts(tmp_path, actual, "(elm,0.5)\n(oak,0.3)\n(fir,0.2)\n")["verdict"] == "same"
    assert diff_texts(tmp_path, actual, "elm\t0.5\toak,fir\nfir\t0.2\t\noak\t0.3\telm\n")["verdict"] == "same"


def test_identical():
    assert run(DATA / "imports.ranks", DATA / "imports.ranks") == (0, "identical\n")


def test_tie_order_and_the_last_digit_are_forgiven_and_said(tmp_path):
    actual = "".join([*LINES[:-2], LINES[-1], LINES[-2].replace("0.1500000000", "0.1500000001")])
    summary = diff_texts(tmp_path, actual, IMPORTS)["summary"]
    assert summary == "the same but for tie order and the last digit (1 value)"


ONLY_ORDER = "the order is wrong, though all values agree; --any-order allows that"
WRONG = {
    "empty": ("", "the result is empty"),
    "blank": ("\n \n", "the result is empty"),
    "truncated": ("".join(LINES[:-1]), "1 missing of 181 pages"),
    "cut inside a line": (IMPORTS[:-5], "1 missing of 181 pages; 1 unreadable line"),
    "NaN": (IMPORTS.replace("14.3640275099", "NaN"), "1 differing of 181 pages"),
    "infinity": (IMPORTS.replace("15.3767025792", "Infinity"), "1 differing of 181 pages"),
    "repeated": (IMPORTS + LINES[-1], "1 repeated of 181 pages"),
    "repeated in place of another": ("".join([*LINES[:-1], LINES[-2]]), "1 missing, 1 repeated of 181 pages"),
    "extra": (IMPORTS + "(more,0.1500000000)\n", "1 extra of 181 pages"),
    "two units": (IMPORTS.replace("14.3640275099", "14.3640275101"), "1 differing of 181 pages"),
    "out of order": ("".join([LINES[1], LINES[0], *LINES[2:]]), ONLY_ORDER),
    "ascending": ("".join(LINES[::-1]), ONLY_ORDER),
    "a failed entry on top": ("z\tnull\n" + printed(IMPORTED, "{}\t{:.10f}\n"), "1 unreadable line"),
    "an entry without a rank on top": ("(z,)\n" + IMPORTS, "1 unreadable line"),
    "links on top": ("z\tb,c\ny\t\n" + printed(IMPORTED, "{}\t{:.10f}\n"), "2 unreadable lines"),
    "a count without a page on top": ("\t2\n" + printed(IMPORTED, "{}\t{:.10f}\n"), "1 unreadable line"),
    "a page's links on top": ("z\tabc\n" + printed(IMPORTED, "{}\t{:.10f}\n"), "1 unreadable line"),
    "a log line with a fraction": (
        printed(IMPORTED, "{} {:.10f}\n") + "It took 1.5 seconds\n",
        "1 unreadable line",
    ),
    "a log line": (IMPORTS + "Job done\n", "1 unreadable line"),
    "a matrix": ("1 2 3\n4 5 6\n", "a matrix against a ranking"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_result_never_passes(tmp_path, name):
    text, problem = WRONG[name]
    assert diff_texts(tmp_path, text, IMPORTS)["summary"] == f"different: {problem}"
    assert diff_texts(tmp_path, text, IMPORTS, tolerance=1e-13)["verdict"] == "different"


@pytest.mark.parametrize("name", ["empty", "cut inside a line", "NaN", "infinity", "repeated", "a log line"])
def test_a_broken_reference_is_trouble_even_against_itself(tmp_path, name):
    with pytest.raises(InputError, match="reference"):
        diff_texts(tmp_path, WRONG[name][0], WRONG[name][0])


@pytest.mark.parametrize("line", ["({},{:.10f})\n", "{}\t{!r}\n", "{},{!r}\n"])
def test_no_cut_and_no_changed_digit_passes(tmp_path, line):
    chance = random.Random(1)
    text = printed({f"p{number}": 1 + chance.random() for number in range(2)}, line)
    # Digits beyond the ninth decimal may be forgiven.
    for at in range(text.rindex(".") + 7):
        changed = text[:at] + str((int(text[at]) + 1) % 10) + text[at + 1 :] if text[at].isdigit() else ""
        for actual in (text[:at], changed if "." in text[max(at - 9, 0) : at + 2] else ""):
            try:
                assert diff_texts(tmp_path, actual, text)["verdict"] == "different"
            except InputError as trouble:
                assert "actual:1: expected a ranking" in str(trouble)


def test_ties_cannot_creep_upwards(tmp_path):
    ranks = {f"p{step}": 1 + step * 1e-10 for step in range(5)}
    ascending = "".join(printed(ranks).splitlines(keepends=True)[::-1])
    assert diff_texts(tmp_path, ascending, printed(ranks))["order_wrong"]


def test_a_tolerance_forgives_values_but_not_order(tmp_path):
    assert (
        diff_texts(tmp_path, "a\t2.001\nb\t2.0\n", "a\t2.002\nb\t2.0\n", tolerance=1e-3)["verdict"] == "same"
    )
    assert diff_texts(tmp_path, "b\t2.0\na\t2.001\n", "a\t2.001\nb\t2.0\n", tolerance=1e-3)["order_wrong"]


def test_a_rising_order_is_judged_unless_it_is_the_order_of_the_names(tmp_path):
    assert diff_texts(tmp_path, "a\t0.5\nb\t0.2\nc\t0.3\n", "b\t0.2\nc\t0.3\na\t0.5\n")["order_wrong"]
    assert diff_texts(tmp_path, "c\t0.2\nb\t0.2\na\t0.5\n", "b\t0.2\nc\t0.2\na\t0.5\n")["verdict"] == "same"
    assert diff_texts(tmp_path, "c\t0.5\na\t0.2\nb\t0.3\n", "a\t0.2\nb\t0.3\nc\t0.5\n")["verdict"] == "same"


def test_every_column_of_the_reference_is_compared(tmp_path):
    reference = "node,score,degree,share\na,0.5,3,0.3333\nb,0.3,2,0.6667\n"

    def summary(actual):
        return diff_texts(tmp_path, actual, reference)["summary"]

    assert summary("node,share,degree,score\na,0.33333,3,0.5\nb,0.66667,2,0.3\n").startswith("the same")
    assert summary(reference.replace(",2,", ",1,")) == "different: other values of 'degree' in 1 row"
    assert summary(reference.replace(",2,", ",,")) == "different: other values of 'degree' in 1 row"
    assert summary("a\t0.5\nb\t0.3\n").endswith("the reference has: values of 'degree', values of 'share'")
    described = {"reference_pattern": "{page},{rank},{_}", "reference_skip": 1}
    assert diff_texts(tmp_path, "a\t0.5\nb\t0.3\n", reference, **described)["verdict"] == "same"


@pytest.mark.parametrize("line", ["({},{:.10f})\n", "{}\t{:.10f}\n", "{} = {:.10f}\n"])
def test_a_footer_is_named_and_fails(tmp_path, line):
    with_footer = printed(IMPORTED, line) + "\ntotal = 181.0\n"
    finding = diff_texts(tmp_path, with_footer, IMPORTS)
    assert (finding["verdict"], finding["cause"]) == ("different", "a footer below the results")
    assert "all values agree, but the result ends with a footer, 'total = 181.0'" in finding["notes"][0]
    finding = diff_texts(tmp_path, with_footer.replace("15.37", "15.38"), IMPORTS)
    assert finding["cause"] == "no cause found" and "ends with a footer" in finding["notes"][-1]


def test_a_footer_of_the_reference_is_named_too(tmp_path):
    with pytest.raises(InputError, match="reference:182: .* that is a footer"):
        diff_texts(tmp_path, IMPORTS, IMPORTS + "Sum of ranks: 181\n")


def test_order_is_not_judged_for_nodes_or_against_an_unsorted_reference(tmp_path):
    assert diff_texts(tmp_path, "b: 1.0\na: 2.0\n", "(a,2.0)\n(b,1.0)\n")["verdict"] == "same"
    assert (
        diff_texts(tmp_path, "(c,0.5)\n(b,1.0)\n(a,2.0)\n", "b: 1.0\na: 2.0\nc: 0.5\n")["verdict"] == "same"
    )


@pytest.mark.parametrize(
    ("line", "verdict"),
    [("({},{:.10f})\t\r\n", "same"), ("{}\t{:.10f}\n", "different"), ("({},{:.12f})\n", "different")],
)
def test_same_format(tmp_path, line, verdict):
    assert diff_texts(tmp_path, printed(IMPORTED, line), IMPORTS, same_format=True)["verdict"] == verdict


def test_exact(tmp_path):
    def summary(actual):
        return diff_texts(tmp_path, actual, "any\ntext\n", exact=True)["summary"]

    assert summary("any\ntext\n") == "identical"
    assert summary("any\nnext\n") == "different: the bytes first differ on line 2, at byte 5"
    assert summary("any\ntext") == "different: the result ends first, after 8 bytes"
    with pytest.raises(InputError, match="empty"):
        diff_texts(tmp_path, "", "", exact=True)


def test_a_job_folder_is_its_parts_in_order(tmp_path):
    (tmp_path / "part-00000").write_text("".join(LINES[:50]))
    (tmp_path / "part-00001").touch()
    (tmp_path / "part-00002.gz").write_bytes(gzip.compress("".join(LINES[50:]).encode()))
    assert diff(tmp_path, DATA / "imports.ranks")["verdict"] == "identical"
    assert diff(tmp_path, DATA / "imports.ranks", exact=True)["verdict"] == "identical"
    (tmp_path / "part-00000").rename(tmp_path / "part-00003")
    assert diff(tmp_path, DATA / "imports.ranks")["order_wrong"]
    (tmp_path / "_temporary").mkdir()
    with pytest.raises(InputError, match="has not finished"):
        diff(tmp_path, DATA / "imports.ranks")


LINKS = random_links(1)
TRUE = power_iteration(LINKS, convention="probability")
MEAN_ONE = {page: rank * len(TRUE) for page, rank in TRUE.items()}
SINGLE = power_iteration(LINKS, convention="probability", kind=np.float32)
FACTOR = f"a constant factor of {1 / len(TRUE):.6g} (sums to 1 against sums to {len(TRUE)})"


@pytest.mark.parametrize(
    ("actual", "reference", "cause"),
    [
        (printed(TRUE), printed(MEAN_ONE), FACTOR),
        (printed(TRUE, "{}\t{!r}\n"), printed(MEAN_ONE, "{}\t{!r}\n"), FACTOR),
        (printed(SINGLE, "{}\t{!r}\n"), printed(TRUE, "{}\t{!r}\n"), "single precision"),
        (printed(SINGLE), printed(TRUE), "single precision"),
        (
            printed({p: np.float32(r) for p, r in SINGLE.items()}, "{}\t{!s}\n"),
            printed(TRUE),
            "single precision",
        ),
        (printed(TRUE), printed(SINGLE), "the reference is in single precision"),
        (printed(SINGLE), printed(MEAN_ONE), f"{FACTOR}, single precision"),
        (printed(MEAN_ONE, "({},{:.2f})\n"), printed(MEAN_ONE), "cut or rounded to 2 decimals"),
        (printed(MEAN_ONE, "({},{:g})\n"), printed(MEAN_ONE), "cut or rounded to 6 digits"),
        ("0: 1.5\n1: 0.25\n2: 1.25\n", "1: 1.5\n2: 0.25\n3: 1.25\n", "indices from 0"),
        (printed(power_iteration(LINKS, 9)), printed(power_iteration(LINKS)), "no cause found"),
    ],
    ids=lambda text: text[:12],
)
def test_causes_from_two_files(tmp_path, actual, reference, cause):
    assert diff_texts(tmp_path, actual, reference)["cause"] == cause


@pytest.mark.parametrize("size", [1e-9, 1e-7, 1e-5, 1e-2])
def test_noise_has_no_cause(tmp_path, size):
    chance = random.Random(2)
    noisy = {page: rank * (1 + chance.gauss(0, size)) for page, rank in MEAN_ONE.items()}
    assert diff_texts(tmp_path, printed(noisy), printed(MEAN_ONE))["cause"] == "no cause found"


def test_the_kite_in_single_precision_passes_with_the_advised_tolerance(tmp_path):
    matrix = np.loadtxt(DATA / "kite.txt")
    ranks = power_iteration([(row + 1, column + 1) for row, column in np.argwhere(matrix)], damping=0.8)
    texts = printed(ranks, "{}: {:.10f}\n"), (DATA / "kite.ranks-float32").read_text()
    finding = diff_texts(tmp_path, *texts)
    assert (finding["cause"], finding["advised_tolerance"]) == ("the reference is in single precision", 1e-6)
    assert diff_texts(tmp_path, *texts, tolerance=1e-6)["verdict"] == "same"


def test_wikispeedia_with_its_ties_in_another_order(tmp_path):
    reference = shared("reference/wikispeedia.ranks").read_bytes()
    lines = sorted(reference.splitlines(True), key=lambda line: (-float(line.rpartition(b",")[2][:-2]), line))
    assert diff_texts(tmp_path, b"".join(lines), reference)["summary"] == "the same but for tie order"


def test_a_real_lab_result_in_another_format(tmp_path):
    reference = shared("datasets/lab/part-r-00000").read_bytes()
    actual = b"".join(
        b" ".join(line.strip()[1:-1].rsplit(b",", 1)) + b"\n" for line in reference.splitlines()
    )
    assert (
        diff_texts(tmp_path, actual, reference)["summary"]
        == "the same but for format (page rank against pairs)"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("(a,1.5)\n\n(b,1.\n", "ranks:3: expected"),
        ("a\tNaN\n", "'a' is nan"),
        ("a\n", ":1: "),
    ],
)
def test_read_ranks_refuses(tmp_path, text, message):
    (tmp_path / "ranks").write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_ranks(Stored.at(str(tmp_path / "ranks"))))
