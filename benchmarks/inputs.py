"""The benchmark's inputs, made once and kept in a cache folder."""

from __future__ import annotations

import gzip
import sys
from pathlib import Path

from measure import Failure, call

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
MADE = {
    "web-1m": ("links", 1_000_000),
    "web-10m": ("links", 10_000_000),
    "web-100m": ("links", 100_000_000),
    "edges-10m": ("edges", 10_000_000),
    "dense-200": ("dense", 200),
    "real-2000": ("real", 2000),
}


def kind_of(name: str) -> str:
    """What a peer must be told, since it does not look at the file."""
    return MADE[name][0] if name in MADE else "edges" if name == "slashdot" else "links"


def shared(name: str) -> Path:
    if not (SHARED / name).exists():
        raise Failure(f"{SHARED / name} is missing, and the cache does not hold what is made from it")
    return SHARED / name


def find_input(name: str, cache: Path, scale: float) -> Path:
    if name not in MADE and name != "slashdot":
        return ROOT / "data" / f"{name}.txt"
    path = cache / (f"{name}.txt" if scale == 1 or name not in MADE else f"{name}-x{scale:g}.txt")
    if path.exists():
        return path
    print(f"making {path}", file=sys.stderr)
    cache.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".making")
    if name in MADE:
        kind, size = MADE[name]
        size = round(size * (scale if kind in ("links", "edges") else scale**0.5))
        call(sys.executable, shared("bench/make_inputs.py"), kind, size, partial)
    else:
        # Not every peer reads archives or comments.
        with gzip.open(shared("datasets/edgelists/soc-Slashdot0902.txt.gz"), "rt") as lines:
            partial.write_text("".join(line for line in lines if not line.startswith("#")))
    return partial.replace(path)
