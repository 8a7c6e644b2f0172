"""Changing a map's values without reading them, whether an array, a Dask array or a file."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from skerry.model.grid import Grid, is_dask, with_provenance
from skerry.model.values import split_missing
from skerry.runtime.arrays import Array

_POWERS = [10.0**places for places in range(10)]


@dataclass(frozen=True)
class MappedRows:
    """Slices by rows like the values that it wraps, and applies a function to each block."""

    values: Any
    function: Callable[[Array], Array]
    dtype: DTypeLike

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    @property
    def block_rows(self) -> int:
        return int(getattr(self.values, "block_rows", 1))

    def __getitem__(self, rows: slice) -> Array:
        return self.function(self.values[rows])


def map_blocks(values: Any, function: Callable[[Array], Array], dtype: DTypeLike) -> object:
    if isinstance(values, np.ndarray):
        return function(values)
    if is_dask(values):
        return values.map_blocks(function, meta=np.empty((0, 0), dtype))
    return MappedRows(values, function, np.dtype(dtype))


def apply_scale(grid: Grid, applies: bool = True) -> Grid:
    """Return the grid with its band's scale and offset applied, and with NaN for nodata.

    Without `applies`, its stored numbers become its values.
    """
    if grid.provenance.scaling == (1, 0):
        return grid
    if not applies:
        return with_provenance(grid, scaling=(1.0, 0.0))
    values = map_blocks(
        grid.values, partial(_unscale, grid.nodata, *grid.provenance.scaling), float
    )
    provenance = grid.provenance._replace(scaling=(1.0, 0.0), origin=None, palette=None)
    return replace(grid, values=values, nodata=math.nan, provenance=provenance)


def _unscale(nodata: object, scale: float, offset: float, block: Array) -> Array:
    stored, missing = split_missing(block, nodata)
    # Dividing last makes a stored 3 with a scale of 0.1 the same double as a typed 0.3.
    power = next((x for x in _POWERS if all(round(y * x) / x == y for y in (scale, offset))), 0)
    values: Array = stored.astype(float)
    if power:
        values = (values * round(scale * power) + round(offset * power)) / power
    else:
        values = values * scale + offset
    return values if missing is None else np.where(missing, math.nan, values)
