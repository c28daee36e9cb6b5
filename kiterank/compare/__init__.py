"""`diff`: whether two results are the same, and if not, why."""

from __future__ import annotations

import os
import sys
import tempfile
from functools import cached_property
from typing import TYPE_CHECKING

from kiterank import progress
from kiterank.compare import exact
from kiterank.compare.comparison import Comparison
from kiterank.compare.fetching import Stored, Submission, as_input_error, find_result, find_submissions
from kiterank.compare.finding import NO_CAUSE, Finding, describe
from kiterank.compare.reading import read_reference, read_result
from kiterank.compare.report import render
from kiterank.compare.request import Request
from kiterank.compare.result import Result
from kitestream.mapreduce.errors import InputError, KiterankError

if TYPE_CHECKING:
    from kiterank.compare.graph.explainer import Explainer

__all__ = ["Request", "compare_results"]

# Python itself, and the chunk being read.
BASE_MEGABYTES = 48
# Two tables, the reference's index, a copy of that, and what is left for the allocator.
SHARES = 6


class ByteJudge:
    def __init__(self, reference: Stored) -> None:
        self.reference = reference
        if not any(exact.chunks(reference)):
            raise InputError(f"{reference.path}: the reference is empty")

    def judge(self, name: str, stored: Stored) -> Finding:
        if difference := exact.first_difference(stored, self.reference):
            return Finding(name, "different", f"different: {difference}")
        return Finding(name, "identical", "identical")


class Judge:
    """Holds the reference, and all that is worked out from the graph, for any number of results."""

    def __init__(self, reference: Stored, request: Request) -> None:
        self.request = request
        self.budget = ((request.memory - BASE_MEGABYTES) << 20) // SHARES
        self.stored = reference
        self.reference = read_reference(reference, self.budget)
        if request.each:
            # Joining finds a page that the reference repeats, which must not be blamed on a submission.
            Comparison(self.reference, self.reference, request)
        self.explainer: Explainer | None = None
        if request.graph:
            from kiterank.compare.graph import explainer

            self.explainer = explainer.Explainer(request.graph, self.reference, request)

    @cached_property
    def reference_as_matrix(self) -> Result:
        """For two columns of numbers that looked like a ranking, once a result shows that they are none."""
        return read_reference(self.stored, self.budget, expect_matrix=True)

    def judge(self, name: str, stored: Stored) -> Finding:
        actual = read_result(stored, self.budget, self.reference.is_matrix)
        reference = self.reference
        if not reference.is_matrix and actual.shape == (reference.table.entries, 2):
            reference = self.reference_as_matrix
        comparison = Comparison(actual, reference, self.request)
        finding = describe(name, comparison)
        if self.explainer:
            self.explainer.explain(actual, finding)
        return finding


def compare_results(actual: str, reference: str, request: Request) -> int:
    """Print the report. Returns 0 for the same and 1 for different; any trouble has status 2."""
    if request.exact and (request.tolerance is not None or request.graph or request.any_order):
        raise InputError("--exact compares bytes; leave it out, or --tolerance, --any-order and --graph")
    try:
        with tempfile.TemporaryDirectory(prefix="kiterank-diff-") as scratch:
            findings = examine(actual, reference, request, scratch)
    except (KiterankError, OSError) as error:
        raise as_input_error(error) from None
    except MemoryError:
        raise InputError("out of memory; give a smaller --memory, so that more is kept on disk") from None
    finally:
        progress.show("")
    sys.stdout.buffer.write(render(findings, request.report, request.each).encode())
    if (
        request.report == "text"
        and not request.graph
        and any(finding.cause == NO_CAUSE for finding in findings)
    ):
        sys.stdout.flush()
        if findings[0].reference_format not in ("grid", "cells", "mtx"):
            progress.say("--graph INPUT works out what each side computed.")
        if not request.each and os.path.isdir(actual) and not os.path.exists(f"{actual}/_SUCCESS"):
            progress.say(f"If each file in {actual} is a result of its own, give --each.")
    return 0 if all(finding.passed for finding in findings) else 1


def examine(actual: str, reference: str, request: Request, scratch: str) -> list[Finding]:
    stored = find_result(reference, scratch)
    judge = ByteJudge(stored) if request.exact else Judge(stored, request)
    if request.each:
        findings = [mark(submission, judge) for submission in find_submissions(actual, scratch)]
    else:
        findings = [judge.judge(actual, find_result(actual, scratch))]
    if isinstance(judge, Judge) and judge.explainer:
        for finding in findings:
            judge.explainer.explain_reference(finding)
    return findings


def mark(submission: Submission, judge: Judge | ByteJudge) -> Finding:
    name, stored = submission
    progress.show(f"comparing {name!r}")
    try:
        if isinstance(stored, KiterankError):
            raise stored
        return judge.judge(name, stored)
    except (KiterankError, OSError) as error:
        return Finding(name, "broken", str(as_input_error(error)))
