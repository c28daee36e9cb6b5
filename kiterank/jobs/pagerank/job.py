"""One PageRank to compute: the settings that its pipelines use, and what they learn from each step's counters."""

from __future__ import annotations

from dataclasses import replace
from math import log
from typing import NamedTuple

from kiterank.inputs.graph import Graph
from kiterank.inputs.groups import Groups, read_groups
from kiterank.inputs.personalization import read_personalization
from kiterank.jobs.pagerank.state import RankingState, describe_input
from kiterank.options import PageRankOptions
from kiterank.results.start import EarlierRanks
from kiterank.runner.run import Run, Summary
from kiterank.runner.steps import WHOLE_FILES, Pipeline, Script, Step
from kiterank.storage.base import File
from kiterank.storage.endings import choose_format
from kiterank.storage.inputs import InMemory, InputSpec
from kitestream.formats.ranks import FORMATS, default_format
from kitestream.mapreduce import EngineError, InputError
from kitestream.mapreduce.units import from_units
from kitestream.pagerank.convergence import Repeats, has_converged
from kitestream.pagerank.explanation import Arithmetic
from kitestream.pagerank.only import write_glob
from kitestream.pagerank.rule import usual_dead_ends
from kitestream.pagerank.start import FROM_FILE, check_total, rank_for_all
from kitestream.runtime.counters import Counters
from kitestream.sniff.whole_input.evidence import Evidence

PAGES = "Pages"  # The name of the step that reads --pages.
MOST_PAGES = 30_000_000_000


class SideObjects(NamedTuple):
    """What the library was given as objects, in the place of --personalize, --personalize-each and --start."""

    personalization: InMemory | None = None
    groups: InMemory | None = None
    start: InMemory | None = None


NO_OBJECTS = SideObjects()


class PageRankJob(RankingState):
    def __init__(self, graph: InputSpec, objects: SideObjects, options: PageRankOptions, run: Run) -> None:
        super().__init__(options)
        self.user_files, self.resources = run.user_files, run.resources
        personalization = objects.personalization or options.personalize
        groups, start = objects.groups or options.personalize_each, objects.start or options.start_file
        options.check_personalization(bool(personalization), bool(groups), bool(start))
        self.choose_output_format(has_groups=bool(groups))
        self.open_graph(graph)
        self.open_personalization(personalization)
        self.open_groups(groups)
        self.open_start(start)
        self.choose_script_options()
        if self.output_format == "parquet":
            columns: dict[str, type] = {"page": str if self.graph.has_text_names else int, "rank": float}
            run.parquet = lambda: {"group": int, **columns} if groups else columns

        # The caller may set these two.
        self.wants_history = False
        self.page_to_explain = b""

        # The rest is learned from the steps' counters.
        self.evidence = Evidence()
        self.repeats = Repeats()
        self.explained: Arithmetic | None = None

    def choose_output_format(self, has_groups: bool) -> None:
        options = self.options
        default = "tsv" if has_groups else default_format(options.convention)
        self.output_format = choose_format(options.output, options.output_format, FORMATS, default)
        # What the scripts print. The Master makes Parquet from that.
        self.format = "tsv" if self.output_format == "parquet" else self.output_format

    def open_graph(self, graph: InputSpec) -> None:
        options = self.options
        page_list = self.user_files.open(options.pages, options.encoding) if options.pages else None
        source = self.user_files.open(graph, options.encoding, choices=options.choices)
        self.graph = Graph(source, options, page_list)
        # The steps whose output is read together with the graph.
        self.page_list_steps = (PAGES,) if page_list else ()

    def open_personalization(self, personalization: InputSpec | None) -> None:
        self.personalization_files: tuple[File, ...] = ()  # These are read together with the graph.
        if personalization:
            source = self.user_files.open(personalization, self.options.encoding)
            copy, self.personalized = read_personalization(source, self.graph, self.options.convention)
            self.personalization_files = (copy,)

    def open_groups(self, groups: InputSpec | None) -> None:
        self.groups: Groups | None = None
        if groups:
            source = self.user_files.open(groups, self.options.encoding)
            self.groups = read_groups(source, self.graph, self.options.convention)
            self.personalization_files, self.group_count = (self.groups.copy,), len(self.groups.names)

    def open_start(self, start: InputSpec | None) -> None:
        self.earlier_ranks = EarlierRanks(self.user_files.open_result(start), self.graph) if start else None
        self.has_earlier_ranks = bool(start)
        self.start_files = (self.earlier_ranks.copy,) if self.earlier_ranks else ()
        self.start = FROM_FILE if self.earlier_ranks else self.options.start  # As the scripts take it.

    def choose_script_options(self) -> None:
        """Set the options that scripts share. A default is given as None, so that printed commands stay short."""
        options = self.options
        self.convention = None if options.convention == "classic" else options.convention
        usual = usual_dead_ends(options.convention)
        dead_ends = options.dead_ends or usual
        self.spreads = dead_ends == "spread"
        # These are for a script that only starts the ranks.
        self.rule_options = {
            "damping": options.damping,
            "convention": self.convention,
            "personalized": self.personalized,
        }
        # These are for one that updates them.
        self.update_options = self.rule_options | {"dead_ends": None if dead_ends == usual else dead_ends}
        self.only = options.only and write_glob(options.only)
        self.merge: str | None = None
        if options.merge_duplicates:
            self.merge = "weights" if self.graph.weighted else "links"

    @property
    def likely_updates(self) -> int:
        """An upper bound on the updates needed. Each shrinks the change by at least the factor `damping`."""
        damping, tolerance = self.options.damping, self.options.tolerance
        if not tolerance or damping == 1:
            return self.updates
        return min(self.updates, 2 + int(log(tolerance / 2, damping) if damping else 0))

    def jobs_to_come(self, other_jobs: int) -> int | None:
        """Return how many jobs remain, if each update is one. With --tolerance that is not known."""
        return None if self.options.tolerance else self.updates - self.updates_made + other_jobs

    @property
    def next_iteration(self) -> str:
        """The next update in words. Neo4j's numbers are one higher, since its first iteration updates nothing."""
        return f"iteration {self.idle_iterations + self.updates_made + 1}"

    @property
    def pages_if_probability(self) -> int | None:
        """The scripts' option --pages for printing. Only `probability` needs it, to divide the ranks."""
        return self.pages if self.convention == "probability" else None

    def spreading_options(self, counters: Counters) -> dict[str, int]:
        """Return the options for spreading the dead ends' rank, from the counters of the step before."""
        return {"pages": self.pages, "dangling": counters["dangling"]} if self.spreads else {}

    def read_pages(self, later_jobs: int | None) -> Pipeline:
        """Yield a step that reads --pages, if that is given. A task cannot safely tell its file from the graph's."""
        if page_list := self.graph.page_list:
            mapper = Script("pagerank_pages_mapper.py", layout=page_list.layout)
            split = (
                WHOLE_FILES if page_list.layout.dialect.multiline else page_list.input.smallest_first_split
            )
            step = Step(PAGES, mapper, smallest_split=split, size=page_list.input.size)
            step = replace(step, doing="loading the list of pages", later_jobs=later_jobs)
            yield step.reading(page_list.input)

    def reading_mapper(self, name: str, **options: object) -> Script:
        """Return the script of this name, with the options by which it reads the graph."""
        bad_lines = self.options.max_bad_lines or None
        script = Script(
            name,
            layout=self.graph.layout,
            max_bad_lines=bad_lines,
            named=bool(self.page_list_steps),
            **options,
        )
        return script.with_checks(self.graph.reading.checks)

    def check_input(self, counters: Counters) -> None:
        """Raise an InputError if the counters of the step that read the user's files show a fault."""
        self.user_files.count_bad_lines(counters, self.options.max_bad_lines)
        self.evidence = Evidence.received(counters)
        try:
            self.graph.check(self.evidence)
        except InputError as error:
            raise self.user_files.locate(error) from None
        if self.graph.page_list:
            if repeated := counters.sorted_messages("listed twice"):
                (page,) = repeated[0]
                raise self.graph.page_list.listed_twice(page)
            if unlisted := counters.sorted_messages("unlisted"):
                (page,) = unlisted[0]
                raise self.graph.unlisted(page)
        if counters["pages"] > MOST_PAGES:
            raise InputError(f"more pages than the limit of {MOST_PAGES}", self.graph.input.name)

    def check_pages(self, counters: Counters) -> None:
        if (seen := counters["pages"]) != self.pages:
            raise EngineError(f"a step saw {seen} of {self.pages} pages; was the work folder changed?")

    def check_only(self, counters: Counters) -> None:
        if self.only and not self.options.dry_run and not counters["matching_pages"]:
            raise self.no_page_matches(self.graph.first_links)

    def take_graph(self, counters: Counters) -> None:
        self.links, self.dead_ends = counters["links"], counters["dead_ends"]

    def take_start(self, counters: Counters) -> None:
        """Check --start against the graph, from the counters of the step that brought the two together."""
        if self.options.dry_run:
            return
        if self.start:
            # This raises an error if the exact sums cannot hold the start.
            rank_for_all(self.start, self.rule)
        if not self.earlier_ranks:
            return
        if repeated := counters.sorted_messages("starts twice"):
            (page,) = repeated[0]
            raise self.earlier_ranks.about(page, 2, "is listed twice")
        self.new_pages = counters["new_pages"]
        self.gone_pages = counters["gone_pages"] + self.earlier_ranks.gone
        check_total(from_units(counters["start_total"]), self.rule, has_usual_pages=bool(self.new_pages))
        if self.new_pages == self.pages:
            cause = "none of its pages is in the graph; give a result for this graph, or leave --start out"
            raise InputError(cause, self.earlier_ranks.source.name)

    def take_update(self, counters: Counters) -> None:
        """Record the counters of a step that made exactly one update."""
        self.take_change(counters["change"], counters["total"], self.updates_made + 1)
        if self.options.tolerance and not self.converged:
            self.repeats.check(counters["digest"], counters["change"], counters["total"])

    def take_updates(self, counters: Counters) -> None:
        """Record the counters of a step that made any number of updates."""
        if made := counters["updates"]:
            self.changes += [
                change for history in counters.sorted_messages("changes") for change, _ in history[:-1]
            ]
            self.take_change(counters["change"], counters["total"], self.updates_made + made)

    def can_reuse(self, counters: Counters) -> bool:
        """True if this run too would have made all the updates of a step that an earlier run kept."""
        earlier_changes = [pair for history in counters.sorted_messages("changes") for pair in history[:-1]]
        tolerance = self.options.tolerance
        would_stop_sooner = tolerance and any(
            has_converged(change, total, tolerance) for change, total in earlier_changes
        )
        return not would_stop_sooner and self.updates_made + counters["updates"] <= self.updates

    @property
    def may_stop(self) -> bool:
        return self.converged and bool(self.options.tolerance)

    def facts(self) -> Summary:
        """Return this job's part of the summary."""
        graph = self.graph
        input = describe_input(
            graph.input.name, graph.layout, graph.description, graph.first_links, graph.has_integer_ids
        )
        return self.ranking_facts(input, self.evidence, self.output_format)
