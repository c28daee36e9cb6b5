"""Shipped as sitecustomize.py beside the Master's libraries. They are used only where a worker's own will not do."""

import os
import platform
import re
import sys
from importlib import import_module
from importlib.util import find_spec

HERE = os.path.dirname(__file__)
# The oldest that the stages run on, and the part of each that they load.
NEEDED = {"numpy": ((1, 25), "numpy"), "scipy": ((1, 11), "scipy.sparse")}
NEEDED |= {"pyarrow": ((14, 0), "pyarrow.parquet"), "backports.zstd": ((1, 0), "backports.zstd")}


def has_own(names: list[str]) -> bool:
    """Nothing is loaded that will be turned down, since the shipped copy would then get its shared objects."""
    if not all(find_spec(name.partition(".")[0]) for name in names):
        return False
    from importlib.metadata import version  # Slow to import.

    loaded = set(sys.modules)
    try:
        if any(tuple(map(int, re.findall(r"\d+", version(name))[:2])) < NEEDED[name][0] for name in names):
            return False
        for name in names:
            import_module(NEEDED[name][1])
    except Exception:
        for name in set(sys.modules) - loaded:
            if any(name.partition(".")[0] == it.partition(".")[0] for it in names):
                del sys.modules[name]
        return False
    return True


def choose() -> None:
    # A worker with another kind of Python finds nothing there, and keeps to its own.
    shipped = os.path.join(
        HERE, f"{sys.implementation.cache_tag}-{platform.machine()}", "python", "site-packages"
    )
    with open(os.path.join(HERE, "names")) as names:
        if os.path.isdir(shipped) and not has_own(names.read().split()):
            sys.path.insert(0, shipped)


if __name__ == "sitecustomize":
    choose()
