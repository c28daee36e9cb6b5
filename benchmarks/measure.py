"""Running one command, and taking its wall time and the largest resident size of any one process."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# Neither is set on a user's machine, and both slow a Python script down.
UNSET = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")


class Failure(Exception):
    """A command failed, or something that it needs is missing."""


class Measure(NamedTuple):
    seconds: float
    megabytes: float


def environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in UNSET}
    return {**kept, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}


def call(*command: object) -> str:
    """An untimed command's output."""
    done = subprocess.run(list(map(str, command)), env=environment(), capture_output=True, text=True)
    if done.returncode:
        raise Failure(done.stderr.strip()[-2000:])
    return done.stdout


def largest_below(roots: Sequence[int]) -> int:
    """The highest peak, in KB, among the living descendants of these processes. Zero without /proc."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            parent = int(stat.read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    family = [child for root in roots for child in children.get(root, ())]
    largest = 0
    for member in family:
        family += children.get(member, ())
        with suppress(OSError, IndexError):
            peak = Path(f"/proc/{member}/status").read_bytes().split(b"VmHWM:")[1].split()[0]
            largest = max(largest, int(peak))
    return largest


def measure(command: Sequence[object], folder: Path, daemons: Sequence[int] = ()) -> Measure:
    """Run in `folder`, leaving `stdout` and `stderr` there. The children of `daemons` count too."""
    peaks = [0]
    ended = threading.Event()

    def sample() -> None:
        # The kernel reports only children that were waited for: not YARN's containers, nor PySpark's JVM.
        while not ended.wait(0.5):
            peaks.append(largest_below([process.pid, *daemons]))

    with open(folder / "stdout", "wb") as stdout, open(folder / "stderr", "wb") as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            cwd=folder,
            env=environment(),
            start_new_session=True,
        )
    threading.Thread(target=sample, daemon=True).start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    except BaseException:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()
        raise
    finally:
        ended.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise Failure((folder / "stderr").read_text(errors="replace").strip()[-2000:])
    waited_for = usage.ru_maxrss // (1024 if sys.platform == "darwin" else 1)
    return Measure(seconds, max(*peaks, waited_for) / 1024)
