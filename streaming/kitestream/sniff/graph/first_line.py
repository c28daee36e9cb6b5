"""Checking that the first line belongs to the graph. It may be a header without the usual names, a title or a count.

Nothing is dropped on these signs. They only stop the run, so that the user can say what the line is.

`is_suspect` is asked at once if the head is the whole input. Otherwise `may_prove_suspect` says whether to have the
mappers count the `Totals`, and `is_suspect` is asked after the first job. In tests/sniff/, test_layouts.py tests
the first way and test_patterns.py the second.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from kitestream.formats.numbers import is_number
from kitestream.sniff.head import Head
from kitestream.sniff.lines import Line, are_all_digits, is_most, small_integer, words_of

MOST_LINES_ABOVE = 6
LONGEST_TITLE = 1000
ROWS_FOR_A_WIDTH = 100
TABLE_FILE_NAME = re.compile(r"\.[ct]sv(\.\w+)?$", re.I)
AROUND_THE_FIRST_NUMBER = re.compile(rb"^\s*(\D*)\d+(\D?).*", re.S)


class Totals(NamedTuple):
    """What stands below the first line, in the whole input."""

    lines: int
    links: int
    # The mappers count the first line's names too, and cannot say how many of those occur below.
    fewest_pages: int
    most_pages: int
    links_to_first_line: int = 0  # Those between one of its pages and another page.


class FirstLine:
    """A line at the top of a graph. The fields of all lines here are the names on them."""

    def __init__(self, head: Head, lines: list[Line], totals: Totals | None = None) -> None:
        """`lines` starts with this line. Without `totals`, the rest of them is all that there is."""
        self.head = head
        self.line, *self.below = lines
        self.names = self.line.fields
        # Files that were joined with `cat` repeat their header, so copies of this line say nothing.
        self.other_lines = [line for line in self.below if line.fields != self.names]
        self.other_names = {name for line in self.other_lines for name in line.fields}
        links, pages = sum(len(line.fields) - 1 for line in self.below), len(self.other_names)
        self.totals = totals or Totals(len(self.below), links, fewest_pages=pages, most_pages=pages)

    def is_suspect(self) -> bool:
        """True if the line may be a header, a title or a count."""
        if not self.other_names or len(self.line.text) > LONGEST_TITLE:
            return False
        if self.counts_what_follows():
            return True
        if self.is_known_to_be_a_link():
            return False
        return (
            self.has_words_above_numbers()
            or self.is_spelled_unlike_the_rest()
            or self.names_occur_nowhere_else()
        )

    def is_known_to_be_a_link(self) -> bool:
        """True if its pages are linked with others, if all names are numbers alike, or if the user says so."""
        are_numbers_alike = are_all_digits(self.names) and are_all_digits(self.other_names)
        return self.totals.links_to_first_line > 0 or are_numbers_alike or self.head.choices.says_edge_list

    def has_words_above_numbers(self) -> bool:
        """True for `u v` above `1 2`."""
        return are_all_digits(self.other_names)

    def is_spelled_unlike_the_rest(self) -> bool:
        """True for `Page Link` above `a b` and `b c`: no other name has the spelling of any of its names."""
        return len(self.other_lines) > 1 and set(map(spelling, self.names)).isdisjoint(
            map(spelling, self.other_names)
        )

    def names_occur_nowhere_else(self) -> bool:
        """True for `v1 v2` above `v3 v4` and `v4 v3`, where the other names do recur."""
        if not self.other_names.isdisjoint(self.names) or all(map(is_number, self.names)):
            return False
        if self.is_link_list_without_links():
            return False
        # Each line mentions its page and its links. With more mentions than pages, some name recurs.
        other_names_recur = self.totals.lines + self.totals.links > self.totals.fewest_pages
        usually_has_header = len(self.other_lines) > 1 and TABLE_FILE_NAME.search(self.head.name) is not None
        return other_names_recur or usually_has_header

    def is_link_list_without_links(self) -> bool:
        """True for `a<TAB>` above `b<TAB>c,d`. Nothing need link to such a page."""
        has_lists_below = any(len(line.fields) > 2 for line in self.below)
        return len(self.names) == 1 and self.line.text.endswith(b"\t") and has_lists_below

    def counts_what_follows(self) -> bool:
        """True for `3 3` above three links: each number is that of the lines, the links or the pages below."""
        is_repeated = len(self.other_lines) < len(self.below)
        if not are_all_digits(self.names) or is_repeated or len(self.below) < 2:
            return False
        page_counts = range(self.totals.fewest_pages, self.totals.most_pages + 1)
        counts = {self.totals.lines, self.totals.links, *page_counts}
        # A further column, such as that of the weights, may hold one of the counts.
        for numbers in set(map(small_integer, self.names)), set(self.numbers_on_line):
            unexplained = numbers - counts
            if numbers and (not unexplained or self.may_count_unnamed_pages(unexplained, numbers)):
                return True
        return self.has_width_of_its_own and not counts.isdisjoint(self.numbers_on_line)

    @property
    def numbers_on_line(self) -> list[int]:
        """All the numbers on the line, or none if it has anything else."""
        words = words_of(self.line.text)
        return list(map(small_integer, words)) if are_all_digits(words) else []

    @property
    def has_width_of_its_own(self) -> bool:
        """True for `3 4 0 0` above lines that all have two words, or all three."""
        widths = {len(words_of(line.text)) for line in self.below[:ROWS_FOR_A_WIDTH]}
        return len(self.below) > 2 and len(widths) == 1 and len(words_of(self.line.text)) not in widths

    def may_count_unnamed_pages(self, unexplained: set[int], numbers: set[int]) -> bool:
        """True for `9 3` above three links among five pages: the 9 may include pages that no line names.

        Any large number could be such a count, so something else must set the line apart too.
        """
        sources = len({line.fields[0] for line in self.below if len(line.fields) > 1})
        if min(unexplained) < sources:
            return False
        if self.has_another_shape():
            return True
        is_alone_or_beside_a_count = len(self.names) == 1 or not numbers.isdisjoint(
            [self.totals.lines, self.totals.links]
        )
        return is_alone_or_beside_a_count and self.other_names.isdisjoint(
            b"%d" % number for number in unexplained
        )

    def has_another_shape(self) -> bool:
        """True for `3 4` above `1 2 7`, or above `1: 2`: it has another width, or other marks at its first number."""
        widths = {len(line.fields) for line in self.below}
        if len(widths) == 1 and len(self.names) not in widths:
            return True
        return len(self.names) > 1 and marks_at_first_number(self.line) not in map(
            marks_at_first_number, self.below
        )

    def seems_to_stand_above(self) -> bool:
        """Like `is_suspect`, for a graph that could not be read, and so has no totals beyond its head."""
        may_count_the_rest = not self.head.whole and self.numbers_on_line and self.has_width_of_its_own
        return self.is_suspect() or bool(may_count_the_rest and max(self.numbers_on_line) >= len(self.below))

    def may_prove_suspect(self) -> bool:
        """True if the totals of the whole input could make the line suspect.

        If you add a sign to `is_suspect`, make sure that this is true wherever that sign may hold.
        """
        if len(self.line.text) > LONGEST_TITLE:
            return False
        if are_all_digits([*self.names, *self.other_names]):
            # The whole input has at least as many lines and pages as its head.
            least = min(len(self.below), len(self.other_names))
            if self.has_width_of_its_own:
                return max(self.numbers_on_line, default=0) >= least
            return min(map(small_integer, self.names)) >= least
        return self.other_names.isdisjoint(self.names)


def spelling(name: bytes) -> tuple[bool, bool, bool]:
    """Return whether a name is a number, starts with a capital, and ends in a digit."""
    return is_number(name), name[:1].isupper(), name[-1:].isdigit()


def marks_at_first_number(line: Line) -> bytes:
    return AROUND_THE_FIRST_NUMBER.sub(rb"\1\2", line.text[:99])


def count_lines_above(head: Head, lines: list[Line]) -> int:
    """Return how many lines seem to stand above a graph that could not be read. Their fields are their words."""
    for count, line in enumerate(lines[:MOST_LINES_ABOVE]):
        if not (
            is_size_above_longer_lines(line, lines[count + 1 :])
            or FirstLine(head, lines[count:]).seems_to_stand_above()
        ):
            return count
    return 1  # If all seem so, the signs mean little.


def is_size_above_longer_lines(line: Line, below: list[Line]) -> bool:
    """True for a lone number above lines that are mostly longer, or large numbers above lines that all are."""
    longer = sum(len(other.fields) > len(line.fields) for other in below)
    if len(line.fields) == 1 and is_number(line.fields[0]) and is_most(longer, len(below)):
        return True
    are_large = all(word.isdigit() and small_integer(word) >= len(below) for word in line.fields)
    are_pages = {word for other in below for word in other.fields}.issuperset(line.fields)
    return longer == len(below) > 2 and are_large and not are_pages
