"""`diff`: whether two results are the same, and if not, why."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from kiterank import progress
from kiterank.compare import exact
from kiterank.compare.comparison import Comparison
from kiterank.compare.either import Either, compare_as_triples
from kiterank.compare.finding import NO_CAUSE as NO_CAUSE
from kiterank.compare.finding import OTHER_LINES, Finding, describe
from kiterank.compare.misreading import Side, check_reading
from kiterank.compare.report import render as render
from kiterank.compare.submissions import Submissions
from kiterank.options import DiffOptions
from kiterank.results.iterations import DATA, find_folders
from kiterank.results.reader import read_reference, read_result
from kiterank.results.result import Result
from kiterank.results.stored import Stored, find_result
from kiterank.results.triples import Listing
from kiterank.storage.inputs import Given
from kiterank.storage.inputs import InMemory as InMemory
from kitestream.formats.choices import Choices
from kitestream.mapreduce import InputError, KiterankError, as_ours

if TYPE_CHECKING:
    from kiterank.compare.graph.explainer import Explainer

# Python itself, and the chunk being read.
BASE_MEGABYTES = 48
# Two tables, the reference's index, a copy of that, and what is left for the allocator.
SHARES = 6


class ByteJudge:
    is_ranking = False

    def __init__(self, reference: Stored) -> None:
        self.reference = reference
        if not any(exact.chunks(reference)):
            raise InputError("the reference is empty", reference.path)

    def judge(self, name: str, stored: Stored) -> Finding:
        if difference := exact.first_difference(stored, self.reference):
            return Finding(name, "different", f"different: {difference}")
        return Finding(name, "identical", "identical")


class Judge:
    """Holds the reference, and all that is worked out from the graph, for any number of results."""

    def __init__(self, reference: Stored, options: DiffOptions) -> None:
        self.options = options
        self.budget = ((options.memory - BASE_MEGABYTES) << 20) // SHARES
        self.stored = reference
        self.actual_side = side_of("--actual-pattern", options.actual_pattern, options)
        self.reference_side = side_of("--reference-pattern", options.reference_pattern, options)
        side = self.reference_side
        self.either = Either(
            self.find_listing(reference, side), lambda: read_reference(reference, self.budget, side)
        )
        if (usual := self.either.sound) and options.each and not self.either.as_triples:
            # Joining finds a page that the reference repeats, which must not be blamed on a submission.
            Comparison(usual, usual, options)
        self.is_ranking = bool(usual and not usual.is_matrix)
        self.explainer: Explainer | None = None
        if options.graph:
            from kiterank.compare.graph import explainer

            self.explainer = explainer.Explainer(options.graph, self.either.read(), options)

    def find_listing(self, stored: Stored, side: Side) -> Listing | None:
        if self.options.format != "matrix" and not self.options.graph:
            with suppress(InputError):
                return Listing.find(stored, side.choices)
        return None

    @cached_property
    def reference_as_matrix(self) -> Result:
        """For two columns of numbers that looked like a ranking, once a result shows that they are none."""
        return read_reference(self.stored, self.budget, self.reference_side, expect_matrix=True)

    def has_values_of(self, stored: Stored) -> bool:
        """Whether a ranking is the same as the reference, in any order."""
        with suppress(InputError):
            actual = read_result(stored, self.budget, self.actual_side, False)
            return not Comparison(actual, self.either.read(), replace(self.options, any_order=True)).problems
        return False

    def judge(self, name: str, stored: Stored) -> Finding:
        side, is_matrix = self.actual_side, not self.either.sound or self.either.sound.is_matrix
        either = Either(
            self.find_listing(stored, side), lambda: read_result(stored, self.budget, side, is_matrix)
        )
        if comparison := compare_as_triples(either, self.either, self.budget, self.options):
            return describe(name, comparison)
        reference, actual = self.either.read(), either.read()
        if not reference.is_matrix and actual.shape == (reference.table.entries, 2):
            reference = self.reference_as_matrix
        comparison = Comparison(actual, reference, self.options)
        if (
            not comparison.tally or comparison.tally.missing.count == reference.table.entries
        ):  # No page is shared.
            check_reading(actual, self.actual_side, reference)
            check_reading(reference, self.reference_side, actual)
        finding = describe(name, comparison)
        if self.explainer:
            self.explainer.explain(actual, finding)
        return finding


def side_of(flag: str, pattern: str | None, options: DiffOptions) -> Side:
    """With --graph, the other reading options are the graph's."""
    said = Choices() if options.graph else options.choices
    return Side(
        flag,
        Choices(
            pattern=os.fsencode(pattern or ""), separator=said.separator, skip=said.skip + bool(said.header)
        ),
    )


def compare_results(actual: Given, reference: Given, options: DiffOptions) -> list[Finding]:
    """One finding, or with --each one for each submission."""
    if options.exact and (options.tolerance is not None or options.graph or options.any_order):
        raise InputError("--exact compares bytes; leave it out, or --tolerance, --any-order and --graph")
    try:
        with tempfile.TemporaryDirectory(prefix="kiterank-diff-") as scratch:
            stored = find_result(reference, scratch)
            judge = ByteJudge(stored) if options.exact else Judge(stored, options)
            if options.each and isinstance(actual, str):
                found = Submissions(actual, options.pick, scratch, judge.is_ranking).each()
                findings = [mark(name, find, judge) for name, find in found]
            else:
                findings = [judge_one(actual, judge, options, scratch)]
    except MemoryError:
        raise InputError("out of memory; give a smaller --memory, so that more is kept on disk") from None
    if isinstance(judge, Judge) and judge.explainer:
        for finding in findings:
            judge.explainer.explain_reference(finding)
    return findings


def judge_one(actual: Given, judge: Judge | ByteJudge, options: DiffOptions, scratch: str) -> Finding:
    if options.pick and isinstance(actual, str):
        stored = Submissions(actual, options.pick, scratch, judge.is_ranking).only()
        return replace(judge.judge(actual, stored), result=stored.path)
    if (
        isinstance(judge, Judge)
        and judge.explainer
        and isinstance(actual, str)
        and (work := find_folders(actual, scratch))
    ):
        from kiterank.compare.trace.following import follow_work

        return follow_work(
            actual, work, judge.explainer, judge.actual_side.choices, judge.has_values_of(work[max(work)])
        )
    try:
        stored = find_result(actual, scratch)
    except InputError as error:
        if not (error.cause.startswith("a folder inside") and DATA.fullmatch(os.path.basename(error.file))):
            raise
        raise InputError(
            "it holds Data folders; give --graph INPUT to follow them, or name one", actual
        ) from None
    return judge.judge(stored.path, stored)


def mark(name: str, find: Callable[[], Stored], judge: Judge | ByteJudge) -> Finding:
    progress.show(f"comparing {name!r}")
    try:
        finding = judge.judge(name, stored := find())
    except (KiterankError, OSError) as error:
        return Finding(name, "broken", str(as_ours(error)))
    finding.result = stored.within or None
    finding.passed_over = list(stored.passed_over)
    if finding.cause == OTHER_LINES:
        return replace(finding, verdict="broken", summary=finding.notes[-1])
    return finding
