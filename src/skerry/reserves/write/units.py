"""Writing and drawing something of each planning unit, in the forms that the units allow."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.errors import require
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.text.write import write_table
from skerry.model.georeference import CELL_CENTRES, Georeference, as_crs, coordinates
from skerry.model.grid import Grid
from skerry.reserves.read.units import Units
from skerry.results.plots import write_plot
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def id_columns(units: Units, name: str = "id") -> dict[str, Array]:
    """Return the columns that say which unit a row is of."""
    if units.grid is None:
        is_whole = all(isinstance(each, int) for each in units.ids)
        return {
            name: np.array(units.ids) if is_whole else np.array(list(map(str, units.ids)), object)
        }
    rows, cols = np.divmod(units.cells, units.grid.shape[1])
    columns = {"row": rows, "col": cols}
    if units.grid.transform is not None:
        columns["x"], columns["y"] = coordinates(units.grid.transform, rows, cols)
    return columns


def write_columns(path: str, columns: dict[str, Array]) -> None:
    """Write a CSV, with an empty cell for a number that is missing."""
    cells = (["" if x != x else x for x in column.tolist()] for column in columns.values())
    write_table(path, list(columns), zip(*cells, strict=True))


def on_the_grid(units: Units, values: Array, nodata: float) -> Array:
    assert units.grid
    grid = np.full(units.grid.shape, nodata, values.dtype)
    grid.flat[units.cells] = values
    return grid


def write_cells(path: str, units: Units, values: Array, nodata: float) -> None:
    assert units.grid
    place = Georeference(units.grid.transform, units.grid.crs)
    cells = on_the_grid(units, values, nodata)
    write_raster(path, RasterBlocks(cells.shape, cells.dtype.name, [cells], place, nodata))


def write_shapes(
    path: str, name: str, units: Units, chosen: Array, columns: dict[str, Array]
) -> None:
    """Write a GeoPackage of some units. The columns have a row for each of those."""
    from skerry.io.vector.geopackage import new_geopackage, write_layer

    shapely = require("shapely", "geo", "writing a GeoPackage")
    if units.polygons:
        shapes = units.polygons.geometries[chosen]
        crs = units.polygons.crs
    else:
        assert units.grid
        shapes = shapely.polygons(_corners(units.grid, units.cells[chosen]))
        crs = units.grid.crs
    parts, owners = shapely.get_parts(shapes, return_index=True)
    shapes = shapely.multipolygons(parts, indices=owners) if len(parts) else shapes
    with new_geopackage(path) as draft:
        write_layer(
            draft, name, "MultiPolygon", shapes, columns, as_crs(crs).to_wkt() if crs else None
        )


def _corners(grid: Grid, cells: Array) -> Array:
    rows, cols = np.divmod(cells[:, None], grid.shape[1])
    down, right = np.array([[-0.5, -0.5, 0.5, 0.5], [-0.5, 0.5, 0.5, -0.5]])
    transform = CELL_CENTRES if grid.transform is None else grid.transform
    return np.stack(coordinates(transform, rows + down, cols + right), axis=2)


def write_picture(path: str, suffix: str, units: Units, draw: Callable[[Any], None]) -> None:
    aspect = units.grid.shape[0] / units.grid.shape[1] if units.grid else 0.8
    write_plot(path, suffix[1:], aspect, draw)


def draw_units(axes: "Axes", units: Units, colours: Array) -> None:
    from skerry.reserves.draw import plot_cells, plot_points, plot_polygons

    if units.grid:
        place = Georeference(units.grid.transform, units.grid.crs)
        plot_cells(axes, colours, units.grid.shape, units.cells, place)
    elif units.polygons:
        plot_polygons(axes, colours, units.polygons)
    elif units.positions is not None:
        plot_points(axes, colours, units.positions)
