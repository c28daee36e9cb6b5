"""A server that outlives the command that started it."""

from __future__ import annotations

import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import NamedTuple

import psutil


class Daemon(NamedTuple):
    record: Path  # Holds its process id.
    log: Path  # It runs in this file's folder.

    def start(
        self, command: Sequence[str], env: Mapping[str, str] | None = None, descriptors: Sequence[int] = ()
    ) -> None:
        """Start it in a session of its own, with both outputs appended to its log."""
        with open(self.log, "ab") as log, open(self.record, "w") as record:
            more = {"stdin": DEVNULL, "stdout": log, "stderr": log, "start_new_session": True}
            process = Popen(command, env=env, cwd=self.log.parent, pass_fds=descriptors, **more)  # type: ignore[call-overload]
            record.write(f"{process.pid}\n")

    def process(self) -> psutil.Process | None:
        """After a crash or a reboot the id may be a stranger's, which shows by running in another folder."""
        with suppress(psutil.Error, FileNotFoundError, ValueError, IndexError):
            process = psutil.Process(int(self.record.read_text().split()[0]))
            folder = self.log.parent.resolve()
            # A JVM leaves its folder for a moment as it starts, but keeps its output.
            if Path(process.cwd()) == folder or (str(folder / self.log.name), 1) in [
                (file.path, file.fd) for file in process.open_files()
            ]:
                return process
        return None


def stop_all(daemons: Sequence[Daemon], patience: float = 20) -> bool:
    """Ask them to end, and kill them after `patience` seconds. False if none was running."""
    processes = list(filter(None, map(Daemon.process, daemons)))
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        deadline = time.monotonic() + patience
        while any(map(is_at_work, processes)) and time.monotonic() < deadline:
            time.sleep(0.05)
    for daemon in daemons:
        if not daemon.process():
            daemon.record.unlink(missing_ok=True)
    return bool(processes)


def is_at_work(process: psutil.Process) -> bool:
    # It shows as a zombie once its first thread ends, while the others may still hold its ports.
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False
