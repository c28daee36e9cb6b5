"""Ten iterations of classic PageRank, all in memory and unchecked. Arguments: links|edges INPUT OUTPUT."""

import sys

import numpy as np
import polars as pl
from scipy.sparse import coo_array

kind, source, target = sys.argv[1:]
column = pl.String if kind == "links" else pl.Int32
table = pl.read_csv(
    source, separator="\t", has_header=False, quote_char=None, schema={"a": column, "b": column}
)
if kind == "links":
    links = table["b"].str.split(",")
    pages = pl.concat([table["a"], links.explode()]).cast(pl.Categorical)
    codes = pages.to_physical().to_numpy()
    starts, ends = np.repeat(codes[: len(table)], links.list.len().to_numpy()), codes[len(table) :]
    names = pages.unique()
    numbers = names.to_physical().to_numpy()
else:
    starts, ends = table["a"].to_numpy(), table["b"].to_numpy()
    names = numbers = np.arange(max(starts.max(), ends.max()) + 1)
size = int(numbers.max()) + 1
matrix = coo_array((1 / np.bincount(starts, minlength=size)[starts], (ends, starts)), (size, size))
ranks = np.ones(size)
for _ in range(10):
    ranks = 0.85 * (matrix @ ranks) + 0.15
result = pl.DataFrame({"page": names, "rank": ranks[numbers]}).sort("rank", descending=True)
result.write_csv(target, separator="\t", include_header=False, quote_style="never")
