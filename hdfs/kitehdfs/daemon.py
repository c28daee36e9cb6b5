"""A server that outlives the command that started it.

Its record holds its process id and its start time, because after a crash or a reboot the id alone may
belong to a stranger, which must never be signalled.
"""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Daemon:
    record: Path

    def start(
        self, command: Sequence[str], log: Path, env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> int:
        """Start it in a session of its own, with both outputs appended to `log`, and give its id."""
        with open(log, "ab") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=env,
                cwd=cwd or log.parent,
                start_new_session=True,
            )
        try:
            self.record.write_text(f"{process.pid} {start_time(process.pid)}\n")
        except BaseException:
            process.kill()  # Nothing could find it again.
            raise
        return process.pid

    def pid(self) -> int | None:
        """Its process id, if it is running."""
        try:
            pid, _, started = self.record.read_text().strip().partition(" ")
        except FileNotFoundError:
            return None
        return int(pid) if pid.isdigit() and start_time(int(pid)) == started else None

    def stop(self, patience: float = 20) -> bool:
        """Ask it to end, and kill it after `patience` seconds. False if it was not running."""
        return stop_all([self], patience)


def stop_all(daemons: Sequence[Daemon], patience: float = 20) -> bool:
    """Stop several at once. False if none was running."""
    was_running = any(daemon.pid() for daemon in daemons)
    for number in (signal.SIGTERM, signal.SIGKILL):
        for pid in filter(None, map(Daemon.pid, daemons)):
            with suppress(ProcessLookupError):
                os.kill(pid, number)
        deadline = time.monotonic() + patience
        while any(daemon.pid() for daemon in daemons) and time.monotonic() < deadline:
            time.sleep(0.05)
    for daemon in daemons:
        if not daemon.pid():
            daemon.record.unlink(missing_ok=True)
    return was_running


def start_time(pid: int) -> str | None:
    """Text that tells this process from any other with the same id; None if it has ended."""
    if not os.path.exists("/proc/self/stat"):
        return start_time_by_ps(pid)
    try:
        # The program's name, in brackets, may itself hold spaces and brackets.
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    state, threads, ticks_since_boot = fields[0], fields[17], fields[19]
    # A process shows as a zombie once its first thread ends, while the others may still hold its ports.
    return None if state == "Z" and threads == "1" else f"{boot} {ticks_since_boot}"


def start_time_by_ps(pid: int) -> str | None:
    """For systems without /proc, such as macOS."""
    listed = subprocess.run(
        ["ps", "-o", "stat=", "-o", "lstart=", "-p", str(pid)],
        env={**os.environ, "LC_ALL": "C", "TZ": "UTC"},
        capture_output=True,
        text=True,
    ).stdout.split()
    return " ".join(listed[1:]) if listed and not listed[0].startswith("Z") else None
