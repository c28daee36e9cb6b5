"""What a ranking computed: in words, and as a `pagerank` command."""

from __future__ import annotations

import dataclasses
import shlex
import sys
from operator import ne
from pathlib import Path
from typing import NamedTuple

from kiterank.flags import dashed
from kiterank.options import GraphOptions, PageRankOptions
from kiterank.progress import counted
from kitestream.formats.ranks import default_format

CONVENTIONS = {
    "classic": "",
    "probability": "convention probability",
    "neo4j": "convention neo4j",
    "spark": "pages dropped as Spark's example drops them",
}


class Links(NamedTuple):
    """What was made of the input's links."""

    direction: str = ""  # Empty, "reversed" or "undirected".
    merged: bool = False
    unweighted: bool = False


class Method(NamedTuple):
    links: Links
    convention: str = "classic"
    # What ranks of mean 1 were multiplied by: "1", "1/N", or "any" for a factor that has to be found.
    scale: str = "1"

    @property
    def usual_scale(self) -> bool:
        return self.scale == ("1/N" if self.convention == "probability" else "1")

    @property
    def usual_updates(self) -> int:
        return 19 if self.convention == "neo4j" else 10

    def distance(self, other: Method) -> float:
        """How many separate choices lie between two methods. An odd scale is the least likely of them."""
        choices = sum(map(ne, self.links, other.links)) + (self.convention != other.convention)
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
    precision: str = ""

    def iterations(self, updates: int) -> int:
        return updates + (self.method.convention == "neo4j")

    def __str__(self) -> str:
        links, fewest = self.method.links, self.iterations(self.fewest)
        if self.most is None:
            count = f"{fewest} or more iterations"
        elif self.most > self.fewest:
            count = f"{fewest} to {self.iterations(self.most)} iterations"
        else:
            count = counted(fewest, "iteration")
        traits = [count, f"damping {self.damping:.12g}", CONVENTIONS[self.method.convention]]
        optional = {f"links {links.direction}": links.direction, "duplicates merged": links.merged}
        optional |= {"weights ignored": links.unweighted, f"only the top {self.top}": self.top}
        traits += [trait for trait, holds in optional.items() if holds]
        return ", ".join(filter(None, [*traits, *self.oddities, self.precision]))

    def command(self, graph: str, reading: GraphOptions, format: str) -> str | None:
        """The command that prints these ranks, in `format` if that is one of ours."""
        links, convention, _ = self.method
        if self.oddities or convention == "spark":
            return None
        given = {field.name: getattr(reading, field.name) for field in dataclasses.fields(GraphOptions)}
        given |= {"reverse": links.direction == "reversed", "undirected": links.direction == "undirected"}
        given |= {"merge_duplicates": links.merged, "weight": "none" if links.unweighted else reading.weight}
        format = format if format in ("pairs", "nodes", "csv") else "tsv"
        given["top"] = self.top or None
        given["output_format"] = None if format == default_format(convention) else format
        program = "invoke" if Path(sys.argv[0]).name in ("invoke", "inv") else "kiterank"
        words = [program, "pagerank", "./" + graph if graph.startswith("-") and graph != "-" else graph]
        words += ["--iterations", str(self.iterations(self.updates)), "--damping", f"{self.damping:.12g}"]
        for name, value in {"convention": convention, **given}.items():
            if value != getattr(PageRankOptions, name):
                words += [dashed(name)] if value is True else [dashed(name), str(value)]
        return shlex.join(words)
