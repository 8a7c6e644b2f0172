"""The first and last land in each column of a part, and the straight bridges between parts."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.straight.bounds import LengthBounds, is_allowed
from skerry.graph.links import Links, comes_before, empty_links, put_link
from skerry.runtime.arrays import Array, Int32s
from skerry.runtime.kernels import entry

OPEN = -1
BLOCKED = -2


class ColumnEnds(NamedTuple):
    """For each column, the first land seen from above (or below): its island and its row.

    The island is `BLOCKED` if a barrier comes first, and `OPEN` if there is only water.
    """

    islands: Annotated[Int32s, "cols"]
    rows: Annotated[Int32s, "cols"]


def open_columns(width: int) -> ColumnEnds:
    return ColumnEnds(np.full(width, OPEN, np.int32), np.zeros(width, np.int32))


@entry("seen")
def fill_open_columns(seen: ColumnEnds, further: ColumnEnds, numbers: Int32s) -> None:
    """Where a column has had only water so far, take what the next part down has."""
    for col in range(len(seen.islands)):
        if seen.islands[col] == OPEN:
            island = further.islands[col]
            seen.islands[col] = numbers[island] if island >= 0 else island
            seen.rows[col] = further.rows[col]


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
            if a != b and is_allowed(bounds, length):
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
