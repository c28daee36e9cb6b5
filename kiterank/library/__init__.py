"""The library's functions. They print nothing unless asked for progress, and raise only our errors."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from typing import TYPE_CHECKING, Any, TypeVar

from kiterank.cli.screen import Screen
from kiterank.compare import compare_results
from kiterank.jobs.matmul import multiply_matrices
from kiterank.jobs.pagerank import explain_rank, rank_pages
from kiterank.library.matrices import as_factor, as_result, has_labels
from kiterank.library.objects import Labels, as_graph, as_personalization, as_start
from kiterank.library.results import Product, Ranking, Verdict, Written
from kiterank.options import (
    NO_WEIGHTS,
    DiffOptions,
    ExplainOptions,
    PageRankOptions,
    ProductOptions,
    RunOptions,
)
from kiterank.progress import NOBODY, Listener, heard_by, show
from kiterank.storage.inputs import Given, InMemory
from kitestream.mapreduce import InputError, as_ours
from kitestream.pagerank.explanation import Arithmetic as Arithmetic

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from kiterank.library.keywords import DiffKeywords, PageRankKeywords, ProductKeywords

Chosen = TypeVar("Chosen")
Ranked = TypeVar("Ranked", bound=PageRankOptions)


def pagerank(graph: Any, /, **options: Unpack[PageRankKeywords]) -> Ranking:
    """Rank the pages of a graph.

    `graph` is a path as on the command line; pairs or triples; a mapping from each page to its links; a pandas or
    Polars frame; a NetworkX graph; or an adjacency matrix of SciPy or NumPy. Pages come back as they went in.

    The options are those of `kiterank pagerank --help`: damping, iterations, tolerance, convention, top, weight,
    engine and so on. `personalize` may be a mapping from page to weight, or some pages, and `start` an earlier
    result or a mapping from page to rank. `progress=True` prints
    what the command would, and a function is given each line.
    """
    labels, stream = Labels(), BytesIO()
    with ranking(PageRankOptions, graph, options, labels) as (chosen, links, given):
        chosen = chosen if chosen.output else replace(chosen, output_format="tsv")
        summary = rank_pages(links, chosen, stream, *given, history=True)
        return Ranking(summary, stream.getvalue(), {} if is_path(graph) else labels.pages, written_by(chosen))


def explain(graph: Any, page: Any, /, **options: Unpack[PageRankKeywords]) -> Arithmetic:
    """How the last iteration gave one page its rank. It prints as `kiterank explain` does.

    `graph` and the options are those of `pagerank`; `top` is how many in-links are listed, 10 by default.
    """
    labels = Labels()
    with ranking(ExplainOptions, graph, options, labels) as (chosen, links, given):
        name = os.fsencode(str(page)) if is_path(graph) else labels[page]
        _, arithmetic = explain_rank(links, name, chosen, BytesIO(), *given)
    if not arithmetic:
        raise InputError("a dry run has nothing to explain")

    def own(text: str) -> Any:
        return text if is_path(graph) else labels.pages.get(text.encode(), text)

    in_links = [link._replace(page=own(link.page)) for link in arithmetic.in_links]
    return arithmetic._replace(page=own(arithmetic.page), in_links=in_links)


@contextmanager
def ranking(
    kind: type[Ranked], graph: Any, options: Mapping[str, Any], labels: Labels
) -> Iterator[tuple[Ranked, Given, tuple[InMemory | None, InMemory | None]]]:
    """The options and the graph; and the personalization and the start, where those are a program's objects."""
    given = dict(options)
    seeds = None if is_path(given.get("personalize")) else given.pop("personalize", None)
    if isinstance(earlier := given.get("start"), Ranking):
        given["start"] = earlier.ranks
    ranks = given.pop("start") if hasattr(given.get("start"), "items") else None
    with calling(kind, given) as chosen:
        links = os.fspath(graph) if is_path(graph) else as_graph(graph, chosen, labels)
        personalization = None if seeds is None else as_personalization(seeds, labels)
        yield chosen, links, (personalization, None if ranks is None else as_start(ranks, labels))


def square(matrix: Any, /, **options: Unpack[ProductKeywords]) -> Product:
    """Multiply a matrix by itself. See `multiply`."""
    return product_of({"the matrix": matrix}, options)


def multiply(a: Any, b: Any, /, **options: Unpack[ProductKeywords]) -> Product:
    """Multiply two matrices. Integers stay exact at any size.

    Each is a path as on the command line, a SciPy sparse or NumPy array, a frame, a list of rows, an earlier
    product, triples, or a graph as `pagerank` takes it. Labels are matched by name, and kept.

    The options are those of `kiterank multiply --help`, and `progress` as for `pagerank`.
    """
    return product_of({"the left matrix": a, "the right matrix": b}, options)


def diff(actual: Any, reference: Any, /, **options: Unpack[DiffKeywords]) -> Verdict:
    """Say whether two results are the same, and if not, why.

    Each is a path, a result of the other functions, a mapping from page to rank, or a matrix. Pages are matched
    by their text. The options are those of `kiterank diff --help`: tolerance, graph, any_order and so on.
    """
    named = {"the result": actual, "the reference": reference}
    with calling(DiffOptions, options) as chosen:
        # A product of lists has no order of its own, so a file must name its cells too.
        is_named = any(isinstance(it, Product) and it.is_by_name for it in named.values())
        by_label = all(has_labels(it) or is_named and is_path(it) for it in named.values())
        sides = [
            os.fspath(it) if is_path(it) else as_result(it, name, by_label) for name, it in named.items()
        ]
        return Verdict(compare_results(sides[0], sides[1], chosen), chosen)


def product_of(matrices: dict[str, Any], options: Mapping[str, Any]) -> Product:
    with calling(ProductOptions, options) as chosen:
        labels, stream = Labels(), BytesIO()
        inputs = [
            os.fspath(it) if is_path(it) else as_factor(it, name, replace(chosen, format=format), labels)
            for (name, it), format in zip(matrices.items(), chosen.formats)
        ]
        chosen = chosen if chosen.output else replace(chosen, output_format="mtx")
        summary, matching = multiply_matrices(inputs, chosen, stream)
        written = written_by(chosen)
    rows, columns = matching.rows, matching.columns
    is_by_name = bool(rows.keys or columns.keys)
    return Product(
        summary, stream.getvalue(), labels.pages, written, (rows.labels, columns.labels), is_by_name
    )


def written_by(options: RunOptions) -> Written | None:
    return (
        Written(options.output) if options.output and options.output != "-" and not options.dry_run else None
    )


def is_path(given: object) -> bool:
    return isinstance(given, (str, os.PathLike))


@contextmanager
def calling(kind: type[Chosen], options: Mapping[str, Any]) -> Iterator[Chosen]:
    given = dict(options)
    progress = given.pop("progress", None)
    if "weight" in given and given["weight"] is None:  # As in NetworkX.
        given["weight"] = NO_WEIGHTS
    with heard_by(Screen() if progress is True else Listener(progress) if progress else NOBODY):
        try:
            yield kind(**given)
        except OSError as error:
            raise as_ours(error) from error
        finally:
            show("")
