"""How a script talks to Hadoop Streaming, or to any pipe: options, records and counters.

Records are lines of bytes, since a container's locale is not ours to choose. The way back to the Master is
standard error: counters, which add up over all tasks, and messages, which are lines of text.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from itertools import groupby

from kitestream.mapreduce.errors import InputError, KiterankError

COUNTER = "reporter:counter:kiterank,"
MESSAGE = "kiterank:message:"
# A counter has 64 bits, so a larger number travels in pieces that leave room to be added up.
PIECE_BITS = 40

# Our own buffer, because PYTHONUNBUFFERED would cost a system call for every record.
output = open(1, "wb", buffering=1 << 16, closefd=False)  # noqa: SIM115
last_line = b""


def read_lines() -> Iterator[bytes]:
    """The lines of standard input, without their ends."""
    global last_line
    for last_line in sys.stdin.buffer:
        yield last_line.rstrip(b"\n")


def read_groups() -> Iterator[tuple[bytes, Iterator[bytes]]]:
    """Each key with its values, which come in no particular order."""
    for key, records in groupby((line.partition(b"\t") for line in read_lines()), lambda record: record[0]):
        yield key, (record[2] for record in records)


def emit(*fields: bytes) -> None:
    output.write(b"\t".join(fields) + b"\n")


def increment(**numbers: int) -> None:
    """Add to the step's counters. In a pipe typed by hand nobody collects them, so none are printed."""
    if "mapreduce_job_id" not in os.environ:
        return
    for name, value in numbers.items():
        for shift in range(0, value.bit_length() or 1, PIECE_BITS):
            piece = (value >> shift) % (1 << PIECE_BITS)
            sys.stderr.write(f"{COUNTER}{name}{f'<<{shift}' if shift else ''},{piece}\n")


def tell_master(name: str, text: str) -> None:
    """Send the Master one line of text. On Hadoop this costs the task a second; keep it for rare things."""
    sys.stderr.flush()
    os.write(2, f"{MESSAGE}{name}: {text}\n".encode(errors="replace"))


def task_number() -> int:
    """This task's number among the step's mappers, or among its reducers."""
    return int(os.environ.get("mapreduce_task_partition", 0))  # noqa: SIM112


def task_memory() -> int:
    """The bytes that this script may use. It is no option, since no output depends on it."""
    return int(os.environ.get("kiterank_memory", 700)) << 20  # noqa: SIM112


def quoted(line: bytes) -> str:
    """A line of input, made short and safe to show."""
    text = line[:400].rstrip(b"\n").decode(errors="replace")
    return repr(text if len(text) <= 100 else text[:100] + "...")


def read_options(main: Callable[..., None]) -> dict[str, object]:
    """`--name=value` for each of main's parameters, read as the type of its default."""
    defaults = dict(zip(main.__code__.co_varnames, main.__defaults__ or ()))
    options: dict[str, object] = {}
    words = iter(sys.argv[1:])
    for word in words:
        flag, equals, text = word.partition("=")
        name = flag[2:].replace("-", "_")
        if flag in ("--help", "-h"):
            print(sys.modules["__main__"].__doc__)
            print("Options:", *(f"--{key.replace('_', '-')}={value}" for key, value in defaults.items()))
            sys.exit(0)
        if not flag.startswith("--") or name not in defaults:
            raise InputError(f"{word}: no such option; see --help. The input goes to standard input")
        kind = type(defaults[name])
        try:
            if kind is bool:
                options[name] = text.lower() != "false"
            else:
                options[name] = kind(text if equals else next(words, ""))
        except ValueError:
            raise InputError(f"{word}: expected a number") from None
    return options


def run(main: Callable[..., None]) -> None:
    """Run a script's main function, and end with a message that the Master can show."""
    try:
        main(**read_options(main))
        output.flush()
    except KiterankError as error:
        os.write(2, f"{error}\n".encode(errors="replace"))
        sys.exit(error.status)
    except BrokenPipeError:
        os._exit(141)  # The reader has gone, as `head` does; end as SIGPIPE would have.
    except Exception:
        if last_line:
            os.write(2, f"the last input line read: {quoted(last_line)}\n".encode())
        raise
