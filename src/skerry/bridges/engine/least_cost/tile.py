"""One tile of a cost surface, the steps over it, and the room that a task on it works in."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.least_cost.tiling import outline
from skerry.graph.buckets import BUCKETS
from skerry.graph.links import empty_links
from skerry.graph.surface import COL_MOVES, ROW_MOVES
from skerry.runtime.arrays import FloatMatrix, Floats, Int64s
from skerry.runtime.floats import greater, lesser
from skerry.runtime.kernels import kernel

_SPARES_KEPT = 2
_LEAST_STEP = sys.float_info.min
_LEAST_GROWTH = 1 + sys.float_info.epsilon


class Tile(NamedTuple):
    """Flat arrays with a halo. A land cell's distance is its island's number, from 1, negated.

    While a tile is kept, its costs may be of a narrower type.
    """

    costs: Annotated[Floats, "cells"]
    distances: Annotated[Floats, "cells"]
    half_steps: Annotated[FloatMatrix, "rows", 8]  # Half the length of each move from each row.
    stride: int
    moves: int
    bucket_width: float
    has_walls: bool


class Rims(NamedTuple):
    """The places of a tile's own edge and of its halo, in the order of `Tiling.rims`."""

    edge: Int64s
    halo: Int64s


def rims_of(tile: Tile) -> Rims:
    return _rims(len(tile.half_steps), tile.stride)


@lru_cache(8)
def _rims(rows: int, stride: int) -> Rims:
    outlines = outline(1, 1, rows - 2, stride - 2), outline(0, 0, rows - 1, stride - 1)
    return Rims(*(row * stride + col for row, col in outlines))


@kernel
def neighbour(tile: Tile, cell: int, move: int) -> int:
    return cell + ROW_MOVES[move] * tile.stride + COL_MOVES[move]


@kernel
def add_step(distance: float, half_step: float, cost: float, other_cost: float) -> float:
    """Return the distance after a step. It always grows, so that paths of no cost have no cycle."""
    start = greater(distance, 0.0)
    return greater(start + half_step * (cost + other_cost), start * _LEAST_GROWTH + _LEAST_STEP)


@kernel
def cuts_corner(tile: Tile, cell: int, move: int) -> bool:
    """Return whether a move is a diagonal between two impassable cells."""
    beside = cell + COL_MOVES[move]
    below = cell + ROW_MOVES[move] * tile.stride
    return lesser(tile.costs[np.uint64(beside)], tile.costs[np.uint64(below)]) == np.inf


class Workspace:
    """Arrays for a task on a tile of up to so many cells. New memory is slow to touch."""

    def __init__(self, cells: int) -> None:
        self.cells = cells
        self._costs = np.empty(cells)
        self._distances = np.empty(cells)
        self.queue_links = np.tile(np.arange(cells + BUCKETS + 1, dtype=np.int32), (2, 1))
        self.numbers = np.empty((4, cells), np.int32)
        self.line = np.empty(cells)
        self.marks = np.zeros(cells + 64, np.uint8)
        self.links = empty_links(cells // 4)

    def widened(self, tile: Tile) -> Tile:
        """Return a kept tile as kernels take it."""
        if tile.costs.dtype == float:
            return tile
        costs = self._costs[: len(tile.costs)]
        costs[:] = tile.costs
        return tile._replace(costs=costs)

    def copy_of(self, tile: Tile) -> Tile:
        """Do as `widened` does, with a copy of the distances."""
        distances = self._distances[: len(tile.distances)]
        distances[:] = tile.distances
        return self.widened(tile)._replace(distances=distances)


_spare_workspaces: list[Workspace] = []


@contextmanager
def workspace_for(tile: Tile) -> Iterator[Workspace]:
    """Lend a workspace. After an error its queue may not be empty, so it is then not kept."""
    try:
        work = _spare_workspaces.pop()
    except IndexError:
        work = Workspace(len(tile.costs))
    if work.cells < len(tile.costs):
        work = Workspace(len(tile.costs))
    yield work
    _spare_workspaces.append(work)


def release_workspaces() -> None:
    """Let go of all but the few that make the next small map quicker."""
    del _spare_workspaces[_SPARES_KEPT:]
