"""The cost of crossing each cell, from a raster or a table of classes."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.model.grid import Grid, Provenance, Shading
from skerry.model.values import (
    canonical,
    cells_equal_to,
    check_holds_numbers,
    distinct,
    doubles_in,
    first_cell,
    is_text,
    list_of_values,
    spellings,
    split_missing,
)
from skerry.options import Option
from skerry.runtime.arrays import Array

# No path of up to 2**32 steps, each up to half the equator, can then overflow.
_HIGHEST_COST = 1e280


class UnpricedError(InputError):
    """A cost table lacks some of the map's classes."""

    def __init__(self, classes: Iterable[Any], shading: Shading | None) -> None:
        self.classes = sorted(set(classes))
        self.shading = shading
        listed = list_of_values(self.classes, shading)
        super().__init__(f"the cost table lacks the map's classes {listed}; give each a cost")

    def __reduce__(self) -> tuple[Any, ...]:
        return UnpricedError, (self.classes, self.shading)


class _Entry(NamedTuple):
    values: list[Any]  # As the map spells them.
    is_for_nodata: bool
    cost: float


@dataclass(frozen=True)
class CostRule:
    """`raster` holds the costs, or with a `table` the classes. With neither, every cost is 1."""

    raster: Grid | None
    table: list[_Entry] | None
    from_centers: bool

    def apply(self, block: Array | None, top: int, land: Array, barrier: Array | None) -> Array:
        """Return the costs of some rows of the raster, with infinity where a cell is impassable.

        Land keeps its own cost, which by the edge measure may be unknown: NaN or infinity.
        """
        if self.raster is None or block is None:
            costs = np.ones(land.shape)
        else:
            values, missing = split_missing(block, self.raster.nodata)
            if self.table is not None:
                matters = (self.from_centers | ~land) & (True if barrier is None else ~barrier)
                costs = self._look_up(values, missing, matters)
            else:
                costs = np.array(values, float, order="C")
                if missing is not None:
                    costs[missing] = np.inf
            is_small = self.table is None and values.dtype.kind in "bu"
            if not is_small or (self.from_centers and missing is not None):
                self._check(costs, top, land)
        if barrier is not None:
            costs[barrier] = np.inf
        return costs

    def without_cells(self) -> "CostRule":
        """Return a rule that is small to send, and that applies to the same blocks."""
        if self.raster is None:
            return self
        provenance = Provenance(shading=self.raster.provenance.shading)
        blank = Grid(np.zeros((1, 1)), nodata=self.raster.nodata, provenance=provenance)
        return replace(self, raster=blank)

    def _check(self, costs: Array, top: int, land: Array) -> None:
        def place(mask: Array) -> tuple[int, int]:
            row, col = first_cell(mask)
            return top + row, col

        if costs.min() >= 0 and costs.max() <= _HIGHEST_COST:
            return
        if (negative := costs < 0).any():
            raise InputError(
                f"the cost at {place(negative)} is negative ({costs[negative][0]:g}); "
                "is that the nodata value?"
            )
        if (huge := (costs > _HIGHEST_COST) & (costs < np.inf)).any():
            raise InputError(f"the cost at {place(huge)} is too high to add up; use inf or nodata")
        if self.from_centers and (unknown := land & (costs == np.inf)).any():
            raise InputError(
                f"the land at {place(unknown)} has no finite cost, "
                f"which {Option('measure', 'center')} needs"
            )

    def _look_up(self, values: Array, missing: Array | None, matters: Array) -> Array:
        costs = np.full(values.shape, np.nan)
        if missing is not None:
            costs[missing] = np.inf
        for entry in self.table or ():
            cells = cells_equal_to(values, entry.values)
            costs[cells | missing if entry.is_for_nodata and missing is not None else cells] = (
                entry.cost
            )
        if (unpriced := np.isnan(costs) & matters).any():
            raise UnpricedError(
                distinct(values[unpriced]), self.raster.provenance.shading if self.raster else None
            )
        return costs


def cost_rule(cost: Any, grid: Grid, from_centers: bool) -> CostRule:
    """Return the rule that gives each cell its cost.

    `cost` is `None`, a mapping from the grid's classes to costs, or a `Grid` of its shape.
    """
    if cost is None:
        return CostRule(None, None, from_centers)
    if isinstance(cost, Mapping):
        return CostRule(grid, [_entry(grid, *pair) for pair in cost.items()], from_centers)
    if is_text(cost.values):
        return CostRule(Grid(doubles_in(cost, "cost")), None, from_centers)
    check_holds_numbers(cost, "cost")
    return CostRule(cost, None, from_centers)


def _entry(grid: Grid, name: object, given: object) -> _Entry:
    cost = np.inf if given is None else canonical(given)
    if not isinstance(cost, int | float) or cost < 0:
        raise InputError(f"the cost of class {name!r} is {given!r}: negative, or not a number")
    if sys.float_info.max < cost < np.inf:
        raise InputError(f"the cost of class {name!r} is too large for a float; scale the costs")
    return _Entry(spellings(grid, [name]), name == "nodata", cost if cost == cost else np.inf)
