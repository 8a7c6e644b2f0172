"""The frontier of a square grid in three bits a column.

On a plane, the parts of a group cannot cross, so they nest like brackets. It is then enough to
know of each cell whether its part has another cell to the `west`, and one to the `east`.
"""

from dataclasses import dataclass

from skerry.frontier.states import FINISHED, ORDINARY, REJECTED, Successors
from skerry.runtime.arrays import Array, Int64Matrix
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, lowest_bit, shift_down

WIDEST = 38  # Nesting is then at most ten deep, which `_cells_needed` stacks in one word.
_FIELD = 21
_GAP_BITS = 6


@kernel
def _next_in_part(west: int, east: int, col: int, direction: int) -> int:
    """Return the column of the next cell of a part, east (1) or west (-1) of this one."""
    opens, closes = (east, west) if direction > 0 else (west, east)
    depth = 1
    while True:
        col += direction
        depth -= (closes >> col) & 1
        if not depth:
            return col
        depth += (opens >> col) & 1


@kernel
def _end_of_part(west: int, east: int, col: int, direction: int) -> int:
    """Return the column of a part's last cell to the east (1) or west (-1)."""
    while (east if direction > 0 else west) & bit(col):
        col = _next_in_part(west, east, col, direction)
    return col


@kernel
def _skip(cells: int, west: int, east: int, col: int) -> tuple[int, int, int, int]:
    """Return the fate and the state when the cell above leaves, and none takes its place."""
    here = bit(col)
    if cells & here:
        if not (west | east) & here:  # Its part can grow no more, so it must be the only one.
            return FINISHED if cells == here else REJECTED, 0, 0, 0
        if not west & here:
            west &= ~bit(_next_in_part(west, east, col, 1))
        elif not east & here:
            east &= ~bit(_next_in_part(west, east, col, -1))
    return ORDINARY, cells & ~here, west & ~here, east & ~here


@kernel
def _take(cells: int, west: int, east: int, col: int) -> tuple[int, int, int, int]:
    """Return the state when the new cell joins the one above it and the one to its west."""
    here = bit(col)
    beside = bit(col) >> 1
    if cells & beside:
        if east & beside and not west & here:  # The part above nests inside that beside.
            east |= bit(_end_of_part(west, east, col, 1))
        elif west & here and not east & beside:
            west |= bit(_end_of_part(west, east, col - 1, -1))
        west, east = west | here, east | beside
    return ORDINARY, cells | here, west, east


@kernel
def _cells_needed(cells: int, west: int, east: int) -> int:
    """Return a lower bound on the cells that will join all parts, after Jensen (2001).

    All gaps must be spanned, but for the widest between two consecutive cells of a part. And each
    part but one needs a cell below it.
    """
    needed = -1
    widest = 0
    before = lowest_bit(cells) - 1
    while cells:
        col = lowest_bit(cells)
        cells &= cells - 1
        gap = col - before - 1
        before = col
        needed += gap
        innermost = max(widest & (bit(_GAP_BITS) - 1), gap)
        widest = shift_down(widest, _GAP_BITS)
        if west & bit(col):
            needed -= innermost
        else:
            needed += 1
            widest = widest << _GAP_BITS | innermost
        if east & bit(col):
            widest <<= _GAP_BITS
    return needed


@entry("successors")
def _follow(col: int, keys: Int64Matrix, successors: Successors, bounded: bool) -> None:
    """Fill in both successors of each key. The three fields share one word if they fit."""
    field = bit(_FIELD) - 1
    for index in range(len(keys)):
        key = keys[index, 0]
        if keys.shape[1] == 1:
            state = key & field, (key >> _FIELD) & field, key >> (2 * _FIELD)
        else:
            state = key, keys[index, 1], keys[index, 2]
        for taken in range(2):
            row = 2 * index + taken
            if taken:
                fate, cells, west, east = _take(state[0], state[1], state[2], col)
            else:
                fate, cells, west, east = _skip(state[0], state[1], state[2], col)
            successors.fates[row] = fate
            if keys.shape[1] == 1:
                successors.keys[row, 0] = cells | west << _FIELD | east << (2 * _FIELD)
            else:
                successors.keys[row, 0] = cells
                successors.keys[row, 1] = west
                successors.keys[row, 2] = east
            successors.needs[row] = _cells_needed(cells, west, east) if bounded and cells else 0


@dataclass(frozen=True)
class Brackets:
    """The `Encoding` for lines of `period` cells under 4-adjacency."""

    period: int
    bounded: bool

    @property
    def words(self) -> int:
        return 1 if self.period <= _FIELD else 3

    def follow(self, phase: int, keys: Array, successors: Successors) -> None:
        _follow(phase, keys, successors, self.bounded)
