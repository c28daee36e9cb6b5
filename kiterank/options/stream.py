"""The options of `stream`."""

from __future__ import annotations

from dataclasses import dataclass

from kiterank.flags import COMMAND, Kind, checked, option, whole
from kiterank.options.common import (
    RunOptions,
)
from kiterank.values import (
    REDUCER_SETTINGS,
    setting,
)
from kitestream.mapreduce import InputError


@dataclass(frozen=True)
class StreamOptions(RunOptions):
    """Your scripts"""

    mapper: tuple[str, ...] = option((), "Your mapper; default: cat. Repeat it for a chain of jobs.", COMMAND)
    reducer: tuple[str, ...] = option((), "Your reducer; without one the job only maps. Repeatable.", COMMAND)
    combiner: tuple[str, ...] = option((), "Your combiner. Repeatable; NONE for a job without one.", COMMAND)
    partitioner: str | None = option(
        None, "KeyFieldBasedPartitioner, or another class of Hadoop's.", Kind("CLASS")
    )
    iterations: int | None = option(
        None, "Feed the output back as input: so many rounds.", whole(1, 1_000_000)
    )
    input: tuple[str, ...] = option((), "A further input of the first job; repeatable.")
    reducers: int | None = option(None, "Reducers for each job; 0 only maps. Default: 1.", whole(0, 50_000))
    file: tuple[str, ...] = option((), "Another file to ship beside the scripts; repeatable.")
    env: tuple[str, ...] = option((), "A variable for the scripts; repeatable.", Kind("KEY=VALUE", setting))
    as_folder: bool = option(
        False, "Write --output as Hadoop Streaming does: a folder of part-00000 and so on."
    )
    check: bool = option(False, "Run locally with varied splits, orders and combining; report what changes.")

    @property
    def variables(self) -> dict[str, str]:
        return dict(text.split("=", 1) for text in self.env)

    def handle_hadoop_settings(self) -> None:
        """Move a number of reducers from --define to --reducers, and --partitioner into --define."""
        defined = self.defined
        for key in defined.keys() & REDUCER_SETTINGS:
            reducers = checked("reducers", self.__dataclass_fields__["reducers"], defined.pop(key))
            if self.reducers not in (None, reducers):
                raise InputError(f"--define {key} and --reducers disagree; give one")
            object.__setattr__(self, "reducers", reducers)
        if name := self.partitioner:
            defined["mapred.partitioner.class"] = (
                name if "." in name else f"org.apache.hadoop.mapred.lib.{name}"
            )
        object.__setattr__(self, "define", tuple(map("=".join, defined.items())))
