#!/usr/bin/env python3
"""Add up the shares that came to each page, and give it its new rank.

In:  page <TAB> rank <TAB> link,link   and   page <TAB> sum of shares   (grouped by page)
Out: page <TAB> new rank <TAB> link,link
Counters: the dead ends' rank, the summed change in rank and the total rank, in units of 2^-60

Only `probability` needs --pages and --dangling, which are counters of earlier steps.
"""

from kitestream.mapreduce.errors import InputError
from kitestream.mapreduce.protocol import emit, increment, quoted, read_groups, run
from kitestream.pagerank.pages import Page
from kitestream.pagerank.rule import Rule, from_units, to_units


def main(
    damping: float = 0.85,
    convention: str = "classic",
    pages: int = 0,
    dangling: int = 0,
    personalized: float = 0.0,
) -> None:
    rule = Rule(damping, convention, pages, personalized)
    dead_end_rank = from_units(dangling)
    seen = dangling = change = total = 0
    for name, values in read_groups():
        incoming, page = 0, None
        for value in values:
            if b"\t" in value:
                page = Page.read(value)
            else:
                incoming += int(value)
        if page is None:
            raise InputError(f"{quoted(name)} has shares and no record; sort the input with LC_ALL=C sort")
        rank = rule.update(from_units(incoming), float(page.personalization or rule.unlisted), dead_end_rank)
        change += to_units(abs(rank - page.rank * rule.scale))
        total += to_units(rank)
        dangling += to_units(rank) if page.is_dead_end() else 0
        seen += 1
        page.rank = rank / rule.scale
        emit(name, bytes(page))
    increment(pages=seen, dangling=dangling, change=change, total=total)


if __name__ == "__main__":
    run(main)
