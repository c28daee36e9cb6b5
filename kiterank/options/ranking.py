"""The options of `pagerank`, `explain` and `draw`."""

from __future__ import annotations

from dataclasses import dataclass, fields

from kiterank.flags import Kind, choice, dashed, number, option, whole
from kiterank.options.common import (
    GraphOptions,
    Options,
    OutputOptions,
    RunOptions,
)
from kiterank.values import (
    CONVENTION,
    NUMBER,
    START,
)
from kitestream.formats.ranks import FORMATS, GROUP_FORMATS
from kitestream.mapreduce import InputError


def file_of_start(start: str | None) -> str | None:
    """Return the value of --start if it names a file, and otherwise None."""
    return None if start == "1/N" or NUMBER.fullmatch(start or "0") else start


@dataclass(frozen=True)
class ViewOptions(OutputOptions):
    """The result"""

    top: int | None = option(None, "Print only this many pages, those of highest rank.", whole(1))
    output_format: str | None = option(
        None, "Default: by the ending of --output; else tsv for probability, or pairs.", choice(*FORMATS)
    )


@dataclass(frozen=True)
class RankingOptions(Options):
    """Ranking"""

    damping: float = option(0.85, "The share of rank that follows links.", number(0, 1))
    iterations: int | None = option(
        None, "With --tolerance, the most. Default: 10; neo4j 20; with --tolerance 1000.", whole(0, 1_000_000)
    )
    tolerance: float | None = option(
        None, "Iterate until the summed change in rank is under this share of the total.", number(1e-18, 1)
    )
    convention: str = option("classic", "As Hadoop courses, NetworkX or Neo4j compute it.", CONVENTION)
    dead_ends: str | None = option(
        None,
        "What becomes of their rank. Default: spread for probability, else drop.",
        choice("drop", "spread"),
    )
    personalize: str | None = option(None, "A file of pages to jump to, one a line, with an optional weight.")
    start: str | None = option(
        None, "Every page's first rank, or an earlier result. Default: the convention's.", START
    )

    @property
    def start_file(self) -> str | None:
        return file_of_start(self.start)


@dataclass(frozen=True)
class DrawOptions(RankingOptions, GraphOptions):
    """Ranking"""


@dataclass(frozen=True)
class RecommendingOptions(Options):
    """Recommending"""

    personalize_each: str | None = option(
        None, "Rank once for each group in this file: a page a line, or group, page and an optional weight."
    )
    only: str | None = option(None, "Print only the pages whose names match, such as 'film:*'.", Kind("GLOB"))
    unseen: bool = option(False, "Leave out a personalization's own pages, and those that they link to.")


@dataclass(frozen=True)
class PageRankOptions(RankingOptions, RecommendingOptions, ViewOptions, GraphOptions, RunOptions):
    """Ranking"""

    plan: str = option(
        "auto",
        "Iterate in one task, or in a job for each iteration.",
        choice("auto", "streamed", "partitioned"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.plan != "auto" and self.stages == "auto":
            object.__setattr__(self, "stages", "blocks")
        if self.plan != "auto" and self.stages == "lines":
            raise InputError("--plan is for the blocks stages; leave it out, or --stages lines")

    def check_personalization(self, is_single: bool, has_groups: bool, has_start: bool) -> None:
        """Refuse what does not go together. The library may give these three inputs as objects, not as options."""
        if self.unseen and not (is_single or has_groups):
            raise InputError("--unseen needs --personalize or --personalize-each")
        conflicts = {
            "--personalize": is_single,
            "--start": has_start or self.start,
            "--stages lines": self.stages == "lines",
            "--plan partitioned": self.plan == "partitioned",
            f"--output-format {self.output_format}": self.output_format not in (None, *GROUP_FORMATS),
        }
        for flag, is_given in conflicts.items():
            if has_groups and is_given:
                raise InputError(f"--personalize-each does not work with {flag}; leave one out")


@dataclass(frozen=True)
class ExplainOptions(PageRankOptions):
    """Explaining"""

    top: int | None = option(10, "List this many in-links, those of the largest shares.", whole(1, 100_000))

    def __post_init__(self) -> None:
        super().__post_init__()
        for field in fields(RecommendingOptions):
            if getattr(self, field.name):
                raise InputError(f"explain shows one page of one ranking; leave out {dashed(field.name)}")
