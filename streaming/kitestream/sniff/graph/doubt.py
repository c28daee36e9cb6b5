"""The error for lines that can be read in several ways."""

from typing import Any

from kitestream.mapreduce import InputError

Option = dict[str, Any]  # Some fields of `Choices`, as the user might give them.
LIST_FORMATS: list[Option] = [{"format": name} for name in ("edges", "links", "adjacency")]
OTHER_COLUMNS: Option = {"columns": "other"}  # It stands for the ways to choose a link's ends and its weight.
WAYS_TO_READ_MORE_COLUMNS: list[Option] = [OTHER_COLUMNS, *LIST_FORMATS]


class Doubt(InputError):
    """`cause` goes on a sentence that starts with the line's text. advice.py tries the options, and completes it."""

    def __init__(self, line: int, cause: str, *options: Option) -> None:
        super().__init__(cause, "", line)
        self.options = options
