"""Where a map lies: its affine transform and its coordinate reference system (CRS)."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.errors import InputError, require
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from affine import Affine
    from rasterio.crs import CRS

EARTH_RADIUS = 6_371_008.8
# For a map with no transform: this one puts each cell's centre at its column and row.
CELL_CENTRES = (1, 0, -0.5, 0, 1, -0.5)
# How the CF conventions for NetCDF spell the units of longitude and latitude.
DEGREES_EAST = {"degrees_east", "degree_east", "degree_E", "degrees_E", "degreeE", "degreesE"}
DEGREES_NORTH = {unit.replace("east", "north").replace("E", "N") for unit in DEGREES_EAST}
_ELLIPSOID = re.compile(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",\s*([^,]+),\s*([^,\]]+)')


class Georeference(NamedTuple):
    """A `Grid`'s transform and CRS. Either may be `None`."""

    transform: "Affine | None" = None
    crs: "CRS | str | None" = None

    @property
    def is_geographic(self) -> bool:
        """Whether cells have a longitude and a latitude as their coordinates."""
        return self.transform is not None and bool(self.crs) and as_crs(self.crs).is_geographic


def coefficients(transform: "Affine | Sequence[float]") -> tuple[float, ...]:
    """Return a to f, where x = a col + b row + c and y = d col + e row + f."""
    try:
        numbers = tuple(float(number) for number in transform)[:6]
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) < 6 or not all(map(math.isfinite, numbers)):
        raise InputError(f"a transform is an Affine or its six numbers, not {transform!r:.60}")
    return numbers


def coordinates(transform: "Affine | None", rows: Any, cols: Any) -> tuple[Any, Any]:
    """Return the x and y of cells' centres."""
    a, b, c, d, e, f = coefficients(transform)
    return a * (cols + 0.5) + b * (rows + 0.5) + c, d * (cols + 0.5) + e * (rows + 0.5) + f


def cell_positions(transform: "Affine | None", points: Array) -> Array:
    """Return rows of (x, y) as rows of (col, row), counted from the map's first corner."""
    matrix = np.reshape(coefficients(transform), (2, 3))
    return np.asarray((points - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T)


def as_crs(crs: "CRS | str | None") -> "CRS":
    """Return rasterio's form of a coordinate reference system."""
    module = require("rasterio.crs", "geo", "a map with a CRS")
    try:
        return module.CRS.from_user_input(crs)
    except ValueError as error:
        raise InputError(f"{crs!r:.60} is not a CRS: {error}") from error


def same_crs(first: Any, second: Any) -> bool:
    """Return whether two descriptions are of one CRS.

    Formats spell one CRS differently. Esri's, for one, leaves out the order of the axes.
    """
    first, second = as_crs(first), as_crs(second)
    if first == second or (first.to_epsg() and first.to_epsg() == second.to_epsg()):
        return True
    return not (first.to_epsg() and second.to_epsg()) and first.to_dict() == second.to_dict() != {}


def sphere_radius(crs: "CRS | str | None") -> float:
    """Return the mean radius in metres of the planet that a CRS is on."""
    match = _ELLIPSOID.search(as_crs(crs).to_wkt())
    if not match or abs(float(match[1]) / EARTH_RADIUS - 1) < 0.005:
        return EARTH_RADIUS
    equatorial = float(match[1])
    inverse_flattening = float(match[2])
    return equatorial * (1 - 1 / (3 * inverse_flattening) if inverse_flattening else 1)


def full_turn(crs: "CRS | str | None") -> float:
    """Return what x goes up by once round the globe, or 0 if it is no longitude."""
    if not crs or not as_crs(crs).is_geographic:
        return 0.0
    return float(round(2 * math.pi / as_crs(crs).units_factor[1], 9))


def transformer(source: "CRS | str | None", target: "CRS | str | None") -> Any:
    pyproj = require("pyproj", "geo", "bringing a layer into another CRS")
    wkts = (as_crs(each).to_wkt() for each in (source, target))
    try:
        return pyproj.Transformer.from_crs(*wkts, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise InputError(f"it cannot be brought into the other map's CRS: {error}") from error


def project_points(points: Array, source: "CRS | str | None", target: "CRS | str | None") -> Array:
    """Return points in another CRS. One that has no place there is not finite."""
    return np.stack(transformer(source, target).transform(*points.T), axis=1)
