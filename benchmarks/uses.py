#!/usr/bin/env python3
"""Time ordinary uses of the command and the library, each beside what an expert would write instead.

A command is timed whole, start-up included. A call of the library is timed inside one warm process. The two take
turns, and the median counts. A use whose answers disagree ends the run.
"""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
from inputs import ROOT
from measure import Failure, call
from peers.polars_uses import iterate
from report import row
from scipy.io import mmread
from scipy.sparse import coo_array
from uses_inputs import graph, make_inputs, make_ratings, sparse

import kiterank

PEER = ROOT / "benchmarks/peers/polars_uses.py"
PAGE = ROOT / "docs/benchmarks.md"
START, END = "<!-- uses: start -->", "<!-- uses: end -->"
SIZES = (200_000, 5_000_000)
LEAST_SECONDS = 2  # A quick use gets more rounds, until it has run for this long.
RELATIVE_ERROR = 1e-9
COMMANDS = {
    "numbers": "pagerank numbers.tsv --output ours.tsv",
    "weights": "pagerank weights.tsv --output ours.tsv",
    "long-ids": "pagerank long-ids.tsv --output ours.tsv",
    "gzip": "pagerank numbers.tsv.gz --output ours.tsv",
    "addresses": "pagerank addresses.tsv --output ours.tsv",
    "crawl-csv": "pagerank crawl.csv --where Type=Hyperlink --output ours.csv",
    "parquet-names": "pagerank addresses.parquet --output ours.parquet",
    "undirected": "pagerank numbers.tsv --undirected --merge-duplicates --output ours.tsv",
    "converged": "pagerank numbers.tsv --convention probability --tolerance 1e-9 --output ours.tsv",
    "start": "pagerank addresses.tsv --start ranks.tsv --output ours.tsv",
    "pages": "pagerank numbers.tsv --pages pages.tsv --output ours.tsv",
    "square-triples": "square triples.tsv --output ours.tsv",
    "square-mtx": "square sparse.mtx --output ours.mtx",
    "diff": "diff ranks.tsv shuffled.tsv --any-order",
}
# These are not part of the geometric mean.
RATINGS = "ratings.csv --source user --target item --top 10 --output ours.tsv"
RECOMMENDING = {
    "seeds": f"pagerank {RATINGS} --bipartite --personalize-each users.txt",
    "neighbours": f"square {RATINGS} --weight rating --transpose a --normalize cosine --no-diagonal",
}
# The most that our time over the peer's should be, at the larger size. For the other uses that is 1.
TARGETS = {
    "seeds": 0.5,
    "neighbours": 1.25,
    "library-networkx-50": 2,
    "library-networkx-50000": 0.5,
    "library-scipy": 2.5,
    "library-square-dense": 1.5,
    "library-square-sparse": 1.5,
}
TARGET_OF_MEAN = 0.7


class Use(NamedTuple):
    ours: Callable[[], object]
    peer: Callable[[], object]
    agree: Callable[[object, object], bool]  # Is given what the two returned.


def same_ranks(ours: pd.Series, peer: pd.Series) -> bool:
    """Both must have the same pages. Ranks are compared as shares of their total, which a convention may scale."""
    peer = peer.reindex(ours.index) if len(peer) == len(ours) else np.nan
    return bool(np.allclose(ours / ours.sum(), peer / np.sum(peer), RELATIVE_ERROR, 0))


def same_matrix(ours, peer) -> bool:
    return ours.shape == peer.shape and abs(ours - peer).max() <= RELATIVE_ERROR * abs(peer).max()


def read_answer(path: Path) -> pl.DataFrame:
    if path.suffix == ".parquet":
        return pl.read_parquet(path)
    if path.suffix == ".csv":
        return pl.read_csv(path)
    return pl.read_csv(path, separator="\t", has_header=False, quote_char=None, infer_schema_length=None)


def files_agree(*_: object) -> bool:
    (ours,), (peer,) = Path().glob("ours.*"), Path().glob("peer.*")
    if ours.suffix == ".mtx":
        return same_matrix(mmread(ours).tocsr(), mmread(peer).tocsr())
    tables = read_answer(ours), read_answer(peer)
    if tables[0].width == 3:
        return same_matrix(
            *(coo_array((it[:, 2].to_numpy(), it[:, :2].to_numpy().T)).tocsr() for it in tables)
        )
    return same_ranks(*(pd.Series(it[:, 1].to_numpy(), it[:, 0].to_numpy()) for it in tables))


def best_values_agree(*_: object) -> bool:
    """Each group or row must have the same values in the same order. Among ties, each may keep other pages."""
    ours, peer = (read_answer(Path(name)) for name in ("ours.tsv", "peer.tsv"))
    groups = ours[:, 0].cast(pl.String).str.strip_prefix("user:").cast(pl.Int64)
    values = ours[:, 2].to_numpy()[np.argsort(groups.to_numpy(), kind="stable")]
    return len(ours) == len(peer) and np.allclose(values, peer[:, 2], RELATIVE_ERROR, 0)


def command_use(name: str) -> Use:
    """For `diff`, both must exit with 0, which is all that they answer."""
    return Use(
        lambda: call(sys.executable, "-m", "kiterank", *(COMMANDS | RECOMMENDING)[name].split()),
        lambda: call(sys.executable, PEER, name),
        (lambda *_: True) if name == "diff" else best_values_agree if name in RECOMMENDING else files_agree,
    )


def frame_agrees(ours: pd.DataFrame, peer: pd.Series) -> bool:
    return same_ranks(ours.set_index("page")["rank"], peer)


def networkx_use(pages: int, seed: int) -> Use:
    network = nx.gnm_random_graph(pages, 8 * pages, seed, directed=True)
    return Use(
        lambda: kiterank.pagerank(network, convention="probability", tolerance=1e-6).ranks,
        lambda: nx.pagerank(network, tol=1e-6 / pages),
        lambda ours, peer: same_ranks(pd.Series(ours), pd.Series(peer)),
    )


def scipy_use(links: int, seed: int) -> Use:
    sources, targets, pages = graph(links, seed)
    matrix = coo_array((np.ones(len(sources)), (sources, targets)), (pages, pages)).tocsr()

    def peer() -> pd.Series:
        ranks, totals = np.ones(pages), matrix.sum(axis=1)
        for _ in range(10):
            ranks = 0.85 * (matrix.T @ (ranks / np.where(totals, totals, 1))) + 0.15
        return pd.Series(ranks).sort_values(ascending=False)

    return Use(lambda: kiterank.pagerank(matrix).to_pandas(), peer, frame_agrees)


def pandas_use() -> Use:
    frame = pd.read_parquet("addresses.parquet")

    def peer() -> pd.Series:
        ids, names = pd.factorize(pd.concat([frame["Source"], frame["Destination"]]))
        return pd.Series(iterate(*ids.reshape(2, -1), len(names)), names).sort_values(ascending=False)

    return Use(lambda: kiterank.pagerank(frame).to_pandas(), peer, frame_agrees)


def dense_use(seed: int) -> Use:
    matrix = np.random.default_rng(seed).normal(size=(1000, 1000))
    return Use(lambda: kiterank.square(matrix).to_numpy(), lambda: matrix @ matrix, same_matrix)


def sparse_use(links: int, seed: int) -> Use:
    matrix = sparse(links, seed)
    return Use(lambda: kiterank.square(matrix).to_scipy(), lambda: matrix @ matrix, same_matrix)


# What makes each use of the library, from the number of links and the seed. Three have a size of their own.
CALLS = {
    "library-networkx-50": lambda _, seed: networkx_use(50, seed),
    "library-networkx-50000": lambda _, seed: networkx_use(50_000, seed),
    "library-scipy": scipy_use,
    "library-pandas": lambda *_: pandas_use(),
    "library-square-dense": lambda _, seed: dense_use(seed),
    "library-square-sparse": sparse_use,
}
USES = [*COMMANDS, *RECOMMENDING, *CALLS]


def race(name: str, use: Use, rounds: int) -> tuple[float, float]:
    """Return the median seconds of kiterank and of the peer."""
    seconds: tuple[list[float], list[float]] = [], []
    while (turn := len(seconds[0])) < rounds or sum(map(sum, seconds)) < LEAST_SECONDS:
        for old in *Path().glob("ours.*"), *Path().glob("peer.*"):
            old.unlink()
        answers = []
        for action, taken in zip((use.ours, use.peer), seconds):
            started = time.perf_counter()
            answers.append(action())
            taken.append(time.perf_counter() - started)
        if not turn and not use.agree(*answers):
            raise Failure(f"{name}: the answers disagree")
    return median(seconds[0]), median(seconds[1])


def measure_at(links: int, options: argparse.Namespace) -> dict[str, tuple[float, float]]:
    folder = options.inputs / f"uses-{links}-{options.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    if not Path("made").exists():
        make_inputs(links, options.seed)
        Path("made").touch()
    if not Path("users.txt").exists():
        make_ratings(links, options.seed)
    results = {}
    for name in options.uses or USES:
        use = CALLS[name](links, options.seed) if name in CALLS else command_use(name)
        results[name] = ours, peer = race(name, use, options.rounds)
        print(f"{links} links, {name}: {ours:.4f} s against {peer:.4f} s", file=sys.stderr)
    return results


def table(results: dict[int, dict[str, tuple[float, float]]]) -> str:
    """Return a row for each use, with its seconds and its ratio at each size. The last size is judged."""
    headings = [it for links in results for it in (f"{links:,} links: kiterank, s", "peer, s", "ratio")]
    lines = [row("use", *headings, "target", "met"), row("---", *["---:"] * (len(headings) + 1), "---")]

    def add(name: str, cells: list[str], ratio: float, target: float) -> None:
        lines.append(row(name, *cells, f"{target:g}", "yes" if round(ratio, 2) <= target else "**no**"))

    names = list(next(iter(results.values())))
    for name in names:
        pairs = [measured[name] for measured in results.values()]
        cells = [
            cell for ours, peer in pairs for cell in (f"{ours:.3g}", f"{peer:.3g}", f"{ours / peer:.2f}")
        ]
        add(name, cells, pairs[-1][0] / pairs[-1][1], TARGETS.get(name, 1))
    if COMMANDS.keys() <= set(names):
        means = [geometric_mean(it[name][0] / it[name][1] for name in COMMANDS) for it in results.values()]
        cells = [cell for mean in means for cell in ("", "", f"{mean:.2f}")]
        add(f"geometric mean of the {len(COMMANDS)} commands", cells, means[-1], TARGET_OF_MEAN)
    return "\n".join(lines)


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kiterank", "benchmark-inputs")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uses", nargs="*", metavar="USE", help=f"default: all of {', '.join(USES)}")
    parser.add_argument(
        "--inputs", type=lambda text: Path(text).resolve(), default=cache, help="where inputs are kept"
    )
    parser.add_argument("--links", type=int, action="append", help="a size; default: 200,000 and 5 million")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.uses) - set(USES):
        parser.error(f"no use {min(unknown)}")
    try:
        text = table({links: measure_at(links, options) for links in options.links or SIZES})
    except Failure as failure:
        sys.exit(str(failure))
    print(text)
    if not options.uses and not options.links:  # Only a whole run replaces the table in the docs.
        before, _, rest = PAGE.read_text("utf-8").partition(START)
        PAGE.write_text(f"{before}{START}\n\n{text}\n\n{END}{rest.partition(END)[2]}", "utf-8")


if __name__ == "__main__":
    main()
