"""The failures that reach a user as a message and an exit status, never as a traceback."""

from __future__ import annotations


class KiterankError(Exception):
    """A failure that says what is wrong and what to do, and where a file is to blame, which, and its line.

    A task cannot know where its split lies, so its `line` counts from byte `start` until the Master has looked.
    """

    status = 3

    def __init__(self, cause: str, file: object = "", line: int = 0, start: int = 0) -> None:
        super().__init__(cause, str(file), line, start)
        self.cause, self.file, self.line, self.start = cause, str(file), line, start

    def __str__(self) -> str:
        line = f"@{self.start}+{self.line}" if self.start else f":{self.line}" if self.line else ""
        return f"{self.file}{line}: {self.cause}" if self.file else self.cause


class InputError(KiterankError):
    """The input or an option is wrong; running again cannot help."""

    status = 2


class RecordTooLong(InputError):
    """A page has more links than the `lines` stages can hold."""


class EngineError(KiterankError):
    """A process, Hadoop, Spark or a server failed."""


def as_ours(error: KiterankError | OSError) -> KiterankError:
    if isinstance(error, KiterankError):
        return error
    usage = (FileNotFoundError, PermissionError, NotADirectoryError, IsADirectoryError, FileExistsError)
    kind = InputError if isinstance(error, usage) else EngineError
    return kind(str(error.strerror or error), error.filename or "")
