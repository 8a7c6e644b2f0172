"""Laying shapes over a map that has its own grid: barriers, candidate sites and a region."""

import numpy as np
import rasterio.features
import shapely
from affine import Affine

from skerry.errors import InputError
from skerry.io.vector.rasterize import draw_numbers, reproject
from skerry.model.georeference import as_crs, coefficients, same_crs
from skerry.model.grid import Grid, check_claim
from skerry.model.metric import Metric
from skerry.model.polygons import Polygons
from skerry.runtime.arrays import Array

# In cells.
_THIN = 0.75  # Half the width below which a strip may miss the cells' centres.
_SHORTEST_STRIP = 8  # Around it. The tip of a corner has less.
_STEP = 10  # Between the points of a side that is to follow a curve.


def in_cells(shapes: Polygons, grid: Grid) -> Array:
    """Return shapes in a map's cells: its first corner is (0, 0), and x counts columns."""
    if grid.transform is None:
        raise InputError("shapes need a map with a georeference to be laid on")
    check_claim(grid.shape, cell_bytes=8)
    placed = shapes.geometries
    if shapes.crs and not grid.crs and as_crs(shapes.crs).is_geographic:
        raise InputError("it is in longitude and latitude, but the map has no CRS")
    if shapes.crs and grid.crs and not same_crs(shapes.crs, grid.crs):
        # A straight side is a curve in another CRS.
        placed = reproject(
            shapely.segmentize(placed, shapely.length(placed) / 100 + 1e-9), shapes.crs, grid.crs
        )
    inverse = np.reshape((~Affine(*coefficients(grid.transform)))[:6], (2, 3))
    moved: Array = shapely.transform(placed, lambda xy: xy @ inverse[:, :2].T + inverse[:, 2])
    return moved


def _burn(shapes: Array, shape: tuple[int, int], all_touched: bool = False) -> Array:
    shapes = shapely.clip_by_rect(shapes, -1, -1, shape[1] + 1, shape[0] + 1)
    shapes = shapes[~shapely.is_empty(shapes)]
    if not len(shapes):
        return np.zeros(shape, bool)
    return np.asarray(
        rasterio.features.rasterize(shapes, shape, all_touched=all_touched, dtype="uint8"), bool
    )


def _missed(name: str) -> InputError:
    return InputError(f"{name} misses the map: it covers none of its cells; is its CRS right?")


def barrier_cells(shapes: Polygons, grid: Grid) -> Array:
    """Return the cells of polygons, and every cell that a line or a thin strip touches.

    No two of a line's cells meet only at a corner, so nothing steps through it diagonally.
    """
    placed = in_cells(shapes, grid)
    is_line = shapely.get_dimensions(placed) == 1
    polygons = placed[~is_line]
    cores = shapely.buffer(shapely.buffer(polygons, -_THIN), 1.01 * _THIN, join_style="mitre")
    strips = shapely.get_parts(shapely.difference(polygons, cores))
    strips = strips[shapely.length(strips) > _SHORTEST_STRIP]
    # Shrunk a little, a strip along the cells' sides does not touch the cells beside it.
    thin = np.append(placed[is_line], shapely.buffer(strips, -1e-6))
    touched = _burn(thin, grid.shape, all_touched=True)
    for left, right in ((np.s_[:-1], np.s_[1:]), (np.s_[1:], np.s_[:-1])):
        upper, lower = touched[:-1], touched[1:]
        upper[:, right] |= upper[:, left] & lower[:, right] & ~lower[:, left]
    cells: Array = touched | _burn(polygons, grid.shape)
    if not cells.any():
        raise _missed("the barrier")
    return cells


def site_numbers(sites: Polygons, numbers: Array, grid: Grid) -> Array:
    """Return a map of the sites' numbers, given by feature. Each site has at least one cell."""
    placed = shapely.clip_by_rect(in_cells(sites, grid), 0, 0, grid.shape[1], grid.shape[0])
    if (is_outside := shapely.area(placed) == 0).any():
        raise InputError(f"feature {np.argmax(is_outside) + 1} lies outside the map")
    first, second = shapely.STRtree(placed).query(placed, "intersects")
    shared = shapely.area(shapely.intersection(placed[first], placed[second]))
    if (is_overlap := (numbers[first] != numbers[second]) & (shared > 0.5)).any():
        pair = sorted([first[is_overlap][0] + 1, second[is_overlap][0] + 1])
        raise InputError(f"features {pair[0]} and {pair[1]} overlap; clip one of them")
    return draw_numbers(placed, numbers, grid.shape)


def region_cells(region: Polygons, grid: Grid, metric: Metric) -> tuple[Array, float]:
    """Return a region's cells, and the area of its part that is beyond the map."""
    placed = in_cells(region, grid)
    cells = _burn(placed, grid.shape)
    if not cells.any():
        raise _missed("the region")
    whole = shapely.union_all(shapely.make_valid(placed))
    beyond = shapely.difference(whole, shapely.box(0, 0, grid.shape[1], grid.shape[0]))
    if not metric.spherical:
        return cells, beyond.area * metric.height * metric.width

    def equal_area(points: Array) -> Array:
        north = metric.radius * np.sin(metric.latitudes(points[:, 1]))
        return np.stack([points[:, 0] * metric.width, north], axis=1)

    return cells, shapely.transform(shapely.segmentize(beyond, _STEP), equal_area).area
