"""Units that lie on a map, and how much of each cell of a raster they cover, on any grid or CRS."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.geometry.coverage import Coverage, coverage_of
from skerry.model.alignment import positions_on, window_of
from skerry.model.georeference import cell_positions, coefficients, full_turn
from skerry.model.grid import Grid, check_claim, in_memory
from skerry.model.metric import grid_bounds
from skerry.model.polygons import Polygons
from skerry.options import Option
from skerry.runtime.arrays import Array

_BYTES_A_CELL = 500  # Of a map whose cells are the units, at the peak.


class Overlay(NamedTuple):
    """How units cover the window of a raster. `sizes` are their whole areas, in its cells."""

    window: tuple[int, int, int, int]
    coverage: Coverage
    sizes: Array

    def crop(self, raster: Grid) -> Grid:
        return in_memory(window_of(raster, *self.window))

    def sums(self, values: Array) -> Array:
        """Return each unit's sum over the window's values, in which a cell counts by its share."""
        return self.coverage.sums(values, len(self.sizes))

    @property
    def covered(self) -> Array:
        """How many of the raster's cells each unit covers."""
        zones, starts, stops, shares = self.coverage
        return np.bincount(zones, (stops - starts) * shares, len(self.sizes))


class Zones(ABC):
    count: int
    _last: tuple[object, Overlay] | None = None  # A stack of bands has one grid.

    @abstractmethod
    def _sides_on(self, raster: Grid) -> tuple[Array, Array, Array]:
        """Return the sides' two ends as (col, row) on a raster, and each one's unit."""

    def over(self, raster: Grid) -> Overlay:
        if raster.transform is None:
            raise InputError("it needs a georeference to be laid over the units")
        place = raster.shape, coefficients(raster.transform), raster.crs
        if self._last is None or self._last[0] != place:
            self._last = place, self._overlay(raster)
        return self._last[1]

    def _overlay(self, raster: Grid) -> Overlay:
        starts, ends, units = self._sides_on(raster)
        if not np.isfinite([starts, ends]).all():
            raise InputError("the units reach where its CRS has no coordinates")
        origins = starts[np.searchsorted(units, units)]  # Near each unit, so that no digit is lost.
        strips = (starts + ends - 2 * origins)[:, 0] * (ends - starts)[:, 1]
        sizes = np.abs(np.bincount(units, strips, self.count)) / 2
        starts, ends, units = _round_the_globe(starts, ends, units, raster)
        size = np.array(raster.shape[::-1])
        left, top = low = np.floor(starts.min(axis=0)).clip(0, size - 1).astype(int)
        right, bottom = np.ceil(starts.max(axis=0)).clip(low + 1, size).astype(int).tolist()
        shape = bottom - int(top), right - int(left)
        check_claim(shape, cell_bytes=16)
        coverage = coverage_of(starts - low, ends - low, units, shape)
        if not len(coverage.zones):
            raise InputError("it does not overlap the units; is its CRS right?")
        return Overlay((int(top), bottom, int(left), right), coverage, sizes)


def _round_the_globe(
    starts: Array, ends: Array, units: Array, raster: Grid
) -> tuple[Array, Array, Array]:
    """Repeat the sides a turn away, if they leave a raster in degrees and come back on it."""
    period = full_turn(raster.crs) / abs(coefficients(raster.transform)[0] or np.inf)
    west = starts[:, 0].min()
    east = starts[:, 0].max()
    turns = [
        k
        for k in (-1, 1)
        if period and east + k * period > 0 and west + k * period < raster.shape[1]
    ]
    shifts = np.multiply.outer([0, *turns], (period, 0))[:, None]
    moved_starts = (starts + shifts).reshape(-1, 2)
    return moved_starts, (ends + shifts).reshape(-1, 2), np.tile(units, len(shifts))


class PolygonZones(Zones):
    def __init__(self, layer: Polygons) -> None:
        self.layer = layer
        self.count = len(layer.geometries)

    def _sides_on(self, raster: Grid) -> tuple[Array, Array, Array]:
        from skerry.geometry.measures import sides_of
        from skerry.geometry.projection import lay_over

        crs = raster.crs or self.layer.crs
        starts, ends, units = sides_of(lay_over(self.layer, crs, grid_bounds(raster)))
        return (
            cell_positions(raster.transform, starts),
            cell_positions(raster.transform, ends),
            units,
        )


class CellZones(Zones):
    """Each cell of a map is a unit, in reading order."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.count = grid.shape[0] * grid.shape[1]

    def _sides_on(self, raster: Grid) -> tuple[Array, Array, Array]:
        if self.grid.transform is None:
            raise InputError("the map needs a georeference for it to be laid over")
        if full_turn(raster.crs) and not self.grid.crs:
            raise InputError(f"it is in degrees, but the map has no CRS; give its {Option('crs')}")
        check_claim(self.grid.shape, cell_bytes=_BYTES_A_CELL)
        rows, cols = np.indices(np.add(self.grid.shape, 1).tolist())
        lattice = positions_on(raster, self.grid, rows.ravel(), cols.ravel(), "")
        lattice = lattice.reshape(*rows.shape, 2)
        around = lattice[:-1, :-1], lattice[:-1, 1:], lattice[1:, 1:], lattice[1:, :-1]
        corners = np.stack(around, axis=2).reshape(-1, 4, 2)
        if turn := full_turn(raster.crs):  # A cell on the raster's seam stays in one piece.
            period = turn / abs(coefficients(raster.transform)[0])
            corners[..., 0] += period * np.rint((corners[:, :1, 0] - corners[..., 0]) / period)
        following = np.roll(corners, -1, axis=1)
        return corners.reshape(-1, 2), following.reshape(-1, 2), np.arange(self.count).repeat(4)
