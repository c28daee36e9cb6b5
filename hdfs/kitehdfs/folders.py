"""Where kiterank keeps what it fetched and what its servers store, and how two runs take turns there."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    """For what can be fetched again. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "kiterank"


def state_folder() -> Path:
    """For the servers' data. It may not exist yet: see `private_folder`."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(os.environ.get("KITERANK_HOME") or data / "kiterank").expanduser().resolve()


def private_folder(name: str) -> Path:
    """Make a folder of the state folder that only this user can read."""
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = state_folder() / name
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other process holds this lock file. The lock ends with its holder, even a killed one."""
    with open(path, "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
