"""Every cell's distance to the nearest island, worked out a tile at a time.

A tile is searched, and passes its edges to its neighbours, until nothing changes. Only the edges
are here. The tiles are in a store, which runs the tasks on them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

import numpy as np

from skerry.bridges.engine.cost_rows import CostRows
from skerry.bridges.engine.least_cost import tiling
from skerry.bridges.engine.least_cost.bands import Band
from skerry.bridges.engine.least_cost.cluster_tiles import ClusterTiles
from skerry.bridges.engine.least_cost.tile_queue import TileQueue
from skerry.bridges.engine.least_cost.tile_search import Searched
from skerry.bridges.engine.least_cost.tile_stores import LocalTiles, Task, TileStore, Visit
from skerry.graph.surface import step_lengths
from skerry.runtime.cluster import active_client
from skerry.runtime.jobs import Job, work_through
from skerry.runtime.threads import StepCounter, WorkerPool, spans

_RIMS_KEPT = 256


class Distances:
    """Use it in a `with` block, which lets go of the tiles."""

    def __init__(self, source: CostRows, moves: int, pool: WorkerPool) -> None:
        metric = source.labeling.metric
        self.tiling = tiles = tiling.tiling_for(metric.shape, metric.wrap)
        self.rims = lru_cache(_RIMS_KEPT)(tiles.rims)
        self.half_steps = np.pad(step_lengths(metric) / 2, ((1, 1), (0, 0)), "edge")
        self.pool = pool
        self._edges = np.full(tiles.slot_count, np.inf)
        rule = source.rule.without_cells()
        bands = [
            Band(tiles, number, rule, self.half_steps[top : bottom + 2], moves)
            for number, (top, bottom) in enumerate(spans(tiles.rows, tiles.height))
        ]
        self.store: TileStore
        if tiles.count > 1 and (client := active_client()) is not None:
            self.store = ClusterTiles(source, bands, client, pool)
        else:
            self.store = LocalTiles(source, bands, pool)

    def __enter__(self) -> "Distances":
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def visit(self, number: int, arguments: tuple[Any, ...]) -> Visit:
        return Visit(number, self._edges[self.rims(number)[1].slots], arguments)

    def improved_by(self, number: int, found: Searched) -> Iterator[tuple[int, float]]:
        """Keep a tile's new edge. Yield each neighbour that it improves, and to how little."""
        edge, halo = self.rims(number)
        self._edges[edge.slots] = found.edge
        better = np.flatnonzero(found.offered < self._edges[halo.slots])
        others = halo.tiles[better]
        for other in set(others.tolist()):
            yield other, float(found.offered[better[others == other]].min())

    def search(self, longest: float) -> None:
        _Search(self, longest).run()

    def each(
        self,
        task: Task,
        arguments_for: Callable[[int], tuple[Any, ...]],
        keep: Callable[[int, Any], object],
        only: Iterable[int] | None = None,
    ) -> None:
        """Run a task on every tile, or with no progress `only` on some. Keep each result."""
        numbers = range(self.tiling.count) if only is None else sorted(only)
        groups = groupby(numbers, lambda number: number // self.store.group)
        steps = StepCounter(self.pool if only is None else WorkerPool(), len(numbers))

        def keep_all(visits: list[Visit], results: list[Any]) -> None:
            steps.done += len(visits)
            for visit, result in zip(visits, results, strict=True):
                keep(visit.number, result)

        def next_job(is_caller: bool) -> Job | None:
            if is_caller:
                steps.report()
            if (group := next(groups, None)) is None:
                return None
            visits = [self.visit(number, arguments_for(number)) for number in group[1]]
            return Job(partial(self.store.read, task, visits), partial(keep_all, visits))

        work_through(min(self.store.threads, len(numbers)), next_job)
        steps.finish()


class _Search:
    """Searches the tiles that have land as they are made, and the others once all are."""

    def __init__(self, distances: Distances, longest: float) -> None:
        self._distances = distances
        self._longest = longest
        self._store = distances.store
        self._count = distances.tiling.count
        self._bands = self._store.load()
        self._queue = TileQueue()
        self._steps = StepCounter(distances.pool, self._count + 1)
        self._wanted = defaultdict[int, set[int]](set)  # By group: the tiles that have an offer.
        self._with_new_land = set[int]()
        self._begun = set[int]()
        self._held = set[int]()  # Groups that wait for their neighbours' first search.
        self._made = 0
        self._settled = 0  # The tiles before this one have all their neighbours begun, or nearly.

    def run(self) -> None:
        work_through(self._store.threads, self._next_job)
        self._steps.finish()

    def _offer(self, number: int, distance: float) -> None:
        group = number // self._store.group
        self._wanted[group].add(number)
        self._queue.offer(group, distance)

    def _next_job(self, is_caller: bool) -> Job | None:
        if is_caller:
            self._steps.done = len(self._begun)
            self._steps.report()
            if self._settled < self._count and self._queue.waiting <= 2 * self._store.threads:
                return Job(partial(next, self._bands, []), self._keep_band)
        if (group := self._queue.take()) is None:
            return None
        visits = [
            self._distances.visit(number, (self._longest, number in self._with_new_land))
            for number in sorted(self._wanted.pop(group))
        ]
        return Job(partial(self._store.search, visits), partial(self._keep_group, group, visits))

    def _keep_band(self, has_land: list[bool]) -> None:
        """Take in a new band. An empty one comes after the last."""
        size = self._store.group
        self._settled = self._made - len(has_land) if has_land else self._count
        for number in (self._made + np.flatnonzero(has_land)).tolist():
            self._with_new_land.add(number)
            self._queue.admit([number // size])
            self._offer(number, 0)
        self._made += len(has_land)
        if not has_land:
            self._queue.admit(range(self._count // size))
        for group in [each for each in self._held if each * size < self._settled]:
            self._held.remove(group)
            self._queue.release(group)

    def _keep_group(self, group: int, visits: list[Visit], results: list[Searched]) -> None:
        for (number, *_), found in zip(visits, results, strict=True):
            self._begun.add(number)
            self._with_new_land.discard(number)
            for offer in self._distances.improved_by(number, found):
                self._offer(*offer)
        if group * self._store.group < self._settled:
            self._queue.release(group)
        else:
            self._held.add(group)
