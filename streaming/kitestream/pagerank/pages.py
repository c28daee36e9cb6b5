"""The record that the `lines` stages keep for each page, in Data0 ... DataN.

    page <TAB> rank <TAB> link,link [<TAB> weight,weight [<TAB> personalization]]

Weights are left out when all are 1, and the last field unless a personalization lists the page.
In the list of links, a name's `%` and `,` are written %25 and %2C.
"""

from __future__ import annotations

from math import fsum

from kitestream.mapreduce.errors import InputError
from kitestream.mapreduce.protocol import quoted, task_memory

# What a stage needs for each link of the record in hand, and for each byte of its text.
LINK_BYTES, TEXT_COPIES = 220, 7
MEMORY = task_memory()


def check_record(page: bytes, links: int, size: int) -> None:
    if LINK_BYTES * links + TEXT_COPIES * size > MEMORY:
        raise InputError(
            f"{quoted(page)} has too many links for one record of the lines stages at this --memory; "
            "give --stages blocks, or raise --memory"
        )


def escape(link: bytes) -> bytes:
    return link.replace(b"%", b"%25").replace(b",", b"%2C")


def unescape(link: bytes) -> bytes:
    return link.replace(b"%2C", b",").replace(b"%25", b"%")


def join_links(links: list[bytes]) -> bytes:
    text = b",".join(links)
    if b"%" in text or text.count(b",") >= len(links):
        return b",".join(map(escape, links))
    return text


def join_weights(weights: list[float]) -> bytes:
    return b",".join([b"%r" % weight for weight in weights]) if set(weights) - {1.0} else b""


def split_weights(weights: bytes, links: int) -> list[float]:
    return list(map(float, weights.split(b","))) if weights else [1.0] * links


class Page:
    """A record's fields after the name. Links stay packed, since most stages only pass them on."""

    __slots__ = ("links", "personalization", "rank", "weights")

    def __init__(self, rank: float, links: bytes, weights: bytes = b"", personalization: bytes = b"") -> None:
        self.rank = rank
        self.links = links
        self.weights = weights
        self.personalization = personalization

    @staticmethod
    def read(value: bytes) -> Page:
        rank, *rest = value.split(b"\t")
        return Page(float(rank), *rest)

    def __bytes__(self) -> bytes:
        extra = (b"\t%b\t%b" % (self.weights, self.personalization)).rstrip(b"\t")
        return b"%r\t%b%b" % (self.rank, self.links, extra)

    def is_dead_end(self) -> bool:
        return not self.links or bool(self.weights) and fsum(split_weights(self.weights, 0)) == 0
