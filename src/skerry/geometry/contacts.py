"""Where polygons meet: the stretches along which their sides run together, but for a gap."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import shapely

from skerry.geometry.measures import Sides, polygon_parts, shapes_crs_doubt, sides_of, sliver_widths
from skerry.model.georeference import full_turn
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from rasterio.crs import CRS

_ROUNDING = 1e-12  # A gap of this share of the largest coordinate is a rounding error.


class Plane(NamedTuple):
    """Single polygons in which a distance is about the same in every direction.

    The first `own_count` are the layer's own. The others are copies from beyond the date line.
    """

    parts: Array
    own_count: int
    features: Array
    slivers: Array  # The widest gap that is a sliver beside each part.
    rounding: float
    squeeze: float  # What x was multiplied by.


def plane_of(shapes: Array, crs: "CRS | str | None") -> Plane:
    parts, features = polygon_parts(shapes)
    west, south, east, north = shapely.total_bounds(parts).tolist()
    rounding = _ROUNDING * max(map(abs, (west, south, east, north)))
    count = len(parts)
    squeeze = 1.0
    if (turn := full_turn(crs)) and not shapes_crs_doubt(parts, crs):
        beside_the_line = np.flatnonzero(shapely.bounds(parts)[:, 0] + turn < east + turn / 360)
        copies = shapely.transform(parts[beside_the_line], lambda xy: np.add(xy, (turn, 0)))
        # A power of two changes no digit, so points that are on a line stay on it.
        cosine = math.cos((south + north) * math.pi / turn)
        squeeze = 2.0 ** round(math.log2(max(cosine, 0.01)))
        parts = shapely.transform(np.append(parts, copies), lambda xy: xy * (squeeze, 1))
        features = np.append(features, features[beside_the_line])
    slivers = np.maximum(sliver_widths(parts), rounding)
    return Plane(parts, count, features, slivers, rounding, squeeze)


def pairs_within(plane: Plane, gaps: Array) -> Array:
    """Return the pairs of different features' parts, as rows, that are within both their gaps."""
    boxes = shapely.bounds(plane.parts) + np.multiply.outer(gaps, [-1, -1, 1, 1])
    first, second = shapely.STRtree(plane.parts).query(shapely.box(*boxes.T))
    sizes = shapely.get_num_coordinates(plane.parts)
    # Only the first of a pair is prepared, so that is the one with more sides.
    is_ordered = (sizes[first] > sizes[second]) | (
        (sizes[first] == sizes[second]) & (first < second)
    )
    is_wanted = is_ordered & (plane.features[first] != plane.features[second])
    pairs = np.stack([first, second], axis=1)[is_wanted]
    shapely.prepare(plane.parts)
    is_near = shapely.dwithin(*plane.parts[pairs.T], gaps[pairs].min(axis=1))
    return np.asarray(np.sort(pairs[is_near], axis=1))


class Stretches(NamedTuple):
    """Pieces of the first part's sides, for the pair of parts `pairs[i]`, and the gap beside it."""

    pairs: Array
    starts: Array
    ends: Array
    gaps: Array

    def lengths(self, pair_count: int) -> Array:
        return np.bincount(self.pairs, np.hypot(*(self.ends - self.starts).T), pair_count)

    def widest_gaps(self, pair_count: int) -> Array:
        widest = np.zeros(pair_count)
        np.maximum.at(widest, self.pairs, self.gaps)
        return widest


def stretches_of(plane: Plane, pairs: Array, gaps: Array) -> Stretches:
    """Return where the sides of some pairs of parts face each other within both their gaps."""
    involved = np.unique(pairs)
    sides = sides_of(plane.parts[involved])
    sides = sides._replace(shapes=involved[sides.shapes])
    twins = _twins(sides)
    lone = np.setdiff1d(np.arange(len(sides.shapes)), twins, assume_unique=True)
    first, second = np.concatenate([twins, lone[_near_sides(sides.take(lone), gaps)]], axis=1)
    count = len(plane.parts)
    keys = pairs[:, 0] * count + pairs[:, 1]
    side_keys = sides.shapes[first] * count + sides.shapes[second]
    is_asked = np.isin(side_keys, keys)
    order = np.argsort(keys)
    which = order[np.searchsorted(keys[order], side_keys[is_asked])]
    starts, ends, widths = _facing(sides.take(first[is_asked]), sides.take(second[is_asked]))
    is_near = widths <= gaps[pairs].min(axis=1)[which]
    return Stretches(which[is_near], starts[is_near], ends[is_near], widths[is_near])


def _twins(sides: Sides) -> Array:
    """Return the pairs of sides, as columns, of which one is exactly the other reversed.

    In a clean map those are nearly all, and sorting finds them far sooner than a search by place.
    """
    sums = sides.starts + sides.ends
    order = np.lexsort(sums.T)  # It is stable, so the lower part comes first.
    first, second = order[:-1], order[1:]
    is_twin = (sides.starts[first] == sides.ends[second]).all(axis=1)
    is_twin &= (sides.ends[first] == sides.starts[second]).all(axis=1)
    is_twin[1:] &= ~is_twin[:-1].copy()
    return np.stack([first[is_twin], second[is_twin]])


def _near_sides(sides: Sides, gaps: Array) -> Array:
    """Return the pairs of two parts' sides, as columns, whose boxes are within a gap."""
    lows = np.minimum(sides.starts, sides.ends) - gaps[sides.shapes, None]
    highs = np.maximum(sides.starts, sides.ends) + gaps[sides.shapes, None]
    tree = shapely.STRtree(shapely.linestrings(np.stack([sides.starts, sides.ends], axis=1)))
    found = tree.query(shapely.linestrings(np.stack([lows, highs], axis=1)))
    return np.asarray(found[:, sides.shapes[found[0]] < sides.shapes[found[1]]])


def _facing(ours: Sides, theirs: Sides) -> tuple[Array, Array, Array]:
    """Return the piece of each of our sides that theirs faces, and the widest gap beside it.

    That is NaN where theirs faces none of it.
    """
    spans = ours.ends - ours.starts
    lengths = np.hypot(*spans.T)
    along = spans / lengths[:, None]
    across = along[:, ::-1] * (-1, 1)
    # A side that faces ours runs the other way, so its end comes first.
    offsets = np.stack([theirs.ends - ours.starts, theirs.starts - ours.starts])
    places = (offsets * along).sum(axis=2)
    heights = (offsets * across).sum(axis=2)
    limits = places.clip(0, lengths)
    runs = np.where(limits[1] > limits[0], places[1] - places[0], np.nan)
    gaps = np.abs(heights[0] + (heights[1] - heights[0]) * (limits - places[0]) / runs)
    starts, ends = ours.starts + (limits / lengths)[..., None] * spans
    return starts, ends, gaps.max(axis=0)


def thick_overlaps(plane: Plane, pairs: Array, gaps: Array) -> Array:
    """Return what each pair of parts has in common, or `None` if that is within their gaps."""
    first, second = plane.parts[pairs.T]
    overlaps = np.full(len(pairs), None, object)
    meet = np.flatnonzero(shapely.intersects(first, second) & ~shapely.touches(first, second))
    common = shapely.intersection(first[meet], second[meet])
    cores = shapely.buffer(common, -gaps[pairs[meet]].min(axis=1) / 2, join_style="mitre")
    is_thick = ~shapely.is_empty(cores)
    overlaps[meet[is_thick]] = common[is_thick]
    return overlaps


def share_a_side(plane: Plane, pairs: Array, gaps: Array) -> Array:
    """Return which pairs of parts meet along more than a point, or overlap."""
    stretches = stretches_of(plane, pairs, gaps)
    # Where two corners overlap, each of their two sides faces the other's for that overlap.
    least = np.minimum(gaps, plane.slivers)[pairs].min(axis=1)
    least += 2 * stretches.widest_gaps(len(pairs)) + plane.rounding
    is_side: Array = stretches.lengths(len(pairs)) > least
    is_side[~is_side] = shapely.is_geometry(thick_overlaps(plane, pairs[~is_side], gaps))
    return is_side


def touching_features(plane: Plane, at_points: bool) -> Array:
    """Return the pairs of features, as rows, that touch once slivers are closed."""
    pairs = pairs_within(plane, plane.slivers)
    if not at_points:
        pairs = pairs[share_a_side(plane, pairs, plane.slivers)]
    return np.asarray(plane.features[pairs])
