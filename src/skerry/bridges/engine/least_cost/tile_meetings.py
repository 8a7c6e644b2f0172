"""The steps in one tile that lead from one island's region into another's."""

from typing import NamedTuple

import numpy as np

from skerry.bridges.engine.least_cost.tile import (
    Tile,
    Workspace,
    add_step,
    cuts_corner,
    neighbour,
)
from skerry.bridges.engine.least_cost.tile_paths import all_owners
from skerry.bridges.engine.least_cost.tile_sweeps import marked_bits
from skerry.graph.links import Links, comes_before, empty_links, put_link
from skerry.graph.surface import COL_MOVES, ROW_MOVES
from skerry.runtime.arrays import Array, Bytes, Int32s, Int64s
from skerry.runtime.floats import greater
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import lowest_bit

_RECENT_PAIRS = 1 << 12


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
    length = add_step(tile.distances[cell], half_step, tile.costs[cell], tile.costs[other])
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
    owners = all_owners(tile, work, halo_owners)
    window = _Window(corner[0] - 1, corner[1] - 1, cols)
    links = work.links
    recent = np.zeros(_RECENT_PAIRS, np.int64)
    while (count := _find_meetings(tile, owners, moves, window, work.marks, links, recent)) < 0:
        links = empty_links(4 * len(owners))
    lengths = links.length[:count]
    return links.take(np.flatnonzero((lengths <= longest) & (lengths < np.inf)))
