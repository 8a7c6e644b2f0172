"""Finding straight bridges within one strip, and between strips."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.links import Links, comes_before, empty_links, put_link
from skerry.labeling.runs import Runs, Strip, changes_in, moved_east, next_busy, runs_begun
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
def _allowed(bounds: LengthBounds, length: float) -> bool:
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
            if last.islands[col] == OPEN:
                first.islands[col] = BLOCKED
            last.islands[col] = BLOCKED


@kernel
def _put(
    links: Links, at: int, a: int, b: int, length: float, start: int, end: int, is_bridge: bool
) -> None:
    """Write a link without a branch.

    What is no bridge is written as a link from an island to itself, of infinite length.
    """
    is_bridge &= a != b
    put_link(links, at, a if is_bridge else b, b, length if is_bridge else np.inf, start, end)


@kernel
def _link_from_west(
    links: Links,
    at: int,
    runs: Runs,
    run: int,
    row: int,
    row_cell: int,
    width: int,
    barrier: Array,
    bounds: LengthBounds,
    col_step: float,
) -> None:
    """Write the link that ends at a run's first cell."""
    around = run == runs.row_starts[row]
    west = np.uint64(runs.row_starts[row + 1] - 1 if around else run - 1)
    col = int(runs.starts[np.uint64(run)])
    stop = int(runs.stops[west])
    length = (col - stop + (width if around else 0) + bounds.extra_cells) * col_step
    is_bridge = _allowed(bounds, length) & (bounds.wrap | (not around))
    if len(barrier) and is_bridge:
        is_bridge = not (
            _barrier_between(barrier, row, stop, width if around else col)
            or (around and _barrier_between(barrier, row, 0, col))
        )
    a, b = runs.labels[west], runs.labels[np.uint64(run)]
    _put(links, at, a, b, length, row_cell + stop - 1, row_cell + col, is_bridge)


@entry("first", "last", "links")
def _find_bridges(
    land: Annotated[Int64Matrix, "rows", "words"],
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

    A bridge ends where a run begins, or under water. Each such bit gets a link, at a place that
    follows from the bits before it. So no branch depends on the map but the ends of the loops.
    """
    count = 0
    width = len(first.islands)
    for row in range(len(land)):
        if len(barrier):
            _note_barriers(barrier, row, first, last)
        here = top + row
        words = land[row]
        run = runs.row_starts[row]
        over = land[row - 1] if row else blank_row
        under = land[row + 1] if row + 1 < len(land) else blank_row
        block, waiting = next_busy(busy, row, -1, 0)
        while waiting:
            index = 64 * block + lowest_bit(waiting)
            block, waiting = next_busy(busy, row, block, waiting & (waiting - 1))
            word = words[index]
            starts = word & ~moved_east(word, words[index - 1] if index else 0)
            tops = word & ~over[index]
            bottoms = word & ~under[index]
            left = tops
            at = count
            while left:
                place = lowest_bit(left)
                left &= left - 1
                col = np.uint64(64 * index + place)
                begun = runs_begun(starts, place)
                a, b = last.islands[col], runs.labels[np.uint64(run + begun - 1)]
                above = int(last.rows[col])
                if a == OPEN:
                    first.islands[col] = b
                    first.rows[col] = here
                length = (here - above - 1 + bounds.extra_cells) * bounds.row_step
                start = above * width + 64 * index + place
                end = here * width + 64 * index + place
                is_bridge = (a >= 0) & _allowed(bounds, length)
                _put(
                    links,
                    at + count_bits(starts & (bit(place) - 1)),
                    a,
                    b,
                    length,
                    start,
                    end,
                    is_bridge,
                )
                at += 1
            left = starts
            own_run = run
            while left:
                before = count + own_run - run + runs_begun(tops, lowest_bit(left))
                _link_from_west(
                    links, before, runs, own_run, row, here * width, width, barrier, bounds,
                    col_steps[row],
                )  # fmt: skip
                left &= left - 1
                own_run += 1
            while bottoms:
                place = lowest_bit(bottoms)
                bottoms &= bottoms - 1
                col = np.uint64(64 * index + place)
                last.islands[col] = runs.labels[np.uint64(run + runs_begun(starts, place) - 1)]
                last.rows[col] = here
            count = at + own_run - run
            run = own_run
    return count


def bridges_within(
    strip: Strip, runs: Runs, bounds: LengthBounds, col_steps: Array, buffer: list[Links]
) -> tuple[Links, ColumnEnds, ColumnEnds]:
    """Return a strip's links by end cell, some of which are no bridges, and its column ends.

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
            if a != b and _allowed(bounds, length):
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
