"""What a tile's final distances tell: each cell's way back, its island, and where regions meet."""

from typing import NamedTuple

import numpy as np

from skerry.bridges.least_cost.tile import (
    Tile,
    Workspace,
    cuts_corner,
    neighbour,
    rims_of,
    stepped,
)
from skerry.bridges.least_cost.tile_sweeps import marked_bits
from skerry.graph.links import Links, comes_before, empty_links, put_link
from skerry.graph.surface import COL_MOVES, ROW_MOVES
from skerry.runtime.arrays import Array, Bytes, Int32s, Int64s
from skerry.runtime.floats import greater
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
                reached = stepped(tile.distances[at], steps[move], tile.costs[at], cost)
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


class _Window(NamedTuple):
    """The map's row and column at the first cell of a tile's halo, and the map's width."""

    top: int
    left: int
    cols: int


@kernel
def _mark_meetings(tile: Tile, owners: Array, row: int, moves: int, marks: Array) -> None:
    """Give each cell of a row a bit for each of half of the moves that leads to another island."""
    first = row * tile.stride + 1
    for index in range(tile.stride - 2):
        own = owners[np.uint64(first + index)]
        differing = 0
        for move in range(0, 8, 2):
            other = owners[np.uint64(neighbour(tile, first + index, move))]
            differing |= int((other != own) & (other != 0)) << move
        marks[index] = differing & ((1 << moves) - 1) if own else 0


@kernel
def _note_meeting(
    tile: Tile,
    owners: Array,
    window: _Window,
    row: int,
    col: int,
    move: int,
    links: Links,
    recent: Array,
    count: int,
) -> int:
    """List a step as a link of its whole length, and return the new count.

    `recent` remembers where pairs were last listed, so that most keep only their best step.
    """
    cell = np.uint64(row * tile.stride + col)
    other = np.uint64(neighbour(tile, row * tile.stride + col, move))
    a = owners[cell] - 1
    b = owners[other] - 1
    half_step = tile.half_steps[row, move]
    length = stepped(tile.distances[cell], half_step, tile.costs[cell], tile.costs[other])
    length += greater(tile.distances[other], 0.0)
    slot = np.uint64((min(a, b) * 40503 + max(a, b)) & (len(recent) - 1))
    at = np.uint64(recent[slot])
    is_listed = recent[slot] < count
    is_listed &= min(links.a[at], links.b[at]) == min(a, b)
    is_listed &= max(links.a[at], links.b[at]) == max(a, b)
    if is_listed & (length > links.length[at]):
        return count
    end_col = window.left + col + COL_MOVES[move]
    end_col = 0 if end_col == window.cols else window.cols - 1 if end_col < 0 else end_col
    start = (window.top + row) * window.cols + window.left + col
    end = (window.top + row + ROW_MOVES[move]) * window.cols + end_col
    if not is_listed:
        recent[slot] = count
        count += 1
    elif not comes_before(links, length, start, end, recent[slot]):
        return count
    put_link(links, recent[slot], a, b, length, start, end)
    return count


@entry("marks", "links", "recent")
def _find_meetings(
    tile: Tile,
    owners: Int32s,
    moves: int,
    window: _Window,
    marks: Bytes,
    links: Links,
    recent: Int64s,
) -> int:
    """List the steps from one island's region to another's. Return -1 if there is no room."""
    count = 0
    cols = tile.stride - 2
    for row in range(1, len(tile.half_steps) - 1):
        if count + 4 * cols > len(links.a):
            return -1
        _mark_meetings(tile, owners, row, moves, marks)
        for first in range(0, cols, 64):
            bits = marked_bits(marks, first, cols)
            while bits:
                col = 1 + first + lowest_bit(bits)
                bits &= bits - 1
                differing = int(marks[col - 1])
                while differing:
                    move = lowest_bit(differing)
                    differing &= differing - 1
                    if not (tile.has_walls and cuts_corner(tile, row * tile.stride + col, move)):
                        count = _note_meeting(
                            tile, owners, window, row, col, move, links, recent, count
                        )
    return count


def meetings_in(
    tile: Tile,
    work: Workspace,
    halo_owners: Array,
    moves: int,
    corner: tuple[int, int],
    cols: int,
    longest: float,
) -> Links:
    """Return the steps between regions that start in the tile with this top row and left column."""
    owners, previous, *waiting = work.numbers[:, : len(tile.costs)]
    _find_all_owners(tile, rims_of(tile).halo, halo_owners, owners, previous, *waiting)
    window = _Window(corner[0] - 1, corner[1] - 1, cols)
    links = work.links
    recent = np.zeros(_RECENT_PAIRS, np.int64)
    while (count := _find_meetings(tile, owners, moves, window, work.marks, links, recent)) < 0:
        links = empty_links(4 * len(owners))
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
