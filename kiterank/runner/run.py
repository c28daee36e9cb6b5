"""One run: takes a pipeline's steps to an engine, keeps the work folder, and delivers the result."""

from __future__ import annotations

import io
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout

from kiterank import progress
from kiterank.engines.base import Engine
from kiterank.options import RunOptions
from kiterank.runner.scratch import scratch_folder, sweep
from kiterank.runner.signals import uninterrupted
from kiterank.runner.steps import Pipeline, Step, script_memory
from kiterank.runner.work import Work
from kiterank.storage import files
from kiterank.storage.endings import refuse_archive
from kiterank.storage.inputs import Input, place_of
from kiterank.storage.outputs import JobFolder, Output, open_output
from kitestream.formats.source import REPORTED_LINES, too_many
from kitestream.mapreduce.errors import EngineError, InputError, KiterankError
from kitestream.runtime.counters import Counters, TaskFailure

NO_PYTHON = "give its path on the workers with --python, or ship one with --python-archive"


class MissingLibrary(EngineError):
    """The workers cannot load NumPy or SciPy."""


class Unknown(int):
    """A note in a dry run: zero to the pipeline, and its own name in a printed command."""

    label = ""

    def __format__(self, _: str) -> str:
        return self.label


class DryCounters(Counters):
    def __init__(self, step: str) -> None:
        super().__init__()
        self.step = step

    def __getitem__(self, name: str) -> int:
        unknown = Unknown()
        unknown.label = f"<{name}-of-{self.step}>"
        return unknown


class Run:
    def __init__(self, options: RunOptions, engine: Engine, output: Output, stack: ExitStack) -> None:
        self.options = options
        self.dry = options.dry_run
        self.engine = engine
        self.scratch = engine.scratch
        self.output = output
        self.stack = stack
        self.inputs: list[Input] = []
        self.reads: list[str] = []
        self.work: Work | None = None
        self.result: Step | None = None
        self.skipped = 0

    def open_input(self, path: str, encoding: str, whole_rows: bool = False) -> Input:
        source = Input(path, encoding, self.scratch, whole_rows)
        self.protect(map(source.origin, source.files))
        self.inputs.append(source)
        return source

    def protect(self, paths: Iterable[str]) -> None:
        """Keep these files of the user's from being removed or replaced."""
        for path in paths:
            self.reads.append(path)
            if self.options.output and files.lies_in(path, self.options.output):
                raise InputError(
                    f"{path}: is an input, and --output would replace it; write the result elsewhere"
                )

    def input_in(self, folder: str) -> str | None:
        return next((path for path in self.reads if files.lies_in(path, folder)), None)

    def check_replaceable(self, folder: str) -> None:
        if path := self.input_in(folder):
            raise InputError(f"{path}: is an input, and this run would replace {folder}; use another --work")

    def execute(self, pipeline: Pipeline) -> None:
        """Run every step, and deliver the last final one's output once the pipeline has accepted its counters."""
        sweep([*self.reads, *filter(None, [self.options.work, self.options.output])])
        if self.options.work and not self.dry and not self.work:
            self.work = Work(
                self.options.work,
                self.options.overwrite,
                self.engine.token,
                self.end_run,
                self.check_replaceable,
            )
            self.stack.callback(tidily, self.work.close)
            self.work.open()
        if self.dry:
            print("set -e -o pipefail")
        step = next(pipeline)
        while True:
            counters = self.perform(step)
            try:
                step = pipeline.send(counters)
            except StopIteration:
                break
        if self.dry:
            return
        assert self.result
        if isinstance(self.output, JobFolder):
            self.output.publish(self.result.reducers if self.result.reducer else 0)
        else:
            progress.show("")
            self.output.write(self.engine.read(self.result.name))

    def perform(self, step: Step) -> Counters:
        folder = (
            self.output.folder
            if step.final
            else self.options.work and files.join(self.options.work, step.name)
        )
        if folder and not step.final:
            self.check_replaceable(folder)
        if self.dry:
            reducers = progress.counted(step.reducers if step.reducer else 0, "reducer")
            memory = self.options.memory
            print(f"# {step.name}: {reducers}, tasks of {memory} MB ({script_memory(memory)} for the script)")
            print(*self.engine.commands(step, folder), sep="\n")
            return DryCounters(step.name)
        self.output.await_folder()
        if folder and not step.final and self.options.output and files.lies_in(self.options.output, folder):
            raise InputError(
                f"{self.options.output}: the step {step.name} needs that name; choose another --output"
            )
        if self.work and not step.final and (counters := self.work.resume(step)):
            self.engine.adopt(step.name, self.work.folder(step.name))
            progress.report(f"{step.name}: kept from an earlier run")
            return counters
        if step.final:
            if self.work:
                self.work.flush()
            if self.result and self.output.folder:  # The pipeline thought again.
                files.remove(self.output.folder)
            self.result = step
        started = time.monotonic()
        progress.show(f"{step.name}: starting")
        try:
            counters = self.engine.run(step, folder, lambda text: progress.show(f"{step.name}: {text}"))
        except TaskFailure as failure:
            raise self.explain(step, failure) from None
        except EngineError as failure:
            raise EngineError(f"step {step.name}: {failure}") from None
        except InputError as error:
            raise InputError(self.locate(str(error))) from None
        if self.work and not step.final:
            self.work.finish(step, counters)
        self.engine.drop(step.last_use)
        progress.report(f"{step.name}: done in {time.monotonic() - started:.1f} s")
        return counters

    def end_run(self, token: str) -> None:
        """Stop the Hadoop jobs that a killed run left behind, and delete its scratch data."""
        from kitehdfs import dfs
        from kiterank.engines.hadoop.client import kill_applications
        from kiterank.engines.hadoop.engine import scratch_of

        kill_applications(token)
        if any(token in path for path in self.reads):  # Its folders are named after it.
            return
        dfs.remove(scratch_of(token))
        if isinstance(self.output, JobFolder):
            self.output.sweep(token)

    def locate(self, message: str) -> str:
        for source in self.inputs:
            if (located := source.locate(message, self.engine.copies)) != message:
                return located
        return message

    def explain(self, step: Step, failure: TaskFailure) -> KiterankError:
        last = failure.said.rpartition("\n")[2]
        if failure.is_bad_input and not step.foreign:
            return InputError(self.locate(last))
        if failure.lacks_library and step.libraries:
            return MissingLibrary(f"the workers cannot load {' and '.join(step.libraries)} ({last})")
        if failure.cannot_run:
            cause = last.partition(": line ")[2].partition(": ")[2] or last  # Without bash's own preamble.
            return EngineError(f"step {step.name}: a worker has no Python ({cause}); {NO_PYTHON}")
        if "SyntaxError" in last and "streaming/" in failure.said:
            return EngineError(f"step {step.name}: a worker's Python is older than 3.9; {NO_PYTHON}")
        if "No space left on device" in failure.said:
            return EngineError(
                f"step {step.name}: a disk is full; free some space, or point TMPDIR or --work at another"
            )
        failure.said = "\n".join([*failure.said.split("\n")[:-1], self.locate(last)])
        # Status 3 is a script's way of saying that its last line tells the cause.
        told = failure.exit_status == EngineError.status
        return EngineError(
            f"step {step.name} failed:\n{failure.said}" if told else f"step {step.name}: {failure}"
        )

    def count_bad_lines(self, counters: Counters, allowed: int) -> None:
        """Report what a step skipped. Each task knows only its own bad lines, so the limit is held here too."""
        self.skipped += counters["bad_lines"]
        examples = [
            self.locate(text) for text in sorted(counters.told("skipped"), key=place_of)[:REPORTED_LINES]
        ]
        if self.skipped > allowed:
            raise InputError(too_many(examples[0], allowed))
        for example in examples:
            progress.say(f"skipped {example}")
        if counters["bad_lines"]:
            progress.say(f"skipped {progress.counted(counters['bad_lines'], 'bad line')}")


def tidily(action: Callable[[], None]) -> None:
    """Clean up without Ctrl-C cutting it short, or its own failure hiding the one that came first."""
    with uninterrupted():
        try:
            action()
        except (KiterankError, OSError) as error:
            progress.say(f"could not tidy up: {error}")


def make_engine(options: RunOptions, paths: list[str], scratch: str, token: str) -> Engine:
    name = options.engine or (
        "spark" if options.master else "hadoop" if any(map(files.is_remote, paths)) else "local"
    )
    if name == "hadoop":
        from kiterank.engines.hadoop.engine import HadoopEngine

        return HadoopEngine(options, scratch, token)
    if name == "spark":
        from kiterank.engines.spark.engine import SparkEngine

        return SparkEngine(options, scratch, token, paths)
    from kiterank.engines.local import LocalEngine

    return LocalEngine(options, scratch, token)


@contextmanager
def open_run(options: RunOptions, paths: list[str]) -> Iterator[Run]:
    """A run for these inputs. However it ends, nothing of it is left but its result and its --work."""
    token = secrets.token_hex(6)
    if options.work and options.output and files.lies_in(options.work, options.output):
        raise InputError(
            f"{options.output}: --work cannot be the output or lie inside it, only the other way round"
        )
    refuse_archive(options.output)
    with ExitStack() as stack:
        if options.dry_run:
            # Held back until our scratch folder is gone, since a shell that runs the commands makes it anew.
            commands = io.StringIO()
            stack.callback(lambda: print(commands.getvalue(), end=""))
            stack.enter_context(redirect_stdout(commands))
        destination = open_output(options, token)
        engine = make_engine(options, paths, stack.enter_context(scratch_folder()), token)
        if not options.dry_run:
            stack.enter_context(destination)
        run = Run(options, engine, destination, stack)
        try:
            run.protect(filter(None, [options.python_archive, options.streaming_jar]))
            yield run
        finally:
            tidily(engine.close)
            progress.show("")
