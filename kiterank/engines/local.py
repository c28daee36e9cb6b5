"""The local engine: `mapper | partition`, then `sort | reducer`, on every core.

It promises what Hadoop promises and no more. `Variation` lets tests and `stream --check` use that freedom.
"""

from __future__ import annotations

import os
import random
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kiterank.engines.base import Engine, Progress
from kiterank.engines.splitting import CORES, reducers_here, splits_for
from kiterank.options import RunOptions
from kiterank.runner.steps import STREAMING, Script, Step, jvm_heap, script_memory
from kiterank.storage import files
from kitestream.runtime.counters import Counters
from kitestream.runtime.pipes import Pipes, Stdin, sort_command, task_environment
from kitestream.runtime.splits import Split, compression

VALUE_ORDERS = {"arrival": ["-s"], "ascending": [], "descending": ["-k2r"], "shuffled": ["-k2R"]}


class Variation(NamedTuple):
    value_order: str = "arrival"
    combiner_runs: int = 1
    seed: int = 0


@dataclass
class Task:
    commands: list[list[str]]
    stdout: str
    env: dict[str, str] = field(default_factory=dict)
    split: Split | None = None
    inputs: list[str] = field(default_factory=list)  # A reducer's; deleted once it has run.


class LocalEngine(Engine):
    def __init__(
        self, options: RunOptions, scratch: str, token: str, variation: Variation | None = None
    ) -> None:
        super().__init__(options, scratch, token)
        self.variation = variation or Variation()
        self.pipes = Pipes()
        self.folders: dict[str, str] = {}
        self.parts: dict[str, int] = {}  # Known without looking, for a dry run.
        self.shuffle = f"{scratch}/shuffle"

    def reducers_for(self, size: int) -> int:
        return self.options.reducers or reducers_here(size)

    def run(self, step: Step, folder: str | None, progress: Progress) -> Counters:
        home = self.place(step, folder)
        os.makedirs(f"{home}/_temporary")
        os.mkdir(self.shuffle)
        for name, path in step.ship.items():
            # Through a link, Python would find modules beside the original that no worker has.
            shutil.copy(path, f"{self.shuffle}/{name}")
        if self.variation.value_order == "shuffled":
            Path(self.shuffle, "_seed").write_bytes(random.Random(self.variation.seed).randbytes(64))
        paths = [self.fetch(file.path) for file in step.files]
        paths += [part for name in step.folders for part in self.part_files(name)]
        maps, reduces = self.plan(
            step, [(path, os.path.getsize(path)) for path in paths], f"{home}/_temporary"
        )
        counters = Counters()
        for role, tasks in ("map", maps), ("reduce", reduces):
            with ThreadPoolExecutor(CORES) as pool:
                futures = [pool.submit(self.run_task, task) for task in tasks]
                try:
                    for done, future in enumerate(as_completed(futures), 1):
                        counters.add(future.result())
                        progress(f"{role} {done}/{len(tasks)}")
                except BaseException:
                    self.pipes.stop()
                    pool.shutdown(cancel_futures=True)
                    self.pipes = Pipes()
                    files.remove(self.shuffle, home)
                    raise
        files.remove(self.shuffle)
        for part in os.listdir(f"{home}/_temporary"):
            os.rename(f"{home}/_temporary/{part}", f"{home}/{part}")
        os.rmdir(f"{home}/_temporary")
        Path(home, "_SUCCESS").touch()
        if folder and files.is_remote(folder):
            from kitehdfs import dfs

            dfs.upload(home, folder)
        return counters

    def place(self, step: Step, folder: str | None) -> str:
        direct = folder and not files.is_remote(folder)
        self.folders[step.name] = (
            os.path.abspath(folder) if folder and direct else f"{self.scratch}/{step.name}"
        )
        return self.folders[step.name]

    def fetch(self, path: str) -> str:
        if not files.is_remote(path):
            copy = os.path.abspath(path)
        elif path in self.copies.values():
            return next(copy for copy, original in self.copies.items() if original == path)
        else:
            copy = f"{self.scratch}/fetched/{len(self.copies)}/{path.rpartition('/')[2]}"
            if not self.options.dry_run:
                files.download(path, copy)
        self.copies[copy] = path
        return copy

    def part_files(self, name: str) -> list[str]:
        if files.is_remote(self.folders[name]):
            files.download_parts(self.folders[name], f"{self.scratch}/{name}")
            self.folders[name] = f"{self.scratch}/{name}"
        folder = self.folders[name]
        if self.options.dry_run:
            return [f"{folder}/part-{number:05d}" for number in range(self.parts[name])]
        return [f"{folder}/{part}" for part in sorted(os.listdir(folder)) if part.startswith("part-")]

    def plan(self, step: Step, inputs: list[tuple[str, int]], output: str) -> tuple[list[Task], list[Task]]:
        splits = splits_for(step, inputs, self.options.mappers, CORES)
        reducers = step.reducers if step.reducer else 0
        self.parts[step.name] = reducers or len(splits)
        # As Streaming shows a job's settings to its scripts.
        settings = {re.sub(r"[^A-Za-z0-9]", "_", key): value for key, value in self.options.define}

        def environment(number: int, is_map: bool) -> dict[str, str]:
            threads = max(1, CORES // (len(splits) if is_map else reducers))
            return settings | task_environment(
                f"job_{self.token}", number, reducers, is_map, threads, script_memory(self.options.memory)
            )

        def command(script: Script) -> list[str]:
            # Without `site`, a script that needs only the standard library starts in half the time.
            return [sys.executable, *([] if step.libraries else ["-S"]), *script.words(STREAMING)]

        order = VALUE_ORDERS[self.variation.value_order]
        order = order + ["--random-source=_seed"] * (self.variation.value_order == "shuffled")
        sort = sort_command(jvm_heap(self.options.memory), self.shuffle, order)
        maps = []
        for number, split in enumerate(splits):
            prefix = f"{self.shuffle}/_map-{number}"
            task = Task([command(step.mapper)], f"{prefix}.0", environment(number, True), split)
            task.env.update(mapreduce_map_input_file=split.path, mapreduce_map_input_start=str(split.start))
            task.env.update(
                map_input_file=split.path, mapreduce_map_input_length=str(split.end - split.start)
            )
            if step.combiner and reducers:
                task.commands += [sort, command(step.combiner)] * self.variation.combiner_runs
            if reducers > 1:
                partitioner = Script("partition.py", reducers=reducers, prefix=prefix)
                task.commands.append([sys.executable, "-S", *partitioner.words(STREAMING)])
            if reducers != 1:
                task.stdout = os.devnull if reducers else f"{output}/part-{number:05d}"
            maps.append(task)
        reduces = []
        side = self.part_files(step.side) if step.side else []
        for number in range(reducers if step.reducer else 0):
            assert step.reducer
            shuffled = [f"{self.shuffle}/_map-{mapper}.{number}" for mapper in range(len(splits))]
            commands = [sort + ["-m"] * step.one_key_each + shuffled, command(step.reducer)]
            task = Task(commands, f"{output}/part-{number:05d}", environment(number, False), inputs=shuffled)
            if side:
                task.env["kiterank_side"] = side[number]
            reduces.append(task)
        return maps, reduces

    def run_task(self, task: Task) -> Counters:
        with ExitStack() as stack:
            stdin: Stdin = None
            if task.split and is_whole(task.split):
                stdin = stack.enter_context(open(task.split.path, "rb"))
            elif task.split:
                stdin = task.split.chunks()
            stdout = stack.enter_context(open(task.stdout, "wb"))
            counters = self.pipes.run(task.commands, stdin, stdout, task.env, self.shuffle)
            if task.inputs and not any(map(os.path.getsize, task.inputs)):
                # Hadoop starts a reducer that has no input, and throws away all that it says.
                stdout.truncate(0)
                counters = Counters()
        files.remove(*task.inputs)
        return counters

    def commands(self, step: Step, folder: str | None) -> list[str]:
        home = self.place(step, folder)
        lines = [shlex.join(["mkdir", "-p", home, self.shuffle])]
        lines += [shlex.join(["cp", os.path.abspath(path), self.shuffle]) for path in step.ship.values()]
        inputs = []
        for file in step.files:
            inputs.append((self.fetch(file.path), file.size))
            if files.is_remote(file.path):
                lines.append(shlex.join(["mkdir", "-p", os.path.dirname(inputs[-1][0])]))
                lines.append(shlex.join(["hdfs", "dfs", "-get", file.path, inputs[-1][0]]))
        inputs += [(part, 0) for name in step.folders for part in self.part_files(name)]
        maps, reduces = self.plan(step, inputs, home)
        lines += [f"cd {shlex.quote(self.shuffle)}"] * bool(step.ship) + list(map(shell_line, maps + reduces))
        if folder and files.is_remote(folder):
            lines.append(shlex.join(["hdfs", "dfs", "-put", home, folder]))
        elif step.final:
            result = shlex.join(["cat", *self.part_files(step.name)])
            lines.append(
                result
                + (f" > {shlex.quote(os.path.abspath(self.options.output))}" if self.options.output else "")
            )
        return lines

    def adopt(self, name: str, folder: str) -> None:
        self.folders[name] = folder if files.is_remote(folder) else os.path.abspath(folder)

    def read(self, name: str) -> Iterator[bytes]:
        for part in self.part_files(name):
            yield from files.read_raw(part)

    def drop(self, names: Iterable[str]) -> None:
        files.remove(*(f"{self.scratch}/{name}" for name in names))

    def close(self) -> None:
        self.pipes.stop()


def is_whole(split: Split) -> bool:
    return not compression(split.path) and split.start == 0 and split.end == os.path.getsize(split.path)


def shell_line(task: Task) -> str:
    """A task as one could type it, with the settings that change what a script prints."""
    wanted = (
        "mapreduce_map_input_file",
        "mapreduce_map_input_start",
        "mapreduce_task_partition",
        "kiterank_side",
    )
    settings = "".join(
        f"{key}={shlex.quote(task.env[key])} " for key in wanted if task.env.get(key, "0") != "0"
    )
    pipe = [("LC_ALL=C " if words[0] == "sort" else "") + shlex.join(words) for words in task.commands]
    pipe[0 if task.split else -1] = settings + pipe[0 if task.split else -1]
    if task.split:
        path = shlex.quote(task.split.path)
        if ending := compression(task.split.path):
            pipe.insert(0, f"{'gzip' if ending == '.gz' else 'bzip2'} -dc {path}")
        elif not os.path.exists(task.split.path):
            pipe.insert(0, f"cat {path}" if task.split.start == 0 else "true")
        elif is_whole(task.split):
            pipe.insert(0, f"cat {path}")
        else:
            first, last = task.split.byte_range()
            pipe.insert(0, f"head -c {last} {path} | tail -c +{first + 1}")
    return " | ".join(pipe) + f" > {shlex.quote(task.stdout)}"
