"""The invoke tasks. Each names its options and calls one function, which it imports only when run."""

from __future__ import annotations

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE), str(HERE / "streaming"), str(HERE / "hdfs")]

from invoke.collection import Collection

from kiterank.cli.command import choice, command, number, option, whole
from kiterank.options import (
    ClusterOptions,
    GraphOptions,
    OutputOptions,
    ProductOptions,
    RankOptions,
    RunOptions,
    ViewOptions,
)


@command
def pagerank(input: str, graph: GraphOptions, rank: RankOptions, view: ViewOptions, run: RunOptions) -> None:
    """Rank the pages of a graph.

    INPUT is a file, a folder, a quoted glob or - for standard input, local or in HDFS (hdfs:///path).
    """
    from kiterank.jobs.pagerank import rank_pages

    rank_pages(input, graph, rank, view, run)


@command
def square(input: str, product: ProductOptions, run: RunOptions) -> None:
    """Multiply a matrix by itself."""
    from kiterank.jobs.matmul import multiply_matrices

    multiply_matrices([input], product, run)


@command
def multiply(a: str, b: str, product: ProductOptions, run: RunOptions) -> None:
    """Multiply matrix A by matrix B."""
    from kiterank.jobs.matmul import multiply_matrices

    multiply_matrices([a, b], product, run)


@command
def stream(
    input: str,
    run: RunOptions,
    mapper: str | None = option(None, "Your mapper's command. Local files that it names are shipped."),
    reducer: str | None = option(None, "Your reducer's command. Without one the job only maps."),
    combiner: str | None = option(None, "Your combiner's command."),
    file: tuple[str, ...] = option((), "Another file to ship beside the scripts; repeatable."),
    check: bool = option(
        False, "Run locally under varied splits, orders and combining; report what changes."
    ),
) -> int:
    """Run your own mapper and reducer."""
    from kiterank.jobs.stream import run_scripts

    return run_scripts(input, mapper, reducer, combiner, file, check, run)


@command
def put(local: str, remote: str, overwrite: bool = option(False, "Replace an existing file.")) -> None:
    """Copy a local file or folder into HDFS, making parent folders."""
    from kiterank.storage import transfer

    transfer.put(local, remote, overwrite)


@command
def get(remote: str, local: str, overwrite: bool = option(False, "Replace an existing file.")) -> None:
    """Copy a file out of HDFS; a job's folder becomes one file."""
    from kiterank.storage import transfer

    transfer.get(remote, local, overwrite)


@command
def cat(remote: str) -> None:
    """Print a file or a job's folder that is in HDFS."""
    from kiterank.storage import transfer

    transfer.cat(remote)


@command
def diff(
    actual: str,
    reference: str,
    reading: GraphOptions,
    exact: bool = option(False, "Compare bytes."),
    same_format: bool = option(False, "Also fail a result in another format or with other decimals."),
    any_order: bool = option(False, "Do not judge the order of a ranking's lines."),
    tolerance: float | None = option(None, "Also forgive this relative error.", number(0)),
    graph: str | None = option(None, "The input graph, to work out what each side computed."),
    each: bool = option(False, "ACTUAL is a folder of submissions; print a row for each."),
    report: str = option("text", "text, json or csv.", choice("text", "json", "csv")),
    memory: int = option(1024, "The most memory to use, in MB.", whole(128)),
) -> int:
    """Say whether two results are the same, and if not, why.

    Exit status: 0 the same, 1 different, 2 trouble.
    """
    from kiterank.compare import Request, compare_results

    request = Request(exact, same_format, tolerance, graph, reading, each, report, memory, any_order)
    return compare_results(actual, reference, request)


@command
def draw(
    input: str,
    graph: GraphOptions,
    output: str | None = option(None, "The picture's file: .svg, .png or .html."),
    overwrite: bool = option(False, "Replace an existing picture."),
    ranks: str | None = option(None, "A result to take the ranks from. Default: compute them."),
    top: int = option(100, "Show at most this many pages, those of highest rank.", whole(1, 2000)),
) -> None:
    """Draw a graph, its pages sized and coloured by rank."""
    from kiterank.picture import draw_graph

    draw_graph(input, graph, output, overwrite, ranks, top)


@command
def doctor(cluster: ClusterOptions) -> int:
    """Check Java, Hadoop, HDFS and the workers' Python, and say how to fix what fails."""
    from kiterank.jobs.doctor import examine

    return examine(cluster)


@command
def cluster_start(
    workers: int | None = option(None, "Workers of 2 GB each. Default: as before, or one.", whole(1, 8)),
    version: str | None = option(None, "The Hadoop version. Default: as before, or 3.4.2."),
    no_namespace: bool = option(False, "Use no network namespace: HDFS on loopback, and no YARN."),
    open_yarn: bool = option(
        False,
        "Run YARN even without a network namespace. This opens the shuffle port, and three ports for each "
        "running job, to every network that this machine is on, and lets any local user run jobs as you.",
    ),
) -> None:
    """Start HDFS and YARN on this machine, fetching Hadoop the first time."""
    from kitehdfs import cluster

    cluster.start(workers, version, no_namespace, open_yarn)


@command
def cluster_status() -> int:
    """Say what is running, and where the `hadoop` and `hdfs` commands are."""
    from kitehdfs import cluster

    return cluster.status()


@command
def cluster_stop() -> None:
    """Stop the one-machine cluster. Its HDFS keeps its files."""
    from kitehdfs import cluster

    cluster.stop()


@command
def neo4j_start(port: int = option(7687, "The Bolt port, on loopback.", whole(1, 65535))) -> None:
    """Start a local Neo4j with Graph Data Science, fetching both the first time."""
    from kiterank.neo4j import server

    server.start(port)


@command
def neo4j_stop() -> None:
    """Stop the local Neo4j. It keeps its data."""
    from kiterank.neo4j import server

    server.stop()


@command
def neo4j_load(
    input: str,
    graph: GraphOptions,
    ranks: str | None = option(None, "A result whose ranks become each page's `rank`."),
    overwrite: bool = option(False, "Replace the graph that an earlier load made."),
) -> None:
    """Load a graph into Neo4j."""
    from kiterank.neo4j.load import load_graph

    load_graph(input, graph, ranks, overwrite)


@command
def neo4j_pagerank(
    view: ViewOptions,
    output: OutputOptions,
    damping: float = option(0.85, "The share of rank that follows links.", number(0, 0.999999)),
    iterations: int = option(20, "GDS's maxIterations.", whole(1)),
    tolerance: float = option(0.0, "GDS's tolerance. Default: 0.", number(0)),
) -> None:
    """Rank the loaded graph with Graph Data Science."""
    from kiterank.neo4j.rank import rank_pages

    rank_pages(damping, iterations, tolerance, view, output)


namespace = Collection(
    *(pagerank, square, multiply, stream, put, get, cat, diff, draw, doctor),
    Collection("cluster", cluster_start, cluster_status, cluster_stop),
    Collection("neo4j", neo4j_start, neo4j_stop, neo4j_load, neo4j_pagerank),
)
