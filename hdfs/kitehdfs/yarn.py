"""`yarn`, and the names by which a run's jobs and scratch data are known."""

from __future__ import annotations

import re
import subprocess

from kitehdfs import dfs, installation
from kitehdfs.diagnosis import diagnose

# Hadoop takes a path without a leading slash from the user's home.
HOME = ".kiterank"
SECONDS_TO_ANSWER = 60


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


def workers() -> int:
    """How many NodeManagers run."""
    command = [*installation.find().command("yarn"), "node", *dfs.defines(dfs.IMPATIENT.items()), "-list"]
    return len(re.findall(r"\sRUNNING\s", output_of(command)))


def application(*words: str) -> str | None:
    """What the command prints, or None if it fails. Hadoop 2's takes no -D, so its patience is cut short here."""
    called = [*installation.find().command("yarn"), "application", *words]
    try:
        done = subprocess.run(
            called,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,
            timeout=SECONDS_TO_ANSWER,
        )
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


def kill_jobs(token: str) -> bool:
    """End the jobs of a run whose driver died: YARN lets them run on, and write. False if one may be left."""
    if installation.find().runs_locally:
        return True
    listed = application("-list")
    names = re.findall(rf"(application_\d+_\d+)\s+{job_name('', token)}", listed or "")
    return listed is not None and None not in [application("-kill", name) for name in names]
