"""What a tile's final distances tell: each cell's way back, its island, and where regions meet."""

import numpy as np

from skerry.bridges.least_cost.tile_search import Tile, cuts_corner, neighbour, stepped
from skerry.graph.links import Links, comes_before, empty_links, put_link
from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import lowest_bit

_RECENT_PAIRS = 1 << 12


@kernel
def _previous(tile: Tile, cell: int) -> int:
    """Return the first neighbour from which a step gives this cell's distance."""
    row, at, matches = np.uint32(cell) // np.uint32(tile.stride), np.uint64(cell), 0
    for move in range(8):
        near = np.uint64(neighbour(tile, cell, move))
        reached = stepped(
            tile.distances[near], tile.steps[row, move], tile.costs[near], tile.costs[at]
        )
        matches |= int(reached == tile.distances[at]) << move
    while cuts_corner(tile, cell, lowest_bit(matches)):
        matches &= matches - 1
    return neighbour(tile, cell, lowest_bit(matches))


@kernel
def _find_owner(tile: Tile, owners: Array, stack: Array, cell: int) -> None:
    """Follow a cell's way back to one that has an owner, and give that to all on the way."""
    count = 0
    while not owners[np.uint64(cell)] and 0 < tile.distances[np.uint64(cell)] < np.inf:
        stack[count], count, cell = cell, count + 1, _previous(tile, cell)
    if not owners[np.uint64(cell)] and tile.distances[np.uint64(cell)] < 0:
        owners[np.uint64(cell)] = int(-tile.distances[np.uint64(cell)])
    for index in range(count):
        owners[np.uint32(stack[index])] = owners[np.uint64(cell)]


@entry("owners", "stack")
def _find_owners_of(tile: Tile, owners: Int32s, stack: Int32s, cells: Int64s) -> None:
    for cell in cells:
        _find_owner(tile, owners, stack, cell)


@entry("owners", "stack")
def _find_all_owners(tile: Tile, owners: Int32s, stack: Int32s) -> None:
    for row in range(1, len(tile.steps) - 1):
        for cell in range(row * tile.stride + 1, (row + 1) * tile.stride - 1):
            _find_owner(tile, owners, stack, cell)


def edge_owners(tile: Tile, edge: Array, halo: Array) -> Array:
    """Return each edge cell's island, or 0, or `-1 - i` if its way back leaves by `halo[i]`."""
    owners = np.zeros(len(tile.costs), np.int32)
    owners[halo] = -1 - np.arange(len(halo))
    _find_owners_of(tile, owners, np.empty_like(owners), edge)
    found: Array = owners[edge]
    return found


@entry("links", "recent")
def _find_meetings(
    tile: Tile, owners: Int32s, moves: int, corner: int, cols: int, links: Links, recent: Int64s
) -> int:
    """List the steps from one island's region to another's, as far as there is room.

    `corner` is the map's cell at the tile's top left. `recent` remembers where pairs were last
    listed, so that most keep only their best step.
    """
    count, top, left = 0, corner // cols - 1, corner % cols - 1
    for row in range(1, len(tile.steps) - 1):
        for cell in range(row * tile.stride + 1, (row + 1) * tile.stride - 1):
            a, differing = owners[np.uint64(cell)], 0
            for move in range(0, 8, 2):
                differing |= int(owners[np.uint64(neighbour(tile, cell, move))] != a) << move
            differing &= (1 << moves) - 1 if a else 0
            while differing:
                move = lowest_bit(differing)
                differing &= differing - 1
                other = neighbour(tile, cell, move)
                b, step = owners[other], tile.steps[row, move]
                if not b or cuts_corner(tile, cell, move):
                    continue
                length = stepped(tile.distances[cell], step, tile.costs[cell], tile.costs[other])
                length += max(tile.distances[other], 0.0)
                slot = (a * 40503 + b) & (len(recent) - 1)
                at = recent[slot]
                is_new = at >= count or links.a[at] != a - 1 or links.b[at] != b - 1
                if not is_new and length > links.length[at]:
                    continue
                start = (top + row) * cols + left + cell - row * tile.stride
                end = (top + other // tile.stride) * cols + (left + other % tile.stride) % cols
                if is_new and count == len(links.a):
                    return -1
                if is_new or comes_before(links, length, start, end, at):
                    recent[slot] = count if is_new else at
                    put_link(links, recent[slot], a - 1, b - 1, length, start, end)
                    count += int(is_new)
    return count


def meetings_in(
    tile: Tile, halo: Array, halo_owners: Array, moves: int, corner: int, cols: int, longest: float
) -> Links:
    """Return the steps between regions that start in a tile, each as a link of its whole length."""
    owners = np.zeros(len(tile.costs), np.int32)
    owners[halo] = halo_owners
    _find_all_owners(tile, owners, np.empty_like(owners))
    for room in (len(owners) // 16, 4 * len(owners)):
        links, recent = empty_links(room), np.zeros(_RECENT_PAIRS, np.int64)
        if (count := _find_meetings(tile, owners, moves, corner, cols, links, recent)) >= 0:
            break
    lengths = links.length[:count]
    return links.take(np.flatnonzero((lengths <= longest) & (lengths < np.inf)))


@entry("places", "stops", "exits")
def _walk_back(tile: Tile, starts: Int64s, places: Int64s, stops: Int64s, exits: Int64s) -> None:
    count = 0
    for index in range(len(starts)):
        cell, exits[index] = starts[index], -1
        while True:
            row, col = divmod(cell, tile.stride)
            if not (0 < row < len(tile.steps) - 1 and 0 < col < tile.stride - 1):
                exits[index] = cell
                break
            if count < len(places):
                places[count] = cell
            count += 1
            if tile.distances[cell] < 0:
                break
            cell = _previous(tile, cell)
        stops[index] = count


def ways_back(tile: Tile, starts: Array) -> tuple[Array, Array, Array, Array]:
    """Walk from each start to land, or to the halo.

    Returns the places on all the ways, their costs, where each way stops among them, and the place
    in the halo at which it goes on, or -1.
    """
    (stops, exits), room = np.empty((2, len(starts)), np.int64), len(tile.costs) // 8
    _walk_back(tile, starts, places := np.empty(room, np.int64), stops, exits)
    if stops[-1] > room:
        _walk_back(tile, starts, places := np.empty(stops[-1], np.int64), stops, exits)
    return places[: stops[-1]], tile.costs[places[: stops[-1]]], stops, exits
