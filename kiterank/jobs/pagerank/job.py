"""One PageRank to compute: what its pipelines are given, and what they learn on the way."""

from __future__ import annotations

from kiterank import progress
from kiterank.options import GraphOptions, RankOptions, ViewOptions
from kiterank.runner.run import Run
from kiterank.sniff.graph import Graph, no_pages
from kiterank.sniff.personalization import read_personalization
from kiterank.storage.endings import choose_format
from kitestream.formats.graph import EVIDENCE
from kitestream.formats.ranks import FORMATS, default_format
from kitestream.mapreduce.errors import EngineError, InputError
from kitestream.pagerank.rule import has_converged
from kitestream.runtime.counters import Counters

MOST_PAGES = 30_000_000_000


class PageRankJob:
    def __init__(
        self, run: Run, path: str, reading: GraphOptions, rank: RankOptions, view: ViewOptions
    ) -> None:
        self.run = run
        self.rank = rank
        self.top = view.top
        self.format = choose_format(
            run.options.output, view.output_format, FORMATS, default_format(rank.convention)
        )
        self.iterations = rank.iterations
        if self.iterations is None:
            self.iterations = 1000 if rank.tolerance else 20 if rank.convention == "neo4j" else 10
        # Neo4j's first iteration only sends.
        self.updates = self.iterations - (rank.convention == "neo4j")
        if self.updates < bool(rank.tolerance):
            raise InputError(f"--iterations {self.iterations}: too few for --tolerance or --convention neo4j")
        self.graph = Graph(run.open_input(path, reading.encoding), reading)
        self.files = tuple(self.graph.input.files)
        self.personalized = None
        if rank.personalize:
            personal = run.open_input(rank.personalize, reading.encoding)
            copy, self.personalized = read_personalization(personal, self.graph, rank.convention)
            self.files += (copy,)
        # Options of the scripts, left out where they change nothing, so that printed commands stay short.
        self.convention = None if rank.convention == "classic" else rank.convention
        self.rule = {
            "damping": rank.damping,
            "convention": self.convention,
            "personalized": self.personalized,
        }
        self.reading = {"layout": self.graph.layout, "max_bad_lines": reading.max_bad_lines or None}
        self.merge = ("weights" if self.graph.weighted else "links") if reading.merge_duplicates else None
        self.pages = self.links = self.dead_ends = self.comments = self.updates_made = 0
        self.change: float | None = None

    def if_probability(self, value: int) -> int | None:
        return value if self.rank.convention == "probability" else None

    def accept_input(self, counters: Counters) -> None:
        """Judge the counters of the step that read the user's files."""
        if self.run.dry:
            return
        self.run.count_bad_lines(counters, self.graph.options.max_bad_lines)
        if not counters["rows"]:
            raise no_pages(self.graph.input)
        repeated = counters.told("repeated")[0] if counters["repeated"] else ""
        self.graph.check({name: counters[name] for name in EVIDENCE}, counters["bad_lines"], repeated)
        self.comments = counters["comment_lines"]
        if counters["pages"] > MOST_PAGES:
            raise InputError(f"{self.graph.input.name}: more pages than the limit of {MOST_PAGES}")

    def accept_graph(self, counters: Counters) -> None:
        self.links, self.dead_ends = counters["links"], counters["dead_ends"]

    def accept_pages(self, step: str, counters: Counters) -> None:
        if counters["pages"] != self.pages:
            raise EngineError(
                f"step {step} saw {counters['pages']} of {self.pages} pages; was the work folder changed?"
            )

    def has_converged(self, counters: Counters, updates: int) -> bool:
        """Take the counters of an iteration. With a tolerance, running out of iterations is an error."""
        self.updates_made = updates
        self.change = counters["change"] / (counters["total"] or 1)
        tolerance = self.rank.tolerance
        if not tolerance:
            return False
        if self.run.dry:
            print(f"# ... and so on, until the change is under {tolerance:g} of the total rank")
            print("echo 'a script cannot test --tolerance; give --iterations' >&2; exit 2")
        if has_converged(counters["change"], counters["total"], tolerance):
            return True
        if updates == self.updates:
            raise InputError(
                f"the ranks did not converge by iteration {self.iterations}: the change is still "
                f"{self.change:.3g}, and --tolerance is {tolerance:g}; raise --iterations or --tolerance"
            )
        return False

    def summary(self) -> str:
        counted = progress.counted
        parts = [
            counted(self.pages, "page"),
            counted(self.links, "link"),
            counted(self.dead_ends, "dead end"),
        ]
        parts += [counted(self.comments, "comment line")] * bool(self.comments)
        done = counted(self.updates_made + (self.rank.convention == "neo4j"), "iteration")
        change = "" if self.change is None else f", last change {self.change:.3g} of the total rank"
        return f"{', '.join(parts)}; {done}{change}"
