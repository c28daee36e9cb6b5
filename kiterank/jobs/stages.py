"""Choosing between the `lines` and `blocks` stages, and taking the other kind where the first cannot run."""

from importlib.util import find_spec

from kiterank import progress
from kiterank.jobs.estimates import Effort
from kiterank.runner.failures import MissingLibrary
from kiterank.runner.run import Run
from kiterank.runner.steps import Pipeline
from kitestream.mapreduce import EngineError
from kitestream.mapreduce.errors import RecordTooLong

# An input of course work is smaller than this. It may get the `lines` stages, whose files a person can read.
MOST_RECORDS_TO_READ, MOST_BYTES_TO_READ = 300_000, 16 << 20
# Past this, falling back unasked would turn seconds into hours.
MOST_FOR_FALLBACK = 10_000_000
REMEDIES = "install them on the workers, name a Python like the Master's with --python, ship one with --python-archive"


def choose(run: Run, effort: Effort) -> tuple[str, str]:
    """Return "lines" or "blocks", and the reason for the choice."""
    options, speed = run.options, run.resources.speed
    is_small = effort.records <= MOST_RECORDS_TO_READ and effort.size <= MOST_BYTES_TO_READ
    if is_small and (options.work or options.dry_run):
        return "lines", f"so that the {'commands' if options.dry_run else 'folders'} can be read"
    if is_small and effort.seconds_in_lines(speed) < effort.seconds_in_blocks(speed):
        return "lines", "as the faster"
    return "blocks", f"as faster than {progress.counted(effort.lines_jobs, 'job')} of lines"


def run_blocks(run: Run, blocks: Pipeline, option: str) -> str:
    """Execute a pipeline for an option that the `lines` stages do not have, and return "blocks"."""
    try:
        run.execute(blocks)
    except MissingLibrary as missing:
        raise EngineError(f"{missing}; {option} needs NumPy and SciPy: {REMEDIES}") from None
    return "blocks"


def run_stages(run: Run, effort: Effort, lines: Pipeline, blocks: Pipeline) -> str:
    """Execute one of the two pipelines, and return "lines" or "blocks" to say which."""
    asked = run.options.stages
    chosen, reason = choose(run, effort) if asked == "auto" else (asked, "")
    explanation = f", chosen for about {effort.records} records, {reason}" if reason else ""
    run.say_if_verbose(f"stages: {chosen}{explanation}")
    if chosen == "lines":
        try:
            run.execute(lines)
            return "lines"
        except RecordTooLong:
            if asked == "lines":
                raise
            progress.say("starting again with --stages blocks, since a page has too many links for lines")
    try:
        if not (find_spec("numpy") and find_spec("scipy")):
            raise MissingLibrary("this Python has no NumPy and SciPy")
        run.execute(blocks)
        return "blocks"
    except MissingLibrary as missing:
        lines_have_failed = chosen == "lines"
        if lines_have_failed or asked == "blocks" or effort.records > MOST_FOR_FALLBACK:
            raise EngineError(f"{missing}; {REMEDIES}, or give --stages lines") from None
        progress.say(f"going on with the slower --stages lines, since {missing}")
        run.execute(lines)
        return "lines"
