"""What every call of the library does with its keywords, and the choice between a job and this process."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, TypeVar

from kiterank.cli.screen import Screen
from kiterank.options import NO_WEIGHTS, ClusterOptions, Options, PageRankOptions, ProductOptions
from kiterank.progress import SILENT, Listener, show, using_listener
from kiterank.runner.signals import end_if_program_ends
from kitestream.mapreduce import InputError, as_ours

AnyOptions = TypeVar("AnyOptions", bound=Options)

NETWORKX_KEYWORDS = {
    "alpha": "damping",
    "personalization": "personalize",
    "max_iter": "iterations",
    "tol": "tolerance",
    "nstart": "start",
    "dangling": "dead_ends",
}
# Any of these asks for a job: it names a path, or says how the job is to run.
OPTIONS_OF_A_JOB = (
    *("output", "summary", "pages", "personalize", "personalize_each", "start_file"),
    *("engine", "master", "work", "mappers", "reducers", "dry_run"),
    *(field.name for field in fields(ClusterOptions)),
)


class UnknownKeyword(InputError, TypeError):
    """It is a TypeError too, as for any function of Python's."""


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def asks_for_a_job(options: PageRankOptions | ProductOptions) -> bool:
    return options.stages != "auto" or any(getattr(options, name, None) for name in OPTIONS_OF_A_JOB)


def unknown_keyword(keyword: str, known: list[str]) -> UnknownKeyword:
    if NETWORKX_KEYWORDS.get(keyword) in known:
        return UnknownKeyword(
            f"{keyword}: no such keyword; for NetworkX's {keyword}, see {NETWORKX_KEYWORDS[keyword]}"
        )
    matches = get_close_matches(keyword, known, n=1)
    advice = f"did you mean {matches[0]}?" if matches else "the keywords are the command's options"
    return UnknownKeyword(f"{keyword}: no such keyword; {advice}")


def listener_for(progress: Any) -> Listener:
    """Return the listener for the keyword `progress`, which is a boolean or a function."""
    if progress is True:
        return Screen()
    return Listener(progress) if progress else SILENT


@contextmanager
def library_call(kind: type[AnyOptions], options: Mapping[str, Any]) -> Iterator[AnyOptions]:
    """Yield the checked options. Meanwhile, progress goes where the caller asked, and an OSError becomes ours."""
    keywords = dict(options)
    progress = keywords.pop("progress", None)
    for keyword in keywords:
        if keyword not in kind.__dataclass_fields__:
            raise unknown_keyword(keyword, [*kind.__dataclass_fields__, "progress"])
    if "weight" in keywords and keywords["weight"] is None:  # As in NetworkX.
        keywords["weight"] = NO_WEIGHTS
    with using_listener(listener_for(progress)):
        try:
            yield kind(**keywords)
        except OSError as error:
            raise as_ours(error) from error
        except RuntimeError:
            end_if_program_ends()  # The kernels' threads then refuse more work.
            raise
        finally:
            show("")
