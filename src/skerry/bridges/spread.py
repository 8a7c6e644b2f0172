"""Dijkstra's search over a cost surface, from any number of cells at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skerry.bridges.heap import SPARE, Heap, drop_least, grown_heap, push
from skerry.grid import Array
from skerry.jit import kernel, prefetch, sized
from skerry.ruler import Ruler
from skerry.work import stop_if_abandoned

# The first four moves are along the axes. Move m ^ 1 undoes move m.
ROW_MOVES = (0, 0, 1, -1, 1, -1, 1, -1)
COL_MOVES = (1, -1, 0, 0, 1, -1, -1, 1)
SOURCE = 8
_CELLS_AT_A_TIME = 1 << 19


class Surface(NamedTuple):
    """Flat costs, infinite where impassable, and the length of each move from each row."""

    costs: Array
    steps: Array
    rows: int
    cols: int
    moves: int
    wrap: bool


class Front(NamedTuple):
    """For each cell: its distance so far, and the move by which it was reached."""

    distances: Array
    arrivals: Array


def surface_of(costs: Array, ruler: Ruler, moves: int) -> Surface:
    rows, cols = ruler.shape
    centres = np.arange(rows) + 0.5
    steps = np.empty((rows, 8))
    for move, (down, east) in enumerate(zip(ROW_MOVES, COL_MOVES, strict=True)):
        steps[:, move] = np.hypot(down * ruler.height, east * ruler.widths(centres + down / 2))
    return Surface(costs.ravel(), steps, rows, cols, moves, ruler.wrap)


def unreached(surface: Surface) -> Front:
    return Front(np.full(len(surface.costs), np.inf), np.full(len(surface.costs), SOURCE, np.int8))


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
def _seed(front: Front, heap: Heap, sources: Array) -> None:
    for index in range(len(sources)):
        front.distances[sources[index]], front.arrivals[sources[index]] = 0.0, SOURCE
        heap.keys[index], heap.cells[index] = 0.0, sources[index]


@kernel
def _advance(
    surface: Surface, front: Front, heap: Heap, size: int, longest: float, settled: Array
) -> tuple[int, int]:
    """Settle cells until `settled` or the heap is full. Return the heap's size and how many."""
    distances, count = front.distances, 0
    while size and count < len(settled) and size + SPARE < len(heap.keys):
        distance, cell = heap.keys[0], heap.cells[0]
        # A front is scattered all over the map, so fetch its rows while the heap is mended.
        for nearby in range(cell - surface.cols, cell + surface.cols + 1, surface.cols):
            prefetch(distances, nearby)
            prefetch(surface.costs, nearby)
        drop_least(heap, size)
        size -= 1
        if distance > distances[cell]:
            continue
        settled[count] = cell
        count += 1
        row = cell // surface.cols
        col = cell - row * surface.cols
        for move in range(8):
            other = neighbour(surface, row, col, move) if move < surface.moves else -1
            if other < 0:
                continue
            reached = distance + step_cost(surface, row, cell, move, other)
            if (
                reached < distances[other]
                and reached <= longest
                and not squeezes(surface, cell, move, other)
            ):
                distances[other], front.arrivals[other] = reached, move
                push(heap, size, reached, other)
                size += 1
    return size, count


def spread(surface: Surface, front: Front, sources: Array, longest: float) -> Iterator[Array]:
    """Search from the sources up to a distance. Yield the cells as they settle, in batches."""
    cells = len(surface.costs)
    size = len(sources)
    heap = grown_heap(None, size)
    sized(_seed, size)(front, heap, sources)
    advance = sized(_advance, 25 * cells)
    while size:
        stop_if_abandoned()
        if size + 2 * SPARE > len(heap.keys):
            heap = grown_heap(heap, size)
        settled = np.empty(min(cells, _CELLS_AT_A_TIME, 64 * len(heap.keys)), np.int64)
        size, count = advance(surface, front, heap, size, longest, settled)
        yield settled[:count]


@kernel
def previous(surface: Surface, front: Front, cell: int) -> int:
    """Return the cell from which this one was reached."""
    row = cell // surface.cols
    return neighbour(surface, row, cell - row * surface.cols, front.arrivals[cell] ^ 1)
