"""The long runs on real clusters: every reference, several nodes, old Hadoops, and faults. `make test-cluster`."""

import bz2
import gzip
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from clusters import java8_env, running_cluster
from oracle import assert_kite, assert_same_lines, ranked
from support import COMMAND, DATA, environment, kiterank, need, shared
from test_hadoop import BARE_PYTHON, IMPORTS, place  # noqa: F401
from test_safety import REFERENCE, ROUNDING, started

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
    ours = kiterank(*words, *YARN, "--reducers", reducers, env=hadoop.env).stdout
    assert ours == kiterank(*words, "--reducers", 4 - reducers).stdout
    if name == "square":
        assert ours == (folder / "kite.square").read_text()
    elif name == "kite":
        assert_kite(ours, folder / "kite.ranks-float32")
    else:
        assert_same_lines(ours, folder / f"{name}.ranks")


def course_sequence(cluster, folder, *options):
    def run(*words):
        return kiterank(*words, env=cluster.env)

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
        cells = kiterank(
            "square", DATA / "kite.txt", *YARN, "--output-format", "cells", env=cluster.env
        ).stdout
        assert cells == (DATA / "kite.square.cells").read_text()
        blocks = ["--stages", "blocks", "--python", BARE_PYTHON]
        assert_kite(
            kiterank("pagerank", DATA / "kite.txt", *KITE, *YARN, *blocks, env=cluster.env).stdout,
            DATA / "kite.ranks-float32",
        )
        partitioned = kiterank(
            "pagerank", IMPORTS, *YARN, *blocks, "--reducers", 2, "--iterations", 1, env=cluster.env
        )
        assert partitioned.stdout.encode() == ranked(IMPORTS, tmp_path, iterations=1)
        (tmp_path / "bad.txt").write_text("a b\na c\n" * 20000 + "oops\n")
        said = kiterank(
            "pagerank", tmp_path / "bad.txt", *YARN, "--reducers", 2, env=cluster.env, status=2
        ).stderr
        assert "bad.txt:40001: a name stands alone" in said


@pytest.fixture(scope="module")
def two_workers(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("two"), "--workers", 2) as cluster:
        yield cluster


def containers_started(cluster):
    logs = sorted(cluster.folder.glob("cluster/logs/nodemanager-?.log"))
    return [log.read_text(errors="replace").count("Start request for container") for log in logs]


@pytest.mark.parametrize("stages", ["lines", "blocks"])
def test_both_grains_on_two_workers_while_one_is_killed(stages, two_workers):
    before = containers_started(two_workers)
    words = ["pagerank", ROUNDING, *YARN, "--stages", stages, "--reducers", 2, "--python", BARE_PYTHON]
    with started(
        *words, after="8: done" if stages == "lines" else "Round8-of-2: done", env=two_workers.env
    ) as run:
        assert (
            all(now > then for now, then in zip(containers_started(two_workers), before)) and len(before) == 2
        )
        while len(containers(two_workers)) < 2:
            time.sleep(0.1)
        for daemon in ("nodemanager-2", "datanode-2"):
            os.kill(two_workers.pid(daemon), signal.SIGKILL)
        result, said = run.communicate()
    two_workers.start()
    assert result == REFERENCE, said


def containers(cluster, main_class="YarnChild"):
    """The task JVMs that this cluster's own NodeManagers started."""
    table = subprocess.run(["ps", "-eww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
    rows = [line.split(None, 2) for line in table.splitlines()]
    family = {str(pid) for name, pid in cluster.pids().items() if name.startswith("nodemanager")}
    for _ in range(4):
        family |= {pid for pid, parent, _ in rows if parent in family}
    return [
        int(pid)
        for pid, _, command in rows
        if pid in family and main_class in command and "bash" not in command
    ]


def test_a_killed_task_is_run_again(hadoop, tmp_path):
    words = ["pagerank", IMPORTS, *YARN, "--iterations", 1, "--reducers", 2]
    with started(*words, after="Data0: done", env=hadoop.env) as run:
        while not (tasks := containers(hadoop)):
            time.sleep(0.05)
        os.kill(tasks[0], signal.SIGKILL)
        result, said = run.communicate()
    assert result.encode() == ranked(IMPORTS, tmp_path, iterations=1) and "tries it again" in said


def running_applications(cluster):
    return re.findall(r"application_\d+_\d+\s+kiterank", cluster.run("yarn", "application", "-list").stdout)


def wait_for_a_job(cluster):
    while not containers(cluster, "MRAppMaster") or not running_applications(cluster):
        time.sleep(0.1)


def test_the_driver_killed_at_each_step_is_resumed(hadoop, place, tmp_path):  # noqa: F811
    words = ["pagerank", ROUNDING, *YARN, "--iterations", 2, "--work", place, "--output", f"{place}/Final"]
    for after in ("stages:", "Data0: ", "Data1: ", "Data2: "):
        with started(*words, after=after, env=hadoop.env) as run:
            wait_for_a_job(hadoop)
            if after == "Data0: ":
                run.send_signal(signal.SIGSTOP)
                assert "another run is using" in kiterank(*words, env=hadoop.env, status=2).stderr
            run.kill()
    assert kiterank(*words, env=hadoop.env).stderr.count("kept from an earlier run") == 3
    assert kiterank("cat", f"{place}/Final", env=hadoop.env).stdout.encode() == ranked(
        ROUNDING, tmp_path, iterations=2
    )
    assert not running_applications(hadoop)
    assert "_kiterank-" not in hadoop.run("hdfs", "dfs", "-ls", place).stdout


@pytest.fixture
def old_output(hadoop, place):  # noqa: F811
    """Options for replacing an output in HDFS, which must still be there, and alone, after the test."""
    kiterank("put", DATA / "rounding.ranks", f"{place}/out/part-r-00000", env=hadoop.env)
    yield ["--output", f"{place}/out", "--overwrite", *YARN]
    assert hadoop.run("hdfs", "dfs", "-cat", f"{place}/*/*").stdout == REFERENCE
    assert "Found 1 items" in hadoop.run("hdfs", "dfs", "-ls", place).stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_application_running(number, hadoop, old_output):
    command = [*COMMAND, "stream", ROUNDING, "--mapper", "sleep 300", *old_output]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, env=environment(hadoop.env), preexec_fn=restore) as run:
        wait_for_a_job(hadoop)
        run.send_signal(number)
    assert run.returncode == 128 + number and not running_applications(hadoop)


def test_a_missing_interpreter(hadoop, old_output):
    said = kiterank(
        "pagerank",
        ROUNDING,
        "--python",
        "/no/python3",
        "--reducers",
        2,
        *old_output,
        env=hadoop.env,
        status=3,
    ).stderr
    assert (
        "step Data0: a worker has no Python (/no/python3: No such file" in said
        and "tries it again" not in said
    )


def test_a_full_file_system(hadoop, place, old_output):  # noqa: F811
    hadoop.run("hdfs", "dfsadmin", "-setSpaceQuota", "1k", place)
    words = ["pagerank", ROUNDING, "--stages", "blocks", *old_output]
    assert "no room" in kiterank(*words, env=hadoop.env, status=3).stderr


def test_a_container_over_its_memory(hadoop, old_output):
    hog = "python3 -c 'import time; held = b\"x\" * (900 << 20); time.sleep(60)'"
    words = [
        "stream",
        ROUNDING,
        "--mapper",
        hog,
        "--reducer",
        "cat",
        "--reducers",
        2,
        "--memory",
        512,
        *old_output,
    ]
    assert "raise --memory" in kiterank(*words, env=hadoop.env, status=3).stderr


def test_a_users_traceback_and_input_line(hadoop, old_output):
    words = [
        "stream",
        ROUNDING,
        "--mapper",
        "python3 -c 'import sys; [1 / (line[0] != \"c\") for line in sys.stdin]'",
    ]
    said = kiterank(*words, "--reducer", "cat", "--reducers", 2, *old_output, env=hadoop.env, status=3).stderr
    assert "ZeroDivisionError" in said and f"{ROUNDING}:3: the mapper ended" in said and "java" not in said


@pytest.mark.parametrize(("pack", "ending"), [(gzip.compress, "gz"), (bz2.compress, "bz2")])
@pytest.mark.parametrize("lost", [4, 30000])
def test_a_truncated_archive(pack, ending, lost, hadoop, tmp_path):
    path = tmp_path / f"graph.{ending}"
    path.write_bytes(pack("".join(f"{n // 2} {n * n % 99991}\n" for n in range(200_000)).encode())[:-lost])
    assert (
        "truncated or damaged"
        in kiterank("pagerank", path, *YARN, "--stages", "blocks", env=hadoop.env, status=2).stderr
    )


def other_python(minor):
    pyenv = sorted(Path.home().glob(f".pyenv/versions/3.{minor}.*/bin/python3"))
    found = str(pyenv[0]) if pyenv else shutil.which(f"python3.{minor}")
    need(found, f"Python 3.{minor}")
    return found


def test_workers_whose_python_is_too_old_or_cannot_load_the_libraries(hadoop, tmp_path):
    words = ["pagerank", ROUNDING, *YARN, "--python"]
    assert "older than 3.9" in kiterank(*words, other_python(6), env=hadoop.env, status=3).stderr
    other = other_python(9 if sys.version_info[1] != 9 else 12)
    assert "--stages lines" in kiterank(*words, other, "--stages", "blocks", env=hadoop.env, status=3).stderr
    path = tmp_path / "g.txt"
    path.write_text("".join(f"{n % 1000} {n * n % 997}\n" for n in range(400_000)))
    done = kiterank("pagerank", path, *YARN, "--python", other, "--iterations", 1, env=hadoop.env)
    assert "stages: lines instead" in done.stderr and done.stdout.encode() == ranked(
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
    assert "has no Python" in kiterank(*words, "--python", "python3", env=hadoop.env, status=3).stderr
    done = kiterank(*words, "--python-archive", os.environ["KITERANK_TEST_PYTHON_ARCHIVE"], env=hadoop.env)
    assert done.stdout.encode() == ranked(IMPORTS, tmp_path, iterations=1)


def test_odd_paths_and_each_engine_with_the_other_kind_of_path(hadoop, place, tmp_path):  # noqa: F811
    odd = f"{place}/a b,c 100% #é"
    kiterank("put", ROUNDING, f"{odd}/-in, 1.txt", env=hadoop.env)
    assert (
        "give --overwrite" in kiterank("put", IMPORTS, f"{odd}/-in, 1.txt", env=hadoop.env, status=2).stderr
    )
    assert "lacks" in kiterank("put", DATA, odd, "--overwrite", env=hadoop.env, status=2).stderr
    words = ["pagerank", f"{odd}/-in, 1.txt", "--iterations", 1]
    expected = ranked(ROUNDING, tmp_path, iterations=1).decode()
    kiterank(*words, "--engine", "local", "--work", f"{odd}/w", "--output", f"{odd}/out", env=hadoop.env)
    assert kiterank("cat", f"{odd}/out", env=hadoop.env).stdout == expected
    assert kiterank(*words, "--work", tmp_path / "w", env=hadoop.env).stdout == expected
    for work in (f"{odd}/w", tmp_path / "w"):
        for engine in ("local", "hadoop"):
            done = kiterank(*words, "--work", work, "--engine", engine, env=hadoop.env)
            assert done.stdout == expected and done.stderr.count("kept from") == 2
    for output, message in (
        (f"{odd}/ou[t]", "pattern"),
        (f"{place}/*", "pattern"),
        (odd, "which no job wrote"),
    ):
        assert message in kiterank(*words, "--output", output, "--overwrite", env=hadoop.env, status=2).stderr
    assert kiterank("cat", f"{odd}/out", env=hadoop.env).stdout == expected


def test_doctor_and_a_cluster_that_is_not_well(tmp_path):
    with running_cluster(tmp_path / "home") as cluster:

        def fails(*words, status=3, **env):
            done = kiterank(*words, env={**cluster.env, **env}, status=status)
            assert "\tat " not in done.stderr
            return done.stdout + done.stderr

        report = kiterank("doctor", "--python", BARE_PYTHON, env=cluster.env).stdout
        assert report.count("ok  ") == 9 and "workers' NumPy" in report
        assert "FAILED  a one-task job" in fails("doctor", "--python", "/no/python3")
        job = ("pagerank", ROUNDING, *YARN)
        assert "no queue nowhere" in fails(*job, "--queue", "nowhere", status=2)
        assert "user=stranger" in fails(*job, status=2, HADOOP_USER_NAME="stranger")
        secure = shutil.copytree(cluster.home / "etc/hadoop", tmp_path / "secure")
        kerberos = "<property><name>hadoop.security.authentication</name><value>kerberos</value></property></configuration>"
        (secure / "core-site.xml").write_text(
            (secure / "core-site.xml").read_text().replace("</configuration>", kerberos)
        )
        assert "kinit" in fails(*job, HADOOP_CONF_DIR=str(secure))
        cluster.run("hdfs", "dfsadmin", "-safemode", "enter")
        assert "safemode leave" in fails(*job)
        cluster.run("hdfs", "dfsadmin", "-safemode", "leave")
        os.kill(cluster.pid("resourcemanager"), signal.SIGKILL)
        assert "cannot reach the ResourceManager" in fails(*job, HADOOP_HOME=str(cluster.home))
        os.kill(cluster.pid("namenode"), signal.SIGKILL)
        assert "cannot reach the NameNode" in fails(*job, HADOOP_HOME=str(cluster.home))


def test_hadoops_local_runner(tmp_path):
    with running_cluster(tmp_path / "home", "--no-namespace") as cluster:
        assert kiterank("pagerank", ROUNDING, *YARN, env=cluster.env).stdout == REFERENCE
        words = ["pagerank", IMPORTS, *YARN, "--stages", "blocks", "--reducers", 2, "--iterations", 2]
        assert kiterank(*words, env=cluster.env).stdout.encode() == ranked(IMPORTS, tmp_path, iterations=2)
        (tmp_path / "bad.txt").write_text("a b\na c\n" * 20000 + "oops\n")
        assert (
            "bad.txt:40001"
            in kiterank("pagerank", tmp_path / "bad.txt", *YARN, env=cluster.env, status=2).stderr
        )


def test_a_dry_runs_commands_give_the_result(hadoop, tmp_path):
    script = kiterank(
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
