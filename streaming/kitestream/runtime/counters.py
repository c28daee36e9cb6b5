"""What comes back from a step's tasks: counters if they succeed, and their own last words if not."""

from __future__ import annotations

import re
import signal
from collections import Counter, deque
from collections.abc import Iterable

from kitestream.mapreduce.errors import EngineError, InputError
from kitestream.mapreduce.protocol import MESSAGE

GROUP = "kiterank"
COUNTER = re.compile(r"reporter:counter:([^,]*),([^,]*),\s*(-?\d+)\s*")
LAST_WORDS = 40


class Counters:
    """Numbers, added up over the tasks; lines of text; and the counters of users' own scripts."""

    def __init__(self) -> None:
        self.numbers: Counter[str] = Counter()
        self.messages: dict[str, list[str]] = {}
        self.foreign: Counter[tuple[str, str]] = Counter()

    def __getitem__(self, name: str) -> int:
        if name not in self.numbers:
            raise EngineError(
                f"a step's counter {name!r} never arrived. On Hadoop, a slow client gets counters "
                "only from the history server; start it (mapred --daemon start historyserver)"
            )
        return self.numbers[name]

    def told(self, name: str) -> list[str]:
        return sorted(self.messages.get(name, ()))

    def count(self, group: str, name: str, value: int) -> None:
        if group == GROUP:
            name, _, shift = name.partition("<<")
            self.numbers[name] += value << int(shift or 0)
        else:
            self.foreign[group, name] += value

    def add(self, other: Counters) -> None:
        self.numbers.update(other.numbers)
        self.foreign.update(other.foreign)
        for name, lines in other.messages.items():
            self.messages.setdefault(name, []).extend(lines)

    def read_log(self, log: Iterable[bytes]) -> str:
        """Take the counters from a task's standard error, and return the end of what else it said."""
        said: deque[str] = deque(maxlen=LAST_WORDS)
        for line in (raw.rstrip(b"\r\n").decode(errors="replace") for raw in log):
            if counter := COUNTER.fullmatch(line):
                self.count(counter[1], counter[2], int(counter[3]))
            elif line.startswith(MESSAGE):
                name, _, text = line[len(MESSAGE) :].partition(": ")
                self.messages.setdefault(name, []).append(text)
            elif not line.startswith("reporter:"):
                said.append(line[:2000])
        return "\n".join(said)


class TaskFailure(EngineError):
    """A script ended badly. `said` is the end of its standard error."""

    def __init__(self, exit_status: int, said: str) -> None:
        super().__init__(exit_status, said)
        self.exit_status = exit_status
        self.said = said

    @property
    def is_bad_input(self) -> bool:
        return self.exit_status == InputError.status and "can't open file" not in self.said

    @property
    def cannot_run(self) -> bool:
        """The shell's statuses for a program that is missing or not executable."""
        return self.exit_status in (126, 127)

    @property
    def lacks_library(self) -> bool:
        return (
            bool(re.search(r"^(ImportError|ModuleNotFoundError|OSError)\b", self.said, re.M))
            and bool(re.search(r"numpy|scipy", self.said, re.I))
            and "Errno" not in self.said
        )

    def __str__(self) -> str:
        status = self.exit_status
        if status in (-signal.SIGKILL, 128 + signal.SIGKILL):
            ending = "a task was killed, often for want of memory; lower --memory, or run again"
        else:
            ending = (
                f"a task ended by signal {-status}" if status < 0 else f"a task ended with status {status}"
            )
        return ending + (f":\n{self.said}" if self.said else "")
