"""Which of a submission's files may be its result: data files, jobs' folders, and sets of iteration folders."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

from kiterank.compare.submissions import SCRIPT_OR_DOCUMENT, Entry, Submission, is_hidden
from kiterank.progress import listed
from kiterank.results.stored import Stored
from kiterank.storage import files
from kiterank.storage.partitions import PARTITION
from kiterank.storage.surroundings import SUCCESS, check_finished
from kitestream.mapreduce import InputError

PART = re.compile(r"part-.*|\d{6}_\d+.*|.*-[mr]-\d{5}(\..*)?")
# Such a name is an iteration's even alone, and even as a file's.
DATA = re.compile(r"(?i)data_?(\d{1,7})(?:\.txt)?")
NUMBERED = re.compile(r"(|.*\D)(\d{1,7})(\D*)")
INPUT = re.compile(
    r"(?i)in|(.*[-_ ])?inputs?(?![a-z]).*|(graph|edges|links)\d*(\.\w+)*|init(ial)?(?![a-z]).*"
)


class JobOutput(NamedTuple):
    """A data file, or a job's folder."""

    place: str  # Within the submission.
    entries: list[Entry]
    is_job: bool

    @property
    def is_named_as_input(self) -> bool:
        return any(map(INPUT.fullmatch, self.place.split("/")[-1 if self.is_job else -2 :]))


class Candidate(NamedTuple):
    place: str
    stored: Stored  # Of a set of iterations, the last.
    iterations: dict[int, Stored]  # By the number in their names, in order; none for any other result.


def matches(path: str, glob: str) -> bool:
    """Whether a glob names the file or a folder above it, from any depth."""
    names, parts = path.split("/"), [part for part in glob.split("/") if part not in ("", ".", "**")]
    return any(all(map(fnmatchcase, names[at:], parts)) for at in range(len(names) - len(parts) + 1))


def job_folder(entry: Entry) -> str:
    """The folder that holds a part, above any `key=value` folders."""
    names = entry.folder.split("/")
    while names and PARTITION.fullmatch(names[-1]):
        names.pop()
    return "/".join(names)


def outputs_among(data: list[Entry], marks: list[Entry]) -> list[JobOutput]:
    """`marks` are the jobs' _SUCCESS files. A job that wrote nothing has only that."""
    jobs: dict[str, list[Entry]] = {entry.folder: [] for entry in marks}
    loose = []
    for entry in data:
        if PART.fullmatch(entry.name) or DATA.fullmatch(entry.folder.rpartition("/")[2]):
            jobs.setdefault(job_folder(entry), []).append(entry)
        else:
            loose.append(entry)
    with_other_names = {entry.folder for entry in loose}
    found = [
        JobOutput(place, parts, True)
        for place, parts in jobs.items()
        if parts or place not in with_other_names
    ]
    found += [JobOutput(entry.path, [entry], False) for entry in loose]
    return sorted(found, key=lambda output: files.natural(output.place))


def iteration_sets(outputs: list[JobOutput]) -> list[dict[int, JobOutput]]:
    """Folders side by side whose names differ only in a number, each with one result in it."""
    inside = defaultdict(list)
    for output in outputs:
        is_data = DATA.fullmatch(output.place.rpartition("/")[2])
        inside[output.place if output.is_job or is_data else output.place.rpartition("/")[0]].append(output)
    sets: dict[tuple[str, ...], dict[int, JobOutput]] = defaultdict(dict)
    for folder, (output, *others) in inside.items():
        parent, _, name = folder.rpartition("/")
        if data := DATA.fullmatch(name):
            if int(data[1]) in sets[(parent,)]:
                raise InputError("two of its Data folders have the same number", parent)
            sets[(parent,)][int(data[1])] = output
        elif (found := NUMBERED.fullmatch(name)) and not (others or "=" in name or output.is_named_as_input):
            sets[parent, found[1], found[3]][int(found[2])] = output._replace(place=folder)
    return [dict(sorted(some.items())) for key, some in sets.items() if len(some) > 1 or len(key) == 1]


class Contents:
    """What a submission holds, but for scripts, documents and what --pick does not match."""

    def __init__(self, submission: Submission, pick: str | None) -> None:
        self.submission, self.entries = submission, submission.entries()
        shown = [entry for entry in self.entries if not is_hidden(entry.path)]
        picked = [entry for entry in shown if pick and matches(entry.path, pick)]
        self.is_picked = bool(picked)
        self.data = [it for it in picked or shown if not SCRIPT_OR_DOCUMENT.fullmatch(it.name)] or picked
        marks = [it for it in self.entries if it.name == SUCCESS and not (picked or is_hidden(it.folder))]
        outputs = outputs_among(self.data, marks)
        # One folder that the user picks is a result, whatever it is called.
        self.sets = [] if picked and len(outputs) == 1 else iteration_sets(outputs)
        in_sets = {entry for some in self.sets for output in some.values() for entry in output.entries}
        folders = {output.place for some in self.sets for output in some.values()}
        self.outputs = [it for it in outputs if it.place not in folders and in_sets.isdisjoint(it.entries)]

    def candidates(self, may_be_result: Callable[[Candidate], bool]) -> list[Candidate]:
        """Those of the reference's kind. A submission's only data is its result, whatever it holds."""
        outputs = [it for it in self.outputs if self.is_picked or not it.is_named_as_input]
        if not outputs and not self.sets:
            outputs = self.outputs
        wanted = [*outputs, *(output for some in self.sets for output in some.values())]
        needed = {entry for output in wanted for entry in output.entries}
        parts = self.submission.parts([entry for entry in self.data if entry in needed])

        def stored(output: JobOutput) -> Stored:
            self.check_finished(output)
            in_order = sorted(output.entries, key=lambda entry: files.natural(entry.path))
            return Stored(self.submission.path_of(output.place), [parts[entry] for entry in in_order])

        found = []
        for some in self.sets:
            iterations = {number: stored(output) for number, output in some.items()}
            found.append(Candidate(some[max(some)].place, iterations[max(some)], iterations))
        found += [Candidate(output.place, stored(output), {}) for output in outputs]
        if not found:
            raise self.nothing_found()
        likely = list(filter(may_be_result, found)) if len(found) > 1 else []
        return likely or found

    def check_finished(self, output: JobOutput) -> None:
        folder = output.place if output.is_job else output.entries[0].folder
        start = folder + "/" * bool(folder)
        beside = {it.path[len(start) :].partition("/")[0] for it in self.entries if it.path.startswith(start)}
        check_finished(self.submission.path_of(folder), beside)

    def nothing_found(self) -> InputError:
        if links := [path for path in self.submission.links if not is_hidden(path)]:
            cause = f"a link or a special file is not read ({listed(links)}); hand in the file itself"
        else:
            cause = "it holds no file that may be a result; if it does, name that with --pick"
        return InputError(cause, self.submission.path)
