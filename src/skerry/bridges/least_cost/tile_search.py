"""Lowering the distances in one tile until no step improves any.

The result is the one fixed point of `stepped`, whatever the order of work. So cells may wait in
buckets of nearly equal distance, which is far quicker than a heap, and a cell that is improved
after its turn just gets another.
"""

import sys
import threading
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.surface import COL_MOVES, ROW_MOVES
from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import lowest_bit

_BUCKETS = 1024  # One more holds the cells that are beyond these.
_LEAST_STEP = sys.float_info.min
_LEAST_GROWTH = 1 + sys.float_info.epsilon
_IN_HALO = -1
_queues = threading.local()


class Tile(NamedTuple):
    """Flat arrays with a halo. A land cell's distance is its island's number, from 1, negated."""

    costs: Annotated[Floats, "cells"]
    distances: Annotated[Floats, "cells"]
    half_steps: Annotated[FloatMatrix, "rows", 8]  # Half the length of each move from each row.
    stride: int
    moves: int


class Queue(NamedTuple):
    """Circular lists of cells, each with a head after the cells. A cell in none links to itself."""

    before: Annotated[Int32s, "nodes"]
    after: Annotated[Int32s, "nodes"]


@kernel
def neighbour(tile: Tile, cell: int, move: int) -> int:
    return cell + ROW_MOVES[move] * tile.stride + COL_MOVES[move]


@kernel
def stepped(distance: float, half_step: float, cost: float, other_cost: float) -> float:
    """Return the distance after a step. It always grows, so that paths of no cost have no cycle."""
    start = max(distance, 0.0)
    return max(start + half_step * (cost + other_cost), start * _LEAST_GROWTH + _LEAST_STEP)


@kernel
def cuts_corner(tile: Tile, cell: int, move: int) -> bool:
    """Return whether a move is a diagonal between two impassable cells."""
    beside = cell + COL_MOVES[move]
    below = cell + ROW_MOVES[move] * tile.stride
    return bool(tile.costs[np.uint64(beside)] == np.inf and tile.costs[np.uint64(below)] == np.inf)


@kernel
def _move_to(queue: Queue, cell: int, head: int) -> None:
    """Take a cell out of its list, and put it last in another."""
    before, after = queue
    node = np.uint64(cell)
    first = np.uint64(head)
    after[np.uint32(before[node])] = after[node]
    before[np.uint32(after[node])] = before[node]
    before[node] = before[first]
    after[node] = head
    after[np.uint32(before[first])] = cell
    before[first] = cell


@entry("tile", "queue")
def _seed(tile: Tile, queue: Queue, halo: Int64s, longest: float, with_land: bool) -> None:
    """Queue the cells that the halo improves, and the shores."""
    costs = tile.costs
    distances = tile.distances
    stride = tile.stride
    rows = len(costs) // stride
    far = len(costs) + _BUCKETS
    for cell in halo:
        row = cell // stride
        if distances[cell] < np.inf:
            for move in range(tile.moves):
                down = row + ROW_MOVES[move]
                east = cell - row * stride + COL_MOVES[move]
                if (
                    0 < down < rows - 1
                    and 0 < east < stride - 1
                    and not cuts_corner(tile, cell, move)
                ):
                    other = neighbour(tile, cell, move)
                    reached = stepped(
                        distances[cell], tile.half_steps[row, move], costs[cell], costs[other]
                    )
                    if reached < distances[other] and reached <= longest:
                        distances[other] = reached
                        _move_to(queue, other, far)
    if with_land:
        for cell in range(stride + 1, len(costs) - stride - 1):
            if distances[np.uint64(cell)] < 0 and queue.before[np.uint64(cell)] != _IN_HALO:
                is_shore = False
                for move in range(8):
                    is_shore |= distances[np.uint64(neighbour(tile, cell, move))] > 0
                if is_shore:
                    _move_to(queue, cell, far)


@kernel
def _spread_far_cells(tile: Tile, queue: Queue, width: float) -> tuple[float, int, int]:
    """Start the buckets at the nearest far cell. Return its distance, the last bucket, the work."""
    heads = len(tile.costs)
    base = np.inf
    count = 0
    last = 0
    cell = queue.after[heads + _BUCKETS]
    while cell < heads:
        base = min(base, max(tile.distances[cell], 0.0))
        cell = queue.after[cell]
        count += 1
    cell = queue.after[heads + _BUCKETS]
    while cell < heads:
        following = queue.after[cell]
        place = (max(tile.distances[cell], 0.0) - base) / width
        if place < _BUCKETS:
            _move_to(queue, cell, heads + int(place))
            last = max(last, int(place))
        cell = following
    return base, last, count


@entry("tile", "queue")
def _drain(
    tile: Tile, queue: Queue, offsets: Int64s, width: float, longest: float, has_walls: bool
) -> None:
    """Give each queued cell its turn, a bucket at a time. `offsets` has each move's."""
    costs = tile.costs
    distances = tile.distances
    before, after = queue
    heads = len(costs)
    passed_over = 0
    allowed = (1 << tile.moves) - 1
    while after[heads + _BUCKETS] < heads:
        if passed_over > heads:  # The buckets span too little for these costs.
            width = 4 * width
            passed_over = 0
        base, last, work = _spread_far_cells(tile, queue, width)
        bucket = 0
        scale = 1 / width
        passed_over += work
        while bucket <= last:
            head = np.uint64(heads + bucket)
            cell = int(after[head])
            if cell >= heads:
                bucket += 1
                continue
            at = np.uint64(cell)
            after[head] = after[at]
            before[np.uint32(after[at])] = heads + bucket
            before[at] = after[at] = cell
            row = np.uint32(cell) // np.uint32(tile.stride)
            better = 0
            distance = max(distances[at], 0.0)
            cost = costs[at]
            for move in range(7, -1, -1):  # Comparing all first spares the processor eight guesses.
                near = np.uint64(neighbour(tile, cell, move))
                reached = distance + tile.half_steps[row, move] * (cost + costs[near])
                better = 2 * better + int(reached < distances[near])
            better &= allowed
            while better:
                way = np.uint64(lowest_bit(better))
                better &= better - 1
                other = cell + offsets[way]
                near = np.uint64(other)
                reached = stepped(distance, tile.half_steps[row, way], cost, costs[near])
                if reached > longest or reached >= distances[near]:
                    continue
                if has_walls and cuts_corner(tile, cell, np.int64(way)):  # type: ignore[arg-type]
                    continue
                distances[near] = reached
                if before[near] != _IN_HALO:
                    place = int(min((reached - base) * scale, _BUCKETS))
                    _move_to(queue, other, heads + place)
                    last = max(last, place & (_BUCKETS - 1))


def bucket_width(costs: Array, half_steps: Array) -> float:
    """Return half the cost of a cheap step. Buckets so narrow seldom give a cell a second turn."""
    sample = costs.ravel()[:: max(1, costs.size // 500) | 1]
    sample = np.sort(sample[(sample > 0) & (sample < np.inf)])
    width = float(sample[len(sample) // 10] if len(sample) else 1) * float(half_steps[1, :4].max())
    return min(max(width, 1e-290), 1e290)


def narrowed(costs: Array) -> Array:
    """Return a flat copy of some costs, in the fewest bytes that lose nothing."""
    with np.errstate(over="ignore", invalid="ignore"):
        copies = (costs.astype(kind) for kind in (np.uint8, np.float32, np.float64))
        return next(each for each in copies if (each == costs).all()).ravel()


def ready(tile: Tile) -> Tile:
    """Return a stored tile as kernels take it."""
    distances = np.require(tile.distances, requirements="W")
    return tile._replace(costs=tile.costs.astype(float, copy=False), distances=distances)


def searched(
    tile: Tile, halo: Array, changed: Array, width: float, longest: float, with_land: bool
) -> tuple[Array, Array]:
    """Go on from the `changed` halo cells. Return the distances, and those offered to the halo."""
    nodes = len(tile.costs) + _BUCKETS + 1
    links = getattr(_queues, "links", None)
    if links is None or links.shape[1] < nodes:
        links = np.tile(np.arange(nodes, dtype=np.int32), (2, 1))
    _queues.links = None  # After an interruption the lists are not empty, so they are not kept.
    queue = Queue(links[0, :nodes], links[1, :nodes])
    has_walls = bool(tile.costs.max() == np.inf)
    tile = ready(tile)
    queue.before[halo] = _IN_HALO
    given = tile.distances[halo]
    _seed(tile, queue, changed, longest, with_land)
    _drain(tile, queue, np.multiply(ROW_MOVES, tile.stride) + COL_MOVES, width, longest, has_walls)
    queue.before[halo] = halo
    _queues.links = links
    offered = tile.distances[halo]
    tile.distances[halo] = given
    return tile.distances, offered
