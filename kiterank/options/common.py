"""The options that several jobs share: for reading an input, for the result, and for running."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields

from kiterank.flags import COLUMN, Kind, checked, choice, option, whole
from kiterank.values import (
    ENGINE,
    GRAPH_FORMATS,
    LINK_PATTERN,
    REDUCER_SETTINGS,
    condition,
    encoding_name,
    null_word,
    separator_text,
    setting,
)
from kitestream.formats.fields import SEPARATORS
from kitestream.formats.layout import LinkChanges
from kitestream.formats.pattern import unescaped
from kitestream.formats.where import Condition
from kitestream.mapreduce import InputError
from kitestream.sniff.choices import Choices

# The library's `weight=None`. Unlike `none` it says nothing of a file's columns, so adjacency lists stay lists.
NO_WEIGHTS = "(no weights)"


@dataclass(frozen=True)
class Options:
    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, checked(field.name, field, getattr(self, field.name)))


@dataclass(frozen=True)
class ReadingOptions(Options):
    """Reading the input"""

    encoding: str = option("utf-8", "The input's encoding.", Kind("NAME", encoding_name))
    max_bad_lines: int = option(0, "Skip up to this many bad lines, and report them.", whole(0))
    separator: str | None = option(
        None, "Between fields. Default: from its first lines.", Kind("TEXT", separator_text)
    )
    skip: int = option(0, "Pass over this many lines at the top of each file.", whole(0))
    header: bool = option(False, "The first row is a header.")
    no_header: bool = option(False, "The first row is no header, title or count.")
    pattern: str | None = option(
        None, "Any other kind of line, such as '{page} {_} {links:,}'.", LINK_PATTERN
    )
    null: str | None = option(None, "This word marks a missing value, as \\N does.", Kind("WORD", null_word))
    no_null: bool = option(False, "No word marks a missing value.")
    where: tuple[str, ...] = option(
        (),
        "Keep the rows or partitions with this value; also !=. Repeatable.",
        Kind("COLUMN=VALUE", condition),
    )
    format: str | None = option(None, "Default: from its first lines.", choice(*GRAPH_FORMATS))
    weight: str | None = option(None, "The column of weights, by name or number from 1, or none.", COLUMN)
    source: str | None = option(None, "The column where links start, by name or number from 1.", COLUMN)
    target: str | None = option(None, "The column where links end, by name or number from 1.", COLUMN)
    no_comments: bool = option(False, "Lines that start with # or % are links, not comments.")
    undirected: bool = option(False, "Every link goes both ways.")
    reverse: bool = option(False, "Turn every link round.")
    pages: str | None = option(None, "A list of all pages: an id a line, perhaps with a tab and a name.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.header and self.no_header:
            raise InputError("give --header or --no-header, not both")
        if self.null and self.no_null:
            raise InputError("give --null or --no-null, not both")
        if self.pattern:
            self.check_options_beside_pattern()

    def check_options_beside_pattern(self) -> None:
        for name in "separator", "source", "target":
            if getattr(self, name):
                raise InputError(f"--pattern describes the whole line; leave out --{name}")
        if self.weight and self.weight.lower() not in ("none", NO_WEIGHTS):
            raise InputError(
                "--pattern describes the whole line; write {weight} in it, and leave out --weight"
            )

    def link_changes(self, is_undirected: bool) -> LinkChanges:
        """Return what the options do to the links of a graph, which may itself say that it is undirected."""
        undirected = self.undirected or is_undirected
        return LinkChanges(undirected, self.reverse and not undirected)

    @property
    def choices(self) -> Choices:
        weight = "none" if (self.weight or "").lower() == "none" else self.weight
        is_header_stated = self.header or self.no_header
        return Choices(
            format=None if self.pattern else self.format,
            source=self.source,
            target=self.target,
            weight=None if weight == NO_WEIGHTS else weight,
            ignores_weights=weight == NO_WEIGHTS,
            comments=not self.no_comments,
            pattern=os.fsencode(self.pattern or ""),
            separator=SEPARATORS.get(self.separator or "") or unescaped(os.fsencode(self.separator or "")),
            header=self.header if is_header_stated else None,
            skip=self.skip,
            max_bad_lines=self.max_bad_lines,
            null=os.fsencode(self.null or ""),
            no_null=self.no_null,
            where=tuple(map(Condition.parse, self.where)),
            has_pages=bool(self.pages),
        )


@dataclass(frozen=True)
class GraphOptions(ReadingOptions):
    """Reading the input"""

    merge_duplicates: bool = option(False, "Make repeated links one; their weights add up.")
    drop_self_links: bool = option(False, "Leave out links from a page to itself. The page stays.")
    bipartite: bool = option(
        False,
        "Sources and targets are different things: prefix each with its column's name, and link both ways.",
    )

    def link_changes(self, is_undirected: bool) -> LinkChanges:
        return super().link_changes(is_undirected)._replace(drop_self_links=self.drop_self_links)

    @property
    def choices(self) -> Choices:
        return super().choices._replace(bipartite=self.bipartite)


@dataclass(frozen=True)
class OutputOptions(Options):
    """The result"""

    output: str | None = option(None, "A local file, or a job folder in HDFS. Default: standard output.")
    overwrite: bool = option(False, "Replace an existing output, once the new result is whole.")


@dataclass(frozen=True)
class ClusterOptions(Options):
    """On a cluster"""

    define: tuple[str, ...] = option((), "A Hadoop or Spark setting; repeatable.", Kind("KEY=VALUE", setting))
    queue: str | None = option(None, "The YARN queue.", Kind("NAME"))
    python: str | None = option(None, "The workers' Python; with --python-archive, its path in the archive.")
    python_archive: str | None = option(None, "A packed Python (.tar.gz or .zip) to ship to the workers.")
    streaming_jar: str | None = option(None, "hadoop-streaming.jar, where Hadoop keeps it somewhere unusual.")

    @property
    def defined(self) -> dict[str, str]:
        return dict(text.split("=", 1) for text in self.define)


@dataclass(frozen=True)
class RunOptions(OutputOptions, ClusterOptions):
    """Running"""

    engine: str | None = option(None, "Default: hadoop for an input in HDFS, else local.", ENGINE)
    work: str | None = option(None, "Keep each step's folder here, and carry on from those.", Kind("DIR"))
    summary: str | None = option(None, "Write the run's figures, settings and steps here.", Kind("FILE.json"))
    stages: str = option("auto", "lines are readable, blocks are fast.", choice("auto", "lines", "blocks"))
    memory: int = option(1024, "The most memory that one task may use.", whole(512, placeholder="MB"))
    mappers: int | None = option(None, "About how many splits a step's input gets.", whole(1, 100_000))
    reducers: int | None = option(None, "Reducers per step; with blocks, partitions.", whole(1, 50_000))
    dry_run: bool = option(False, "Print the commands, and run none.")
    verbose: bool = option(
        False, "Also say why this plan was chosen, and pass Hadoop's or Spark's own log through."
    )
    master: str | None = option(None, "The Spark master. Default: Spark embedded here.", Kind("URL"))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.handle_hadoop_settings()
        if self.master and self.engine not in (None, "spark"):
            raise InputError(f"--master is Spark's; leave it out, or --engine {self.engine}")

    def handle_hadoop_settings(self) -> None:
        """Refuse a number of reducers in --define."""
        if keys := self.defined.keys() & REDUCER_SETTINGS:
            key = min(keys)
            raise InputError(f"--define {key}: give --reducers instead, since some steps must have just one")
