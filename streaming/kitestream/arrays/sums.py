"""The exact sums of mapreduce/units.py, for arrays: a number of units is two limbs, high * 2^32 + low."""

import numpy as np

from kitestream.arrays.messages import Array, Message
from kitestream.arrays.names import batches
from kitestream.mapreduce.units import UNITS

LOW_BITS = 32
LOW = (1 << LOW_BITS) - 1
LARGEST_WORD = float(np.nextafter(2.0**63 / UNITS, 0))


def to_limbs(values: Array) -> Array:
    """One row of (high, low) for each value. Every step is exact but the rounding to whole units."""
    limbs = np.empty((len(values), 2), np.int64)
    for some, rows in zip(batches(values), batches(limbs)):
        units = np.rint(some * UNITS)
        rows[:, 0] = high = np.floor(units * 2.0**-LOW_BITS)
        rows[:, 1] = units - high * 2.0**LOW_BITS
    return limbs


def to_words(values: Array) -> tuple[Array, Array]:
    """For reading at random, where each cache miss counts: one word for each value, and the limbs of a few.

    Nearly every value is under 8, and its word is its units. The word of any other is ~i, for row i of the limbs.
    """
    words = np.empty(len(values), np.int64)
    for some, units in zip(batches(values), batches(words)):
        units[:] = np.rint(np.minimum(some, LARGEST_WORD) * UNITS)
    large = np.flatnonzero(values > LARGEST_WORD)
    words[large] = ~np.arange(len(large))
    return words, to_limbs(values[large])


def limbs_at(places: Array, words: Array, large: Array) -> list[Array]:
    """The high limbs and the low limbs of some of what `to_words` made."""
    units = words.take(places, mode="clip")
    high, low = units >> LOW_BITS, units & LOW
    others = np.flatnonzero(units < 0)
    high[others], low[others] = large.take(~units.take(others), axis=0).T
    return [high, low]


def from_limbs(limbs: Array) -> Array:
    """Rounded once: the number is cut into two parts that a double holds exactly, and those are added."""
    high = limbs[:, 0] + (limbs[:, 1] >> LOW_BITS)
    spare = 53 - LOW_BITS
    bottom = (high & (1 << spare) - 1) << LOW_BITS | limbs[:, 1] & LOW
    values: Array = ((high >> spare) * 2.0**53 + bottom) / UNITS
    return values


def total_units(values: Array) -> int:
    limbs = map(to_limbs, batches(values))
    return sum((int(rows[:, 0].sum()) << LOW_BITS) + int(rows[:, 1].sum()) for rows in limbs)


def pack(limbs: Array) -> Message:
    """Nearly every sum is under 16, and so fits 64 bits. The rest of the others travels apart."""
    high = limbs[:, 0] + (limbs[:, 1] >> LOW_BITS)
    large = np.flatnonzero(high > LOW)
    return {"bits": high << LOW_BITS | limbs[:, 1] & LOW, "large": large, "rest": high[large] & ~LOW}


def add_packed(limbs: Array, places: Array, packed: Message) -> None:
    """Add to the rows at `places`, which are all different."""
    for some, bits in zip(batches(places), batches(packed["bits"])):
        rows = limbs.take(some, axis=0)
        rows[:, 0] += bits >> LOW_BITS & LOW
        rows[:, 1] += bits & LOW
        put_rows(limbs, some, rows)
    limbs[places[packed["large"]], 0] += packed["rest"]


def put_rows(limbs: Array, places: Array, rows: Array) -> None:
    # Seen as one 16-byte item, a row is copied several times as fast.
    limbs.view(np.complex128)[:, 0][places] = rows.view(np.complex128)[:, 0]
