"""What keeps tiles and runs tasks on them, and the store that does so in this process."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from skerry.bridges.engine.cost_rows import CostRows, CostStrip
from skerry.bridges.engine.least_cost.bands import Band
from skerry.bridges.engine.least_cost.tile import Tile, release_workspaces, rims_of, workspace_for
from skerry.bridges.engine.least_cost.tile_search import Searched, search
from skerry.runtime.arrays import Array
from skerry.runtime.limits import default_memory
from skerry.runtime.scratch import ScratchStore
from skerry.runtime.threads import WorkerPool

_MOST_MEMORY = 600e6  # For tiles, which gain little from more than a few bands.
_LEAST_MEMORY = 250e6
_BANDS_HELD = 4

Task = Callable[..., Any]
"""Takes a tile whose halo is up to date, a `Workspace`, and the arguments of a `Visit`."""


class Visit(NamedTuple):
    """A tile's number, the latest distances of its halo, and a task's other arguments."""

    number: int
    halo: Array
    arguments: tuple[Any, ...]


class TileStore(Protocol):
    """The visits of one call are in one group. No group is searched twice at once."""

    threads: int  # How many calls should run at once.
    group: int  # How many consecutive tiles are kept together.

    def load(self) -> Iterator[list[bool]]:
        """Make the tiles, and yield for each band which of them have land."""

    def search(self, visits: list[Visit]) -> list[Searched]: ...

    def read(self, task: Task, visits: list[Visit]) -> list[Any]: ...

    def close(self) -> None: ...


class LocalTiles:
    """Tiles that do not fit in their share of memory go to a scratch file."""

    def __init__(self, source: CostRows, bands: Sequence[Band], pool: WorkerPool) -> None:
        tiling = bands[0].tiling
        self.threads = min(pool.workers, tiling.count)
        self.group = 1
        self._source = source
        self._bands = bands
        self._outlines: list[Tile] = []  # Each tile without its cells.
        self._lock = threading.Lock()
        wanted = max(_LEAST_MEMORY, _BANDS_HELD * 12 * tiling.height * tiling.cols)
        size = 16 * math.prod(source.labeling.metric.shape)
        self._store = ScratchStore(min(wanted, _MOST_MEMORY, default_memory() / 4), size)

    def close(self) -> None:
        self._store.close()
        release_workspaces()

    def load(self) -> Iterator[list[bool]]:
        coming = self._source.strips(with_runs=True)
        strips: list[CostStrip] = []
        nothing = np.empty(0)
        for band in self._bands:
            top, bottom = band.rows
            strips = [each for each in strips if each.bottom > top]
            while not strips or strips[-1].bottom < bottom:
                strips.append(next(coming))
            tiles, has_land = band.cut(*strips)
            with self._lock:
                for number, tile in zip(band.tiles, tiles, strict=True):
                    self._store.put((number, "costs"), tile.costs)
                    self._store.put((number, "distances"), tile.distances)
                    self._outlines.append(tile._replace(costs=nothing, distances=nothing))
            del tiles
            yield has_land

    def _tile(self, number: int, fetch: Callable[[Any], Array]) -> Tile:
        costs = fetch((number, "costs"))
        return self._outlines[number]._replace(costs=costs, distances=fetch((number, "distances")))

    def search(self, visits: list[Visit]) -> list[Searched]:
        ((number, halo, arguments),) = visits
        with self._lock:
            tile = self._tile(number, self._store.get)
        with workspace_for(tile) as work:
            found = search(work.widened(tile), work, halo, *arguments)
        with self._lock:
            self._store.put((number, "distances"), tile.distances)
        return [found]

    def read(self, task: Task, visits: list[Visit]) -> list[Any]:
        ((number, halo, arguments),) = visits
        tile = self._tile(number, self._store.peek)
        tile.distances[rims_of(tile).halo] = halo
        with workspace_for(tile) as work:
            return [task(work.widened(tile), work, *arguments)]
