"""Straight bridges from a whole map of labels, which allows islands that touch, and any scale."""

import numpy as np

from skerry.bridges.engine.regions import cells_across_borders, shortest_of_each_pair
from skerry.graph.links import Links, concatenate_links, full_order, links_between
from skerry.labeling.labeling import Labeling
from skerry.model.grid import check_claim
from skerry.runtime.arrays import Array

_BARRIER = -1
_BYTES_A_CELL = 30


def _obstacles(labeling: Labeling) -> Array:
    """Return the labels, with a mark on each barrier."""
    check_claim(labeling.metric.shape, cell_bytes=_BYTES_A_CELL)
    return np.where(labeling.barriers(), _BARRIER, np.asarray(labeling.labels()))


def all_bridges(labeling: Labeling, shortest: float, longest: float) -> Links:
    """Return every straight bridge within the bounds, in order."""
    metric = labeling.metric
    obstacles = _obstacles(labeling)
    width = metric.shape[1]
    parts = []
    for is_across, lines in ((True, obstacles), (False, obstacles.T)):
        line, place = np.nonzero(lines)
        following = np.arange(1, len(line) + 1)
        is_last = np.diff(line, append=-1) != 0
        following[is_last] = np.flatnonzero(np.roll(is_last, 1))  # Around to the line's first.
        a = lines[line, place]
        b = a[following]
        is_gap = (a > 0) & (b > 0) & (a != b) & (~is_last | (is_across and metric.wrap))
        first, last = np.flatnonzero(is_gap), following[is_gap]
        gaps = (place[last] - place[first]) % lines.shape[1] - (not metric.from_centers)
        along = place[first] + (0.5 if metric.from_centers else 1)
        across = line[first] + 0.5
        if is_across:
            lengths = metric.line_lengths(across, along, 0, gaps)
            cells = line * width + place
        else:
            lengths = metric.line_lengths(along, across, gaps, 0)
            cells = place * width + line
        found = links_between(a[first] - 1, b[first] - 1, lengths)
        found = found._replace(start=cells[first], end=cells[last])
        parts.append(found.take(np.flatnonzero((shortest <= lengths) & (lengths <= longest))))
    links = concatenate_links(parts)
    return links.take(full_order(links))


def adjacent_regions(labeling: Labeling) -> Links:
    """Return the pairs of islands whose regions share a side.

    A cell belongs to the nearest island that it sees along its row or its column.
    """
    metric = labeling.metric
    obstacles = _obstacles(labeling)
    owners = np.zeros_like(obstacles)
    distances = np.full(metric.shape, np.inf)
    col_steps = metric.widths(np.arange(metric.shape[0]) + 0.5)
    for view, steps, laps in (
        (np.asarray, metric.height, 1),
        (np.transpose, col_steps, 1 + metric.wrap),
    ):
        for direction in (1, -1):
            lines = [view(each)[::direction] for each in (obstacles, owners, distances)]
            seen = np.zeros_like(lines[0][0])
            distance = np.zeros(lines[0].shape[1])
            for line, owner, least in list(zip(*lines, strict=True)) * laps:
                seen = np.where(line, line, seen)
                distance = np.where(line, 0, distance + steps)
                is_nearer = (seen > 0) & (distance < least)
                owner[is_nearer] = seen[is_nearer]
                least[is_nearer] = distance[is_nearer]
    a, b = (owners.ravel()[cells] - 1 for cells in cells_across_borders(owners, metric.wrap))
    return shortest_of_each_pair(links_between(a, b, np.full(len(a), np.inf)), labeling.count)
