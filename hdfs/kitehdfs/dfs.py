"""`hdfs dfs`, with only the flags that Hadoop 2.7 has. Each call starts a JVM, so give one call many paths."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, run
from typing import IO, cast
from weakref import WeakSet

from kitehdfs import LOG_SETTINGS, installation
from kitehdfs.diagnosis import diagnose
from kitestream.mapreduce import EngineError, InputError, KiterankError

# By default a client retries a dead server for a quarter of an hour. A job must not get these, or its tasks would too.
IMPATIENT = {
    "ipc.client.connect.timeout": "8000",
    "ipc.client.connect.max.retries": "3",
    "ipc.client.connect.max.retries.on.timeouts": "2",
    "dfs.client.failover.max.attempts": "8",
    "yarn.resourcemanager.connect.max-wait.ms": "15000",
    "yarn.resourcemanager.connect.retry-interval.ms": "3000",
}
# Where no entry has an owner or a group, those columns vanish, so the size is found by the date after it.
LISTED = re.compile(r"([-dl])\S{9,10} +\S+ (?:.*? )??(\d+) (\d{4}-\d\d-\d\d \d\d:\d\d) (.*)")
COUNT_OF_ITEMS = re.compile(r"Found \d+ items")
ABSENT = re.compile(r"^\w+: `.*': No such file or directory$", re.MULTILINE)
# For a look into folders that the user did not name, and may have no right to read.
ABSENT_OR_CLOSED = re.compile(
    rf"{ABSENT.pattern}|^\w+: .*(?:Permission denied|AccessDenied|Forbidden|not a directory).*", re.MULTILINE
)


# Readers that we killed because we had read enough. Any other death by a signal is a failure.
abandoned: WeakSet[Popen[bytes]] = WeakSet()


def escape(path: str) -> str:
    """Hadoop takes every path for a glob. Escaped, it means one file."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def defines(settings: Iterable[tuple[str, str]]) -> list[str]:
    return [word for key, value in settings for word in ("-D", f"{key}={value}")]


def java_environment() -> dict[str, str]:
    """Java garbles paths that its locale cannot spell."""
    environment = dict(os.environ)
    if "utf" not in (os.getenv("LC_ALL") or os.getenv("LC_CTYPE") or os.getenv("LANG") or "").lower():
        environment["LC_ALL"] = "C.UTF-8"
    return environment


def client_environment() -> dict[str, str]:
    """Java reads this variable last, so it wins over what hadoop-env.sh and the site's log4j.properties say."""
    log = f"-Dlog4j.configuration={LOG_SETTINGS.as_uri()} -Dhadoop.root.logger=INFO,console"
    return java_environment() | {"_JAVA_OPTIONS": f"{os.environ.get('_JAVA_OPTIONS', '')} {log}"}


@contextmanager
def process(
    words: Sequence[str], stdin: int = DEVNULL, harmless: re.Pattern[str] | None = None
) -> Iterator[Popen[bytes]]:
    """A running `hdfs dfs`. It fails by its exit status, unless it is `abandoned` or all its errors are `harmless`."""
    command = [*installation.find().command("hdfs"), "dfs", *defines(IMPATIENT.items()), *words]
    with tempfile.TemporaryFile() as errors:
        # A session of its own, so that Ctrl-C does not reach a command that tidies up.
        env = client_environment()
        child = Popen(command, stdin=stdin, stdout=PIPE, stderr=errors, env=env, start_new_session=True)
        try:
            yield child
            child.wait()
        except BaseException:
            child.kill()
            child.wait()
            raise
        finally:
            cast(IO[bytes], child.stdout).close()
        if child.returncode and child not in abandoned:
            errors.seek(0)
            log = errors.read().decode(errors="replace")
            # A command's own errors start with its name. Hadoop's scripts and Java print other things there too.
            name = next(word for word in words if word.startswith("-") and word != "-D")
            failure = re.compile(rf"^-?{name[1:]}: |^Exception in thread", re.MULTILINE)
            if not (harmless and harmless.search(log)) or failure.search(harmless.sub("", log)):
                raise diagnose(log)


def dfs(*words: str, harmless: re.Pattern[str] | None = None) -> str:
    with process(words, harmless=harmless) as child:
        return child.communicate()[0].decode(errors="surrogateescape")


def listing(
    *patterns: str, flags: Sequence[str] = (), harmless: re.Pattern[str] = ABSENT
) -> list[tuple[str, int, str, bool]]:
    """Path, size, time and whether it is a folder. A glob that matches nothing adds nothing."""
    return parse_listing(dfs("-ls", *flags, *patterns, harmless=harmless))


def parse_listing(text: str) -> list[tuple[str, int, str, bool]]:
    """A line that is not understood may name a file, so it is an error."""
    entries = []
    for line in text.split("\n"):
        if found := LISTED.fullmatch(line):
            entries.append((found[4], int(found[2]), found[3], found[1] == "d"))
        elif line and not COUNT_OF_ITEMS.fullmatch(line):
            raise EngineError(
                f"`hdfs dfs -ls` printed a line that is no entry of a listing: {line[:300]!r}. "
                "If a file's name holds a line break, rename it; if a script of the site prints this, "
                "have it print to standard error"
            )
    return entries


def home() -> str:
    """The user's home as a URI. No command prints that, but one gives its file system and one its folders' names."""
    with ThreadPoolExecutor(1) as pool:
        asking = [*installation.find().command("hdfs"), "getconf", "-confKey", "fs.defaultFS"]
        answer = pool.submit(
            run, asking, stdin=DEVNULL, capture_output=True, env=client_environment(), text=True
        )
        upward = [".", ".."]
        while (names := re.findall("(?m)^.*/$", dfs("-stat", "%n/", *upward, upward[-1] + "/..")))[-1] != "/":
            upward.append(upward[-1] + "/..")
    file_system = re.findall(r"(?m)^[\w+.-]+://[^/\s]*", answer.result().stdout)
    # Old sites write a NameNode's address without its scheme.
    root = file_system[-1] if file_system else f"hdfs://{answer.result().stdout.strip()}"
    return root + "/" + "".join(reversed(names)).strip("/")


def free_bytes() -> int | None:
    """Of the default file system, if it can tell; under viewfs, of the roomiest mount."""
    with suppress(KiterankError):
        return max(map(int, re.findall(r"(\d+) +\d+%", dfs("-df", "/"))), default=None)
    return None


def make_folders(*paths: str, private: bool = False) -> None:
    dfs(*(["-D", "fs.permissions.umask-mode=077"] if private else []), "-mkdir", "-p", *map(creatable, paths))


def creatable(path: str) -> str:
    """A path for Hadoop to make. Where a glob matches nothing it is taken as typed, escapes and all."""
    if re.search(r"[\\*?\[\]{}:]", re.sub(r"^\w+:(//[^/]*)?", "", path)):
        raise InputError(
            "Hadoop reads \\ * ? [ ] { } as a pattern and forbids ':'; choose another name", path
        )
    return path


def remove(*paths: str) -> None:
    dfs("-rm", "-r", "-f", "-skipTrash", *map(escape, paths))


def move(source: str, target: str) -> None:
    """Onto an existing folder this moves the source inside it, so the caller makes sure there is none."""
    dfs("-mv", escape(source), creatable(target))


@contextmanager
def reading(*paths: str, unpack: bool = False) -> Iterator[BufferedReader]:
    """The bytes of some files, one after another, perhaps through Hadoop's codecs. The caller may stop early."""
    complaint = None
    with process(["-text" if unpack else "-cat", *map(escape, paths)]) as child:
        stream = cast(BufferedReader, child.stdout)
        try:
            yield stream
        except InputError as error:
            complaint = error  # If Hadoop failed and cut the bytes short, that is the truer cause.
        if stream.peek(1):
            abandoned.add(child)
            child.kill()
    if complaint:
        raise complaint


def upload(local: str, remote: str) -> None:
    """Copy a local file or folder, following links. `remote` must not exist, and its parent must."""
    dfs("-put", Path(local).absolute().as_uri(), creatable(remote))


def write(path: str, chunks: Iterable[bytes], overwrite: bool = False) -> None:
    """Make a file in an existing folder, whole or not at all. With `-put -`, Hadoop parses no local path."""
    words = ["-put", *(["-f"] if overwrite else []), "-", creatable(path)]
    with process(words, stdin=PIPE) as child:
        pipe = cast(IO[bytes], child.stdin)
        # If Hadoop stops reading, its own message says why.
        with suppress(BrokenPipeError):
            for chunk in chunks:
                pipe.write(chunk)
            pipe.close()
