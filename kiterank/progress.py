"""What a job has to say on the way. It goes to the listener of the calling thread, and by default nowhere."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar


class Listener:
    """Passes on the lines that a log would hold."""

    def __init__(self, say: Callable[[str], object]) -> None:
        self.say = self.report = say

    def show(self, text: str, share: float | None) -> None:
        pass


NOBODY = Listener(lambda _: None)
listener: ContextVar[Listener] = ContextVar("listener", default=NOBODY)


@contextmanager
def heard_by(other: Listener) -> Iterator[None]:
    token = listener.set(other)
    try:
        yield
    finally:
        listener.reset(token)


def say(text: str) -> None:
    """A line that stays."""
    listener.get().say(text)


def report(text: str) -> None:
    """A step of the way, which only a log keeps."""
    listener.get().report(text)


def show(text: str, share: float | None = None) -> None:
    """What is going on now, and how much of it is done, until something else is."""
    listener.get().show(text, share)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) < 5 else [*names[:2], "...", names[-1]])
