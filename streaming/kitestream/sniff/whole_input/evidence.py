"""What reading the whole input shows for or against a guess, and how that travels from the mappers to the Master."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING

from kitestream.formats.counts import ReadCounts
from kitestream.mapreduce import increment, tell_master
from kitestream.sniff.reading import NULL_LIKE_WORDS
from kitestream.sniff.whole_input.odd_names import OddName, OddNames

if TYPE_CHECKING:
    from kitestream.runtime.counters import Counters


@dataclass
class Evidence(ReadCounts):
    """A field that is a number travels as a counter of the same name, with no more code than its line here."""

    row_like_comments: int = 0  # Such as `#tag<TAB>user`.
    comment_like_targets: int = 0  # The lines with a target such as `#tag`.
    # For `Checks.one_link_per_line`: the lines whose source, or a target, has a blank, a semicolon or a bar.
    sources_with_list_marks: int = 0
    targets_with_list_marks: int = 0
    # These three are counted only under `Checks.first_line` or `counts`: all lines, all links, and some of those.
    lines_for_first_line: int = 0
    links_for_first_line: int = 0
    links_to_first_line: int = 0  # Those between a page of the first line and another page.
    # How often each word such as NULL is a source, and a target.
    null_like_sources: Counter[bytes] = field(default_factory=Counter)
    null_like_targets: Counter[bytes] = field(default_factory=Counter)
    odd_names: OddNames = field(default_factory=OddNames)
    # A mapper does not report these three, since it sees only its own split.
    pages: int = 0
    bad_lines: int = 0
    repeated_source: str = ""  # A page that starts several lines, as a message shows it.

    def report(self) -> None:
        """Send what a mapper has found to the Master. On Hadoop a message is slow, so most goes by counters."""
        increment(**{name: getattr(self, name) for name in COUNTER_NAMES})
        for end, words in ("sources", self.null_like_sources), ("targets", self.null_like_targets):
            increment(**{f"{word.decode()}_{end}": count for word, count in words.items()})
        if self.types:
            tell_master("types", *self.types.items())
        if self.odd_names.are_many:
            increment(many_odd_names=1)
        else:
            for odd_name in self.odd_names.found:
                tell_master("odd name", *odd_name)

    @staticmethod
    def received(counters: Counters) -> Evidence:
        """Return all that the tasks of the step that read a graph have reported."""
        evidence = Evidence(bad_lines=counters["bad_lines"])
        for name in COUNTER_NAMES:
            setattr(evidence, name, counters[name])
        for word in NULL_LIKE_WORDS:
            evidence.null_like_sources[word] = counters.numbers[f"{word.decode()}_sources"]
            evidence.null_like_targets[word] = counters.numbers[f"{word.decode()}_targets"]
        for types in counters.sorted_messages("types"):
            evidence.types.update(dict(types))
        evidence.odd_names.are_many = counters.numbers["many_odd_names"] > 0
        for odd_name in counters.sorted_messages("odd name"):
            evidence.odd_names.add(OddName(*odd_name))
        evidence.pages = counters["pages"] if evidence.rows else 0  # A reducer without input reports nothing.
        (evidence.repeated_source,) = min(counters.sorted_messages("repeated"), default=[""])
        return evidence


COUNTER_NAMES = [
    each.name
    for each in fields(Evidence)
    if isinstance(each.default, int) and each.name not in ("pages", "bad_lines")
]
