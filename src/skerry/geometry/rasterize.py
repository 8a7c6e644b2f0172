"""Drawing polygons on a grid, so that each keeps at least one cell."""

import math
import re
from typing import TYPE_CHECKING

import numpy as np
import rasterio.features
import shapely
from rasterio import Affine

from skerry.errors import InputError, TooLargeError, warn
from skerry.geometry.contacts import plane_of, touching_features
from skerry.model.georeference import as_crs, cell_positions, full_turn, sphere_radius
from skerry.model.grid import Grid
from skerry.model.values import NUMBER
from skerry.runtime.arrays import Array
from skerry.runtime.limits import default_memory

if TYPE_CHECKING:
    from rasterio.crs import CRS

BYTES_A_CELL = 20
"""At the peak of drawing and numbering the patches."""

_RESOLUTION = re.compile(rf"\s*({NUMBER.pattern})\s*(m|km|deg)?\s*")
_FINEST_IN_METRES = 0.1
_CELLS_A_SIDE = 2000  # At most, of a grid that only serves pictures.


def in_cells(shapes: Array, grid: Grid) -> Array:
    """Return shapes in a map's cells: its first corner is (0, 0), and x counts columns."""
    return np.asarray(shapely.transform(shapes, lambda xy: cell_positions(grid.transform, xy)))


def grid_around(bounds: Array, crs: "CRS | str | None", resolution: object) -> Grid:
    """Return an empty grid whose edges are at multiples of the resolution.

    With none, it is as fine as a picture.
    """
    west, south, east, north = bounds.tolist()
    if resolution is None:
        height, width = _picture_cell(bounds, crs)
    else:
        height, width = _cell_size(resolution, crs, (south + north) / 2)
    left = math.floor(west / width + 1e-9)
    top = math.ceil(north / height - 1e-9)
    shape = top - math.floor(south / height + 1e-9), math.ceil(east / width - 1e-9) - left
    if math.prod(shape) * BYTES_A_CELL > default_memory():
        raise TooLargeError(
            f"at a resolution of {resolution!r} the polygons need "
            f"{shape[0]:,} x {shape[1]:,} cells, "
            "which do not fit in memory; give a coarser one"
        )
    empty = np.broadcast_to(False, np.maximum(shape, 1).tolist())
    place = Affine(width, 0, left * width, 0, -height, top * height)
    return Grid(empty, place, as_crs(crs) if crs else None)


def _picture_cell(bounds: Array, crs: "CRS | str | None") -> tuple[float, float]:
    """Return a round size of cell. In degrees, a whole number of them go from pole to pole."""
    least = float((bounds[2:] - bounds[:2]).max()) / (_CELLS_A_SIDE - 2)
    power = 10.0 ** math.floor(math.log10(least))
    size = min(step * power for step in (1, 2, 2.5, 5, 10) if step * power >= least)
    return size, size


def _cell_size(resolution: object, crs: "CRS | str | None", latitude: float) -> tuple[float, float]:
    """Return a cell's height and width in the CRS's own unit."""
    match = _RESOLUTION.fullmatch(str(resolution).lower())
    if not match or not 0 < (size := float(match[1])) < math.inf:
        raise InputError(
            f"resolution is a positive number, or text such as '30m'; not {resolution!r:.40}"
        )
    unit = match[2]
    if not crs and unit:
        raise InputError("resolution has a unit, but the polygons have no CRS; give a plain number")
    factor = as_crs(crs).units_factor[1] if crs else 1
    metres = size * (1000 if unit == "km" else 1)
    if not full_turn(crs):
        if unit == "deg":
            raise InputError("resolution is in degrees, but the polygons' CRS is projected")
        return (metres / factor,) * 2 if unit else (size, size)
    if unit is None and size < _FINEST_IN_METRES:
        warn(
            f"the resolution {size:g} was taken as degrees; '{size:g}m' or '{size:g}deg' says which"
        )
    if unit == "deg" or (unit is None and size < _FINEST_IN_METRES):
        return size, size
    height = metres / sphere_radius(crs) / factor
    return height, height / math.cos(latitude * factor)


def draw_numbers(
    parts: Array, numbers: Array, shape: tuple[int, int], taken: Array | None = None
) -> Array:
    """Return the map of the polygons' patch numbers, from 1. They are in cells' coordinates.

    A cell belongs to the polygon that holds its centre, unless it is `taken`. A patch with none
    takes a near one.
    """
    values = centre_owners(parts, numbers, shape)
    blocked = numbers.max(initial=0) + 1  # As a patch of one cell, it gives none away.
    if taken is not None:
        values[taken] = blocked
    cell_counts = np.bincount(values.ravel(), minlength=blocked + 1)
    cell_counts[blocked] = 1
    points = shapely.get_coordinates(shapely.point_on_surface(parts))[:, ::-1]
    points = points.clip(0, np.subtract(shape, 0.5))
    west, south, east, north = shapely.bounds(parts).clip(0).astype(int).T
    for index, number in enumerate(numbers.tolist()):
        cell = tuple(points[index].astype(int))
        if not cell_counts[number]:
            cell = _nearest_spare_cell(values, cell_counts, points[index])
        elif (
            values[cell]
            or number in values[south[index] : north[index] + 1, west[index] : east[index] + 1]
        ):
            continue  # Otherwise it is a small part of a larger patch, and its cell is free.
        cell_counts[values[cell]] -= 1
        values[cell] = number
        cell_counts[number] += 1
    if taken is not None:
        values[taken] = 0
    return values


def centre_owners(shapes: Array, numbers: Array, shape: tuple[int, int]) -> Array:
    """Return the number of the polygon that holds each cell's centre, or 0."""
    if not len(shapes):
        return np.zeros(shape, np.int32)
    pairs = zip(shapes, numbers.tolist(), strict=True)
    return np.asarray(rasterio.features.rasterize(pairs, shape, dtype="int32"))


def _nearest_spare_cell(values: Array, cell_counts: Array, point: Array) -> tuple[int, int]:
    """Return the cell nearest to a point that is not some patch's only one."""
    reach = 1
    while reach < 2 * max(values.shape):
        top, left = np.maximum(point.astype(int) - reach, 0).tolist()
        window = values[top : top + 2 * reach + 1, left : left + 2 * reach + 1]
        if len(
            spare := np.argwhere((window == 0) | (cell_counts[window] > 1)) + np.array([top, left])
        ):
            row, col = spare[np.argmin(np.hypot(*(spare + 0.5 - point).T))].tolist()
            return row, col
        reach *= 2
    raise InputError("there are more polygons than cells; give a finer resolution")


def false_contacts(values: Array, parts: Array, numbers: Array) -> Array:
    """Return a part of each of two patches whose cells touch, though their polygons do not."""
    drawn: set[tuple[int, int]] = set()
    for ours, theirs in (
        (values[:, :-1], values[:, 1:]),
        (values[:-1], values[1:]),
        (values[:-1, :-1], values[1:, 1:]),
        (values[:-1, 1:], values[1:, :-1]),
    ):
        meet = (ours != theirs) & (ours > 0) & (theirs > 0)
        drawn.update(map(tuple, np.sort([ours[meet], theirs[meet]], axis=0).T.tolist()))
    if drawn:
        real = np.sort(numbers[touching_features(plane_of(parts, None), at_points=True)])
        drawn -= set(map(tuple, real.tolist()))
    part_of = np.zeros(numbers.max(initial=0) + 1, np.int64)
    part_of[numbers] = np.arange(len(numbers))
    return np.asarray(part_of[np.array(sorted(drawn), np.int64).reshape(-1, 2)])
