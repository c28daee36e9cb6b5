"""The types of the library's keywords. kiterank/options/ has their defaults and their help."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Optional, TypedDict, Union

PathName = Union[str, os.PathLike[str]]


class ReadingKeywords(TypedDict, total=False):
    encoding: str
    max_bad_lines: int
    separator: Optional[str]
    skip: int
    header: bool
    no_header: bool
    pattern: Optional[str]
    null: Optional[str]
    no_null: bool
    where: Union[str, Iterable[str], Mapping[str, object]]
    weight: Union[str, int, None]
    source: Union[str, int, None]
    target: Union[str, int, None]
    no_comments: bool
    undirected: bool
    reverse: bool
    pages: Optional[PathName]
    memory: int
    progress: Union[bool, Callable[[str], object]]


class GraphKeywords(ReadingKeywords, total=False):
    format: Optional[Literal["links", "edges", "adjacency", "matrix", "csv", "mtx", "triples", "lines"]]
    merge_duplicates: bool
    drop_self_links: bool
    bipartite: bool


class RunKeywords(ReadingKeywords, total=False):
    output: Optional[PathName]
    output_format: Optional[str]
    overwrite: bool
    summary: Optional[PathName]
    work: Optional[PathName]
    engine: Optional[Literal["local", "hadoop", "spark"]]
    stages: Literal["auto", "lines", "blocks"]
    mappers: Optional[int]
    reducers: Optional[int]
    dry_run: bool
    verbose: bool
    master: Optional[str]
    define: Union[Mapping[str, object], Iterable[str]]
    queue: Optional[str]
    python: Optional[PathName]
    python_archive: Optional[PathName]
    streaming_jar: Optional[PathName]


class ProductKeywords(RunKeywords, total=False):
    format: Optional[str]
    transpose: Optional[Literal["a", "b", "ab"]]
    normalize: Optional[Literal["rows", "cosine"]]
    top: Optional[int]
    min: Optional[float]
    no_diagonal: bool
    case_sensitive: bool


class SquareKeywords(ProductKeywords, total=False):
    power: int


class PageRankKeywords(GraphKeywords, RunKeywords, total=False):
    damping: float
    start: Any
    dead_ends: Optional[Literal["drop", "spread"]]
    plan: Literal["auto", "streamed", "partitioned"]
    iterations: Optional[int]
    tolerance: Optional[float]
    convention: Literal["classic", "probability", "neo4j"]
    personalize: Union[PathName, Mapping[Any, float], Iterable[Any], None]
    personalize_each: Any
    only: Optional[str]
    unseen: bool
    top: Optional[int]


class DiffKeywords(GraphKeywords, total=False):
    graph: Optional[PathName]
    actual_pattern: Optional[str]
    reference_pattern: Optional[str]
    actual_skip: int
    reference_skip: int
    tolerance: Optional[float]
    any_order: bool
    same_format: bool
    exact: bool
    each: bool
    pick: Optional[str]
    personalize: Optional[PathName]
    damping: Optional[float]
    iterations: Optional[int]
    convention: Optional[Literal["classic", "probability", "neo4j"]]
    dead_ends: Optional[Literal["drop", "spread"]]
    start: Union[PathName, float, None]
    report: Literal["text", "json", "csv"]
