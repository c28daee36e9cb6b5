"""What comes back from a step's tasks: counters and messages if they succeed, and their last words if not."""

from __future__ import annotations

import ast
import re
import signal
from collections import Counter, deque
from collections.abc import Iterable
from typing import Any

from kitestream.mapreduce import EngineError, InputError, KiterankError, errors
from kitestream.mapreduce.task import MESSAGE, STATUS

GROUP = "kiterank"
COUNTER = re.compile(r"reporter:counter:([^,]*),([^,]*),\s*(-?\d+)\s*")
LAST_WORDS = 40


class Counters:
    """Our counters and those of users' own scripts, added up over the tasks, and the tasks' messages."""

    def __init__(self) -> None:
        self.numbers: Counter[str] = Counter()
        self.foreign: Counter[tuple[str, str]] = Counter()
        self.messages: dict[str, list[tuple[Any, ...]]] = {}
        self.job_id: str | None = None  # Hadoop's.
        self.share = 0.0  # How much of its work a running task says that it has done.

    def __getitem__(self, name: str) -> int:
        if name not in self.numbers:
            raise EngineError(f"a step's counter {name!r} never arrived; --verbose shows those that did")
        return self.numbers[name]

    def told(self, name: str) -> list[tuple[Any, ...]]:
        return sorted(self.messages.get(name, ()))

    def count(self, group: str, name: str, value: int) -> None:
        if group == GROUP:
            name, _, shift = name.partition("<<")
            self.numbers[name] += value << int(shift or 0)
        else:
            self.foreign[group, name] += value

    @staticmethod
    def of(tasks: Iterable[Counters]) -> Counters:
        total = Counters()
        for task in tasks:
            total.numbers.update(task.numbers)
            total.foreign.update(task.foreign)
            for name, told in task.messages.items():
                total.messages.setdefault(name, []).extend(told)
        return total

    def read_log(self, log: Iterable[bytes]) -> str:
        """Take the counters from a task's standard error, and return the end of what else it said."""
        said: deque[str] = deque(maxlen=LAST_WORDS)
        for line in (raw.rstrip(b"\r\n").decode(errors="replace") for raw in log):
            if counter := COUNTER.fullmatch(line):
                self.count(counter[1], counter[2], int(counter[3]))
            elif line.startswith(MESSAGE):
                name, _, text = line[len(MESSAGE) :].partition(": ")
                self.messages.setdefault(name, []).append(ast.literal_eval(text))
            elif status := re.fullmatch(rf"{STATUS}(\d+) of ([1-9]\d*)", line):
                self.share = int(status[1]) / int(status[2])
            elif not line.startswith("reporter:"):
                said.append(line[:2000])
        return "\n".join(said)


class TaskFailure(EngineError):
    """A script ended badly. `said` is the end of its standard error, and `error` what it raised, if ours."""

    def __init__(self, exit_status: int, said: str, counters: Counters | None = None) -> None:
        super().__init__(said)
        self.args = exit_status, said, counters
        self.exit_status, self.said = exit_status, said
        self.error: KiterankError | None = None
        for kind, *fields in counters.told("error") if counters else ():
            self.error = getattr(errors, kind)(*fields)

    @property
    def is_bad_input(self) -> bool:
        return self.exit_status == InputError.status and "can't open file" not in self.said

    @property
    def cannot_run(self) -> bool:
        """The shell's statuses for a program that is missing or not executable."""
        return self.exit_status in (126, 127)

    @property
    def lacks_library(self) -> bool:
        failed = re.search(r"^(ImportError|ModuleNotFoundError|OSError)\b", self.said, re.M)
        return (
            bool(failed and re.search(r"numpy|scipy|arrow|backports", self.said, re.I))
            and "Errno" not in self.said
        )

    def __str__(self) -> str:
        status = self.exit_status
        ending = f"a task ended by signal {-status}" if status < 0 else f"a task ended with status {status}"
        if status in (-signal.SIGKILL, 128 + signal.SIGKILL):
            ending = "a task was killed, often for want of memory; lower --memory, or run again"
        return ending + (f":\n{self.said}" if self.said else "")
