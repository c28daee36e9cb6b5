"""`stream --check`: run a step under the freedoms that Hadoop has, one at a time, and report what changes."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import islice
from typing import NamedTuple

from kiterank.engines.local import LocalEngine, Variation
from kiterank.jobs.stream import open_step
from kiterank.options import StreamOptions
from kiterank.progress import counted
from kiterank.runner.failures import explain
from kiterank.runner.run import Run
from kiterank.runner.steps import Step
from kitestream.mapreduce import InputError, quoted
from kitestream.runtime.counters import TaskFailure

SHOWN = 3
# What `cat | mapper | sort | reducer` does.
PLAIN = Variation("ascending", combiner_runs=0)
SPLITS = "The mapper must not depend on earlier lines, on line numbers or on seeing the whole file."
ORDER = "Hadoop sorts keys only; the reducer must take a key's values in any order."
REDUCERS = (
    "Does the reducer print its last key? Each sees only some keys; if it needs all, give --reducers 1."
)
COMBINER = "Hadoop runs a combiner any number of times; its output must be input for itself and the reducer."


class Trial(NamedTuple):
    name: str
    advice: str = ""
    variation: Variation = PLAIN
    mappers: int = 1
    reducers: int = 1


def trials(step: Step, one_reducer: bool) -> Iterator[Trial]:
    yield Trial(
        "the same run again", "The scripts must give the same output each time; Hadoop repeats tasks."
    )
    for mappers in (2, 7):
        yield Trial(f"{mappers} splits", SPLITS, mappers=mappers)
    if step.reducer:
        yield Trial("values in reverse order", ORDER, PLAIN._replace(value_order="descending"))
        yield Trial("values in random order", ORDER, PLAIN._replace(value_order="shuffled"))
    if step.reducer and not one_reducer:
        yield Trial("3 reducers", REDUCERS, reducers=3)
    if step.combiner:
        yield Trial("the combiner once, on 3 splits", COMBINER, PLAIN._replace(combiner_runs=1), mappers=3)
        yield Trial("the combiner twice", COMBINER, PLAIN._replace(combiner_runs=2))


def sorted_output(run: Run, step: Step, trial: Trial, name: str) -> str:
    """A file of the trial's output lines, sorted, since reducers share them out."""
    engine = LocalEngine(
        replace(run.options, mappers=trial.mappers), run.engine.scratch, run.engine.token, False
    )
    engine.copies, engine.variation = run.engine.copies, trial.variation
    engine.run(replace(step, reducers=trial.reducers), None, lambda *_: None)
    path = f"{engine.scratch}/{name}"
    sort = ["sort", "-T", engine.scratch, "-o", path, *engine.parts[step.name]]
    subprocess.run(sort, env={**os.environ, "LC_ALL": "C"}, check=True)
    engine.drop([step.name])
    return path


def differences(plain: str, varied: str) -> list[str]:
    report = []
    for flags, what in ("-23", "lost"), ("-13", "new"):
        command = ["comm", flags, plain, varied]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "LC_ALL": "C"}) as comm:
            lines = iter(comm.stdout or ())
            report += [f"{what}: {quoted(line)}" for line in islice(lines, SHOWN)]
            if more := sum(1 for _ in lines):
                report.append(f"{what}: {counted(more, 'more line')}")
        if comm.returncode:
            raise TaskFailure(comm.returncode, "comm could not compare the outputs")
    return report


def check_scripts(path: str, options: StreamOptions) -> Iterator[tuple[Trial, list[str]]]:
    """Each trial, with what changed in it."""
    if options.output or options.summary or options.dry_run or options.engine not in (None, "local"):
        raise InputError(
            "--check prints a local report; leave out --output, --summary, --engine and --dry-run"
        )
    with open_step(path, options, BytesIO()) as (run, step):
        try:
            plain = sorted_output(run, step, Trial("plain"), "plain")
        except TaskFailure as failure:
            raise explain(step, failure, run.reads) from None
        for trial in trials(step, options.reducers == 1):
            try:
                yield trial, differences(plain, sorted_output(run, step, trial, "varied"))
            except TaskFailure as failure:
                yield trial, str(explain(step, failure, run.reads)).splitlines()
