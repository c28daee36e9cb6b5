"""Naming a mistyped word on the command line, with its nearest match."""

import sys
from collections.abc import Container, Iterable, Mapping
from difflib import get_close_matches

from invoke.exceptions import Exit
from invoke.program import Program

HELP = {"--help", "-h"}


def no_such(kind: str, word: str, known: Iterable[str]) -> Exit:
    advice = [f"did you mean {near}?" for near in get_close_matches(word, known, 1)] or ["see --help"]
    return Exit(f"kiterank: {word}: no such {kind}; {advice[0]}", 2)


def check_options(task: str, takes_value: Mapping[str, bool], tasks: Container[str]) -> None:
    """Before invoke reads the command line, since it would take a mistyped option for the task's input."""
    words = iter(sys.argv[1:])
    if HELP & set(sys.argv) or next((word for word in words if word in tasks), None) != task:
        return
    invokes = Program().initial_context.flags
    for word in words:
        name, equals, _ = word.partition("=")
        if word in tasks or word == "--":
            return
        if takes_value.get(name) and not equals:
            next(words, None)
        elif name.startswith("--") and name not in [*takes_value, *invokes]:
            raise no_such("option", name, [*takes_value, "--help"])
