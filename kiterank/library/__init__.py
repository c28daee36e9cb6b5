"""The library's functions. They print nothing unless asked for progress, and raise only our errors."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from kiterank.compare import compare_results
from kiterank.jobs.matmul import multiply_matrices
from kiterank.jobs.pagerank import explain_rank, rank_pages
from kiterank.jobs.pagerank.job import SideObjects
from kiterank.library import lines
from kiterank.library.calls import asks_for_a_job, is_path, library_call
from kiterank.library.frames import collected
from kiterank.library.graphs import links_of
from kiterank.library.group_ranking import GroupsInProcess
from kiterank.library.groups import GivenGroups, groups_of
from kiterank.library.matrices import factor_of
from kiterank.library.outputs import JobOutput, Written
from kiterank.library.page_values import PageValues, personalization_of, start_of
from kiterank.library.products import multiply_in_process
from kiterank.library.ranking import RankingInProcess
from kiterank.library.results import InOutput, PageNames, Product, Ranking, Verdict, labels_in
from kiterank.objects.labels import Labels
from kiterank.objects.links import GRAPH, Links, graph_lines
from kiterank.options import (
    DiffOptions,
    ExplainOptions,
    PageRankOptions,
    ProductOptions,
    RunOptions,
    SquareOptions,
)
from kiterank.runner.run import Summary
from kiterank.storage.inputs import InputSpec
from kitestream.arrays.fields import NotClean
from kitestream.mapreduce import InputError
from kitestream.pagerank.explaining import with_text
from kitestream.pagerank.explanation import Arithmetic as Arithmetic

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from kiterank.library.keywords import DiffKeywords, PageRankKeywords, ProductKeywords, SquareKeywords

AnyPageRankOptions = TypeVar("AnyPageRankOptions", bound=PageRankOptions)


def pagerank(graph: Any, /, **options: Unpack[PageRankKeywords]) -> Ranking:
    """Rank the pages of a graph.

    `graph` is a path as on the command line; pairs or triples; a mapping from each page to its links; a frame or an
    Arrow table; a graph of NetworkX or igraph; an adjacency matrix of SciPy or NumPy; or a product. Pages come back
    as they went in. Objects are ranked in this process, unless an option names a path or an engine.

    The options are those of `kiterank pagerank --help`: damping, iterations, tolerance, convention, top, weight,
    engine and so on. `personalize` may be some pages, and both it and `start` a frame, an earlier result, or a
    mapping from page to number. `personalize_each` may be some pages, a frame, or a mapping from each group to such a
    personalization. `progress=True` prints what is being done, and a function is given each line.
    """
    with pagerank_call(PageRankOptions, graph, options) as call:
        with suppress(NotClean):
            ranking = call.in_process()
            in_order = ranking.ranks()
            return Ranking(ranking.summary(), in_order)
        stream = BytesIO()
        parsed = call.options if call.options.output else replace(call.options, output_format="tsv")
        input, objects = call.job_inputs()
        summary = rank_pages(input, parsed, stream, objects, history=True)
        page_names = call.page_names(summary)
        group_names = PageNames(call.group_labels.pages) if call.groups else page_names
        return Ranking(summary, InOutput(output_of(summary, stream, parsed), page_names, group_names))


def explain(graph: Any, page: Any, /, **options: Unpack[PageRankKeywords]) -> Arithmetic:
    """How the last iteration gave one page its rank. It prints as `kiterank explain` does.

    `graph` and the options are those of `pagerank`; `top` is how many in-links are listed, 10 by default.
    """
    with pagerank_call(ExplainOptions, graph, options) as call:
        arithmetic, names = explained(call, page)
    in_links = [link._replace(page=names.page(link.page.encode())) for link in arithmetic.in_links]
    return arithmetic._replace(page=names.page(arithmetic.page.encode()), in_links=in_links)


def explained(call: PageRankCall[ExplainOptions], page: Any) -> tuple[Arithmetic, PageNames]:
    """Return a page's arithmetic with names for pages, and what turns those back."""
    with suppress(NotClean):
        return with_text(call.in_process().explain(page, call.labels)), PageNames(call.labels.pages)
    input, objects = call.job_inputs()
    name = os.fsencode(str(page)) if isinstance(input, str) else call.labels[page]
    summary, arithmetic = explain_rank(input, name, call.options, BytesIO(), objects)
    if not arithmetic:
        raise InputError("a dry run has nothing to explain")
    return arithmetic, call.page_names(summary)


@dataclass
class PageRankCall(Generic[AnyPageRankOptions]):
    """A call's arguments."""

    options: AnyPageRankOptions
    graph: Links | str
    # These three are set only for a program's objects. A path stays in the options.
    seeds: PageValues | None
    groups: GivenGroups | None
    start: PageValues | None
    labels: Labels = field(default_factory=Labels)
    group_labels: Labels = field(default_factory=Labels)

    def in_process(self) -> RankingInProcess:
        """Raises NotClean if a job is to be run."""
        if isinstance(self.graph, str) or asks_for_a_job(self.options):
            raise NotClean
        self.options.check_personalization(bool(self.seeds), bool(self.groups), bool(self.start))
        if self.groups:
            return GroupsInProcess(self.graph, self.groups, self.options)
        return RankingInProcess(self.graph, self.seeds, self.start, self.options)

    def job_inputs(self) -> tuple[InputSpec, SideObjects]:
        """Return the graph, and the other objects, as a job takes them."""
        graph, labels = self.graph, self.labels
        input = graph if isinstance(graph, str) else graph_lines(graph, self.options, labels)
        return input, SideObjects(
            self.seeds and lines.personalization_lines(self.seeds, labels),
            self.groups and lines.groups_lines(self.groups, self.group_labels, labels),
            self.start and lines.start_lines(self.start, labels),
        )

    def page_names(self, summary: Summary) -> PageNames:
        if isinstance(self.graph, str):
            return PageNames({}, summary.get("input", {}).get("integer_ids", False))
        return PageNames(self.labels.pages)


@contextmanager
def pagerank_call(
    kind: type[AnyPageRankOptions], graph: Any, options: Mapping[str, Any]
) -> Iterator[PageRankCall[AnyPageRankOptions]]:
    """Do what `library_call` does, and also turn the objects among the arguments into arrays."""
    keywords = dict(options)
    seeds = None if is_path(keywords.get("personalize")) else keywords.pop("personalize", None)
    takes_groups = kind is PageRankOptions and not is_path(keywords.get("personalize_each"))
    groups = keywords.pop("personalize_each", None) if takes_groups else None
    if start := start_of(keywords.get("start")):
        del keywords["start"]
    with library_call(kind, keywords) as parsed:
        links = os.fspath(graph) if is_path(graph) else links_of(collected(graph, GRAPH), parsed)
        yield PageRankCall(
            parsed,
            links,
            None if seeds is None else personalization_of(seeds),
            None if groups is None else groups_of(groups),
            start,
        )


def square(matrix: Any, /, **options: Unpack[SquareKeywords]) -> Product:
    """Multiply a matrix by itself, or raise it to a `power`. See `multiply`."""
    return product_of(SquareOptions, {"the matrix": matrix}, options)


def multiply(a: Any, b: Any, /, **options: Unpack[ProductKeywords]) -> Product:
    """Multiply two matrices. Integers stay exact at any size.

    Each is a path as on the command line, a SciPy sparse or NumPy array, a frame, a list of rows, an earlier
    product, triples, or a graph as `pagerank` takes it. Labels are matched by name, and kept. Objects are multiplied
    in this process, unless an option names a path or an engine.

    The options are those of `kiterank multiply --help`, and `progress` as for `pagerank`.
    """
    return product_of(ProductOptions, {"the left matrix": a, "the right matrix": b}, options)


def diff(actual: Any, reference: Any, /, **options: Unpack[DiffKeywords]) -> Verdict:
    """Say whether two results are the same, and if not, why.

    Each is a path, a result of the other functions, a mapping from page to rank, or a matrix. Pages are matched
    by their text. The options are those of `kiterank diff --help`: tolerance, graph, any_order and so on.
    """
    sides = {
        name: collected(side, name) for name, side in (("the result", actual), ("the reference", reference))
    }
    with library_call(DiffOptions, options) as parsed:
        # A product of lists has no order of its own, so a file must name its cells too.
        files_have_labels = any(isinstance(side, Product) and side.is_by_name for side in sides.values())
        by_label = all(
            lines.has_labels(side) or (files_have_labels and is_path(side)) for side in sides.values()
        )
        actual_input, reference_input = (
            os.fspath(side) if is_path(side) else lines.result_lines(side, name, by_label)
            for name, side in sides.items()
        )
        return Verdict(compare_results(actual_input, reference_input, parsed), parsed)


def product_of(kind: type[ProductOptions], matrices: dict[str, Any], options: Mapping[str, Any]) -> Product:
    with library_call(kind, options) as parsed:
        given = [
            os.fspath(matrix) if is_path(matrix) else factor_of(matrix, name, replace(parsed, format=format))
            for (name, matrix), format in zip(matrices.items(), parsed.formats)
        ]
        objects = [factor for factor in given if not isinstance(factor, str)]
        if len(objects) == len(given) and not asks_for_a_job(parsed):
            with suppress(NotClean):
                return multiply_in_process(objects, parsed)
        labels, stream = Labels(), BytesIO()
        inputs = [
            factor if isinstance(factor, str) else lines.factor_lines(factor, parsed, labels)
            for factor in given
        ]
        parsed = parsed if parsed.output else replace(parsed, output_format="mtx")
        summary, matching = multiply_matrices(inputs, parsed, stream)
        return Product(summary, output_of(summary, stream, parsed), *labels_in(matching, labels))


def output_of(summary: Summary, stream: BytesIO, options: RunOptions) -> JobOutput:
    """Return where a finished job left its result."""
    is_in_a_file = options.output and options.output != "-" and not options.dry_run
    return JobOutput(summary, stream.getvalue(), Written(str(options.output)) if is_in_a_file else None)
