"""Every cell's distance to the nearest island, worked out a tile at a time.

A tile is searched, and passes its edges to its neighbours, until nothing changes. Only the edges
stay in memory. The tiles are in a store, and the tasks on them run on threads or on a cluster.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.cost_rows import CostRows
from skerry.bridges.least_cost import tiling
from skerry.bridges.least_cost.tile_queue import TileQueue
from skerry.bridges.least_cost.tile_search import Tile, bucket_width, narrowed, searched
from skerry.graph.surface import step_lengths
from skerry.runtime.arrays import Array
from skerry.runtime.cluster import runner
from skerry.runtime.jobs import Job, work_through
from skerry.runtime.limits import default_memory
from skerry.runtime.scratch import ScratchStore
from skerry.runtime.threads import StepCounter, WorkerPool

_MOST_MEMORY = 600e6  # For tiles, which gain little from more than a few bands.
_LEAST_MEMORY = 250e6
_BANDS_HELD = 4
_RIMS_KEPT = 256


class _NewTile(NamedTuple):
    number: int
    costs: Array
    distances: Array
    has_land: bool


class Distances:
    """Use it in a `with` block, which removes its scratch file."""

    def __init__(self, source: CostRows, moves: int, pool: WorkerPool) -> None:
        metric = source.labeling.metric
        self.tiling = tiles = tiling.tiling_for(metric.shape, metric.wrap)
        self.rims = lru_cache(_RIMS_KEPT)(tiles.rims)
        self.half_steps = np.pad(step_lengths(metric) / 2, ((1, 1), (0, 0)), "edge")
        self.pool = pool
        self._source = source
        self._moves = moves
        self._run, self._threads = runner(pool, tiles.count)
        self._edges = np.full(tiles.slot_count, np.inf)
        self._widths = [0.0] * tiles.count
        wanted = max(_LEAST_MEMORY, _BANDS_HELD * 12 * tiles.height * tiles.cols)
        size = 16 * math.prod(metric.shape)
        self._store = ScratchStore(min(wanted, _MOST_MEMORY, default_memory() / 4), size)

    def __enter__(self) -> "Distances":
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    def tile(self, number: int) -> Tile:
        """Return a tile, with its neighbours' latest distances in its halo."""
        return self._refreshed(number, self._store.get)[0]

    def each(
        self, task_for: Callable[[int, Tile], Any], keep: Callable[[int, Any], object]
    ) -> None:
        """Run a task on every searched tile, and keep each result."""

        def work(number: int) -> Any:
            return self._run(task_for(number, self._refreshed(number, self._store.peek)[0]))

        def next_job(is_caller: bool) -> Job | None:
            if (number := next(numbers, None)) is None:
                return None
            if is_caller:
                steps.done = number
                steps.report()
            return Job(partial(work, number), partial(keep, number))

        numbers = iter(range(self.tiling.count))
        steps = StepCounter(self.pool, self.tiling.count)
        work_through(self._threads, next_job)
        steps.finish()

    def _refreshed(self, number: int, fetch: Callable[[Any], Array]) -> tuple[Tile, Array]:
        """Also return the places in the halo whose distances have fallen."""
        top, left, bottom, right = self.tiling.window(number)
        costs = fetch((number, "costs"))
        distances = fetch((number, "distances"))
        places, slots, _ = self.rims(number)[1]
        latest = self._edges[slots]
        steps = self.half_steps[top : bottom + 2]
        changed = places[latest < distances[places]]
        distances[places] = latest
        return Tile(costs, distances, steps, right - left + 2, self._moves), changed

    def search(self, longest: float) -> None:
        """Search the tiles that have land as they are made, and the others once all are."""
        queue = TileQueue()
        bands = self._bands()
        total = self.tiling.count + 1
        begun = set[int]()
        held = set[int]()
        is_loading = True
        steps = StepCounter(self.pool, total)
        settled = 0  # The tiles before this one have all their neighbours begun, or nearly.

        def keep_band(made: list[_NewTile] | None) -> None:
            nonlocal is_loading, settled
            is_loading = bool(made)
            settled = made[0].number - len(made) if made else total
            for number in self._store_new(made or []):
                queue.admit([number])
                queue.offer(number, 0)
            queue.admit(() if made else range(self.tiling.count))
            for number in [each for each in held if each < settled]:
                held.remove(number)
                queue.release(number)

        def keep_tile(number: int, result: tuple[Array, Array]) -> None:
            begun.add(number)
            # A second search waits until it can take in what all the neighbours offer.
            (queue.release if number < settled else held.add)(number)
            for pair in self._store_searched(number, *result):
                queue.offer(*pair)

        def next_job(is_caller: bool) -> Job | None:
            if is_caller:
                steps.done = len(begun)
                steps.report()
                if is_loading and queue.waiting <= 2 * self.pool.workers:
                    return Job(partial(next, bands, None), keep_band)
            if (number := queue.take()) is None:
                return None
            tile, changed = self._refreshed(number, self._store.get)
            arguments = self.rims(number)[1].places, changed, self._widths[number], longest
            task = partial(searched, tile, *arguments, number not in begun)
            return Job(partial(self._run, task), partial(keep_tile, number))

        work_through(self._threads, next_job)
        steps.finish()

    def _store_new(self, made: list[_NewTile]) -> Iterator[int]:
        """Yield the tiles that have land."""
        for number, costs, distances, has_land in made:
            edge, halo = self.rims(number)
            self._edges[edge.slots] = distances[edge.places]
            distances[halo.places] = np.inf
            self._widths[number] = bucket_width(
                costs, self.half_steps[self.tiling.window(number)[0] :]
            )
            self._store.put((number, "costs"), costs)
            self._store.put((number, "distances"), distances)
            if has_land:
                yield number

    def _store_searched(
        self, number: int, distances: Array, offered: Array
    ) -> Iterator[tuple[int, float]]:
        """Yield each neighbour that a tile's new distances improve, and to how little."""
        edge, halo = self.rims(number)
        self._edges[edge.slots] = distances[edge.places]
        better = np.flatnonzero(offered < self._edges[halo.slots])
        self._store.put((number, "distances"), np.require(distances, requirements="W"))
        for other in set(halo.tiles[better].tolist()):
            yield other, float(offered[better[halo.tiles[better] == other]].min())

    def _bands(self) -> Iterator[list[_NewTile]]:
        """Cut the map into tiles, a band at a time."""
        tiles = self.tiling
        source = self._source
        # The costs and the labels of a band, and of one more cell all around.
        costs = np.full((tiles.height + 2, tiles.cols + 2), np.inf)
        labels = np.zeros(costs.shape, np.int32)
        band = 0
        filled = 1
        for rows in source.pieces(with_labels=True):
            new = source.costs(rows, land_is_free=not source.rule.from_centers), rows.labels()
            while len(new[0]):
                count = min(len(new[0]), len(costs) - filled)
                for held, block in zip((costs, labels), new, strict=True):
                    held[filled : filled + count, 1:-1] = block[:count]
                new = (new[0][count:], new[1][count:])
                filled = filled + count
                if filled == len(costs):
                    yield list(self._cut(band, costs, labels))
                    costs[:2] = costs[-2:]
                    labels[:2] = labels[-2:]
                    band = band + 1
                    filled = 2
        costs[filled] = np.inf
        yield list(self._cut(band, costs[: filled + 1], labels[: filled + 1]))

    def _cut(self, band: int, costs: Array, labels: Array) -> Iterator[_NewTile]:
        tiles = self.tiling
        if tiles.wrap:
            costs[:, 0], costs[:, -1] = costs[:, -2], costs[:, 1]
        for number in range(band * tiles.across, (band + 1) * tiles.across):
            _, left, _, right = tiles.window(number)
            islands = labels[:, left : right + 2]
            distances = np.where(islands, -islands, np.inf).ravel()
            has_land = islands[1:-1, 1:-1].any()
            yield _NewTile(number, narrowed(costs[:, left : right + 2]), distances, bool(has_land))
