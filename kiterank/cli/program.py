"""The `kiterank` command: invoke's own program, on the tasks of `tasks.py`."""

from __future__ import annotations

import re
import sys
from importlib import import_module
from pathlib import Path

from invoke.exceptions import Exit, ParseError
from invoke.program import Program


class Kiterank(Program):
    def parse_core(self, argv: list[str] | None) -> None:
        words = list(argv or sys.argv)
        if len(words) > 2 and {"--help", "-h"} & set(words[2:]):
            words = [words[0], "--help", words[1]]
        try:
            super().parse_core(words)
        except ParseError as error:
            raise Exit(f"kiterank: {error}", 2) from None

    def parse_tasks(self) -> None:
        try:
            super().parse_tasks()
        except ParseError as error:
            task = "".join(
                f" {word}" for word in self.core.unparsed[:1] if word in self.collection.task_names
            )
            cause = re.sub(r"No idea what (.*) is!", r"no such option or task: \1", str(error))
            raise Exit(f"kiterank: {cause}; see kiterank{task} --help", 2) from None

    def print_task_help(self, name: str) -> None:
        print(self.collection[name].usage(f"kiterank {name}"))

    def print_version(self) -> None:
        from importlib.metadata import version  # Slow to import, and needed only here.

        print("kiterank", version("kiterank"))


def main() -> None:
    package = Path(__file__).resolve().parent.parent
    tree = package / "_tree"
    # First on the path, so that our `hdfs` and `tasks` win over any others installed.
    sys.path.insert(0, str(tree if tree.is_dir() else package.parent))
    Kiterank(name="kiterank", binary="kiterank", namespace=import_module("tasks").namespace).run()
