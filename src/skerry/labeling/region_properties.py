"""The area, bounds and centroid of each island, from one more pass over the runs.

Sums are taken run by run in reading order, so their rounding does not depend on the strips.
"""

import math
from typing import NamedTuple

import numpy as np

from skerry.labeling.labeling import Labeling
from skerry.model.georeference import coordinates
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array


class Extents(NamedTuple):
    """Inclusive bounds and mean cell. An island across a wrapped edge has min_col > max_col."""

    min_row: Array
    min_col: Array
    max_row: Array
    max_col: Array
    centroid_row: Array
    centroid_col: Array


def areas(labeling: Labeling) -> Array:
    metric = labeling.metric
    if labeling.outlines is not None:
        return labeling.outlines.areas.copy()
    if metric.cell_area is not None:
        return labeling.cell_counts * metric.cell_area
    sums = np.zeros(labeling.count)
    for top, runs in labeling.runs():
        by_cell = metric.cell_areas(top, top + len(runs.row_starts) - 1)
        rows = runs.rows()
        if by_cell.shape[1] == 1:
            np.add.at(sums, runs.labels, by_cell[rows, 0] * (runs.stops - runs.starts))
        else:
            totals = np.pad(by_cell, ((0, 0), (1, 0))).cumsum(axis=1)
            np.add.at(sums, runs.labels, totals[rows, runs.stops] - totals[rows, runs.starts])
    return sums


def area_of(cells: Array, metric: Metric, top: int = 0) -> float:
    """Return the area of the cells that are set in some rows of a map."""
    by_cell = metric.cell_areas(top, top + len(cells))
    if by_cell.shape[1] == 1:
        return math.fsum(cells.sum(axis=1) * by_cell[:, 0])
    return math.fsum((cells * by_cell).sum(axis=1))


def extents(labeling: Labeling) -> Extents:
    count = labeling.count
    height, width = labeling.metric.shape
    min_row, min_col = np.full(count, height), np.full(count, width)
    max_row, max_col = np.zeros(count, int), np.zeros(count, int)
    row_sums, col_sums = np.zeros(count), np.zeros(count)
    for top, runs in labeling.runs():
        rows = top + runs.rows()
        starts = runs.starts.astype(int)
        lasts = runs.stops.astype(int) - 1
        np.minimum.at(min_row, runs.labels, rows)
        np.maximum.at(max_row, runs.labels, rows)
        np.minimum.at(min_col, runs.labels, starts)
        np.maximum.at(max_col, runs.labels, lasts)
        np.add.at(row_sums, runs.labels, rows * (lasts - starts + 1.0))
        np.add.at(col_sums, runs.labels, (starts + lasts) / 2 * (lasts - starts + 1))
    cells = labeling.cell_counts
    found = Extents(min_row, min_col, max_row, max_col, row_sums / cells, col_sums / cells)
    at_both_edges = (min_col == 0) & (max_col == width - 1)
    if labeling.neighbourhood.wrap and at_both_edges.any():
        _unwrap(labeling, at_both_edges, found)
    return found


def _unwrap(labeling: Labeling, at_both_edges: Array, found: Extents) -> None:
    """Correct the islands across the east-west seam, which seem to span the map.

    Each is cut at a column that it does not occupy, and measured again.
    """
    width = labeling.metric.shape[1]
    parts = [np.stack(runs[1:])[:, at_both_edges[runs.labels]] for _, runs in labeling.runs()]
    table = np.concatenate(parts, axis=1)
    table = table[:, np.lexsort((table[0], table[2]))]
    for starts, stops, labels in np.split(table, np.flatnonzero(np.diff(table[2])) + 1, axis=1):
        reached = np.maximum.accumulate(stops)
        is_gap = starts[1:] > reached[:-1]
        if is_gap.any():
            gap = np.argmax(is_gap)
            island = labels[0]
            found.min_col[island] = starts[gap + 1]
            found.max_col[island] = reached[gap] - 1
            moved = int((stops - starts)[: gap + 1].sum()) / labeling.cell_counts[island]
            found.centroid_col[island] = (found.centroid_col[island] + moved * width + 0.5) % width
            found.centroid_col[island] -= 0.5


def sizes(labeling: Labeling) -> dict[str, Array]:
    """Return the islands' first columns. With the user's ids, `island` has their numbers."""
    numbers = np.arange(1, labeling.count + 1)
    names = {"id": numbers} if labeling.ids is None else {"id": labeling.ids, "island": numbers}
    return names | {"cell_count": labeling.cell_counts, "area": areas(labeling)}


def sums_by_island(labeling: Labeling, values: Array) -> Array:
    """Add up a map of doubles, times the cells' areas, over each island in reading order."""
    sums = np.zeros(labeling.count + 1)
    for (top, bottom), block in zip(labeling.strips.bounds, labeling.label_blocks(), strict=True):
        amounts = values[top:bottom] * labeling.metric.cell_areas(top, bottom)
        np.add.at(sums, block[block > 0], amounts[block > 0])
    return sums[1:]


def region_properties(labeling: Labeling) -> dict[str, Array]:
    """Return the columns of the islands' table. A georeference adds map coordinates."""
    found = extents(labeling)
    transform = labeling.metric.georeference.transform
    columns = sizes(labeling) | found._asdict()
    if labeling.outlines is not None:
        places = np.concatenate([labeling.outlines.bounds, labeling.outlines.centroids], axis=1)
        names = "min_x", "min_y", "max_x", "max_y", "centroid_x", "centroid_y"
        columns |= dict(zip(names, places.T, strict=True))
    elif transform is not None:
        rows = np.array([found.min_row - 0.5, found.max_row + 0.5])
        cols = np.array([found.min_col - 0.5, found.max_col + 0.5])
        x, y = coordinates(transform, rows[[0, 0, 1, 1]], cols[[0, 1, 0, 1]])
        west = x.min(axis=0)
        east = x.max(axis=0)
        crosses = found.min_col > found.max_col
        west, east = np.where(crosses, [east, west], [west, east])
        columns |= {"min_x": west, "min_y": y.min(axis=0), "max_x": east, "max_y": y.max(axis=0)}
        x, y = coordinates(transform, found.centroid_row, found.centroid_col)
        columns |= {"centroid_x": x, "centroid_y": y}
    return columns
