"""A map with its land options checked: the start of `connect` and `find_islands`."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from skerry.api.checks import one_of, whole_number
from skerry.api.sources import as_grid, companion, is_dask
from skerry.bridges.archipelago import Archipelago, survey
from skerry.bridges.links import Links
from skerry.bridges.runs import Touch
from skerry.bridges.strips import StripReader, Strips, thread_strips
from skerry.bridges.summary import Spanning
from skerry.errors import InputError, naming, warn
from skerry.grid import Array, Grid
from skerry.land import land_rule
from skerry.ruler import Ruler
from skerry.values import first_cell, is_text, split_missing
from skerry.work import Crew


@dataclass(frozen=True)
class _Mask:
    """A barrier mask that slices by rows: true where it is neither 0 nor nodata."""

    grid: Grid

    @property
    def block_rows(self) -> int:
        return int(getattr(self.grid.values, "block_rows", 1))

    def __getitem__(self, rows: slice) -> Array:
        return _set_cells(self.grid.values[rows], self.grid.nodata)


def _set_cells(block: Array, nodata: Any) -> Array:
    values, missing = split_missing(block, nodata)
    mask: Array = values != 0
    return mask if missing is None else mask & ~missing


def _is_mask(barrier: Any) -> bool:
    if isinstance(barrier, list | tuple):
        return any(isinstance(row, list | tuple | np.ndarray) for row in barrier)
    return isinstance(barrier, os.PathLike | Grid) or getattr(barrier, "ndim", 0) > 1


def _barrier_mask(source: Any, grid: Grid) -> Any:
    mask = companion(source, grid, "the barrier mask", lazy=True)
    if mask._shading or is_text(mask.values):
        with naming(mask._name or "the barrier mask"):
            terrain = land_rule(mask, None, None, None, False, None).apply(mask.values[:])
            if not terrain.evidence <= {"#", "."}:
                stray = ~np.isin(mask.values, ["#", "."])
                raise InputError(f"a mask holds numbers, or # and '.'; see {first_cell(stray)}")
        return terrain.land
    if is_dask(mask.values):
        return mask.values.map_blocks(_set_cells, mask.nodata, dtype=bool)
    return _Mask(mask)[:] if isinstance(mask.values, np.ndarray) else _Mask(mask)


class Scene:
    """Holds the caller's array, so nothing that is returned may keep a `Scene`."""

    def __init__(
        self,
        source: Any,
        *,
        land: Any,
        water: Any,
        threshold: Any,
        invert: bool,
        barrier: Any,
        adjacency: Any,
        min_cells: Any,
        crew: Crew,
    ) -> None:
        self._diagonal = one_of(adjacency, "adjacency", (4, 8)) == 8
        self._min_cells = 1 if min_cells is None else whole_number(min_cells, "min_cells", 0)
        self._named_land = land if not invert and self._min_cells <= 1 else None
        self._crew = crew
        self.grid = grid = as_grid(source, lazy=True)
        mask = _barrier_mask(barrier, grid) if _is_mask(barrier) else None
        with naming(grid._name):
            rule = land_rule(
                grid, land, water, threshold, invert, barrier if mask is None else None
            )
        self.reader = StripReader(grid.values, mask, rule)

    def _strips(self) -> Strips:
        if is_dask(self.reader.values) or is_dask(self.reader.barrier):
            from skerry.bridges.dask_strips import dask_strips

            return dask_strips(self.reader, self._crew)
        return thread_strips(self.reader, self._crew)

    def survey(
        self, ruler: Ruler, spanning: Spanning | None = None
    ) -> tuple[Archipelago, Links | None]:
        touch = Touch(self._diagonal, ruler.wrap)
        with naming(self.grid._name):
            archipelago, links = survey(self._strips(), ruler, touch, self._min_cells, spanning)
        if self._named_land is not None and not archipelago.count:
            warn(f"no cell holds land={self._named_land!r}, so there are no islands")
        return archipelago, links
