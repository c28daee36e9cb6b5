"""A --work folder: one folder for each step, and a journal that lets a later run carry on.

The journal is `_kiterank/NNNNNN.json`, a line each, and is only ever added to. A line has the format's
version, and says which steps were `started`, `finished` (with their counters and parts) or `removed`, and which
`scripts` made them, which format 1 did not record. We delete no folder that the journal does not name.
"""

from __future__ import annotations

import glob
import hashlib
import json
import os
import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from kiterank import progress
from kiterank.runner.steps import STREAMING, Step
from kiterank.runner.work_lock import HdfsLock, LocalLock
from kiterank.storage import files
from kitestream.mapreduce.errors import InputError
from kitestream.runtime.counters import Counters

FORMAT = 2


class Work:
    def __init__(
        self,
        path: str,
        overwrite: bool,
        token: str,
        end_run: Callable[[str], None],
        check_replaceable: Callable[[str], None],
    ) -> None:
        """Takes the lock. `end_run` stops what a killed run, named by its token, left running."""
        self.check_replaceable = check_replaceable
        self.path = path
        self.overwrite = overwrite
        self.remote = files.is_remote(path)
        self.journal = files.join(path, "_kiterank")
        self.lock = (
            HdfsLock(path, self.journal, token, end_run) if self.remote else LocalLock(path, self.journal)
        )
        self.signatures: dict[str, str] = {}  # Of this run's steps.
        self.started: dict[str, str] = {}
        self.scripts: dict[str, str] = {}
        self.finished: dict[str, dict[str, Any]] = {}
        self.unwritten: dict[str, Any] = {}
        self.writer = ThreadPoolExecutor(1)
        self.writing: Future[None] | None = None
        self.is_redoing = False
        self.entries = 0
        self.present: set[str] = set()

    def open(self) -> None:
        self.present = {file.name for file in files.children(self.path)}
        if self.remote:
            from kitehdfs import dfs

            text = dfs.dfs("-cat", f"{self.journal}/*.json", absent_ok=True)
        else:
            text = "".join(file.read_text() for file in sorted(Path(self.journal).glob("*.json")))
        for self.entries, line in enumerate(text.splitlines(), 1):  # noqa: B020
            try:
                entry = json.loads(line)
            except ValueError:
                raise InputError(
                    f"{self.journal}: entry {self.entries} is damaged; use another --work"
                ) from None
            if entry["format"] > FORMAT:
                raise InputError(
                    f"{self.path}: a newer kiterank wrote this work folder; upgrade, or use another"
                )
            self.apply(entry)
        parts = self.parts_of("*") if self.finished else {}
        self.finished = {
            name: step for name, step in self.finished.items() if step["parts"] == parts.get(name)
        }

    def apply(self, entry: dict[str, Any]) -> None:
        self.finished.update(entry.get("finished", {}))
        for name in [*entry.get("removed", ()), *entry.get("started", ())]:
            self.started.pop(name, None)
            self.finished.pop(name, None)
            self.scripts.pop(name, None)
        self.started.update(entry.get("started", {}))
        self.scripts.update(entry.get("scripts", {}))

    def folder(self, name: str) -> str:
        return files.join(self.path, name)

    def sign(self, step: Step) -> str:
        """A digest of what a step was asked to do: its commands and input, and so those of the steps before it."""
        scripts = [script and script.words("") for script in (step.mapper, step.combiner, step.reducer)]
        earlier = [self.signatures[name] for name in step.earlier]
        shipped = {name: digest_of(path) for name, path in step.ship.items()}
        text = json.dumps([scripts, earlier, shipped, identify(step.files)])
        text = text.replace(
            '"--personalized=', '"--preferred='
        )  # As journals have spelled it since format 1.
        self.signatures[step.name] = hashlib.sha256(text.encode()).hexdigest()
        return self.signatures[step.name]

    def resume(self, step: Step) -> Counters | None:
        """The step's counters if it is already done. Otherwise its folder is cleared and claimed."""
        name, signature = step.name, self.sign(step)
        if name in self.present and name not in self.started:
            raise InputError(
                f"{self.folder(name)}: exists, and kiterank did not write it; move it, or use another --work"
            )
        same = self.started.get(name) == signature
        is_whole = name in self.finished and name in self.present
        scripts = digest_of_scripts(step)
        if same and is_whole and not self.is_redoing:
            if name not in self.scripts and holds_since_format_1(step):
                self.record({"scripts": {name: scripts}})
            if self.scripts.get(name) == scripts:
                counters = Counters()
                counters.numbers.update(self.finished[name]["numbers"])
                counters.messages = self.finished[name]["texts"]
                return counters
            progress.say(f"{name}: other scripts made it, so it and the steps after it are made again")
        # What was built on a step that runs again must go with it.
        order = list(self.started)
        later = order[order.index(name) :] if name in order else []
        stale = [old for old in later if old not in self.signatures or old == name]
        for old in stale:
            self.check_replaceable(self.folder(old))
        if not same and not self.overwrite:
            if is_whole:
                raise InputError(
                    f"{self.folder(name)}: was made from other input or settings; "
                    "give --overwrite to start afresh, or use another --work"
                )
            stale = [old for old in stale if old == name or old not in self.finished]
        files.remove(*(self.folder(old) for old in stale if old in self.present))
        self.present -= set(stale)
        self.is_redoing = True
        self.record({"removed": stale, "started": {name: signature}, "scripts": {name: scripts}})
        self.flush()
        return None

    def finish(self, step: Step, counters: Counters) -> None:
        """Written with the next step's claim, since on HDFS each entry costs a JVM."""
        self.present.add(step.name)
        self.record(
            {"finished": {step.name: {"numbers": dict(counters.numbers), "texts": counters.messages}}}
        )

    def record(self, entry: dict[str, Any]) -> None:
        self.apply(entry)
        scripts = {**self.unwritten.get("scripts", {}), **entry.get("scripts", {})}
        self.unwritten.update(entry, scripts=scripts)

    def flush(self) -> None:
        if not self.unwritten:
            return
        self.entries += 1
        path = f"{self.journal}/{self.entries:06d}.json"
        entry, self.unwritten = self.unwritten, {}
        if self.writing:
            self.writing.result()
        # On HDFS, while the job starts, which takes longer.
        self.writing = self.writer.submit(self.write, path, entry)
        if not self.remote:
            self.writing.result()

    def write(self, path: str, entry: dict[str, Any]) -> None:
        for name, step in entry.get("finished", {}).items():
            step["parts"] = self.parts_of(name).get(name)
        line = (json.dumps({"format": FORMAT, **entry}) + "\n").encode()
        if self.remote:
            from kitehdfs import dfs

            dfs.write(path, [line], overwrite=True)
        else:
            Path(path + ".partial").write_bytes(line)
            os.replace(path + ".partial", path)

    def parts_of(self, pattern: str) -> dict[str, dict[str, int]]:
        """For the steps that match, each part's size, which shows whether someone has changed a folder."""
        sizes: dict[str, dict[str, int]] = {}
        for part in files.matches(
            files.join(self.path if self.remote else glob.escape(self.path), f"{pattern}/part-*")
        ):
            sizes.setdefault(part.path.split("/")[-2], {})[part.name] = part.size
        return sizes

    def close(self) -> None:
        try:
            self.flush()
            if self.writing:
                self.writing.result()
        finally:
            self.lock.release()


def holds_since_format_1(step: Step) -> bool:
    """Whether today's scripts write what the release of format 1 wrote: `lines` do, unless personalized."""
    options = step.reducer.options if step.reducer else []
    return not step.libraries and not any(option.startswith("--personalized") for option in options)


def digest_of_scripts(step: Step) -> str:
    """Of a step's own scripts and of all that they may import. Editing one stage leaves the others' steps."""
    own = [STREAMING / script.name for script in (step.mapper, step.combiner, step.reducer) if script]
    text = "".join(path.read_text(errors="replace") for path in own)
    digest = hashlib.sha256()
    for path in sorted(STREAMING.rglob("*.py")):
        is_stage = path.parent == STREAMING and path.stem.endswith(("_mapper", "_reducer"))
        if not is_stage or path in own or re.search(rf"(import|from) {path.stem}\b", text):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def identify(inputs: tuple[files.File, ...]) -> list[object]:
    """What changes when a file does, or another takes its place."""
    remote = [file for file in inputs if files.is_remote(file.path)]
    times = []
    if remote:
        from kitehdfs import dfs

        # A listing shows only minutes.
        times = dfs.dfs("-stat", "%Y", *(dfs.escape(file.path) for file in remote)).split()
    digests = [digest_of(file.path) for file in inputs if not files.is_remote(file.path)]
    return [digests, [file._replace(path=files.plain_path(file.path)) for file in remote], times]


def digest_of(path: str) -> str:
    """Of the bytes, since `cp -p` and archives give other contents the same size and time."""
    digest = hashlib.sha256()
    for chunk in files.read_raw(path):
        digest.update(chunk)
    return f"sha256:{digest.hexdigest()}"
