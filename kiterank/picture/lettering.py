"""How a name is written in a picture: its text, its width and the fonts that have its characters."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

import matplotlib
from fontTools.ttLib import TTFont  # type: ignore[import-untyped]

FONT_SIZE = 13
FONT = "DejaVu Sans"
CJK_FONT = "Noto Sans CJK SC"
SIMPLIFIED_CHINESE = 2  # Its place in the collection. Every face has Japanese and Korean too.
LONGEST_LABEL = 60
# XML cannot hold most of these at all, and the others would break the line or not show.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def readable(name: bytes) -> str:
    text = name.decode("utf-8", "backslashreplace")
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shorten(text: str) -> str:
    """Cut out the middle, since addresses and paths often differ only at their ends."""
    half = LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"


def width(text: str) -> float:
    """In pixels. A character that our usual font lacks counts as a square, as Chinese ones are."""
    return FONT_SIZE * sum(advances().get(character, 1.0) for character in text)


@cache
def advances() -> dict[str, float]:
    with TTFont(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")) as font:
        metrics, em = font["hmtx"], font["head"].unitsPerEm
        return {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}


def cjk_font(texts: Iterable[str]) -> bytes | None:
    """An OpenType font of just the characters that our usual font lacks, small enough to embed."""
    wanted = set("".join(texts)) - advances().keys()
    if not wanted:
        return None
    from fontTools import subset  # type: ignore[import-untyped]

    collection = io.BytesIO((files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc").read_bytes())
    font = TTFont(collection, fontNumber=SIMPLIFIED_CHINESE, recalcTimestamp=False)
    # Every name record is kept, because the font's licence is among them.
    subsetter = subset.Subsetter(subset.Options(layout_features=[], name_IDs=["*"], notdef_outline=True))
    subsetter.populate(text="".join(wanted))
    subsetter.subset(font)
    written = io.BytesIO()
    font.save(written)
    return written.getvalue()
