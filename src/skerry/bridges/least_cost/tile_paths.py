"""What a tile's final distances tell: each cell's way back, its island, and where regions meet."""

import numpy as np

from skerry.bridges.least_cost.tile_search import Tile, cuts_corner, neighbour, ready, stepped
from skerry.graph.links import Links, comes_before, empty_links, put_link
from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import lowest_bit

_RECENT_PAIRS = 1 << 12


@kernel
def _previous(tile: Tile, cell: int) -> int:
    """Return the first neighbour from which a step gives this cell's distance."""
    row = np.uint32(cell) // np.uint32(tile.stride)
    at = np.uint64(cell)
    matches = 0
    for move in range(8):
        near = np.uint64(neighbour(tile, cell, move))
        reached = stepped(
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


@entry("owners", "previous")
def _find_all_previous(tile: Tile, owners: Int32s, previous: Int32s, has_walls: bool) -> None:
    """Do as `_previous` does, in loops that the processor runs on several cells at once.

    `previous` starts as each cell itself, and stays so for land, the halo and unreached cells.
    """
    for row in range(1, len(tile.half_steps) - 1):
        first, stop = row * tile.stride + 1, (row + 1) * tile.stride - 1
        distances = tile.distances[first:stop]
        costs = tile.costs[first:stop]
        found = previous[first:stop]
        for move in range(tile.moves - 1, -1, -1):
            near = neighbour(tile, first, move)
            length = tile.half_steps[row, move]
            near_distances = tile.distances[near:]
            near_costs = tile.costs[near:]
            for col in range(len(found)):
                reached = stepped(near_distances[col], length, near_costs[col], costs[col])
                is_way_back = (reached == distances[col]) & (reached < np.inf)
                found[col] = near + col if is_way_back else found[col]
        labels = owners[first:stop]
        for col in range(len(found)):
            labels[col] = int(max(-distances[col], 0.0))
        for cell in range(first, stop if has_walls else first):
            from_a_corner = abs(previous[cell] - cell) not in (0, 1, tile.stride)
            if from_a_corner and (tile.costs[cell - 1] == np.inf or tile.costs[cell + 1] == np.inf):
                previous[cell] = _previous(tile, cell)


@entry("previous")
def _find_sources(previous: Int32s) -> None:
    """Skip along the ways back, forward and backward in turn, until each leads to its end."""
    changes = 1
    count = len(previous)
    while changes:
        for cell in range(count):
            previous[cell] = previous[np.uint32(previous[np.uint32(previous[cell])])]
        changes = 0
        for index in range(count):
            at = np.uint64(count - 1 - index)
            further = previous[np.uint32(previous[at])]
            previous[at] = previous[np.uint32(further)]
            changes |= further ^ previous[at]


def edge_owners(tile: Tile, edge: Array, halo: Array) -> Array:
    """Return each edge cell's island, or 0, or `-1 - i` if its way back leaves by `halo[i]`."""
    owners = np.zeros(len(tile.costs), np.int32)
    tile = ready(tile)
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
    count = 0
    top = corner // cols - 1
    left = corner % cols - 1
    for row in range(1, len(tile.half_steps) - 1):
        for cell in range(row * tile.stride + 1, (row + 1) * tile.stride - 1):
            a = owners[np.uint64(cell)]
            differing = 0
            for move in range(0, 8, 2):
                differing |= int(owners[np.uint64(neighbour(tile, cell, move))] != a) << move
            differing &= (1 << moves) - 1 if a else 0
            while differing:
                move = lowest_bit(differing)
                differing &= differing - 1
                other = neighbour(tile, cell, move)
                b = owners[other]
                step = tile.half_steps[row, move]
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
    has_walls = tile.costs.max() == np.inf
    tile = ready(tile)
    owners = np.zeros(len(tile.costs), np.int32)
    sources = np.arange(len(tile.costs), dtype=np.int32)
    owners[halo] = halo_owners
    _find_all_previous(tile, owners, sources, bool(has_walls))
    _find_sources(sources)
    owners = owners.take(sources)
    for room in (len(owners) // 16, 4 * len(owners)):
        links = empty_links(room)
        recent = np.zeros(_RECENT_PAIRS, np.int64)
        if (count := _find_meetings(tile, owners, moves, corner, cols, links, recent)) >= 0:
            break
    lengths = links.length[:count]
    return links.take(np.flatnonzero((lengths <= longest) & (lengths < np.inf)))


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


def ways_back(tile: Tile, starts: Array) -> tuple[Array, Array, Array, Array]:
    """Walk from each start to land, or to the halo.

    Returns the places on all the ways, their costs, where each way stops among them, and the place
    in the halo at which it goes on, or -1.
    """
    tile = ready(tile)
    stops, exits = np.empty((2, len(starts)), np.int64)
    room = len(tile.costs) // 8
    _walk_back(tile, starts, places := np.empty(room, np.int64), stops, exits)
    if stops[-1] > room:
        _walk_back(tile, starts, places := np.empty(stops[-1], np.int64), stops, exits)
    return places[: stops[-1]], tile.costs[places[: stops[-1]]], stops, exits
