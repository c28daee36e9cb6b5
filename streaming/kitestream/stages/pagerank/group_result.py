"""A task's share of the groups of --personalize-each, and printing their ranks."""

from __future__ import annotations

from itertools import islice

from kitestream.arrays.names import NameList
from kitestream.formats.ranks import GROUP_CSV_HEADER
from kitestream.mapreduce import output, task_number
from kitestream.mapreduce.task import STATUS, report
from kitestream.pagerank.groups import GroupRanker, RankedGroup, joined_groups
from kitestream.pagerank.outcome import Outcome, joined_outcomes
from kitestream.pagerank.printing import LINES_AT_ONCE, Ranked, group_lines

LINES_JOINED = 1 << 18  # The groups of a block are printed together, unless they have more lines than this.


class Share:
    """The groups that this task ranks. The tasks' shares are in order, and so the parts of the result are too."""

    def __init__(self, path: str, reducers: int) -> None:
        """`path` is the file that has the names of all groups."""
        with open(path, "rb") as file:
            count = sum(1 for _ in file)
            self.first, self.end = count * task_number() // reducers, count * (task_number() + 1) // reducers
            file.seek(0)
            self.names = NameList.from_bytes([line[:-1] for line in islice(file, self.first, self.end)])

    def rank_and_print(self, ranker: GroupRanker, width: int, pages: NameList, format: str) -> Outcome:
        if format == "csv" and self.first == 0:
            output.write(GROUP_CSV_HEADER)
        outcomes = []
        for first in range(self.first, self.end, width):
            block = ranker.rank(slice(first, min(first + width, self.end)))
            outcomes.append(joined_outcomes(ranked.outcome for ranked in block))
            if sum(len(ranked.pages) for ranked in block) <= LINES_JOINED:
                self.print(block, pages, format)
                block.clear()
            while block:  # Each is freed once it is printed, since the next block needs the memory.
                self.print([block.pop(0)], pages, format)
            report(f"{STATUS}{first + 1 - self.first} of {self.end + 1 - self.first}")
        return joined_outcomes(outcomes)

    def print(self, groups: list[RankedGroup], pages: NameList, format: str) -> None:
        numbers, all_ids, ranks = joined_groups(groups)
        start = 0
        for ids in filter(len, pages.batches(all_ids, LINES_AT_ONCE)):
            part = slice(start, start + len(ids))
            names = self.names.take(numbers[part] - self.first)
            output.write(group_lines(names, Ranked(pages.take(ids), ranks[part]), format))
            start = part.stop
