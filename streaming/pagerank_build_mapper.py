#!/usr/bin/env python3
"""Read a graph in any format, and send each page its links.

In:  the user's lines, such as: page <TAB> link,link
Out: page <TAB> links <TAB> link,link <TAB> weight,weight
     page <TAB> exists                     for a link's target, which may have no line of its own
     page <TAB> listed                     for each line, if the format was guessed from their being one a page
     page <TAB> personalized <TAB> weight <TAB> where the personalization names it
"""

from itertools import groupby

from kitestream.formats.graph import is_personalization, open_split
from kitestream.formats.source import Source
from kitestream.mapreduce.protocol import emit, read_lines, run
from kitestream.pagerank.pages import join_links, join_weights

MOST_HELD = 64 << 20


def main(layout: str = "", max_bad_lines: int = 0) -> None:
    if is_personalization():
        for line in read_lines():
            emit(line.replace(b"\t", b"\tpersonalized\t", 1))
        return
    reader = open_split(Source.of_task(max_bad_lines), layout)
    targets: set[bytes] = set()
    held = 0

    def send_held() -> None:
        for target in targets:
            emit(target, b"exists")
        for page in reader.listed:
            emit(page, b"listed")
        targets.clear()
        reader.listed.clear()

    # An edge list is usually in order of source, so a page's links in one chunk travel together.
    for (page, _), rows in groupby(reader.rows(), lambda row: (row[0], reader.chunks_read)):
        links: list[bytes] = []
        weights: list[float] = []
        for _, more_links, more_weights in rows:
            links += more_links
            weights += more_weights or ()
        emit(page, b"links", text := join_links(links), join_weights(weights))
        targets.update(links)
        held += len(page) + len(text)
        if held + 100 * (len(targets) + len(reader.listed)) > MOST_HELD:
            send_held()
            held = 0
    send_held()
    reader.report()


if __name__ == "__main__":
    run(main)
