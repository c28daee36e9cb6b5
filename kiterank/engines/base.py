"""What every engine offers."""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Optional

from kiterank import progress
from kiterank.options import RunOptions
from kiterank.runner.steps import Speed, Step
from kitestream.mapreduce import InputError
from kitestream.runtime.counters import Counters

Progress = Callable[[str, Optional[float]], None]  # Hears what a step is doing, and the share that is done.
WORTH_A_LOOK = 1 << 29


class Engine(ABC):
    """Runs steps, and holds their output under their names until it is dropped."""

    name: str
    speed: Speed
    reducer_share = 512 << 20, 50_000  # The shuffled bytes that are worth a reducer, and the most reducers.

    def __init__(self, options: RunOptions, scratch: str, token: str, reads_hdfs: bool) -> None:
        """Starts nothing yet. `scratch` is a private local folder, and `token` names this run."""
        self.options, self.scratch, self.token = options, scratch, token
        # The user's files by the paths of the copies that tasks read, for errors that name one.
        self.copies: dict[str, str] = {}

    def sweep(self, may_go: Callable[[str], bool]) -> None:  # noqa: B027
        """Clear what killed runs left outside their local folders. `may_go` hears each token, and may spare it."""

    def require_disk(self, size: int, copies: float) -> None:
        """Refuse a run that will plainly find no room for so many copies of about this many bytes."""
        if size * copies >= WORTH_A_LOOK and not self.options.dry_run and (room := self.room(size, copies)):
            needed, free, advice = room
            progress.say(
                f"scratch disk: up to about {needed / 1e9:.1f} GB, of {free / 1e9:.1f} GB that are free"
            )
            if free < needed / 2:
                raise InputError(f"too little scratch disk for this input; {advice}")

    def free_disk(self, size: int) -> int | None:
        """The bytes that a result can take. None if one of this size is too small to matter, or if nobody can tell."""
        if size < WORTH_A_LOOK or self.options.dry_run or not (room := self.room(size, 2)):
            return None
        needed, free, _ = room
        return round(free * size / needed)

    def room(self, size: int, copies: float) -> tuple[float, int, str] | None:
        """The bytes that are needed, those that are free, and how to have more; if the engine can tell."""
        return (
            size * copies,
            shutil.disk_usage(self.scratch).free,
            "free some, or point TMPDIR at another disk",
        )

    @abstractmethod
    def run(self, step: Step, folder: str | None, progress: Progress) -> Counters:
        """Run a step, or raise TaskFailure. Given a new `folder`, also leave the parts and _SUCCESS in it."""

    @abstractmethod
    def commands(self, step: Step, folder: str | None) -> list[str]:
        """What `run` would do, as lines for a shell."""

    @abstractmethod
    def adopt(self, name: str, folder: str) -> None:
        """Take a folder that an earlier run left as a step's output."""

    @abstractmethod
    def read(self, name: str) -> Iterator[bytes]:
        """A step's output: its parts in order, in chunks."""

    @abstractmethod
    def drop(self, names: Iterable[str]) -> None:
        """Free these steps' output, unless it lies in a folder that `run` or `adopt` was given."""

    @abstractmethod
    def close(self) -> None:
        """End whatever still runs, and delete what the engine made outside `scratch`."""
