"""Links between the sides of islands' outlines, where no lattice of cells will do.

That is for polygons, for a stretched map, whose cells are not upright on the ground, and between
centroids, which are sides of no length.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from skerry.bridges.engine.euclidean.distances import Space, nearest_places
from skerry.bridges.engine.euclidean.kdtree import build_side_tree
from skerry.bridges.engine.euclidean.search import TreeSearch
from skerry.graph.links import Links
from skerry.labeling.labeling import Labeling
from skerry.labeling.region_properties import extents
from skerry.labeling.runs import Runs, paint
from skerry.model.georeference import cell_positions
from skerry.model.metric import Metric
from skerry.model.polygons import Outlines
from skerry.runtime.arrays import Array, FloatMatrix, Int32Matrix, Int32s, Int64s
from skerry.runtime.kernels import entry
from skerry.runtime.threads import WorkerPool

_SAG_METRES = 1.0  # More than the middle of a side of 2 km lies under the ground.


class IslandSides(NamedTuple):
    """Sides between points in the coordinates that the metric's ground measures."""

    starts: Array
    ends: Array
    islands: Array
    slivers: Array  # The widest gap that is no real one beside each.


def sides_of_outlines(outlines: Outlines, metric: Metric) -> IslandSides:
    from skerry.geometry import measures

    parts, islands = measures.polygon_parts(outlines.shapes)
    starts, ends, owners = measures.sides_of(measures.following_the_earth(parts, metric.ground))
    slivers = measures.sliver_widths(parts)[owners]
    if metric.ground.earth:
        on_the_ground = metric.ground.distances(starts, ends)
        slivers *= on_the_ground / np.hypot(*(ends - starts).T)
    return IslandSides(starts, ends, islands[owners], slivers)


def sides_of_cells(runs: Runs, metric: Metric) -> IslandSides:
    """Return the sides of a map's shores, or by the centre measure the cells along them."""
    labels = np.pad(paint(runs, runs.labels + 1, metric.shape[1]), 1)
    inner = labels[1:-1, 1:-1]
    parts = []
    for beside, start, end in (
        (labels[:-2, 1:-1], (0, 0), (0, 1)),
        (labels[2:, 1:-1], (1, 0), (1, 1)),
        (labels[1:-1, :-2], (0, 0), (1, 0)),
        (labels[1:-1, 2:], (0, 1), (1, 1)),
    ):
        rows, cols = np.nonzero((inner != beside) & (inner > 0))
        offsets = [(0.5, 0.5)] * 2 if metric.from_centers else [start, end]
        points = [metric.points(rows + down, cols + east) for down, east in offsets]
        parts.append([*points, inner[rows, cols] - 1, np.zeros(len(rows))])
    return IslandSides(*map(np.concatenate, zip(*parts, strict=True)))


def centroids_of(labeling: Labeling) -> IslandSides:
    metric = labeling.metric
    if labeling.outlines is not None:
        points = labeling.outlines.centroids
    else:
        found = extents(labeling)
        places = np.stack([found.centroid_col, found.centroid_row], axis=1) + 0.5
        points = places * (metric.width, metric.height)
        if metric.ground.earth:
            points = metric.points(places[:, 1], places[:, 0])
    return IslandSides(points, points, np.arange(labeling.count), np.zeros(labeling.count))


class SideSearch(TreeSearch):
    """In the links that it returns, `start` and `end` are the numbers of sides."""

    def __init__(self, sides: IslandSides, labeling: Labeling, pool: WorkerPool) -> None:
        self._labeling = labeling
        self._ground = labeling.metric.ground
        ends = np.stack([sides.starts, sides.ends])
        if earth := self._ground.earth:
            ends = earth.in_space(ends.reshape(-1, 2)).reshape(2, -1, 3)
        else:
            ends = np.pad(ends - ends[0, 0], ((0, 0), (0, 0), (0, 1)))
        is_on_earth = np.isfinite(ends).all(axis=(0, 2))
        self._sides = IslandSides(*(column[is_on_earth] for column in sides))
        self.slack = float(self._sides.slivers.max()) + (_SAG_METRES if earth else 0)
        tree = build_side_tree(ends[0, is_on_earth], ends[1, is_on_earth], self._sides.islands)
        self._places = np.argsort(tree.cells).astype(np.int32)  # Each side's, in the tree.
        super().__init__(tree, Space(1.0, 1.0, math.inf), labeling.count, pool)

    def on_cells(self, links: Links) -> tuple[Links, Array | None]:
        """Return links with the cells of their islands that are nearest to their ends.

        Also return those ends in the map's coordinates, if it has any.
        """
        metric = self._labeling.metric
        transform = metric.georeference.transform
        points = self._end_points(links).reshape(-1, 2)
        if self._labeling.outlines is not None or self._ground.earth:
            positions = cell_positions(transform, points)
        else:
            positions = points / (metric.width, metric.height)
            points = points if transform is None else metric.points(*positions.T[::-1])
        islands = np.stack([links.a, links.b], axis=1).ravel()
        cells = np.empty(len(islands), np.int64)
        _nearest_cells(np.asarray(self._labeling.labels()), positions, islands, cells)
        links = links._replace(start=cells[::2].copy(), end=cells[1::2].copy())
        return links, None if transform is None else points.reshape(-1, 2, 2)

    def upper_bounds(self, first: Array, second: Array) -> Array:
        """Return a length that no shortest link between two islands is over."""
        corners = np.zeros((self._count, 2))
        corners[self._sides.islands] = self._sides.starts
        return self._ground.distances(corners[first], corners[second])

    def _end_points(self, links: Links) -> Array:
        """Return where links start and end, by link, end, and (x, y)."""
        places = np.empty((links.size, 2))
        nearest_places(self._tree, self._places[links.start], self._places[links.end], places)
        numbers = np.stack([links.start, links.end], axis=1)
        starts = self._sides.starts[numbers]
        ends = self._sides.ends[numbers]
        shares = (places[..., None] + 1) / 2
        return np.asarray(np.where(shares == 1, ends, starts + shares * (ends - starts)))

    def _lengths(self, found: Links) -> Array:
        points = self._end_points(found)
        lengths = self._ground.distances(points[:, 0], points[:, 1])
        slivers = np.minimum(self._sides.slivers[found.start], self._sides.slivers[found.end])
        return np.where(lengths < slivers, 0.0, lengths)

    def _chords(self, lengths: Any) -> Any:
        return lengths + self.slack


@entry("cells")
def _nearest_cells(
    labels: Int32Matrix,
    positions: Annotated[FloatMatrix, "ends", 2],
    islands: Annotated[Int32s, "ends"],
    cells: Annotated[Int64s, "ends"],
) -> None:
    """Write the cell of each island that is nearest to a position, in ever wider squares."""
    height, width = labels.shape
    for index in range(len(cells)):
        x, y = positions[index, 0], positions[index, 1]
        least = np.inf
        reach = 1
        while least > reach * reach / 4 and reach < 4 * (height + width):
            for row in range(max(int(y) - reach, 0), min(int(y) + reach + 1, height)):
                for col in range(max(int(x) - reach, 0), min(int(x) + reach + 1, width)):
                    squared = (col + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2
                    if labels[row, col] == islands[index] + 1 and squared < least:
                        least = squared
                        cells[index] = row * width + col
            reach *= 2
