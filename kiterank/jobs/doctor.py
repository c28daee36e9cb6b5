"""The `doctor` task: try each thing that a run on Hadoop needs, in the order in which it needs them."""

from __future__ import annotations

import os
import re
import secrets
import subprocess
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from kitehdfs import dfs
from kitehdfs.diagnosis import diagnose
from kiterank.engines.hadoop.engine import scratch_of
from kiterank.jobs.stages import REMEDIES
from kiterank.options import ClusterOptions, RunOptions
from kiterank.runner.run import open_run
from kiterank.runner.scratch import scratch_folder
from kiterank.runner.steps import Pipeline, Script, Step
from kiterank.storage import files
from kitestream.mapreduce.errors import EngineError, KiterankError


def output_of(command: list[str]) -> str:
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, env=dfs.client_environment()
    )
    text = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode:
        raise diagnose(text)
    return text


def java() -> str:
    home = os.environ.get("JAVA_HOME")
    program = f"{home}/bin/java" if home else "java"
    try:
        return output_of([program, "-version"]).splitlines()[0]
    except OSError:
        raise EngineError(f"cannot run {program}; install a JDK, and set JAVA_HOME to its folder") from None


def hadoop() -> str:
    return f"{output_of([*dfs.hadoop().command('hadoop'), 'version']).splitlines()[0]} in {dfs.hadoop().home}"


def hdfs_home() -> str:
    folder = scratch_of(secrets.token_hex(6))
    dfs.make_folders(folder, private=True)
    try:
        dfs.write(f"{folder}/probe", [b"kiterank\n"])
    finally:
        dfs.remove(folder)
    return f"can write in {dfs.home()}"


def workers() -> str:
    if dfs.hadoop().runs_locally:
        return "not in use: jobs run in Hadoop's local runner, unless mapreduce.framework.name is yarn"
    nodes = output_of([*dfs.hadoop().command("yarn"), "node", *dfs.defines(dfs.IMPATIENT.items()), "-list"])
    running = len(re.findall(r"\sRUNNING\s", nodes))
    if not running:
        raise EngineError(
            "no NodeManager is running; see `yarn node -list -all`: a disk over 90% full takes one out"
        )
    return f"{running} running"


def probe(cluster: ClusterOptions) -> list[list[str]]:
    """What a real one-task job finds on a worker."""
    with scratch_folder() as folder:
        question, answer = Path(folder, "probe"), Path(folder, "answer")
        question.write_text("probe\n")

        def pipeline() -> Pipeline:
            inputs = (files.describe(str(question)),)
            yield Step(
                "Probe", Script("doctor_mapper.py"), files=inputs, libraries=("numpy", "scipy"), final=True
            )

        with open_run(RunOptions(**asdict(cluster), engine="hadoop", output=str(answer)), []) as run:
            run.execute(pipeline())
        return [line.split("\t") for line in answer.read_text().splitlines()]


def examine(cluster: ClusterOptions) -> int:
    def report(name: str, ok: bool, text: str) -> bool:
        print(f"{'ok    ' if ok else 'FAILED'}  {name}: {text}", flush=True)
        return ok

    def passes(name: str, check: Callable[[], str]) -> bool:
        try:
            return report(name, True, check())
        except KiterankError as error:
            return report(name, False, str(error))

    found: list[list[str]] = []

    def job() -> str:
        found.extend(probe(cluster))
        return "ran"

    # Hadoop may know a Java that we do not, in hadoop-env.sh, so that alone ends nothing.
    healthy = passes("Java", java)
    checks = {
        "streaming jar": lambda: str(dfs.hadoop().streaming_jar(cluster.streaming_jar)),
        "HDFS": hdfs_home,
        "YARN workers": workers,
    }
    ready = passes("Hadoop", hadoop) and all([passes(name, check) for name, check in checks.items()])  # noqa: C419
    healthy &= ready and passes("a one-task job", job)
    for name, verdict, text in found:
        healthy &= report(
            f"workers' {name}", verdict == "ok", text if verdict == "ok" else f"{text}; {REMEDIES}"
        )
    return 0 if healthy else EngineError.status
