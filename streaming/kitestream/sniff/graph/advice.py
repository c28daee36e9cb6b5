"""Naming the options that settle a doubt. Each is tried on the head first, so that none leads astray."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple

from kitestream.formats.pattern import compiled
from kitestream.mapreduce import InputError, quoted
from kitestream.sniff.choices import Choices
from kitestream.sniff.graph.checks import MARKS, Sample, first_suspicion
from kitestream.sniff.graph.doubt import LIST_FORMATS, OTHER_COLUMNS, Doubt, Option
from kitestream.sniff.graph.numbered_columns import NumberedColumns
from kitestream.sniff.graph.patterns import likely_patterns
from kitestream.sniff.graph.tables import find_usual_header
from kitestream.sniff.graph.trial import try_first_candidate
from kitestream.sniff.head import Head
from kitestream.sniff.lines import ParsedLine, are_distinct, show_links

LINES_FOR_EACH_BAD_ONE = 20  # An option still counts as working if one line in so many is bad.
MOST_PAIRS_TRIED, PAIRS_OFFERED = 10, 2
FIRST_TWO_COLUMNS: list[Option] = [{"weight": "3"}, {"weight": "none"}]  # For lines that are no table.


class Offer(NamedTuple):
    """An option under which the head can be read."""

    option: Option
    lines: list[ParsedLine]
    is_suspect: bool  # Whether the links that it gives look wrong.
    bad_line: int = 0  # The first line that it cannot read, if there are a few.

    def has_same_links(self, other: Offer) -> bool:
        return [line[1:] for line in self.lines] == [line[1:] for line in other.lines]

    @property
    def fit(self) -> int:
        """The links that lead to a page which starts a line, less those that do not."""
        sources = {line.page for line in self.lines}
        return sum(1 if link in sources else -1 for line in self.lines for link in line.links)

    def gives_way_to(self, by_pattern: Offer) -> bool:
        """Leaving out all but two columns reads any line, so it gives way to a pattern that explains more."""
        return self.fit < by_pattern.fit if "source" in self.option else "weight" in self.option

    def describe(self, doubtful_line: int) -> str:
        shown = [line for line in self.lines if line.number == doubtful_line] or self.lines
        text = f"{' '.join(map(as_flag, self.option, self.option.values()))} for {show_links(shown)}"
        if self.bad_line:
            text += f", once line {self.bad_line} is corrected or skipped by --max-bad-lines"
        return f"only if that is meant, {text}" if self.is_suspect else text


def with_advice(head: Head, doubt: Doubt) -> InputError:
    """Return the error for a doubt, with each option that reads the head in a way of its own. Suspect ones are last."""
    table = NumberedColumns.of(head) if OTHER_COLUMNS in doubt.options else None
    offers: list[Offer] = []
    for option in [*doubt.options, *LIST_FORMATS] if doubt.options else []:
        for offer in offers_for(option, head, doubt, table):
            if not any(map(offer.has_same_links, offers)):
                offers.append(offer)
    by_pattern = next(
        filter(None, (try_option(head, option, False) for option in pattern_options(head))), None
    )
    if by_pattern and not any(map(by_pattern.has_same_links, offers)):
        offers = [offer for offer in offers if not offer.gives_way_to(by_pattern)] + [by_pattern]
    sound = [offer.describe(doubt.line) for offer in offers if not offer.is_suspect]
    suspect = [offer.describe(doubt.line) for offer in offers if offer.is_suspect]
    advice = "; or ".join((sound or ["--pattern to describe the lines"]) + suspect)
    columns = f". Its columns are:\n{table}" if any("source" in offer.option for offer in offers) else ""
    cause = f"{quoted(head.line(doubt.line))} {doubt.cause}; give {advice}{columns}"
    return InputError(cause, head.name, doubt.line)


def offers_for(option: Option, head: Head, doubt: Doubt, table: NumberedColumns | None) -> list[Offer]:
    """Return the offers that one of a doubt's options stands for."""
    if option is OTHER_COLUMNS and table:
        return offers_of_columns(head, table)
    options = FIRST_TWO_COLUMNS if option is OTHER_COLUMNS else [option]
    tried = (
        try_option(head, each, option in doubt.options)
        for each in options
        if is_left_open(each, head.choices)
    )
    return list(filter(None, tried))


def offers_of_columns(head: Head, table: NumberedColumns) -> list[Offer]:
    """Offer the likeliest pair of columns that works, and the next if that too shares names or is the first two."""
    offers: list[Offer] = []
    pairs = 0
    for pair in table.pairs()[:MOST_PAIRS_TRIED]:
        if pairs and not (table.shares_names(pair) or pair == (0, 1)):
            continue
        tried = (
            try_option(head, option, pair == (0, 1))
            for option in table.options(pair, not head.choices.weight)
        )
        if found := sorted(filter(None, tried), key=lambda offer: bool(offer.bad_line)):
            offers += found[:1] if pairs else found
            pairs += 1
        if pairs == PAIRS_OFFERED:
            break
    return offers


def is_left_open(option: Option, choices: Choices) -> bool:
    """True unless the user has given this option already."""
    return all(getattr(choices, name) == getattr(Choices(), name) for name in option)


def try_option(head: Head, option: Option, may_be_suspect: bool) -> Offer | None:
    """Return the offer, if the option gives a link between two pages, of a weight above 0."""
    if head.has_counts_above and option.keys() & {
        "format",
        "pattern",
    }:  # With those, nobody looks for counts.
        option = {"skip": head.choices.skip, **option}
    chosen = head.with_choices(**option)
    try:
        reading, lines = try_first_candidate(
            chosen, head.choices.max_bad_lines + len(head.lines) // LINES_FOR_EACH_BAD_ONE
        )
    except (InputError, ValueError):  # The second is for a pattern that makes no sense.
        return None
    links = ((line.page, *link) for line in lines for link in zip(line.links, line.weights or repeat(1)))
    if not any(source != target and weight for source, target, weight in links):
        return None
    sample = Sample(lines)
    repeats_a_list = option.get("format") == "adjacency" and not are_distinct([line.page for line in lines])
    is_unsound_pattern = "pattern" in option and not are_links_between_pages(sample)
    is_suspect = bool(first_suspicion(sample)) or repeats_a_list or is_unsound_pattern
    if is_suspect and not may_be_suspect:
        return None
    try:
        chosen.parse(reading, head.choices.max_bad_lines)
    except InputError as error:
        return Offer(option, lines, is_suspect, error.line)
    return Offer(option, lines, is_suspect)


def are_links_between_pages(sample: Sample) -> bool:
    """A pattern is our own idea, so it must meet more: some target is a source, and has no mark that sources lack."""
    for mark in map(re.compile, MARKS.values()):
        if any(map(mark.search, sample.targets)) and not any(map(mark.search, sample.sources)):
            return False
    return len(sample.sources) < 2 or not sample.sources.isdisjoint(sample.targets)


def pattern_options(head: Head) -> Iterator[Option]:
    """Yield the likely patterns, each with the option that passes over a header, if the head has one."""
    above: Option = {}
    lines = head.rows()[1:] if head.choices.header else head.rows()
    with suppress(InputError):
        if head.choices.header is None and (found := find_usual_header(head)):
            _, header = found
            above = {"header": True} if header.number == lines[0].number else {"skip": header.number}
            lines = head.rows(below_header=header.number)
    for template in likely_patterns([line.text for line in lines]):
        yield {**above, "pattern": template}


def as_flag(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name} {compiled(value).shown if isinstance(value, bytes) else value}"
