"""Choosing between the `lines` and `blocks` stages, and taking the other kind where the first cannot run."""

from importlib.util import find_spec

from kiterank import progress
from kiterank.runner.failures import MissingLibrary
from kiterank.runner.run import Run
from kiterank.runner.steps import Pipeline
from kitestream.mapreduce import EngineError
from kitestream.mapreduce.errors import RecordTooLong

# Course work stays below this, and so stays readable.
MOST_FOR_LINES = 300_000
# Past this, falling back unasked would turn seconds into hours.
MOST_FOR_FALLBACK = 10_000_000
REMEDIES = (
    "install them on the workers, name a Python like the Master's with --python, "
    "ship one with --python-archive, or give --stages lines"
)


def run_stages(run: Run, records: int, lines: Pipeline, blocks: Pipeline) -> str:
    """Execute one of the two, and say which. `records` is how many a job of the `lines` stages would shuffle."""
    asked = run.options.stages
    chosen = asked if asked != "auto" else "lines" if records <= MOST_FOR_LINES else "blocks"
    progress.say(f"stages: {chosen}" + (f", chosen for about {records} records" if asked == "auto" else ""))
    if chosen == "lines":
        try:
            run.execute(lines)
            return "lines"
        except RecordTooLong:
            if asked == "lines":
                raise
            progress.say("stages: blocks instead, since a page has too many links for lines")
    try:
        if not (find_spec("numpy") and find_spec("scipy")):
            raise MissingLibrary("this Python has no NumPy and SciPy")
        run.execute(blocks)
        return "blocks"
    except MissingLibrary as missing:
        if chosen != "blocks" or asked == "blocks" or records > MOST_FOR_FALLBACK:
            raise EngineError(f"{missing}; {REMEDIES}") from None
        progress.say(f"stages: lines instead, since {missing}")
        run.execute(lines)
        return "lines"
