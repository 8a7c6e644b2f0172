"""Drawing polygons on a grid, so that each keeps at least one cell."""

import math
import re
from typing import TYPE_CHECKING

import numpy as np
import rasterio.features
import rasterio.warp
import shapely
import shapely.affinity
from rasterio import Affine

from skerry.errors import InputError, TooLargeError, warn
from skerry.io.vector.neighbours import plane_of, touching_pairs
from skerry.model.georeference import as_crs, coefficients, same_crs, sphere_radius
from skerry.model.grid import Grid, Provenance, check_claim
from skerry.model.polygons import DrawnPolygons, Polygons
from skerry.model.values import NUMBER, canonical
from skerry.runtime.arrays import Array
from skerry.runtime.limits import default_memory

if TYPE_CHECKING:
    from rasterio.crs import CRS

_RESOLUTION = re.compile(rf"\s*({NUMBER.pattern})\s*(m|km|deg)?\s*")
_FINEST_IN_METRES = 0.1
_BYTES_A_CELL = 20  # At the peak of drawing and numbering the patches.
_SLIVER = 1e-6  # An overlap of less than this share of the smaller polygon is rounding.


def draw_polygons(
    polygons: Polygons, ids: object, template: Grid | None, resolution: object, diagonal: bool
) -> tuple[Grid, DrawnPolygons]:
    """Return the map of patch numbers, on the template's grid or at a resolution.

    `ids` is a field, or `True` for a patch a feature. With `None`, polygons that touch are one.
    """
    if not polygons.crs and (template is None or template.crs):
        raise InputError("the polygons have no CRS; set one in a GIS, or add the shapefile's .prj")
    # Before 2.2, Shapely takes no read-only array here.
    parts, features = shapely.get_parts(polygons.geometries.copy(), return_index=True)
    shares = shapely.area(parts) / shapely.area(polygons.geometries)[features]
    names, numbers = _numbers(polygons, ids, parts, features, diagonal)
    if template is None:
        parts = _across_the_date_line(parts, polygons.crs)
        template = _template(np.append(parts, _room_for(polygons)), polygons.crs, resolution)
    elif polygons.crs and not template.crs:
        raise InputError("the cost raster has no CRS, so the polygons cannot be placed on it")
    elif polygons.crs and not same_crs(polygons.crs, template.crs):
        parts = reproject(parts, polygons.crs, template.crs)
    if template.crs and as_crs(template.crs).is_geographic:
        parts = _turn_onto(parts, template)
    check_claim(template.shape, cell_bytes=_BYTES_A_CELL)
    inverse = ~Affine(*coefficients(template.transform))
    in_cells = shapely.transform(
        parts, lambda xy: xy @ np.reshape(inverse[:6], (2, 3))[:, :2].T + inverse[2:6:3]
    )
    values = draw_numbers(_clip(in_cells, features, template.shape), numbers, template.shape)
    if names is None:
        values, numbers = _in_reading_order(values, numbers)
    grid = Grid(values, template.transform, template.crs, provenance=Provenance(polygons.name))
    contacts = features[_false_contacts(values, in_cells, numbers)]
    return grid, DrawnPolygons(polygons, names, features, numbers, shares, contacts)


def _room_for(polygons: Polygons) -> Array:
    others = polygons.companions
    if others is None:
        return np.zeros(0, object)
    shapes: Array = others.geometries
    if others.crs and not same_crs(others.crs, polygons.crs):
        shapes = reproject(shapes, others.crs, polygons.crs)
    return shapes


def _touching_parts(parts: Array, crs: "CRS | str | None", at_points: bool) -> Array:
    """Return the first and the second of each pair of parts that touch."""
    pairs = sorted(touching_pairs(plane_of(parts, crs), at_points))
    return np.array(pairs, np.int64).reshape(-1, 2).T


def _false_contacts(values: Array, parts: Array, numbers: Array) -> Array:
    """Return a part of each of two patches whose cells touch, though their polygons do not."""
    drawn: set[tuple[int, int]] = set()
    for ours, theirs in (
        (values[:, :-1], values[:, 1:]),
        (values[:-1], values[1:]),
        (values[:-1, :-1], values[1:, 1:]),
        (values[:-1, 1:], values[1:, :-1]),
    ):
        meet = (ours != theirs) & (ours > 0) & (theirs > 0)
        drawn.update(map(tuple, np.sort([ours[meet], theirs[meet]], axis=0).T.tolist()))
    if drawn:
        real = np.sort(numbers[_touching_parts(parts, None, at_points=True)], axis=0)
        drawn -= set(map(tuple, real.T.tolist()))
    part_of = np.zeros(numbers.max() + 1, np.int64)
    part_of[numbers] = np.arange(len(numbers))
    return np.asarray(part_of[np.array(sorted(drawn), np.int64).reshape(-1, 2)])


def _move_east(parts: Array, distances: Array) -> Array:
    moved = [shapely.affinity.translate(*pair) for pair in zip(parts, distances, strict=True)]
    return np.array(moved, object)


def _across_the_date_line(parts: Array, crs: "CRS") -> Array:
    """Move the western parts once round the globe, if the map is then much narrower."""
    crs = as_crs(crs)
    if not crs.is_geographic:
        return parts
    turn = round(2 * math.pi / crs.units_factor[1], 9)
    wests, _, easts, _ = shapely.bounds(parts).T
    order = np.argsort(wests)
    gaps = wests[order][1:] - np.maximum.accumulate(easts[order])[:-1]
    if not len(gaps) or gaps.max() < turn / 2:
        return parts
    return _move_east(parts, np.where(wests <= wests[order][np.argmax(gaps)], turn, 0))


def _turn_onto(parts: Array, template: Grid) -> Array:
    """Move each part by whole turns of the globe, to be as near to a grid's middle as it can."""
    turn = round(2 * math.pi / as_crs(template.crs).units_factor[1], 9)
    step, _, edge, *_ = coefficients(template.transform)
    wests, _, easts, _ = shapely.bounds(parts).T
    turns = np.rint((edge + step * template.shape[1] / 2 - (wests + easts) / 2) / turn)
    return _move_east(parts, turns * turn) if turns.any() else parts


def _numbers(
    polygons: Polygons, ids: object, parts: Array, features: Array, diagonal: bool
) -> tuple[Array | None, Array]:
    """Return the ids, if any, and each part's patch number from 1."""
    if ids is None:
        return None, _components(len(parts), *_touching_parts(parts, polygons.crs, diagonal))
    first, second = _touching_parts(parts, polygons.crs, at_points=True)
    values = np.arange(1, len(polygons.geometries) + 1) if ids is True else polygons.field(ids)
    if values.dtype.kind not in "iuU":
        meanings = [
            value if isinstance(value, str) else canonical(value) for value in values.tolist()
        ]
        values = np.array(
            [each if isinstance(each, int | float) else str(each) for each in meanings]
        )
    names, by_feature = np.unique(values, return_inverse=True)
    numbers = by_feature[features] + 1
    differ = numbers[first] != numbers[second]
    first = first[differ]
    second = second[differ]
    areas = shapely.area(parts)
    overlaps = shapely.area(shapely.intersection(parts[first], parts[second]))
    is_overlap = overlaps > _SLIVER * np.minimum(areas[first], areas[second])
    if is_overlap.any():
        pair = np.argmax(is_overlap)
        a, b = features[first[pair]], features[second[pair]]
        raise InputError(
            f"features {a + 1} and {b + 1} overlap, but have different ids "
            f"({values[a].item()!r:.40} and {values[b].item()!r:.40}); "
            "clip one, or give both the same id"
        )
    return names, numbers


def _components(count: int, first: Array, second: Array) -> Array:
    """Give every part the lowest index in its chain of touching parts, plus 1."""
    lowest = np.arange(count)
    while (lowest[first] != lowest[second]).any():
        roots = lowest[first], lowest[second]
        np.minimum.at(lowest, np.maximum(*roots), np.minimum(*roots))
        while (lowest[lowest] != lowest).any():
            lowest = lowest[lowest]
    return lowest + 1


def _template(parts: Array, crs: "CRS | str | None", resolution: object) -> Grid:
    """Return an empty grid around the polygons, with its edges at multiples of the resolution."""
    west, south, east, north = shapely.total_bounds(parts).tolist()
    height, width = _cell_size(resolution, as_crs(crs), (south + north) / 2)
    left = math.floor(west / width + 1e-9)
    top = math.ceil(north / height - 1e-9)
    shape = top - math.floor(south / height + 1e-9), math.ceil(east / width - 1e-9) - left
    if math.prod(shape) * _BYTES_A_CELL > default_memory():
        raise TooLargeError(
            f"at a resolution of {resolution!r} the polygons need "
            f"{shape[0]:,} x {shape[1]:,} cells, "
            "which do not fit in memory; give a coarser one"
        )
    empty = np.broadcast_to(False, np.maximum(shape, 1).tolist())
    return Grid(empty, Affine(width, 0, left * width, 0, -height, top * height), as_crs(crs))


def _cell_size(resolution: object, crs: "CRS", latitude: float) -> tuple[float, float]:
    """Return a cell's height and width in the CRS's own unit."""
    match = _RESOLUTION.fullmatch(str(resolution).lower())
    if not match or not 0 < (size := float(match[1])) < math.inf:
        raise InputError(
            f"resolution is a positive number, or text such as '30m'; not {resolution!r:.40}"
        )
    unit = match[2]
    factor = crs.units_factor[1]
    metres = size * (1000 if unit == "km" else 1)
    if not crs.is_geographic:
        if unit == "deg":
            raise InputError("resolution is in degrees, but the polygons' CRS is projected")
        return (metres / factor,) * 2 if unit else (size, size)
    if unit is None and size < _FINEST_IN_METRES:
        warn(
            f"the resolution {size:g} was taken as degrees; '{size:g}m' or '{size:g}deg' says which"
        )
    if unit == "deg" or (unit is None and size < _FINEST_IN_METRES):
        return size, size
    height = metres / sphere_radius(crs) / factor
    return height, height / math.cos(latitude * factor)


def reproject(parts: Array, source: "CRS | str | None", target: "CRS | str | None") -> Array:
    def project(points: Array) -> Array:
        return np.transpose(rasterio.warp.transform(as_crs(source), as_crs(target), *points.T))

    try:
        return np.asarray(shapely.transform(parts, project))
    except Exception as error:  # PROJ's errors have no public class.
        raise InputError(
            f"the polygons cannot be brought into the raster's CRS: {error}"
        ) from error


def _clip(parts: Array, features: Array, shape: tuple[int, int]) -> Array:
    clipped: Array = shapely.clip_by_rect(parts, 0, 0, shape[1], shape[0])
    kept = np.bincount(features, shapely.area(clipped))
    whole = np.bincount(features, shapely.area(parts))
    if not (kept > 0).all():
        feature = np.argmin(kept > 0)
        raise InputError(
            f"feature {feature + 1} lies outside the cost raster; remove it, or extend the raster"
        )
    is_cut = kept < whole * (1 - _SLIVER)
    if is_cut.any():
        feature = np.argmax(is_cut)
        warn(f"feature {feature + 1} reaches outside the cost raster, and was cut off there")
    return clipped


def draw_numbers(parts: Array, numbers: Array, shape: tuple[int, int]) -> Array:
    """Return the map of the polygons' patch numbers.

    A cell belongs to the polygon that holds its centre. A patch with none takes a near one.
    """
    shown = np.flatnonzero(~shapely.is_empty(parts))
    values: Array = rasterio.features.rasterize(
        zip(parts[shown], numbers[shown].tolist(), strict=True), shape, dtype="int32"
    )
    cell_counts = np.bincount(values.ravel(), minlength=numbers.max() + 1)
    points = shapely.get_coordinates(shapely.point_on_surface(parts[shown]))[:, ::-1]
    west, south, east, north = shapely.bounds(parts[shown]).astype(int).T
    for index, number in enumerate(numbers[shown].tolist()):
        cell = tuple(np.minimum(points[index].astype(int), np.subtract(shape, 1)))
        if not cell_counts[number]:
            cell = _nearest_spare_cell(values, cell_counts, points[index])
        elif (
            values[cell]
            or number in values[south[index] : north[index] + 1, west[index] : east[index] + 1]
        ):
            continue  # Otherwise it is a small part of a larger patch, and its cell is free.
        cell_counts[values[cell]] -= 1
        values[cell] = number
        cell_counts[number] += 1
    return values


def _nearest_spare_cell(values: Array, cell_counts: Array, point: Array) -> tuple[int, int]:
    """Return the cell nearest to a point that is not some patch's only one."""
    reach = 1
    while reach < 2 * max(values.shape):
        top, left = np.maximum(point.astype(int) - reach, 0).tolist()
        window = values[top : top + 2 * reach + 1, left : left + 2 * reach + 1]
        if len(
            spare := np.argwhere((window == 0) | (cell_counts[window] > 1)) + np.array([top, left])
        ):
            row, col = spare[np.argmin(np.hypot(*(spare + 0.5 - point).T))].tolist()
            return row, col
        reach *= 2
    raise InputError("there are more polygons than cells; give a finer resolution")


def _in_reading_order(values: Array, numbers: Array) -> tuple[Array, Array]:
    present, firsts = np.unique(values[values > 0], return_index=True)
    renumbered = np.zeros(numbers.max() + 1, np.int32)
    renumbered[present[np.argsort(firsts)]] = np.arange(1, len(present) + 1)
    return renumbered[values], renumbered[numbers]


def owners_of_cells(polygons: Polygons, grid: Grid) -> Array:
    """Return the index of the polygon that holds each cell's centre, or -1."""
    if grid.transform is None:
        raise InputError("a raster needs a georeference to be laid over polygons")
    shapes = polygons.geometries
    if polygons.crs and grid.crs and not same_crs(polygons.crs, grid.crs):
        shapes = reproject(shapes, polygons.crs, grid.crs)
    owners: Array = rasterio.features.rasterize(
        zip(shapes, range(len(shapes)), strict=True),
        grid.shape,
        fill=-1,
        transform=rasterio.Affine(*coefficients(grid.transform)),
        dtype="int32",
    )
    if owners.max() < 0:
        raise InputError("the raster and the polygons do not overlap")
    return owners
