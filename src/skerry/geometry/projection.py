"""Bringing shapes into another CRS, and keeping them whole at the date line."""

import math
from typing import TYPE_CHECKING

import numpy as np
import shapely

from skerry.errors import InputError
from skerry.geometry.measures import LONGEST_SIDE_METRES, shapes_crs_doubt, sides_of
from skerry.model.georeference import (
    EARTH_RADIUS,
    as_crs,
    full_turn,
    project_points,
    same_crs,
    transformer,
)
from skerry.model.polygons import Polygons
from skerry.options import Option
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from rasterio.crs import CRS

_MARGIN = 0.1  # Of a map's size, around it, beyond which a layer is cut off.


def reproject(shapes: Array, source: "CRS | str | None", target: "CRS | str | None") -> Array:
    metres_a_unit = as_crs(source).units_factor[1] * (EARTH_RADIUS if full_turn(source) else 1)
    shapes = shapely.segmentize(shapes, LONGEST_SIDE_METRES / metres_a_unit)
    points = project_points(shapely.get_coordinates(shapes), source, target)
    if not np.isfinite(points).all():
        raise InputError("it reaches where the other map's CRS has no coordinates; crop it")
    if (turn := full_turn(target)) and not full_turn(source):
        counts = shapely.get_num_coordinates(shapely.get_parts(shapes))
        firsts = np.repeat(np.cumsum(counts) - counts, counts)
        points[:, 0] += turn * np.rint((points[firsts, 0] - points[:, 0]) / turn)
    return _made_valid(shapely.set_coordinates(shapes, points))


def _made_valid(shapes: Array) -> Array:
    """Mend the shapes whose parts have come to touch or cross."""
    is_invalid = ~shapely.is_valid(shapes)
    shapes[is_invalid] = shapely.make_valid(
        shapes[is_invalid], method="structure", keep_collapsed=False
    )
    return shapes


def _move_parts_east(shapes: Array, distances: Array) -> Array:
    if not distances.any():
        return shapes
    shapes = np.array(shapes, object)
    points = shapely.get_coordinates(shapes)
    points[:, 0] += np.repeat(distances, shapely.get_num_coordinates(shapely.get_parts(shapes)))
    return _made_valid(shapely.set_coordinates(shapes, points))


def _part_bounds(shapes: Array) -> Array:
    return np.asarray(shapely.bounds(shapely.get_parts(np.array(shapes, object))))


def across_the_date_line(shapes: Array, crs: "CRS | str | None") -> Array:
    """Move the western parts once round the globe, if the map is then much narrower."""
    if not (turn := full_turn(crs)):
        return shapes
    wests, _, easts, _ = _part_bounds(shapes).T
    order = np.argsort(wests)
    gaps = wests[order][1:] - np.maximum.accumulate(easts[order])[:-1]
    if not len(gaps) or gaps.max() < turn / 2:
        return shapes
    return _move_parts_east(shapes, np.where(wests <= wests[order][np.argmax(gaps)], turn, 0))


def refuse_sides_round_the_globe(shapes: Array, crs: "CRS | str | None") -> None:
    """Refuse a side whose ends are over half a turn apart, unless one is on the date line."""
    if not (turn := full_turn(crs)):
        return
    starts, ends, owners = sides_of(shapes)
    spans = np.abs(ends[:, 0] - starts[:, 0])
    is_at_the_line = (np.abs([starts[:, 0], ends[:, 0]]) % (turn / 2) == 0).all(axis=0)
    is_at_a_pole = np.abs([starts[:, 1], ends[:, 1]]).min(axis=0) >= turn / 4
    if (is_long := (spans > turn / 2) & ~is_at_the_line & ~is_at_a_pole).any():
        side = np.argmax(is_long)
        raise InputError(
            f"feature {owners[side] + 1} has a side from longitude {starts[side, 0]:g} to "
            f"{ends[side, 0]:g}, which may go either way round the globe; split it at the date "
            "line, or add a corner between them"
        )


def lay_over(
    layer: Polygons, crs: "CRS | str | None", bounds: Array, only_near: bool = False
) -> Array:
    """Return a layer's shapes in the CRS of a map that has these bounds.

    A layer with no CRS, or one that its coordinates contradict, has the map's. With `only_near`,
    what is far from the map is cut off, so a shape may be empty.
    """
    shapes = layer.geometries
    own = layer.crs
    if own and full_turn(own) and shapes_crs_doubt(shapes, own):
        own = None  # GeoJSON claims degrees wherever it names no CRS.
    refuse_sides_round_the_globe(shapes, own)
    if full_turn(own) and not crs:
        raise InputError(
            f"it is in longitude and latitude, but the map has no CRS; give its {Option('crs')}"
        )
    if own and crs and not same_crs(own, crs):
        shapes = reproject(_near(shapes, own, crs, bounds) if only_near else shapes, own, crs)
    if not (turn := full_turn(crs)):
        return shapes
    wests, _, easts, _ = _part_bounds(shapes).T
    turns = np.rint((bounds[0] + bounds[2] - wests - easts) / 2 / turn)
    return _move_parts_east(shapes, turn * np.nan_to_num(turns))


def _near(shapes: Array, own: "CRS | str", crs: "CRS | str", bounds: Array) -> Array:
    """Cut off what is far from a map, where its projection may give nonsense."""
    west, south, east, north = transformer(crs, own).transform_bounds(*bounds)
    turn = full_turn(own)
    if east < west:
        east += turn
    if not (math.isfinite(west + south + east + north) and west < east):
        return shapes
    margin = _MARGIN * max(east - west, north - south)
    shifts = np.unique([-turn, 0, turn])
    boxes = shapely.box(
        west - margin + shifts, south - margin, east + margin + shifts, north + margin
    )
    return np.asarray(shapely.intersection(shapes, shapely.union_all(boxes)))
