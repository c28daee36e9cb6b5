#!/usr/bin/env python3
"""Give a partition's ranks their names back.

In:  partition <TAB> our ranks, and for --unseen our pages to leave out;   from the side, what the names step kept
Out: names with ranks
Counters: pages; a message of where to cut the result into --parts
"""

import numpy as np

import find_kitestream  # noqa: F401
from kitestream.mapreduce import increment, run, task_number
from kitestream.pagerank.printing import Ranked
from kitestream.pagerank.rule import Rule
from kitestream.stages.messages import receive, send
from kitestream.stages.pagerank.cuts import propose_cuts
from kitestream.stages.pagerank.partition import names_in
from kitestream.stages.pagerank.rounds import kept, unpack_targets
from kitestream.stages.pagerank.showing import shown_pages


def main(
    convention: str = "classic",
    personalized: float = 0.0,
    pages: int = 0,
    format: str = "pairs",
    top: int = 0,
    only: str = "",
    parts: int = 1,
) -> None:
    names = names_in(next(kept(b"names")))
    is_seen = np.zeros(len(names.widths), bool)
    for _, kind, message in receive():
        if kind == "seen":
            is_seen[unpack_targets(message["pages"])] = True
        else:
            ranks = Rule(0, convention, pages, personalized).shown(message["ranks"])
    ranked, is_shown = Ranked(names, ranks), shown_pages(names, only, is_seen)
    increment(pages=len(ranks))
    if parts > 1 and task_number() == 0:
        propose_cuts(ranked, format, parts)
    wanted = ranked.order("tsv", top, is_shown) if top else np.arange(len(ranks))[is_shown]
    # Even if no page is wanted, a message goes out: Hadoop drops the output of a reducer without input.
    for ids in [wanted[:0], *names.batches(wanted)]:
        send(b"0", "ranked", **ranked.take(ids).message())


if __name__ == "__main__":
    run(main)
