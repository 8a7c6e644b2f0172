"""Bringing a raster or a layer onto units, which are cells or polygons, by exact coverage."""

import math
from typing import Any

import numpy as np

from skerry.errors import InputError, naming
from skerry.geometry.zones import CellZones, Overlay, PolygonZones, Zones
from skerry.model.alignment import OtherGridError, align_with
from skerry.model.grid import Grid, in_memory
from skerry.model.metric import side_metric
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.model.values import canonical, doubles_in, split_missing
from skerry.runtime.arrays import Array
from skerry.sources.grids import as_grid, open_source
from skerry.sources.land import mask_on

_SLIVER = 1e-3  # A unit with less of its area under a mask, or beyond a raster, only touches it.
_MOST_CLASSES = 2000
_DIGITS = 10  # Of the largest sum, that an exact count takes.


def named(raster: Grid, name: str) -> str:
    return f"{name} ({raster.provenance.name})" if raster.provenance.name else name


def on_own_cells(zones: Zones, raster: Grid, name: str) -> Grid | None:
    """Return a raster cell for cell with the units, if they are cells of its grid."""
    if not isinstance(zones, CellZones):
        return None
    try:
        return in_memory(align_with(raster, zones.grid, named(raster, name)))
    except OtherGridError:
        return None


def _lay(zones: Zones, raster: Grid, name: str) -> tuple[Overlay, Grid]:
    with naming(named(raster, name)):
        overlay = zones.over(raster)
        return overlay, overlay.crop(raster)


def _totals(zones: Zones, raster: Grid, name: str) -> tuple[Overlay, Array, Array]:
    """Return each unit's sum, and how many cells with data that is over."""
    overlay, window = _lay(zones, raster, name)
    values = doubles_in(window, name)
    has_data = ~np.isnan(values)
    return overlay, overlay.sums(np.where(has_data, values, 0)), overlay.sums(has_data)


def sums_in(zones: Zones, raster: Grid, name: str, must_cover: Array | bool = False) -> Array:
    """Return each unit's sum of a raster, or NaN where that has no data in it.

    A cell counts by the share of it that the unit covers. A unit that the raster `must_cover` may
    not reach beyond it.
    """
    if aligned := on_own_cells(zones, raster, name):
        return doubles_in(aligned, name).ravel()
    overlay, sums, with_data = _totals(zones, raster, name)
    is_beyond = must_cover & _is_beyond(overlay)
    if is_beyond.any():
        unit = _unit_name(zones, int(np.argmax(is_beyond)))
        raise InputError(f"{named(raster, name)} does not cover all of {unit}; extend or clip it")
    return np.where(with_data > 0, sums, np.nan)


def rounded_sums(
    zones: Zones, raster: Grid, name: str, shape: tuple[int, int]
) -> tuple[Array, Array]:
    """Return the units' sums without their rounding errors, and where they have none."""
    sums = sums_in(zones, raster, name).reshape(shape)
    overlay, _ = _lay(zones, raster, name)
    is_missing = np.isnan(sums) | _is_beyond(overlay).reshape(shape)
    largest = np.abs(sums[np.isfinite(sums)]).max(initial=0)
    decimals = _DIGITS - math.ceil(math.log10(largest or 1))
    return np.nan_to_num(sums, posinf=np.inf, neginf=-np.inf).round(decimals), is_missing


def _is_beyond(overlay: Overlay) -> Array:
    return np.asarray(overlay.covered < (1 - _SLIVER) * overlay.sizes)


def means_in(zones: Zones, raster: Grid, name: str) -> Array:
    """Return each unit's mean of a raster, or NaN where that has data for under half of it."""
    if aligned := on_own_cells(zones, raster, name):
        return doubles_in(aligned, name).ravel()
    overlay, sums, with_data = _totals(zones, raster, name)
    return np.divide(sums, np.where(2 * with_data > overlay.sizes, with_data, np.nan))


def least_in(zones: Zones, raster: Grid, name: str) -> float:
    """Return the least value in any cell that the units cover, or 0 if that is less."""
    if on_own_cells(zones, raster, name):
        return 0.0  # Each unit then has its own value, to be checked by its name.
    overlay, window = _lay(zones, raster, name)
    values = doubles_in(window, name).ravel()
    if not (values < 0).any():
        return 0.0
    return float(np.nanmin(values[overlay.coverage.by_cell()[1]], initial=0))


def class_areas(
    zones: Zones, raster: Grid, name: str, metres_a_unit: float | None, unit: object
) -> dict[Any, Array]:
    """Return the area of each of a raster's classes in each unit, in the units' own measure."""
    overlay = None
    if isinstance(zones, CellZones) and (window := on_own_cells(zones, raster, name)):
        metric = side_metric(zones.grid, unit)
    else:
        overlay, window = _lay(zones, raster, name)
        metric = side_metric(window, unit)
    cell_areas = metric.cell_areas(0, window.shape[0])
    if metres_a_unit and metric.metres_a_unit:
        cell_areas *= (metric.metres_a_unit / metres_a_unit) ** 2
    values, missing = split_missing(window.values, window.nodata)
    has_data = np.ones(values.shape, bool) if missing is None else ~missing
    classes = np.unique(values[has_data])
    if len(classes) > _MOST_CLASSES:
        raise InputError(
            f"{named(raster, name)} has {len(classes):,} different values, so they are no classes"
        )
    areas = {}
    for value in classes.tolist():
        in_class = ((values == value) & has_data) * cell_areas
        by_unit = in_class.ravel() if overlay is None else overlay.sums(in_class)
        if by_unit.any():
            areas[canonical(value)] = by_unit
    return areas


def open_layer(source: object, unscale: bool = True) -> Grid | Polygons:
    """Return polygons, or a raster whose values may be left unread."""
    source = open_source(
        source, Reading(stream=True, takes_polygons=True, even_spaces="separators")
    )
    return source if isinstance(source, Polygons) else as_grid(source, lazy=True, unscale=unscale)


def overlapped(zones: Zones, layer: object, name: str) -> Array:
    """Return which units' interiors a layer of polygons, or the set cells of a mask, overlap."""
    source = open_layer(layer)
    if isinstance(source, Polygons):
        with naming(source.name or name):
            marks = _under_layer(zones, source)
        if not marks.any():
            raise InputError(f"{source.name or name} overlaps none of the units; is its CRS right?")
        return marks
    if aligned := on_own_cells(zones, source, name):
        return np.asarray(mask_on(aligned, aligned, name)[:]).ravel()
    overlay, window = _lay(zones, source, name)
    is_set = np.asarray(mask_on(window, window, name)[:])
    return np.asarray(overlay.sums(is_set) > _SLIVER * np.minimum(overlay.sizes, 1))


def _under_layer(zones: Zones, layer: Polygons) -> Array:
    from skerry.geometry.overlay import cells_under, polygons_under

    if isinstance(zones, PolygonZones):
        return polygons_under(layer, zones.layer)
    assert isinstance(zones, CellZones)
    return cells_under(layer, zones.grid).ravel()


def _unit_name(zones: Zones, unit: int) -> str:
    if isinstance(zones, CellZones):
        return f"the cell {divmod(unit, zones.grid.shape[1])}"
    return f"feature {unit + 1}"
