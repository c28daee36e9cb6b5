"""Opening a product's inputs, and choosing the readings under which they can be multiplied."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from kiterank.jobs.matmul.matching import Matching, Misfit, Operand
from kiterank.options import ProductOptions
from kiterank.runner.reads import Reads
from kiterank.sniff.matrix import Grid
from kiterank.sniff.readings import IF_ASKED, LIKELY, Candidate, Readings
from kiterank.storage.inputs import Given
from kitestream.formats.fields import count_up
from kitestream.mapreduce import InputError

Pair = tuple[Candidate, Candidate]
AS = {"matrix": "a grid", "triples": "triples"}


def rank_of(pair: Pair) -> int:
    """How unlikely two readings are together."""
    ranks = [reading.rank for reading in pair]
    for at, (reading, other) in enumerate((pair, pair[::-1])):
        factor = reading.factors[0]
        # Beside a list, a few lines that count up may well be its vector.
        if factor.is_vector and other.factors[0].rows.is_listed and other.rank == LIKELY:
            indices = sorted(factor.rows.labels or [b""], key=len)
            if factor.rows.is_listed and len(indices) == factor.values <= 3 and count_up(sorted(indices)):
                ranks[at] = LIKELY
    return max(ranks)


class Operands:
    def __init__(self, paths: Sequence[Given], options: ProductOptions, reads: Reads) -> None:
        self.options = options
        formats = (options.format or "").split(",") * 2
        is_twice = (
            len(paths) == 2
            and isinstance(paths[0], str)
            and paths[0] == paths[1]
            and formats[0] == formats[1]
        )
        role = (
            "twice" if is_twice else "one" if paths[1:] else "transposed" if options.transpose else "square"
        )
        pages = reads.open(options.pages, options.encoding) if options.pages else None
        self.is_square = role == "square"
        self.readings = []
        for path, format in zip(paths[:1] if is_twice else paths, formats):
            choices = options.choices._replace(
                format=format if format and not options.pattern else None, numbers=True
            )
            self.readings.append(
                Readings(reads.open(path, options.encoding, True, choices), options, pages, role)
            )
        found = [it.found for it in self.readings]
        self.matching = self.choose(
            list(product(found[0], found[1])) if found[1:] else [(it, it) for it in found[0]]
        )
        self.factors = list(dict.fromkeys([self.matching.left.factor, self.matching.right.factor]))
        reads.inputs += [factor.input for factor in self.factors]
        for factor in self.factors:
            factor.accept()
        self.check_options()

    def match(self, pair: Pair) -> Matching:
        left, right, transpose = pair[0].factors[0], pair[1].factors[-1], self.options.transpose or ""
        listed = left.page_list or right.page_list
        operands = Operand(left, "a" in transpose), Operand(right, "b" in transpose)
        by_position = "matrix" in (self.options.format or "")
        return Matching(*operands, self.is_square, by_position, listed.names() if listed else {})

    def choose(self, pairs: list[Pair]) -> Matching:
        fitting, misfits = [], []
        for pair in sorted(pairs, key=rank_of):
            try:
                fitting.append((pair, self.match(pair)))
            except Misfit as misfit:
                misfits.append((pair, misfit))
        unasked = [it for it in fitting if rank_of(it[0]) < IF_ASKED]
        best = [it for it in unasked if rank_of(it[0]) == rank_of(unasked[0][0])]
        if all(it.triples and it.triples.is_sorted for it in (best[-1][0] if best else ())):
            # Two sorted tables that can both be triples are not one of each kind.
            best = [it for it in best if it[0][0].factors[0].format == it[0][1].factors[0].format]
        self.check_size_lines([it[0] for it in best], pairs)
        if len(best) == 1:
            return best[0][1]
        ways = "; or ".join(self.option_for(matching) for _, matching in best or fitting)
        if best:
            names = " and ".join(it.source.name for it in self.readings)
            raise InputError(f"{names} can be read in several ways whose shapes fit; give {ways}")
        error = misfits[0][1] if misfits else InputError("the shapes fit no usual reading")
        raise InputError(error.cause + (f". To read it otherwise, give {ways}" if ways else ""), error.file)

    def option_for(self, matching: Matching) -> str:
        factors = matching.left.factor, matching.right.factor
        formats = ",".join(dict.fromkeys(factor.format for factor in factors))
        kinds = dict.fromkeys(
            "a vector" if it.is_vector and it.rows.is_listed else AS.get(it.format, "links") for it in factors
        )
        return f"--format {formats} for {' times '.join(kinds)}"

    def check_size_lines(self, chosen: list[Pair], pairs: list[Pair]) -> None:
        """On the right, one shows in a shape that does not fit; on the left, nothing else would show it."""
        left, right = (chosen or pairs)[0]
        first, second = left.factors[0], right.factors[0]
        if isinstance(first, Grid) and not (self.is_square and chosen):
            first.check_size_line((first.rows.size or 1) - 1)
        if isinstance(second, Grid) and (not chosen or self.options.transpose):
            second.check_size_line((second.rows.size or 1) - 1)

    def check_options(self) -> None:
        options = self.options
        if any(factor.rows.is_listed for factor in self.factors):
            return
        where = any(factor.input.choices.where for factor in self.factors)
        given = {"source": options.source, "target": options.target, "weight": options.weight, "where": where}
        given |= {"undirected": options.undirected, "reverse": options.reverse, "pages": options.pages}
        given["format"] = options.format not in (None, "matrix", "mtx", "matrix,matrix")
        for name in filter(given.get, given):
            errors = [error for readings in self.readings for error in readings.errors]
            cause = f"--{name} is for triples and graphs, and this is read as {self.factors[0].description}"
            raise errors[0] if errors else InputError(cause, self.factors[0].input.name)
