"""Candidates for restoration as sites that overlap neither the habitat nor one another."""

from typing import NamedTuple

import numpy as np
import shapely

from skerry.geometry.measures import polygon_parts
from skerry.geometry.patches import CRUMB, dissolve, subtract
from skerry.runtime.arrays import Array


class Sites(NamedTuple):
    """Multipolygons. Candidate `candidates[i]` has the site `sites[i]`."""

    shapes: Array
    candidates: Array
    sites: Array

    def by_candidate(self, count: int) -> Array:
        """Return the land that each candidate adds, which may be none."""
        parts, owners = polygon_parts(self.shapes[self.sites])
        present, numbers = np.unique(self.candidates[owners], return_inverse=True)
        shapes = np.full(count, shapely.MultiPolygon(), object)
        shapes[present] = dissolve(parts, numbers)
        return shapes


def sites_of(candidates: Array, habitat: Array) -> Sites:
    """Cut candidates at each other's outlines, and take the habitat out of them."""
    tree = shapely.STRtree(candidates)
    first, second = tree.query(candidates, "intersects")
    is_overlap = (first != second) & ~shapely.touches(candidates[first], candidates[second])
    tangled = np.unique(first[is_overlap])
    lines = shapely.union_all(shapely.boundary(candidates[tangled]))
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
    # A face may be a hole among them, which belongs to none, or to one that is kept whole.
    held = shapely.STRtree(candidates[tangled]).query(shapely.point_on_surface(faces), "within")[0]
    faces = faces[np.unique(held)]
    pieces = np.append(np.delete(candidates, tangled), faces)
    parts, _ = polygon_parts(subtract(pieces, polygon_parts(habitat)[0]))
    found, owners = tree.query(shapely.point_on_surface(parts), "within")
    is_real = shapely.area(parts[found]) > CRUMB * shapely.area(candidates[owners])
    holders: dict[int, list[int]] = {}
    for part, owner in sorted(zip(found[is_real].tolist(), owners[is_real].tolist(), strict=True)):
        holders.setdefault(part, []).append(owner)
    kinds = sorted(set(map(tuple, holders.values())))
    numbers = {kind: number for number, kind in enumerate(kinds)}
    by_part = np.array([numbers[tuple(each)] for each in holders.values()], int)
    members = np.array([(x, site) for site, kind in enumerate(kinds) for x in kind], int)
    return Sites(dissolve(parts[list(holders)], by_part), *members.reshape(-1, 2).T)
