"""How far apart cells are: in cells, in a plane's units, or in metres on the sphere."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skerry.errors import InputError, warn
from skerry.model.georeference import (
    EARTH_RADIUS,
    Georeference,
    as_crs,
    coefficients,
    sphere_radius,
)
from skerry.model.grid import Grid
from skerry.model.stagger import Stagger
from skerry.options import Option
from skerry.runtime.arrays import Array

_ROUNDING = 1e-12
_UNIT_NAMES = {"metre": "m", "meter": "m", "unknown": "map units"}
_MERCATOR_NAMES = {"merc", "webmerc"}
_PIXELS_A_SIDE = 2000

_LARGEST_CELL = 1e50  # An index takes a side's fourth power, which must be finite.


@dataclass(frozen=True)
class Metric:
    """The lengths of one map. On the sphere, `width` is a cell's width at the equator."""

    shape: tuple[int, int]
    unit: str = "cells"
    height: float = 1.0
    width: float = 1.0
    wrap: bool = False
    from_centers: bool = False
    top_latitude: float | None = None  # In radians; None on a plane.
    latitude_step: float = 0.0
    radius: float = EARTH_RADIUS
    metres_a_unit: float | None = None
    georeference: Georeference = field(default_factory=Georeference)
    stagger: Stagger | None = None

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
        return not self.spherical and self.height == self.width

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

    def cell_areas(self, rows: Array) -> Array:
        """Return the area of one cell in each of these rows."""
        if not self.spherical:
            return np.full(len(rows), self.height * self.width)
        upper = self.latitudes(rows)
        lower = self.latitudes(rows + 1)
        band = 2 * np.cos((upper + lower) / 2) * np.abs(np.sin((upper - lower) / 2))
        areas: Array = self.radius * self.width * band
        return areas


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
    if measure not in ("edge", "center"):
        raise InputError(f"measure must be 'edge' or 'center', not {measure!r}")
    if unit not in (None, "cells"):
        raise InputError(f"unit can only be 'cells', not {unit!r}; other units come from the CRS")
    if cell_size is not None and unit:
        raise InputError(
            f"cell_size has no meaning with {Option('unit', 'cells')}; give one of them"
        )
    if cell_size is not None and grid.transform is not None:
        raise InputError("cell_size is for a map with no georeference, and this one has its own")
    lengths: dict[str, Any] = {}
    if cell_size is not None:
        height, width = _cell_size(cell_size)
        lengths = {"unit": "map units", "height": height, "width": width}
    elif grid.transform is not None and not unit:
        lengths = _georeferenced_lengths(grid)
    if wrap is None:
        wrap = _is_global(grid)
    place = Georeference(grid.transform, grid.crs)
    return Metric(
        grid.shape, wrap=bool(wrap), from_centers=measure == "center", georeference=place, **lengths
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


def _georeferenced_lengths(grid: Grid) -> dict[str, Any]:
    a, b, _, d, e, f = coefficients(grid.transform)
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
    if not grid.crs:
        return {"unit": "map units", "height": height, "width": width}
    crs = as_crs(grid.crs)
    try:
        name, factor = crs.units_factor
    except ValueError:
        name = "unknown"
        factor = 1.0
    if not crs.is_geographic:
        if crs.to_dict().get("proj") in _MERCATOR_NAMES:
            warn("the CRS is a Mercator, which stretches lengths away from the equator")
        unit = _UNIT_NAMES.get(name, name)
        metres = None if name == "unknown" else factor
        return {"unit": unit, "metres_a_unit": metres, "height": height, "width": width}
    if b or d:
        raise InputError(
            f"the longitude/latitude grid is rotated; warp it, or use {Option('unit', 'cells')}"
        )
    rows, cols = grid.shape
    farthest = max(abs(f + e / 2), abs(f + e * (rows - 0.5))) * factor
    if farthest > math.pi / 2 + height * factor / 10:
        raise InputError(
            f"the CRS is longitude/latitude, but the map reaches latitude "
            f"{math.degrees(farthest):.6g}; repair the CRS, or use {Option('unit', 'cells')}"
        )
    step = width * factor
    if _spans_360_degrees(step, cols):
        step = 2 * math.pi / cols
    elif step * cols > 2 * math.pi:
        raise InputError(
            f"the map spans {math.degrees(step * cols):.6g} degrees of longitude, so it overlaps "
            f"itself; crop it to 360, or use {Option('unit', 'cells')}"
        )
    radius = sphere_radius(crs)
    return {
        "unit": "m",
        "metres_a_unit": 1.0,
        "radius": radius,
        "height": radius * height * factor,
        "width": radius * step,
        "top_latitude": f * factor,
        "latitude_step": e * factor,
    }
