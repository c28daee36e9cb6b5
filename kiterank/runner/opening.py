"""Setting a run up. However it ends, nothing of it is left but its result, its summary and its --work."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import IO

from kiterank import progress
from kiterank.options import RunOptions
from kiterank.runner.dry_run import DryRun
from kiterank.runner.run import Run, tidily
from kiterank.runner.scratch import scratch_folder
from kiterank.runner.signals import awaited_at_exit
from kiterank.storage import files
from kiterank.storage.endings import refuse_archive
from kitestream.mapreduce import InputError

ENGINES = {"local": "local", "hadoop": "hadoop.engine", "spark": "spark.engine"}  # Modules of engines/.


@contextmanager
def open_run(options: RunOptions, inputs: Sequence[object], stream: IO[bytes]) -> Iterator[Run]:
    """`stream` takes the result unless --output names a place."""
    token, output, summary = secrets.token_hex(6), options.output, options.summary
    if options.work and output and files.lies_in(options.work, output):
        raise InputError("--work cannot be the output or lie inside it, only the other way round", output)
    if summary and (not files.is_local(summary) or output and files.lies_in(summary, output)):
        raise InputError("--summary needs a local file of its own", summary)
    refuse_archive(output)
    remote = not all(files.is_local(path) for path in inputs if isinstance(path, str))
    name = options.engine or ("spark" if options.master else "hadoop" if remote else "local")
    with awaited_at_exit(), ExitStack() as stack:
        result = files.open_output(output, options.overwrite, stream, token)
        record = files.open_output(summary, options.overwrite, stream) if summary else None
        kind = getattr(import_module(f"kiterank.engines.{ENGINES[name]}"), f"{name.title()}Engine")
        engine = kind(options, stack.enter_context(scratch_folder()), token, remote)
        for destination in () if options.dry_run else filter(None, [result, record]):
            stack.enter_context(destination)
        try:
            yield (DryRun if options.dry_run else Run)(engine, result, record, stack)
        finally:
            tidily(engine.close)
            progress.show("")
