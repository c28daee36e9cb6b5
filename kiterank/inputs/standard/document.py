"""The file that a reader of a standard format is given, and the error that it raises for a bad one."""

from __future__ import annotations

from typing import NamedTuple

from kitestream.formats.source import NOT_TEXT
from kitestream.sniff.choices import Choices


class Unreadable(Exception):
    def __init__(self, cause: str, line: int = 0) -> None:
        self.cause, self.line = cause, line


class Document(NamedTuple):
    contents: bytes
    is_recoded: bool  # --encoding has made it UTF-8, whatever it says of itself.
    choices: Choices
    is_undirected: bool  # The user gave --undirected.

    @property
    def text(self) -> str:
        """The contents, with every line ending in LF."""
        try:
            text = self.contents.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise Unreadable(NOT_TEXT, self.contents.count(b"\n", 0, error.start) + 1) from None
        return text.replace("\r\n", "\n").replace("\r", "\n")


def refuse_several(graphs: int) -> None:
    if graphs != 1:
        raise Unreadable(f"the file has {graphs} graphs; give a file of one")
