"""Dijkstra's search from one island, up to a cost. Its time grows only with the cells in reach.

By the edge measure, a link's two end islands are free, and any other costs what the surface says.
So a step onto an island has two costs: one to end a link there, and one to go on across it.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.least_cost.landscape import Landscape, shore_cells
from skerry.graph.heap import drop_least, empty_heap, push
from skerry.graph.surface import SOURCE, CostSurface, SearchTree, cuts_corner, neighbour
from skerry.runtime.arrays import Array, Floats, Int8s, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import stop_if_abandoned

_CELLS_AT_A_TIME = 1 << 20
_FIRST_HEAP = 1 << 12


class Arrivals(NamedTuple):
    """By island from 1: the cheapest link to it so far, and that link's last step."""

    lengths: Annotated[Floats, "islands"]
    ends: Annotated[Int64s, "islands"]
    moves: Annotated[Int8s, "islands"]
    islands: Annotated[Int64s, "islands"]  # Those that have a link, in the order found.


class Workspace(NamedTuple):
    tree: SearchTree
    touched: Int64s  # The cells that have a distance.
    arrivals: Arrivals


class Counts(NamedTuple):
    heap: int
    touched: int
    arrivals: int


class Goal(NamedTuple):
    island: int
    ends_are_free: bool
    limit: float
    # If guided, a cell is left out when its distance and its guide's add up to over the limit.
    guide_island: int  # 0 for no guide.
    guide: Floats


@kernel
def _note_arrival(
    arrivals: Arrivals, count: int, island: int, length: float, end: int, move: int
) -> int:
    if length < arrivals.lengths[island]:
        if arrivals.lengths[island] == np.inf:
            arrivals.islands[count] = island
            count += 1
        arrivals.lengths[island] = length
        arrivals.ends[island] = end
        arrivals.moves[island] = move
    return count


@entry("work")
def _search(
    surface: CostSurface, labels: Int32s, goal: Goal, work: Workspace, counts: Counts
) -> Counts:
    """Go on until the heap is empty, or nearly full, or a slice of cells is settled."""
    size, touched, arrived = counts
    costs = surface.costs
    distances, moves, heap = work.tree
    for _ in range(_CELLS_AT_A_TIME):
        if not size or size + 12 > len(heap.keys):
            break
        distance = heap.keys[0]
        cell = heap.items[0]
        drop_least(heap, size)
        size -= 1
        if distance > distances[np.uint64(cell)]:
            continue
        row = cell // surface.cols
        here = labels[np.uint64(cell)]
        col = cell - row * surface.cols
        is_inner = 0 < row < surface.rows - 1 and 0 < col < surface.cols - 1
        own_cost = 0.0 if goal.ends_are_free and here == goal.island else costs[np.uint64(cell)]
        for move in range(surface.moves):
            other = cell + surface.offsets[move] if is_inner else neighbour(surface, row, col, move)
            if other < 0:
                continue
            at = np.uint64(other)
            step = surface.steps[row, move]
            reached = distance + step * (own_cost + costs[at]) * 0.5
            if labels[at] != here and labels[at] > goal.island:
                length = distance + step * own_cost * 0.5 if goal.ends_are_free else reached
                if length <= goal.limit and not cuts_corner(surface, cell, move, other):
                    arrived = _note_arrival(work.arrivals, arrived, labels[at], length, other, move)
            if reached >= distances[at] or labels[at] == goal.island:
                continue
            if (
                reached
                + (goal.guide[at] if goal.guide_island and labels[at] != goal.guide_island else 0.0)
                > goal.limit
            ):
                continue
            if not cuts_corner(surface, cell, move, other):
                work.touched[touched] = other
                touched += int(distances[at] == np.inf)
                distances[at] = reached
                moves[at] = move
                push(heap, size, reached, other)
                size += 1
    return Counts(size, touched, arrived)


@entry("work")
def _clear(work: Workspace, counts: Counts) -> None:
    for cell in work.touched[: counts.touched]:
        work.tree.distances[np.uint64(cell)] = np.inf
    for island in work.arrivals.islands[: counts.arrivals]:
        work.arrivals.lengths[island] = np.inf


class Shores(NamedTuple):
    """Island i, from 1, has the shore cells from `starts[i - 1]` to `starts[i]`."""

    starts: Array
    cells: Array


def shores_of(landscape: Landscape) -> Shores:
    cells = shore_cells(landscape)
    cells = cells[np.argsort(landscape.labels[cells], kind="stable")]
    return Shores(
        np.searchsorted(landscape.labels[cells], np.arange(1, landscape.island_count + 2)), cells
    )


class IslandSearch:
    """One thread's arrays. They hold a search's result until the next search."""

    def __init__(self, landscape: Landscape, shores: Shores) -> None:
        self._landscape = landscape
        self._shores = shores
        self.island = 0
        cells = len(landscape.labels)
        islands = landscape.island_count + 1
        tree = SearchTree(np.full(cells, np.inf), np.empty(cells, np.int8), empty_heap(_FIRST_HEAP))
        by_island = (np.empty(islands, kind) for kind in ("i8", "i1", "i8"))
        arrivals = Arrivals(np.full(islands, np.inf), *by_island)
        self.work = Workspace(tree, np.empty(cells + 1, np.int64), arrivals)
        self._counts = Counts(0, 0, 0)

    @property
    def cells(self) -> Array:
        return self.work.touched[: self._counts.touched]

    @property
    def islands(self) -> Array:
        """The later islands that a link reaches."""
        return self.work.arrivals.islands[: self._counts.arrivals]

    def run(self, island: int, limit: float, guide: "IslandSearch | None" = None) -> None:
        """Search from an island, counted from 1."""
        _clear(self.work, self._counts)
        surface, labels, _, metric = self._landscape
        starts = self._shores.starts
        seeds = self._shores.cells[starts[island - 1] : starts[island]]
        self._make_room(len(seeds))
        distances, moves, heap = self.work.tree
        heap.keys[: len(seeds)] = 0
        distances[seeds] = 0
        moves[seeds] = SOURCE
        heap.items[: len(seeds)] = self.work.touched[: len(seeds)] = seeds
        self.island = island
        guidance = (guide.island, guide.work.tree.distances) if guide else (0, distances)
        goal = Goal(island, not metric.from_centers, limit, *guidance)
        self._counts = Counts(len(seeds), len(seeds), 0)
        while self._counts.heap:
            stop_if_abandoned()
            self._make_room(self._counts.heap)
            self._counts = _search(surface, labels, goal, self.work, self._counts)

    def _make_room(self, items: int) -> None:
        old = self.work.tree.heap
        if 2 * items + 16 > len(old.keys):
            heap = empty_heap(4 * items + 16)
            heap.keys[: len(old.keys)], heap.items[: len(old.keys)] = old
            self.work = self.work._replace(tree=self.work.tree._replace(heap=heap))
