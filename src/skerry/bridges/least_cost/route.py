"""The least-cost route."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from skerry.bridges.least_cost import forest
from skerry.bridges.least_cost.corridors import corridors
from skerry.bridges.least_cost.landscape import Landscape
from skerry.bridges.least_cost.pairs import pair_candidates
from skerry.bridges.route import Route, RouteOptions
from skerry.errors import TooLargeError, warn
from skerry.formatting import in_bytes
from skerry.graph.dijkstra import surface_of
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links
from skerry.graph.selection import Candidates
from skerry.labeling.land_map import LandMap
from skerry.runtime.arrays import Array
from skerry.runtime.limits import default_memory
from skerry.runtime.threads import WorkerPool

_BYTES_A_CELL, _BYTES_AN_ISLAND = 40, 500
_BYTES_TO_SEARCH = 17  # A cell, in a search from one island.
_BYTES_OF_BUFFERS = 30e6


class LeastCostRoute(Route):
    takes = ("barrier", "cost", "moves")

    def __init__(self, land_map: LandMap, options: RouteOptions) -> None:
        metric = land_map.metric
        check_memory(metric.shape)
        labeling, _ = land_map.label()
        check_memory(metric.shape, labeling.count)
        labels = np.asarray(labeling.labels())
        costs = land_map.costs(labeling, is_land := labels > 0, options.cost)
        self._land_costs = None if metric.from_centers else costs[is_land]
        if not metric.from_centers:
            costs[is_land] = 0
        surface = surface_of(costs, metric, options.moves)
        self.labeling = labeling.with_barriers(costs == np.inf)
        self.costs = None if options.cost is None else costs
        self.nodata_is_water = not isinstance(options.cost, Mapping)
        self._landscape = Landscape(surface, labels.ravel(), labeling.count, metric)
        self._longest, self._pool = options.longest, land_map.pool

    def forest_candidates(self) -> Candidates:
        return forest.meeting_candidates(self._landscape, self._longest, self._pool)

    def pair_candidates(self, longest: float | Array) -> Candidates:
        return pair_candidates(
            self._landscape, longest, self._search_pool(1), all_land_is_free=True
        )

    def patch_candidates(self, longest: float | Array) -> Candidates:
        pool = self._search_pool(1)
        return pair_candidates(self._with_land_costs(), longest, pool, all_land_is_free=False)

    def adjacent_regions(self) -> Links:
        return forest.adjacent_regions(self._landscape, self._pool)

    def corridors(self, link_set: LinkSet, slack: float) -> Array:
        return corridors(self._with_land_costs(), link_set.links, slack, self._search_pool(2))

    def _search_pool(self, searches_a_thread: int) -> WorkerPool:
        """Each search has arrays as large as the map, so use only the threads that have room."""
        cells = len(self._landscape.labels)
        room = (default_memory() // cells - _BYTES_A_CELL) // (searches_a_thread * _BYTES_TO_SEARCH)
        return replace(self._pool, workers=int(max(1, min(self._pool.workers, room))))

    def _with_land_costs(self) -> Landscape:
        """Return the landscape in which crossing an island costs what its cells do."""
        landscape, land_costs = self._landscape, self._land_costs
        if land_costs is None:
            return landscape
        if landscape.island_count > 2 and not np.isfinite(land_costs).all():
            warn(
                "some patches have no cost of their own, so links go around them; "
                "give their class or their cells a cost to let links cross them"
            )
        costs = landscape.surface.costs.copy()
        costs[landscape.labels > 0] = np.where(np.isnan(land_costs), np.inf, land_costs)
        return landscape._replace(surface=landscape.surface._replace(costs=costs))


def check_memory(shape: tuple[int, int], islands: int = 0) -> None:
    (rows, cols), with_islands = shape, f" with {islands:,} islands" * bool(islands)
    needed = rows * cols * _BYTES_A_CELL + islands * _BYTES_AN_ISLAND + _BYTES_OF_BUFFERS
    if needed > (limit := default_memory()):
        raise TooLargeError(
            f"least cost holds the whole map: {rows:,} x {cols:,} cells{with_islands} need about "
            f"{in_bytes(needed)} of memory, and the limit is {in_bytes(limit)}; "
            "crop or coarsen the map, or take the euclidean or straight route"
        )
