"""Finding straight bridges within one strip, and between strips."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.straight.short import Shadows, shadows_of
from skerry.graph.links import Links, comes_before, empty_links, put_link
from skerry.labeling.runs import Runs, Strip, changes_in, is_set, next_busy, runs_begun, shift_east
from skerry.runtime.arrays import Array, Floats, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, count_bits, lowest_bit

OPEN = -1
BLOCKED = -2


class LengthBounds(NamedTuple):
    """How a gap of so many cells becomes a length, and which lengths are allowed."""

    row_step: float
    extra_cells: int
    shortest: float
    longest: float
    wrap: bool


class ColumnEnds(NamedTuple):
    """For each column, the first land seen from above (or below): its island and its row.

    The island is `BLOCKED` if a barrier comes first, and `OPEN` if there is only water.
    """

    islands: Annotated[Int32s, "cols"]
    rows: Annotated[Int32s, "cols"]


def open_columns(width: int) -> ColumnEnds:
    return ColumnEnds(np.full(width, OPEN, np.int32), np.zeros(width, np.int32))


@kernel
def _is_allowed(bounds: LengthBounds, length: float) -> bool:
    return (bounds.shortest <= length) & (length <= bounds.longest)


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
        is_bridge = (a >= 0) & (a != b) & _is_allowed(bounds, length)
        links.a[at] = a if is_bridge else b
        links.length[at] = length if is_bridge else np.inf


@entry("first", "last", "links")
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
    first: ColumnEnds,
    last: ColumnEnds,
    links: Links,
) -> int:
    """List a strip's bridges in order of their end cells, and fill in its column ends.

    A bridge ends on land with no shadow above it, or none to its west. Each such bit gets a link,
    at a place that follows from the bits before it. So no branch depends on the map but the ends of
    the loops.
    """
    count = 0
    width = len(first.islands)
    for row in range(len(land)):
        if len(barrier):
            _note_barriers(barrier, row, first, last)
        here = top + row
        row_cell = here * width
        row_start = count
        words = land[row]
        run = runs.row_starts[row]
        east = shadows.east[row]
        over = shadows.down[row - 1] if row else blank_row
        under = shadows.up[row + 1] if row + 1 < len(land) else blank_row
        block, waiting = next_busy(busy, row, -1, 0)
        while waiting:
            index = 64 * block + lowest_bit(waiting)
            block, waiting = next_busy(busy, row, block, waiting & (waiting - 1))
            word = words[index]
            starts = word & ~shift_east(word, words[index - 1] if index else 0)
            fronts = word & ~shift_east(east[index], east[index - 1] if index else 0)
            tops = word & ~over[index]
            bottoms = word & ~under[index]
            left = tops
            at = count
            while left:
                place = lowest_bit(left)
                left &= left - 1
                col = np.uint64(64 * index + place)
                a = last.islands[col]
                b = runs.labels[np.uint64(run + runs_begun(starts, place) - 1)]
                if a == OPEN:
                    first.islands[col] = b
                    first.rows[col] = here
                steps = here - int(last.rows[col])
                end = row_cell + 64 * index + place
                before = at + count_bits(fronts & (bit(place) - 1))
                put_link(links, before, a, b, steps, end - steps * width, end)
                at += 1
            left = fronts
            while left:
                place = lowest_bit(left)
                left &= left - 1
                own_run = run + runs_begun(starts, place) - 1
                west = np.uint64(max(own_run - 1, 0))
                a, b = runs.labels[west], runs.labels[np.uint64(own_run)]
                start = row_cell + int(runs.stops[west]) - 1
                end = row_cell + 64 * index + place
                put_link(links, count + runs_begun(tops, place), a, b, end - start, start, end)
                count += 1
            while bottoms:
                place = lowest_bit(bottoms)
                bottoms &= bottoms - 1
                col = np.uint64(64 * index + place)
                last.islands[col] = runs.labels[np.uint64(run + runs_begun(starts, place) - 1)]
                last.rows[col] = here
            count += count_bits(tops)
            run += count_bits(starts)
        if count == row_start:
            continue
        # The row's first land may end a link from above, and then ends one from the west.
        first_col = runs.starts[runs.row_starts[row]]
        is_under_land = is_set(shadows.down, row - 1, first_col) if row else False
        _link_around(links, row_start + int(not is_under_land), runs, row, width, bounds.wrap)
        if len(barrier):
            _block_along_row(links, range(row_start, count), barrier, row, row_cell, width)
        _measure(links, range(row_start, count), row_cell, bounds, col_steps[row])
    return count


def bridges_within(
    strip: Strip,
    runs: Runs,
    bounds: LengthBounds,
    col_steps: Array,
    buffer: list[Links],
    skipped: int,
) -> tuple[Links, ColumnEnds, ColumnEnds]:
    """Return a strip's links by end cell, some of which are no bridges, and its column ends.

    Bridges over at most `skipped` cells are left out.
    The links are in `buffer[0]`, which saves taking new memory for each strip.
    """
    land = strip.land
    busy, _, tops = strip.changes or changes_in(strip.land)
    count = len(runs.labels) + tops
    if not buffer or buffer[0].size < count:
        buffer[:] = [empty_links(count + count // 8)]
    links = buffer[0]
    first = open_columns(strip.width)
    last = open_columns(strip.width)
    count = _find_bridges(
        land,
        shadows_of(land, skipped),
        np.zeros_like(land[0]),
        busy,
        strip.barrier,
        strip.top,
        runs,
        bounds,
        col_steps,
        first,
        last,
        links,
    )
    return links.take(slice(count)), first, last


@entry("above", "links")
def _find_between_strips(
    above: ColumnEnds,
    first: ColumnEnds,
    last: ColumnEnds,
    numbers: Int32s,
    bounds: LengthBounds,
    links: Links,
) -> int:
    """In each column, link the last land above to the first land below. Return the count."""
    count = 0
    width = len(above.islands)
    for col in range(width):
        if first.islands[col] == OPEN:
            continue
        if above.islands[col] >= 0 and first.islands[col] >= 0:
            a, b = above.islands[col], numbers[first.islands[col]]
            upper = int(above.rows[col])
            lower = int(first.rows[col])
            length = (lower - upper - 1 + bounds.extra_cells) * bounds.row_step
            start, end = upper * width + col, lower * width + col
            if a != b and _is_allowed(bounds, length):
                # Neighbouring columns mostly join the same two islands; one bridge is enough.
                if not count or links.a[count - 1] != a or links.b[count - 1] != b:
                    put_link(links, count, a, b, length, start, end)
                    count += 1
                elif comes_before(links, length, start, end, count - 1):
                    put_link(links, count - 1, a, b, length, start, end)
        island = last.islands[col]
        above.islands[col] = numbers[island] if island >= 0 else island
        above.rows[col] = last.rows[col]
    return count


def bridges_across(
    above: ColumnEnds, first: ColumnEnds, last: ColumnEnds, numbers: Array, bounds: LengthBounds
) -> Links:
    """Return the bridges that come down into a part, and move `above` to that part's bottom.

    `numbers` turns the islands of the part's own column ends into those of `above`.
    """
    links = empty_links(len(above.islands))
    count = _find_between_strips(above, first, last, numbers, bounds, links)
    return Links(*(column[:count].copy() for column in links))
