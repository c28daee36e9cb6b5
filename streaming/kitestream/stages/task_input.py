"""The split that a mapper is to read."""

from __future__ import annotations

import sys
from io import BufferedIOBase

from kitestream.formats.source import HEAD_BYTES, PIECES_FILE, Source
from kitestream.mapreduce import task_setting


def task_input(max_bad_lines: int | None = None, chunk_size: int = HEAD_BYTES) -> Source:
    """Return the lines on standard input or, if that is a list of pieces, those of the files that it names."""
    name = task_setting("mapreduce.map.input.file", "standard input")
    if name.endswith(PIECES_FILE):
        from kitestream.runtime.pieces import source_of_list  # Few tasks need it, and it is slow to import.

        return source_of_list(max_bad_lines, chunk_size)
    start = int(task_setting("mapreduce.map.input.start", 0))
    assert isinstance(sys.stdin.buffer, BufferedIOBase)
    return Source(sys.stdin.buffer, name, start, max_bad_lines, chunk_size)
