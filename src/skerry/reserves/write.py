"""Writing and drawing a reserve."""

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.errors import require
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.targets import PICTURES, RASTERS
from skerry.io.text.write import write_records, write_table
from skerry.model.georeference import Georeference, as_crs, coordinates
from skerry.model.grid import Grid
from skerry.model.tables import Records
from skerry.reserves.engine.problem import Problem
from skerry.reserves.read.units import Units
from skerry.results.files import saving
from skerry.results.formats import RESERVE_FORMATS, TOTAL_FORMATS
from skerry.results.plots import write_plot
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_UNIT = 255


class Design(NamedTuple):
    units: Units
    problem: Problem
    pieces: Array  # Each unit's, from 1, or 0 if it is not in the reserve.


def save_reserve(design: Design, title: str, path: str, overwrite: bool) -> None:
    grid = design.units.grid
    with saving(path, RESERVE_FORMATS, overwrite) as (draft, suffix):
        design.units.check_fit(path)
        if suffix == ".csv":
            columns = _columns(design)
            write_table(draft, list(columns), zip(*map(_cells, columns.values()), strict=True))
        elif suffix in PICTURES:
            aspect = grid.shape[0] / grid.shape[1] if grid else 0.8
            write_plot(draft, suffix[1:], aspect, partial(draw_reserve, design=design, title=title))
        elif grid and suffix in RASTERS:
            values = np.full(grid.shape, _NO_UNIT, np.uint8)
            values.flat[design.units.cells] = design.pieces > 0
            place = Georeference(grid.transform, grid.crs)
            write_raster(draft, RasterBlocks(grid.shape, "uint8", [values], place, _NO_UNIT))
        else:
            _write_layer(draft, design)


def _cells(column: Array) -> list[Any]:
    """Return a column's values, with an empty cell for a cost that is missing."""
    return ["" if value != value else value for value in column.tolist()]


def save_targets(targets: Records, path: str, overwrite: bool) -> None:
    with saving(path, TOTAL_FORMATS, overwrite) as (draft, _):
        write_records(draft, targets)


def _columns(design: Design) -> dict[str, Array]:
    units = design.units
    if units.grid is None:
        is_whole = all(isinstance(each, int) for each in units.ids)
        columns = {
            "id": np.array(units.ids) if is_whole else np.array(list(map(str, units.ids)), object)
        }
    else:
        rows, cols = np.divmod(units.cells, units.grid.shape[1])
        columns = {"row": rows, "col": cols}
        if units.grid.transform is not None:
            columns["x"], columns["y"] = coordinates(units.grid.transform, rows, cols)
    selected = (design.pieces > 0).astype(int)
    return columns | {"cost": units.costs, "selected": selected, "piece": design.pieces}


def _write_layer(path: str, design: Design) -> None:
    from skerry.io.vector.geopackage import new_geopackage, write_layer

    shapely = require("shapely", "geo", "writing a GeoPackage")
    units = design.units
    chosen = np.flatnonzero(design.pieces)
    columns = {name: values[chosen] for name, values in _columns(design).items()}
    del columns["selected"]
    for feature in design.problem.features:
        amounts = np.bincount(feature.units, feature.amounts, len(units.ids)) / feature.scale
        columns[f"{feature.name} held" if feature.name in columns else feature.name] = amounts[
            chosen
        ]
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
            draft, "reserve", "MultiPolygon", shapes, columns, as_crs(crs).to_wkt() if crs else None
        )


def _corners(grid: Grid, cells: Array) -> Array:
    rows, cols = np.divmod(cells[:, None], grid.shape[1])
    down, right = np.array([[-0.5, -0.5, 0.5, 0.5], [-0.5, 0.5, 0.5, -0.5]])
    transform = (1, 0, -0.5, 0, 1, -0.5) if grid.transform is None else grid.transform
    return np.stack(coordinates(transform, rows + down, cols + right), axis=2)


def draw_reserve(axes: "Axes", design: Design, title: str) -> None:
    from skerry.reserves.draw import Marks, plot_cells, plot_points, plot_polygons

    units, problem, pieces = design
    units.check_drawable()
    marks = Marks(problem.costs, pieces > 0, problem.locked_in, ~problem.allowed, title)
    if units.grid:
        place = Georeference(units.grid.transform, units.grid.crs)
        plot_cells(axes, marks, units.grid.shape, units.cells, place)
    elif units.polygons:
        plot_polygons(axes, marks, units.polygons)
    elif units.positions is not None:
        plot_points(axes, marks, units.positions)
