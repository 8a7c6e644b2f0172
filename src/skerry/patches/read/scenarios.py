"""Matching the patches of a map with those of a changed one."""

from typing import NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.model.georeference import coefficients, same_crs
from skerry.model.metric import Metric
from skerry.options import Option
from skerry.patches.data import PatchData
from skerry.runtime.arrays import Array

_TOLERANCE = 0.01  # Of a cell.
_REMEDY = (
    "bring the second onto the first one's grid in a GIS, "
    f"or draw both at one {Option('resolution')}"
)


class Matches(NamedTuple):
    """Patch `before[i]` has `shares[i]` of the later patch `after[i]`. Patches count from 0."""

    before: Array
    after: Array
    shares: Array
    labels: Array | None = None  # The later map's patch numbers, on the first one's grid.


def matches_of(before: PatchData, after: PatchData) -> Matches:
    """Match patches by their cells, or those of tables by their ids."""
    if (before.on_map is None) != (after.on_map is None):
        raise InputError("a graph from a map cannot be compared with one from tables")
    if before.on_map is None or after.on_map is None:
        ids = [x.patch_table()["id"] for x in (before, after)]
        _, firsts, seconds = np.intersect1d(ids[0], ids[1], return_indices=True)
        return Matches(firsts, seconds, np.ones(len(firsts)))
    ours = before.on_map.linked.labeling
    theirs = after.on_map.linked.labeling
    top, left = _offset(
        ours.metric, theirs.metric, before.on_map.is_drawn and after.on_map.is_drawn
    )
    old = np.asarray(ours.labels())
    new = np.zeros_like(old)
    window = new[max(top, 0) :, max(left, 0) :]
    later = np.asarray(theirs.labels())[max(-top, 0) :, max(-left, 0) :]
    rows, cols = np.minimum(window.shape, later.shape)
    window[:rows, :cols] = later[:rows, :cols]
    is_both = (old > 0) & (new > 0)
    keys = (old[is_both] - 1).astype(np.int64) * theirs.count + new[is_both] - 1
    pairs, cells = np.unique(keys, return_counts=True)
    firsts, seconds = np.divmod(pairs, max(theirs.count, 1))
    return Matches(firsts, seconds, cells / theirs.cell_counts[seconds], new)


def _offset(ours: Metric, theirs: Metric, may_differ_in_extent: bool) -> tuple[int, int]:
    """Return the first map's cell at which the second begins, or say how their grids differ."""
    first, second = ours.georeference, theirs.georeference
    cause = ""
    top = left = 0
    if bool(first.crs) != bool(second.crs) or (first.crs and not same_crs(first.crs, second.crs)):
        cause = f"their CRSs are {first.crs!s:.40} and {second.crs!s:.40}"
    elif (first.transform is None) != (second.transform is None):
        cause = "only one has a georeference"
    elif not np.allclose((ours.height, ours.width), (theirs.height, theirs.width), rtol=1e-9):
        cause = f"their cells are {_cell(ours)} and {_cell(theirs)}"
    elif first.transform is not None:
        a, b = (np.reshape(coefficients(x.transform), (2, 3)) for x in (first, second))
        shift = np.linalg.solve(a[:, :2], b[:, 2] - a[:, 2])
        left, top = np.rint(shift).astype(int).tolist() if may_differ_in_extent else (0, 0)
        if np.abs(shift - (left, top)).max() > _TOLERANCE or not np.allclose(a[:, :2], b[:, :2]):
            cause = f"their origins are {tuple(a[:, 2].tolist())} and {tuple(b[:, 2].tolist())}"
    if not cause and not may_differ_in_extent and ours.shape != theirs.shape:
        cause = "their shapes are {} x {} and {} x {}".format(*ours.shape, *theirs.shape)
    if cause:
        raise InputError(f"the two maps are on different grids: {cause}; {_REMEDY}")
    return top, left


def _cell(metric: Metric) -> str:
    return f"{metric.height:.6g} x {metric.width:.6g} {metric.unit}"
