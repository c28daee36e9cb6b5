"""The system's fonts for what a PNG's usual font lacks, and which to install if none has it."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fontTools.unicodedata import script_extension, script_name  # type: ignore[import-untyped]
from matplotlib.font_manager import findSystemFonts, fontManager, get_font

from kiterank.picture import lettering

EAST_ASIAN = {"Hani", "Hira", "Kana", "Hang", "Bopo"}
NO_SCRIPT = {"Zyyy", "Zinh", "Zzzz"}


def families_for(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """The families to try in turn, and the characters that none of them has."""
    families = [lettering.FONT]
    lacking = {
        it for it in set("".join(texts)) - lettering.advances().keys() if unicodedata.category(it) != "Cf"
    }
    # Not Matplotlib's own list, which is cached, and would miss a font that was installed on our advice.
    for path in sorted(findSystemFonts(), key=plainest) if lacking else ():
        with suppress(RuntimeError, OSError):  # One that it cannot draw with, such as colour emoji.
            font = get_font(path)
            if font.scalable and (found := {it for it in lacking if font.get_char_index(ord(it))}):
                fontManager.addfont(path)
                families.append(font.family_name)
                lacking -= found
        if not lacking:
            break
    return families, lacking


def plainest(path: str) -> tuple[bool, bool, str]:
    name = Path(path).name.lower()
    return "sans" not in name, "regular" not in name, name


def font_to_install(character: str) -> str:
    """Its name, and its package on Debian and Ubuntu."""
    scripts = script_extension(character)
    if scripts & EAST_ASIAN or unicodedata.east_asian_width(character) in ("F", "H"):
        return "Noto Sans CJK (fonts-noto-cjk)"
    if scripts <= NO_SCRIPT:
        return "Symbola (fonts-symbola)"
    return f"Noto Sans {script_name(min(scripts))} (fonts-noto-core)"
