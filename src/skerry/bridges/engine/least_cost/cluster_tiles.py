"""Tiles that a cluster's workers read, keep and work on.

Each band is the result of a Dask task, and only its tiles' edges come back. If a worker dies, Dask
makes its bands again from the tasks that led to them. So no task may change its input.
"""

import operator
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.bridges.engine.cost_rows import CostRows, CostStrip
from skerry.bridges.engine.least_cost.bands import Band
from skerry.bridges.engine.least_cost.tile import Tile, Workspace, rims_of, workspace_for
from skerry.bridges.engine.least_cost.tile_search import Searched, search
from skerry.bridges.engine.least_cost.tile_stores import Task, Visit
from skerry.runtime.arrays import Array
from skerry.runtime.cluster import send, threads_anywhere
from skerry.runtime.threads import WorkerPool

if TYPE_CHECKING:
    from distributed import Client, Future

_MOST_LOWERED = 1 / 8  # Of a tile's cells. With more, it is copied.
_NO_PLACES = np.empty(0, np.int64)


class _Revised(NamedTuple):
    """A tile, and the places whose distances have fallen since. Most searches lower very few."""

    tile: Tile
    places: Array = _NO_PLACES
    distances: Array = np.empty(0)

    def opened(self, work: Workspace) -> Tile:
        """Return the tile as it now is, in the workspace's arrays."""
        tile = work.copy_of(self.tile)
        tile.distances[self.places] = self.distances
        return tile

    def revised_to(self, distances: Array, work: Workspace, room: Array) -> "_Revised":
        differs = work.marks[: len(distances)].view(bool)
        np.not_equal(distances, self.tile.distances, out=differs)
        if np.count_nonzero(differs) > _MOST_LOWERED * len(distances):
            copy = room[: len(distances)]
            copy[:] = distances
            return _Revised(self.tile._replace(distances=copy))
        places = np.flatnonzero(differs)
        return _Revised(self.tile, places, distances[places])


# A band's tiles, and what the task that made them has to report.
_Held = tuple[list[_Revised], Any]


def _cut_band(band: Band, *strips: CostStrip) -> _Held:
    tiles, has_land = band.cut(*strips)
    return [_Revised(tile) for tile in tiles], has_land


def _search_band(visits: list[Visit], held: _Held) -> _Held:
    tiles = list(held[0])
    found = []
    # One block is quicker to get than many, and what is not touched of it takes no memory.
    rooms = np.empty((len(visits), len(tiles[0].tile.distances)))
    for (number, halo, arguments), room in zip(visits, rooms, strict=True):
        place = number % len(tiles)
        with workspace_for(tiles[place].tile) as work:
            tile = tiles[place].opened(work)
            found.append(search(tile, work, halo, *arguments))
            tiles[place] = tiles[place].revised_to(tile.distances, work, room)
    return tiles, found


def _read_band(task: Task, visits: list[Visit], held: _Held) -> list[Any]:
    tiles = held[0]
    found = []
    for number, halo, arguments in visits:
        kept = tiles[number % len(tiles)]
        with workspace_for(kept.tile) as work:
            tile = kept.opened(work)
            tile.distances[rims_of(tile).halo] = halo
            found.append(task(tile, work, *arguments))
    return found


class ClusterTiles:
    """A `TileStore`."""

    def __init__(
        self, source: CostRows, bands: Sequence[Band], client: "Client", pool: WorkerPool
    ) -> None:
        self.threads = min(2 * threads_anywhere(pool), len(bands))
        self.group = bands[0].tiling.across
        self._source = source
        self._bands = bands
        self._client = client
        self._held: list[Any] = []

    def close(self) -> None:
        self._client.cancel(self._held)

    def _submit(self, task: Callable[..., Any], *futures: "Future") -> "Future":
        return self._client.submit(task, *futures, pure=False)

    def _report_of(self, held: object) -> "Future":
        return self._submit(operator.itemgetter(1), held)

    def load(self) -> Iterator[list[bool]]:
        if delayed := self._source.delayed_strips():
            strips = self._client.compute(delayed)
        else:
            strips = [send(self._client, each) for each in self._source.strips(with_runs=True)]
        edges = [top for top, _ in self._source.labeling.strips.bounds]
        for band in self._bands:
            top, bottom = band.rows
            needed = strips[bisect_right(edges, top) - 1 : bisect_left(edges, bottom)]
            self._held.append(self._submit(partial(_cut_band, band), *needed))
        del strips, needed  # So that the workers can drop them.
        reports = deque(map(self._report_of, self._held))
        while reports:
            yield reports.popleft().result()

    def search(self, visits: list[Visit]) -> list[Searched]:
        band = visits[0].number // self.group
        self._held[band] = self._submit(partial(_search_band, visits), self._held[band])
        found: list[Searched] = self._report_of(self._held[band]).result()
        return found

    def read(self, task: Task, visits: list[Visit]) -> list[Any]:
        held = self._held[visits[0].number // self.group]
        found: list[Any] = self._submit(partial(_read_band, task, visits), held).result()
        return found
