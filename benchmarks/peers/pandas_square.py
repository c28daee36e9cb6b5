"""The walks of two steps between named pages, in pandas and SciPy. Arguments: links INPUT OUTPUT."""

import csv
import sys

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

_, source, target = sys.argv[1:]
text = {"sep": "\t", "header": None, "quoting": csv.QUOTE_NONE}
lists = pd.read_csv(source, names=["page", "link"], dtype=str, na_filter=False, **text)
links = lists.assign(link=lists["link"].str.split(",")).explode("link")
ids, names = pd.factorize(pd.concat([links["page"], links["link"]]))
matrix = csr_array((np.ones(len(links), np.int64), tuple(ids.reshape(2, -1))), (len(names), len(names)))
walks = (matrix @ matrix).tocoo()
pd.DataFrame({0: names[walks.row], 1: names[walks.col], 2: walks.data}).to_csv(target, index=False, **text)
