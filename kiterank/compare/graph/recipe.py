"""What a ranking computed: in words, and as a `pagerank` command."""

from __future__ import annotations

import dataclasses
import shlex
import sys
from itertools import compress
from operator import ne
from pathlib import Path
from typing import NamedTuple

from kiterank.flags import dashed
from kiterank.options import DiffOptions, GraphOptions, PageRankOptions
from kiterank.progress import counted
from kiterank.results.precision import Allowance
from kitestream.formats.ranks import default_format

CONVENTIONS = {
    "classic": "",
    "probability": "convention probability",
    "neo4j": "convention neo4j",
    "spark": "pages dropped as Spark's example drops them",
}
DEAD_ENDS = {None: "", "drop": "dead ends dropped", "spread": "dead ends spread"}


class Links(NamedTuple):
    """What was made of the input's links."""

    direction: str = ""  # Empty, "reversed" or "undirected".
    merged: bool = False
    unweighted: bool = False
    loopless: bool = False

    @classmethod
    def under(cls, options: GraphOptions) -> Links:
        direction = "undirected" if options.undirected else "reversed" if options.reverse else ""
        return cls(direction, options.merge_duplicates, False, options.drop_self_links)

    def __str__(self) -> str:
        words = f"links {self.direction}", "duplicates merged", "weights ignored", "self-links dropped"
        return ", ".join(compress(words, self))


class Attempt(NamedTuple):
    """A run on the graph. Here `probability` only spreads the dead ends' rank, and divides by nothing."""

    links: Links
    convention: str
    damping: float
    personalized: bool = False
    start: float | None = None  # In place of the convention's.
    rounding: str = ""  # A format, such as .4f, by which ranks are rounded in each iteration,
    factor: float = 1.0  # once they are multiplied by this.
    # Start from only the pages that Spark's example still has after this many updates.
    survivors: int = 0
    start_file_factor: float = 0.0  # Start from the ranks of --start FILE, times this.


class Method(NamedTuple):
    links: Links
    convention: str = "classic"
    # What ranks of mean 1 were multiplied by: "1", "1/N", or "any" for a factor that has to be found.
    scale: str = "1"
    personalized: bool = False
    start: str = ""  # As --start takes it.
    rounding: str = ""

    @property
    def usual_scale(self) -> bool:
        return self.scale == ("1/N" if self.convention == "probability" else "1")

    @property
    def flags(self) -> tuple[str, str | None]:
        """--convention and --dead-ends."""
        if self.usual_scale or self.scale == "any" or self.convention in ("neo4j", "spark"):
            return self.convention, None
        return ("classic", "spread") if self.convention == "probability" else ("probability", "drop")

    @property
    def usual_updates(self) -> int:
        return 19 if self.convention == "neo4j" else 10

    def distance(self, other: Method) -> float:
        """How many separate choices lie between two methods. An odd scale is the least likely of them."""
        choices = sum(map(ne, self.links, other.links)) + (self.convention != other.convention)
        choices += self.personalized != other.personalized
        odd = not self.usual_scale and self.scale != other.scale
        return choices + odd * (2.5 if self.scale == "any" else 1.5)


class Recipe(NamedTuple):
    method: Method
    damping: float
    updates: int
    # The range of updates that the file cannot tell apart; no end once the ranks have converged.
    fewest: int = 0
    most: int | None = None
    top: int = 0
    # What else is true of the file, that `pagerank` cannot do.
    oddities: tuple[str, ...] = ()
    allowance: Allowance = Allowance()
    factor: float = 1.0  # From the attempt's ranks to the file's.
    attempt: Attempt = Attempt(Links(), "classic", 0.85)
    ignores_personalization: bool = False

    @property
    def can_be_followed(self) -> bool:
        """Whether the reference has the graph's own names."""
        return not any(it.startswith("indices") for it in self.oddities)

    def iterations(self, updates: int) -> int:
        return updates + (self.method.convention == "neo4j")

    def __str__(self) -> str:
        method, fewest = self.method, self.iterations(self.fewest)
        if self.most is None:
            count = f"{fewest} or more iterations"
        elif self.most > self.fewest:
            count = f"{fewest} to {self.iterations(self.most)} iterations"
        else:
            count = counted(fewest, "iteration")
        convention, dead_ends = method.flags
        traits = [count, f"damping {self.damping:.12g}", CONVENTIONS[convention], DEAD_ENDS[dead_ends]]
        traits += [method.start and f"a start of {method.start}", str(method.links)]
        optional = {
            "personalization ignored": self.ignores_personalization,
            f"only the top {self.top}": self.top,
        }
        traits += [trait for trait, holds in optional.items() if holds]
        precision = f"ranks {self.allowance.why} in each iteration" if method.rounding else self.allowance.why
        return ", ".join(filter(None, [*traits, *self.oddities, precision]))

    def command(self, graph: str, reading: DiffOptions, format: str) -> str | None:
        """The command that prints these ranks, in `format` if that is one of ours."""
        method, links, (convention, dead_ends) = self.method, self.method.links, self.method.flags
        if self.oddities or convention == "spark" or method.rounding:
            return None
        given = {field.name: getattr(reading, field.name) for field in dataclasses.fields(GraphOptions)}
        given |= {"reverse": links.direction == "reversed", "undirected": links.direction == "undirected"}
        given |= {"merge_duplicates": links.merged, "weight": "none" if links.unweighted else reading.weight}
        given |= {"drop_self_links": links.loopless, "dead_ends": dead_ends, "start": method.start or None}
        given["personalize"] = reading.personalize if method.personalized else None
        format = format if format in ("pairs", "nodes", "csv") else "tsv"
        given["top"] = self.top or None
        given["output_format"] = None if format == default_format(convention) else format
        program = "invoke" if Path(sys.argv[0]).name in ("invoke", "inv") else "kiterank"
        words = [program, "pagerank", "./" + graph if graph.startswith("-") and graph != "-" else graph]
        words += ["--iterations", str(self.iterations(self.updates)), "--damping", f"{self.damping:.15g}"]
        for name, value in {"convention": convention, **given}.items():
            if value != getattr(PageRankOptions, name):
                words += [dashed(name)] if value is True else [dashed(name), str(value)]
        return shlex.join(words)
