"""The groups of options that several tasks share."""

from __future__ import annotations

import codecs
from dataclasses import dataclass

from kiterank.cli.command import choice, number, option, whole
from kitestream.mapreduce.errors import InputError


def encoding_name(text: str) -> str:
    try:
        "".encode(text)
        return codecs.lookup(text).name
    except LookupError:
        raise ValueError("expected the name of an encoding, such as utf-16, cp1252 or gb18030") from None


def setting(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not key or not value:
        raise ValueError("expected KEY=VALUE")
    if key in ("mapreduce.job.reduces", "mapred.reduce.tasks"):
        raise ValueError("give --reducers instead, since some steps must have just one")
    return key, value


@dataclass(frozen=True)
class TextOptions:
    encoding: str = option("utf-8", "The input's encoding.", encoding_name)
    max_bad_lines: int = option(0, "Skip up to this many bad lines, and report them.", whole(0))


@dataclass(frozen=True)
class GraphOptions(TextOptions):
    format: str | None = option(
        None,
        "The input's format: links, edges, adjacency, matrix, csv or mtx. Default: from its first lines.",
        choice("links", "edges", "adjacency", "matrix", "csv", "mtx"),
    )
    weight: str | None = option(None, "The column of weights, by name or number from 1, or none.")
    source: str | None = option(None, "The column where links start, by name or number from 1.")
    target: str | None = option(None, "The column where links end, by name or number from 1.")
    no_comments: bool = option(False, "Lines that start with # or % are links, not comments.")
    undirected: bool = option(False, "Every link goes both ways.")
    reverse: bool = option(False, "Turn every link round.")
    merge_duplicates: bool = option(False, "Make repeated links one; their weights add up.")


@dataclass(frozen=True)
class RankOptions:
    damping: float = option(0.85, "The share of rank that follows links.", number(0, 1))
    iterations: int | None = option(
        None,
        "How many iterations; with --tolerance, the most. Default: 10; neo4j 20; with --tolerance 1000.",
        whole(0, 1_000_000),
    )
    tolerance: float | None = option(
        None,
        "Iterate until the summed change in rank is under this share of the total rank.",
        number(1e-18, 1),
    )
    convention: str = option(
        "classic",
        "classic (Hadoop courses), probability (NetworkX, igraph) or neo4j.",
        choice("classic", "probability", "neo4j"),
    )
    personalize: str | None = option(None, "A file of pages to jump to, one a line, with an optional weight.")


@dataclass(frozen=True)
class OutputOptions:
    output: str | None = option(None, "A local file, or a job folder in HDFS. Default: standard output.")
    overwrite: bool = option(False, "Replace an existing output, once the new result is whole.")


@dataclass(frozen=True)
class ViewOptions:
    top: int | None = option(None, "Print only this many pages, those of highest rank.", whole(1))
    output_format: str | None = option(
        None,
        "pairs, nodes, tsv or csv. Default: by the ending of --output; else tsv for probability, or pairs.",
        choice("pairs", "nodes", "tsv", "csv"),
    )


@dataclass(frozen=True)
class ProductOptions(TextOptions):
    output_format: str | None = option(
        None,
        "grid, cells or mtx. Default: mtx if an input or --output ends so; else cells in HDFS, or grid.",
        choice("grid", "cells", "mtx"),
    )


@dataclass(frozen=True)
class ClusterOptions:
    define: tuple[tuple[str, str], ...] = option(
        (), "A Hadoop or Spark setting, KEY=VALUE; repeatable.", setting
    )
    queue: str | None = option(None, "The YARN queue.")
    python: str | None = option(None, "The workers' Python; with --python-archive, its path in the archive.")
    python_archive: str | None = option(None, "A packed Python (.tar.gz or .zip) to ship to the workers.")
    streaming_jar: str | None = option(None, "hadoop-streaming.jar, where Hadoop keeps it somewhere unusual.")


@dataclass(frozen=True)
class RunOptions(ClusterOptions, OutputOptions):
    work: str | None = option(None, "Keep each step's folder here, and carry on from what is there.")
    engine: str | None = option(
        None,
        "local, hadoop or spark. Default: hadoop for an input in HDFS, else local.",
        choice("local", "hadoop", "spark"),
    )
    stages: str = option(
        "auto", "lines (readable), blocks (fast), or auto, by size.", choice("auto", "lines", "blocks")
    )
    mappers: int | None = option(
        None, "Cut each step's input into about this many splits.", whole(1, 100_000)
    )
    reducers: int | None = option(None, "Reducers per step; with blocks, partitions.", whole(1, 50_000))
    memory: int = option(1024, "The most memory that one task may use, in MB.", whole(512))
    dry_run: bool = option(False, "Print the commands, and run none.")
    master: str | None = option(None, "The Spark master's URL. Default: Spark embedded on this machine.")

    def __post_init__(self) -> None:
        if self.master and self.engine not in (None, "spark"):
            raise InputError(f"--master is Spark's; leave it out, or --engine {self.engine}")
