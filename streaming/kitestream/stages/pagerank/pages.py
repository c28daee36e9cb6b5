"""The record that the `lines` stages keep for each page, in Data0 ... DataN.

    page <TAB> rank <TAB> link,link [<TAB> weight,weight [<TAB> personalization]]

Weights are left out when all are 1, and the last field unless a personalization lists the page.
In the list of links, a name's `%` and `,` are written %25 and %2C.
"""

from __future__ import annotations

from itertools import groupby
from math import fsum
from zlib import crc32

from kitestream.mapreduce import increment
from kitestream.mapreduce.units import to_units

SEEN = b"seen"  # After the last iteration, this replaces the rank of a page that --unseen leaves out.
PRIME = (1 << 64) - 59  # The largest of 64 bits.


def escape(link: bytes) -> bytes:
    return link.replace(b"%", b"%25").replace(b",", b"%2C")


def unescape(link: bytes) -> bytes:
    return link.replace(b"%2C", b",").replace(b"%25", b"%")


def join_links(links: list[bytes]) -> bytes:
    text = b",".join(links)
    has_comma_in_a_name = text.count(b",") >= len(links)
    if has_comma_in_a_name or b"%" in text:
        return b",".join(map(escape, links))
    return text


def join_weights(weights: list[float]) -> bytes:
    return b",".join([b"%r" % weight for weight in weights]) if set(weights) - {1.0} else b""


def split_weights(weights: bytes, links: int) -> list[float]:
    return list(map(float, weights.split(b","))) if weights else [1.0] * links


def merged(links: list[tuple[bytes, float]], weighted: bool) -> list[tuple[bytes, float]]:
    """Return sorted links with each target only once. If they are `weighted`, the weights of repeats are added."""
    repeats = groupby(links, lambda link: link[0])
    return [(name, fsum(weight for _, weight in same) if weighted else 1.0) for name, same in repeats]


def is_share(value: bytes) -> bool:
    """True if a value is a sum of shares, which is one field, and not a page's record."""
    return b"\t" not in value


def read_links(links: bytes, weights: bytes) -> list[tuple[bytes, float]]:
    targets = links.split(b",") if links else []
    return list(zip(targets, split_weights(weights, len(targets))))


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
        """True if the page has no links, or only links of weight 0."""
        if not self.links:
            return True
        return bool(self.weights) and fsum(split_weights(self.weights, 0)) == 0


class Census:
    """The counters of a reducer that writes records. Ranks are counted in units."""

    def __init__(self) -> None:
        self.pages = self.links = self.dead_ends = self.dangling = self.change = self.total = self.digest = 0

    def count(self, name: bytes, page: Page, rank: float, change: float = 0.0) -> None:
        self.pages += 1
        # The Master uses the digest to see that ranks repeat. Python's hash is nearly linear, so it is cubed:
        # a plain sum could stay the same when pages swap their ranks.
        self.digest += pow(hash((crc32(name), rank)), 3, PRIME)
        self.total += to_units(rank)
        self.change += to_units(abs(change))
        if page.links:
            self.links += page.links.count(b",") + 1
        if page.is_dead_end():
            self.dead_ends += 1
            self.dangling += to_units(rank)

    def report(self) -> None:
        increment(**vars(self))
