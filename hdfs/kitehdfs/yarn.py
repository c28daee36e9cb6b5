"""`yarn`, and the names by which a run's jobs and scratch data are known."""

import re
import subprocess

from kitehdfs import dfs, installation
from kitehdfs.diagnosis import diagnose

# Hadoop takes a path without a leading slash from the user's home.
HOME = ".kiterank"


def scratch_of(token: str) -> str:
    return f"{HOME}/scratch-{token}"


def job_name(step: str, token: str) -> str:
    return f"kiterank-{token}-{step}"


def output_of(words: list[str]) -> str:
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, env=dfs.client_environment())
    text = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode:
        raise diagnose(text)
    return text


def command(subject: str, *words: str) -> list[str]:
    return [*installation.find().command("yarn"), subject, *dfs.defines(dfs.IMPATIENT.items()), *words]


def workers() -> int:
    """How many NodeManagers run."""
    return len(re.findall(r"\sRUNNING\s", output_of(command("node", "-list"))))


def application(*words: str) -> str:
    called = command("application", *words)
    done = subprocess.run(called, stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True)
    return done.stdout.decode(errors="replace")


def kill_jobs(token: str) -> None:
    """End the jobs of a run whose driver died: YARN lets them run on, and write."""
    for name in re.findall(rf"(application_\d+_\d+)\s+{job_name('', token)}", application("-list")):
        application("-kill", name)
