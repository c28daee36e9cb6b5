"""Choosing between the `lines` and `blocks` stages, and falling back when workers cannot run blocks."""

from __future__ import annotations

from collections.abc import Callable
from importlib.util import find_spec

from kiterank import progress
from kiterank.runner.run import MissingLibrary, Run
from kiterank.runner.steps import Pipeline
from kitestream.mapreduce.errors import EngineError

# Course work stays below this, and so stays readable.
MOST_FOR_LINES = 300_000
# Past this, falling back unasked would turn seconds into hours.
MOST_FOR_FALLBACK = 10_000_000
REMEDIES = (
    "install NumPy and SciPy on the workers, name a Python like the Master's with --python, "
    "ship one with --python-archive, or give --stages lines"
)


def run_stages(run: Run, records: int, lines: Callable[[], Pipeline], blocks: Callable[[], Pipeline]) -> None:
    """`records` is how many a job of the `lines` stages would shuffle."""
    asked = run.options.stages
    if asked == "lines" or asked == "auto" and records <= MOST_FOR_LINES:
        progress.say("stages: lines" + (f", chosen for about {records} records" if asked == "auto" else ""))
        run.execute(lines())
        return
    progress.say("stages: blocks" + (f", chosen for about {records} records" if asked == "auto" else ""))
    try:
        if not (find_spec("numpy") and find_spec("scipy")):
            raise MissingLibrary("this Python has no NumPy and SciPy")
        run.execute(blocks())
    except MissingLibrary as missing:
        if asked == "blocks" or records > MOST_FOR_FALLBACK:
            raise EngineError(f"{missing}; {REMEDIES}") from None
        progress.say(f"stages: lines instead, since {missing}")
        run.execute(lines())
