"""How names and ranks are written in a picture, and how wide they are."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

import matplotlib
from fontTools.ttLib import TTFont  # type: ignore[import-untyped]

FONT_SIZE = 13
FONT = "DejaVu Sans"
LONGEST_LABEL, SHORTEST_START = 60, 10
FEWEST_DIGITS, MOST_DIGITS = 4, 7
# XML cannot hold most of these at all, and the others would break the line, turn it round, or not show.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def readable(name: bytes | str) -> str:
    text = name if isinstance(name, str) else name.decode("utf-8", "backslashreplace")
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shared_start(names: Collection[str]) -> str:
    """The site or folder that three quarters of the names lie in, if that is long enough to be in the way."""
    in_order, most = sorted(names), math.ceil(0.75 * len(names))
    starts = (os.path.commonprefix(ends) for ends in zip(in_order, in_order[max(most - 1, 1) :]))
    start = max((start.rpartition("/")[0] for start in starts), key=len, default="")
    return start if len(start) >= SHORTEST_START else ""


def shorten(text: str, start: str) -> str:
    """Cut out the shared start, and then the middle, since addresses and paths often differ only at their ends."""
    text = f"…{text[len(start) :]}" if start and text.startswith(f"{start}/") else text
    half = LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"


def digits_for(ranks: Collection[float]) -> int:
    """The fewest significant digits that tell near ranks apart, as far as the most would."""
    told = [
        len({rounded(rank, digits) for rank in ranks}) for digits in range(FEWEST_DIGITS, MOST_DIGITS + 1)
    ]
    return FEWEST_DIGITS + told.index(max(told))


def rounded(rank: float, digits: int) -> str:
    return f"{rank:#.{digits}g}".rstrip(".") if rank else "0"


def width(text: str) -> float:
    """In pixels. A character that our usual font lacks counts as a square, as Chinese ones are."""
    return FONT_SIZE * sum(advances().get(character, 1.0) for character in text)


@cache
def advances() -> dict[str, float]:
    with TTFont(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")) as font:
        metrics, em = font["hmtx"], font["head"].unitsPerEm
        return {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}
