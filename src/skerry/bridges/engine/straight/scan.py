"""Finding straight bridges within one strip."""

from functools import partial
from typing import Annotated

import numpy as np

from skerry.bridges.engine.straight.bounds import LengthBounds, is_allowed
from skerry.bridges.engine.straight.column_ends import BLOCKED, OPEN, ColumnEnds, open_columns
from skerry.bridges.engine.straight.row_ends import (
    RowEnds,
    empty_row_ends,
    island_at,
    place_of_front,
    place_of_top,
)
from skerry.bridges.engine.straight.short import Shadows, shadows_of
from skerry.graph.forest import without_repeats
from skerry.graph.links import Links, concatenate_links, empty_links, put_link
from skerry.labeling.bit_rows import add_word, bits_through, empty_cols, list_word, rank_word
from skerry.labeling.runs import Runs, Strip, changes_in, east_at, next_busy, run_starts_at
from skerry.runtime.arrays import Array, Floats, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import lowest_bit

_LINKS_A_BATCH = 1 << 16  # Room for all of a strip's links would take longer to get than to fill.


@kernel
def _barrier_between(barrier: Array, row: int, start: int, stop: int) -> bool:
    """Return whether a row has a barrier in `range(start, stop)`, a word at a time."""
    col = start
    while col < stop:
        rest = barrier[row, col >> 6] >> (col & 63)
        if rest:
            return col + lowest_bit(rest) < stop
        col = (col | 63) + 1
    return False


@kernel
def _note_barriers(barrier: Array, row: int, first: ColumnEnds, last: ColumnEnds) -> None:
    """Block each column in which a barrier begins at this row."""
    for index in range(barrier.shape[1]):
        tops = barrier[row, index] & ~(barrier[row - 1, index] if row else 0)
        while tops:
            col = 64 * index + lowest_bit(tops)
            tops &= tops - 1
            if first.islands[col] == OPEN:
                first.islands[col] = BLOCKED
            last.islands[col] = BLOCKED


@kernel
def _link_around(links: Links, at: int, runs: Runs, row: int, width: int, wrap: bool) -> None:
    """Let the link that ends at a row's first run start at its last, across the map's edge."""
    last_run = runs.row_starts[row + 1] - 1
    col = int(runs.starts[runs.row_starts[row]])
    west_col = int(runs.stops[last_run]) - 1
    links.a[at] = runs.labels[last_run] if wrap else BLOCKED
    links.length[at] = col + width - west_col
    links.start[at] = links.end[at] - col + west_col


@kernel
def _block_along_row(
    links: Links, span: range, barrier: Array, row: int, row_cell: int, width: int
) -> None:
    for at in span:
        start = links.start[at] - row_cell
        end = links.end[at] - row_cell
        if 0 <= start < end:
            is_blocked = _barrier_between(barrier, row, start, end)
        else:
            is_blocked = start >= 0 and (
                _barrier_between(barrier, row, start, width)
                or _barrier_between(barrier, row, 0, end)
            )
        if is_blocked:
            links.a[at] = BLOCKED


@kernel
def _measure(
    links: Links, span: range, row_cell: int, bounds: LengthBounds, col_step: float
) -> None:
    """Turn the steps between a row's links' ends into lengths, for several links at once.

    What is no bridge becomes a link from an island to itself, of infinite length.
    """
    for index in span:
        at = np.uint64(index)
        a, b = links.a[at], links.b[at]
        step = col_step if links.start[at] >= row_cell else bounds.row_step
        length = (links.length[at] + (bounds.extra_cells - 1)) * step
        is_bridge = (a >= 0) & (a != b) & is_allowed(bounds, length)
        links.a[at] = a if is_bridge else b
        links.length[at] = length if is_bridge else np.inf


@kernel
def _link_from_above(
    links: Links,
    at: int,
    ends: RowEnds,
    count: int,
    runs: Runs,
    here: int,
    first: ColumnEnds,
    last: ColumnEnds,
) -> None:
    """Link each of a row's tops to the last land in its column. The row's links begin at `at`."""
    width = len(first.islands)
    for top in range(count):
        col = ends.tops.cols[top]
        a = last.islands[np.uint32(col)]
        b = island_at(runs, ends.run_starts, col)
        if a == OPEN:
            first.islands[col] = b
            first.rows[col] = here
        steps = here - int(last.rows[np.uint32(col)])
        end = here * width + int(col)
        put_link(links, at + place_of_top(ends, top), a, b, steps, end - steps * width, end)


@kernel
def _link_from_west(
    links: Links, at: int, ends: RowEnds, count: int, runs: Runs, row_cell: int
) -> None:
    """Link each of a row's fronts to the run before it."""
    for front in range(count):
        col = ends.fronts.cols[front]
        own_run = bits_through(ends.run_starts, col) - 1
        west = np.uint64(max(own_run - 1, 0))
        a, b = runs.labels[west], runs.labels[np.uint64(own_run)]
        start = row_cell + int(runs.stops[west]) - 1
        end = row_cell + int(col)
        put_link(links, at + place_of_front(ends, front), a, b, end - start, start, end)


@entry("ends", "bottom_cols", "first", "last", "links")
def _find_bridges(
    land: Annotated[Int64Matrix, "rows", "words"],
    shadows: Shadows,
    blank_row: Annotated[Int64s, "words"],
    busy: Annotated[Int64Matrix, "rows"],
    barrier: Int64Matrix,
    top: int,
    runs: Runs,
    bounds: LengthBounds,
    col_steps: Annotated[Floats, "rows"],
    ends: RowEnds,
    bottom_cols: Int32s,
    first: ColumnEnds,
    last: ColumnEnds,
    links: Links,
    first_row: int,
    enough: int,
) -> tuple[int, int]:
    """List bridges in order of their end cells, and fill in the strip's column ends.

    Return the count and the next row, once there are enough links or no rows are left.

    A bridge ends on a top, which is land with no shadow above it, or on a front, which has none to
    its west. Each of those gets a link, whether or not a bridge is allowed there.
    """
    count = 0
    width = len(first.islands)
    for row in range(first_row, len(land)):
        if count >= enough:
            return count, row
        if len(barrier):
            _note_barriers(barrier, row, first, last)
        here = top + row
        row_cell = here * width
        words = land[row]
        run = runs.row_starts[row]
        east = shadows.east[row]
        over = shadows.down[row - 1] if row else blank_row
        under = shadows.up[row + 1] if row + 1 < len(land) else blank_row
        tops = fronts = bottoms = 0
        block, waiting = next_busy(busy, row, -1, 0)
        while waiting:
            index = 64 * block + lowest_bit(waiting)
            block, waiting = next_busy(busy, row, block, waiting & (waiting - 1))
            word = words[np.uint64(index)]
            run = rank_word(ends.run_starts, run, index, run_starts_at(words, index))
            tops = add_word(ends.tops, tops, index, word & ~over[np.uint64(index)])
            fronts = add_word(ends.fronts, fronts, index, word & ~east_at(east, index))
            bottoms = list_word(bottom_cols, bottoms, index, word & ~under[np.uint64(index)])
        _link_from_above(links, count, ends, tops, runs, here, first, last)
        _link_from_west(links, count, ends, fronts, runs, row_cell)
        for col in bottom_cols[:bottoms]:
            last.islands[np.uint32(col)] = island_at(runs, ends.run_starts, col)
            last.rows[np.uint32(col)] = here
        if not fronts:
            continue
        span = range(count, count + tops + fronts)
        _link_around(links, count + place_of_front(ends, 0), runs, row, width, bounds.wrap)
        if len(barrier):
            _block_along_row(links, span, barrier, row, row_cell, width)
        _measure(links, span, row_cell, bounds, col_steps[row])
        count += tops + fronts
    return count, len(land)


def bridges_within(
    strip: Strip, runs: Runs, bounds: LengthBounds, col_steps: Array, skipped: int
) -> tuple[Links, ColumnEnds, ColumnEnds]:
    """Return a strip's links by end cell, some of which are no bridges, and its column ends.

    Bridges over at most `skipped` cells are left out, and so are some that a shorter one between
    the same islands beats.
    """
    land = strip.land
    busy, _, tops = strip.changes or changes_in(strip.land)
    most = len(runs.labels) + tops
    enough = most if skipped else _LINKS_A_BATCH  # Among crowded islands, few links repeat a pair.
    batch = empty_links(min(most, enough + 2 * strip.width))
    first = open_columns(strip.width)
    last = open_columns(strip.width)
    scan_from = partial(
        _find_bridges,
        land,
        shadows_of(land, skipped),
        np.zeros_like(land[0]),
        busy,
        strip.barrier,
        strip.top,
        runs,
        bounds,
        col_steps,
        empty_row_ends(land.shape[1]),
        empty_cols(land.shape[1]),
        first,
        last,
        batch,
    )
    count, row = scan_from(0, enough)
    if row == len(land):
        return batch.take(slice(count)), first, last
    kept = [_thinned(batch, count)]
    while row < len(land):
        count, row = scan_from(row, enough)
        kept.append(_thinned(batch, count))
    return concatenate_links(kept), first, last


def _thinned(batch: Links, count: int) -> Links:
    return batch.take(without_repeats(batch.take(slice(count))))
