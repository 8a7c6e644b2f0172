"""Points that have an area, as discs. The World Database on Protected Areas has many."""

import math

import numpy as np
import shapely

from skerry.errors import InputError, warn
from skerry.formatting import counted
from skerry.model.georeference import as_crs, full_turn
from skerry.model.ground import earth_of
from skerry.model.polygons import Polygons
from skerry.model.sums import as_written
from skerry.options import Option
from skerry.runtime.arrays import Array

_USUAL_FIELD = "REP_AREA"
_CORNERS = 128


def with_discs(layer: Polygons, field: str | None) -> Polygons:
    """Return a layer with each point as a disc on the ground, whose area in km2 a field gives."""
    are_points = np.flatnonzero(shapely.get_dimensions(layer.geometries) == 0)
    if not len(are_points):
        if field is not None:
            raise InputError(f"{Option('point_area')} is for points, and the layer has none")
        return layer
    square_metres = 1e6 * _areas(layer, field, are_points)
    if not square_metres.any() and len(are_points) == len(layer.geometries):
        raise InputError("all of its points have an area of 0")
    if none := int(np.count_nonzero(square_metres == 0)):
        warn(f"it has {counted(none, 'point')} with an area of 0, which no patch stands for")
    shapes = layer.geometries.copy()
    for feature, area in zip(are_points.tolist(), square_metres.tolist(), strict=True):
        centres = shapely.get_coordinates(shapes[feature])
        discs = _discs(centres, area / len(centres), layer) if area else np.zeros(0, object)
        shapes[feature] = shapely.union_all(discs)
    return layer._replace(geometries=shapes)


def _areas(layer: Polygons, field: str | None, points: Array) -> Array:
    usual = [name for name in layer.fields if str(name).upper() == _USUAL_FIELD]
    if field is None and not usual:
        raise InputError(
            f"feature {points[0] + 1} is a point, not a polygon; {Option('point_area')} names the "
            "field that has each point's area in km2"
        )
    if not layer.crs or not (full_turn(layer.crs) or as_crs(layer.crs).is_projected):
        raise InputError(f"its points' areas are in km2, so it needs a {Option('crs')}")
    name = usual[0] if field is None else field
    if name not in layer.fields:
        layer.field(name)  # It says which there are.
    numbers = [as_written(value) for value in layer.fields[name][points].tolist()]
    for feature, number in zip(points.tolist(), numbers, strict=True):
        if number is None or not 0 <= number < 1e8:
            raise InputError(
                f"feature {feature + 1} is a point with no area in km2 in {name!r:.40}"
            )
    return np.array(numbers, float)


def _discs(centres: Array, square_metres: float, layer: Polygons) -> Array:
    """Return regular polygons of exactly this area, around some points."""
    earth = earth_of(as_crs(layer.crs).to_wkt())
    radius = math.sqrt(2 * square_metres / _CORNERS / math.sin(2 * math.pi / _CORNERS))
    longitudes, latitudes = (np.repeat(each, _CORNERS) for each in earth.degrees(centres))
    bearings = np.tile(np.linspace(360, 0, _CORNERS, endpoint=False), len(centres))
    x, y, _ = earth.geod.fwd(longitudes, latitudes, bearings, np.full(len(bearings), radius))
    x += 360 * np.rint((longitudes - x) / 360)
    return np.asarray(shapely.polygons(earth.points(x, y).reshape(-1, _CORNERS, 2)))
