#!/usr/bin/env python3
"""Gather each page's links into one record, with its starting rank.

In:  what pagerank_build_mapper.py writes   (grouped by page)
Out: page <TAB> rank <TAB> link,link        (kitestream/pagerank/pages.py)
Counters: pages, links, dead ends and the rank they hold, pages that start several lines
"""

from itertools import groupby
from math import fsum

from kitestream.mapreduce.errors import InputError
from kitestream.mapreduce.protocol import emit, increment, quoted, read_groups, run, tell_master
from kitestream.pagerank.pages import Page, check_record, join_weights, split_weights
from kitestream.pagerank.rule import Rule, to_units


def merged(links: list[tuple[bytes, float]], weighted: bool) -> list[tuple[bytes, float]]:
    repeats = groupby(links, lambda link: link[0])
    return [(name, fsum(weight for _, weight in same) if weighted else 1.0) for name, same in repeats]


def main(
    damping: float = 0.85, convention: str = "classic", personalized: float = 0.0, merge: str = ""
) -> None:
    """`merge` is empty, or says what repeated links are merged with: `weights`, or `links` alone."""
    rule = Rule(damping, convention, personalized=personalized)
    pages = total_links = dead_ends = dangling = repeated = 0
    for name, values in read_groups():
        links: list[tuple[bytes, float]] = []
        records, listed, size, personalization, place = 0, 0, 0, b"", b""
        for kind, *fields in (value.split(b"\t") for value in values):
            records += 1
            listed += kind == b"listed"
            if kind == b"links" and fields[0]:
                size += len(fields[0]) + len(fields[1])
                targets = fields[0].split(b",")
                check_record(name, len(links) + len(targets), size)
                links += zip(targets, split_weights(fields[1], len(targets)))
            elif kind == b"personalized":
                personalization, place = fields
        if personalization and records == 1:
            raise InputError(f"{place.decode()}: the graph has no page {quoted(name)}")
        if listed > 1 and not repeated:
            tell_master("repeated", quoted(name))
        links.sort()  # So that the record is the same whatever order its pieces came in.
        if merge:
            links = merged(links, merge == "weights")
        targets, weights = [link[0] for link in links], [link[1] for link in links]
        rank = rule.start(float(personalization or rule.unlisted))
        page = Page(rank / rule.scale, b",".join(targets), join_weights(weights), personalization)
        emit(name, bytes(page))
        pages += 1
        total_links += len(links)
        repeated += listed > 1
        if page.is_dead_end():
            dead_ends += 1
            dangling += to_units(rank)
    increment(pages=pages, links=total_links, dead_ends=dead_ends, dangling=dangling, repeated=repeated)


if __name__ == "__main__":
    run(main)
