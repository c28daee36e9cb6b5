"""What partitions keep, and what they send each other, when each iteration is a job.

A reducer first writes what it keeps, under the key `keep`. That never crosses the shuffle: the
same-numbered reducer of a later job reads it from the side (Lin and Schatz's "schimmy" pattern).
"""

from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np

from kitestream.arrays.csr import SparseRows, shares_of
from kitestream.arrays.messages import LINE_BUFFER, Array, Message, receive, send
from kitestream.arrays.sums import pack
from kitestream.mapreduce import InputError, increment, keys_for, task_number, task_setting
from kitestream.pagerank.kernel import dangling_units

KEEP = b"keep"


def kept() -> Iterator[Message]:
    """What this partition kept in an earlier step, in the order in which it was written."""
    if not (path := task_setting("kiterank.side")):
        raise InputError("set kiterank_side to this partition's part of the earlier step, as --dry-run shows")
    with open(path, "rb", buffering=LINE_BUFFER) as side:
        yield from (message for _, _, message in receive(takewhile(lambda line: line.startswith(KEEP), side)))


def pack_personalization(personalization: Array, personalized: float) -> Message:
    return {"personalization": personalization} if personalized else {}


def personalization_in(message: Message, pages: int) -> Array:
    return message.get("personalization", np.broadcast_to(1.0, pages))


def pack_targets(targets: Array) -> Array:
    """A bit for each page is shorter than the ids, unless few of them are targets."""
    if not len(targets) or 32 * len(targets) < targets[-1]:
        return targets
    bits = np.zeros(int(targets[-1]) + 1, bool)
    bits[targets] = True
    return np.packbits(bits)


def unpack_targets(packed: Array) -> Array:
    return np.flatnonzero(np.unpackbits(packed).view(bool)) if packed.dtype == np.uint8 else packed


def send_round(
    ranks: Array, totals: Array, blocks: Iterable[SparseRows], partitions: int, weighted: bool
) -> None:
    """Pass this partition's ranks on to itself, and send each partition the sums for its pages."""
    keys = keys_for(partitions)
    send(keys[task_number()], "ranks", ranks=ranks)
    shares = shares_of(ranks, totals, weighted)
    for key, block in zip(keys, blocks):
        if len(block.sources):
            send(key, "sums", targets=block.targets, **pack(block.pull(shares)))
    increment(dangling=dangling_units(ranks, totals))
