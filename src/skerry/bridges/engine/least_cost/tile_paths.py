"""What a tile's final distances tell: each cell's way back, and its island."""

import numpy as np

from skerry.bridges.engine.least_cost.tile import (
    Tile,
    Workspace,
    add_step,
    cuts_corner,
    neighbour,
    rims_of,
)
from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.floats import greater
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import lowest_bit


@kernel
def _previous(tile: Tile, cell: int) -> int:
    """Return the first neighbour from which a step gives this cell's distance."""
    row = np.uint32(cell) // np.uint32(tile.stride)
    at = np.uint64(cell)
    matches = 0
    for move in range(8):
        near = np.uint64(neighbour(tile, cell, move))
        reached = add_step(
            tile.distances[near], tile.half_steps[row, move], tile.costs[near], tile.costs[at]
        )
        matches |= int(reached == tile.distances[at]) << move
    while cuts_corner(tile, cell, lowest_bit(matches)):
        matches &= matches - 1
    return neighbour(tile, cell, lowest_bit(matches))


@entry("owners", "stack")
def _find_owners_of(tile: Tile, owners: Int32s, stack: Int32s, cells: Int64s) -> None:
    """Follow each cell's way back to one that has an owner, and give that to all on the way."""
    for cell in cells:
        count = 0
        while not owners[cell] and 0 < tile.distances[cell] < np.inf:
            stack[count] = cell
            count += 1
            cell = _previous(tile, cell)
        if not owners[cell] and tile.distances[cell] < 0:
            owners[cell] = int(-tile.distances[cell])
        for index in range(count):
            owners[stack[index]] = owners[cell]


def edge_owners(tile: Tile, work: Workspace) -> Array:
    """Return each edge cell's island, or 0, or `-1 - i` if its way back leaves by halo cell i."""
    edge, halo = rims_of(tile)
    owners, stack = work.numbers[:2, : len(tile.costs)]
    owners[:] = 0
    owners[halo] = -1 - np.arange(len(halo))
    _find_owners_of(tile, owners, stack, edge)
    found: Array = owners[edge]
    return found


@kernel
def _find_all_previous(tile: Tile, previous: Array) -> None:
    """Do as `_previous` does, in a loop that the processor runs on several cells at once.

    Land, the halo and unreached cells get themselves.
    """
    for cell in range(len(previous)):
        previous[cell] = cell
    for row in range(1, len(tile.half_steps) - 1):
        first = row * tile.stride + 1
        steps = tile.half_steps[row]
        for index in range(tile.stride - 2):
            cell = first + index
            distance = tile.distances[np.uint64(cell)]
            cost = tile.costs[np.uint64(cell)]
            found = cell
            for move in range(7, -1, -1):
                near = neighbour(tile, cell, move)
                at = np.uint64(near)
                reached = add_step(tile.distances[at], steps[move], tile.costs[at], cost)
                is_way_back = (reached == distance) & (not cuts_corner(tile, cell, move))
                found = near if is_way_back else found
            previous[np.uint64(cell)] = found if distance < np.inf else cell


@kernel
def _skip_back(previous: Array, cell: int, waiting: Array, count: int) -> int:
    """Skip along a cell's way back. List it unless that reaches the end, and return the count."""
    further = previous[np.uint32(previous[np.uint32(previous[np.uint32(cell)])])]
    previous[np.uint32(cell)] = further
    waiting[np.uint64(count)] = cell
    return count + int(previous[np.uint32(further)] != further)


@entry("owners", "previous", "waiting", "still_waiting")
def _find_all_owners(
    tile: Tile,
    halo: Int64s,
    halo_owners: Int32s,
    owners: Int32s,
    previous: Int32s,
    waiting: Int32s,
    still_waiting: Int32s,
) -> None:
    """Skip along all the ways back, forward and backward in turn, until each leads to its end."""
    _find_all_previous(tile, previous)
    count = 0
    for cell in range(len(previous)):
        count = _skip_back(previous, cell, waiting, count)
    while count:
        left = 0
        for index in range(count):
            left = _skip_back(previous, waiting[np.uint64(count - 1 - index)], still_waiting, left)
        count = left
        waiting, still_waiting = still_waiting, waiting
    islands = waiting
    for cell in range(len(islands)):
        islands[cell] = np.int32(greater(-tile.distances[cell], 0.0))
    for index, cell in enumerate(halo):
        islands[cell] = halo_owners[index]
    for cell in range(len(owners)):
        owners[cell] = islands[np.uint32(previous[cell])]


def all_owners(tile: Tile, work: Workspace, halo_owners: Array) -> Array:
    """Return each cell's island, or 0, in the workspace's arrays."""
    owners, previous, *waiting = work.numbers[:, : len(tile.costs)]
    _find_all_owners(tile, rims_of(tile).halo, halo_owners, owners, previous, *waiting)
    found: Array = owners
    return found


@entry("places", "stops", "exits")
def _walk_back(tile: Tile, starts: Int64s, places: Int64s, stops: Int64s, exits: Int64s) -> None:
    count = 0
    for index in range(len(starts)):
        cell = starts[index]
        exits[index] = -1
        while True:
            row, col = divmod(cell, tile.stride)
            if not (0 < row < len(tile.half_steps) - 1 and 0 < col < tile.stride - 1):
                exits[index] = cell
                break
            if count < len(places):
                places[count] = cell
            count += 1
            if tile.distances[cell] < 0:
                break
            cell = _previous(tile, cell)
        stops[index] = count


def ways_back(tile: Tile, _: Workspace, starts: Array) -> tuple[Array, Array, Array, Array]:
    """Walk from each start to land, or to the halo.

    Returns the places on all the ways, their costs, where each way stops among them, and the place
    in the halo at which it goes on, or -1.
    """
    stops, exits = np.empty((2, len(starts)), np.int64)
    room = len(tile.costs) // 8
    _walk_back(tile, starts, places := np.empty(room, np.int64), stops, exits)
    if stops[-1] > room:
        _walk_back(tile, starts, places := np.empty(stops[-1], np.int64), stops, exits)
    places = places[: stops[-1]].copy()
    return places, tile.costs[places], stops, exits
