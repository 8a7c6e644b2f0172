"""The cost of crossing each cell, from a raster or a table of classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skerry.api.sources import companion, numbers_in
from skerry.errors import InputError
from skerry.grid import Array, Grid
from skerry.values import (
    canonical,
    distinct,
    first_cell,
    holding,
    listing,
    spellings,
    split_missing,
)

# No path of up to 2**32 steps, each up to half the Earth's girth, can then overflow.
_HIGHEST_COST = 1e280


def cost_surface(
    cost: Any, grid: Grid, land: Array, barrier: Array | None, from_centers: bool
) -> Array:
    """Return each cell's cost, with infinity where it is impassable."""
    matters = np.ones(grid.shape, bool) if from_centers else ~land
    if barrier is not None:
        matters &= ~barrier
    if cost is None:
        costs = np.ones(grid.shape)
    elif isinstance(cost, Mapping):
        costs = _from_table(cost, grid, matters)
    else:
        values, missing = numbers_in(companion(cost, grid, "cost"), "cost")
        costs = np.array(values, float, order="C")
        if missing is not None:
            costs[missing] = np.inf
    if (negative := costs < 0).any():
        cell = first_cell(negative)
        raise InputError(
            f"the cost at {cell} is negative ({costs[cell]:g}); is that the nodata value?"
        )
    if (huge := (costs > _HIGHEST_COST) & (costs < np.inf)).any():
        raise InputError(f"the cost at {first_cell(huge)} is too high to add up; use inf or nodata")
    if not from_centers:
        costs[land] = 0
    elif (unknown := land & (costs == np.inf)).any():
        raise InputError(
            f"the land at {first_cell(unknown)} has no finite cost, which measure='center' needs"
        )
    if barrier is not None:
        costs[barrier] = np.inf
    return costs


def _from_table(table: Mapping[Any, Any], grid: Grid, matters: Array) -> Array:
    values, missing = split_missing(grid.values, grid.nodata)
    costs = np.full(grid.shape, np.nan)
    if missing is not None:
        costs[missing] = np.inf
    for name, entry in table.items():
        cost = np.inf if entry is None else canonical(entry)
        if not isinstance(cost, int | float) or cost < 0:
            raise InputError(f"the cost of class {name!r} is {entry!r}: negative, or not a number")
        cells = holding(values, spellings(grid, [name]))
        if name == "nodata" and missing is not None:
            cells |= missing
        costs[cells] = cost if cost == cost else np.inf
    if (unpriced := np.isnan(costs) & matters).any():
        classes = listing(distinct(values[unpriced]), grid._shading)
        raise InputError(f"the cost table lacks the map's classes {classes}; give each a cost")
    return costs
