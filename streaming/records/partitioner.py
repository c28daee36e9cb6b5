"""Hadoop's default partitioner."""

from __future__ import annotations

from itertools import count


def partition(key: bytes, reducers: int) -> int:
    code = 1
    for byte in memoryview(key).cast("b"):  # Java's bytes are signed.
        code = (31 * code + byte) & 0xFFFFFFFF
    return (code & 0x7FFFFFFF) % reducers


def keys_for(reducers: int) -> list[bytes]:
    """For each reducer in turn, a key that goes to it, so that a script can choose where a record lands."""
    keys: dict[int, bytes] = {}
    numbers = count()
    while len(keys) < reducers:
        key = b"%d" % next(numbers)
        keys.setdefault(partition(key, reducers), key)
    return [keys[reducer] for reducer in range(reducers)]
