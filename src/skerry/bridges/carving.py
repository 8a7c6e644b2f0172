"""The map with its bridges filled in, a strip at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from skerry.graph.paths import Paths
from skerry.labeling.labeling import BARRIER, LAND, Labeling, barrier_cells
from skerry.labeling.runs import Strip, unpack
from skerry.runtime.arrays import Array

Cells = tuple[Array, Array]


def carving(
    labeling: Labeling, paths: Paths, width: int
) -> tuple[Callable[[Strip, Cells], Array], list[Cells]]:
    """Return the task that carves a strip, and each strip's cells for it.

    A bridge widens up and down from its path, then sideways, and stops at barriers. So every
    carved cell is joined to the path.
    """
    cols = labeling.metric.shape[1]
    cells = paths.cells
    if not labeling.connectivity.diagonal:
        cells = np.concatenate([cells, _corner_cells(labeling, paths)])
    rows, columns = np.divmod(cells, cols)
    if width > 1:
        in_water = labeling.look_up(rows, columns) != LAND
        rows, columns = _widen_up_and_down(labeling, rows[in_water], columns[in_water], width)
    shares = [(rows[share], columns[share]) for share in labeling.by_strip(rows)]
    return partial(_carve_strip, width, labeling.connectivity.wrap), shares


def _corner_cells(labeling: Labeling, paths: Paths) -> Array:
    """Return one more cell for each diagonal step: land if there is some, and never a barrier.

    With `adjacency=4`, cells that touch at a corner are not joined without it.
    """
    width = labeling.metric.shape[1]
    before, after, _ = paths.steps()
    diagonal = (before // width != after // width) & (before % width != after % width)
    ends = np.stack([before[diagonal], after[diagonal]])
    sides: Array = ends // width * width + ends[::-1] % width
    if not sides.size:
        return sides.ravel()
    kinds = labeling.look_up(*np.divmod(sides.ravel(), width)).reshape(sides.shape)
    corners: Array = np.where((kinds[0] == BARRIER) | (kinds[1] == LAND), sides[1], sides[0])
    return corners


def _arms(width: int, limit: int) -> list[Array]:
    """Return the offsets on each side of a path, nearest first."""
    return [-np.arange(1, min((width + 1) // 2, limit)), np.arange(1, min(width // 2 + 1, limit))]


def _widen_up_and_down(labeling: Labeling, rows: Array, cols: Array, width: int) -> Cells:
    height = labeling.metric.shape[0]
    all_rows, all_cols = [rows], [cols]
    for arm in _arms(width, height):
        arm_rows = np.clip(rows[:, None] + arm, 0, height - 1)
        arm_cols = np.broadcast_to(cols[:, None], arm_rows.shape)
        kinds = labeling.look_up(arm_rows.ravel(), arm_cols.ravel()).reshape(arm_rows.shape)
        reached = np.logical_and.accumulate(kinds != BARRIER, axis=1)
        all_rows.append(arm_rows[reached])
        all_cols.append(arm_cols[reached])
    return np.concatenate(all_rows), np.concatenate(all_cols)


def _carve_strip(width: int, wrap: bool, strip: Strip, cells: Cells) -> Array:
    carved = unpack(strip.land, strip.width)
    carved[cells[0] - strip.top, cells[1]] = True
    if width == 1:
        return carved
    barrier = barrier_cells(strip)
    for arm in _arms(width, strip.width):
        rows, cols = cells[0] - strip.top, cells[1]
        for offset in arm:
            moved = (cols + offset) % strip.width
            reached = ~barrier[rows, moved] & (wrap | (moved == cols + offset))
            rows, cols = rows[reached], cols[reached]
            carved[rows, moved[reached]] = True
    return carved
