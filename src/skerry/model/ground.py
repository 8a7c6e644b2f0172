"""What a length and an area are on a map: those of its plane, or those on the Earth.

A projection's plane is used where its scale is near to true all over the map, so that UTM and the
national grids agree with other programs. Anywhere else, pyproj gives the place on the ellipsoid.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.errors import InputError, require
from skerry.model.georeference import as_crs
from skerry.options import Option
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from rasterio.crs import CRS

_PLANE_TOLERANCE = 0.02
# An equal-area projection of a sphere, such as Mollweide's, is up to 0.9% off on the ellipsoid.
_AREA_TOLERANCE = 0.01
_UNIT_NAMES = {"metre": "m", "meter": "m"}
_PROBE_METRES = 100.0  # The step of the differences that give the scale.
_ROUND_TRIP_METRES = 1000.0  # A point that comes back from degrees so far off is not on the Earth.
_LONGEST_CHORD_METRES = 100_000.0  # It is a hundred-thousandth shorter than its arc.


class Earth:
    """The coordinates of one CRS as places on its ellipsoid. Points are rows of (x, y)."""

    def __init__(self, wkt: str) -> None:
        pyproj = require("pyproj", "geo", "a map with a CRS")
        crs = pyproj.CRS(wkt)
        self.geod = crs.get_geod()
        self.is_geographic = crs.is_geographic
        geographic = crs if crs.is_geographic else crs.geodetic_crs
        self._radians_a_unit = geographic.axis_info[0].unit_conversion_factor
        self.metres_a_unit = crs.axis_info[
            0
        ].unit_conversion_factor  # In the plane, or at the equator.
        self._transformer = None
        if crs.is_geographic:
            self.metres_a_unit *= self.geod.a
        else:
            self._transformer = pyproj.Transformer.from_crs(crs, geographic, always_xy=True)

    def degrees(self, points: Array) -> tuple[Array, Array]:
        """Return longitudes and latitudes, which are NaN for a point that is not on the Earth."""
        x, y = points.T
        if self._transformer is not None:
            x, y = self._transformer.transform(x.copy(), y.copy(), inplace=True)
        longitudes, latitudes = np.multiply([x, y], math.degrees(self._radians_a_unit))
        is_on_earth = np.abs(latitudes) <= 90 + 1e-6
        latitudes = np.where(is_on_earth, latitudes.clip(-90, 90), np.nan)
        return np.where(is_on_earth, longitudes, np.nan), latitudes

    def points(self, longitudes: Array, latitudes: Array) -> Array:
        angles = np.radians([longitudes, latitudes]) / self._radians_a_unit
        if self._transformer is None:
            return np.asarray(angles.T)
        return np.stack(self._transformer.transform(*angles, direction="INVERSE"), axis=1)

    def holds(self, points: Array) -> Array:
        """Return which points are on the Earth. Some projections give any point a place."""
        back = self.points(*self.degrees(points))
        # Only y tells, since a map may run on past the date line.
        return np.asarray(np.abs(back - points)[:, 1] * self.metres_a_unit < _ROUND_TRIP_METRES)

    def in_space(self, points: Array) -> Array:
        """Return rows of (x, y, z) in metres from the Earth's centre."""
        longitudes, latitudes = np.radians(self.degrees(points))
        sines = np.sin(latitudes)
        normals = self.geod.a / np.sqrt(1 - self.geod.es * sines**2)
        from_axis = normals * np.cos(latitudes)
        heights = normals * (1 - self.geod.es) * sines
        return np.stack(
            [from_axis * np.cos(longitudes), from_axis * np.sin(longitudes), heights], 1
        )

    def distances(self, starts: Array, ends: Array) -> Array:
        """Return the metres by the shortest way over the ground."""
        return np.asarray(self.geod.inv(*self.degrees(starts), *self.degrees(ends))[2])

    def path_lengths(self, starts: Array, ends: Array) -> Array:
        """Return the metres along lines that are straight on the map."""
        spans = ends - starts
        counts = (np.hypot(*spans.T) * self.metres_a_unit / _LONGEST_CHORD_METRES).astype(int) + 1
        owners = np.repeat(np.arange(len(starts)), counts)
        places = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        steps = (spans / counts[:, None])[owners]
        firsts = starts[owners] + places[:, None] * steps
        chords = np.linalg.norm(self.in_space(firsts + steps) - self.in_space(firsts), axis=1)
        return np.bincount(owners, chords, len(starts))

    def tangents(self, points: Array) -> Array:
        """Return the metres in space that a unit of x, and one of y, stand for at each point."""
        step = _PROBE_METRES / self.metres_a_unit
        differences = [
            self.in_space(points + offset) - self.in_space(points - offset)
            for offset in step * np.eye(2)
        ]
        return np.asarray(np.stack(differences, axis=1) / (2 * step))

    def area_scales(self, points: Array) -> Array:
        """Return the square metres that a unit square stands for at each point."""
        tangents = self.tangents(points)
        return np.asarray(np.linalg.norm(np.cross(tangents[:, 0], tangents[:, 1]), axis=1))


earth_of = cache(Earth)


@dataclass(frozen=True)
class Ground:
    """How one map's coordinates are measured."""

    unit: str = "map units"
    metres_a_unit: float | None = None
    wkt: str | None = None  # Of the CRS, if lengths are those on the Earth and not the plane's.
    area_scale: float | None = 1.0  # The area of a unit square, if it is the same all over.

    @property
    def earth(self) -> Earth | None:
        return None if self.wkt is None else earth_of(self.wkt)

    def distances(self, starts: Array, ends: Array) -> Array:
        """Return the lengths of the shortest ways between points."""
        if self.earth is None:
            return np.asarray(np.hypot(*(ends - starts).T))
        return self.earth.distances(starts, ends)

    def path_lengths(self, starts: Array, ends: Array) -> Array:
        """Return the lengths of lines that are straight on the map."""
        if self.earth is None:
            return self.distances(starts, ends)
        return self.earth.path_lengths(starts, ends)


def ground_of(stated: "CRS | str | None", points: Array, in_plane: bool) -> Ground:
    """Return how to measure a map in a stated CRS, which some points are spread over."""
    if not stated:
        return Ground()
    crs = as_crs(stated)
    if crs.is_geographic and in_plane:
        return Ground(crs.units_factor[0])
    if crs.is_geographic:
        return Ground("m", 1.0, crs.to_wkt(), area_scale=None)
    plane = _plane_of(crs)
    if in_plane or plane.metres_a_unit is None or not crs.is_projected:
        return plane
    earth = _earth_with_an_inverse(crs)
    is_held = earth.holds(points)
    tangents = earth.tangents(points[is_held]) / plane.metres_a_unit
    tangents = tangents[np.isfinite(tangents).all(axis=(1, 2))]
    if not len(tangents):
        refuse_crs(f"its coordinates, such as {_shown(points[0])}, are nowhere in its CRS")
    scales = np.linalg.svd(tangents, compute_uv=False)
    if is_held.all() and np.abs(scales - 1).max() <= _PLANE_TOLERANCE:
        return plane
    keeps_areas = np.abs(scales.prod(axis=1) - 1).max() <= _AREA_TOLERANCE
    return Ground("m", 1.0, crs.to_wkt(), plane.metres_a_unit**2 if keeps_areas else None)


def _plane_of(crs: "CRS") -> Ground:
    try:
        name, factor = crs.units_factor
    except ValueError:
        return Ground()
    return Ground() if name == "unknown" else Ground(_UNIT_NAMES.get(name, name), factor)


def _earth_with_an_inverse(crs: "CRS") -> Earth:
    errors = require("pyproj.exceptions", "geo", "a map with a CRS")
    try:
        return earth_of(crs.to_wkt())
    except errors.ProjError as error:
        raise InputError(
            f"its projection cannot be turned into degrees ({error}); reproject it, or measure in "
            f"its plane with {Option('unit', 'map')}"
        ) from error


def _shown(point: Array) -> str:
    return "({:.10g}, {:.10g})".format(*point)


def refuse_crs(cause: str) -> None:
    raise InputError(
        f"{cause}; say which CRS it has with {Option('crs')}, or measure in its own coordinates "
        f"with {Option('unit', 'map')}"
    )


def crs_doubt(crs: Any, bounds: Array, detail: float) -> str:
    """Return why coordinates can hardly be in their CRS, or in a plane if they have none, or "".

    `bounds` are west, south, east and north. `detail` is the size of a cell or a usual polygon.
    """
    west, south, east, north = bounds.tolist()
    is_in_range = max(-south, north) <= 90 + detail and max(-west, east) <= 360 + detail
    if crs and as_crs(crs).is_geographic:
        quarter = math.pi / 2 / as_crs(crs).units_factor[1]
        if max(-south, north) <= quarter + min(detail, quarter) and max(-west, east) <= 8 * quarter:
            return ""
        corner = _shown(np.array([east, max(south, north, key=abs)]))
        return f"its CRS is longitude and latitude, but it reaches {corner}"
    # A plane of someone's own making has a corner at (0, 0). No real map in degrees has.
    is_at_origin = max(min(abs(west), abs(east)), min(abs(south), abs(north))) <= detail
    is_global = abs(east - west - 360) < detail / 10 and south < 0 < north
    if not is_in_range or is_at_origin or not (detail < 1 or is_global):
        return ""
    if crs and not as_crs(crs).is_projected:
        return ""
    stated = "its CRS is projected" if crs else "it has no CRS"
    return f"{stated}, but its coordinates, such as {_shown(bounds[:2])}, look like degrees"
