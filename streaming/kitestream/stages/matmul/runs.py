"""A product on its way to being printed, as sorted runs: values in order of their positions in the result.

A position is row * columns + column, from 0. The format `cells` is printed in byte order, and for it the mapper
has renumbered rows and columns in that order. So every format is printed by rising position.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

import numpy as np

from kitestream.arrays.types import Array, Message
from kitestream.mapreduce import increment, key_to
from kitestream.matmul.product import Shape
from kitestream.matmul.selection import best_of_rows
from kitestream.matmul.tiles import Piece, add_repeats, joined, pack_values, unpack_values
from kitestream.stages.messages import send

SortedRun = tuple[Array, Array]  # The positions, and their values.
MERGED_AT_ONCE = 1 << 19
NO_ITEMS = np.zeros(0, np.int64)
EMPTY_RUN = NO_ITEMS, NO_ITEMS


def byte_order(size: int) -> Array:
    """Return the numbers from 1 to `size` in the order of their text (1, 10, 11, 2, ...), each minus 1."""
    # Zeros are appended until all have the same length. The stable sort then puts 1 before 10.
    padded = np.arange(1, size + 1, dtype=np.int32)
    for digits in range(1, len(str(size))):
        padded[: 10**digits - 1] *= 10
    return np.argsort(padded, kind="stable").astype(np.int32)


def as_run(strip: Piece, shape: Shape) -> SortedRun:
    rows, columns, values = strip
    starts = rows.astype(np.int64) * shape.columns
    positions = (starts[:, None] if strip.is_table else starts) + columns
    return positions.reshape(-1), values.reshape(-1)


def in_order(cells: SortedRun) -> SortedRun:
    """Return a run for cells that --top has put in order of value."""
    return add_repeats(*cells)


def best_of_runs(runs: Iterable[SortedRun], shape: Shape, top: int) -> Iterator[SortedRun]:
    """Yield the `top` largest cells of each row, largest first, from runs that may end within a row."""

    def best(positions: Array, values: Array) -> SortedRun:
        rows, columns = np.divmod(positions, shape.columns)
        return as_run(best_of_rows(Piece(rows, columns, values), top), shape)

    last_row = EMPTY_RUN
    for run in runs:
        positions, values = np.concatenate([last_row[0], run[0]]), joined([last_row[1], run[1]])
        end = positions.searchsorted(positions.max(initial=0) // shape.columns * shape.columns)
        yield best(positions[:end], values[:end])
        last_row = positions[end:], values[end:]
    yield best(*last_row)


def store_strips(strips: Iterable[Piece], name: str) -> None:
    """Write a product as messages of this name. Counters give its cells, and the bytes of its long integers."""
    send(b"0", "stored")  # So that the next step has input, even after a product of zeros.
    nonzero = long_bytes = 0
    for strip in map(Piece.compact, strips):
        if strip.values.size:
            packed = strip.pack()
            send(b"0", name, **packed)
            nonzero += strip.values.size
            long_bytes += len(packed.get("digits", ()))
    increment(nonzero=nonzero, long_bytes=long_bytes)


def part_starts(shape: Shape, parts: int) -> list[int]:
    """Return the position at which each part of the result starts, and then its end. Parts hold whole rows."""
    return [shape.rows * part // parts * shape.columns for part in range(parts + 1)]


def send_runs(runs: Iterable[SortedRun], starts: list[int], sender: int, longest: int) -> None:
    """Send runs to their parts' reducers, cut at the `starts` of the parts and after `longest` values."""
    parts = len(starts) - 1
    for positions, values in runs:
        begin = 0
        while begin < len(positions):
            first_position = int(positions[begin])
            part = bisect_right(starts, first_position) - 1
            end = min(begin + longest, int(np.searchsorted(positions, starts[part + 1])))
            send_run((positions[begin:end], values[begin:end]), first_position, sender, part, parts)
            begin = end


def open_parts(starts: list[int]) -> None:
    """Send every part an empty run. A part may be all zeros, and Hadoop drops the output of a reducer without input."""
    for part, start in enumerate(starts[:-1]):
        send_run(EMPTY_RUN, start, sender=0, part=part, parts=len(starts) - 1)


def send_run(run: SortedRun, first: int, sender: int, part: int, parts: int) -> None:
    """Send one run, keyed by its `first` position, so that the reducer gets runs in an order that it can merge."""
    positions, values = run
    # With the sender in the key, reals are added in the same order every time.
    key = key_to(b"%019d.%d" % (first, sender), part, parts)
    steps = pack_values(np.diff(positions, prepend=first))["values"]  # Differences fit a smaller type.
    send(key, "run", first=first, steps=steps, **pack_values(values))


def merge(messages: Iterable[Message]) -> Iterator[SortedRun]:
    """Add up runs that come in order of first position. Only those that may still overlap are held."""
    held: list[SortedRun] = [EMPTY_RUN]
    new_values = 0

    def summed() -> SortedRun:
        return add_repeats(np.concatenate([run[0] for run in held]), joined([run[1] for run in held]))

    for message in messages:
        first = int(message["first"])
        if new_values >= MERGED_AT_ONCE:
            positions, values = summed()
            done = np.searchsorted(positions, first)  # No later run can add to the positions before `first`.
            held, new_values = [(positions[done:], values[done:])], 0
            yield positions[:done], values[:done]
        held.append((first + np.cumsum(message["steps"], dtype=np.int64), unpack_values(message)))
        new_values += len(message["steps"])
    yield summed()
