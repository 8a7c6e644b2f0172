"""Each cell's few nearest islands, by which a search knows that it has been bypassed.

If a search from i comes to a cell later than it could by way of an island k, then k bypasses every
link that goes on from there. With two such islands, no link from that cell on is needed.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.least_cost.landscape import Landscape, shore_cells
from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.graph.surface import CostSurface, cuts_corner, neighbour
from skerry.runtime.arrays import Array, FloatMatrix, Int32Matrix
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import stop_if_abandoned

ISLANDS_A_CELL = 3
BYPASSED = -1
_STEPS_AT_A_TIME = 1 << 19
_SURELY = 1 - 1e-9


class Nearest(NamedTuple):
    """By cell, in no order: some islands from 1, or 0, and the cost of a way from each."""

    islands: Annotated[Int32Matrix, "cells", "slots"]
    costs: Annotated[FloatMatrix, "cells", "slots"]


def no_nearest(cells: int = 0) -> Nearest:
    shape = cells, ISLANDS_A_CELL
    return Nearest(np.zeros(shape, np.int32), np.full(shape, np.inf))


@kernel
def bypasser_of(
    nearest: Nearest, links: Array, source: int, cell: int, distance: float, known: int
) -> int:
    """Return the island that gives a cheaper way to a cell, or 0, or `BYPASSED` for enough of them.

    `links` has the cheapest link so far from the source to each island. `known` is the island
    that bypasses the cell before this one, and so this one too.
    """
    for slot in range(ISLANDS_A_CELL):
        island = nearest.islands[cell, slot]
        lead = 0.0 if island == source else links[island]
        if island != known and lead + nearest.costs[cell, slot] < distance * _SURELY:
            if known or island == source:
                return BYPASSED
            known = island
    return known


@kernel
def _offer(nearest: Nearest, cell: int, island: int, cost: float) -> int:
    """Keep a way to a cell if it is among the best, and return its slot, or -1."""
    slot = 0
    for other in range(ISLANDS_A_CELL):
        if nearest.islands[cell, other] == island:
            slot = other
            break
        if nearest.costs[cell, other] > nearest.costs[cell, slot]:
            slot = other
    if cost >= nearest.costs[cell, slot]:
        return -1
    nearest.islands[cell, slot] = island
    nearest.costs[cell, slot] = cost
    return slot


@entry("nearest", "heap")
def _spread(
    surface: CostSurface, ends_are_free: bool, limit: float, nearest: Nearest, heap: Heap, size: int
) -> int:
    """Go on with Dijkstra's search while the heap has room, and return its size."""
    for _ in range(_STEPS_AT_A_TIME):
        if not size or size + 16 > len(heap.keys):
            break
        cost = heap.keys[0]
        is_source, place = heap.items[0] < 0, abs(heap.items[0]) - 1
        drop_least(heap, size)
        size -= 1
        cell, slot = divmod(place, ISLANDS_A_CELL)
        if nearest.costs[cell, slot] != cost:
            continue
        row, col = divmod(cell, surface.cols)
        own = 0.0 if is_source and ends_are_free else surface.costs[cell]
        for move in range(surface.moves):
            other = neighbour(surface, row, col, move)
            if other < 0 or cuts_corner(surface, cell, move, other):
                continue
            reached = cost + surface.steps[row, move] * (own + surface.costs[other]) * 0.5
            if reached <= limit:
                taken = _offer(nearest, other, nearest.islands[cell, slot], reached)
                if taken >= 0:
                    push(heap, size, reached, other * ISLANDS_A_CELL + taken + 1)
                    size += 1
    return size


def nearest_islands(landscape: Landscape, may_bypass: Array, limit: float) -> Nearest:
    """Search from all the marked islands at once. A shore's item in the heap is negative."""
    labels = landscape.labels
    nearest = no_nearest(len(labels))
    is_source = np.append(False, may_bypass)[labels]
    nearest.islands[is_source, 0] = labels[is_source]
    nearest.costs[is_source, 0] = 0
    shores = shore_cells(landscape)[0]
    items = -1 - ISLANDS_A_CELL * shores[is_source[shores]]
    size = len(items)
    heap = Heap(np.zeros(size), items)
    ends_are_free = not landscape.metric.from_centers
    while size:
        stop_if_abandoned()
        if len(heap.keys) < 2 * size + 32:
            larger = empty_heap(4 * size + 32)
            larger.keys[:size] = heap.keys[:size]
            larger.items[:size] = heap.items[:size]
            heap = larger
        size = _spread(landscape.surface, ends_are_free, limit, nearest, heap, size)
    return nearest
