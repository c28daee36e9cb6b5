"""The files that PageRank's first mapper may be given in place of the graph, and how it tells them from that."""

import sys
from collections.abc import Iterator
from io import BufferedReader
from math import ceil
from typing import cast

from kitestream.mapreduce import InputError, increment, quoted, read_lines, task_setting
from kitestream.mapreduce.units import UNITS

# The Master writes a personalization under this name, as lines of: page <TAB> weight <TAB> file:line where it stood.
PERSONAL_FILE = "kiterank-personalization"
# It writes the groups of --personalize-each under this name, as those lines and then: <TAB> the group's number from 0.
GROUPS_FILE = "kiterank-groups"
# It writes the earlier result of --start under this name, as lines of: page <TAB> rank.
START_FILE = "kiterank-start"
# pagerank_pages_mapper.py starts each line of --pages with this mark, and each of its parts with the mark alone.
LISTED = b"\x1e"


def is_personalization() -> bool:
    return task_setting("mapreduce.map.input.file").endswith(f"/{PERSONAL_FILE}")


def is_groups() -> bool:
    return task_setting("mapreduce.map.input.file").endswith(f"/{GROUPS_FILE}")


def is_start() -> bool:
    return task_setting("mapreduce.map.input.file").endswith(f"/{START_FILE}")


def is_page_list() -> bool:
    return cast(BufferedReader, sys.stdin.buffer).peek(1).startswith(LISTED)


def unknown_page(page: bytes, place: bytes) -> InputError:
    """Return the error for a page of the personalization, which stood at `place`, that the graph does not have."""
    file, _, line = place.decode().rpartition(":")
    return InputError(f"the graph has no page {quoted(page)}", file, int(line))


def count_start(new_pages: int, gone_pages: int, total: float) -> None:
    """Report how the result of --start fits the graph. `total` is the rank that it gave the graph's pages."""
    increment(new_pages=new_pages, gone_pages=gone_pages, start_total=ceil(total * UNITS))


def listed_pages() -> Iterator[list[bytes]]:
    """Yield the id and the name of each page, if the input is the list of pages."""
    return (line[1:].split(b"\t") for line in read_lines() if line != LISTED)
