"""From shapes to the cells of a map that has its own grid, and from cells to shapes."""

from typing import TYPE_CHECKING

import numpy as np
import rasterio.features
import shapely
from affine import Affine

from skerry.errors import InputError
from skerry.geometry.contacts import pairs_within, plane_of, thick_overlaps
from skerry.geometry.coverage import Coverage, coverage_of
from skerry.geometry.measures import SLIVER, sides_of
from skerry.geometry.projection import lay_over
from skerry.geometry.rasterize import in_cells
from skerry.model.georeference import coefficients
from skerry.model.grid import Grid, check_claim
from skerry.model.metric import grid_bounds
from skerry.model.polygons import Polygons
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from collections.abc import Sequence

# In cells.
_THIN = 0.75  # Half the width below which a strip may miss the cells' centres.
_SHORTEST_STRIP = 8  # Around it. The tip of a corner has less.


def on_grid(layer: Polygons, grid: Grid, only_near: bool = False) -> Array:
    """Return a layer's shapes in a map's coordinates."""
    if grid.transform is None:
        raise InputError("shapes need a map with a georeference to be laid on")
    check_claim(grid.shape, cell_bytes=8)
    return lay_over(layer, grid.crs, grid_bounds(grid), only_near)


def _burn(shapes: Array, shape: tuple[int, int], all_touched: bool = False) -> Array:
    shapes = shapely.clip_by_rect(shapes, -1, -1, shape[1] + 1, shape[0] + 1)
    shapes = shapes[~shapely.is_empty(shapes)]
    if not len(shapes):
        return np.zeros(shape, bool)
    return np.asarray(
        rasterio.features.rasterize(shapes, shape, all_touched=all_touched, dtype="uint8"), bool
    )


def barrier_cells(shapes: Array, grid: Grid) -> Array:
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
        raise InputError(
            "the barrier misses the map: it covers none of its cells; is its CRS right?"
        )
    return cells


def coverage_on(shapes: Array, grid: Grid) -> Coverage:
    """Return how polygons, which are in a map's coordinates, cover its cells."""
    return coverage_of(*sides_of(in_cells(shapes, grid)), grid.shape)


def cells_under(layer: Polygons, grid: Grid) -> Array:
    """Return the cells that a layer overlaps by more than a sliver."""
    shapes = on_grid(layer, grid, only_near=True)
    zones, cells, shares = coverage_on(shapes, grid).by_cell()
    sizes = shapely.area(in_cells(shapes, grid))
    is_under = np.zeros(grid.shape, bool)
    is_under.flat[cells[shares > SLIVER * np.minimum(sizes[zones], 1)]] = True
    return is_under


def polygons_under(layer: Polygons, units: Polygons) -> Array:
    """Return the units that a layer overlaps by more than a sliver."""
    shapes = lay_over(layer, units.crs, shapely.total_bounds(units.geometries), only_near=True)
    count = len(units.geometries)
    plane = plane_of(np.append(units.geometries, shapes), units.crs)
    two_layers = plane._replace(features=plane.features >= count)
    pairs = pairs_within(two_layers, np.zeros(len(plane.parts)))
    pairs = pairs[shapely.is_geometry(thick_overlaps(plane, pairs, plane.slivers))]
    return np.isin(np.arange(count), plane.features[pairs])


def trace_outlines(labels: Array, count: int, transform: "Affine | Sequence[float]") -> Array:
    """Return a multipolygon for the cells of each label from 1."""
    parts: list[list[shapely.Polygon]] = [[] for _ in range(count)]
    place = Affine(*coefficients(transform))
    # Cells that touch at a corner are separate parts, since one ring through both is not valid.
    for shape, number in rasterio.features.shapes(labels, labels > 0, transform=place):
        shell, *holes = shape["coordinates"]
        parts[int(number) - 1].append(shapely.Polygon(shell, holes))
    return np.array(list(map(shapely.MultiPolygon, parts)), object)
