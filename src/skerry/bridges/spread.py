"""Dijkstra's search over a cost surface, from any number of cells at once.

The search works a tile at a time, nearest first, since one front across a whole map spends its
time waiting for memory. A tile is searched again whenever a neighbour finds a better way in.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skerry.bridges.heap import Heap, drop_least, empty_heap, push
from skerry.grid import Array
from skerry.jit import kernel, sized
from skerry.ruler import Ruler
from skerry.work import stop_if_abandoned

# The first four moves are along the axes. Move m ^ 1 undoes move m.
ROW_MOVES = (0, 0, 1, -1, 1, -1, 1, -1)
COL_MOVES = (1, -1, 0, 0, 1, -1, -1, 1)
SOURCE = 8
_TILE = 256


class Surface(NamedTuple):
    """Flat costs, infinite where impassable, and the length of each move from each row."""

    costs: Array
    steps: Array
    offsets: Array
    rows: int
    cols: int
    moves: int
    wrap: bool


class Front(NamedTuple):
    """For each cell: its distance so far, and the move by which it was reached."""

    distances: Array
    arrivals: Array
    heap: Heap


def surface_of(costs: Array, ruler: Ruler, moves: int) -> Surface:
    rows, cols = ruler.shape
    centres = np.arange(rows) + 0.5
    steps = np.empty((rows, 8))
    for move, (down, east) in enumerate(zip(ROW_MOVES, COL_MOVES, strict=True)):
        steps[:, move] = np.hypot(down * ruler.height, east * ruler.widths(centres + down / 2))
    offsets = np.multiply(ROW_MOVES, cols) + COL_MOVES
    return Surface(costs.ravel(), steps, offsets, rows, cols, moves, ruler.wrap)


def unreached(surface: Surface) -> Front:
    cells = len(surface.costs)
    heap = empty_heap(9 * min(cells, _TILE**2))
    return Front(np.full(cells, np.inf), np.full(cells, SOURCE, np.int8), heap)


@kernel
def neighbour(surface: Surface, row: int, col: int, move: int) -> int:
    """Return the cell that a move reaches, or -1 off the map."""
    row, col = row + ROW_MOVES[move], col + COL_MOVES[move]
    if not 0 <= col < surface.cols:
        if not surface.wrap:
            return -1
        col = 0 if col > 0 else surface.cols - 1
    return row * surface.cols + col if 0 <= row < surface.rows else -1


@kernel
def step_cost(surface: Surface, row: int, cell: int, move: int, other: int) -> float:
    cost: float = surface.steps[row, move] * (surface.costs[cell] + surface.costs[other]) * 0.5
    return cost


@kernel
def squeezes(surface: Surface, cell: int, move: int, other: int) -> bool:
    """Return whether a move is a diagonal between two impassable cells."""
    down = ROW_MOVES[move] * surface.cols
    costs = surface.costs
    return bool(move >= 4 and costs[cell + down] == np.inf and costs[other - down] == np.inf)


@kernel
def _search_tile(
    surface: Surface,
    front: Front,
    corner: tuple[int, int],
    side: int,
    seeds: Array,
    longest: float,
    settled: Array,
    spilled: Array,
) -> tuple[int, int]:
    """Search a tile from its seeds. Return how many cells settled, and how many outside gained."""
    distances, heap, (top, left) = front.distances, front.heap, corner
    bottom, right = min(top + side, surface.rows), min(left + side, surface.cols)
    size = count = spills = 0
    for cell in seeds:
        push(heap, size, distances[cell], cell)
        size += 1
    while size:
        distance, cell = heap.keys[0], heap.cells[0]
        drop_least(heap, size)
        size -= 1
        if distance > distances[cell]:
            continue
        settled[count] = cell
        count += 1
        row = cell // surface.cols
        col = cell - row * surface.cols
        on_rim = not (top < row < bottom - 1 and left < col < right - 1)
        for move in range(surface.moves):
            other = neighbour(surface, row, col, move) if on_rim else cell + surface.offsets[move]
            if other < 0:
                continue
            reached = distance + step_cost(surface, row, cell, move, other)
            if (
                reached >= distances[other]
                or reached > longest
                or squeezes(surface, cell, move, other)
            ):
                continue
            distances[other], front.arrivals[other] = reached, move
            if on_rim and not (
                top <= other // surface.cols < bottom and left <= other % surface.cols < right
            ):
                spilled[spills] = other
                spills += 1
            else:
                push(heap, size, reached, other)
                size += 1
    return count, spills


def spread(surface: Surface, front: Front, sources: Array, longest: float) -> Iterator[Array]:
    """Search from the sources up to a distance. Yield the cells reached, some more than once."""
    across = -(-surface.cols // _TILE)
    seeds: dict[int, list[Array]] = defaultdict(list)
    waiting: list[tuple[float, int]] = []

    def sow(cells: Array) -> None:
        tiles = cells // surface.cols // _TILE * across + cells % surface.cols // _TILE
        order = np.argsort(tiles, kind="stable")
        names, firsts = np.unique(tiles[order], return_index=True)
        for tile, share in zip(names.tolist(), np.split(cells[order], firsts[1:]), strict=False):
            seeds[tile].append(share)
            heapq.heappush(waiting, (front.distances[share].min(), tile))

    front.distances[sources], front.arrivals[sources] = 0, SOURCE
    sow(sources)
    search = sized(_search_tile, 25 * len(surface.costs))
    settled, spilled = np.empty(_TILE**2, np.int64), np.empty(32 * _TILE, np.int64)
    while waiting:
        stop_if_abandoned()
        if (tile := heapq.heappop(waiting)[1]) in seeds:
            corner = tile // across * _TILE, tile % across * _TILE
            starts = np.unique(np.concatenate(seeds.pop(tile)))
            count, spills = search(surface, front, corner, _TILE, starts, longest, settled, spilled)
            yield settled[:count].copy()
            if spills:
                sow(spilled[:spills])


@kernel
def previous(surface: Surface, front: Front, cell: int) -> int:
    """Return the cell from which this one was reached."""
    row = cell // surface.cols
    return neighbour(surface, row, cell - row * surface.cols, front.arrivals[cell] ^ 1)
