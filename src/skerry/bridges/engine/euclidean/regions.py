"""The islands' Voronoi regions, by the distance between cell centres."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from skerry.bridges.engine.euclidean.distances import Space, squared_length, to_box
from skerry.bridges.engine.euclidean.kdtree import DEEPEST, Tree, build_tree
from skerry.bridges.engine.euclidean.search import space_of
from skerry.bridges.engine.euclidean.shore import Axes, axes_of, find_shore, place_point
from skerry.bridges.engine.regions import cells_across_borders, shortest_of_each_pair
from skerry.graph.links import Links, concatenate_links, links_between
from skerry.labeling.labeling import Labeling
from skerry.labeling.runs import paint
from skerry.runtime.arrays import Array, FloatMatrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import WorkerPool, spans

_CELLS_A_BAND = 1 << 17


@kernel
def _nearest_point(tree: Tree, space: Space, place: Array, best: int, stack: Array) -> int:
    """Return the point nearest to a place. `best` is a guess, and the lowest cell wins a tie."""
    least = np.inf
    stack[0] = 0
    depth = 1
    first, stop = best, best + 1
    while True:
        for point in range(first, stop):
            x = abs(place[0] - tree.points[point, 0])
            y = place[1] - tree.points[point, 1]
            z = place[2] - tree.points[point, 2]
            squared = squared_length(space, x, x, y, z)
            if (squared, tree.cells[point]) < (least, tree.cells[best]):
                least = squared
                best = point
        if not depth:
            return best
        depth -= 1
        first = 0
        stop = 0
        node = stack[depth]
        if to_box(space, place, tree.boxes[node], 0) <= least:
            child = tree.child[node]
            if child:
                stack[depth] = child
                stack[depth + 1] = child + 1
                depth += 2
            else:
                first, stop = tree.first[node], tree.stop[node]


@entry("nearest", "stack")
def _find_nearest(
    tree: Tree,
    space: Space,
    places: Annotated[FloatMatrix, "places", 3],
    nearest: Annotated[Int64s, "places"],
    stack: Int64s,
) -> None:
    """Write the nearest shore point of each place.

    Places come in reading order, so each one's answer is a good guess for the next.
    """
    best = 0
    for index in range(len(places)):
        nearest[index] = best = _nearest_point(tree, space, places[index], best, stack)


@entry("places")
def _place_cells(axes: Axes, top: int, width: int, places: Annotated[FloatMatrix, None, 3]) -> None:
    for cell in range(len(places)):
        place_point(axes, top + cell // width, cell % width, places[cell])


def adjacent_regions(labeling: Labeling, pool: WorkerPool) -> Links:
    """Return the pairs of islands whose nearest-island regions share a side.

    A pair's length is that between the two land cells nearest to their border.
    """
    metric = replace(labeling.metric, from_centers=True)
    runs = labeling.all_runs()
    tree = build_tree(find_shore(runs, metric, pool.workers), metric, pool.workers)
    space = space_of(metric)
    axes = axes_of(metric)
    height, width = metric.shape

    numbers = runs.labels + 1

    def pairs_in(rows: tuple[int, int]) -> Links:
        top, bottom = rows[0], min(rows[1] + 1, height)
        band = runs._replace(row_starts=runs.row_starts[top : bottom + 1])
        owners = paint(band, numbers, width)
        places = np.empty((owners.size, 3))
        _place_cells(axes, top, width, places)
        water = np.flatnonzero(owners == 0)
        nearest = np.empty_like(water)
        _find_nearest(tree, space, places[water], nearest, np.empty(DEEPEST, np.int64))
        owners.ravel()[water] = tree.islands[nearest] + 1
        places[water] = tree.points[nearest]
        first, second = cells_across_borders(owners, metric.wrap)
        gaps = np.abs(places[first] - places[second])
        gaps[:, 0] = np.minimum(gaps[:, 0], space.period - gaps[:, 0])
        lengths = np.linalg.norm(gaps * (space.x_step, space.y_step, 1), axis=1)
        if metric.spherical:
            lengths = 2 * metric.radius * np.arcsin(np.minimum(lengths / 2, 1))
        a, b = owners.ravel()[first] - 1, owners.ravel()[second] - 1
        return shortest_of_each_pair(links_between(a, b, lengths), labeling.count)

    parts = pool.map(pairs_in, spans(height, max(8, _CELLS_A_BAND // width)))
    return shortest_of_each_pair(concatenate_links(list(parts)), labeling.count)
