"""The options of `diff`."""

from __future__ import annotations

from typing import NamedTuple

from kiterank.options import GraphOptions


class Request(NamedTuple):
    exact: bool = False
    same_format: bool = False
    tolerance: float | None = None
    graph: str | None = None
    reading: GraphOptions = GraphOptions()
    each: bool = False
    report: str = "text"
    memory: int = 1024
    any_order: bool = False
