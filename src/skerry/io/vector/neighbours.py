"""Which polygons are neighbours, though their shared sides may not quite meet."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import shapely

from skerry.errors import InputError, warn
from skerry.formatting import counted
from skerry.model.georeference import as_crs, sphere_radius
from skerry.model.units import distance_in_metres
from skerry.options import Option
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from rasterio.crs import CRS

_ROUNDING = 1e-12  # A gap of this share of the largest coordinate is a rounding error.
_SHORTEST_SIDE = 1000  # In rounding errors.
_CORNER = 5  # Around a corner, an outline is near the other polygon for at most so many gaps.
_NEAR_MISS = 0.005  # A gap of under this share of the smaller polygon's width is suspect.


class Plane(NamedTuple):
    """Shapes in which a distance is the same in every direction, and the feature of each.

    A feature on the date line is there twice, once on each side.
    """

    shapes: Array
    features: Array
    rounding: float
    metres_a_unit: float | None
    squeeze: float | None = None  # What longitudes were multiplied by, on the sphere.


def plane_of(geometries: Array, crs: Any) -> Plane:
    west, south, east, north = shapely.total_bounds(geometries).tolist()
    rounding = _ROUNDING * max(map(abs, (west, south, east, north)))
    features = np.arange(len(geometries))
    if not crs:
        return Plane(geometries, features, rounding, None)
    crs = as_crs(crs)
    if not crs.is_geographic:
        return Plane(geometries, features, rounding, _metres_a_unit(crs))
    radians = crs.units_factor[1]
    turn = round(2 * math.pi / radians, 9)
    if max(-south, north) > turn / 2 or east - west > 2 * turn:
        # These are no degrees. GeoJSON claims to have them wherever it names no CRS.
        return Plane(geometries, features, rounding, None)
    beside_the_line = np.flatnonzero(shapely.bounds(geometries)[:, 0] + turn < east + turn / 360)
    copies = shapely.transform(geometries[beside_the_line], lambda xy: np.add(xy, (turn, 0)))
    # A power of two changes no digit, so points that are on a line stay on it.
    squeeze = 2.0 ** round(math.log2(max(math.cos((south + north) / 2 * radians), 0.01)))
    shapes = shapely.transform(np.append(geometries, copies), lambda xy: xy * (squeeze, 1))
    features = np.append(features, beside_the_line)
    return Plane(shapes, features, rounding, sphere_radius(crs) * radians, squeeze)


def _metres_a_unit(crs: "CRS") -> float | None:
    try:
        name, factor = crs.units_factor
    except ValueError:
        return None
    return None if name == "unknown" else float(factor)


def _pairs_within(plane: Plane, gaps: Array | float) -> Array:
    """Return the pairs of shapes, as rows, whose boxes are within a gap of each other."""
    boxes = shapely.bounds(plane.shapes) + np.multiply.outer(gaps, [-1, -1, 1, 1])
    pairs = shapely.STRtree(plane.shapes).query(shapely.box(*boxes.T)).T
    return np.asarray(pairs[pairs[:, 0] < pairs[:, 1]])


def _as_features(plane: Plane, pairs: Array) -> set[tuple[int, int]]:
    features = np.sort(plane.features[pairs], axis=1).tolist()
    return {(first, second) for first, second in features if first != second}


def _contacts(plane: Plane, pairs: Array, gaps: Array | float) -> Array:
    """Return the part of each first shape's outline that is within a gap of the second shape."""
    gaps = np.broadcast_to(gaps, len(pairs))
    first, second = plane.shapes[pairs.T]
    boxes = shapely.bounds(first) + np.multiply.outer(2 * gaps, [-1, -1, 1, 1])
    nearby = shapely.intersection(second, shapely.box(*boxes.T))
    widened = shapely.buffer(nearby, gaps, quad_segs=4)
    return np.asarray(shapely.intersection(shapely.boundary(first), widened))


def _are_within(plane: Plane, pairs: Array, gaps: Array | float) -> Array:
    """Return which pairs are within a gap. Unprepared, every side would meet every other."""
    shapely.prepare(plane.shapes)
    return np.asarray(shapely.dwithin(*plane.shapes[pairs.T], gaps))


def _run_side_by_side(
    plane: Plane, pairs: Array, gaps: Array | float, least: Array | float
) -> Array:
    """Return which pairs stay within their gap of each other for over the `least` length."""
    gaps = np.broadcast_to(gaps, len(pairs))
    least = np.broadcast_to(least, len(pairs))
    first, second = shapely.bounds(plane.shapes)[pairs.T]
    overlap = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    found: Array = overlap.max(axis=1) > gaps  # Boxes that meet at a corner are told quickly.
    found[found] = _are_within(plane, pairs[found], gaps[found])
    found[found] = shapely.length(_contacts(plane, pairs[found], gaps[found])) > least[found]
    return found


def touching_pairs(plane: Plane, at_points: bool) -> set[tuple[int, int]]:
    """Return the features that share a side or overlap, but for rounding errors.

    With `at_points`, one point is enough.
    """
    pairs = _pairs_within(plane, plane.rounding)
    first, second = plane.shapes[pairs.T]
    touch = shapely.intersects(first, second)
    if at_points:
        touch[~touch] = _are_within(plane, pairs[~touch], plane.rounding)
        return _as_features(plane, pairs[touch])
    least = _SHORTEST_SIDE * plane.rounding
    touch[touch] = shapely.length(shapely.intersection(first[touch], second[touch])) > least
    touch[~touch] = _run_side_by_side(plane, pairs[~touch], plane.rounding, least)
    return _as_features(plane, pairs[touch])


def _other_pairs(plane: Plane, gaps: Array | float, known: set[tuple[int, int]]) -> Array:
    """Return the pairs of shapes that may be within a gap, but for those of known features."""
    pairs = _pairs_within(plane, gaps)
    features = np.sort(plane.features[pairs], axis=1).tolist()
    is_new = [first != second and (first, second) not in known for first, second in features]
    return np.asarray(pairs[np.array(is_new, bool)])


def _snapped_pairs(
    plane: Plane, gap: float, at_points: bool, known: set[tuple[int, int]]
) -> set[tuple[int, int]]:
    """Return the other features within a gap. A short contact beside a third one is a corner."""
    pairs = _other_pairs(plane, gap, known)
    pairs = pairs[_are_within(plane, pairs, gap)]
    is_apart = ~_are_within(plane, pairs, plane.rounding)
    if at_points:
        return _as_features(plane, pairs)
    contacts = _contacts(plane, pairs, gap * 1.03)  # A buffer's arcs are drawn a little inside.
    beside, _ = shapely.STRtree(plane.shapes).query(shapely.buffer(contacts, gap), "intersects")
    is_alone = np.bincount(beside, minlength=len(pairs)) <= 2
    is_side = shapely.length(contacts) > _CORNER * gap
    return _as_features(plane, pairs[is_side | (is_alone & is_apart)])


def _warn_of_near_misses(plane: Plane, known: set[tuple[int, int]]) -> None:
    suspect_gaps = _NEAR_MISS * np.sqrt(shapely.area(plane.shapes))
    pairs = _other_pairs(plane, suspect_gaps, known)
    gaps = suspect_gaps[pairs].min(axis=1)
    is_missed = _run_side_by_side(plane, pairs, gaps, 2 * _CORNER * gaps)
    if not is_missed.any():
        return
    pairs = pairs[is_missed]
    gap = 10.0 ** math.ceil(math.log10(gaps[is_missed].max()))
    while gap > plane.rounding and _run_side_by_side(plane, pairs, gap / 10, gap).all():
        gap /= 10
    gap = min(gap, float(gaps[is_missed].max()))
    snap = f"{gap:.2g}" if plane.metres_a_unit is None else f"'{gap * plane.metres_a_unit:.2g}m'"
    first, second = min(_as_features(plane, pairs))
    warn(
        f"thin gaps part {counted(len(_as_features(plane, pairs)), 'pair')} of polygons, such as "
        f"features {first + 1} and {second + 1}, so they are not neighbours; "
        f"{Option('snap', snap)} closes such near misses, and {Option('snap', 0)} leaves them"
    )


def _gap_of(plane: Plane, snap: object) -> float:
    gap, is_in_metres = distance_in_metres(0 if snap is None else snap, "snap")
    if not is_in_metres:
        return gap
    if plane.metres_a_unit is None:
        raise InputError("snap has a unit, but the polygons have no CRS; give a plain number")
    return gap / plane.metres_a_unit


def shared_lengths(
    geometries: Array, crs: "CRS | str | None", snap: object
) -> dict[tuple[int, int], float]:
    """Return the length of side that pairs of features share: on the sphere, in metres."""
    plane = plane_of(geometries, crs)
    gap = max(_gap_of(plane, snap), plane.rounding)
    pairs = _pairs_within(plane, gap)
    lines, contacts = shapely.get_parts(_contacts(plane, pairs, gap), return_index=True)
    points, owners = shapely.get_coordinates(lines, return_index=True)
    steps = np.diff(points, axis=0)
    rounding = plane.rounding
    if plane.squeeze and plane.metres_a_unit:
        latitudes = (points[:-1, 1] + steps[:, 1] / 2) * as_crs(crs).units_factor[1]
        steps[:, 0] *= np.cos(latitudes) / plane.squeeze
        steps *= plane.metres_a_unit
        rounding *= plane.metres_a_unit
    is_step = owners[:-1] == owners[1:]
    totals = np.bincount(contacts[owners[1:]][is_step], np.hypot(*steps[is_step].T), len(pairs))
    decimals = -math.ceil(math.log10(_SHORTEST_SIDE * rounding / 10))  # Equal sides then tie.
    lengths: dict[tuple[int, int], float] = {}
    for (first, second), total in zip(
        np.sort(plane.features[pairs]).tolist(), totals.tolist(), strict=True
    ):
        lengths[first, second] = max(lengths.get((first, second), 0), round(total, decimals))
    return lengths


def neighbour_pairs(
    geometries: Array, crs: "CRS | str | None", at_points: bool, snap: object
) -> set[tuple[int, int]]:
    """Return the features that touch, or are within `snap`. With none, warn of near misses."""
    plane = plane_of(geometries, crs)
    pairs = touching_pairs(plane, at_points)
    if snap is None:
        _warn_of_near_misses(plane, pairs)
        return pairs
    if (gap := _gap_of(plane, snap)) > plane.rounding:
        pairs |= _snapped_pairs(plane, gap, at_points, pairs)
    return pairs


def perimeters(geometries: Array, crs: "CRS | str | None") -> Array:
    """Return each feature's perimeter, in the unit of `shared_lengths`."""
    if not (crs and as_crs(crs).is_geographic):
        return np.asarray(shapely.length(geometries))
    lines, features = shapely.get_parts(shapely.boundary(geometries), return_index=True)
    points, owners = shapely.get_coordinates(lines, return_index=True)
    points *= as_crs(crs).units_factor[1]
    steps = np.diff(points, axis=0)
    steps[:, 0] *= np.cos(points[:-1, 1] + steps[:, 1] / 2)
    is_step = owners[:-1] == owners[1:]
    lengths = sphere_radius(crs) * np.hypot(*steps[is_step].T)
    return np.bincount(features[owners[1:][is_step]], lengths, len(geometries))
