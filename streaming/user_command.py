#!/usr/bin/env python3
"""Run a user's own mapper, combiner or reducer, and if it fails, find the input line that it fails on.

In:  lines, which the command gets as Hadoop would give them: ending in LF, without a byte-order mark
Out: the command's lines as Hadoop would take them: a line without a tab gains one

--command is the words of the command, each percent-encoded, joined by commas. An empty first
word stands for this Python.
"""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from subprocess import PIPE
from typing import IO, cast
from urllib.parse import unquote

from kitestream.formats.source import BOM, Source, whole_lines
from kitestream.mapreduce import EngineError, output, quoted, run
from kitestream.runtime.culprit import first_fatal_line
from kitestream.runtime.pipes import pour


def main(command: str = "cat", role: str = "mapper") -> None:
    words = [unquote(word) for word in command.split(",")]
    words[0] = words[0] or sys.executable
    # Shipped files are links into separate folders, so Python would not find one beside another.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getcwd(), os.environ.get("PYTHONPATH")]))
    source = Source.of_task()
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as log:

        def chunks() -> Iterator[bytes]:
            for chunk in whole_lines(sys.stdin.buffer.read, 1 << 16, source.name):
                is_first = role == "mapper" and not source.start and not given.tell()
                chunk = chunk.removeprefix(BOM) if is_first else chunk
                given.write(chunk)
                yield chunk

        def relay(errors: IO[bytes]) -> None:
            for line in errors:
                os.write(2, line)
                log.write(line)

        try:
            child = subprocess.Popen(words, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        except OSError as error:
            advice = "check its #! line" if os.path.exists(words[0]) else "is it installed there?"
            raise EngineError(f"cannot run the {role} {words[0]}: {error.strerror}; {advice}") from None
        helpers = [
            threading.Thread(target=pour, args=(chunks(), child.stdin)),
            threading.Thread(target=relay, args=[child.stderr]),
        ]
        for helper in helpers:
            helper.start()
        for chunk in whole_lines(cast(IO[bytes], child.stdout).read, 1 << 16, f"the {role}'s output"):
            output.write(
                b"".join([line + (b"\n" if b"\t" in line else b"\t\n") for line in chunk[:-1].split(b"\n")])
            )
        for helper in helpers:
            helper.join()
        if not child.wait():
            while sys.stdin.buffer.read(1 << 20):  # Hadoop fails a task that leaves input unread.
                pass
            return
        log.seek(0)
        failure = f"the {role} ended with status {child.returncode}"
        number, line = first_fatal_line(words, given, child.returncode, log.read())
    if number and role == "mapper":
        raise EngineError(*source.complaint(line, f"{failure} on this line", number).args)
    raise EngineError(f"{failure} on line {number} of its input: {quoted(line)}" if number else failure)


if __name__ == "__main__":
    run(main)
