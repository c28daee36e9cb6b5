"""`diff --each` on what students hand in."""

import gzip
import io
import json
import os
import re
import subprocess
import tarfile
import uuid
import zipfile

import pytest

from diffing import diff, run
from kiterank.compare import submissions
from kitestream.mapreduce import InputError
from support import DATA, kiterank

REFERENCE = DATA / "rounding.ranks"
RIGHT = REFERENCE.read_bytes()
FIRST, REST = RIGHT.split(b"\n", 1)
BESIDE = {
    "README.md": b"# Lab 3\n",
    "mapper.py": b"print(1)\n",
    "run.sh": b"hadoop jar\n",
    "Report.pdf": b"%PDF",
}
JOB = {
    "out/_SUCCESS": b"",
    "out/.part-00000.crc": b"\0",
    "out/part-00000": FIRST + b"\n",
    "out/part-00001": REST,
}


def zipped(tree, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, text in tree.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarred(tree):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in tree.items():
            (member := tarfile.TarInfo(f"./{name}")).size = len(text)
            archive.addfile(member, io.BytesIO(text))
    return packed.getvalue()


def under(folder, tree):
    return {f"{folder}/{name}": text for name, text in tree.items()}


def hand_in(folder, tree):
    for name, text in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)
    return folder


RIGHT_ONES = {
    "plain.txt": RIGHT,
    **under("nested/lab 3", {**BESIDE, **JOB, "input.txt": b"a\tb\n"}),
    **under("beside", {**BESIDE, "result.txt": RIGHT, "graph.txt": b"1\t2,3\n", "notes.txt": b"It ran.\n"}),
    **under("hive", {"000000_0": FIRST + b"\n", "000001_0": REST}),
    "mac.zip": zipped({**under("lab", {**BESIDE, **JOB}), "__MACOSX/lab/out/._part-00000": b"\0"}),
    "windows.ZIP": zipped({"lab\\mapper.py": b"", "lab\\output\\part-r-00000.gz": gzip.compress(RIGHT)}),
    "single.zip": zipped({"ranks.txt": RIGHT}),
    "moodle_17_file/lab.zip": zipped({**BESIDE, "ranks.txt": RIGHT}),
    "linux.tar.gz": tarred({**BESIDE, **JOB, "venv/lib/site-packages/a/part-0": b"0.5\n"}),
}


def test_the_result_is_found_beside_whatever_else_is_handed_in(tmp_path):
    rows = diff(hand_in(tmp_path, RIGHT_ONES), REFERENCE, each=True)
    assert {row["name"]: (row["verdict"], row["result"]) for row in rows} == {
        "beside": ("identical", "result.txt"),
        "hive": ("identical", None),
        "linux.tar.gz": ("identical", "out"),
        "mac.zip": ("identical", "lab/out"),
        "moodle_17_file": ("identical", "lab.zip/ranks.txt"),
        "nested": ("identical", "lab 3/out"),
        "plain.txt": ("identical", None),
        "single.zip": ("identical", "ranks.txt"),
        "windows.ZIP": ("identical", "lab/output"),
    }


WRONG = RIGHT.replace(b"0.", b"1.")
ZEROS = re.sub(rb"[\d.]+\)", b"0)", RIGHT)
DISAGREEING = {
    "an empty result": {"expected.txt": RIGHT, "result.txt": b""},
    "all zeros": {"expected.txt": RIGHT, "result.txt": ZEROS},
    "no numbers": {"expected.txt": RIGHT, "result.txt": re.sub(rb"[\d.]+\)", b"NaN)", RIGHT)},
    "a job that wrote nothing": {"expected.txt": RIGHT, "out/_SUCCESS": b""},
    "a job that wrote no ranks": {"expected.txt": RIGHT, "output/part-00000": b"Traceback\n"},
    "two exercises": {"q1/part-00000": WRONG, "q2/part-00000": RIGHT},
    "beside a handed-out job": {"given/part-r-00000": RIGHT, "result.txt": WRONG},
    "beside a handed-out part": {"part-r-00000": RIGHT, "result.txt": WRONG},
    "a damaged result": {"expected.txt": RIGHT, "result.gz": gzip.compress(RIGHT)[:-9]},
    "two wrong ones": {"first.txt": WRONG, "second.txt": ZEROS},
    "wrong iterations": {"Final.txt": RIGHT, **{f"work/Data{n}/part-00000": WRONG for n in (1, 2, 10)}},
}


@pytest.mark.parametrize("name", DISAGREEING)
def test_results_that_disagree_get_no_mark(name, tmp_path):
    tree = {**under("folder", DISAGREEING[name]), "packed.zip": zipped(DISAGREEING[name])}
    for row in diff(hand_in(tmp_path, tree), REFERENCE, each=True):
        assert row["verdict"] == "broken" and "2 results that do not agree" in row["summary"]


def test_an_unfinished_job_beside_a_copy_of_the_reference(tmp_path):
    hand_in(tmp_path, {"ann/expected.txt": RIGHT, "ann/job/_temporary/0/x": b"", "bob.pdf": b"%PDF"})
    ann, bob = diff(tmp_path, REFERENCE, each=True)
    assert "has not finished" in ann["summary"] and "it is a document" in bob["summary"]


def test_results_that_agree_are_marked_and_named(tmp_path):
    iterations = {"iter_1/part-00000": WRONG, "iter_2/part-00000": b"".join(sorted(RIGHT.splitlines(True)))}
    tree = {**under("right", {**JOB, "copy.txt": RIGHT}), **under("steps", {**iterations, **JOB})}
    tree |= under("wrong", {"a.txt": WRONG, "b.txt": WRONG.replace(b"\n", b"\r\n")})
    tree |= under("unsorted", iterations)
    rows = diff(hand_in(tmp_path, tree), REFERENCE, each=True)
    assert [(row["verdict"], row["result"], row["passed_over"]) for row in rows] == [
        ("identical", "copy.txt", ["out"]),
        ("same", "iter_2", ["out"]),
        ("different", "iter_2", []),
        ("different", "a.txt", ["b.txt"]),
    ]
    assert "in copy.txt; agrees with out" in run(tmp_path, REFERENCE, each=True)[1]


def test_pick_chooses_and_spares_what_it_does_not_match(tmp_path):
    hand_in(tmp_path, {"two.zip": zipped({**JOB, "mine.txt": WRONG}), **under("one", JOB)})
    assert [row["verdict"] for row in diff(tmp_path, REFERENCE, each=True, pick="mine*")] == [
        "identical",
        "different",
    ]
    assert run(tmp_path / "two.zip", REFERENCE, pick="**/out/part-*")[0] == 0
    with pytest.raises(InputError, match="nothing in it matches"):
        run(tmp_path / "one", REFERENCE, pick="Data2")


@pytest.mark.parametrize(
    ("reference", "others"),
    [
        (
            RIGHT,
            {"web.txt": b"1\t2\n1\t3\n2\t3\n", "weighted.txt": b"a b 0.5\nb a 1.5\n", "in/part-0": b"a\tb\n"},
        ),
        (b"cat\t2\ndog\t1\n", {"book.txt": b"the cat saw a dog\nand then the cat ran off\n"}),
        (b"7 10\n15 22\n", {"input.txt": b"1 2\n3 4\n", "input/A.txt": b"1 2\n3 4\n"}),
    ],
    ids=["a ranking", "records", "a matrix"],
)
def test_the_input_is_no_result(reference, others, tmp_path):
    hand_in(
        tmp_path, {"reference": reference, **under("class/ann", {**BESIDE, **others, "mine.txt": reference})}
    )
    (row,) = diff(tmp_path / "class", tmp_path / "reference", each=True)
    assert (row["verdict"], row["result"], row["passed_over"]) == ("identical", "mine.txt", [])


def test_a_link_is_followed_only_within_its_submission(tmp_path):
    hand_in(tmp_path, {**under("teacher", JOB), "class/own/runs/.7": RIGHT, **under("elsewhere", JOB)})
    links = {
        "file": REFERENCE,
        "folder": tmp_path / "teacher/out",
        "inside/result.txt": REFERENCE,
        "job/out": tmp_path / "teacher/out",
        "own/result.txt": "runs/.7",
        "teachers link": tmp_path / "elsewhere",
    }
    for name, target in links.items():
        (link := tmp_path / "class" / name).parent.mkdir(exist_ok=True)
        link.symlink_to(target)
    os.mkfifo(tmp_path / "class/pipe")
    rows = diff(tmp_path / "class", tmp_path / "teacher/out", each=True)
    assert {row["name"] for row in rows if row["verdict"] != "broken"} == {"own", "teachers link"}
    assert "a link or a special file is not read (result.txt)" in rows[2]["summary"]


def test_no_submission_stops_the_others(tmp_path):
    """Every method of packing, damaged at every seventh byte; and folders deeper than a path can name."""
    for method in zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA:
        whole = zipped({"é.txt": RIGHT}, method)
        for at in range(0, len(whole), 7):
            (tmp_path / f"{method}-{at}.zip").write_bytes(
                whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :]
            )
    hand_in(tmp_path, {"z-deep/result.txt": RIGHT, "z-plain.txt": RIGHT})
    subprocess.run(["mkdir", "-p", "d/" * 2040], cwd=tmp_path / "z-deep", check=True)
    try:
        *damaged, deep, plain = diff(tmp_path, REFERENCE, each=True)
    finally:
        subprocess.run(["rm", "-r", tmp_path / "z-deep"], check=True)  # Python's own removal recurses.
    assert {row["verdict"] for row in damaged} == {"broken", "identical"}  # Some bytes are only a date, say.
    assert deep["verdict"] == plain["verdict"] == "identical"


def test_other_lines_and_utf_16_are_told_apart_from_wrong_numbers(tmp_path):
    noise, text = b"DEBUG entering the reducer\n", RIGHT.decode()
    tree = {
        "noisy": FIRST + b"\n" + noise + REST,
        "noisy and wrong": FIRST + b"\n" + noise + REST.replace(b"0.", b"0.0"),
    }
    tree |= {"powershell": text.encode("utf-16"), "unmarked": text.encode("utf-16-be")}
    noisy, wrong, *wide = diff(hand_in(tmp_path, tree), REFERENCE, each=True)
    assert (noisy["verdict"], noisy["cause"], wrong["verdict"]) == (
        "broken",
        "other lines among the results",
        "different",
    )
    assert f"all values agree; take out {tmp_path}/noisy:2" in noisy["summary"]
    assert all(
        row["verdict"] == "broken" and "UTF-16" in row["summary"] and "save it as UTF-8" in row["summary"]
        for row in wide
    )


def test_an_archive_that_is_torn_unfinished_or_too_large_is_one_broken_submission(tmp_path, monkeypatch):
    monkeypatch.setattr(submissions, "MOST_UNPACKED", 10_000)
    tree = {
        "a.zip": zipped(JOB)[:-30],
        "b.tar.gz": tarred(JOB)[:-90],
        "c.zip": zipped({"ranks": bytes(20_000)}),
    }
    tree |= {
        "d.zip": zipped({"out/_temporary/0": b"", "out/part-00000": RIGHT}),
        "e.zip": zipped(BESIDE),
        "f": RIGHT,
    }
    summaries = [row["summary"] for row in diff(hand_in(tmp_path, tree), REFERENCE, each=True)]
    for summary, words in zip(
        summaries, ["damaged", "damaged", "limit", "not finished", "no file that may", "identical"]
    ):
        assert words in summary


@pytest.mark.cluster
def test_the_same_class_in_hdfs(hadoop, tmp_path):
    folder = f"/class-{uuid.uuid4().hex}"
    kiterank("put", hand_in(tmp_path, RIGHT_ONES), folder, env=hadoop.env)
    report = kiterank(
        "diff", f"hdfs://{folder}", REFERENCE, "--each", "--report", "json", env=hadoop.env
    ).stdout
    assert [row["result"] for row in json.loads(report)] == [
        row["result"] for row in diff(tmp_path, REFERENCE, each=True)
    ]
