"""A matrix product in the `lines` grain: one job for the cells, and one to arrange them if need be."""

from __future__ import annotations

from kiterank.jobs.matmul.job import FORWARD, Product
from kiterank.runner.steps import Pipeline, Script, Step

RECORD_BYTES = 24


def pipeline(product: Product) -> Pipeline:
    product.partitions = 0
    size = product.records * RECORD_BYTES
    reducers = product.run.engine.reducers_for(size)
    sparse = product.format == "mtx"
    final = product.format == "cells" and reducers == 1
    reducer = Script("matrix_multiply_reducer.py", sparse=sparse)
    step = Step("Result" if final else "Cells", FORWARD, reducer, reducers=reducers, size=size, final=final)
    notes = yield from product.multiply(step, "matrix_multiply_mapper.py", sparse=sparse)
    product.nonzero = notes["nonzero"]
    if final:
        return
    if product.format == "cells":  # The shuffle's own order is the one wanted.
        mapper = reducer = FORWARD
    else:
        header = {"shape": product.shape, "entries": notes["nonzero"], "real": bool(product.reals)}
        mapper = Script("matrix_view_mapper.py", format=product.format, **(header if sparse else {}))
        reducer = Script("matrix_view_reducer.py", format=product.format)
    size = min(size, product.cells * RECORD_BYTES)
    yield Step("Result", mapper, reducer, folders=("Cells",), size=size, final=True)
