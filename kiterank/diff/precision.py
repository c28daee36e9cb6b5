"""How finely a file prints its numbers, and so how far two numbers may differ."""

from __future__ import annotations

import math
import struct
from decimal import Context, Decimal
from functools import cached_property
from typing import NamedTuple

from kiterank.progress import counted
from records.matrix import Number

FULL = 1e-12
# Ten iterations in 32-bit floats leave errors of some dozens of times their 6e-8.
SINGLE = 1e-5
SAMPLE, SAMPLE_PER_BLOCK = 5000, 250
ZEROS = bytes.maketrans(b"123456789", b"000000000")


class Allowance(NamedTuple):
    absolute: float = 0.0
    relative: float = FULL
    why: str = ""

    def at(self, value: float) -> float:
        return self.absolute + self.relative * abs(value)


class Precision:
    """What the text of a file's numbers shows."""

    def __init__(self) -> None:
        self.shapes: set[bytes] = set()
        self.padded = False
        self.whole = True
        self.sample: list[bytes] = []

    def add(self, numbers: list[bytes], values: list[Number]) -> None:
        text = b"\n".join(numbers) + b"\n"
        self.shapes.update(text.translate(ZEROS).split())
        self.padded = self.padded or b"0\n" in text
        self.whole = self.whole and not any(value % 1 for value in values)
        if len(self.sample) < SAMPLE:
            self.sample += numbers[:: len(numbers) // SAMPLE_PER_BLOCK + 1]

    @cached_property
    def integers(self) -> bool:
        return all(shape.lstrip(b"+-").isdigit() for shape in self.shapes)

    @cached_property
    def places(self) -> int:
        """The number of decimals if it is fixed, else 0.

        One decimal is how every language prints a short exact value, such as 4.0, and equally many
        beyond twelve may be chance.
        """
        fractions = {shape.partition(b".")[2] for shape in self.shapes}
        fraction = fractions.pop() if len(fractions) == 1 else b""
        fixed = fraction.isdigit() and len(fraction) > 1 and (len(fraction) <= 12 or self.padded)
        return len(fraction) if fixed else 0

    @property
    def unit(self) -> float:
        """What a file with fixed decimals forgives: one unit in its last place.

        Values such as 0.25 and 0.75 may be exact and only look fixed, so a result must round to them.
        """
        if not self.places:
            return 0.0
        return 10.0**-self.places * (1 if self.padded or self.places > 3 else 0.5)

    def __str__(self) -> str:
        return "integers" if self.integers else f"{self.places} decimals" if self.places else "full precision"

    @cached_property
    def decimals(self) -> list[Decimal]:
        lenient = Context(traps=[])  # An absurd exponent gives NaN.
        numbers = (Decimal(number.decode(), lenient) for number in self.sample)
        return [number for number in numbers if number.is_finite()]

    @cached_property
    def most_places(self) -> int:
        return max((-int(number.as_tuple().exponent) for number in self.decimals), default=0)

    @cached_property
    def most_digits(self) -> int:
        return max((len(number.as_tuple().digits) for number in self.decimals), default=0)

    def roundings(self) -> list[Allowance]:
        """The ways in which these numbers may be shortened forms of the true ones."""
        found = []
        if not self.places and not self.integers and 4 <= self.most_digits <= 12:
            found.append(Allowance(0.0, 5.01 * 10.0**-self.most_digits, f"{self.most_digits} digits"))
        if self.places or 0 <= self.most_places <= 12:
            found.append(Allowance(10.0**-self.most_places, FULL, counted(self.most_places, "decimal")))
        return found

    @cached_property
    def single(self) -> Allowance | None:
        """The error to expect, if every number is a 32-bit float and has digits enough to show that."""
        shown = False
        for number in self.decimals:
            value = abs(float(number))
            if not 1e-37 < value < 1e38:
                continue
            half_unit = 0.5001 * 10.0 ** max(int(number.as_tuple().exponent), -300) + math.ulp(value)
            if abs(struct.unpack("f", struct.pack("f", value))[0] - value) > half_unit:
                return None
            shown = shown or 2 * half_unit < math.ulp(value) * 2**29
        return Allowance(self.unit, SINGLE, "single precision") if shown else None


def forgiven(actual: Precision, reference: Precision) -> Allowance:
    """How far a value may be from the reference's and still be the same."""
    if reference.integers:
        return Allowance(0.0, 0.0)
    # A result is held to its own decimals only if it has the ten that the courses print.
    absolute = max(reference.unit, actual.unit if actual.places >= 10 else 0.0)
    return Allowance(absolute, 0.0 if 0 < reference.places <= 12 else FULL)
