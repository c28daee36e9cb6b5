"""The `kiterank` command: invoke's own program, on the tasks of `tasks.py`."""

from __future__ import annotations

import inspect
import re
import sys
from difflib import get_close_matches
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

from invoke.collection import Collection
from invoke.exceptions import Exit, ParseError
from invoke.program import Program

from kiterank.flags import dashed
from kiterank.runner.steps import TREE

HELP = {"--help", "-h"}
OVERVIEW = """\
usage: kiterank TASK [options]

PageRank and matrix products, locally, on Hadoop or on Spark.

    $ kiterank pagerank links.txt --top 10

Tasks:
{}

`kiterank TASK --help` lists a task's options, and `kiterank --version` prints the version."""


def hint(word: str, known: list[str]) -> str:
    return "".join(f"; did you mean {near}?" for near in get_close_matches(word, known, 1))


class Tasks(Collection):
    def to_contexts(self, *arguments: Any, **more: Any) -> Any:
        """Just before invoke reads the command line. It would take a mistyped option for a task's input."""
        takes_value: dict[str, bool] = {}
        invokes = [
            f"--{name}" for argument in Program().initial_context.args.values() for name in argument.names
        ]
        words = iter(() if HELP & set(sys.argv) else sys.argv[1:])
        for word in words:
            name, equals, _ = word.partition("=")
            if word in self.task_names:
                takes_value |= {
                    dashed(key): flag.default is not False for key, flag in self[word].flags.items()
                }
                takes_value["--help"] = False
            elif takes_value and name.startswith("--") and name not in [*takes_value, *invokes, "--"]:
                raise Exit(
                    f"kiterank: {name}: no such option{hint(name, list(takes_value)) or '; see --help'}", 2
                )
            elif takes_value.get(name) and not equals:
                next(words, None)
        return super().to_contexts(*arguments, **more)


class Kiterank(Program):
    def parse_core(self, argv: list[str] | None) -> None:
        words = list(argv or sys.argv)
        try:
            super().parse_core([words[0], "--help", words[1]] if HELP & set(words[2:]) else words)
        except ParseError as error:
            raise Exit(f"kiterank: {error}", 2) from None

    def parse_tasks(self) -> None:
        try:
            super().parse_tasks()
        except ParseError as error:
            task, tasks = self.core.unparsed[0], list(self.collection.task_names)
            if task not in tasks:
                raise Exit(
                    f"kiterank: {task}: no such task{hint(task, tasks) or '; see --help'}", 2
                ) from None
            cause = re.sub(r"No idea what (.*) is!", r"no such option or task: \1", str(error))
            raise Exit(f"kiterank: {cause}; see kiterank {task} --help", 2) from None

    def print_help(self) -> None:
        abouts = {
            name: inspect.getdoc(self.collection[name].function) or "" for name in self.collection.task_names
        }
        print(
            OVERVIEW.format(
                "\n".join(f"  {name:<16}{about.splitlines()[0]}" for name, about in abouts.items())
            )
        )

    def print_task_help(self, name: str) -> None:
        print(self.collection[name].usage(f"kiterank {name}"))

    def print_version(self) -> None:
        from importlib.metadata import version  # Slow to import, and needed only here.

        print("kiterank", version("kiterank"))


def main() -> None:
    spec = spec_from_file_location("tasks", TREE / "tasks.py")  # By its path, since the name is a common one.
    assert spec and spec.loader
    spec.loader.exec_module(tasks := module_from_spec(spec))
    Kiterank(name="kiterank", binary="kiterank", namespace=tasks.namespace).run()
