"""The optional extras of the package, and what to say when one is not installed."""

from importlib.util import find_spec

from kitestream.mapreduce import InputError

MODULES = {
    "spark": ("pyspark",),
    "neo4j": ("neo4j",),
    "draw": ("matplotlib", "networkx"),
    "formats": ("networkx", "pydot"),
}


def require(extra: str, *modules: str) -> None:
    """Raise an InputError if an extra is not installed. Call this before importing any of its modules.

    If `modules` are given, only those are needed.
    """
    for module in modules or MODULES[extra]:
        spec = find_spec(module)
        # A mere folder of that name on the path, such as ./neo4j, is found too, but has no origin.
        if spec is None or spec.origin is None:
            raise InputError(
                f'{module} is not installed; in your clone of kiterank, run: pip install ".[{extra}]"'
            )
