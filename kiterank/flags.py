"""Declaring an option, and checking its value, whether that was typed or is a keyword's."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from kitestream.mapreduce import InputError

T = TypeVar("T")


class Kind(NamedTuple):
    placeholder: str
    parse: Callable[[str], Any] = str  # Raises ValueError with what it expected.


FILE, COLUMN, COMMAND = Kind("FILE"), Kind("COLUMN"), Kind("COMMAND")


def option(default: T, help: str, kind: Kind = FILE) -> T:
    """A task's parameter, or a field of its options. False makes a switch, and () a flag that may be repeated."""
    return dataclasses.field(default=default, metadata={"help": help, "kind": kind})


def number(low: float, high: float = math.inf, placeholder: str = "NUMBER", kind: type = float) -> Kind:
    def parse(text: str) -> Any:
        with suppress(ValueError):
            if low <= (value := kind(text)) <= high and value != math.inf:
                return value
        limits = f"from {low} to {high}" if high < math.inf else f"of at least {low}"
        raise ValueError(f"expected a {'whole ' if kind is int else ''}number {limits}")

    return Kind(placeholder, parse)


def whole(low: int, high: float = math.inf, placeholder: str = "N") -> Kind:
    return number(low, high, placeholder, int)


def choice(*names: str) -> Kind:
    def parse(text: str) -> str:
        if text.lower() not in names:
            raise ValueError(f"expected one of {', '.join(names)}")
        return text.lower()

    return Kind("|".join(names), parse)


def dashed(name: str) -> str:
    return "--" + name.replace("_", "-")


def checked(name: str, flag: dataclasses.Field[Any], value: Any) -> Any:
    """An option's value in its own type. None stands for the default."""

    def parse(given: Any) -> Any:
        text = os.fspath(given) if isinstance(given, os.PathLike) else str(given)
        try:
            return flag.metadata["kind"].parse(text)
        except ValueError as error:
            raise InputError(f"{dashed(name)} {text}: {error}") from None

    if flag.default is False:
        return bool(value)
    if flag.default == ():
        return tuple(map(parse, repeated(value)))
    return flag.default if value is None else parse(value)


def repeated(value: Any) -> list[Any]:
    """The values of a flag that may be repeated, from one, from several, or from a mapping."""
    if hasattr(value, "items"):
        return [f"{key}={setting}" for key, setting in value.items()]
    return [value] if isinstance(value, str) else list(value or ())
