"""Everything that a picture shows, in pixels from its top left corner, whatever its file format."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from kiterank.picture import lettering
from kiterank.picture.layout import arrange

Point = tuple[float, float]

INK, LINK_INK, PAPER = "#1f2933", "#52606d", "#ffffff"
SMALLEST_RADIUS, LARGEST_RADIUS = 5, 26
PADDING, MARGIN = 7, 24
LINE_HEIGHT = lettering.FONT_SIZE + 4
ARROW_LENGTH, ARROW_HALF_WIDTH = 9, 3.2
LOOP_RADIUS = 7
SWATCHES, SWATCH_WIDTH, SWATCH_HEIGHT = 24, 5, 10


@dataclass(frozen=True)
class Text:
    words: str
    start: Point  # On the baseline: the text's middle if it is `centred`, else its left end.
    centred: bool = False
    colour: str = INK


@dataclass(frozen=True)
class Node:
    name: str
    rank: float
    centre: Point
    radius: float
    colour: str
    label: Text
    label_inside: bool


@dataclass(frozen=True)
class Link:
    source: int
    target: int
    line: Sequence[Point]
    arrow: Sequence[Point] | None


@dataclass(frozen=True)
class Scene:
    width: int
    height: int
    pages: Sequence[Node]
    links: Sequence[Link]
    swatches: Sequence[tuple[Point, str]]
    captions: Sequence[Text]

    @property
    def link_opacity(self) -> float:
        """Fainter as links crowd, so that they do not bury the labels."""
        return min(0.8, max(0.06, 7 / math.sqrt(len(self.links) + 1)))

    def texts(self) -> list[Text]:
        return [*(page.label for page in self.pages), *self.captions]


def compose(ranked: Sequence[tuple[bytes, float]], links: Set[tuple[int, int]], caption: str) -> Scene:
    """`ranked` runs from the highest rank down, and `links` are pairs of places in it."""
    high, low = ranked[0][1], ranked[-1][1]
    pages = [style(name, rank, low, high) for name, rank in ranked]
    sizes = np.array([box(page) for page in pages])
    centres = arrange(sizes, sorted(links)) + MARGIN
    right, bottom = (centres + sizes / 2).max(axis=0).tolist()
    pages = [
        move(page, x, y - height / 2 + PADDING + page.radius)
        for page, (x, y), height in zip(pages, centres.tolist(), sizes[:, 1].tolist())
    ]
    baseline = bottom + MARGIN + LINE_HEIGHT
    swatches, captions = legend(low, high, caption, baseline)
    right = max(right, *(text.start[0] + lettering.width(text.words) for text in captions))
    size = math.ceil(right + MARGIN), math.ceil(baseline + LINE_HEIGHT + MARGIN)
    return Scene(*size, pages, list(join(pages, links)), swatches, captions)


def shade(share: float) -> str:
    return to_hex(colormaps["YlOrRd"](0.1 + 0.8 * share))


def style(name: bytes, rank: float, low: float, high: float) -> Node:
    """A page at the origin. Its area is in proportion to its rank, and its colour spans the ranks shown."""
    radius = max(SMALLEST_RADIUS, LARGEST_RADIUS * math.sqrt(rank / high) if rank > 0 else 0)
    share = (rank - low) / (high - low) if high > low else 0.5
    text = lettering.readable(name)
    words = lettering.shorten(text)
    inside = math.hypot(lettering.width(words), lettering.FONT_SIZE) + 4 < 2 * radius
    baseline = 0.36 * lettering.FONT_SIZE if inside else radius + lettering.FONT_SIZE + 1
    label = Text(words, (0, baseline), True, PAPER if inside and share > 0.6 else INK)
    return Node(text, rank, (0, 0), radius, shade(share), label, inside)


def box(page: Node) -> tuple[float, float]:
    width = max(2 * page.radius, lettering.width(page.label.words))
    height = 2 * page.radius + (0 if page.label_inside else LINE_HEIGHT)
    return width + 2 * PADDING, height + 2 * PADDING


def move(page: Node, x: float, y: float) -> Node:
    return replace(page, centre=(x, y), label=replace(page.label, start=(x, y + page.label.start[1])))


def join(pages: Sequence[Node], links: Set[tuple[int, int]]) -> Iterator[Link]:
    """A loop for a self-link, one plain line for links that go both ways, and an arrow for the others."""
    for source, target in sorted(links):
        start, end = pages[source], pages[target]
        if source == target:
            yield Link(source, target, loop(start), None)
        elif (target, source) not in links:
            yield Link(source, target, *arrow(start, end))
        elif source < target:
            yield Link(source, target, [start.centre, end.centre], None)


def loop(page: Node) -> list[Point]:
    x, y = page.centre[0], page.centre[1] - page.radius - LOOP_RADIUS / 3
    angles = [math.tau * step / 20 for step in range(21)]
    return [(x + LOOP_RADIUS * math.cos(angle), y + LOOP_RADIUS * math.sin(angle)) for angle in angles]


def arrow(start: Node, end: Node) -> tuple[list[Point], list[Point]]:
    """Its shaft and its head, whose tip touches the target."""
    (x, y), length = end.centre, math.dist(start.centre, end.centre)
    along_x, along_y = (x - start.centre[0]) / length, (y - start.centre[1]) / length

    def point(back: float, aside: float = 0) -> Point:
        return x - along_x * back - along_y * aside, y - along_y * back + along_x * aside

    tip = reach(end, -along_x, -along_y) + 1
    base = tip + ARROW_LENGTH
    head = [point(tip), point(base, ARROW_HALF_WIDTH), point(base, -ARROW_HALF_WIDTH)]
    return [start.centre, point(base)], head


def reach(page: Node, right: float, down: float) -> float:
    """How far a page extends in this direction. Its label counts, or it would hide an arrow's head."""
    if page.label_inside or down <= 0:
        return page.radius
    to_side = (lettering.width(page.label.words) / 2 + 2) / abs(right) if right else math.inf
    misses_label = to_side * down < page.radius
    return page.radius if misses_label else min(to_side, (page.radius + LINE_HEIGHT) / down)


def legend(
    low: float, high: float, caption: str, baseline: float
) -> tuple[list[tuple[Point, str]], list[Text]]:
    lowest = f"rank {low:.3g}"
    left = MARGIN + lettering.width(lowest) + PADDING
    swatches = [
        ((left + step * SWATCH_WIDTH, baseline - SWATCH_HEIGHT), shade(step / (SWATCHES - 1)))
        for step in range(SWATCHES)
    ]
    return swatches, [
        Text(lowest, (MARGIN, baseline)),
        Text(f"{high:.3g}", (left + SWATCHES * SWATCH_WIDTH + PADDING, baseline)),
        Text(caption, (MARGIN, baseline + LINE_HEIGHT + 2)),
    ]
