"""The right bytes on real clusters: every reference, old Hadoops, other Pythons, odd paths. `make test-cluster`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

from clusters import java8_env, running_cluster
from oracle import as_dict, assert_kite, assert_same_lines, ranked
from support import BARE_PYTHON, DATA, IMPORTS, ROUNDING, ROUNDING_RANKS, environment, launch, need, shared

pytestmark = pytest.mark.cluster
YARN = ("--engine", "hadoop")
KITE = ("--damping", 0.8, "--output-format", "nodes")


@pytest.mark.parametrize("reducers", [1, 3])
@pytest.mark.parametrize("name", ["imports", "rounding", "wikispeedia", "kite", "square"])
def test_every_reference_on_yarn(name, reducers, hadoop):
    folder = shared("reference")
    words = ["pagerank", folder / f"{name}.txt", *KITE * (name == "kite")]
    if name == "square":
        words = ["square", folder / "kite.txt"]
    ours = launch(*words, *YARN, "--stages", "lines", "--reducers", reducers, env=hadoop.env).stdout
    assert ours == launch(*words, "--reducers", 4 - reducers).stdout
    if name == "square":
        assert ours == (folder / "kite.square").read_text()
    elif name == "kite":
        assert_kite(ours, folder / "kite.ranks-float32")
    else:
        assert_same_lines(ours, folder / f"{name}.ranks")


@pytest.mark.parametrize("plan", ["streamed", "partitioned"])
def test_a_nightly_run_over_many_small_files_in_hdfs_with_its_work_kept(plan, hadoop, place, tmp_path):
    (tmp_path / "in").mkdir()
    for number, line in enumerate(IMPORTS.read_text().splitlines(keepends=True)):
        (tmp_path / f"in/{number}.txt").write_text(line)
    launch("put", tmp_path / "in", f"{place}/in", env=hadoop.env)
    words = ["pagerank", f"{place}/in", "--plan", plan, "--reducers", 2, "--iterations", 2]
    words += ["--output", f"{place}/ranks", "--output-format", "tsv"]
    launch(*words, env=hadoop.env)
    launch(*words, "--start", f"{place}/ranks", "--overwrite", "--work", f"{place}/work", env=hadoop.env)
    ranks = launch("cat", f"{place}/ranks", env=hadoop.env).stdout
    assert ranks.encode() == ranked(IMPORTS, tmp_path, iterations=4, output_format="tsv")


def test_packed_graphml_in_hdfs_is_ranked_on_yarn(hadoop, place, tmp_path):
    graph = nx.karate_club_graph()
    nx.write_graphml(graph, tmp_path / "karate.graphml.gz")
    launch("put", tmp_path / "karate.graphml.gz", f"{place}/karate.graphml.gz", env=hadoop.env)
    words = "pagerank", f"{place}/karate.graphml.gz", "--convention", "probability", "--tolerance", 1e-13
    done = launch(*words, env=hadoop.env)
    expected = {str(page): rank for page, rank in nx.pagerank(graph, tol=1e-15, max_iter=1000).items()}
    assert "as job_" in done.stderr and as_dict(done.stdout) == pytest.approx(expected, abs=1e-11)


def test_a_graph_that_hdfs_plainly_has_no_room_for_is_refused_before_any_job(hadoop, tmp_path):
    with open(path := tmp_path / "graph.txt", "w") as file:
        file.write("1000 2000\n1000 3000\n" * 100_000)
        file.truncate(1 << 40)  # A hole, which takes no room.
    said = launch("pagerank", path, *YARN, env=hadoop.env, status=2).stderr
    assert "too little scratch disk" in said and "free some in HDFS" in said and "job_" not in said


def course_sequence(cluster, folder, *options):
    def run(*words):
        return launch(*words, env=cluster.env)

    run("put", IMPORTS, "/input/imports.txt")
    run("put", DATA / "imports.ranks", "/output/PageRank/part-r-00000")
    run(
        "pagerank",
        "hdfs:///input/imports.txt",
        "--work",
        "hdfs:///output",
        "--output",
        "hdfs:///output/FinalRank",
        *options,
    )
    assert "tie order" in run("diff", "hdfs:///output/FinalRank", "hdfs:///output/PageRank").stdout
    run("get", "/output/FinalRank", folder / "got")
    assert (folder / "got").read_bytes() == ranked(IMPORTS, folder)
    names = {
        line.rpartition("/")[2]
        for line in cluster.run("hdfs", "dfs", "-ls", "/output").stdout.splitlines()[1:]
    }
    assert names == {*(f"Data{n}" for n in range(11)), "FinalRank", "PageRank", "_kiterank"}


@pytest.mark.parametrize("version", ["2.7.7", "2.10.1", "3.4.2"])
def test_the_course_jobs_on_each_hadoop(version, tmp_path):
    env = java8_env() if version.startswith("2") else None
    with running_cluster(tmp_path / "home", "--version", version, env=env) as cluster:
        course_sequence(cluster, tmp_path)
        cells = launch(
            "square",
            DATA / "kite.txt",
            *YARN,
            "--stages",
            "lines",
            "--output-format",
            "cells",
            env=cluster.env,
        ).stdout
        assert cells == (DATA / "kite.square.cells").read_text()
        blocks = ["--stages", "blocks", "--python", BARE_PYTHON]
        assert_kite(
            launch("pagerank", DATA / "kite.txt", *KITE, *YARN, *blocks, env=cluster.env).stdout,
            DATA / "kite.ranks-float32",
        )
        for plan in "streamed", "partitioned":
            words = ["pagerank", IMPORTS, *YARN, *blocks, "--reducers", 2, "--iterations", 1, "--plan", plan]
            assert launch(*words, env=cluster.env).stdout.encode() == ranked(IMPORTS, tmp_path, iterations=1)
        (tmp_path / "bad.txt").write_text("a b\na c\n" * 20000 + "oops\n")
        said = launch(
            "pagerank", tmp_path / "bad.txt", *YARN, "--reducers", 2, env=cluster.env, status=2
        ).stderr
        assert "bad.txt:40001: a name stands alone" in said


def other_python(minor):
    pyenv = sorted(Path.home().glob(f".pyenv/versions/3.{minor}.*/bin/python3"))
    found = str(pyenv[0]) if pyenv else shutil.which(f"python3.{minor}")
    need(found, f"Python 3.{minor}")
    return found


def test_workers_whose_python_is_too_old_or_cannot_load_the_libraries(hadoop, tmp_path):
    words = ["pagerank", ROUNDING, *YARN, "--python"]
    assert "older than 3.9" in launch(*words, other_python(6), env=hadoop.env, status=3).stderr
    other = other_python(9 if sys.version_info[1] != 9 else 12)
    assert "--stages lines" in launch(*words, other, "--stages", "blocks", env=hadoop.env, status=3).stderr
    path = tmp_path / "g.txt"
    path.write_text("".join(f"{n % 1000} {n * n % 997}\n" for n in range(400_000)))
    done = launch("pagerank", path, *YARN, "--python", other, "--iterations", 1, env=hadoop.env)
    assert "the slower --stages lines" in done.stderr and done.stdout.encode() == ranked(
        path, tmp_path, iterations=1
    )


def test_a_packed_python_where_the_workers_have_none(hadoop, tmp_path):
    need(
        os.environ.get("KITERANK_TEST_PYTHON_ARCHIVE"),
        "a packed Python, named by KITERANK_TEST_PYTHON_ARCHIVE",
    )
    # The workers' PATH holds the system's programs, but no Python.
    for tool in Path("/usr/bin").iterdir():
        if not tool.name.startswith("python"):
            (tmp_path / tool.name).symlink_to(tool)
    bare = [
        word
        for key in ("yarn.app.mapreduce.am.env", "mapreduce.map.env")
        for word in ("--define", f"{key}=PATH={tmp_path}")
    ]
    words = ["pagerank", IMPORTS, *YARN, "--iterations", 1, *bare]
    assert "has no Python" in launch(*words, "--python", "python3", env=hadoop.env, status=3).stderr
    done = launch(*words, "--python-archive", os.environ["KITERANK_TEST_PYTHON_ARCHIVE"], env=hadoop.env)
    assert done.stdout.encode() == ranked(IMPORTS, tmp_path, iterations=1)


def test_odd_paths_and_each_engine_with_the_other_kind_of_path(hadoop, place, tmp_path):
    odd = f"{place}/a b,c 100% #é"
    launch("put", ROUNDING, f"{odd}/-in, 1.txt", env=hadoop.env)
    assert "give --overwrite" in launch("put", IMPORTS, f"{odd}/-in, 1.txt", env=hadoop.env, status=2).stderr
    assert "lacks" in launch("put", DATA, odd, "--overwrite", env=hadoop.env, status=2).stderr
    words = ["pagerank", f"{odd}/-in, 1.txt", "--iterations", 1]
    expected = ranked(ROUNDING, tmp_path, iterations=1).decode()
    launch(*words, "--engine", "local", "--work", f"{odd}/w", "--output", f"{odd}/out", env=hadoop.env)
    assert launch("cat", f"{odd}/out", env=hadoop.env).stdout == expected
    assert launch(*words, "--work", tmp_path / "w", env=hadoop.env).stdout == expected
    for work in (f"{odd}/w", tmp_path / "w"):
        for engine in ("local", "hadoop"):
            done = launch(*words, "--work", work, "--engine", engine, env=hadoop.env)
            assert done.stdout == expected and done.stderr.count("kept from") == 2
    for output, message in (
        (f"{odd}/ou[t]", "pattern"),
        (f"{place}/*", "pattern"),
        (odd, "which no job wrote"),
    ):
        assert message in launch(*words, "--output", output, "--overwrite", env=hadoop.env, status=2).stderr
    assert launch("cat", f"{odd}/out", env=hadoop.env).stdout == expected


def test_hadoops_local_runner(tmp_path):
    with running_cluster(tmp_path / "home", "--no-namespace") as cluster:
        assert launch("pagerank", ROUNDING, *YARN, env=cluster.env).stdout == ROUNDING_RANKS
        words = ["pagerank", IMPORTS, *YARN, "--stages", "blocks", "--reducers", 2, "--iterations", 2]
        assert launch(*words, env=cluster.env).stdout.encode() == ranked(IMPORTS, tmp_path, iterations=2)
        (tmp_path / "bad.txt").write_text("a b\na c\n" * 20000 + "oops\n")
        assert (
            "bad.txt:40001"
            in launch("pagerank", tmp_path / "bad.txt", *YARN, env=cluster.env, status=2).stderr
        )


def test_a_dry_runs_commands_give_the_result(hadoop, tmp_path):
    script = launch(
        "pagerank",
        ROUNDING,
        *YARN,
        "--iterations",
        0,
        "--dry-run",
        env={**hadoop.env, "TMPDIR": str(tmp_path)},
    ).stdout
    done = subprocess.run(
        ["bash", "-ec", script], env=environment(hadoop.env), capture_output=True, check=True
    )
    assert done.stdout.endswith(ranked(ROUNDING, tmp_path, iterations=0))
