"""What a user who knows Polars and SciPy would write for each command of uses.py. The argument names the use."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import numpy as np
import polars as pl

BARE = {"separator": "\t", "has_header": False, "quote_char": None}


def iterate(sources, targets, pages, weights=None, ranks=None, tolerance=0.0):
    """Ten classic iterations; or with a tolerance, dead ends spread until the ranks converge."""
    from scipy.sparse import coo_array

    totals = np.bincount(sources, weights, pages)
    matrix = coo_array(
        ((1 if weights is None else weights) / totals[sources], (targets, sources)), (pages, pages)
    )
    ranks, dead = np.ones(pages) if ranks is None else ranks, np.flatnonzero(totals == 0)
    for _ in range(1000 if tolerance else 10):
        before, ranks = (
            ranks,
            0.85 * (matrix @ ranks + (ranks[dead].sum() / pages if tolerance else 0)) + 0.15,
        )
        if tolerance and np.abs(ranks - before).sum() < tolerance * pages:
            break
    return ranks


def numbered(links):
    """Both ends as ids, and the name of each id."""
    ends = pl.concat([links[:, 0].alias("page"), links[:, 1].alias("page")])
    if ends.dtype == pl.String:
        ends = ends.cast(pl.Categorical)
        names = ends.unique()
        return *ends.to_physical().to_numpy().reshape(2, -1), names.gather(
            names.to_physical().arg_sort()
        ).cast(pl.String)
    if ends.max() < len(ends):
        return *ends.to_numpy().reshape(2, -1), pl.Series("page", np.arange(ends.max() + 1))
    names = ends.unique()
    return *ends.replace_strict(
        names, pl.int_range(len(names), dtype=pl.Int32, eager=True)
    ).to_numpy().reshape(2, -1), names


def rank(use):
    if use == "crawl-csv":
        links = (
            pl.scan_csv("crawl.csv")
            .filter(pl.col("Type") == "Hyperlink")
            .select("Source", "Destination")
            .collect()
        )
    elif use == "parquet-names":
        links = pl.read_parquet("addresses.parquet")
    elif use == "weights":
        links = pl.read_csv("weights.tsv", separator="\t")
    else:
        files = {
            "long-ids": "long-ids.tsv",
            "gzip": "numbers.tsv.gz",
            "addresses": "addresses.tsv",
            "start": "addresses.tsv",
        }
        links = pl.read_csv(files.get(use, "numbers.tsv"), **BARE)
    if use == "undirected":
        links = pl.concat(
            [
                links,
                pl.DataFrame([links[:, 1], links[:, 0]]).rename(
                    dict(zip(links.columns[::-1], links.columns))
                ),
            ]
        ).unique()
    sources, targets, names = numbered(links)
    start = None
    if use == "start":
        earlier = pl.read_csv("ranks.tsv", **BARE)
        start = names.replace_strict(earlier[:, 0], earlier[:, 1], default=1.0).to_numpy()
    weights = links["weight"].to_numpy() if use == "weights" else None
    ranks = iterate(sources, targets, len(names), weights, start, 1e-9 if use == "converged" else 0)
    if use == "pages":
        listed = pl.read_csv("pages.tsv", **BARE)
        names = names.replace_strict(listed[:, 0], listed[:, 1])
    result = pl.DataFrame({"page": names, "rank": ranks}).sort("rank", descending=True)
    if use == "parquet-names":
        result.write_parquet("peer.parquet")
    else:
        result.write_csv("peer.tsv", separator="\t", include_header=False)


def square_triples():
    from scipy.sparse import csr_array

    table = pl.read_csv("triples.tsv", separator="\t")
    size = max(table["row"].max(), table["column"].max()) + 1
    matrix = csr_array(
        (table["value"].to_numpy(), (table["row"].to_numpy(), table["column"].to_numpy())), (size, size)
    )
    product = (matrix @ matrix).sorted_indices().tocoo()
    pl.DataFrame([product.row, product.col, product.data]).write_csv(
        "peer.tsv", separator="\t", include_header=False
    )


def square_mtx():
    from scipy.io import mmread, mmwrite

    matrix = mmread("sparse.mtx").tocsr()
    mmwrite("peer.mtx", (matrix @ matrix).sorted_indices())


def diff():
    one, other = (
        pl.read_csv(name, new_columns=["page", "rank"], **BARE) for name in ("ranks.tsv", "shuffled.tsv")
    )
    both = one.join(other, on="page", how="full", validate="1:1")
    sys.exit(not ((both["rank"] - both["rank_right"]).abs() <= 1e-12 * both["rank"]).all(ignore_nulls=False))


def ratings():
    from scipy.sparse import csr_matrix

    table = pl.read_csv("ratings.csv")
    return csr_matrix(
        (table["rating"].to_numpy().astype(float), (table["user"].to_numpy(), table["item"].to_numpy()))
    )


def seeds():
    from scipy.sparse import bmat, diags

    rated = ratings().sign()
    links = bmat([[None, rated], [rated.T, None]], "csr")
    matrix = (links.T @ diags(1 / np.maximum(links.sum(axis=1).A1, 1))).tocsr()
    users = np.array([int(line.split(":")[1]) for line in Path("users.txt").read_text().split()])
    ranks = jumps = np.zeros((matrix.shape[0], len(users)))
    jumps[users, np.arange(len(users))] = 1
    for _ in range(10):
        ranks = 0.85 * (matrix @ ranks) + 0.15 * jumps
    best = np.argpartition(ranks, -10, axis=0)[-10:]
    result = pl.DataFrame(
        {
            "group": np.tile(users, 10),
            "page": best.ravel(),
            "rank": np.take_along_axis(ranks, best, 0).ravel(),
        }
    )
    result.sort("group", "rank", descending=[False, True]).write_csv(
        "peer.tsv", separator="\t", include_header=False
    )


def neighbours():
    from scipy.sparse import diags
    from sparse_dot_topn import sp_matmul_topn

    rated = ratings()
    rated = (rated @ diags(1 / np.sqrt(np.maximum(rated.multiply(rated).sum(axis=0).A1, 1)))).tocsr()
    best = sp_matmul_topn(rated.T.tocsr(), rated, top_n=11, sort=True, n_threads=os.cpu_count()).tocoo()
    result = pl.DataFrame({"row": best.row, "column": best.col, "value": best.data})
    result.filter(pl.col("row") != pl.col("column")).write_csv(
        "peer.tsv", separator="\t", include_header=False
    )


if __name__ == "__main__":
    others = {
        "square-triples": square_triples,
        "square-mtx": square_mtx,
        "diff": diff,
        "seeds": seeds,
        "neighbours": neighbours,
    }
    others.get(sys.argv[1], lambda: rank(sys.argv[1]))()
