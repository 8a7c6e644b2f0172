"""Lowering the distances in one tile until no step improves any.

The result is the one fixed point of `stepped`, whatever the order of work. So cells may wait in
buckets of nearly equal distance, which is far quicker than a heap, and a cell that is improved
after its turn just gets another.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.least_cost.tile import (
    Rims,
    Tile,
    Workspace,
    add_step,
    cuts_corner,
    neighbour,
    rims_of,
)
from skerry.bridges.engine.least_cost.tile_sweeps import mark_unsettled, marked_bits, sweep
from skerry.graph.buckets import BUCKETS
from skerry.graph.surface import COL_MOVES, ROW_MOVES
from skerry.runtime.arrays import Array, Bytes, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import lowest_bit

_IN_HALO = -1


class Searched(NamedTuple):
    """The distances along a tile's own edge, and those that it offers its halo."""

    edge: Floats
    offered: Floats


class Queue(NamedTuple):
    """Circular lists of cells, each with a head after the cells. A cell in none links to itself.

    The last list holds the cells that are beyond the buckets.
    """

    before: Annotated[Int32s, "nodes"]
    after: Annotated[Int32s, "nodes"]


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


@kernel
def _step_in(tile: Tile, queue: Queue, cell: int, longest: float) -> None:
    """Queue the cells that one of the halo improves."""
    row, col = divmod(cell, tile.stride)
    for move in range(tile.moves):
        is_inside = 0 < row + ROW_MOVES[move] < len(tile.half_steps) - 1
        is_inside &= 0 < col + COL_MOVES[move] < tile.stride - 1
        if is_inside and not cuts_corner(tile, cell, move):
            other = neighbour(tile, cell, move)
            half_step = tile.half_steps[row, move]
            reached = add_step(tile.distances[cell], half_step, tile.costs[cell], tile.costs[other])
            if reached < tile.distances[other] and reached <= longest:
                tile.distances[other] = reached
                _move_to(queue, other, len(tile.costs) + BUCKETS)


@entry("queue", "marks")
def _queue_unsettled(tile: Tile, queue: Queue, marks: Bytes) -> None:
    cols = tile.stride - 2
    for row in range(1, len(tile.half_steps) - 1):
        mark_unsettled(tile, row, marks)
        for first in range(0, cols, 64):
            bits = marked_bits(marks, first, cols)
            while bits:
                cell = row * tile.stride + 1 + first + lowest_bit(bits)
                bits &= bits - 1
                _move_to(queue, cell, len(tile.costs) + BUCKETS)


@kernel
def _spread_far_cells(tile: Tile, queue: Queue, width: float) -> tuple[float, int, int]:
    """Start the buckets at the nearest far cell. Return its distance, the last bucket, the work."""
    heads = len(tile.costs)
    base = np.inf
    count = 0
    last = 0
    cell = queue.after[heads + BUCKETS]
    while cell < heads:
        base = min(base, max(tile.distances[cell], 0.0))
        cell = queue.after[cell]
        count += 1
    cell = queue.after[heads + BUCKETS]
    while cell < heads:
        following = queue.after[cell]
        place = (max(tile.distances[cell], 0.0) - base) / width
        if place < BUCKETS:
            _move_to(queue, cell, heads + int(place))
            last = max(last, int(place))
        cell = following
    return base, last, count


@kernel
def _drain(tile: Tile, queue: Queue, offsets: Array, longest: float) -> None:
    """Give each queued cell its turn, a bucket at a time. `offsets` has each move's."""
    width = tile.bucket_width
    costs = tile.costs
    distances = tile.distances
    before, after = queue
    heads = len(costs)
    passed_over = 0
    allowed = (1 << tile.moves) - 1
    while after[heads + BUCKETS] < heads:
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
                reached = add_step(distance, tile.half_steps[row, way], cost, costs[near])
                if reached > longest or reached >= distances[near]:
                    continue
                if tile.has_walls and cuts_corner(tile, cell, np.int64(way)):  # type: ignore[arg-type]
                    continue
                distances[near] = reached
                if before[near] != _IN_HALO:
                    place = int(min((reached - base) * scale, BUCKETS))
                    _move_to(queue, other, heads + place)
                    last = max(last, place & (BUCKETS - 1))


@entry("tile", "queue", "found")
def _search(
    tile: Tile,
    queue: Queue,
    rims: Rims,
    latest: Floats,
    offsets: Int64s,
    longest: float,
    found: Searched,
) -> None:
    """Go on from the queued cells, and from those of the halo whose `latest` distance is lower."""
    for index, cell in enumerate(rims.halo):
        queue.before[cell] = _IN_HALO
        if latest[index] < tile.distances[cell]:
            tile.distances[cell] = latest[index]
            _step_in(tile, queue, cell, longest)
    _drain(tile, queue, offsets, longest)
    for index, cell in enumerate(rims.halo):
        queue.before[cell] = cell
        found.offered[index] = tile.distances[cell]
        tile.distances[cell] = latest[index]
    for index, cell in enumerate(rims.edge):
        found.edge[index] = tile.distances[cell]


def search(tile: Tile, work: Workspace, halo: Array, longest: float, from_land: bool) -> Searched:
    """Lower a tile's distances in place, given its halo's. The first search is `from_land`."""
    rims = rims_of(tile)
    found = Searched(np.empty(len(rims.edge)), np.empty(len(rims.halo)))
    offsets = np.multiply(ROW_MOVES, tile.stride) + COL_MOVES
    queue = Queue(*work.queue_links[:, : len(tile.costs) + BUCKETS + 1])
    if from_land:
        tile.distances[rims.halo] = halo
        sweep(tile, longest, work.line)
        tile.distances[rims.halo] = np.inf  # So that the search takes every step from there.
        _queue_unsettled(tile, queue, work.marks)
    _search(tile, queue, rims, halo, offsets, longest, found)
    return found
