"""The land options that `connect` and `find_islands` share, and the `LandMap` that they give."""

import os
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skerry.api.checks import one_of, whole_number
from skerry.api.sources import aligned_raster, as_grid
from skerry.errors import InputError, naming
from skerry.labeling.land_map import LandMap
from skerry.model.grid import Grid
from skerry.model.land import land_rule
from skerry.model.metric import metric_for
from skerry.model.values import first_cell, is_text, split_missing
from skerry.model.views import map_blocks
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool


class LandOptions(NamedTuple):
    """As the caller gave them. `connect` describes each."""

    land: Any
    water: Any
    threshold: Any
    invert: bool
    barrier: Any
    adjacency: Any
    min_cells: Any
    cell_size: Any
    unit: Any
    wrap: Any
    unscale: bool


def _set_cells(nodata: Any, block: Array) -> Array:
    """Return where a mask is neither 0 nor nodata."""
    values, missing = split_missing(block, nodata)
    mask: Array = values != 0
    return mask if missing is None else mask & ~missing


def _is_mask(barrier: Any) -> bool:
    if isinstance(barrier, list | tuple):
        return any(isinstance(row, list | tuple | np.ndarray) for row in barrier)
    return isinstance(barrier, os.PathLike | Grid) or getattr(barrier, "ndim", 0) > 1


def _barrier_mask(source: Any, grid: Grid) -> Any:
    mask = aligned_raster(source, grid, "the barrier mask", lazy=True)
    if mask.provenance.shading or is_text(mask.values):
        with naming(mask.provenance.name or "the barrier mask"):
            masks = land_rule(mask, None, None, None, False, None).apply(mask.values[:])
            if not masks.values_seen <= {"#", "."}:
                stray = ~np.isin(mask.values, ["#", "."])
                raise InputError(f"a mask holds numbers, or # and '.'; see {first_cell(stray)}")
        return masks.land
    return map_blocks(mask.values, partial(_set_cells, mask.nodata), bool)


def land_map_of(
    source: Any, options: LandOptions, pool: WorkerPool, measure: Any = "edge"
) -> LandMap:
    diagonal = one_of(options.adjacency, "adjacency", (4, 8)) == 8
    min_cells = 1 if options.min_cells is None else whole_number(options.min_cells, "min_cells", 0)
    grid = as_grid(source, lazy=True, unscale=options.unscale)
    mask = _barrier_mask(options.barrier, grid) if _is_mask(options.barrier) else None
    with naming(grid.provenance.name):
        barriers = options.barrier if mask is None else None
        rule = land_rule(
            grid, options.land, options.water, options.threshold, options.invert, barriers
        )
    metric = metric_for(grid, measure, options.cell_size, options.unit, options.wrap)
    warning = ""
    if options.land is not None and not options.invert and min_cells <= 1:
        warning = f"no cell holds land={options.land!r}, so there are no islands"
    return LandMap(grid, rule, mask, metric, diagonal, min_cells, pool, warning)
