"""Which polygons are neighbours, and how long their shared sides are."""

import math
from typing import TYPE_CHECKING

import numpy as np
import shapely

from skerry.errors import InputError, warn
from skerry.formatting import counted
from skerry.geometry.contacts import (
    Plane,
    pairs_within,
    plane_of,
    share_a_side,
    stretches_of,
    thick_overlaps,
)
from skerry.geometry.measures import perimeters, shapes_crs_doubt
from skerry.model.georeference import as_crs, full_turn, sphere_radius
from skerry.model.ground import Ground
from skerry.model.polygons import Polygons
from skerry.model.units import distance_in_metres
from skerry.options import Option
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from rasterio.crs import CRS

_NEAR_MISS = 5  # A gap of under so many slivers is suspect.
_SUSPECT_LENGTH = 10  # In such gaps. Around a corner, two outlines are near for less.
_DIGITS_LOST = 100  # A length is rounded to so many rounding errors, so that equal sides tie.


class Neighbours:
    """The features of a layer that meet once slivers, or gaps up to `snap`, are closed."""

    def __init__(self, polygons: Polygons, snap: object) -> None:
        self._plane = plane_of(polygons.geometries, polygons.crs)
        self._metres_a_unit = _metres_a_unit(polygons.geometries, polygons.crs)
        self._is_snapped = snap is not None
        self._gaps = self._plane.slivers
        if snap is not None:
            gap = max(self._gap_of(snap), self._plane.rounding)
            self._gaps = np.full_like(self._gaps, gap)
        self._near = pairs_within(self._plane, self._gaps)

    def _gap_of(self, snap: object) -> float:
        gap, is_in_metres = distance_in_metres(snap, "snap")
        if not is_in_metres:
            return gap
        if self._metres_a_unit is None:
            raise InputError("snap has a unit, but the polygons have no CRS; give a plain number")
        return gap / self._metres_a_unit

    def pairs(self, at_points: bool) -> set[tuple[int, int]]:
        """Return the neighbours. With `at_points`, one point in common is enough."""
        near = self._near
        if not at_points:
            are_neighbours = share_a_side(self._plane, near, self._gaps)
            if self._is_snapped:
                are_neighbours[~are_neighbours] = self._are_alone(near[~are_neighbours])
            near = near[are_neighbours]
        found = _as_features(self._plane, near)
        if not self._is_snapped:
            self._warn_of_near_misses(found)
        return found

    def _are_alone(self, pairs: Array) -> Array:
        """Return which pairs are apart, with no third part where they are nearest.

        Such a pair is an island and its shore. With a third, it is two that meet at a corner.
        """
        parts = self._plane.parts
        lines = shapely.shortest_line(*parts[pairs.T])
        beside, _ = shapely.STRtree(parts).query(lines, "dwithin", self._gaps[0])
        is_apart = shapely.length(lines) > self._plane.rounding
        return np.asarray(is_apart & (np.bincount(beside, minlength=len(pairs)) <= 2))

    def _warn_of_near_misses(self, known: set[tuple[int, int]]) -> None:
        plane = self._plane
        gaps = _NEAR_MISS * self._gaps
        pairs = pairs_within(plane, gaps)
        features = np.sort(plane.features[pairs], axis=1).tolist()
        pairs = pairs[np.array([tuple(each) not in known for each in features], bool)]
        stretches = stretches_of(plane, pairs, gaps)
        is_missed = stretches.lengths(len(pairs)) > _SUSPECT_LENGTH * gaps[pairs].min(axis=1)
        if not is_missed.any():
            return
        gap = 1.1 * stretches.widest_gaps(len(pairs))[is_missed].max()  # It is shown rounded.
        snap = f"{gap * self._metres_a_unit:.2g}m" if self._metres_a_unit else float(f"{gap:.2g}")
        missed = _as_features(plane, pairs[is_missed])
        first, second = min(missed)
        warn(
            f"thin gaps part {counted(len(missed), 'pair')} of polygons, such as "
            f"features {first + 1} and {second + 1}, so they are not neighbours; "
            f"{Option('snap', snap)} closes such near misses, and {Option('snap', 0)} leaves them"
        )

    def shared_lengths(self, ground: Ground) -> dict[tuple[int, int], float]:
        """Return the length of side that pairs of features share."""
        plane = self._plane
        near = self._near
        unsqueeze = np.array([1 / plane.squeeze, 1])
        stretches = stretches_of(plane, near, self._gaps)
        pieces = ground.path_lengths(stretches.starts * unsqueeze, stretches.ends * unsqueeze)
        totals = np.bincount(stretches.pairs, pieces, len(near)).astype(float)
        overlaps = thick_overlaps(plane, near, self._gaps)
        is_overlap = shapely.is_geometry(overlaps)
        overlaps = shapely.transform(overlaps[is_overlap], lambda xy: xy * unsqueeze)
        totals[is_overlap] = np.maximum(totals[is_overlap], perimeters(overlaps, ground) / 2)
        rounding = plane.rounding * (ground.earth.metres_a_unit if ground.earth else 1)
        decimals = -math.ceil(math.log10(_DIGITS_LOST * rounding))
        # Two parts beside the date line meet on both sides of it, but count once.
        totals[(near >= plane.own_count).all(axis=1)] = 0
        features, places = np.unique(np.sort(plane.features[near]), axis=0, return_inverse=True)
        sums = np.bincount(places.ravel(), totals).tolist()
        pairs = map(tuple, features.tolist())
        return {pair: round(total, decimals) for pair, total in zip(pairs, sums, strict=True)}


def _metres_a_unit(shapes: Array, crs: "CRS | str | None") -> float | None:
    """Return about how long a unit of the coordinates is, if that is known."""
    if not crs or (full_turn(crs) and shapes_crs_doubt(shapes, crs)):
        return None
    try:
        name, factor = as_crs(crs).units_factor
    except ValueError:
        return None
    return None if name == "unknown" else factor * (sphere_radius(crs) if full_turn(crs) else 1)


def _as_features(plane: Plane, pairs: Array) -> set[tuple[int, int]]:
    return set(map(tuple, np.sort(plane.features[pairs], axis=1).tolist()))
