"""Matching the patches of a map with those of a changed one."""

from typing import NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.labeling.labeling import Labeling
from skerry.model.georeference import coefficients, same_crs
from skerry.model.grid import Grid
from skerry.model.metric import Metric
from skerry.model.polygons import Polygons
from skerry.patches.data import PatchData
from skerry.patches.read.outlines import shapes_of
from skerry.runtime.arrays import Array

_TOLERANCE = 0.01  # Of a cell.
_REMEDY = "bring the second onto the first one's grid in a GIS"


class Matches(NamedTuple):
    """Patch `before[i]` has `shares[i]` of the later patch `after[i]`. Patches count from 0.

    A later patch is shared out whole among those that it overlaps, so that one which grew did.
    """

    before: Array
    after: Array
    shares: Array
    labels: Array | None = None  # The later map's patch numbers, on the first one's grid.


def matches_of(before: PatchData, after: PatchData) -> Matches:
    """Match patches by their overlap, or those of tables by their ids."""
    if (before.on_map is None) != (after.on_map is None):
        raise InputError("a graph from a map cannot be compared with one from tables")
    if before.on_map is None or after.on_map is None:
        ids = [x.patch_table()["id"] for x in (before, after)]
        _, firsts, seconds = np.intersect1d(ids[0], ids[1], return_indices=True)
        return Matches(firsts, seconds, np.ones(len(firsts)))
    ours = before.on_map.linked.labeling
    theirs = after.on_map.linked.labeling
    difference = _grid_difference(ours.metric, theirs.metric)
    if ours.outlines is not None or theirs.outlines is not None:
        firsts, seconds, overlaps, labels = _by_outlines(ours, theirs, bool(difference))
    elif difference:
        raise InputError(f"the two maps are on different grids: {difference}; {_REMEDY}")
    else:
        firsts, seconds, overlaps, labels = _by_cells(ours, theirs)
    return Matches(firsts, seconds, overlaps / np.bincount(seconds, overlaps)[seconds], labels)


def _by_cells(ours: Labeling, theirs: Labeling) -> tuple[Array, Array, Array, Array]:
    """Return the pairs that overlap, by how much, and the later labels."""
    old = np.asarray(ours.labels())
    new = np.asarray(theirs.labels())
    is_both = (old > 0) & (new > 0)
    keys = (old[is_both] - 1).astype(np.int64) * theirs.count + new[is_both] - 1
    pairs, cells = np.unique(keys, return_counts=True)
    return *np.divmod(pairs, max(theirs.count, 1)), cells, new


def _by_outlines(
    ours: Labeling, theirs: Labeling, is_on_another_grid: bool
) -> tuple[Array, Array, Array, Array]:
    import shapely

    from skerry.geometry.measures import SLIVER, polygon_parts
    from skerry.geometry.overlay import on_grid
    from skerry.geometry.rasterize import centre_owners, in_cells

    grid = Grid(np.broadcast_to(False, ours.metric.shape), *ours.metric.georeference)
    old = shapes_of(ours)
    new = shapes_of(theirs)
    if len(new):
        new = on_grid(Polygons(new, {}, theirs.metric.georeference.crs), grid)
    seconds, firsts = shapely.STRtree(old).query(new, "intersects")
    overlaps = shapely.area(old[firsts])
    is_changed = ~shapely.equals_exact(old[firsts], new[seconds])
    common = shapely.intersection(old[firsts[is_changed]], new[seconds[is_changed]])
    overlaps[is_changed] = shapely.area(common)
    is_real = overlaps > SLIVER * np.minimum(shapely.area(old[firsts]), shapely.area(new[seconds]))
    labels = np.asarray(theirs.labels())
    if is_on_another_grid:
        parts, numbers = polygon_parts(in_cells(new, grid))
        labels = centre_owners(parts, numbers + 1, grid.shape)
    return firsts[is_real], seconds[is_real], overlaps[is_real], labels


def _grid_difference(ours: Metric, theirs: Metric) -> str:
    """Say how two maps' grids differ, or return ""."""
    first, second = ours.georeference, theirs.georeference
    cause = ""
    if bool(first.crs) != bool(second.crs) or (first.crs and not same_crs(first.crs, second.crs)):
        cause = f"their CRSs are {first.crs!s:.40} and {second.crs!s:.40}"
    elif (first.transform is None) != (second.transform is None):
        cause = "only one has a georeference"
    elif not np.allclose((ours.height, ours.width), (theirs.height, theirs.width), rtol=1e-9):
        cause = f"their cells are {_cell(ours)} and {_cell(theirs)}"
    elif first.transform is not None:
        a, b = (np.reshape(coefficients(x.transform), (2, 3)) for x in (first, second))
        shift = np.linalg.solve(a[:, :2], b[:, 2] - a[:, 2])
        if np.abs(shift).max() > _TOLERANCE or not np.allclose(a[:, :2], b[:, :2]):
            cause = f"their origins are {tuple(a[:, 2].tolist())} and {tuple(b[:, 2].tolist())}"
    if not cause and ours.shape != theirs.shape:
        cause = "their shapes are {} x {} and {} x {}".format(*ours.shape, *theirs.shape)
    return cause


def _cell(metric: Metric) -> str:
    return f"{metric.height:.6g} x {metric.width:.6g} {metric.unit}"
