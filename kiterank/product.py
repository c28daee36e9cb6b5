"""The `square` and `multiply` tasks."""

from __future__ import annotations

from kiterank import product_blocks, product_lines, progress
from kiterank.grain import run_in_grain
from kiterank.options import ProductOptions, RunOptions
from kiterank.product_task import Product
from kiterank.run import open_run
from records.errors import BadInput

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
        run_in_grain(
            run, records, lambda: product_lines.pipeline(product), lambda: product_blocks.pipeline(product)
        )
        if not run.dry:
            progress.say(product.summary())
