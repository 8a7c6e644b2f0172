"""The least-cost route."""

from collections.abc import Mapping

import numpy as np

from skerry.bridges.least_cost.forest import meeting_candidates
from skerry.bridges.least_cost.landscape import Landscape
from skerry.bridges.least_cost.pairs import pair_candidates
from skerry.bridges.route import Route, RouteOptions
from skerry.errors import TooLargeError
from skerry.formatting import in_bytes
from skerry.graph.dijkstra import surface_of
from skerry.graph.selection import Candidates
from skerry.labeling.land_map import LandMap
from skerry.model.costs import cost_surface
from skerry.model.grid import in_memory
from skerry.runtime.limits import default_memory

_BYTES_A_CELL, _BYTES_AN_ISLAND = 40, 500
_BYTES_OF_BUFFERS = 30e6


class LeastCostRoute(Route):
    takes = ("barrier", "cost", "moves")

    def __init__(self, land_map: LandMap, options: RouteOptions) -> None:
        metric = land_map.metric
        check_memory(metric.shape)
        labeling, _ = land_map.label()
        check_memory(metric.shape, labeling.count)
        labels, grid = np.asarray(labeling.labels()), in_memory(land_map.grid)
        mask = None if land_map.barrier_mask is None else np.asarray(land_map.barrier_mask[:])
        barrier = land_map.rule.apply(grid.values, mask).barrier
        costs = cost_surface(options.cost, grid, labels > 0, barrier, metric.from_centers)
        surface = surface_of(costs, metric, options.moves)
        self.labeling = labeling.with_barriers(costs == np.inf)
        self.nodata_is_water = not isinstance(options.cost, Mapping)
        self._landscape = Landscape(surface, labels.ravel(), labeling.count, metric)
        self._longest, self._pool = options.longest, land_map.pool

    def forest_candidates(self) -> Candidates:
        return meeting_candidates(self._landscape, self._longest, self._pool)

    def pair_candidates(self, longest: float) -> Candidates:
        return pair_candidates(self._landscape, longest, self._pool)


def check_memory(shape: tuple[int, int], islands: int = 0) -> None:
    (rows, cols), with_islands = shape, f" with {islands:,} islands" * bool(islands)
    needed = rows * cols * _BYTES_A_CELL + islands * _BYTES_AN_ISLAND + _BYTES_OF_BUFFERS
    if needed > (limit := default_memory()):
        raise TooLargeError(
            f"least cost holds the whole map: {rows:,} x {cols:,} cells{with_islands} need about "
            f"{in_bytes(needed)} of memory, and the limit is {in_bytes(limit)}; "
            "crop or coarsen the map, or take the euclidean or straight route"
        )
