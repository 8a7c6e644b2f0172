"""The areas, lengths and sides of Shapely's geometries, on the ground."""

from typing import NamedTuple

import numpy as np
import shapely

from skerry.model.ground import Earth, Ground, crs_doubt, ground_of, refuse_crs
from skerry.model.polygons import Polygons
from skerry.runtime.arrays import Array

SLIVER = 1e-3
"""A gap or an overlap of under this share of the smaller polygon's width is no real one."""

LONGEST_SIDE_METRES = 2000.0
"""A side that is straight on the map is a curve on the Earth. So short a one strays by inches."""

_MOST_SAMPLES = 500
_LARGEST_PIECE_METRES = 5e6  # The area inside a ring is ambiguous once it nears a hemisphere.


class Sides(NamedTuple):
    """Side i runs from the point `starts[i]` to `ends[i]`, and has its shape on the left."""

    starts: Array
    ends: Array
    shapes: Array

    def take(self, which: Array) -> "Sides":
        return Sides(*(column[which] for column in self))


def polygon_parts(shapes: Array) -> tuple[Array, Array]:
    """Return the single polygons in any shapes, and the shape that each is of."""
    # Before 2.2, Shapely takes no read-only array here.
    members, owners = shapely.get_parts(np.array(shapes, object), return_index=True)
    parts, places = shapely.get_parts(members, return_index=True)
    has_area = shapely.area(parts) > 0
    return parts[has_area], owners[places][has_area]


def sides_of(shapes: Array) -> Sides:
    parts, owners = polygon_parts(shapes)
    rings, ring_parts = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
    points, point_rings = shapely.get_coordinates(rings, return_index=True)
    is_side = (point_rings[:-1] == point_rings[1:]) & (points[:-1] != points[1:]).any(axis=1)
    firsts = np.flatnonzero(is_side)
    return Sides(points[firsts], points[firsts + 1], owners[ring_parts[point_rings[firsts]]])


def sliver_widths(parts: Array) -> Array:
    """Return the widest gap that is a sliver beside each polygon.

    A polygon's width is its area over its length, so that of a winding strip is the strip's.
    """
    boxes = shapely.oriented_envelope(parts)
    half = shapely.length(boxes) / 2
    lengths = (half + np.sqrt(np.maximum(half**2 - 4 * shapely.area(boxes), 0))) / 2
    return np.asarray(SLIVER * shapely.area(parts) / lengths)


def following_the_earth(shapes: Array, ground: Ground) -> Array:
    """Return shapes whose sides are short enough to be taken as straight on the ground."""
    if ground.earth is None:
        return shapes
    return np.asarray(shapely.segmentize(shapes, LONGEST_SIDE_METRES / ground.earth.metres_a_unit))


def areas(shapes: Array, ground: Ground) -> Array:
    if ground.area_scale is not None:
        return np.asarray(shapely.area(shapes) * ground.area_scale, float)
    assert ground.earth is not None
    pieces, owners = _small_pieces(shapes, ground.earth)
    rings, ring_pieces = shapely.get_rings(following_the_earth(pieces, ground), return_index=True)
    points = shapely.get_coordinates(rings)
    stops = np.cumsum(shapely.get_num_coordinates(rings))
    corners = np.split(np.array(ground.earth.degrees(points)), stops, axis=1)[:-1]
    geod = ground.earth.geod
    enclosed = np.abs([geod.polygon_area_perimeter(*ring)[0] for ring in corners])
    if not np.isfinite(enclosed).all():
        refuse_crs("a polygon reaches beyond the Earth in its CRS")
    is_shell = np.diff(ring_pieces, prepend=-1) != 0
    signed = np.where(is_shell, enclosed, -enclosed)
    return np.bincount(owners[ring_pieces], signed, len(shapes)).astype(float)


def _small_pieces(shapes: Array, earth: Earth) -> tuple[Array, Array]:
    """Return polygons that are each far smaller than a hemisphere, and the shape of each."""
    pieces, owners = polygon_parts(shapes)
    bounds = shapely.bounds(pieces)
    sizes = (bounds[:, 2:] - bounds[:, :2]).max(axis=1, initial=0)
    is_large = sizes * earth.metres_a_unit > _LARGEST_PIECE_METRES
    if not is_large.any():
        return pieces, owners
    west, south, east, north = bounds[is_large].T
    x = (west + east) / 2
    y = (south + north) / 2
    boxes = shapely.box(
        [west, x, west, x], [south, south, y, y], [x, east] * 2, [y, y, north, north]
    )
    quarters, places = _small_pieces(shapely.intersection(pieces[is_large], boxes).ravel(), earth)
    quarter_owners = np.tile(owners[is_large], 4)[places]
    return np.append(pieces[~is_large], quarters), np.append(owners[~is_large], quarter_owners)


def perimeters(shapes: Array, ground: Ground) -> Array:
    sides = sides_of(shapes)
    return np.bincount(sides.shapes, ground.path_lengths(sides.starts, sides.ends), len(shapes))


def shapes_crs_doubt(shapes: Array, crs: object) -> str:
    """Return why the shapes' coordinates can hardly be in a CRS, or ""."""
    bounds = shapely.bounds(shapes)
    detail = float(np.median((bounds[:, 2:] - bounds[:, :2]).min(axis=1)))
    return crs_doubt(crs, shapely.total_bounds(shapes), detail)


def sample_points(shapes: Array) -> Array:
    """Return some of the shapes' corners, with the outermost among them."""
    points = shapely.get_coordinates(shapes)
    outermost = points[np.append(points.argmin(axis=0), points.argmax(axis=0))]
    return np.concatenate([outermost, points[:: len(points) // _MOST_SAMPLES + 1]])


def ground_under(polygons: Polygons, in_plane: bool) -> Ground:
    """Return how to measure a layer, or refuse if its CRS is in doubt."""
    if not in_plane and (doubt := shapes_crs_doubt(polygons.geometries, polygons.crs)):
        refuse_crs(doubt)
    return ground_of(polygons.crs, sample_points(polygons.geometries), in_plane)
