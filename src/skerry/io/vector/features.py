"""The plain records that vector writers take."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from affine import Affine
    from rasterio.crs import CRS

Point = list[float]


class Lines(NamedTuple):
    """Line i runs through the points from `offsets[i]` to the next line's, and has row i."""

    x: Array
    y: Array
    offsets: Array
    table: Array
    crs: "CRS | str | None"
    is_planar: bool  # Whether each segment is the straight line between its ends in x and y.
    seam: tuple[float, float] | None = None  # The x of a wrapped map's west and east edges.


def split_at_edges(points: list[Point], west: float, east: float) -> list[list[Point]]:
    """Cut a line wherever the short way to its next point crosses the edge of a wrapped map."""
    parts = [[points[0]]]
    for (x, y), (next_x, next_y) in pairwise(points):
        if 2 * abs(next_x - x) > east - west:
            leaving, arriving = (east, west) if next_x < x else (west, east)
            span = leaving - x + next_x - arriving
            crossing = y + (next_y - y) * (leaving - x) / span if span else y
            parts[-1].append([leaving, crossing])
            parts.append([[arriving, crossing]])
        parts[-1].append([next_x, next_y])
    return parts


class Regions(NamedTuple):
    """Region n is the cells labelled n, or `shapes[n - 1]` if there are any. It has row n - 1."""

    labels: Array
    transform: "Affine | None"  # `None` puts the centre of cell (row, col) at x = col, y = row.
    crs: "CRS | str | None"
    table: Array
    shapes: Array | None = None
