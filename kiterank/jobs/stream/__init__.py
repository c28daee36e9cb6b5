"""A user's own mapper and reducer as one step."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO
from urllib.parse import quote

from kiterank import progress as progress
from kiterank.options import RunOptions, StreamOptions
from kiterank.runner.opening import open_run
from kiterank.runner.run import Run, Summary
from kiterank.runner.steps import Pipeline, Script, Step
from kitestream.mapreduce import InputError

SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1"}
SCRIPT = re.compile(r"\w[\w./-]*\.py")  # Must exist here; an absolute path may be one on the workers.
# Settings that change keys, their order or their reducer.
SHUFFLING = re.compile(r"stream\.(num|map|reduce)\..*|.*(comparator|partitioner|key\.field|\.separator).*")
RESERVED = ("streaming", "python", "libraries", "tmp", "job.xml", "job.jar")


class Commands:
    """Turns command lines into scripts, and collects the files that they need in a task's folder."""

    def __init__(self, options: RunOptions) -> None:
        self.has_own_python = bool(options.python or options.python_archive)
        self.shipped: dict[str, str] = {}

    def ship(self, path: str) -> str:
        name = os.path.basename(path)
        if not os.path.isfile(path):
            raise InputError("no such file", path)
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII) or name in RESERVED:
            raise InputError(
                "Hadoop cannot ship a file of this name; use letters, digits, '.', '_' and '-'", path
            )
        if not os.path.samefile(self.shipped.setdefault(name, path), path):
            raise InputError(
                f"{self.shipped[name]} has the same name, and tasks have one folder; rename one", path
            )
        return name

    def script(self, role: str, command: str | None) -> Script | None:
        if command is None or (role, command) == ("reducer", "NONE"):
            return None
        if command == "aggregate" or command.startswith("org.apache.hadoop."):
            raise InputError(f"--{role} {command}: Hadoop's own classes are not run; give a command")
        try:
            program, *words = shlex.split(command)
        except ValueError:
            raise InputError(f"--{role} {command!r}: expected a command, with its quotes closed") from None
        if SHELL_WORDS & set(words):
            raise InputError(f"--{role}: no shell runs the command; for a pipe, write bash -c '...'")
        program_words = self.program(role, program)
        words = [
            self.ship(word) if os.path.isfile(word) or SCRIPT.fullmatch(word) else word for word in words
        ]
        return Script(
            "user_command.py", role=role, command=",".join(quote(word) for word in program_words + words)
        )

    def program(self, role: str, program: str) -> list[str]:
        """The first words of a command. An empty one stands for the workers' Python."""
        if not os.path.isfile(program):
            if "/" in program and not os.path.isabs(program) or program.endswith((".py", ".sh")):
                raise InputError(f"--{role} {program}: no such file")
            return ["" if self.has_own_python and program in ("python", "python3") else program]
        with open(program, "rb") as file:
            first_line = file.readline(200)
        runs_itself = (
            first_line.startswith(b"#!") and not first_line.endswith(b"\r\n") and os.access(program, os.X_OK)
        )
        if program.endswith(".py") and (self.has_own_python or not runs_itself):
            return ["", self.ship(program)]
        return [program if os.path.isabs(program) and not runs_itself else f"./{self.ship(program)}"]


@contextmanager
def open_step(path: str, options: StreamOptions, stream: IO[bytes]) -> Iterator[tuple[Run, Step]]:
    commands = Commands(options)
    mapper = commands.script("mapper", options.mapper)
    if not mapper or options.combiner and not options.reducer:
        raise InputError("give --mapper, and with a --combiner also a --reducer")
    later = commands.script("reducer", options.reducer), commands.script("combiner", options.combiner)
    for file in options.file:
        commands.ship(file)
    with open_run(options, [] if options.check else [path], stream) as run:
        for key in filter(SHUFFLING.fullmatch, options.defined if run.engine.name != "hadoop" else ()):
            raise InputError(f"--define {key}: only Hadoop follows that setting; give --engine hadoop")
        source = run.reads.open(path, "utf-8")
        if source.table:
            raise InputError(
                "Streaming gives scripts lines, and this is a table; save it as text", source.name
            )
        run.reads.protect(commands.shipped.values())
        step = Step("Result", mapper, *later, options.reducers or 1, tuple(source.files), size=source.size)
        yield run, replace(step, ship=commands.shipped, final=True, foreign=True)


def run_scripts(path: str, options: StreamOptions, stream: IO[bytes]) -> Summary:
    counted: list[Summary] = []

    def pipeline(step: Step) -> Pipeline:
        for (group, name), value in sorted((yield step).foreign.items()):
            counted.append({"group": group, "name": name, "value": value})

    with open_step(path, options, stream) as (run, step):
        run.execute(pipeline(step))
        return run.finish({"counters": counted})
