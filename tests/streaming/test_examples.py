"""The textbook scripts in examples/, against the references of the Java programs."""

import subprocess
import sys

import pytest

import kiterank
from support import DATA, ROOT

EXAMPLES = ROOT / "examples"


def job(name, text):
    """Isolated, so that they could import nothing of ours."""
    for role in "mapper", "reducer":
        command = [sys.executable, "-I", "-S", EXAMPLES / f"{name}_{role}.py"]
        text = subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout
        text = b"".join(sorted(text.splitlines(keepends=True)))
    return text


@pytest.mark.parametrize("name", ["imports", "rounding"])
def test_pagerank(name, tmp_path):
    records = (DATA / f"{name}.txt").read_bytes()
    for _ in range(10):
        records = job("pagerank", records)
    (tmp_path / "records").write_bytes(records)
    assert kiterank.diff(tmp_path / "records", DATA / f"{name}.ranks").same


def test_a_page_that_is_only_a_target_is_ranked():
    assert job("pagerank", job("pagerank", b"a\tb\r\n\n")).split()[3:] == [b"b", b"0.2775"]


def test_square():
    rows = b"".join(b"%d\t%b\n" % row for row in enumerate((DATA / "kite.txt").read_bytes().splitlines(), 1))
    assert job("square", rows) == (DATA / "kite.square.cells").read_bytes()
    assert job("square", b"1\t0.5 2\n2\t0 -1\n") == b"(1,1)\t0.25\n(1,2)\t-1\n(2,1)\t0\n(2,2)\t1\n"
