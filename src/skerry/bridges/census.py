"""The area, bounds and centroid of each island, from one more pass over the runs.

Sums are taken run by run in reading order, so their rounding does not depend on the strips.
"""

from typing import NamedTuple

import numpy as np

from skerry.bridges.archipelago import Archipelago
from skerry.grid import Array


class Extents(NamedTuple):
    """Inclusive bounds and mean cell. An island across a wrapped edge has min_col > max_col."""

    min_row: Array
    min_col: Array
    max_row: Array
    max_col: Array
    centroid_row: Array
    centroid_col: Array


def areas(archipelago: Archipelago) -> Array:
    ruler = archipelago.ruler
    if not ruler.spherical:
        return archipelago.cell_counts * (ruler.height * ruler.width)
    sums = np.zeros(archipelago.count)
    by_row = ruler.cell_areas(np.arange(ruler.shape[0]))
    for top, runs in archipelago.runs():
        np.add.at(sums, runs.labels, by_row[top + runs.rows()] * (runs.stops - runs.starts))
    return sums


def extents(archipelago: Archipelago) -> Extents:
    count, (height, width) = archipelago.count, archipelago.ruler.shape
    min_row, min_col = np.full(count, height), np.full(count, width)
    max_row, max_col = np.zeros(count, int), np.zeros(count, int)
    row_sums, col_sums = np.zeros(count), np.zeros(count)
    for top, runs in archipelago.runs():
        rows, starts, lasts = top + runs.rows(), runs.starts.astype(int), runs.stops.astype(int) - 1
        np.minimum.at(min_row, runs.labels, rows)
        np.maximum.at(max_row, runs.labels, rows)
        np.minimum.at(min_col, runs.labels, starts)
        np.maximum.at(max_col, runs.labels, lasts)
        np.add.at(row_sums, runs.labels, rows * (lasts - starts + 1.0))
        np.add.at(col_sums, runs.labels, (starts + lasts) / 2 * (lasts - starts + 1))
    cells = archipelago.cell_counts
    found = Extents(min_row, min_col, max_row, max_col, row_sums / cells, col_sums / cells)
    at_both_edges = (min_col == 0) & (max_col == width - 1)
    if archipelago.touch.wrap and at_both_edges.any():
        _unwrap(archipelago, at_both_edges, found)
    return found


def _unwrap(archipelago: Archipelago, at_both_edges: Array, found: Extents) -> None:
    """Measure islands that cross the edge from the gap behind them instead."""
    width = archipelago.ruler.shape[1]
    parts = [np.stack(runs[1:])[:, at_both_edges[runs.labels]] for _, runs in archipelago.runs()]
    table = np.concatenate(parts, axis=1)
    table = table[:, np.lexsort((table[0], table[2]))]
    for starts, stops, labels in np.split(table, np.flatnonzero(np.diff(table[2])) + 1, axis=1):
        reached = np.maximum.accumulate(stops)
        for gap in np.flatnonzero(starts[1:] > reached[:-1])[:1]:
            island = labels[0]
            found.min_col[island], found.max_col[island] = starts[gap + 1], reached[gap] - 1
            moved = int((stops - starts)[: gap + 1].sum()) / archipelago.cell_counts[island]
            found.centroid_col[island] = (found.centroid_col[island] + moved * width + 0.5) % width
            found.centroid_col[island] -= 0.5
