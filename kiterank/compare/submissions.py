"""Finding the result in what a student hands in: a file, a folder or an archive, with whatever else lies beside it."""

from __future__ import annotations

import os
import re
import shutil
import tarfile
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from functools import partial
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

from kiterank.progress import listed
from kiterank.results.stored import Part, Stored
from kiterank.storage import files, surroundings
from kiterank.storage.base import File
from kitestream.formats.archives import WORKBOOK, compression, damaged_archive
from kitestream.mapreduce import InputError, KiterankError

ARCHIVE = re.compile(r"(?i)\.(zip|tar|tar\.(gz|bz2|xz)|tgz)$")
NO_RESULT = re.compile(
    r"(?i)(readme|license|makefile|report|requirements)\b.*|thumbs\.db|desktop\.ini"
    r"|.*\.(py|pyc|ipynb|java|class|jar|scala|sh|bat|ps1|md|pdf|docx?|odt|html?|png|jpe?g|xml|ya?ml|toml|log|crc)"
)
HIVE_PART = re.compile(r"\d{6}_\d+")
FRACTION = re.compile(rb"\d\.\d|\d,\d{4,}(?![\d,])")
WORTH_FETCHING = 16 << 20  # At once, though it may not be needed.
MOST_UNPACKED, MOST_MEMBERS = 4 << 30, 100_000
Member = tuple[str, int, Callable[[], IO[bytes]]]


class Entry(NamedTuple):
    path: str  # Within the submission, also through an archive.
    file: File  # The file that it is, or lies in.
    opening: Callable[[], IO[bytes]] | None = None  # For an archive's member, while that is open.

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@contextmanager
def members_of(local: str, name: str) -> Iterator[list[Member]]:
    """An archive's files. Its links are left out, since they could lead anywhere."""
    try:
        if name.lower().endswith(".zip"):
            with ZipFile(local) as packed:
                found = (it for it in packed.infolist() if not it.is_dir())
                yield [(it.filename, it.file_size, partial(packed.open, it)) for it in found]
        else:
            with tarfile.open(local) as tar:
                regular = (it for it in tar if it.isfile())
                yield [(it.name, it.size, partial(tar.fileobject, tar, it)) for it in regular]
    except (BadZipFile, tarfile.TarError, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise damaged_archive(name, error) from None


def is_hidden(path: str) -> bool:
    """From Hadoop, or else part of a Python that was handed in too."""
    return any(name.startswith(("_", ".")) or name == "site-packages" for name in path.split("/"))


def matches(path: str, glob: str) -> bool:
    """Whether a glob names the file or a folder above it, from any depth."""
    names, parts = path.split("/"), [part for part in glob.split("/") if part not in ("", ".", "**")]
    return any(all(map(fnmatchcase, names[at:], parts)) for at in range(len(names) - len(parts) + 1))


def choose(
    entries: list[Entry], name: str, may_be_result: Callable[[Entry], bool]
) -> tuple[list[Entry], list[str]]:
    """A job's part files if there is one such set, or else the only file that may be a result; and what else may be."""
    jobs: dict[str, list[Entry]] = defaultdict(list)
    others = []
    for entry in entries:  # In their own order, since a packed tar can only be read forwards.
        if entry.name.startswith("part-") or HIVE_PART.match(entry.name):
            jobs[entry.folder].append(entry)
        else:
            others.append(entry)
    likely = list(filter(may_be_result, others)) if jobs or others[1:] else others
    found = jobs or {entry.path: [entry] for entry in likely or others}
    if not found:
        raise InputError("it holds no file that may be a result; if it does, name that with --pick", name)
    if len(found) > 1:
        kind = "jobs' outputs" if jobs else "files that may be the result"
        raise InputError(
            f"it holds {len(found)} {kind} ({listed(sorted(found, key=files.natural))}); name one with --pick",
            name,
        )
    (chosen,) = found.values()
    return sorted(chosen, key=lambda it: files.natural(it.path)), sorted(it.path for it in likely if jobs)


def check_finished(chosen: list[Entry], entries: list[Entry], name: str) -> None:
    folder = chosen[0].folder + "/" * bool(chosen[0].folder)
    beside = {it.path[len(folder) :].partition("/")[0] for it in entries if it.path.startswith(folder)}
    surroundings.check_finished(f"{name}/{folder}".rstrip("/"), beside)


class Submissions:
    """Lists a whole tree at once, and fetches from it in few calls, since in HDFS each starts a JVM."""

    def __init__(self, top: str, pick: str | None, scratch: str, is_ranking: bool) -> None:
        self.top, self.pick, self.scratch, self.is_ranking = top, pick, scratch, is_ranking
        self.copies: dict[str, str] = {}

    def local(self, file: File) -> str:
        if file.path not in self.copies:
            (self.copies[file.path],) = files.fetch([file], self.scratch)
        return self.copies[file.path]

    def each(self) -> Iterator[tuple[str, Callable[[], Stored]]]:
        """The name of each child of the folder, but for hidden ones and a job's marks, and how to get at it."""
        system, inside = files.file_system(self.top), defaultdict(list)
        tree = system.walk(self.top)
        if tree and not tree[0][0]:
            raise InputError("--each takes a folder of submissions, and this is a file", self.top)
        for path, file in tree:
            child, _, rest = path.partition("/")
            if not child.startswith(".") and child not in ("_SUCCESS", "__MACOSX"):
                inside[child].append((rest, file))
        if not inside:
            raise InputError("no such folder, or no submissions in it", self.top)
        shown = (
            file
            for path, file in tree
            if not (file.is_folder or is_hidden(path) or NO_RESULT.fullmatch(file.name))
        )
        wanted = [file for file in shown if file.size < WORTH_FETCHING]
        with suppress(KiterankError):  # If one submission cannot be read, taking them one by one shows which.
            self.copies.update(zip((file.path for file in wanted), files.fetch(wanted, self.scratch)))
        for name in sorted(inside):
            yield name, partial(self.find, files.join(self.top, name), inside[name])

    def only(self) -> Stored:
        if not (tree := files.file_system(self.top).walk(self.top)):
            raise InputError("no such file or folder, or an empty one", self.top)
        return self.find(self.top, tree, must_match=True)

    def find(self, name: str, tree: list[tuple[str, File]], must_match: bool = False) -> Stored:
        if not tree[0][0] and not tree[0][1].is_folder and not ARCHIVE.search(name):
            return Stored(name, [Part(name, self.local(tree[0][1]))])
        with ExitStack() as archives:
            entries = list(self.entries(tree, archives))
            shown = [entry for entry in entries if not is_hidden(entry.path)]
            picked = [entry for entry in shown if self.pick and matches(entry.path, self.pick)]
            if must_match and not picked:
                raise InputError(f"nothing in it matches --pick {self.pick}", name)
            shown = [entry for entry in picked or shown if not NO_RESULT.fullmatch(entry.name)] or picked
            chosen, others = choose(shown, name, self.may_be_result)
            check_finished(chosen, entries, name)
            parts = [Part(f"{name}/{entry.path}", self.copy_of(entry)) for entry in chosen]
        is_file = len(chosen) == 1 and not chosen[0].name.startswith("part-")
        place = chosen[0].path if is_file else chosen[0].folder
        return Stored(f"{name}/{place}".rstrip("/"), parts, place, tuple(others))

    def entries(self, tree: list[tuple[str, File]], archives: ExitStack) -> Iterator[Entry]:
        """A folder stands as a hidden file in it."""
        for path, file in tree:
            if file.is_folder or not ARCHIVE.search(file.path) or is_hidden(path):
                yield Entry(f"{path}/." if file.is_folder else path, file)
                continue
            members = archives.enter_context(members_of(self.local(file), file.path))
            if len(members) > MOST_MEMBERS or sum(size for _, size, _ in members) > MOST_UNPACKED:
                limit = f"{MOST_UNPACKED >> 30} GB in {MOST_MEMBERS} files"
                raise InputError(f"it unpacks to more than the limit of {limit}", file.path)
            for member, _, opening in members:
                if member == "xl/workbook.xml":
                    raise InputError(WORKBOOK, file.path)
                within = os.path.normpath(member.replace("\\", "/")).lstrip("/")
                yield Entry(f"{path}/{within}".lstrip("/"), file, opening)

    def may_be_result(self, entry: Entry) -> bool:
        """Whether most of its first lines have a number, and for ranks a fraction. What cannot be read may be one."""
        with suppress(KiterankError, OSError):
            opening = None if compression(entry.name) or entry.name.endswith(".parquet") else entry.opening
            with opening() if opening else Part(entry.path, self.copy_of(entry)).open() as stream:
                lines = stream.read(1 << 16).replace(b"\0", b"").splitlines()[:200]
            number = FRACTION if self.is_ranking else re.compile(rb"\d")
            return 2 * sum(map(bool, map(number.search, lines))) > sum(map(bool, lines))
        return True

    def copy_of(self, entry: Entry) -> str:
        """A file on this machine, under a name of our own."""
        if not entry.opening:
            return self.local(entry.file)
        descriptor, path = tempfile.mkstemp(compression(entry.name), dir=self.scratch)
        with open(descriptor, "wb") as copy, entry.opening() as stream:
            shutil.copyfileobj(stream, copy)
        return path
