"""Every cell's distance to the nearest island, worked out a tile at a time.

A tile is searched, and passes its edges to its neighbours, until nothing changes. Only the edges
stay in memory. The tiles are in a store, and the tasks on them run on threads or on a cluster.
"""

import heapq
import math
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from skerry.bridges.cost_rows import CostRows
from skerry.bridges.least_cost import tiling
from skerry.bridges.least_cost.tile_search import Tile, bucket_width, searched
from skerry.graph.surface import step_lengths
from skerry.runtime.arrays import Array
from skerry.runtime.cluster import Tasks
from skerry.runtime.limits import default_memory
from skerry.runtime.scratch import ScratchStore
from skerry.runtime.threads import WorkerPool

_MOST_MEMORY = 300e6  # For tiles.
_RIMS_KEPT = 256


class Distances:
    """Use it in a `with` block, which ends its tasks and removes its scratch file."""

    def __init__(self, source: CostRows, moves: int, pool: WorkerPool) -> None:
        metric = source.labeling.metric
        self.tiling = tiles = tiling.tiling_for(metric.shape, metric.wrap)
        self.rims = lru_cache(_RIMS_KEPT)(tiles.rims)
        self.steps = np.pad(step_lengths(metric), ((1, 1), (0, 0)), "edge")
        self.pool, self.tasks = pool, Tasks(pool, tiles.count)
        self._source, self._moves = source, moves
        self._edges = np.full(tiles.slot_count, np.inf)
        self._widths, self._has_land = [0.0] * tiles.count, [False] * tiles.count
        size = 16 * math.prod(metric.shape)
        self._store = ScratchStore(min(_MOST_MEMORY, default_memory() / 4), size)

    def __enter__(self) -> "Distances":
        return self

    def __exit__(self, *_: object) -> None:
        self.tasks.__exit__()
        self._store.close()

    def tile(self, number: int) -> Tile:
        """Return a tile, with its neighbours' latest distances in its halo."""
        top, left, bottom, right = self.tiling.window(number)
        costs, distances = (self._store.get((number, kind)) for kind in ("costs", "distances"))
        halo = self.rims(number)[1]
        distances[halo.places] = self._edges[halo.slots]
        return Tile(costs, distances, self.steps[top : bottom + 2], right - left + 2, self._moves)

    def search(self, longest: float) -> None:
        """Search the tiles that have land, and then the nearest that a neighbour can improve."""
        offers: dict[int, float] = {}  # The least distance that each waiting tile has been offered.
        waiting, running, begun = list[tuple[float, int]](), set[int](), set[int]()

        def offer(number: int, distance: float) -> None:
            if distance < offers.get(number, math.inf):
                offers[number] = distance
                heapq.heappush(waiting, (distance, number))

        self._load()
        for number in np.flatnonzero(self._has_land).tolist():
            offer(number, 0)
        while offers or running:
            while waiting and self.tasks.has_room:
                distance, number = heapq.heappop(waiting)
                if offers.get(number) == distance and number not in running:
                    del offers[number]
                    running.add(number)
                    arguments = self.rims(number)[1].places, self._widths[number], longest
                    task = partial(searched, self.tile(number), *arguments, number not in begun)
                    self.tasks.start(number, task, is_last=not offers)
            for number, distances in self.tasks.finished():
                running.remove(number)
                begun.add(number)
                if number in offers:
                    heapq.heappush(waiting, (offers[number], number))
                for pair in self._keep(number, distances):
                    offer(*pair)
            self.pool.report(len(begun), self.tiling.count + 1)
        self.pool.report(self.tiling.count + 1, self.tiling.count + 1)

    def _keep(self, number: int, distances: Array) -> Iterator[tuple[int, float]]:
        """Store a tile's distances. Yield each neighbour that they improve, and to how little."""
        edge, halo = self.rims(number)
        self._edges[edge.slots] = distances[edge.places]
        offered = distances[halo.places]
        better = np.flatnonzero(offered < self._edges[halo.slots])
        self._store.put((number, "distances"), np.require(distances, requirements="W"))
        for other in set(halo.tiles[better].tolist()):
            yield other, float(offered[better[halo.tiles[better] == other]].min())

    def _load(self) -> None:
        """Cut the map into tiles, a band of them at a time."""
        tiles, source = self.tiling, self._source
        # The costs and the labels of a band, and of one more cell all around.
        costs = np.full((tiles.height + 2, tiles.cols + 2), np.inf)
        labels, band, filled = np.zeros(costs.shape, np.int32), 0, 1
        for rows in source.pieces(with_labels=True):
            new = source.costs(rows, land_is_free=not source.rule.from_centers), rows.labels()
            while len(new[0]):
                count = min(len(new[0]), len(costs) - filled)
                for held, block in zip((costs, labels), new, strict=True):
                    held[filled : filled + count, 1:-1] = block[:count]
                new, filled = (new[0][count:], new[1][count:]), filled + count
                if filled == len(costs):
                    self._cut(band, costs, labels)
                    costs[:2], labels[:2], band, filled = costs[-2:], labels[-2:], band + 1, 2
        costs[filled] = np.inf
        self._cut(band, costs[: filled + 1], labels[: filled + 1])

    def _cut(self, band: int, costs: Array, labels: Array) -> None:
        tiles = self.tiling
        if tiles.wrap:
            costs[:, 0], costs[:, -1] = costs[:, -2], costs[:, 1]
        for number in range(band * tiles.across, (band + 1) * tiles.across):
            top, left, _, right = tiles.window(number)
            own_costs, islands = (each[:, left : right + 2].flatten() for each in (costs, labels))
            distances, edge = np.where(islands, -islands, np.inf), self.rims(number)[0]
            self._edges[edge.slots] = distances[edge.places]
            self._has_land[number] = bool(islands.any())
            self._widths[number] = bucket_width(own_costs, self.steps[top:])
            self._store.put((number, "costs"), own_costs, is_constant=True)
            self._store.put((number, "distances"), distances)
