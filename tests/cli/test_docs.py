"""The docs' commands, run as printed, give the output that is printed."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, need

PAGES = ["docs/by-hand.md", "README.md", "docs/pagerank.md", "docs/inputs.md", "docs/stream.md"]
PAGES += [
    "docs/tables.md",
    "examples/README.md",
    "docs/grading.md",
    "docs/recommending.md",
    "docs/graph-formats.md",
]


def transcript(page):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    return [
        entry.split("\n", 1) for block in blocks for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
    ]


def check(commands, folder, path):
    for name in ("data", "examples", "streaming", "tests", "tasks.py"):
        (folder / name).symlink_to(ROOT / name)
    env = {**os.environ, "PATH": f"{path}{os.pathsep}{os.environ['PATH']}"}
    assert commands
    for command, expected in commands:
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"], cwd=folder, env=env, stdout=subprocess.PIPE, text=True
        )
        assert done.stdout == expected, command


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_a_page_as_printed(page, tmp_path):
    check(transcript(page), tmp_path, Path(sys.executable).parent)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/recommending.md", pytest.param("docs/library.md", marks=pytest.mark.slow)]
)
def test_a_pages_python_as_printed(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = "\n".join(re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL))
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page, page, 0))
    assert tried and not failed


@pytest.mark.cluster
@pytest.mark.parametrize("which", ["oldest", "newest"])
def test_the_line_stages_on_other_pythons(which, tmp_path):
    folders = [*Path.home().glob(".pyenv/versions/*/bin"), *map(Path, os.get_exec_path())]
    found = {
        int(program.suffix[1:]): program
        for folder in folders
        if folder.name != "shims"
        for program in folder.glob("python3.*")
        if program.suffix[1:].isdigit()
    }
    need(9 in found and max(found) > 11, "Python 3.9, and one after 3.11")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(found[9 if which == "oldest" else max(found)])
    pipes = [entry for entry in transcript(PAGES[0]) if not re.search("block|invoke", entry[0])]
    check(pipes, tmp_path, tmp_path / "bin")


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "examples/README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            file = page.parent / target if target else page
            assert file.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
                ], (page, anchor)
