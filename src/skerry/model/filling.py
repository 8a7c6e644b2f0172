"""A map with some of its cells set to a value."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.model.grid import Grid, in_memory
from skerry.model.values import as_list, canonical, is_text, spellings
from skerry.runtime.arrays import Array

_MOST_BYTES_COPIED = 1 << 22


class Change(NamedTuple):
    """Flat cells in rising order, and their new value: as it is stored, and as it was given."""

    cells: Array
    value: Any
    typed: str


def grid_to_keep(grid: Grid) -> Grid:
    """Return a grid to hold on to: a copy, which its owner cannot edit, unless that is slow."""
    is_small = isinstance(grid.values, np.ndarray) and grid.values.nbytes <= _MOST_BYTES_COPIED
    return replace(grid, values=grid.values.copy()) if is_small else grid


def stored_value(grid: Grid, value: object) -> Any:
    """Return a value as the grid would store it. Raise if it cannot."""
    if [value] != as_list(value, "the fill") and value == value:
        raise InputError(f"the fill is one value, not {value!r:.40}")
    dtype = grid.values.dtype
    if is_text(grid.values):
        same = [x for x in spellings(grid, [value]) if canonical(x) == canonical(value)]
        text = value.decode() if isinstance(value, bytes) else str(value)
        return same[0] if same else text if dtype.kind == "U" else text.encode()
    (number,) = spellings(grid, [value])
    if dtype.kind == "f":
        fits = not isinstance(number, str) and not float(np.finfo(dtype).max) < abs(number) < np.inf
    else:
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        fits = isinstance(number, int) and low <= number <= high
    if not fits:
        raise InputError(
            f"the map holds numbers of type {dtype}, so the fill cannot be {value!r:.40}"
        )
    return number


def change_of(grid: Grid, cells: Array, value: object) -> Change:
    return Change(cells, stored_value(grid, value), str(value))


def with_changes(grid: Grid, changes: Sequence[Change]) -> Grid:
    """Return a copy of a grid with some cells changed."""
    values = in_memory(grid).values
    dtype = values.dtype
    if is_text(values):
        dtype = np.result_type(values, *(np.array(change.value) for change in changes))
    values = values.astype(dtype)
    for change in changes:
        values[np.divmod(change.cells, grid.shape[1])] = change.value
    return replace(grid, values=values)
