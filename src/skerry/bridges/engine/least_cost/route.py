"""The least-cost route."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from skerry.bridges.engine.cost_rows import cost_rows
from skerry.bridges.engine.least_cost import forest
from skerry.bridges.engine.least_cost.corridors import corridors
from skerry.bridges.engine.least_cost.landscape import Landscape
from skerry.bridges.engine.least_cost.pairs import likely_links, pair_candidates
from skerry.bridges.engine.route import PruningRoute, RouteOptions
from skerry.errors import TooLargeError, warn
from skerry.formatting import in_bytes
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links
from skerry.graph.selection import Candidates, shortest_per_pair, spanning_forest
from skerry.graph.surface import surface_of
from skerry.labeling.land_map import LandMap
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.limits import default_memory
from skerry.runtime.threads import WorkerPool

_BYTES_A_CELL = 40
_BYTES_AN_ISLAND = 500
_BYTES_TO_SEARCH = 17  # A cell, in a search from one island.
_BYTES_OF_NEAREST = 64  # A cell, for its nearest islands and the heap that finds them.
_BYTES_OF_BUFFERS = 30e6


class LeastCostRoute(PruningRoute):
    takes = ("barrier", "cost", "moves")
    _has_warned = False

    def __init__(self, land_map: LandMap, options: RouteOptions) -> None:
        self._source = cost_rows(land_map, options.cost)
        self.labeling, self.costs = self._source.survey()
        self.nodata_is_water = not isinstance(options.cost, Mapping)
        self._moves = options.moves
        self._longest = options.longest
        self._pool = land_map.pool

    @cached_property
    def forest(self) -> LinkSet:
        return forest.links_between_regions(
            self._source, self._moves, self._longest, self._pool, spanning_forest
        )

    def neighbour_candidates(self, longest: float) -> Candidates:
        """Return one link for each pair of neighbouring islands.

        These cross no third island. A pair's cheapest link often does, along other bridges.
        """
        found = forest.links_between_regions(
            self._source, self._moves, longest, self._pool, shortest_per_pair
        )
        return Candidates(found.links, found.island_count, found.take)

    def pair_candidates(self, longest: float | Array) -> Candidates:
        landscape = self._landscape(land_is_free=not self.labeling.metric.from_centers)
        return pair_candidates(landscape, longest, self._search_pool(1), all_land_is_free=True)

    def patch_candidates(self, longest: float | Array) -> Candidates:
        pool = self._search_pool(1)
        return pair_candidates(
            self._landscape(land_is_free=False), longest, pool, all_land_is_free=False
        )

    def likely_links(self, sources: Array, may_bypass: Array, longest: float) -> Links:
        _check_memory(self.labeling.metric.shape, self.labeling.count, _BYTES_OF_NEAREST)
        landscape = self._landscape(land_is_free=False)
        return likely_links(landscape, sources, may_bypass, longest, self._search_pool(1))

    def candidates_around(self, reaches: Array) -> Candidates:
        landscape = self._landscape(land_is_free=False)
        pool = self._search_pool(1)
        return pair_candidates(landscape, reaches, pool, all_land_is_free=False, both_ways=True)

    def adjacent_regions(self) -> Links:
        return forest.adjacent_regions(self._source, self._moves, self._pool)

    def corridors(self, link_set: LinkSet, slack: float) -> Array:
        return corridors(
            self._landscape(land_is_free=False), link_set.links, slack, self._search_pool(2)
        )

    def _search_pool(self, searches_a_thread: int) -> WorkerPool:
        """Return the threads for searches over the whole map.

        Each search has arrays as large as the map, so use only the threads that have room.
        """
        cells = math.prod(self.labeling.metric.shape)
        room = (default_memory() // cells - _BYTES_A_CELL) // (searches_a_thread * _BYTES_TO_SEARCH)
        return replace(self._pool, workers=int(max(1, min(self._pool.workers, room))))

    def _landscape(self, land_is_free: bool) -> Landscape:
        """Return the whole map. Unless land is free, crossing an island costs what its cells do."""
        labeling = self.labeling
        metric = self.labeling.metric
        _check_memory(metric.shape, labeling.count)
        labels = np.asarray(labeling.labels())
        costs = self._source.whole(land_is_free)
        if not land_is_free and (is_unknown := (labels > 0) & ~np.isfinite(costs)).any():
            costs[is_unknown] = np.inf
            if labeling.count > 2 and not self._has_warned:
                self._has_warned = True
                warn(
                    "some patches have no cost of their own, so links go around them; "
                    "give their class or their cells a cost to let links cross them"
                )
        return Landscape(
            surface_of(costs, metric, self._moves), labels.ravel(), labeling.count, metric
        )


def _check_memory(shape: tuple[int, int], islands: int, more_a_cell: int = 0) -> None:
    rows, cols = shape
    needed = (
        rows * cols * (_BYTES_A_CELL + more_a_cell) + islands * _BYTES_AN_ISLAND + _BYTES_OF_BUFFERS
    )
    if needed > (limit := default_memory()):
        raise TooLargeError(
            f"least-cost links between all pairs hold the whole map: {rows:,} x {cols:,} cells "
            f"with {islands:,} islands need about {in_bytes(needed)} of memory, and the limit is "
            f"{in_bytes(limit)}; crop or coarsen the map, or take the euclidean or straight route"
        )
