"""What a run says on standard error: one changing line on a terminal, plain lines otherwise."""

from __future__ import annotations

import os
import sys


def show(text: str) -> None:
    """Say what is going on now. Only a terminal sees it, until the next line replaces it."""
    if sys.stderr.isatty():
        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        sys.stderr.write(f"\r\x1b[K{text[: width - 1]}")
        sys.stderr.flush()


def say(text: str) -> None:
    """A line that stays."""
    show("")
    print(text, file=sys.stderr, flush=True)


def report(text: str) -> None:
    """A step of the way: passing on a terminal, a line in a log."""
    (show if sys.stderr.isatty() else say)(text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
