"""Bad input and options, existing outputs, work folders, signals and full disks, on the local engine."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from kitestream.mapreduce import InputError
from oracle import ranked
from support import COMMAND, ROOT, ROUNDING, ROUNDING_RANKS, environment, kiterank, launch, need, started


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["no-such-file"], "no-such-file: no such file"),
        ([ROUNDING, "--damping", "1.5"], "--damping 1.5: expected a number from 0 to 1"),
        ([ROUNDING, "--iterations", "ten"], "--iterations ten: expected a whole number"),
        ([ROUNDING, "--tolerance", "nan"], "--tolerance nan"),
        ([ROUNDING, "--engine", "flink"], "expected one of local, hadoop, spark"),
        ([ROUNDING, "--encoding", "klingon"], "--encoding klingon"),
        ([ROUNDING, "--no-such-option"], "--no-such-option"),
        ([ROUNDING, "--output", ROUNDING / "below"], "cannot write in"),
        ([ROUNDING, "--work", "same", "--output", "same"], "--work cannot be the output"),
        ([ROUNDING, "--output", ROUNDING, "--overwrite"], "is an input"),
        ([ROUNDING, "--output", "ranks.gz"], "not compressed"),
        ([ROUNDING, "--output", "ranks.zst"], "not compressed"),
        ([ROUNDING, "--output", "r.JSON", "--output-format", "tsv"], "cannot be written as json"),
        ([ROUNDING, "--output", "r.xlsx"], "cannot be written as xlsx"),
        ([ROUNDING, "--output", "r.orc"], "cannot be written as orc"),
        ([ROUNDING, "--output", "r.mtx"], "end the name in .csv, .tsv, .parquet or .txt"),
        ([ROUNDING, "--define", "mapreduce.job.reduces=3"], "give --reducers"),
        ([], "input"),
    ],
)
def test_bad_usage_gets_one_line_and_status_2(words, message, tmp_path):
    said = kiterank("pagerank", *words, status=2, cwd=tmp_path).stderr
    assert message in said and said.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_a_matrix_is_not_passed_off_as_csv(tmp_path):
    said = kiterank("square", "-", "--output", tmp_path / "m.csv", input="1 2\n3 4\n", status=2).stderr
    assert "cannot be written as csv" in said


@pytest.mark.slow
def test_closed_streams(tmp_path):
    def without(descriptor, *words, status=0):
        return launch(
            "pagerank", *words, "--iterations", 0, preexec_fn=lambda: os.close(descriptor), status=status
        )

    assert without(0, "-", status=2).stderr == "kiterank: standard input is closed; name a file\n"
    assert without(1, ROUNDING, status=3).stderr.endswith("kiterank: Bad file descriptor\n")
    assert without(2, ROUNDING).stdout.count("1.0000000000") == 6


def test_a_link_without_a_source_names_its_line():
    assert (
        "standard input:2: the source is missing"
        in kiterank("pagerank", "-", input="a,b\n,c\n", status=2).stderr
    )


@pytest.mark.slow
def test_an_existing_output_is_refused_first_and_replaced_only_by_a_whole_result(tmp_path):
    output, bad = tmp_path / "-out 100%,#[1].txt", tmp_path / "bad.txt"
    output.write_text("old")
    output.chmod(0o600)
    bad.write_text("a b\nb c\n" * 20000 + "a b c\n")
    with pytest.raises(InputError, match="give --overwrite"):
        ranked("no-such-file", tmp_path, output=str(output), overwrite=False)
    with pytest.raises(InputError, match="bad.txt:40001"):
        ranked(bad, tmp_path, output=str(output))
    assert output.read_text() == "old"
    kiterank("pagerank", ROUNDING, "--output", output, "--overwrite")
    assert output.read_text() == ROUNDING_RANKS and output.stat().st_mode & 0o777 == 0o600
    assert sorted(tmp_path.iterdir()) == [output, bad]


@pytest.mark.slow
def test_a_dry_run_prints_commands_that_give_the_result_and_does_nothing_itself(tmp_path):
    env = {"TMPDIR": str(tmp_path)}
    script = kiterank("pagerank", ROUNDING, "--dry-run", "--mappers", 2, "--reducers", 2, env=env).stdout
    assert not list(tmp_path.iterdir())
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout == ROUNDING_RANKS


@pytest.mark.parametrize(
    "option", [["--tolerance", "1e-8"], ["--convention", "probability"], ["--personalize", "-"]]
)
@pytest.mark.slow
def test_a_dry_runs_script_fails_where_only_kiterank_could_carry_on(option, tmp_path):
    script = kiterank(
        "pagerank", ROUNDING, "--dry-run", *option, input="a\n", env={"TMPDIR": str(tmp_path)}
    ).stdout
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert done.returncode and done.stderr and not done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("cuts", [{}, {"plan": "partitioned", "reducers": 2}])
def test_work_carries_on_for_more_iterations_and_never_mixes_other_input_or_settings(cuts, tmp_path, capsys):
    graph, work = tmp_path / "graph.txt", tmp_path / "work"
    shutil.copy(ROUNDING, graph)
    options = {"work": str(work), "overwrite": False, **cuts}

    def run(name, **more):
        return ranked(graph, tmp_path, **{**options, **more}, output=str(work / name)).decode()

    run("three", iterations=3)
    capsys.readouterr()
    assert run("ten") == ROUNDING_RANKS
    assert capsys.readouterr().err.count("kept from an earlier run") == (5 if cuts else 4)
    with pytest.raises(InputError, match="other input or settings"):
        run("other", damping=0.5)
    graph.write_text(graph.read_text().replace("b,d", "b,c"))
    with pytest.raises(InputError, match="other input or settings"):
        run("other")
    assert run("other", iterations=1, overwrite=True).encode() == ranked(graph, tmp_path, iterations=1)
    assert not list(work.glob("*3*")) and (work / "ten").read_text() == ROUNDING_RANKS


@pytest.mark.slow
def test_work_trusts_neither_a_changed_folder_nor_a_look_alike_input(tmp_path):
    graph = tmp_path / "graph.txt"
    graph.write_text("a b\nc b\n")
    os.utime(graph, (0, 0))
    options = {"work": str(tmp_path / "work"), "iterations": 1, "reducers": 2}
    first = ranked(graph, tmp_path, **options)
    (tmp_path / "work/Data1/part-00001").unlink()
    assert ranked(graph, tmp_path, **options) == first
    graph.write_text("a b\nb c\n")
    os.utime(graph, (0, 0))
    assert ranked(graph, tmp_path, **options) == ranked(graph, tmp_path, iterations=1)


def test_work_deletes_nothing_that_it_did_not_write(tmp_path):
    (tmp_path / "Data1").mkdir()
    (tmp_path / "Data1/mine").write_text("mine")
    with pytest.raises(InputError, match="Data1: exists, and kiterank did not write it"):
        ranked(ROUNDING, tmp_path, work=str(tmp_path), overwrite=True)
    assert (tmp_path / "Data1/mine").read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize("format", [1, 2, 3])
def test_a_stored_work_folder_still_opens_and_a_newer_one_is_refused(format, tmp_path):
    work = shutil.copytree(ROOT / f"tests/stored/work-{format}", tmp_path / "work")
    done = kiterank("pagerank", "-", "--work", work, input=ROUNDING.read_text())
    assert done.stdout == ROUNDING_RANKS
    # Later formats know their scripts, which may have changed since.
    assert "Data2: kept" in done.stderr or format > 1 and "Data0: other scripts made it" in done.stderr
    (work / "_kiterank/999999.json").write_text('{"format": 5}\n')
    with pytest.raises(InputError, match="newer kiterank"):
        ranked(ROUNDING, tmp_path, work=str(work))


@pytest.mark.slow
@pytest.mark.parametrize("step", [0, 1, 4, 9])
def test_a_killed_run_is_resumed_and_its_scratch_swept(step, tmp_path):
    (tmp_path / "tmp").mkdir()
    words, env = ["pagerank", ROUNDING, "--work", tmp_path / "work"], {"TMPDIR": str(tmp_path / "tmp")}
    with started(*words, "--iterations", 500, after=f"Data{step}: done", env=env) as run:
        run.send_signal(signal.SIGSTOP)
        assert "another run is using" in kiterank(*words, status=2, env=env).stderr
        assert [folder.stat().st_mode & 0o777 for folder in (tmp_path / "tmp").iterdir()] == [0o700]
        run.kill()
    done = kiterank(*words, env=env)
    assert done.stdout == ROUNDING_RANKS and done.stderr.count("kept from") >= step
    assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.slow
def test_scratch_shrinks_as_the_run_goes(tmp_path):
    with started(
        "pagerank",
        ROUNDING,
        "--iterations",
        500,
        "--stages",
        "lines",
        after="iteration 5",
        env={"TMPDIR": str(tmp_path)},
    ) as run:
        run.send_signal(signal.SIGSTOP)
        folders = list(tmp_path.glob("*/Data*"))
        run.kill()
    assert 1 <= len(folders) <= 2


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_ends_every_child_and_leaves_nothing(number, tmp_path):
    (tmp_path / "tmp").mkdir()
    mapper = f"sh -c 'echo $$ > {tmp_path}/pid.new; mv {tmp_path}/pid.new {tmp_path}/pid; exec sleep 60'"
    command = [*COMMAND, "stream", ROUNDING, "--mapper", mapper, "--output", tmp_path / "out"]
    env = environment({"TMPDIR": str(tmp_path / "tmp")})
    # A test runner in the background ignores SIGINT, and so would its children.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as run:
        while not (tmp_path / "pid").exists() and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(number)
        assert run.communicate(timeout=30)[1] == "kiterank: interrupted\n" and run.returncode == 128 + number
    assert not is_running(int((tmp_path / "pid").read_text()))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["pid", "tmp"]


@pytest.mark.parametrize("full", ["output", "scratch"])
@pytest.mark.slow
def test_a_full_disk_leaves_the_old_output(full, tmp_path):
    need(
        shutil.which("unshare") and not subprocess.run(["unshare", "-Urm", "true"]).returncode,
        "user namespaces",
    )
    (tmp_path / "small").mkdir()
    (tmp_path / "g.txt").write_text("".join(f"{n} {n + 1}\n" for n in range(9000)))
    script = 'mount -t tmpfs -o size=64k none small && echo old > "$0" && "$@"; echo "status $?"; cat "$0"; ls -A small'
    output = "small/out" if full == "output" else "out"
    command = [
        "unshare",
        "-Urm",
        "sh",
        "-c",
        script,
        output,
        *COMMAND,
        "pagerank",
        "g.txt",
        "--iterations",
        "1",
    ]
    env = environment({"TMPDIR": str(tmp_path / "small" if full == "scratch" else tmp_path)})
    done = subprocess.run(
        [*command, "--output", output, "--overwrite"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.stdout == "status 3\nold\n" + "out\n" * (full == "output")
    assert "Traceback" not in done.stderr and (
        "disk is full" in done.stderr or "No space left" in done.stderr
    )
