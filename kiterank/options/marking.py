"""The options of `diff` and `grade`."""

from __future__ import annotations

from dataclasses import dataclass

from kiterank.flags import Kind, choice, dashed, number, option, whole
from kiterank.options.common import (
    GraphOptions,
    Options,
)
from kiterank.values import (
    CONVENTION,
    GRAPH_FORMATS,
    RESULT_PATTERN,
    START,
)
from kitestream.mapreduce import InputError


@dataclass(frozen=True)
class DiffOptions(GraphOptions):
    """Comparing"""

    format: str | None = option(
        None,
        "With --graph, the graph's. Else lines, matrix or triples: what the results are.",
        choice("lines", "triples", *GRAPH_FORMATS),
    )
    graph: str | None = option(None, "The input graph, to work out what each side computed.")
    actual_pattern: str | None = option(
        None, "ACTUAL's lines, such as 'Node:{page}, Score:{rank}'.", RESULT_PATTERN
    )
    reference_pattern: str | None = option(None, "REFERENCE's lines.", RESULT_PATTERN)
    actual_skip: int = option(0, "Pass over this many lines at the top of ACTUAL's files.", whole(0))
    reference_skip: int = option(0, "The same for REFERENCE.", whole(0))
    tolerance: float | None = option(None, "Also forgive this relative error.", number(0))
    any_order: bool = option(False, "Judge neither the order of lines nor that inside a record's lists.")
    same_format: bool = option(False, "Also fail a result in another format or with other decimals.")
    exact: bool = option(False, "Compare bytes.")
    each: bool = option(False, "ACTUAL is a folder of submissions; print a row for each.")
    pick: str | None = option(None, "The result's file or folder within a submission.", Kind("GLOB"))
    personalize: str | None = option(None, "With --graph: the pages that jumps went to, as for pagerank.")
    damping: float | None = option(
        None, "With --graph: the reference's damping. Default: found.", number(0, 1)
    )
    iterations: int | None = option(
        None, "With --graph: its iterations. Default: found.", whole(0, 1_000_000)
    )
    convention: str | None = option(None, "With --graph: its convention. Default: found.", CONVENTION)
    dead_ends: str | None = option(
        None, "With --graph: its dead ends. Default: found.", choice("drop", "spread")
    )
    start: str | None = option(None, "With --graph: its first ranks, as for pagerank. Default: found.", START)
    report: str = option("text", "The form of the report.", choice("text", "json", "csv"))
    memory: int = option(1024, "The most memory to use.", whole(128, placeholder="MB"))

    def __post_init__(self) -> None:
        if self.pattern and not self.graph:
            raise InputError(
                "--pattern is for --graph; for a result give --actual-pattern or --reference-pattern"
            )
        self.check_format()
        if not self.graph:
            self.refuse_options_for_graph()
        if (self.convention, self.dead_ends) == ("neo4j", "spread"):
            raise InputError("diff knows --convention neo4j only as Neo4j computes it; leave out --dead-ends")
        super().__post_init__()

    def check_format(self) -> None:
        if self.format in ("lines", "triples") and self.graph:
            raise InputError(f"--graph explains rankings; leave it out, or --format {self.format}")
        if self.format == "lines" and (self.actual_pattern or self.reference_pattern):
            raise InputError("a pattern describes a ranking or triples; leave it out, or --format lines")

    def refuse_options_for_graph(self) -> None:
        if self.settings:
            raise InputError(f"{dashed(self.settings[0])} says how --graph was ranked; give that too")
        if self.personalize or self.drop_self_links:
            raise InputError("--personalize and --drop-self-links say how --graph was ranked; give that too")
        if self.where or self.pages:
            raise InputError("--where and --pages are for --graph; all of a result is compared")

    @property
    def settings(self) -> list[str]:
        """The names of those settings of the reference that the user gave."""
        names = "iterations", "damping", "convention", "dead_ends", "start"
        return [name for name in names if getattr(self, name) is not None]


@dataclass(frozen=True)
class GradeOptions(Options):
    """Marking"""

    output: str | None = option(None, "The folder for the grade sheet and the feedback.", Kind("DIR"))
    overwrite: bool = option(False, "Replace the files of an earlier marking.")
    gradescope: bool = option(False, "SUBMISSIONS is one submission; write results.json.")
    no_sandbox: bool = option(
        False, "Run students' code unconfined. Only for a container such as Gradescope's."
    )
    parallel: int | None = option(
        None, "Mark so many students at once. Default: one for each core, as memory allows.", whole(1, 512)
    )
