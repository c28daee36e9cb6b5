"""How much memory ranking a partition needs. The Master plans by it, and a reducer checks the plan by it."""

from typing import NamedTuple

from kitestream.arrays.sizing import BASE, MB, gathering_bytes

SCIPY_BYTES = 60 * MB  # For the library, and for a stripe as it takes one.
NARROWEST_BLOCK, WIDEST_BLOCK = 4, 32
CACHE_BYTES = 10 * MB  # About one core's share of the processor's cache.


class Sizing(NamedTuple):
    partitions: int
    weighted: bool
    merge: bool
    format: str = ""  # Of the result, if the same task prints it.

    def needs(self, pages: float, name_bytes: float, links: float) -> int:
        """Return the most bytes that any step holds for one partition. `name_bytes` is the padded size of its names."""
        per_page, name_copies = 70, 1.5
        held_per_link = 45 if self.weighted else 9
        sorting_per_link = 16 if self.weighted else 8
        if self.merge:
            sorting_per_link += 20
        # Links are sorted one block at a time, and there is a block for each partition.
        per_link = held_per_link + sorting_per_link / self.partitions
        iterating = int(BASE + per_page * pages + name_copies * name_bytes + per_link * links)
        printing = printing_bytes(pages, name_bytes, self.format) if self.format else 0
        return max(iterating, printing, gathering_bytes(pages, name_bytes, links, self.weighted))


def printing_bytes(pages: float, name_bytes: float, format: str) -> int:
    """Return the memory for sorting and printing in the worst case, which is when all ranks are equal."""
    per_page, copies = (150, 4) if format == "nodes" else (110, 2)
    return int(BASE + per_page * pages + copies * name_bytes)


def fastest_width(pages: int) -> int:
    """Return how many groups to rank at once. Links read a block in random order, so it should stay in the cache."""
    return min(max(CACHE_BYTES // (8 * max(pages, 1)), NARROWEST_BLOCK), WIDEST_BLOCK)


def group_bytes(pages: float, name_bytes: float, seeds: int, width: int) -> int:
    """Return the memory for ranking blocks of `width` groups while the links are on disk.

    In each group a page needs 8 bytes each for its old rank, its new rank and its share, and twice that for working
    copies and for the group's result. The rest is for its name, its divisor, and sorting one group's pages.
    """
    per_page, per_seed = 100 + 42 * width, 100
    return int(BASE + SCIPY_BYTES + per_page * pages + 2 * name_bytes + per_seed * seeds)


def streaming_bytes(pages: float, personalized: bool) -> int:
    """Return the memory for iterating while the links are on disk.

    A page needs 8 bytes each for its old rank, its new rank, its share, its divisor and any personalization.
    """
    per_page = 42 if personalized else 34
    return int(BASE + per_page * pages)
