"""Makes an invoke task of a typed function.

invoke takes an option's type from its default, answers a bad number with a traceback, and passes
`--help` to a task as its input. Here invoke only collects text, and `option` says how to read it.
"""

from __future__ import annotations

import dataclasses
import inspect
import math
import os
import signal
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from invoke.context import Context
from invoke.exceptions import Exit
from invoke.parser.argument import Argument
from invoke.parser.context import ParserContext
from invoke.tasks import Task

from kitestream.mapreduce.errors import InputError, KiterankError

T = TypeVar("T")


def option(default: T, help: str, parse: Callable[[str], Any] = str) -> T:
    """Declare a flag, as a task's keyword parameter or as a field of a group of options.

    A default of False makes a switch, and a default of () a flag that may be repeated.
    """
    return dataclasses.field(default=default, metadata={"help": help, "parse": parse})


def number(low: float, high: float = math.inf, kind: type = float) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high or value == math.inf:
            limits = f"from {low} to {high}" if high < math.inf else f"of at least {low}"
            raise ValueError(f"expected a {'whole ' if kind is int else ''}number {limits}")
        return value

    return parse


def whole(low: int, high: float = math.inf) -> Callable[[str], Any]:
    return number(low, high, int)


def choice(*names: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in names:
            raise ValueError(f"expected one of {', '.join(names)}")
        return text.lower()

    return parse


class Command(Task[Callable[..., Any]]):
    """A task whose plain parameters are positional, and whose others are options or groups of options."""

    def __init__(self, function: Callable[..., int | None], name: str) -> None:
        self.function = function
        self.words: list[str] = []
        self.groups: dict[str, Any] = {}
        self.flags: dict[str, dataclasses.Field[Any]] = {}
        for parameter in inspect.signature(function).parameters.values():
            group = function.__globals__.get(parameter.annotation)
            if isinstance(parameter.default, dataclasses.Field):
                self.flags[parameter.name] = parameter.default
            elif dataclasses.is_dataclass(group):
                self.groups[parameter.name] = group
                self.flags.update({field.name: field for field in dataclasses.fields(group)})
            else:
                self.words.append(parameter.name)

        def body(context: Context, **given: Any) -> None:
            if context.config.run.dry:  # invoke's own --dry, which by itself would stop nothing here.
                if "dry_run" not in given:
                    raise Exit(f"kiterank: {name} has no dry run", 2)
                given["dry_run"] = True
            raise_status(lambda: self.call(given, context.config.get("kiterank", {})))

        body.__doc__ = function.__doc__
        super().__init__(body, name=name)

    def __deepcopy__(self, memo: object) -> Command:
        return self  # invoke copies tasks; a field cannot be copied, and nothing here changes.

    def get_arguments(self, ignore_unknown_help: bool | None = None) -> list[Argument]:
        arguments = [Argument(name=word, positional=True, help="Given by position.") for word in self.words]
        for name, flag in self.flags.items():
            default: object
            kind, default = (
                (bool, False) if flag.default is False else (list, []) if flag.default == () else (str, None)
            )
            help = flag.metadata["help"] + (f" Default: {flag.default}." if flag.default else "")
            dashed = name.replace("_", "-")
            arguments.append(
                Argument(
                    name=dashed,
                    attr_name=name if "_" in name else None,
                    kind=kind,
                    default=default,
                    help=help,
                )
            )
        return arguments

    def call(self, given: dict[str, Any], configured: Mapping[str, Any]) -> int | None:
        words = {word: given[word] for word in self.words}
        if {"--help", "-h"} & set(words.values()):
            print(self.usage(f"invoke {self.name}"))
            return 0
        for word in words.values():
            if word.startswith("-") and word != "-":
                raise InputError(f"{word}: no such option; write ./{word} for a file of that name")
        # Only shared options have shared defaults: pagerank's tolerance must not widen diff's.
        shared = {field.name for group in self.groups.values() for field in dataclasses.fields(group)}
        presets = {key: value for key, value in configured.items() if key.replace("-", "_") in shared}
        presets.update(configured.get(self.function.__name__, {}))
        values = {name: self.read(name, given[name], presets) for name in self.flags}
        for name, group in self.groups.items():
            words[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        return self.function(**words, **values)

    def read(self, name: str, given: Any, configured: Mapping[str, Any]) -> Any:
        """An option's value: from the command line, else invoke's configuration, else its default."""
        flag = self.flags[name]
        preset = configured.get(name, configured.get(name.replace("_", "-")))
        if flag.default is False:
            return given or preset is True

        def parse(text: object) -> Any:
            try:
                return flag.metadata["parse"](str(text))
            except ValueError as error:
                raise InputError(f"--{name.replace('_', '-')} {text}: {error}") from None

        if flag.default == ():
            if hasattr(preset, "items"):
                preset = [f"{key}={value}" for key, value in preset.items()]
            return tuple(map(parse, [*([preset] if isinstance(preset, str) else preset or ()), *given]))
        text = preset if given is None else given
        return flag.default if text is None else parse(text)

    def usage(self, called: str) -> str:
        flags = ParserContext(args=self.get_arguments()[len(self.words) :]).help_tuples()
        head = " ".join([called, *map(str.upper, self.words), "[options]"])
        lines = [f"  {flag.replace('=STRING', ' VALUE')}\n      {help}" for flag, help in flags]
        return "\n".join([f"Usage: {head}\n\n{inspect.getdoc(self.function)}\n\nOptions:", *lines])


def command(function: Callable[..., int | None]) -> Command:
    """`cluster_start` becomes the task `start`, for the collection `cluster`."""
    return Command(function, function.__name__.rpartition("_")[2])


def raise_status(action: Callable[[], int | None]) -> None:
    """Run a task, and turn how it ended into one line and an exit status."""

    def interrupt(number: int, _frame: object) -> None:
        raise KeyboardInterrupt(number)

    if sys.stderr is None:  # Closed, so nobody wants the messages.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:  # Writing fails as on a closed one, and only if there is something to write.
        sys.stdout = open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, interrupt)
    try:
        status = action()
        sys.stdout.flush()
    except KiterankError as error:
        raise Exit(f"kiterank: {error}", error.status) from None
    except KeyboardInterrupt as stop:
        raise Exit("kiterank: interrupted", 128 + (stop.args or [signal.SIGINT])[0]) from None
    except OSError as error:
        # It may be standard output that failed; keep Python from flushing to it once more.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # The reader has gone, as `head` does.
            raise Exit(code=128 + signal.SIGPIPE) from None
        where = f"{error.filename}: " if error.filename else ""
        usage = (FileNotFoundError, PermissionError, NotADirectoryError, IsADirectoryError, FileExistsError)
        status = 2 if isinstance(error, usage) else 3
        raise Exit(f"kiterank: {where}{error.strerror or error}", status) from None
    if status:
        raise Exit(code=status)
