"""The square that carves a wide bridge, and how far into an island it goes.

A brush that stopped at the shore would meet a corner or a tip with only a part of its width. So it
goes on inland, for as long as each step puts more of it on land.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skerry.graph.surface import COL_MOVES, ROW_MOVES
from skerry.labeling.labeling import Labeling
from skerry.labeling.runs import Strip, is_set
from skerry.runtime.arrays import Array, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import count_bits, shift_down
from skerry.runtime.threads import spans

_WIDTHS_INLAND = 4  # Far enough for a tip of 15 degrees.
_WORK_AT_A_TIME = 1 << 20


class Brush(NamedTuple):
    """A square of `width` cells a side, on a map whose outer `border` cells it stays out of."""

    width: int
    rows: int
    cols: int
    border: int
    wrap: bool


@kernel
def extent(brush: Brush, place: int, length: int, wraps: bool) -> tuple[int, int]:
    """Return where the brush starts and stops along an axis. At an edge it shifts to stay whole."""
    start = place - (brush.width - 1) // 2
    if wraps:
        return start, start + brush.width
    start = max(min(start, length - brush.border - brush.width), brush.border)
    return start, min(start + brush.width, length - brush.border)


@kernel
def _land_under(brush: Brush, land: Array, top: int, row: int, col: int) -> int:
    first_row, stop_row = extent(brush, row, brush.rows, False)
    start, stop = extent(brush, col, brush.cols, brush.wrap)
    count = 0
    while start < stop:
        at = start % brush.cols
        length = min(stop - start, 64 - (at & 63), brush.cols - at)
        mask = shift_down(-1, 64 - length)
        for line in range(first_row - top, stop_row - top):
            count += count_bits(shift_down(land[line, at >> 6], at & 63) & mask)
        start += length
    return count


@entry("steps")
def _walk(brush: Brush, land: Int64Matrix, top: int, starts: Int64s, steps: Int64s) -> int:
    """List the cells that the brush visits from each start. `land` begins at row `top`."""
    count = 0
    for cell in starts:
        row, col = cell // brush.cols, cell % brush.cols
        most = _land_under(brush, land, top, row, col)
        for _ in range(_WIDTHS_INLAND * brush.width):
            here_row, here_col = row, col
            for move in range(8):
                near_row = here_row + ROW_MOVES[move]
                near_col = here_col + COL_MOVES[move]
                near_col = near_col % brush.cols if brush.wrap else near_col
                if not (0 <= near_row < brush.rows and 0 <= near_col < brush.cols):
                    continue
                if is_set(land, near_row - top, near_col) and is_set(
                    land, here_row - top, near_col
                ):
                    covered = _land_under(brush, land, top, near_row, near_col)
                    if covered > most:
                        most = covered
                        row = near_row
                        col = near_col
            if (row, col) == (here_row, here_col):
                break
            # A diagonal move is made as two straight ones, which a square can slide along.
            steps[count] = here_row * brush.cols + col
            steps[count + 1] = row * brush.cols + col
            count += 2
    return count


def steps_inland(labeling: Labeling, shore: Array, brush: Brush) -> Array:
    """Return the cells on which the brush goes inland from these, which are in rising order."""
    found = [shore]
    done = 0
    longest = _WIDTHS_INLAND * brush.width
    reach = 1 + longest + brush.width + brush.border
    if len(shore):
        for top, land in _overlapping_rows(labeling, 2 * reach):
            bottom = top + len(land)
            ready_rows = bottom - reach if bottom < brush.rows else bottom
            ready = np.searchsorted(shore, ready_rows * brush.cols)
            starts = shore[done:ready]
            done = max(done, int(ready))
            for first, stop in spans(len(starts), max(1, _WORK_AT_A_TIME // brush.width**2)):
                steps = np.empty(2 * (stop - first) * longest, np.int64)
                found.append(steps[: _walk(brush, land, top, starts[first:stop], steps)].copy())
    cells = np.unique(np.concatenate(found))
    rows, cols = np.divmod(cells, brush.cols)
    inside: Array = cells[labeling.is_inside_border(rows, cols)]
    return inside


def _overlapping_rows(labeling: Labeling, overlap: int) -> Iterator[tuple[int, Array]]:
    """Yield each strip's land below some rows that came before it, and the first row's number."""
    land = None
    for top, block in labeling.strips.map(_land_of):
        land = block if land is None else np.concatenate([land[-overlap:], block])
        yield top + len(block) - len(land), land


def _land_of(strip: Strip) -> tuple[int, Array]:
    return strip.top, strip.land
