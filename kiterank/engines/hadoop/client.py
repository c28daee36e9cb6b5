"""Following one job through its client's log: progress, counters, failed tasks, and killing it."""

from __future__ import annotations

import os
import re
import signal
import threading
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, STDOUT, Popen

from kitehdfs import dfs, yarn
from kitehdfs.diagnosis import diagnose, recognise
from kiterank import progress as screen
from kiterank.engines.base import Progress
from kiterank.runner.signals import uninterrupted
from kiterank.runner.steps import Step
from kitestream.mapreduce import EngineError, KiterankError
from kitestream.runtime.counters import Counters, TaskFailure
from kitestream.runtime.splits import compression, damaged_archive

BUILT_IN_COUNTERS = re.compile(
    r"File System|Job Counters|Map-Reduce Framework|Shuffle Errors|File (In|Out)put Format"
)
DAMAGED = re.compile(
    r"(?i)unexpected end of (input )?stream|not a gzip file|gzip stream|crc error|incorrect (header|data) check"
    r"|invalid (distance|block|code|stored|literal)|stream corrupted|bad block header|block overrun"
)
PATIENCE = 45
STILL_WAITING = (
    "still waiting for a container; the queue is busy, or `yarn node -list` shows no worker with room"
)


class SilentFailure(EngineError):
    """A task of an uber job failed in Java, and the client was not told why."""


@contextmanager
def tied_to_us(command: list[str], cwd: str) -> Iterator[Popen[bytes]]:
    """A client that dies with us, even by `kill -9`: a second process waits for our end of a pipe to close."""
    env = dfs.client_environment()
    client = Popen(
        command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, env=env, cwd=cwd, start_new_session=True
    )
    watch = ["sh", "-c", 'read -r line || kill -s KILL -- "-$0"', str(client.pid)]
    with client, Popen(watch, stdin=PIPE, start_new_session=True) as watcher:
        try:
            yield client
        finally:
            watcher.communicate(b"\n")
            if client.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(client.pid, signal.SIGKILL)


class StreamingJob:
    def __init__(self, command: list[str], cwd: str, logs: str, step: Step) -> None:
        self.command, self.cwd, self.logs, self.step = command, cwd, logs, step
        self.id = ""
        self.finished = False
        self.counters = Counters()
        self.log: deque[str] = deque(maxlen=3000)
        self.failures: Counter[str] = Counter()
        self.reminder = threading.Timer(
            PATIENCE, screen.listener.get().say, [f"{step.name}: {STILL_WAITING}"]
        )

    @property
    def application(self) -> str:
        return self.id.replace("job_", "application_")

    def run(self, progress: Progress) -> Counters:
        try:
            with tied_to_us(self.command, self.cwd) as client:
                assert client.stdout
                self.follow((line.decode(errors="replace").rstrip("\n") for line in client.stdout), progress)
                status = client.wait()
        finally:
            self.reminder.cancel()
            # Ending the client does not end the job.
            if self.id and not self.finished and "local" not in self.id:
                uninterrupted(lambda: yarn.application("-kill", self.application))
        if status:
            log = "\n".join(self.log)
            if failure := self.failure() or recognise(log):
                raise failure
            if "running in uber mode : true" in log and "failed with state FAILED" in log:
                raise SilentFailure(f"{self.id} failed; see `yarn logs -applicationId {self.application}`")
            raise diagnose(log)
        if self.counters.numbers["logs"]:
            logs = self.task_logs("messages")
            if len(logs) != self.counters["logs"]:
                raise EngineError(f"a task could not write its messages to {self.logs} in your HDFS home")
            for _, lines in logs:
                self.counters.read_log(lines)
        return self.counters

    def follow(self, lines: Iterator[str], progress: Progress) -> None:
        group = ""
        for line in lines:
            self.log.append(line)
            if found := re.search(r"Submitting tokens for job: (job_\w+)", line):
                self.id = self.counters.job_id = found[1]
                progress(f"{self.id} is waiting for a container", None)
                self.reminder.start()
            elif found := re.search(r" (map (\d+)% reduce (\d+)%)", line):
                self.reminder.cancel()
                share = (int(found[2]) + int(found[3])) / (200 if self.step.reducer else 100)
                progress(f"{self.id} {found[1]}", share)
            elif re.search(r"Job job_\w+ (completed successfully|failed with state)", line):
                self.finished = True
            elif found := re.search(r"Task Id : attempt_(\w+)_\d+, Status : FAILED", line):
                self.log.append(reason := next(lines, ""))
                self.after_failed_attempt(found[1], reason)
            elif self.finished and (found := re.fullmatch(r"\t\t(.*)=(-?\d+)", line)):
                if not BUILT_IN_COUNTERS.match(group):
                    self.counters.count(group, found[1], int(found[2]))
            elif re.match(r"\t[^\t]", line):
                group = line.strip()

    def after_failed_attempt(self, task: str, reason: str) -> None:
        """Hadoop tries a task four times. That mends a lost worker, but not bad input or a missing Python."""
        self.failures[task] += 1
        failure = self.failure()
        if isinstance(failure, TaskFailure):
            hopeless = failure.is_bad_input or failure.lacks_library or failure.cannot_run
            if hopeless or failure.exit_status < 128 and (self.step.foreign or self.failures[task] > 1):
                raise failure
        elif failure:
            raise failure
        elif re.search(r"memory limit|OutOfMemory", reason):
            raise recognise(reason) or diagnose(reason)
        screen.say(f"{self.step.name}: a task failed, and Hadoop tries it again")

    def failure(self) -> KiterankError | None:
        """Why a task failed, where the cause lies with the input or the script rather than with Hadoop."""
        archives = [file.path for file in self.step.files if compression(file.path)]
        if archives and (damage := DAMAGED.search("\n".join(self.log))):
            named = " or ".join(archives[:3]) + (" ..." if archives[3:] else "")
            return damaged_archive(named, damage[0])
        failures = []
        for status, lines in self.task_logs("failed"):
            if status != 128 + signal.SIGPIPE:  # A script that lost its pipe died because its JVM did.
                counters = Counters()
                failures.append(TaskFailure(status, counters.read_log(lines), counters))
        return min(failures, key=lambda failure: not failure.is_bad_input, default=None)

    def task_logs(self, ending: str) -> list[tuple[int, list[bytes]]]:
        """Each log that hadoop_task.sh left, with the script's exit status."""
        if not self.id:
            return []
        text = dfs.dfs("-cat", f"{self.logs}/{self.id}.*.{ending}", absent_ok=True)
        logs = [
            log.split(b"\n") for log in text.encode(errors="surrogateescape").split(b"kiterank:status:")[1:]
        ]
        return [(int(status), list(filter(None, lines))) for status, *lines in logs]
