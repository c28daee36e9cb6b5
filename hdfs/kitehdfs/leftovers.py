"""What a killed run leaves on a cluster: its job, which YARN lets run on and write, and its scratch folder."""

from __future__ import annotations

import hashlib
import os
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from kitehdfs import dfs, yarn


def machine() -> str:
    """Names the processes whose ids mean the same as ours. A host's name alone may be a clone's or a container's."""
    identity = f"{os.getuid()}@{socket.gethostname()}"  # Other users' processes may be hidden.
    with suppress(OSError):
        identity += Path("/proc/sys/kernel/random/boot_id").read_text() + os.readlink("/proc/self/ns/pid")
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def owner_mark() -> str:
    """The name of an empty folder in a run's scratch, which tells later runs whose it is."""
    return f"owner-{machine()}-{os.getpid()}"


def has_ended(process: int) -> bool:
    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def clear(token: str, may_go: Callable[[str], bool]) -> None:
    """While a job may be left, so is the folder by which a later run finds it."""
    if yarn.kill_jobs(token) and may_go(token):
        dfs.remove(yarn.scratch_of(token))


def clear_killed_runs(may_go: Callable[[str], bool]) -> None:
    """Only this machine's can be known to be dead."""
    for path, *_ in dfs.listing(f"{yarn.scratch_of('*')}/owner-{machine()}-*", flags=["-d"]):
        found = re.search(r"scratch-(\w+)/owner-\w+-(\d+)$", path)
        if found and has_ended(int(found[2])):
            clear(found[1], may_go)
