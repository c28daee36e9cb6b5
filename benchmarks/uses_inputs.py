"""The inputs of uses.py."""

from __future__ import annotations

import gzip
import shutil
from pathlib import Path

import numpy as np
import polars as pl
from scipy.io import mmwrite
from scipy.sparse import coo_array, csr_array


def graph(links: int, seed: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the sources, the targets and the number of pages of a graph with heavy-tailed degrees."""
    random, pages = np.random.default_rng(seed), links // 10
    order = random.permutation(pages)
    sources, targets = (order[(pages * random.random(links) ** skew).astype(np.int64)] for skew in (1.5, 3))
    # Every page gets a link, so that a peer that takes all numbers up to the largest has the same pages.
    unnamed = np.setdiff1d(order, np.concatenate([sources, targets]))
    return np.append(sources, unnamed), np.append(targets, unnamed), pages


def sparse(links: int, seed: int) -> csr_array:
    random, entries, size = np.random.default_rng(seed), links // 5, links // 25
    return coo_array(
        (random.normal(size=entries).round(3) + 5, random.integers(size, size=(2, entries))), (size, size)
    ).tocsr()


def addresses(pages: int) -> pl.Series:
    return pl.Series(
        [f"https://www.site{n % 977}.example/articles/{n % 31}/page-{n:x}.html" for n in range(pages)]
    )


def make_inputs(links: int, seed: int) -> None:
    """Write the commands' inputs into the current folder."""
    random, (sources, targets, pages) = np.random.default_rng(seed), graph(links, seed)
    bare = {"separator": "\t", "include_header": False}
    numbers, names = pl.DataFrame({"source": sources, "target": targets}), addresses(pages)
    numbers.write_csv("numbers.tsv", **bare)
    with open("numbers.tsv", "rb") as plain, gzip.open("numbers.tsv.gz", "wb", 4) as packed:
        shutil.copyfileobj(plain, packed)
    numbers.with_columns(weight=random.random(len(sources)).round(4) + 0.5).write_csv(
        "weights.tsv", separator="\t", float_precision=4
    )
    long_ids = random.integers(10**17, 9 * 10**18, pages)
    pl.DataFrame({"a": long_ids[sources], "b": long_ids[targets]}).write_csv("long-ids.tsv", **bare)
    named = pl.DataFrame({"Source": names.gather(sources), "Destination": names.gather(targets)})
    named.write_csv("addresses.tsv", **bare)
    named.write_parquet("addresses.parquet")
    kinds = pl.Series(["Hyperlink", "Hyperlink", "Hyperlink", "Image"]).gather(
        random.integers(4, size=links // 5)
    )
    named.head(links // 5).select(
        pl.lit(kinds).alias("Type"), pl.all(), Anchor=pl.lit("see, also")
    ).write_csv("crawl.csv", quote_style="always")
    pl.DataFrame({"id": np.arange(pages), "name": names}).write_csv("pages.tsv", **bare)
    ranks = pl.DataFrame({"page": names, "rank": random.lognormal(0, 1, pages)}).sort("rank", descending=True)
    ranks.write_csv("ranks.tsv", **bare)
    ranks.sample(fraction=1, shuffle=True, seed=seed).write_csv("shuffled.tsv", **bare)
    matrix = sparse(links, seed).tocoo()
    pl.DataFrame({"row": matrix.row, "column": matrix.col, "value": matrix.data}).write_csv(
        "triples.tsv", separator="\t", float_precision=3
    )
    mmwrite("sparse.mtx", matrix, precision=4)


def make_ratings(links: int, seed: int) -> None:
    """Write ratings from 1 to 5 with heavy-tailed users and items, and a list of 500 of the users."""
    random = np.random.default_rng(seed)
    sides = (links // 250, 1.5), (links // 500, 2.5)
    users, items = ((size * random.random(links // 5) ** skew).astype(np.int64) for size, skew in sides)
    ratings = pl.DataFrame({"user": users, "item": items, "rating": random.integers(1, 6, len(users))})
    ratings.unique(["user", "item"], maintain_order=True).write_csv("ratings.csv")
    Path("users.txt").write_text("".join(f"user:{user}\n" for user in np.unique(users)[:500]))
