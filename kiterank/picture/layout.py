"""Where each page goes. NetworkX finds the shape; here it is turned, spaced out and packed."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import count

import networkx as nx
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

KAMADA_KAWAI_PAGES = 300  # It shows a graph's shape best, but is slow beyond this.
LINK_LENGTH = 120
ROOM_PER_BOX = 3
ASPECT = 1.5
GAP = 24
LONGEST_STRAIGHT, FREELY_SHAPED = 7, 50
SCREEN, LEADERS, LEADER_BOX = 500, 12, (70, 40)
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def arrange(sizes: Points, links: Iterable[tuple[int, int]]) -> Points:
    """The centres of boxes of these widths and heights, none overlapping. Earlier boxes move least."""
    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(range(len(sizes)))
    graph.add_edges_from((source, target) for source, target in links if source != target)
    parts = sorted(map(sorted, nx.connected_components(graph)), key=len, reverse=True)
    centres = np.zeros_like(sizes)
    extents = []
    for part in parts:
        spots = separate(spread_leaders(shape(graph, part, sizes[part])), sizes[part])
        centres[part] = spots - (spots - sizes[part] / 2).min(axis=0)
        extents.append((centres[part] + sizes[part] / 2).max(axis=0) + GAP)
    for part, corner in zip(parts, shelve(np.array(extents))):
        centres[part] += corner
    return centres


def shape(graph: nx.Graph[int], part: list[int], sizes: Points) -> Points:
    """One connected part, lying on its long side, in pixels."""
    if len(part) == 1:
        return np.zeros((1, 2))
    adjacency = nx.to_scipy_sparse_array(graph, part)
    linked = nx.from_scipy_sparse_array(adjacency)
    if len(part) <= KAMADA_KAWAI_PAGES:
        # From its own start, a circle, it often ends with the graph folded over.
        found = nx.kamada_kawai_layout(linked, pos=nx.spring_layout(linked, seed=1, iterations=100))
    else:
        found = nx.spring_layout(linked, seed=1)
    spots: Points = np.array([found[page] for page in range(len(part))], dtype=np.float64)
    spots -= spots.mean(axis=0)
    spots = pull_in(spots)
    spots = spots @ np.linalg.svd(spots, full_matrices=False)[2].T
    spots *= np.where((spots**3).sum(axis=0) < 0, -1, 1)  # A tail points right, whatever the SVD chose.
    if len(part) > LONGEST_STRAIGHT and np.ptp(spots[:, 0]) > 4 * np.ptp(spots[:, 1]):
        spots = bend(spots)
    reach = np.median(np.linalg.norm(spots, axis=1))
    # Half of the pages lie within `reach` of the middle; give them half of the room.
    roomy = math.sqrt(ROOM_PER_BOX * sizes.prod(axis=1).sum() / 2 / math.pi) / reach
    sources, targets = adjacency.nonzero()
    usual_link = np.median(np.linalg.norm(spots[sources] - spots[targets], axis=1))
    scale = float(max(roomy, min(LINK_LENGTH / usual_link, 3 * roomy)))
    return np.asarray(spots * scale)


def pull_in(spots: Points) -> Points:
    """A few pages far out would leave a large graph's middle tiny when the whole is shown."""
    distances = np.linalg.norm(spots, axis=1) + 1e-12
    usual = np.median(distances)
    if len(spots) <= FREELY_SHAPED or distances.max() < 2.2 * usual:
        return spots
    return np.asarray(spots * (np.tanh(distances / (1.5 * usual)) / distances)[:, None])


def bend(spots: Points) -> Points:
    """A long chain as a horseshoe, which fits a screen or a sheet."""
    radius = np.ptp(spots[:, 0]) / (1.7 * math.pi)
    angles = (spots[:, 0] - spots[:, 0].min()) / radius - 0.85 * math.pi
    return np.asarray((radius - spots[:, 1:]) * np.column_stack([np.sin(angles), -np.cos(angles)]))


def spread_leaders(spots: Points) -> Points:
    """The highest pages huddle. Part them so far that their names fit when a screen shows the whole."""
    shrinking = np.ptp(spots, axis=0).max() / SCREEN
    if len(spots) > KAMADA_KAWAI_PAGES:
        spots[:LEADERS] = separate(
            spots[:LEADERS], shrinking * np.tile(LEADER_BOX, (len(spots[:LEADERS]), 1))
        )
    return spots


def separate(wanted: Points, sizes: Points) -> Points:
    """Give each box in turn the first free spot on a spiral round the one that it wants."""
    spots = wanted.copy()
    for box in range(1, len(spots)):
        clearances = (sizes[:box] + sizes[box]) / 2
        for first in count(0, 64):
            steps = np.arange(first, first + 64)
            radii, angles = 4 * steps**0.75, GOLDEN_ANGLE * steps
            tries = wanted[box] + np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
            near = (abs(spots[:box] - wanted[box]) < clearances + radii[-1]).all(axis=1)
            blocked = (abs(tries[:, None] - spots[:box][near]) < clearances[near]).all(axis=2).any(axis=1)
            if not blocked.all():
                spots[box] = tries[blocked.argmin()]
                break
    return spots


def shelve(extents: Points) -> list[tuple[float, float]]:
    """The top left corners of rectangles that are set in rows."""
    row_width = max(extents[:, 0].max(), math.sqrt(ASPECT * extents.prod(axis=1).sum()))
    corners = []
    left = top = bottom = 0.0
    for width, height in extents.tolist():
        if left + width > row_width:
            left, top = 0.0, bottom
        corners.append((left, top))
        left, bottom = left + width, max(bottom, top + height)
    return corners
