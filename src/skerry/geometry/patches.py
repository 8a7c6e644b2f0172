"""The patches that a layer of polygons makes, and how barriers and regions cut them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import shapely

from skerry.errors import InputError
from skerry.geometry.contacts import pairs_within, plane_of, thick_overlaps, touching_features
from skerry.geometry.measures import areas, polygon_parts
from skerry.graph.cuts import patches_after_cut
from skerry.graph.links import links_between, networks_of
from skerry.model.ground import Ground
from skerry.model.polygons import Outlines, Polygons
from skerry.model.values import canonical
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property

if TYPE_CHECKING:
    from rasterio.crs import CRS

_HAIR = 1e-10  # Half the width of a line's cut, as a share of the largest coordinate.
CRUMB = 1e-6
"""A piece with less of its polygon's area is the rounding error of a cut."""


@dataclass(frozen=True)
class PolygonPatches:
    """Single polygons in a map's CRS. Part i is of feature `features[i]` and patch `numbers[i]`."""

    layer: Polygons
    crs: "CRS | str | None"
    ground: Ground
    parts: Array
    features: Array
    numbers: Array  # From 0, with none left out.
    ids: Array | None  # By patch, in rising order.
    feature_areas: Array  # Before any cut.

    @property
    def count(self) -> int:
        return int(self.numbers.max(initial=-1)) + 1

    @cached_property
    def part_areas(self) -> Array:
        return areas(self.parts, self.ground)

    @cached_property
    def outlines(self) -> Outlines:
        return outlines_of(dissolve(self.parts, self.numbers), self.ground)

    def shared_out(self, values: Array) -> Array:
        """Add up a number for each feature by patch. One that is split is shared out by area."""
        shares = self.part_areas / self.feature_areas[self.features]
        return np.bincount(self.numbers, values[self.features] * shares, self.count)

    def feature_pieces(self) -> tuple[Array, Array]:
        """Return the patch and the area of each feature's piece of each patch."""
        keys = self.numbers.astype(np.int64) * len(self.feature_areas) + self.features
        pieces, places = np.unique(keys, return_inverse=True)
        return pieces // len(self.feature_areas), np.bincount(places, self.part_areas)

    def in_order(self, order: Array) -> "PolygonPatches":
        """Return only these patches, numbered as they are listed."""
        places = np.full(self.count, -1)
        places[order] = np.arange(len(order))
        kept = places[self.numbers] >= 0
        return replace(
            self,
            parts=self.parts[kept],
            features=self.features[kept],
            numbers=places[self.numbers[kept]],
            ids=None if self.ids is None else self.ids[order],
        )

    def _in_pieces(self, pieces: Array, parts: Array, keys: Array) -> "PolygonPatches":
        """Return pieces of some parts, with a patch for each key, in the keys' order."""
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        ids = None if self.ids is None else self.ids[self.numbers[parts[firsts]]]
        return replace(self, parts=pieces, features=self.features[parts], numbers=numbers, ids=ids)

    def _without_crumbs(self, shapes: Array, parts: Array) -> tuple[Array, Array]:
        """Return the single polygons in what is left of some parts, and the shape of each."""
        pieces, owners = polygon_parts(shapes)
        is_real = shapely.area(pieces) > CRUMB * shapely.area(self.parts[parts[owners]])
        return pieces[is_real], owners[is_real]

    def cut_by_barriers(self, barriers: Array, at_points: bool) -> "PolygonPatches":
        """Return the patches less some lines and polygons, and split where those cross them."""
        is_line = shapely.get_dimensions(barriers) == 1
        hair = _HAIR * np.abs(shapely.total_bounds(self.parts)).max()
        walls = np.append(barriers[~is_line], shapely.buffer(barriers[is_line], hair, quad_segs=1))
        pieces, parts = self._without_crumbs(
            subtract(self.parts, walls), np.arange(len(self.parts))
        )
        if not len(pieces):
            raise InputError("the barrier covers all of the polygons")
        numbers = self.numbers[parts]
        pairs = touching_features(plane_of(pieces, self.crs), at_points)
        pairs = pairs[numbers[pairs[:, 0]] == numbers[pairs[:, 1]]]
        lines = shapely.shortest_line(*pieces[pairs.T])
        pairs = np.delete(pairs, shapely.STRtree(barriers).query(lines, "intersects")[0], axis=0)
        keys = _components(len(pieces), pairs)
        if self.ids is not None:  # One patch may then be in several places.
            wholes = _joined(self.parts, self.crs, at_points, self.numbers)[parts]
            sides = self._sides_of_barriers(pieces, numbers, walls)
            keys = patches_after_cut(numbers, wholes, keys, sides, shapely.area(pieces))
        return self._in_pieces(pieces, parts, keys)

    def _sides_of_barriers(self, pieces: Array, numbers: Array, walls: Array) -> Array:
        """Number the rooms that walls make of each patch's hull, and return each piece's."""
        rooms, owners = polygon_parts(subtract(shapely.convex_hull(self.outlines.shapes), walls))
        found, places = shapely.STRtree(rooms).query(shapely.point_on_surface(pieces), "intersects")
        is_own = numbers[found] == owners[places]
        sides = np.full(len(pieces), len(rooms))
        sides[found[is_own]] = places[is_own]
        return sides

    def cut_at(self, regions: Array) -> tuple["PolygonPatches", Array]:
        """Return the patches cut at the regions' outlines, and each one's region, or -1.

        A patch's pieces come in the regions' order, and then that outside them all.
        """
        shapely.prepare(regions)
        met, parts = shapely.STRtree(self.parts).query(regions, "intersects")
        is_cut = ~shapely.contains_properly(regions[met], self.parts[parts])
        inside = self.parts[parts]
        inside[is_cut] = shapely.intersection(inside[is_cut], regions[met[is_cut]])
        others = np.setdiff1d(np.arange(len(self.parts)), parts[~is_cut])
        shapes = np.append(inside, subtract(self.parts[others], regions))
        parts = np.append(parts, others)
        met = np.append(met, np.full(len(others), len(regions)))
        pieces, owners = self._without_crumbs(shapes, parts)
        keys = self.numbers[parts[owners]] * (len(regions) + 1) + met[owners]
        homes = np.unique(keys) % (len(regions) + 1)
        return self._in_pieces(pieces, parts[owners], keys), np.where(
            homes < len(regions), homes, -1
        )


def subtract(shapes: Array, others: Array) -> Array:
    """Return each shape less all of the others."""
    left = np.array(shapes, object)
    shapely.prepare(others)
    met, places = shapely.STRtree(left).query(others, "intersects")
    for other, place in zip(met.tolist(), places.tolist(), strict=True):
        left[place] = shapely.difference(left[place], others[other])
    return left


def dissolve(parts: Array, numbers: Array) -> Array:
    """Return one multipolygon for each number from 0, which covers the polygons that have it."""
    if not len(parts):
        return np.zeros(0, object)
    order = np.argsort(numbers, kind="stable")
    shapes: Array = np.array(shapely.multipolygons(parts[order], indices=numbers[order]), object)
    several = np.flatnonzero(shapely.get_num_geometries(shapes) > 1)
    for number in several[~shapely.is_valid(shapes[several])].tolist():
        whole = shapely.union_all(shapely.get_parts(shapes[number]))
        shapes[number] = shapely.multipolygons(shapely.get_parts(whole))
    return shapes


def outlines_of(shapes: Array, ground: Ground) -> Outlines:
    centroids = shapely.get_coordinates(shapely.centroid(shapes))
    return Outlines(shapes, areas(shapes, ground), shapely.bounds(shapes), centroids)


def _components(count: int, pairs: Array) -> Array:
    return networks_of(links_between(pairs[:, 0], pairs[:, 1], np.zeros(len(pairs))), count)


def _joined(parts: Array, crs: "CRS | str | None", at_points: bool, numbers: Array) -> Array:
    """Number the chains of parts that touch and have one number."""
    pairs = touching_features(plane_of(parts, crs), at_points)
    return _components(len(parts), pairs[numbers[pairs[:, 0]] == numbers[pairs[:, 1]]])


def patches_of(
    layer: Polygons, crs: "CRS | str | None", ground: Ground, ids: object, at_points: bool
) -> PolygonPatches:
    """Make patches of a layer whose shapes are in this CRS.

    `ids` is a field, or `True` for a patch a feature. With `None`, polygons that touch are one.
    """
    parts, features = polygon_parts(layer.geometries)
    names = None
    if ids is None:
        numbers = _joined(parts, crs, at_points, np.zeros(len(parts)))
    else:
        values = feature_ids(layer, ids)
        names, numbers = np.unique(values[features], return_inverse=True)
        if pair := first_overlap(layer.geometries, crs, values):
            first, second = values[list(pair)].tolist()
            raise InputError(
                f"features {pair[0] + 1} and {pair[1] + 1} overlap, but have different ids "
                f"({first!r:.40} and {second!r:.40}); clip one, or give both the same id"
            )
    totals = np.bincount(features, areas(parts, ground), len(layer.geometries))
    return PolygonPatches(layer, crs, ground, parts, features, numbers, names, totals)


def feature_ids(layer: Polygons, field: object) -> Array:
    """Return each feature's value in a field, or for `True` its number from 1."""
    values = np.arange(1, len(layer.geometries) + 1) if field is True else layer.field(field)
    if values.dtype.kind in "iuU":
        return values
    meanings = [value if isinstance(value, str) else canonical(value) for value in values.tolist()]
    return np.array([each if isinstance(each, int | float) else str(each) for each in meanings])


def first_overlap(shapes: Array, crs: "CRS | str | None", ids: Array) -> tuple[int, int] | None:
    """Return the first two shapes with different ids that overlap by more than a sliver."""
    plane = plane_of(shapes, crs)
    pairs = pairs_within(plane, np.zeros(len(plane.parts)))
    first, second = ids[plane.features[pairs]].T
    pairs = pairs[first != second]
    pairs = pairs[shapely.is_geometry(thick_overlaps(plane, pairs, plane.slivers))]
    return min(map(tuple, np.sort(plane.features[pairs]).tolist()), default=None)
