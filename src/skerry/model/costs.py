"""The cost of crossing each cell, from a raster or a table of classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skerry.errors import InputError
from skerry.model.grid import Grid
from skerry.model.values import (
    canonical,
    cells_equal_to,
    distinct,
    first_cell,
    list_of_values,
    numbers_in,
    spellings,
    split_missing,
)
from skerry.runtime.arrays import Array

# No path of up to 2**32 steps, each up to half the equator, can then overflow.
_HIGHEST_COST = 1e280


def cost_surface(
    cost: Any, grid: Grid, land: Array, barrier: Array | None, from_centers: bool
) -> Array:
    """Return each cell's cost, with infinity where it is impassable.

    `cost` is `None` for 1 everywhere, a mapping from class to cost, or a `Grid` of the same shape.
    Land keeps its own cost, which by the edge measure may be unknown: NaN or infinity.
    """
    matters = np.ones(grid.shape, bool) if from_centers else ~land
    if barrier is not None:
        matters &= ~barrier
    if cost is None:
        costs = np.ones(grid.shape)
    elif isinstance(cost, Mapping):
        costs = _from_table(cost, grid, matters)
    else:
        values, missing = numbers_in(cost, "cost")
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
    if from_centers and (unknown := land & (costs == np.inf)).any():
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
        cells = cells_equal_to(values, spellings(grid, [name]))
        if name == "nodata" and missing is not None:
            cells |= missing
        costs[cells] = cost if cost == cost else np.inf
    if (unpriced := np.isnan(costs) & matters).any():
        classes = list_of_values(distinct(values[unpriced]), grid.provenance.shading)
        raise InputError(f"the cost table lacks the map's classes {classes}; give each a cost")
    return costs
