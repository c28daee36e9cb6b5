"""Keeping two runs out of one work folder, without a killed run's locking it for ever."""

from __future__ import annotations

import fcntl
import json
import os
import socket
from collections.abc import Callable
from typing import IO

from kiterank.storage import files
from kitestream.mapreduce.errors import InputError


def hold(path: str, create: bool = True) -> IO[bytes] | None:
    """A lock on a local file, which the system frees when its holder dies; None if another process has it."""
    try:
        file = open(path, "ab" if create else "r+b")  # noqa: SIM115
    except (FileNotFoundError, PermissionError):
        if create:
            raise
        return None
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def in_use(path: str, advice: str = "") -> InputError:
    return InputError(
        f"{path}: another run is using this work folder; wait for it, or use another --work{advice}"
    )


class LocalLock:
    def __init__(self, path: str, journal: str) -> None:
        os.makedirs(journal, exist_ok=True)
        self.file = hold(f"{journal}/lock")
        if not self.file:
            raise in_use(path)

    def release(self) -> None:
        if self.file:
            self.file.close()


class HdfsLock:
    """A file that names its holder. HDFS renames atomically, and never onto a file that exists."""

    def __init__(self, path: str, journal: str, token: str, end_run: Callable[[str], None]) -> None:
        from kitehdfs import dfs

        self.path = f"{journal}/lock"
        holder = {"host": socket.gethostname(), "pid": os.getpid(), "token": token}
        dfs.make_folders(journal)
        if self.take(holder):
            return
        other = json.loads(dfs.dfs("-cat", self.path))
        if other["host"] != holder["host"]:
            raise in_use(path, f". If the run on {other['host']} has ended: hdfs dfs -rm {self.path}")
        if is_alive(other["pid"]):
            raise in_use(path, f". If process {other['pid']} is not kiterank: hdfs dfs -rm {self.path}")
        end_run(other["token"])
        try:
            # Of two runs that find the same dead holder, only one can make this file.
            dfs.move(self.path, f"{journal}/dead-{other['token']}")
        except InputError:
            raise in_use(path) from None
        if not self.take(holder):
            raise in_use(path)

    def take(self, holder: dict[str, object]) -> bool:
        from kitehdfs import dfs

        own = f"{self.path}-{holder['token']}"
        dfs.write(own, [json.dumps(holder).encode()])
        try:
            dfs.move(own, self.path)
        except InputError:
            dfs.remove(own)
            return False
        return True

    def release(self) -> None:
        files.remove(self.path)


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return pid != os.getpid()
