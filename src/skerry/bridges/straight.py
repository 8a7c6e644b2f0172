"""Straight bridges within one strip, and across the seams between strips."""

from typing import NamedTuple

import numpy as np

from skerry.bridges.links import Links, blank_links, comes_before, put_link
from skerry.bridges.runs import Runs, Strip, moved_east, past_the_calm, runs_begun
from skerry.grid import Array
from skerry.jit import bit, count_bits, kernel, lowest_bit, sized

OPEN = -1
BLOCKED = -2


class Gauge(NamedTuple):
    """How a gap of so many cells becomes a length, and which lengths are allowed."""

    row_step: float
    extra_cells: int
    shortest: float
    longest: float
    wrap: bool


class Outline(NamedTuple):
    """For each column, the first land seen from above (or below): its island and its row.

    The island is `BLOCKED` if a barrier comes first, and `OPEN` if there is only water.
    """

    islands: Array
    rows: Array


def open_outline(width: int) -> Outline:
    return Outline(np.full(width, OPEN, np.int32), np.zeros(width, np.int32))


@kernel
def _allowed(gauge: Gauge, length: float) -> bool:
    return (gauge.shortest <= length) & (length <= gauge.longest)


@kernel
def _barrier_between(barrier: Array, row: int, start: int, stop: int) -> bool:
    col = start
    while col < stop:
        rest = barrier[row, col >> 6] >> (col & 63)
        if rest:
            return col + lowest_bit(rest) < stop
        col = (col | 63) + 1
    return False


@kernel
def _count_tops(land: Array) -> int:
    count = 0
    for row in range(1, len(land)):
        words, above = land[row], land[row - 1]
        for index in range(len(words)):
            count += count_bits(words[index] & ~above[index])
    return count


@kernel
def _note_barriers(barrier: Array, row: int, first: Outline, last: Outline) -> None:
    for index in range(barrier.shape[1]):
        tops = barrier[row, index] & ~(barrier[row - 1, index] if row else 0)
        while tops:
            col = 64 * index + lowest_bit(tops)
            tops &= tops - 1
            if last.islands[col] == OPEN:
                first.islands[col] = BLOCKED
            last.islands[col] = BLOCKED


@kernel
def _link_from_west(
    links: Links,
    count: int,
    runs: Runs,
    run: int,
    row: int,
    row_cell: int,
    width: int,
    barrier: Array,
    gauge: Gauge,
    col_step: float,
) -> int:
    """Add the bridge that ends at a run's first cell, if there is one."""
    col = int(runs.starts[run])
    around = run == runs.row_starts[row]
    if around and not gauge.wrap:
        return count
    west = runs.row_starts[row + 1] - 1 if around else run - 1
    stop = int(runs.stops[west])
    if len(barrier) and (
        _barrier_between(barrier, row, stop, width if around else col)
        or (around and _barrier_between(barrier, row, 0, col))
    ):
        return count
    length = (col - stop + (width if around else 0) + gauge.extra_cells) * col_step
    a, b = runs.labels[west], runs.labels[run]
    put_link(links, count, a, b, length, row_cell + stop - 1, row_cell + col)
    return count + int((a != b) & _allowed(gauge, length))


@kernel
def _find_bridges(
    land: Array,
    sea: Array,
    barrier: Array,
    top: int,
    runs: Runs,
    gauge: Gauge,
    col_steps: Array,
    first: Outline,
    last: Outline,
    links: Links,
) -> int:
    """List a strip's bridges in order of their end cells, and fill in its two outlines.

    A bridge ends where a run begins, or under water. Only those bits are visited. A link is
    written first and counted after, which spares the processor a branch that it cannot predict.
    """
    count, width = 0, len(first.islands)
    for row in range(len(land)):
        if len(barrier):
            _note_barriers(barrier, row, first, last)
        here = top + row
        words, run, index = land[row], runs.row_starts[row], 0
        over, under = land[row - 1] if row else sea, land[row + 1] if row + 1 < len(land) else sea
        while index < len(words):
            index = past_the_calm(words, over, under, index)
            word = words[index]
            starts = word & ~moved_east(word, words[index - 1] if index else 0)
            tops, bottoms = word & ~over[index], word & ~under[index]
            ends = starts | tops
            while ends:
                place = lowest_bit(ends)
                ends &= ends - 1
                col, own_run = 64 * index + place, run + runs_begun(starts, place) - 1
                if tops & bit(place):
                    a, b, above = last.islands[col], runs.labels[own_run], int(last.rows[col])
                    if a == OPEN:
                        first.islands[col], first.rows[col] = b, here
                    length = (here - above - 1 + gauge.extra_cells) * gauge.row_step
                    put_link(links, count, a, b, length, above * width + col, here * width + col)
                    count += int((a >= 0) & (a != b) & _allowed(gauge, length))
                if starts & bit(place):
                    count = _link_from_west(
                        links, count, runs, own_run, row, here * width, width, barrier, gauge,
                        col_steps[row],
                    )  # fmt: skip
            while bottoms:
                place = lowest_bit(bottoms)
                bottoms &= bottoms - 1
                last.islands[64 * index + place] = runs.labels[run + runs_begun(starts, place) - 1]
                last.rows[64 * index + place] = here
            run, index = run + count_bits(starts), index + 1
    return count


def bridges_within(
    strip: Strip, runs: Runs, gauge: Gauge, col_steps: Array
) -> tuple[Links, Outline, Outline]:
    """Return a strip's candidate bridges by end cell, and its outlines from above and below."""
    land = strip.land
    links = blank_links(len(runs.labels) + sized(_count_tops, land.size)(land) + 1)
    first, last = open_outline(strip.width), open_outline(strip.width)
    count = sized(_find_bridges, 4 * (land.size + links.size + strip.width))(
        land,
        np.zeros_like(land[0]),
        strip.barrier,
        strip.top,
        runs,
        gauge,
        col_steps,
        first,
        last,
        links,
    )
    return links.take(slice(count)), first, last


@kernel
def _cross_seam(
    above: Outline, first: Outline, last: Outline, numbers: Array, gauge: Gauge, links: Links
) -> int:
    count, width = 0, len(above.islands)
    for col in range(width):
        if first.islands[col] == OPEN:
            continue
        if above.islands[col] >= 0 and first.islands[col] >= 0:
            a, b = above.islands[col], numbers[first.islands[col]]
            upper, lower = int(above.rows[col]), int(first.rows[col])
            length = (lower - upper - 1 + gauge.extra_cells) * gauge.row_step
            start, end = upper * width + col, lower * width + col
            if a != b and _allowed(gauge, length):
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
    above: Outline, first: Outline, last: Outline, numbers: Array, gauge: Gauge
) -> Links:
    """Return the bridges that come down into a part, and move `above` to that part's bottom.

    `numbers` turns the islands of the part's own outlines into those of `above`.
    """
    links = blank_links(len(above.islands))
    count = sized(_cross_seam, links.size)(above, first, last, numbers, gauge, links)
    return Links(*(column[:count].copy() for column in links))
