"""Help, mistyped options, defaults, the summary, and what a terminal shows."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from kiterank.cli.help import USUAL_OPTIONS
from oracle import as_dict
from support import ADD, COMMAND, DATA, IMPORTS, ROOT, ROUNDING, ROUNDING_RANKS, WORDS, environment, kiterank


def invoke(*words):
    command = [sys.executable, "-m", "invoke", "--search-root", ROOT, *words]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_help_has_groups_placeholders_and_an_example():
    page = kiterank("pagerank", "--help").stdout
    headings = re.findall(r"^(\w[\w ]+):$", page, re.M)
    assert headings == [
        "Usual options",
        "Ranking",
        "Recommending",
        "The result",
        "Reading the input",
        "Running",
        "On a cluster",
    ]
    assert (
        "--iterations N" in page and "--engine local|hadoop|spark" in page and "$ kiterank pagerank" in page
    )
    assert not re.search(r" VALUE|STRING", page)
    overview = kiterank("--help").stdout
    assert "cluster.start" in overview and not re.search("sudo|pty", overview)


def test_help_starts_no_job():
    for words in ["pagerank", "--help"], ["pagerank", str(ROUNDING), "--help"], ["--help", "pagerank"]:
        done = invoke(*words)
        assert done.returncode == 0 and "--damping" in done.stdout and not done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["pagerank", "--dampin", "0.8", ROUNDING], "--dampin: no such option; did you mean --damping?"),
        (["pagerank", ROUNDING, "--dry_run"], "--dry_run: no such option; did you mean --dry-run?"),
        (["cluster.start", "--worker=2"], "--worker: no such option; did you mean --workers?"),
        (["square", "diff", "--zzz"], "--zzz"),
        (["pagernak", ROUNDING], "pagernak: no such task; did you mean pagerank?"),
    ],
)
def test_a_mistyped_word_is_named(words, message):
    assert message in kiterank(*words, status=2).stderr


def test_also_under_invoke_and_a_value_may_look_like_an_option():
    assert "did you mean --damping?" in invoke("pagerank", "--dampin", "0.8", ROUNDING).stderr
    assert invoke("--dry", "pagerank", ROUNDING, "--queue", "--odd").stdout.startswith("set -e")


@pytest.mark.slow
def test_defaults_come_from_invokes_configuration_and_yield_to_the_command_line(tmp_path):
    settings = tmp_path / "settings.yaml"
    settings.write_text("kiterank:\n  damping: 0.5\n  pagerank:\n    iterations: 1\n    top: 2\n")
    assert invoke("--config", settings, "pagerank", ROUNDING, "--top", "1").stdout == "(z,1.5000000000)\n"
    settings.write_text("kiterank:\n  tolerance: 0.9\n")
    (tmp_path / "a").write_text("(a,1.5)\n")
    (tmp_path / "b").write_text("(a,1.0)\n")
    assert invoke("--config", settings, "diff", tmp_path / "a", tmp_path / "b").returncode == 1


@pytest.mark.slow
def test_the_summary_is_written(tmp_path):
    path = tmp_path / "s.json"
    words = ["pagerank", ROUNDING, "--output-format", "tsv", "--summary", path, "--iterations"]
    done = kiterank(*words, 2, "--define", "fs.s3a.secret.key=hush", "--define", "a=b")
    facts = json.loads(path.read_text())
    assert (facts["pages"], facts["links"], facts["iterations"], facts["converged"]) == (6, 7, 2, False)
    assert [step["name"] for step in facts["steps"]] == ["Data0", "Data1", "Data2", "Result"]
    assert facts["settings"]["define"] == {"fs.s3a.secret.key": "(hidden)", "a": "b"}
    assert facts["error_bound"] == pytest.approx(facts["changes"][-1] * 0.85 / 0.15)
    assert facts["total_rank"] == pytest.approx(sum(as_dict(done.stdout).values()))
    assert "give --overwrite" in kiterank(*words, 1, status=2).stderr


@pytest.mark.slow
def test_every_job_has_a_summary_and_none_replaces_an_input(tmp_path):
    path = tmp_path / "s.json"
    kiterank("square", DATA / "kite.txt", "--summary", path)
    assert json.loads(path.read_text())["rows"] == 10
    kiterank("stream", IMPORTS, "--mapper", WORDS, "--reducer", ADD, "--summary", path, "--overwrite")
    assert json.loads(path.read_text())["counters"] == [
        {"step": "Result", "group": "Words", "name": "lines", "value": 181}
    ]
    assert "is an input" in kiterank("pagerank", path, "--summary", path, "--overwrite", status=2).stderr


def on_a_terminal(*words):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [*COMMAND, *map(str, words)], env=environment(), stdout=subprocess.DEVNULL, stderr=theirs
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as screen:
            while more := screen.read(1 << 16):
                shown += more
    return shown.decode()


def test_tiny_steps_leave_no_lines_on_a_terminal():
    shown = on_a_terminal("pagerank", ROUNDING, "--iterations", 3, "--stages", "lines")
    assert "done in" not in shown and shown.count("\n") == 3


@pytest.mark.slow
def test_a_long_step_shows_a_bar_with_the_share_done():
    mapper = "sh -c 'echo reporter:status:3 of 4 >&2; cat; sleep 1'"
    assert "[###############-----]  75% job 1 of 1, running sh: map 0/1" in on_a_terminal(
        "stream", ROUNDING, "--mapper", mapper
    )


@pytest.mark.parametrize("words", [["--help"], ["pagerank", "--help"], ["--version"]], ids=" ".join)
def test_help_ends_quietly_once_its_reader_has_gone(words):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run([*COMMAND, *words], stdout=pipe, stderr=subprocess.PIPE, env=environment())
    assert (done.returncode, done.stderr) == (141, b"")


def jobs_in(said):
    return re.findall(r"^job (\d+) of (\d+), ([^:]+): done", said, re.M)


@pytest.mark.parametrize(
    "words",
    [
        ["pagerank", ROUNDING, "--stages", "blocks"],
        ["pagerank", ROUNDING, "--stages", "lines", "--iterations", 2, "--start", 0.5, "--pages", "pages"],
        ["pagerank", ROUNDING, "--stages", "lines", "--iterations", 3, "--convention", "neo4j"],
        ["pagerank", ROUNDING, "--plan", "streamed", "--pages", "pages"],
        ["pagerank", ROUNDING, "--plan", "streamed", "--work", "work"],
        ["pagerank", ROUNDING, "--plan", "partitioned", "--iterations", 2],
        ["explain", ROUNDING, "a"],
        ["square", DATA / "kite.txt", "--stages", "lines"],
        ["multiply", DATA / "kite.txt", DATA / "kite.square", "--stages", "blocks", "--reducers", 2],
        ["stream", ROUNDING, "--mapper", "cat", "--mapper", "rev", "--iterations", 2, "--work", "work"],
    ],
)
def test_progress_counts_the_jobs_and_keeps_the_planners_words_to_itself(words, tmp_path):
    (tmp_path / "pages").write_text(re.sub(r"\(|,.*", "", ROUNDING_RANKS))
    said = kiterank(*words, "--summary", "s.json", cwd=tmp_path).stderr
    jobs = len(json.loads((tmp_path / "s.json").read_text())["steps"])
    assert [job[:2] for job in jobs_in(said)] == [(str(number), str(jobs)) for number in range(1, jobs + 1)]
    assert not re.search("Whole|partition|tiles|stages|error", said)


def test_verbose_gives_the_planners_reasons():
    said = kiterank("square", DATA / "kite.txt", "--stages", "blocks", "--verbose").stderr
    assert "stages: blocks\n1 partition; tiles" in said


@pytest.mark.parametrize(
    ("options", "last_line"),
    [
        # By hand: the ranks go from (1, 1) to (0.5, 1) and (0.5, 0.75). With d = 1/2 the bound is the last change.
        (["--iterations", 0], "after 0 iterations, the ranks are those of the start"),
        (["--iterations", 2], "these are the ranks after exactly 2 iterations; more would move at most 20% of the total rank"),
        (["--tolerance", 1e-9], "the ranks converged in 3 iterations; more would not change them"),
    ],
)  # fmt: skip
def test_the_last_line_says_how_far_the_ranks_are_from_converged(options, last_line):
    said = kiterank("pagerank", "-", "--damping", 0.5, *options, input="a b\n").stderr
    assert said.splitlines()[-2:] == ["the graph has 2 pages, 1 link, 1 dead end", last_line]


def test_a_resumed_run_says_where_it_carries_on(tmp_path):
    words = ["pagerank", ROUNDING, "--work", tmp_path, "--iterations"]
    kiterank(*words, 1)
    assert "carrying on after job 2, which an earlier run finished\njob 3 of 4" in kiterank(*words, 2).stderr


@pytest.mark.parametrize("task", USUAL_OPTIONS)
def test_help_starts_with_the_usual_options(task):
    options = re.findall(r"^  --([\w-]+)", kiterank(task, "--help").stdout, re.M)
    usual = USUAL_OPTIONS[task].replace("_", "-").split()
    assert options[: len(usual)] == usual and len(set(options)) == len(options)
