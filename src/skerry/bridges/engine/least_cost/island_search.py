"""The cheapest ways from one island, up to a cost. The time grows only with the cells in reach.
By the edge measure, a link's two end islands are free, and any other costs what the surface says.
So a step onto an island has two costs: one to end a link there, and one to go on across it.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.least_cost.landscape import Landscape, shore_cells
from skerry.bridges.engine.least_cost.nearest import BYPASSED, Nearest, bypasser_of, no_nearest
from skerry.graph.buckets import (
    BUCKETS,
    FAR,
    Buckets,
    append,
    bucket_width,
    capacity,
    drop_first,
    empty_buckets,
    spread_far_items,
    with_more_entries,
)
from skerry.graph.surface import (
    COL_MOVES,
    ROW_MOVES,
    SOURCE,
    CostSurface,
    SearchTree,
    cuts_corner,
    neighbour,
)
from skerry.runtime.arrays import Array, Bools, Floats, Int8s, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import lowest_bit
from skerry.runtime.threads import stop_if_abandoned

_CELLS_AT_A_TIME = 1 << 20
_SPARE_ENTRIES = 1 << 12


class Arrivals(NamedTuple):
    """By island from 1: the cheapest link to it so far, and that link's last step."""

    lengths: Annotated[Floats, "islands"]
    ends: Annotated[Int64s, "islands"]
    moves: Annotated[Int8s, "islands"]
    islands: Annotated[Int64s, "islands"]  # Those that have a link, in the order found.


class Workspace(NamedTuple):
    tree: SearchTree
    queue: Buckets
    touched: Int64s  # The cells that have a distance.
    arrivals: Arrivals
    bypassers: Int32s  # By cell, in a pruned search: an island that gives a cheaper way to it.


class State(NamedTuple):
    """How far a search is. Bucket b holds the distances from `base + b * width`."""

    queued: int = 0
    touched: int = 0
    arrivals: int = 0
    bucket: int = BUCKETS
    base: float = 0.0
    width: float = 1.0


class Shores(NamedTuple):
    """Island i, from 1, has the shore cells from `starts[i - 1]` to `starts[i]`."""

    starts: Int64s
    cells: Int64s
    is_beside_land: Bools  # By cell: whether a neighbour is of an island other than its own.
    later_tops: Int64s  # By island: the first row that has a later one.
    least_row_cost: float  # Of a step from one row to the next.
    width: float  # Of a bucket.


class Goal(NamedTuple):
    island: int
    ends_are_free: bool
    limit: float
    only_later: bool  # Then links go to later islands, and a cell with none in reach is left out.
    # If guided, a cell is left out when its distance and its guide's add up to over the limit.
    guide_island: int  # 0 for no guide.
    guide: Floats
    nearest: Nearest  # If it has any cells, the search stops at those that are bypassed.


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


@kernel
def _note_arrivals(
    surface: CostSurface, labels: Array, goal: Goal, work: Workspace, cell: int, count: int
) -> int:
    """Note the links that end with a step from a cell. Return how many islands have one."""
    row, col = divmod(cell, surface.cols)
    here = labels[cell]
    own_cost = 0.0 if goal.ends_are_free and here == goal.island else surface.costs[cell]
    passed = goal.island if goal.only_later else 0
    for move in range(surface.moves):
        other = neighbour(surface, row, col, move)
        if other >= 0 and labels[other] > passed and here != labels[other] != goal.island:
            last_cost = 0.0 if goal.ends_are_free else surface.costs[other]
            step = surface.steps[row, move] * (own_cost + last_cost) * 0.5
            length = work.tree.distances[cell] + step
            if length <= goal.limit and not cuts_corner(surface, cell, move, other):
                count = _note_arrival(work.arrivals, count, labels[other], length, other, move)
    return count


@kernel
def _begin(shores: Shores, island: int, work: Workspace, old: State) -> int:
    """Clear the last search, and queue an island's shore. Return its number of cells."""
    for cell in work.touched[: old.touched]:
        work.tree.distances[np.uint64(cell)] = np.inf
    for other in work.arrivals.islands[: old.arrivals]:
        work.arrivals.lengths[other] = np.inf
    seeds = shores.cells[shores.starts[island - 1] : shores.starts[island]]
    for index in range(len(seeds)):
        work.tree.distances[seeds[index]] = 0
        work.tree.arrivals[seeds[index]] = SOURCE
        work.touched[index] = seeds[index]
        append(work.queue, FAR, 0.0, seeds[index])
    return len(seeds)


@kernel
def _better_moves(surface: CostSurface, distances: Array, cell: int, row: int, cost: float) -> int:
    """Return a bit for each move that shortens the way to a neighbour of an inner cell."""
    distance = distances[np.uint64(cell)]
    better = 0
    for move in range(7, -1, -1):  # Comparing all first spares the processor eight guesses.
        near = np.uint64(cell + ROW_MOVES[move] * surface.cols + COL_MOVES[move])
        reached = (
            distance + surface.steps[np.uint64(row), move] * (cost + surface.costs[near]) * 0.5
        )
        better = 2 * better + int(reached < distances[near])
    return better


@entry("work")
def _search(
    surface: CostSurface, labels: Int32s, shores: Shores, goal: Goal, work: Workspace, state: State
) -> State:
    """Go on until the queue is empty, or nearly full, or a slice of cells has had its turn."""
    queued, touched, arrived, bucket, base, width = state
    if not queued:
        queued = touched = _begin(shores, goal.island, work, state)
        arrived = 0
        bucket = BUCKETS
    costs = surface.costs
    distances, moves = work.tree
    queue = work.queue
    room = capacity(queue) - surface.moves
    top = shores.later_tops[goal.island] if goal.only_later else 0
    is_pruned = len(goal.nearest.islands) > 0
    links = work.arrivals.lengths
    per_row = 1 / surface.cols
    scale = 1 / width
    for _ in range(_CELLS_AT_A_TIME):
        if not queued or queued > room:
            break
        while bucket < BUCKETS and not queue.following[np.uint64(bucket)]:
            bucket += 1
        if bucket == BUCKETS:
            base, width = spread_far_items(queue, shores.width)
            scale = 1 / width
            bucket = 0
        first = np.uint32(queue.following[np.uint64(bucket)])
        distance = queue.keys[first]
        cell = queue.items[first]
        drop_first(queue, bucket)
        queued -= 1
        row = int((cell + 0.5) * per_row)
        is_too_high = row < top and distance + (top - row - 1) * shores.least_row_cost > goal.limit
        if distance > distances[np.uint64(cell)] or is_too_high:
            continue
        if shores.is_beside_land[np.uint64(cell)]:
            arrived = _note_arrivals(surface, labels, goal, work, cell, arrived)
        bypasser = 0
        if is_pruned:
            known = work.bypassers[cell] if distance else 0
            bypasser = bypasser_of(goal.nearest, links, goal.island, cell, distance, known)
            if bypasser == BYPASSED:
                continue
        col = cell - row * surface.cols
        is_inner = 0 < row < surface.rows - 1 and 0 < col < surface.cols - 1
        is_free = goal.ends_are_free and moves[np.uint64(cell)] == SOURCE
        cost = 0.0 if is_free else costs[np.uint64(cell)]
        ways = (1 << surface.moves) - 1
        if is_inner:
            ways &= _better_moves(surface, distances, cell, row, cost)
        while ways:
            move = lowest_bit(ways)
            ways &= ways - 1
            way = np.uint64(move)
            other = cell + surface.offsets[way] if is_inner else neighbour(surface, row, col, move)
            if other < 0:
                continue
            at = np.uint64(other)
            reached = distance + surface.steps[np.uint64(row), way] * (cost + costs[at]) * 0.5
            is_guided = goal.guide_island and labels[at] != goal.guide_island
            if reached + (goal.guide[at] if is_guided else 0.0) > goal.limit:
                continue
            if reached >= distances[at] or (not distance and labels[at] == goal.island):
                continue
            if cuts_corner(surface, cell, move, other):
                continue
            work.touched[np.uint64(touched)] = other
            touched += int(distances[at] == np.inf)
            distances[at] = reached
            moves[at] = move
            if is_pruned:
                work.bypassers[at] = bypasser
            append(queue, max(int(min((reached - base) * scale, FAR)), bucket), reached, other)
            queued += 1
    return State(queued, touched, arrived, bucket, base, width)


def shores_of(landscape: Landscape) -> Shores:
    surface, labels, count, _ = landscape
    cells, is_beside_land = shore_cells(landscape)
    cells = cells[np.argsort(labels[cells], kind="stable")]
    starts = np.searchsorted(labels[cells], np.arange(1, count + 2))
    tops = np.full(count + 2, surface.rows)
    np.minimum.at(tops, labels[cells], cells // surface.cols)
    later_tops = np.minimum.accumulate(tops[::-1])[::-1][1:].copy()
    least_row_cost = (1 - 1e-9) * float(surface.costs.min() * surface.steps[:, 2].min())
    width = bucket_width(surface.costs, float(surface.steps[0, :4].max()) / 2)
    return Shores(starts, cells, is_beside_land, later_tops, least_row_cost, width)


class IslandSearch:
    """One thread's arrays. They hold a search's result until the next search."""

    def __init__(
        self, landscape: Landscape, shores: Shores, nearest: Nearest | None = None
    ) -> None:
        self._nearest = nearest or no_nearest()
        self._landscape = landscape
        self._shores = shores
        self.island = 0
        cells = len(landscape.labels)
        islands = landscape.island_count + 1
        tree = SearchTree(np.full(cells, np.inf), np.empty(cells, np.int8))
        by_island = (np.empty(islands, kind) for kind in ("i8", "i1", "i8"))
        arrivals = Arrivals(np.full(islands, np.inf), *by_island)
        touched = np.empty(cells + 1, np.int64)
        bypassers = np.empty(len(self._nearest.islands), np.int32)
        self.work = Workspace(tree, empty_buckets(), touched, arrivals, bypassers)
        self._state = State()

    @property
    def cells(self) -> Array:
        return self.work.touched[: self._state.touched]

    @property
    def islands(self) -> Array:
        """The islands that a link reaches."""
        return self.work.arrivals.islands[: self._state.arrivals]

    def run(
        self,
        island: int,
        limit: float,
        guide: "IslandSearch | None" = None,
        only_later: bool = False,
    ) -> None:
        """Search from an island, counted from 1. With `only_later`, cells may lack a distance."""
        surface, labels, _, metric = self._landscape
        shores = self._shores
        self.island = island
        guidance = (
            (guide.island, guide.work.tree.distances) if guide else (0, self.work.tree.distances)
        )
        goal = Goal(island, not metric.from_centers, limit, only_later, *guidance, self._nearest)
        queued = int(shores.starts[island] - shores.starts[island - 1])
        while True:
            stop_if_abandoned()
            if capacity(self.work.queue) < 2 * queued + _SPARE_ENTRIES:
                larger = with_more_entries(self.work.queue, 2 * (queued + _SPARE_ENTRIES))
                self.work = self.work._replace(queue=larger)
            self._state = _search(surface, labels, shores, goal, self.work, self._state)
            if not (queued := self._state.queued):
                return
