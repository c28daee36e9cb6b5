"""Any job's output, compared as records; and options that must not change the wrong side."""

from contextlib import suppress

import pandas
import pytest

import kiterank as library
from diffing import diff, diff_texts, run
from kiterank.compare import sides
from kitestream.mapreduce import InputError
from support import kiterank

COUNTS = "cat\t2\ndog\t3\nfox\t1\nnew york\t2\n"
INDEX = "cat\td1,d2\ndog\td1\nfox\td2,d3\n"
RANKS = "(a,0.5)\n(b,0.3)\n(c,0.2)\n"


def each_line(template, text=COUNTS):
    return "".join(template.format(*line.split("\t")) + "\n" for line in text.splitlines())


SAME = {
    "an index from other reducers": ("fox\td2,d3\ncat\td1,d2\ndog\td1\n", INDEX),
    "an index of numbers": ("2\t4\n1\t2,3\n3\t5,6,7\n", "1\t2,3\n2\t4\n3\t5,6,7\n"),
    "lists between blanks": ("2\t4\n1\t2 3\n3\t5 6 7\n", "1\t2 3\n2\t4\n3\t5 6 7\n"),
    "a key that repeats": ("a\t2\nb\t1\na\t1\na\t2\n", "a\t1\na\t2\na\t2\nb\t1\n"),
    "reals of a key that repeats": ("a\t0.33333\na\t0.66667\n", "a\t0.667\na\t0.333\n"),
    "plain lines": ("pear\nan apple\n", "an apple\npear\n"),
    "several counts": ("dog\t3\t1\ncat\t2\t5\nfox\t1\t1\n", "cat\t2\t5\ndog\t3\t1\nfox\t1\t1\n"),
    "centres of clusters": ("1\t0.5\t2.5\t1.0\n0\t3.5\t1.5\t2.0\n", "0\t3.5\t1.5\t2.0\n1\t0.5\t2.5\t1.0\n"),
    "blanks for tabs": (INDEX.replace("\t", "  "), INDEX),
    "blanks for the reference's tabs": (INDEX, INDEX.replace("\t", " ")),
    "blanks in a value too": ("cat d1 d2\ndog d1\n", "cat\td1 d2\ndog\td1\n"),
    "blanks in a key too": ("new york d1\ndog d1,d2\n", "new york\td1\ndog\td1,d2\n"),
    "blanks around tabs": (each_line("{} \t {}\t"), COUNTS),
    "Spark's tuples": (each_line("({!r}, {})"), COUNTS),
    "mrjob's quotes": (each_line('"{}"\t{}'), COUNTS),
    "uniq -c": (each_line("      {1} {0}"), COUNTS),
    "a header": ("word,count\n" + each_line("{},{}"), COUNTS),
    "titles above a header": ("Lab 3: my job\n\nword\tcount\n" + COUNTS, COUNTS),
    "all in quotes": (each_line('"{}"\t"{}"'), COUNTS),
    "tuples with ids": ("(1949,111)\n(1950,-2)\n(1951,78)\n", "1949\t111\n1950\t-2\n1951\t78\n"),
    "common friends": ("0,2\t3,4,9\n0,1\t5\n1,2\t7\n", "0,1\t5\n0,2\t3,4,9\n1,2\t7\n"),
    "counts as reals": (each_line("{}\t{}.0"), COUNTS),
    "a rounded real": ("a\tx\t1.23456\tp\nb\ty\t2.5\tq\n", "a\tx\t1.235\tp\nb\ty\t2.500\tq\n"),
    "counts that rise with their keys": ("b\t2\nc\t3\na\t1\n", "a\t1\nb\t2\nc\t3\n"),
    "ties": ("b\t9\nc\t5\na\t5\n", "b\t9\na\t5\nc\t5\n"),
    "decimal commas against points": ("elm;0,50\nfir;0,25\n", "elm\t0.5\nfir\t0.25\n"),
}  # fmt: skip


@pytest.mark.parametrize("name", SAME)
def test_right_work_passes(tmp_path, name):
    assert diff_texts(tmp_path, *SAME[name])["verdict"] == "same"
    assert diff(tmp_path / "reference", tmp_path / "reference")["verdict"] == "identical"


ONLY_ORDER = "the order is wrong, though all values agree; --any-order allows that"
DIFFERENT = {
    "a lost document": (INDEX.replace("d2,d3", "d2"), INDEX, "1 differing of 3 keys"),
    "a count for the empty word": ("\t2\n" + COUNTS, COUNTS, "1 extra of 4 keys"),
    "several counts for the empty word": ("\t2\t7\ncat\t2\t5\ndog\t3\t1\n", "cat\t2\t5\ndog\t3\t1\n", "1 extra of 2 keys"),
    "a row like a comment": ("a,1,2\n#b,3,5\nc,5,6\n", "a,1,2\n#b,3,4\nc,5,6\n", "1 missing, 1 extra of 3 keys"),
    "a title": ("My result\n" + COUNTS, COUNTS, "1 extra of 4 keys"),
    "a key like a comment": (COUNTS, COUNTS + "#tag\t1\n", "1 missing of 5 keys"),
    "a lost column": (COUNTS, each_line("{}\t{}\td1"), "4 differing of 4 keys"),
    "a column more": (each_line("{}\t{}\td1"), COUNTS, "4 differing of 4 keys"),
    "lost keys": (each_line("{1}"), COUNTS, "4 missing, 4 extra of 4 keys"),
    "a line twice": (COUNTS + "fox\t1\n", COUNTS, "1 repeated of 4 keys"),
    "one of a key's values lost": ("a\t1\na\t2\n", "a\t1\na\t2\na\t2\n", "1 missing of 3 records"),
    "letter case": (COUNTS.replace("cat", "Cat"), COUNTS, "1 missing, 1 extra of 4 keys"),
    "an id's zeros": ("a\t7\nb\tx\n", "a\t007\nb\tx\n", "1 differing of 2 keys"),
    "numbers after a real, swapped": ("a\t0.5\t3\t7\nb\t0.2\t1\t2\n", "a\t0.5\t7\t3\nb\t0.2\t1\t2\n", "1 differing of 2 keys"),
    "a real cut short": ("a\tx\t1.2\tp\n", "a\tx\t1.235\tp\n", "1 differing of 1 key"),
    "a rising order": ("fir\t5\noak\t9\nash\t7\nelm\t1\n", "elm\t1\nfir\t5\nash\t7\noak\t9\n", ONLY_ORDER),
    "a falling order": ("a\t5\nb\t9\nc\t1\n", "b\t9\na\t5\nc\t1\n", ONLY_ORDER),
    "counts first, falling": ("9\tthe\n2\tcat\n5\ta\n", "9\tthe\n5\ta\n2\tcat\n", ONLY_ORDER),
    "tuples, count first": ("(1, 'dog')\n(5, 'fox')\n(2, 'cat')\n", "(5, 'fox')\n(2, 'cat')\n(1, 'dog')\n", ONLY_ORDER),
    "by a later field": ("c\t1996\t5\nb\t1977\t9\na\t1997\t7\n", "b\t1977\t9\na\t1997\t7\nc\t1996\t5\n", ONLY_ORDER),
    "a place, a word and a count": ("1\tthe\t12\n2\ta\t8\n", "1\tthe\t12\n2\tof\t8\n", "1 differing of 2 keys"),
    "nothing": ("\n", COUNTS, "the result is empty"),
}  # fmt: skip


@pytest.mark.parametrize("name", DIFFERENT)
def test_wrong_work_fails(tmp_path, name):
    actual, reference, problem = DIFFERENT[name]
    assert diff_texts(tmp_path, actual, reference)["summary"] == f"different: {problem}"


@pytest.mark.parametrize("line", ["{}\t{}", "{}: {}", "({},{})"])
def test_commas_that_may_be_lists_or_decimals_pass_only_as_both(tmp_path, line):
    actual, reference = (each_line(line, text) for text in ("cat\t1,20\ndog\t3,10\n", "cat\t1,2\ndog\t3,1\n"))
    with pytest.raises(InputError, match="--reference-pattern .* or --format lines"):
        diff_texts(tmp_path, actual, reference)
    assert diff_texts(tmp_path, actual, reference, format="lines")["verdict"] == "different"


@pytest.mark.parametrize(
    "actual",
    ["b\tx\t7\na\ty\t5\nc\tx\t1\n", "a\ty\t5\nb\tx\t7\nc\tx\t1\nc\ty\t0\n"],
    ids=["a zero left out", "not by value"],
)
def test_words_and_a_number_pass_only_as_both_triples_and_records(tmp_path, actual):
    reference = "b\tx\t7\na\ty\t5\nc\tx\t1\nc\ty\t0\n"
    with pytest.raises(InputError, match="--format triples or --format lines"):
        diff_texts(tmp_path, actual, reference)
    assert diff_texts(tmp_path, actual, reference, format="triples")["verdict"] == "same"
    assert diff_texts(tmp_path, actual, reference, format="lines")["verdict"] == "different"


@pytest.mark.parametrize("key", ["7", "cat"])
def test_a_list_with_document_0_is_no_whole_number(tmp_path, key):
    texts = f"{key}\t3,0\n8\t4,0\n", f"{key}\t3\n8\t4\n"
    for actual, reference in texts, texts[::-1]:
        with suppress(InputError):
            assert diff_texts(tmp_path, actual, reference)["verdict"] == "different"
        assert diff_texts(tmp_path, actual, reference, format="lines")["differing"] == 2


def test_the_pattern_that_is_advised_makes_commas_decimals(tmp_path):
    texts = "cat\t1,20\ndog\t3,10\n", "cat\t1,2\ndog\t3,1\n"
    assert diff_texts(tmp_path, *texts, reference_pattern=r"{page}\t{rank}")["verdict"] == "same"


@pytest.mark.parametrize(
    ("actual", "reference", "has_same_items"),
    [
        ("d2,d1", "d1,d2", True),
        ("['d2', 'd1']", "['d1', 'd2']", True),
        ("d2:1;d1:3;", "d1:3;d2:1;", True),
        ("(d2,1), (d1,3)", "(d1,3), (d2,1)", True),
        ("d2,1 d1,3", "d1,3 d2,1", True),
        ("d2\td1", "d1\td2", True),
        ("(d2,3), (d1,1)", "(d1,3), (d2,1)", False),
        ("d2,3 d1,1", "d1,3 d2,1", False),
        ("d2: 1 d1: 3", "d1: 3 d2: 1", True),
        ("d1: 1 d2: 3", "d1: 3 d2: 1", False),
        ("2.5,1.5,0.5", "0.5,1.5,2.5", False),
        ("d1,d1,d2", "d1,d2,d2", False),
    ],
)
def test_the_order_inside_lists(tmp_path, actual, reference, has_same_items):
    texts = [f"cat\t{it}\ndog\td1\n" for it in (actual, reference)]
    summary = diff_texts(tmp_path, *texts)["summary"]
    assert (
        summary.startswith("different: 1 differing") and ("--any-order allows" in summary) == has_same_items
    )
    assert (diff_texts(tmp_path, *texts, any_order=True)["verdict"] == "same") == has_same_items


def test_format_lines_keeps_the_formats_and_the_order_of_counts(tmp_path):
    assert (
        diff_texts(tmp_path, '"50"\t2\n"49"\t7\n"51"\t4\n', "49\t7\n50\t2\n51\t4\n", format="lines")[
            "verdict"
        ]
        == "same"
    )
    assert diff_texts(tmp_path, "cat 2\ndog 1\nfox 5\n", "fox 5\ncat 2\ndog 1\n", format="lines")[
        "order_wrong"
    ]
    assert diff_texts(tmp_path, "a,1\n", "a 1\n", format="lines")["verdict"] == "different"


def test_pairs_of_words_that_are_not_in_the_order_of_their_counts_do_not_pass(tmp_path):
    lines = ["(('e', 'f'), 5)\n", "(('a', 'b'), 2)\n", "(('c', 'd'), 1)\n"]
    with pytest.raises(InputError, match="--format triples or --format lines"):
        diff_texts(tmp_path, "".join(sorted(lines)), "".join(lines))


def test_reals_inside_a_field_are_text_and_the_report_says_so(tmp_path):
    finding = diff_texts(tmp_path, "c\t[1.5, 2.3000000000000003]\n", "c\t[1.5, 2.3]\n")
    assert finding["differing"] == 1 and "compared as text" in finding["notes"][0]


def test_a_tolerance_is_for_numbers_only(tmp_path):
    assert diff_texts(tmp_path, "a\t1001\tx\n", "a\t1000\tx\n", tolerance=0.01)["verdict"] == "same"
    assert diff_texts(tmp_path, "a\t1000\tx1001\n", "a\t1000\tx1000\n", tolerance=0.01)["differing"] == 1


@pytest.mark.slow
def test_the_report_speaks_of_keys_and_fields_and_one_long_key_widens_nothing(tmp_path):
    documents = ",".join(f"doc{number}" for number in range(200))
    (tmp_path / "r").write_text(f"cat\t2\t{documents}\ndog\t3\td1\nfox\t1\td2\n")
    (tmp_path / "a").write_text(
        f"cat\t2\t{documents.replace('doc120,', '')}\ndog\t4\td1\n{'x' * 900}\t1\td2\n"
    )
    done = kiterank("diff", tmp_path / "a", tmp_path / "r", status=1)
    assert done.stdout.splitlines() == [
        "different: 1 missing, 1 extra, 2 differing of 3 keys",
        "                         actual  reference",
        "differing  cat, field 3  ...doc119,doc121,doc122,doc123,doc124,doc125,doc126...  ...doc119,doc120,doc121,doc122,doc123,doc124,doc125...",
        "differing  dog, field 2  4       3",
        "missing    fox           -       1 d2",
        f"extra      {'x' * 120}...  1 d2    -",
        "largest error: 1; relative: 0.333",
    ]  # fmt: skip
    assert done.stderr == ""


def test_the_report_is_the_same_from_disk_as_from_memory(tmp_path, monkeypatch):
    reference = "".join(f"k{at % 700}\t{at}\t{at / 7:.4f}\td{at % 3},d9\n" for at in range(900))
    actual = "".join(
        f"k{at % 700}\t{at + (at % 50 == 0)}\t{at / 7}\td{at % 3},d9\n" for at in range(910, 5, -1)
    )
    from_memory = diff_texts(tmp_path, actual, reference)
    assert [from_memory[kind] for kind in ("missing", "extra", "differing")] == [6, 11, 17]
    monkeypatch.setattr(sides, "BASE_MEGABYTES", 128)
    assert diff_texts(tmp_path, actual, reference, memory=128) == from_memory


def test_counts_in_parquet_and_in_a_mapping(tmp_path):
    (tmp_path / "r").write_text("fox\t1\ncat\t2\ndog\t3\n")
    pandas.DataFrame({"term": ["fox", "cat", "dog"], "n": [1, 2, 3]}).to_parquet(tmp_path / "a.parquet")
    assert run(tmp_path / "a.parquet", tmp_path / "r")[0] == 0
    assert library.diff({"cat": 2, "dog": 3, "fox": 1}, tmp_path / "r").same
    assert not library.diff({"cat": 2, "dog": 4, "fox": 1}, tmp_path / "r").same


def test_bytes_that_are_no_text_are_no_records(tmp_path):
    with pytest.raises(InputError, match="--exact compares any bytes"):
        diff_texts(tmp_path, b"\x89PNG\0\0\0\rIHDR", b"\x89PNG\0\0\0\rIHDR")


@pytest.mark.parametrize(
    ("title", "text"),
    [("damping 0.85\n", RANKS), ("3 3\n", "1 2 3\n4 5 6\n7 8 9\n"), ("My result\n", COUNTS)],
    ids=["a ranking", "a matrix", "records"],
)
def test_skip_takes_a_title_from_either_side_and_never_an_entry(tmp_path, title, text):
    for sides_with_titles in (title + text, text), (text, title + text), (title + text, title + text + "\n"):
        assert diff_texts(tmp_path, *sides_with_titles, skip=1)["verdict"] == "same"
        assert diff_texts(tmp_path, *sides_with_titles, skip=2)["verdict"] == "same"
    rest = text.partition("\n")[2]
    assert diff_texts(tmp_path, title + rest, text, skip=1)["verdict"] == "different"
    with pytest.raises(InputError, match="--actual-skip or --reference-skip"):
        diff_texts(tmp_path, rest, text, skip=1)
    assert diff_texts(tmp_path, rest, text, reference_skip=1)["verdict"] == "same"


def test_skip_takes_no_entry_from_a_later_part(tmp_path):
    (tmp_path / "job").mkdir()
    (tmp_path / "job/part-0").write_text("My result\ncat\t2\n")
    (tmp_path / "job/part-1").write_text("dog\t3\n")
    (tmp_path / "r").write_text("cat\t2\n")
    assert diff(tmp_path / "job", tmp_path / "r", skip=1)["extra"] == 1


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "gb18030"])
@pytest.mark.parametrize("text", ["café\t2\nb\t1\n", "(café,0.5)\n(b,0.25)\n"])
def test_encoding_is_for_a_side_that_is_not_utf_8(tmp_path, encoding, text):
    other = text.encode(encoding)
    for texts in (other, text), (text, other), (other, other):
        assert diff_texts(tmp_path, *texts, encoding=encoding)["verdict"] == "identical"
    assert diff_texts(tmp_path, other, text.replace("é", "e"), encoding=encoding)["missing"] == 1


def test_separator_is_for_a_side_that_has_it(tmp_path):
    assert diff_texts(tmp_path, INDEX.replace("\t", "::"), INDEX, separator="::")["verdict"] == "same"
    assert diff_texts(tmp_path, "cat,d1,d2\n", "cat\td1,d2\n", separator=",")["differing"] == 1
    assert diff_texts(tmp_path, "1::2\n3::4\n", "1 2\n3 4\n", separator="::")["verdict"] == "same"
