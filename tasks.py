"""The invoke tasks. Each names its options and calls one function, which it imports only when run."""

from __future__ import annotations

import os
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
if (HERE / "hdfs").is_dir():  # A checkout runs its own code, whatever is installed.
    sys.path[:0] = [str(HERE), str(HERE / "streaming"), str(HERE / "hdfs")]

from invoke.collection import Collection

from kiterank import progress
from kiterank.cli import reports
from kiterank.cli.command import Command
from kiterank.flags import Kind, number, option, whole
from kiterank.options import (
    ClusterOptions,
    DiffOptions,
    DrawOptions,
    ExplainOptions,
    GradeOptions,
    GraphOptions,
    PageRankOptions,
    ProductOptions,
    SquareOptions,
    StreamOptions,
    ViewOptions,
)


@Command
def pagerank(input: str, options: PageRankOptions) -> str | None:
    """Rank the pages of a graph.

    INPUT is a file, a folder, a quoted glob, hdfs:///path, or - for standard input.
    For example: $ kiterank pagerank links.txt --convention probability --tolerance 1e-9 --top 10
    """
    from kiterank.jobs.pagerank import rank_pages

    return reports.summary(rank_pages(input, options, sys.stdout.buffer), reports.ranking)


@Command
def explain(input: str, page: str, options: ExplainOptions) -> str | None:
    """Show how the last iteration gave one page its rank.

    For example: $ kiterank explain links.txt Paris --iterations 1 --top 5
    """
    from kiterank.jobs.pagerank import explain_rank

    summary = explain_rank(input, os.fsencode(page), options, sys.stdout.buffer)[0]
    return reports.summary(summary, reports.ranking)


@Command
def square(input: str, options: SquareOptions) -> str | None:
    """Multiply a matrix by itself. For a graph, that counts the walks of two steps.

    For example: $ kiterank square matrix.txt --output square.txt
    """
    from kiterank.jobs.matmul import multiply_matrices

    return reports.summary(multiply_matrices([input], options, sys.stdout.buffer)[0], reports.product)


@Command
def multiply(a: str, b: str, options: ProductOptions) -> str | None:
    """Multiply matrix A by matrix B.

    For example: $ kiterank multiply a.mtx b.mtx --output product.mtx
    """
    from kiterank.jobs.matmul import multiply_matrices

    return reports.summary(multiply_matrices([a, b], options, sys.stdout.buffer)[0], reports.product)


@Command
def stream(input: str, options: StreamOptions) -> int | str | None:
    """Run your own mapper and reducer, once or in a loop.

    Local files that a command names are shipped with it.
    After `kiterank stream` you may also paste Hadoop's own flags: -files, -mapper, -input, -output, -D and so on.
    For example: $ kiterank stream links.txt --mapper share.py --reducer add.py --iterations 10 --work work
    """
    from kiterank.jobs.stream import check, run_scripts

    if options.check:
        return reports.trials(check.check_scripts(input, options))
    return reports.summary(run_scripts(input, options, sys.stdout.buffer), reports.stream)


@Command
def put(local: str, remote: str, overwrite: bool = option(False, "Replace an existing file.")) -> None:
    """Copy a local file or folder into HDFS, making parent folders."""
    from kiterank.storage import transfer

    transfer.put(local, remote, overwrite)


@Command
def get(remote: str, local: str, overwrite: bool = option(False, "Replace an existing file.")) -> None:
    """Copy a file out of HDFS; a job's folder becomes one file."""
    from kiterank.storage import transfer

    transfer.get(remote, local, overwrite, sys.stdout.buffer)


@Command
def cat(remote: str) -> None:
    """Print a file or a job's folder that is in HDFS."""
    from kiterank.storage import transfer

    sys.stdout.buffer.writelines(transfer.contents(remote))


@Command
def diff(actual: str, reference: str, options: DiffOptions) -> int:
    """Say whether two results are the same, and if not, why.

    They may be rankings, matrices, or any job's keys and values.
    With --graph, ACTUAL may hold a folder for each iteration, such as Data1: then each is checked.
    The exit status is 0 for the same, 1 for different and 2 for trouble.
    For example: $ kiterank diff mine.txt reference.txt --graph links.txt
    """
    return reports.comparison(actual, reference, options)


@Command
def grade(assignment: str, submissions: str, options: GradeOptions) -> None:
    """Mark a class: run each student's scripts in a sandbox, and write a grade sheet and feedback.

    ASSIGNMENT is a TOML file of tests, such as examples/assignment/assignment.toml.
    SUBMISSIONS is a folder with a folder or an archive for each student, or a download from Canvas or Moodle.
    For example: $ kiterank grade assignment.toml submissions --output marks
    """
    from kiterank.grading.grader import grade_class

    sys.stdout.buffer.write(grade_class(assignment, submissions, options).encode())


@Command
def draw(
    input: str,
    options: DrawOptions,
    output: str | None = option(None, "The picture's file: .svg, .png or .html."),
    overwrite: bool = option(False, "Replace an existing picture."),
    ranks: str | None = option(None, "A result to take the ranks from. Default: compute them."),
    top: int = option(100, "Show at most this many pages, those of highest rank.", whole(1, 2000)),
) -> None:
    """Draw a graph, its pages sized and coloured by rank.

    For example: $ kiterank draw links.txt --top 30 --output links.html
    """
    from kiterank.picture import draw_graph

    draw_graph(input, options, output, overwrite, ranks, top)


@Command
def doctor(options: ClusterOptions) -> int:
    """Check Java, Hadoop, HDFS and the workers' Python, and say how to fix what fails."""
    from kiterank.jobs.doctor import examine

    return reports.checks(examine(options))


@Command
def cluster_start(
    workers: int | None = option(None, "Workers of 2 GB each. Default: as before, or one.", whole(1, 8)),
    version: str | None = option(None, "The Hadoop version. Default: as before, or 3.4.2.", Kind("X.Y.Z")),
    no_namespace: bool = option(False, "Use no network namespace: HDFS on loopback, and no YARN."),
    open_yarn: bool = option(
        False,
        "Run YARN even without a network namespace. This opens the shuffle port, and three ports for each "
        "running job, to every network that this machine is on, and lets any local user run jobs as you.",
    ),
) -> str:
    """Start HDFS and YARN on this machine, fetching Hadoop the first time."""
    from kitehdfs.cluster import control

    return control.start(workers, version, no_namespace, open_yarn, progress.say)


@Command
def cluster_status() -> int:
    """Say what is running, and where the `hadoop` and `hdfs` commands are."""
    from kitehdfs.cluster import control

    return reports.state(*control.status())


@Command
def cluster_web() -> str:
    """Print addresses at which a browser on this machine sees the one-machine cluster's own pages."""
    from kitehdfs.cluster import web

    return web.open_pages()


@Command
def cluster_stop() -> str:
    """Stop the one-machine cluster. Its HDFS keeps its files."""
    from kitehdfs.cluster import control

    return control.stop()


@Command
def neo4j_start(port: int = option(7687, "The Bolt port, on loopback.", whole(1, 65535))) -> str:
    """Start a local Neo4j with Graph Data Science, fetching both the first time."""
    from kiterank.neo4j import server

    return server.start(port)


@Command
def neo4j_stop() -> str:
    """Stop the local Neo4j. It keeps its data."""
    from kiterank.neo4j import server

    return server.stop()


@Command
def neo4j_load(
    input: str,
    options: GraphOptions,
    ranks: str | None = option(None, "A result whose ranks become each page's `rank`."),
    overwrite: bool = option(False, "Replace the graph that an earlier load made."),
) -> str:
    """Load a graph into Neo4j."""
    from kiterank.neo4j.load import load_graph

    return load_graph(input, options, ranks, overwrite)


@Command
def neo4j_pagerank(
    options: ViewOptions,
    damping: float = option(0.85, "The share of rank that follows links.", number(0, 0.999999)),
    iterations: int = option(20, "GDS's maxIterations.", whole(1)),
    tolerance: float = option(0.0, "GDS's tolerance. Default: 0.", number(0)),
) -> None:
    """Rank the loaded graph with Graph Data Science."""
    from kiterank.neo4j.rank import rank_pages

    rank_pages(damping, iterations, tolerance, options, sys.stdout.buffer)


namespace = Collection(
    pagerank,
    explain,
    square,
    multiply,
    diff,
    stream,
    grade,
    draw,
    put,
    get,
    cat,
    doctor,
    Collection("cluster", cluster_start, cluster_status, cluster_web, cluster_stop),
    Collection("neo4j", neo4j_start, neo4j_stop, neo4j_load, neo4j_pagerank),
)
