"""`stream --check`: run a step under the freedoms that Hadoop has, one at a time, and report what changes."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from kiterank.engines.local import LocalEngine, Variation
from kiterank.progress import counted
from kiterank.runner.run import Run
from kiterank.runner.steps import Step
from kitestream.mapreduce.protocol import quoted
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
        replace(run.options, mappers=trial.mappers), run.scratch, run.engine.token, trial.variation
    )
    engine.copies = run.engine.copies
    engine.run(replace(step, reducers=trial.reducers), None, lambda _: None)
    path = f"{run.scratch}/{name}"
    sort = ["sort", "-T", run.scratch, "-o", path, *engine.part_files(step.name)]
    subprocess.run(sort, env={**os.environ, "LC_ALL": "C"}, check=True)
    engine.drop([step.name])
    return path


def differences(plain: str, varied: str) -> list[str]:
    report = []
    for flags, what in ("-23", "lost"), ("-13", "new"):
        command = ["comm", flags, plain, varied]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "LC_ALL": "C"}) as comm:
            lines = 0
            for lines, line in enumerate(comm.stdout or (), 1):
                report += [f"{what}: {quoted(line)}"] * (lines <= SHOWN)
        if comm.returncode:
            raise TaskFailure(comm.returncode, "comm could not compare the outputs")
        report += [f"{what}: {counted(lines - SHOWN, 'more line')}"] * (lines > SHOWN)
    return report


def check_step(run: Run, step: Step) -> int:
    try:
        plain = sorted_output(run, step, Trial("plain"), "plain")
    except TaskFailure as failure:
        raise run.explain(step, failure) from None
    changed = 0
    for trial in trials(step, run.options.reducers == 1):
        try:
            report = differences(plain, sorted_output(run, step, trial, "varied"))
        except TaskFailure as failure:
            report = str(run.explain(step, failure)).splitlines()
        print(f"{'CHANGED' if report else 'same   '}  {trial.name}", flush=True)
        for line in [*report, trial.advice] if report else ():
            print(f"         {line}")
        changed += bool(report)
    print(f"The output changed in {counted(changed, 'trial')}." if changed else "The output never changed.")
    return int(bool(changed))
