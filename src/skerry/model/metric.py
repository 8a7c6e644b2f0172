"""How far apart cells are: in cells, in a plane's units, or in metres on the ground."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skerry.errors import InputError, naming
from skerry.model.georeference import (
    EARTH_RADIUS,
    Georeference,
    as_crs,
    coefficients,
    coordinates,
    sphere_radius,
)
from skerry.model.grid import Grid
from skerry.model.ground import Ground, crs_doubt, ground_of, refuse_crs
from skerry.model.stagger import Stagger
from skerry.options import Option
from skerry.runtime.arrays import Array

_ROUNDING = 1e-12
_SAMPLES_A_SIDE = 17  # At which a projection's scale is looked at.
_AREAS_A_ROW = 129  # A cell's area is interpolated between so many along its row.
_PIXELS_A_SIDE = 2000

_LARGEST_CELL = 1e50  # An index takes a side's fourth power, which must be finite.


@dataclass(frozen=True)
class Metric:
    """The lengths of one map.

    On the sphere, `width` is a cell's width at the equator. On a stretched map, `height` and
    `width` are only those of a usual cell.
    """

    shape: tuple[int, int]
    unit: str = "cells"
    height: float = 1.0
    width: float = 1.0
    wrap: bool = False
    from_centers: bool = False
    from_centroids: bool = False
    top_latitude: float | None = None  # In radians; None on a plane.
    latitude_step: float = 0.0
    radius: float = EARTH_RADIUS
    metres_a_unit: float | None = None
    georeference: Georeference = field(default_factory=Georeference)
    stagger: Stagger | None = None
    ground: Ground = field(default_factory=Ground)  # How the georeference's coordinates measure.

    @property
    def stretched(self) -> bool:
        """Whether the map is in a projection whose scale is too far from true to use its plane."""
        return self.ground.wkt is not None and not self.spherical

    @property
    def cell_area(self) -> float | None:
        """The area of a cell, if all have the same."""
        if self.ground.wkt is None:
            return self.height * self.width
        scale = self.ground.area_scale
        return None if scale is None else scale * self._area_in_coordinates

    @property
    def _area_in_coordinates(self) -> float:
        a, b, _, d, e, _ = coefficients(self.georeference.transform)
        return abs(a * e - b * d)

    @property
    def spherical(self) -> bool:
        return self.top_latitude is not None

    @property
    def picture_scale(self) -> int:
        """How many cells a side one pixel of a picture stands for."""
        return -(-max(self.shape) // _PIXELS_A_SIDE)

    @property
    def square(self) -> bool:
        """Whether every straight length is a multiple of one step."""
        return self.ground.wkt is None and self.height == self.width

    @property
    def circles_the_globe(self) -> bool:
        return self.spherical and _spans_360_degrees(self.width / self.radius, self.shape[1])

    def latitudes(self, rows: Array) -> Array:
        """Return the latitude at row positions, where row r has its centre at r + 0.5."""
        latitudes: Array = (self.top_latitude or 0.0) + rows * self.latitude_step
        return np.clip(latitudes, -math.pi / 2, math.pi / 2)

    def widths(self, rows: Array) -> Array:
        """Return the length of one step along the map at row positions."""
        widths: Array = self.width * np.cos(self.latitudes(rows))
        return widths

    def points(self, rows: Array, cols: Array) -> Array:
        """Return the coordinates at positions, where the map's first corner is at (0, 0)."""
        return _points_at(self.georeference, rows, cols)

    def line_lengths(self, rows: Array, cols: Array, down: Any, east: Any) -> Array:
        """Return the lengths of lines that go so many cells down and east from positions."""
        if self.stretched:
            starts = self.points(rows, cols)
            return self.ground.path_lengths(starts, self.points(rows + down, cols + east))
        return np.asarray(np.hypot(down * self.height, east * self.widths(rows + down / 2)))

    def cell_areas(self, top: int, bottom: int) -> Array:
        """Return the areas of the cells in some rows. One column stands for all that are alike."""
        rows = np.arange(top, bottom)
        if self.cell_area is not None:
            return np.full((len(rows), 1), self.cell_area)
        if self.stretched:
            return self._stretched_areas(rows)
        upper = self.latitudes(rows)
        lower = self.latitudes(rows + 1)
        band = 2 * np.cos((upper + lower) / 2) * np.abs(np.sin((upper - lower) / 2))
        areas: Array = self.radius * self.width * band[:, None]
        return areas

    def _stretched_areas(self, rows: Array) -> Array:
        assert self.ground.earth is not None
        centres = np.arange(self.shape[1]) + 0.5
        cols = np.linspace(0.5, centres[-1], min(len(centres), _AREAS_A_ROW))
        points = self.points(np.repeat(rows + 0.5, len(cols)), np.tile(cols, len(rows)))
        samples = self.ground.earth.area_scales(points).reshape(len(rows), len(cols))
        samples *= self._area_in_coordinates
        if np.allclose(samples, samples[:, :1], rtol=1e-6):
            return samples[:, :1]
        areas = np.zeros((len(rows), len(centres)))  # A row that is off the Earth has none.
        for row, known in enumerate(np.isfinite(samples)):
            if known.any():
                areas[row] = np.interp(centres, cols[known], samples[row, known])
        return areas


def _points_at(place: Georeference, rows: Array, cols: Array) -> Array:
    return np.stack(coordinates(place.transform, rows - 0.5, cols - 0.5), axis=1)


def inclusive(shortest: float, longest: float) -> tuple[float, float]:
    """Widen length bounds by a rounding error, so that three cells of 0.1 are within 0.3."""
    return shortest * (1 - _ROUNDING), longest * (1 + _ROUNDING)


def _spans_360_degrees(step: float, cols: int) -> bool:
    """Return whether the columns go once round the globe.

    `step` is in radians. Files round it, so the span may be off by a tenth of a cell.
    """
    return abs(step * cols - 2 * math.pi) < step / 10


def metric_for(
    grid: Grid, measure: object, cell_size: object, unit: object, wrap: object
) -> Metric:
    """Check the measuring options against a map's georeference."""
    if measure not in ("edge", "center", "centroid"):
        raise InputError(f"measure must be 'edge', 'center' or 'centroid', not {measure!r}")
    if unit not in (None, "cells", "map"):
        raise InputError(f"unit is 'cells' or 'map', not {unit!r}; other units come from the CRS")
    if cell_size is not None and unit:
        raise InputError(
            f"cell_size has no meaning with {Option('unit', str(unit))}; give one of them"
        )
    if cell_size is not None and grid.transform is not None:
        raise InputError("cell_size is for a map with no georeference, and this one has its own")
    lengths: dict[str, Any] = {}
    if cell_size is not None:
        height, width = _cell_size(cell_size)
        lengths = {"unit": "map units", "height": height, "width": width}
    elif grid.transform is not None and unit != "cells":
        lengths = _georeferenced_lengths(grid, in_plane=unit == "map")
    if wrap is None:
        wrap = _is_global(grid)
    place = Georeference(grid.transform, grid.crs)
    return Metric(
        grid.shape,
        wrap=bool(wrap),
        from_centers=measure == "center",
        from_centroids=measure == "centroid",
        georeference=place,
        **lengths,
    )


def _cell_size(cell_size: object) -> tuple[float, float]:
    try:
        height, width = np.broadcast_to(np.asarray(cell_size, float), 2).tolist()
    except (TypeError, ValueError, OverflowError):
        height = width = math.nan
    if not all(1 / _LARGEST_CELL <= side <= _LARGEST_CELL for side in (height, width)):
        raise InputError(
            f"cell_size is a positive number or (height, width), from {1 / _LARGEST_CELL:g} to "
            f"{_LARGEST_CELL:g}; not {cell_size!r:.60}"
        )
    return height, width


def _is_global(grid: Grid) -> bool:
    if grid.transform is None or not grid.crs or not (crs := as_crs(grid.crs)).is_geographic:
        return False
    return _spans_360_degrees(
        abs(coefficients(grid.transform)[0]) * crs.units_factor[1], grid.shape[1]
    )


def grid_bounds(grid: Grid) -> Array:
    """Return the west, south, east and north of a map that has a transform."""
    rows, cols = np.meshgrid([0, grid.shape[0]], [0, grid.shape[1]])
    corners = _points_at(Georeference(grid.transform), rows.ravel(), cols.ravel())
    return np.append(corners.min(axis=0), corners.max(axis=0))


def grid_crs_doubt(grid: Grid) -> str:
    """Return why a map's coordinates can hardly be in its CRS, or ""."""
    a, b, _, d, e, _ = coefficients(grid.transform)
    return crs_doubt(grid.crs, grid_bounds(grid), max(math.hypot(b, e), math.hypot(a, d)))


def check_crs(grid: Grid) -> None:
    if doubt := grid_crs_doubt(grid):
        refuse_crs(doubt)


def side_metric(grid: Grid, unit: object) -> Metric:
    """Return the lengths of a map whose cells are units with sides."""
    with naming(grid.provenance.name):
        if grid.transform is not None and not unit:
            check_crs(grid)
        return metric_for(grid, "edge", None, unit, False)


def _georeferenced_lengths(grid: Grid, in_plane: bool) -> dict[str, Any]:
    a, b, _, d, e, _ = coefficients(grid.transform)
    height, width = math.hypot(b, e), math.hypot(a, d)
    if not height or not width:
        raise InputError(
            f"the transform gives cells no size; repair it, or use {Option('unit', 'cells')}"
        )
    if abs(cosine := (a * b + d * e) / (height * width)) > 1e-9:
        angle = math.degrees(math.acos(max(-1, min(1, cosine))))
        raise InputError(
            f"the transform is sheared: rows and columns meet at {angle:.6g} degrees, not 90; "
            f"warp it to a regular grid, or use {Option('unit', 'cells')}"
        )
    rows, cols = np.meshgrid(*(np.linspace(0, side, _SAMPLES_A_SIDE) for side in grid.shape))
    samples = _points_at(Georeference(grid.transform), rows.ravel(), cols.ravel())
    ground = ground_of(grid.crs, samples, in_plane)
    lengths = {"unit": ground.unit, "metres_a_unit": ground.metres_a_unit, "ground": ground}
    if ground.earth is None:
        return lengths | {"height": height, "width": width}
    if ground.earth.is_geographic:
        return lengths | _lengths_on_the_sphere(grid)
    height = float(np.nanmedian(ground.path_lengths(samples, np.add(samples, (b, e)))))
    width = float(np.nanmedian(ground.path_lengths(samples, np.add(samples, (a, d)))))
    return lengths | {"height": height, "width": width}


def _lengths_on_the_sphere(grid: Grid) -> dict[str, float]:
    a, b, _, d, e, f = coefficients(grid.transform)
    height, width = abs(e), abs(a)
    factor = as_crs(grid.crs).units_factor[1]
    if b or d:
        raise InputError(
            f"the longitude/latitude grid is rotated; warp it, or use {Option('unit', 'cells')}"
        )
    rows, cols = grid.shape
    farthest = max(abs(f + e / 2), abs(f + e * (rows - 0.5))) * factor
    if farthest > math.pi / 2 + height * factor / 10:
        refuse_crs(f"its CRS is in degrees, but it reaches latitude {math.degrees(farthest):.6g}")
    step = width * factor
    if _spans_360_degrees(step, cols):
        step = 2 * math.pi / cols
    elif step * cols > 2 * math.pi:
        raise InputError(
            f"the map spans {math.degrees(step * cols):.6g} degrees of longitude, so it overlaps "
            f"itself; crop it to 360, or use {Option('unit', 'cells')}"
        )
    radius = sphere_radius(grid.crs)
    return {
        "radius": radius,
        "height": radius * height * factor,
        "width": radius * step,
        "top_latitude": f * factor,
        "latitude_step": e * factor,
    }
