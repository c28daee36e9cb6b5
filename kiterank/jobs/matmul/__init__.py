"""The `square` and `multiply` tasks."""

from __future__ import annotations

from kiterank import progress
from kiterank.jobs.matmul import blocks, lines
from kiterank.jobs.matmul.job import Product
from kiterank.jobs.stages import run_in_grain
from kiterank.options import ProductOptions, RunOptions
from kiterank.runner.run import open_run
from kitestream.mapreduce.errors import BadInput

MOST_RECORDS = 50_000_000


def multiply_matrices(paths: list[str], product_options: ProductOptions, options: RunOptions) -> None:
    """The product of two matrices, or the square of one."""
    with open_run(options, paths) as run:
        product = Product(run, paths, product_options)
        if options.stages == "lines" and product.records > MOST_RECORDS:
            raise BadInput(
                f"--stages lines would shuffle about {product.records} records, "
                f"and its limit is {MOST_RECORDS // 10**6} million; give --stages blocks"
            )
        for factor in product.factors:
            progress.say(f"reading {factor.input.name} as {factor.description}")
        # A dense file of zeros shuffles little, and is still slow to read line by line.
        records = max(product.records, product.left.values + product.right.values)
        run_in_grain(run, records, lambda: lines.pipeline(product), lambda: blocks.pipeline(product))
        if not run.dry:
            progress.say(product.summary())
