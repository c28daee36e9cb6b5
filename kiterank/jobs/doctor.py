"""The `doctor` task: try each thing that a run on Hadoop needs, in the order in which it needs them."""

import os
import re
import secrets
from collections.abc import Callable, Iterator
from dataclasses import asdict
from io import BytesIO

from kitehdfs import dfs, yarn
from kitehdfs.installation import find
from kitehdfs.yarn import output_of
from kiterank.jobs.stages import REMEDIES
from kiterank.options import ClusterOptions, RunOptions
from kiterank.runner.opening import open_run
from kiterank.runner.steps import Pipeline, Script, Step
from kiterank.storage.base import File
from kiterank.storage.inputs import InMemory
from kitestream.mapreduce import EngineError, KiterankError


def java() -> str:
    home = os.environ.get("JAVA_HOME")
    program = f"{home}/bin/java" if home else "java"
    try:
        return " ".join(re.findall(r"(?m)^\w+ version .*", output_of([program, "-version"])))
    except OSError:
        raise EngineError(f"cannot run {program}; install a JDK, and set JAVA_HOME to its folder") from None


def hadoop() -> str:
    return f"{output_of([*find().command('hadoop'), 'version']).splitlines()[0]} in {find().home}"


def hdfs_home() -> str:
    if not find().has_hdfs:
        return "not in use: files are this machine's, unless core-site.xml sets fs.defaultFS"
    folder = yarn.scratch_of(secrets.token_hex(6))
    dfs.make_folders(folder, private=True)
    try:
        dfs.write(f"{folder}/probe", [b"kiterank\n"])
    finally:
        dfs.remove(folder)
    return f"can write in {dfs.home()}"


def workers() -> str:
    if find().runs_locally:
        return "not in use: jobs run in Hadoop's local runner, unless mapreduce.framework.name is yarn"
    running = yarn.workers()
    if not running:
        raise EngineError(
            "no NodeManager is running; see `yarn node -list -all`: a disk over 90% full takes one out"
        )
    return f"{running} running"


def probe(cluster: ClusterOptions) -> list[list[str]]:
    """What a real one-task job finds on a worker."""

    def pipeline(files: tuple[File, ...]) -> Pipeline:
        yield Step("Probe", Script("doctor_mapper.py"), files=files, libraries=("numpy", "scipy"), final=True)

    with open_run(RunOptions(**asdict(cluster), engine="hadoop"), [], answer := BytesIO()) as run:
        run.execute(pipeline(tuple(run.reads.open(InMemory("a probe", [b"probe\n"]), "utf-8").files)))
    return [line.split("\t") for line in answer.getvalue().decode().splitlines()]


def examine(cluster: ClusterOptions) -> Iterator[tuple[str, bool, str]]:
    """Each thing's name, whether it works, and what was found."""
    found: list[list[str]] = []
    failed = set()

    def tried(name: str, check: Callable[[], object]) -> tuple[str, bool, str]:
        try:
            return name, True, str(check() or "ran")
        except KiterankError as error:
            failed.add(name)
            return name, False, str(error)

    # Hadoop may know a Java that we do not, in hadoop-env.sh, so that alone ends nothing.
    yield tried("Java", java)
    yield tried("Hadoop", hadoop)
    if "Hadoop" not in failed:
        yield tried("streaming jar", lambda: find().streaming_jar(cluster.streaming_jar))
        yield tried("HDFS", hdfs_home)
        yield tried("YARN workers", workers)
    if failed <= {"Java"}:
        yield tried("a one-task job", lambda: found.extend(probe(cluster)))
    for name, verdict, text in found:
        yield f"workers' {name}", verdict == "ok", text if verdict == "ok" else f"{text}; {REMEDIES}"
