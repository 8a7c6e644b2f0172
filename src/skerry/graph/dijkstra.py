"""Dijkstra's search over a cost surface, from any number of cells at once.

The search works a tile at a time, nearest first, since one front across a whole map spends its
time waiting for memory. A tile is searched again whenever a neighbour finds a better way in.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.graph.paths import Paths
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int8s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import spans, stop_if_abandoned

# The first four moves are along the axes. Move m ^ 1 undoes move m.
ROW_MOVES = (0, 0, 1, -1, 1, -1, 1, -1)
COL_MOVES = (1, -1, 0, 0, 1, -1, -1, 1)
SOURCE = 8
_TILE = 256


class CostSurface(NamedTuple):
    """Flat costs, infinite where impassable, and the length of each move from each row."""

    costs: Floats
    steps: Annotated[FloatMatrix, "rows", 8]
    offsets: Annotated[Int64s, 8]  # What each move adds to a cell's number, away from the edges.
    rows: int
    cols: int
    moves: int
    wrap: bool


class SearchTree(NamedTuple):
    """For each cell: its distance so far, and the move by which it was reached."""

    distances: Annotated[Floats, "cells"]
    arrivals: Annotated[Int8s, "cells"]
    heap: Heap


def surface_of(costs: Array, metric: Metric, moves: int) -> CostSurface:
    rows, cols = metric.shape
    centres = np.arange(rows) + 0.5
    steps = np.empty((rows, 8))
    for move, (down, east) in enumerate(zip(ROW_MOVES, COL_MOVES, strict=True)):
        steps[:, move] = np.hypot(down * metric.height, east * metric.widths(centres + down / 2))
    offsets = np.multiply(ROW_MOVES, cols) + COL_MOVES
    return CostSurface(costs.ravel(), steps, offsets, rows, cols, moves, metric.wrap)


def empty_tree(surface: CostSurface) -> SearchTree:
    cells = len(surface.costs)
    heap = empty_heap(9 * min(cells, _TILE**2))
    return SearchTree(np.full(cells, np.inf), np.full(cells, SOURCE, np.int8), heap)


@kernel
def neighbour(surface: CostSurface, row: int, col: int, move: int) -> int:
    """Return the cell that a move reaches, or -1 off the map."""
    row, col = row + ROW_MOVES[move], col + COL_MOVES[move]
    if not 0 <= col < surface.cols:
        if not surface.wrap:
            return -1
        col = 0 if col > 0 else surface.cols - 1
    return row * surface.cols + col if 0 <= row < surface.rows else -1


@kernel
def step_cost(surface: CostSurface, row: int, cell: int, move: int, other: int) -> float:
    """Return the length of a move from a cell in this row, times its two cells' mean cost."""
    cost: float = surface.steps[row, move] * (surface.costs[cell] + surface.costs[other]) * 0.5
    return cost


@kernel
def cuts_corner(surface: CostSurface, cell: int, move: int, other: int) -> bool:
    """Return whether a move is a diagonal between two impassable cells."""
    down = ROW_MOVES[move] * surface.cols
    costs = surface.costs
    return bool(move >= 4 and costs[cell + down] == np.inf and costs[other - down] == np.inf)


@entry("tree", "settled", "outside")
def _search_tile(
    surface: CostSurface,
    tree: SearchTree,
    corner: tuple[int, int],
    side: int,
    seeds: Int64s,
    longest: float,
    settled: Int64s,
    outside: Int64s,
) -> tuple[int, int]:
    """Search a tile from its seeds. Return how many cells are in `settled` and in `outside`.

    `outside` gets the cells of other tiles whose distance was improved.
    """
    distances, heap, (top, left) = tree.distances, tree.heap, corner
    bottom, right = min(top + side, surface.rows), min(left + side, surface.cols)
    size = count = outside_count = 0
    for cell in seeds:
        push(heap, size, distances[cell], cell)
        size += 1
    while size:
        distance, cell = heap.keys[0], heap.items[0]
        drop_least(heap, size)
        size -= 1
        if distance > distances[cell]:
            continue
        settled[count] = cell
        count += 1
        row = cell // surface.cols
        col = cell - row * surface.cols
        on_border = not (top < row < bottom - 1 and left < col < right - 1)
        for move in range(surface.moves):
            other = (
                neighbour(surface, row, col, move) if on_border else cell + surface.offsets[move]
            )
            if other < 0:
                continue
            reached = distance + step_cost(surface, row, cell, move, other)
            if (
                reached >= distances[other]
                or reached > longest
                or cuts_corner(surface, cell, move, other)
            ):
                continue
            distances[other], tree.arrivals[other] = reached, move
            if on_border and not (
                top <= other // surface.cols < bottom and left <= other % surface.cols < right
            ):
                outside[outside_count] = other
                outside_count += 1
            else:
                push(heap, size, reached, other)
                size += 1
    return count, outside_count


def dijkstra(
    surface: CostSurface, tree: SearchTree, sources: Array, longest: float
) -> Iterator[Array]:
    """Search from the sources up to a distance. Yield the cells reached, some more than once."""
    across = -(-surface.cols // _TILE)
    seeds: dict[int, list[Array]] = defaultdict(list)
    waiting: list[tuple[float, int]] = []

    def enqueue(cells: Array) -> None:
        tiles = cells // surface.cols // _TILE * across + cells % surface.cols // _TILE
        order = np.argsort(tiles, kind="stable")
        names, firsts = np.unique(tiles[order], return_index=True)
        for tile, share in zip(names.tolist(), np.split(cells[order], firsts[1:]), strict=False):
            seeds[tile].append(share)
            heapq.heappush(waiting, (tree.distances[share].min(), tile))

    tree.distances[sources], tree.arrivals[sources] = 0, SOURCE
    for first, stop in spans(len(sources), _TILE**2):  # Sorting all at once takes much memory.
        enqueue(sources[first:stop])
    settled, outside = np.empty(_TILE**2, np.int64), np.empty(32 * _TILE, np.int64)
    while waiting:
        stop_if_abandoned()
        if (tile := heapq.heappop(waiting)[1]) in seeds:
            corner = tile // across * _TILE, tile % across * _TILE
            starts = np.unique(np.concatenate(seeds.pop(tile)))
            count, outside_count = _search_tile(
                surface, tree, corner, _TILE, starts, longest, settled, outside
            )
            yield settled[:count].copy()
            if outside_count:
                enqueue(outside[:outside_count])


@kernel
def previous(surface: CostSurface, tree: SearchTree, cell: int) -> int:
    """Return the cell from which this one was reached."""
    row = cell // surface.cols
    return neighbour(surface, row, cell - row * surface.cols, tree.arrivals[cell] ^ 1)


@entry("offsets", "cells")
def _walk_back(
    surface: CostSurface, tree: SearchTree, ends: Int64s, offsets: Int64s, cells: Int64s
) -> None:
    """Write the path from each end to its source, as far as there is room, and measure it."""
    count = 0
    for index in range(len(ends)):
        cell = ends[index]
        while True:
            if count < len(cells):
                cells[count] = cell
            count += 1
            if tree.arrivals[cell] == SOURCE:
                break
            cell = previous(surface, tree, cell)
        offsets[index + 1] = count


def paths_back(surface: CostSurface, tree: SearchTree, ends: Array) -> Paths:
    """Return the path from each of these cells to the source that reached it."""
    offsets = np.zeros(len(ends) + 1, np.int64)
    for _ in ("measure", "fill"):
        cells = np.empty(offsets[-1], np.int64)
        _walk_back(surface, tree, ends, offsets, cells)
    return Paths(offsets, cells)
