"""The land options that the jobs on a map of islands share, and the `LandMap` that they give."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from skerry.errors import InputError, naming, require
from skerry.labeling.land_map import LandMap, LeastSize
from skerry.model.grid import Grid, in_memory
from skerry.model.land import land_rule
from skerry.model.metric import Metric, check_crs, metric_for
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.model.stagger import Stagger
from skerry.model.units import distance_in_metres, in_map_units, parse_area
from skerry.model.values import first_cell, is_text, split_missing
from skerry.model.views import map_blocks
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool
from skerry.sources.checks import one_of, whole_number
from skerry.sources.file import File, with_options
from skerry.sources.grids import align_raster, as_grid, open_source, with_crs


class LandKeywords(TypedDict, total=False):
    """The keyword arguments that say what land is. `connect` describes each."""

    land: object
    water: object
    threshold: float | None
    invert: bool
    barrier: object
    adjacency: int
    min_cells: int | None
    cell_size: float | str | tuple[float | str, float | str] | None
    unit: Literal["cells", "map"] | None
    wrap: bool | None
    unscale: bool
    layer: str | int | None
    ids: bool | str | None
    min_area: float | str | None
    resolution: float | str | None
    encoding: str | None
    level: str | int | None
    land_property: str | None
    crs: object
    point_area: str | None


class LandOptions(NamedTuple):
    """`LandKeywords` with their defaults, as yet unchecked."""

    land: object = None
    water: object = None
    threshold: float | None = None
    invert: bool = False
    barrier: object = None
    adjacency: int = 4
    min_cells: int | None = None
    cell_size: float | str | tuple[float | str, float | str] | None = None
    unit: Literal["cells", "map"] | None = None
    wrap: bool | None = None
    unscale: bool = True
    layer: str | int | None = None
    ids: bool | str | None = None
    min_area: float | str | None = None
    resolution: float | str | None = None
    encoding: str | None = None
    level: str | int | None = None
    land_property: str | None = None
    crs: object = None
    point_area: str | None = None


def _set_cells(nodata: object, block: Array) -> Array:
    """Return where a mask is neither 0 nor nodata."""
    values, missing = split_missing(block, nodata)
    mask: Array = values != 0
    return mask if missing is None else mask & ~missing


def _is_row(item: object) -> bool:
    return isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.ndim == 1)


def _is_mask(barrier: object) -> bool:
    if isinstance(barrier, list | tuple):
        return any(map(_is_row, barrier))
    is_file_or_shape = isinstance(barrier, os.PathLike | Grid | File) or hasattr(
        barrier, "geom_type"
    )
    return is_file_or_shape or getattr(barrier, "ndim", 0) > 1


def _values_and_masks(barrier: object) -> tuple[Any, list[Any]]:
    """Sort what `barrier` holds. A list of rows is one mask, and another list may mix both."""
    if _is_mask(barrier):
        return None, [barrier]
    if not isinstance(barrier, list | tuple) or not any(map(_is_mask, barrier)):
        return barrier, []
    return [x for x in barrier if not _is_mask(x)] or None, list(filter(_is_mask, barrier))


def _barriers_on(grid: Grid, sources: list[Any]) -> tuple[object, list[Any]]:
    """Return the mask of all barriers, and each one as its shapes or its own mask."""
    reading = Reading(
        stream=True, takes_polygons=True, other_shapes="Line", even_spaces="separators"
    )
    masks = []
    barriers = []
    for source in (open_source(each, reading) for each in sources):
        if isinstance(source, Polygons):
            require("rasterio", "geo", "drawing shapes")
            from skerry.geometry.overlay import barrier_cells, on_grid

            with naming(source.name):
                barriers.append(on_grid(source, grid, only_near=True))
                masks.append(barrier_cells(barriers[-1], grid))
        else:
            masks.append(mask_on(grid, source, "the barrier mask"))
            barriers.append(masks[-1])
    if len(masks) > 1:
        return np.logical_or.reduce([np.asarray(mask[:]) for mask in masks]), barriers
    return masks[0] if masks else None, barriers


def mask_on(grid: Grid, source: object, name: str) -> Any:
    """Return a mask on a map's cells, as anything that slices by rows."""
    mask = align_raster(source, grid, name)
    if mask.provenance.shading or is_text(mask.values):
        with naming(mask.provenance.name or name):
            masks = land_rule(mask, None, None, None, False, None).apply(in_memory(mask).values)
            if not masks.values_seen <= {"#", "."}:
                stray = ~np.isin(mask.values, ["#", "."])
                raise InputError(f"a mask holds numbers, or # and '.'; see {first_cell(stray)}")
        return masks.land
    return map_blocks(mask.values, partial(_set_cells, mask.nodata), bool)


def land_map_of(
    source: object,
    options: LandOptions,
    pool: WorkerPool,
    measure: object = "edge",
    cost: object = None,
    needs_cells: bool = False,
) -> LandMap:
    """Read the source, and mark each cell as land, water or barrier.

    Polygons are drawn on the grid of `cost`. Unless a job `needs_cells`, any grid will do for them.
    """
    adjacency = one_of(options.adjacency, "adjacency", (4, 6, 8))
    diagonal = adjacency == 8
    if options.ids is False:
        options = options._replace(ids=None)
    grid, polygons = _grid_of(source, options, cost, needs_cells)
    barriers, masks = _values_and_masks(options.barrier)
    mask, laid = _barriers_on(grid, masks)
    by_value = polygons is not None or options.ids is not None
    with naming(grid.provenance.name):
        land = options.land
        water = options.water
        threshold = options.threshold
        if options.land_property is not None:
            if not (land is None and water is None and threshold is None):
                raise InputError("land_property decides what is land, so give no other test of it")
            from skerry.io.text.tilesets import tiles_with

            land = tiles_with(grid, str(options.land_property))
        rule = land_rule(grid, land, water, threshold, options.invert, barriers, has_ids=by_value)
        if polygons is None and grid.transform is not None and not options.unit:
            check_crs(grid)
    metric = _metric(grid, measure, options)
    if stagger := stagger_of(grid, adjacency, is_default=adjacency == 4):
        if polygons or metric.wrap or not metric.square:
            raise InputError(f"a {stagger.name} map cannot be polygons, wrap, or have oblong cells")
        metric = replace(metric, stagger=stagger)
    least_size = _least_size(options, grid, metric)
    warning = ""
    if options.land is not None and not options.invert and not least_size.drops_any:
        warning = f"no cell holds the land {options.land!r}, so there are no islands"
    land_map = LandMap(grid, rule, mask, metric, diagonal, least_size, pool, warning, by_value)
    if polygons is None:
        return land_map
    from skerry.sources.polygon_land import with_polygons

    with naming(polygons.name):
        return with_polygons(land_map, polygons, options.ids, [np.asarray(x[:]) for x in laid])


def _metric(grid: Grid, measure: object, options: LandOptions) -> Metric:
    """Return a map's lengths. A `cell_size` such as `"30m"` makes them metres."""
    size = options.cell_size
    sides = size if isinstance(size, tuple | list) else [size]
    if not any(isinstance(side, str) for side in sides):
        return metric_for(grid, measure, size, options.unit, options.wrap)
    numbers, have_units = zip(*(distance_in_metres(x, "cell_size") for x in sides), strict=True)
    if any(have_units) != all(have_units):
        raise InputError(f"give {Option('cell_size')} a unit for both sides, or for neither")
    metric = metric_for(grid, measure, numbers, options.unit, options.wrap)
    return replace(metric, unit="m", metres_a_unit=1.0) if all(have_units) else metric


def stagger_of(grid: Grid, adjacency: int, is_default: bool) -> Stagger | None:
    """Return how a map's cells are shifted: as its file says, or as `adjacency=6` does."""
    own = grid.provenance.stagger
    if own is None:
        return Stagger() if adjacency == 6 else None
    stagger = own._replace(joins_corners=adjacency == 8 and not own.is_hexagonal)
    if not is_default and stagger.adjacency != adjacency:
        raise InputError(
            f"the map is {own.name}, so it cannot have {Option('adjacency', adjacency)}"
        )
    return stagger


def open_map(source: object, options: LandOptions) -> object:
    """Return polygons, or else any source of a grid."""
    file = with_options(source, layer=options.layer, level=options.level, encoding=options.encoding)
    reading = Reading(stream=True, takes_polygons=True, other_shapes="Point", even_spaces="cells")
    return open_source(file, reading)


def _grid_of(
    source: object, options: LandOptions, cost: object, needs_cells: bool
) -> tuple[Grid, Polygons | None]:
    """Return the map's grid. That of polygons is empty, and they come with it."""
    source = with_crs(open_map(source, options), options.crs, options.unscale)
    if isinstance(source, Polygons):
        return _grid_for(source, options, cost, needs_cells)
    if options.resolution is not None:
        raise InputError(
            f"resolution is for polygons; a grid has its own, or takes {Option('cell_size')}"
        )
    if options.point_area is not None:
        raise InputError(f"{Option('point_area')} names a field of points, but the map is a grid")
    if options.ids not in (None, True):
        raise InputError(
            f"{Option('ids', options.ids)} names a field of polygons; "
            f"a grid takes {Option('ids', True)}"
        )
    return as_grid(source, lazy=True, unscale=options.unscale), None


def _grid_for(
    polygons: Polygons, options: LandOptions, cost: object, needs_cells: bool
) -> tuple[Grid, Polygons]:
    given = options._asdict() | {"invert": options.invert or None}
    given["barrier"] = _values_and_masks(options.barrier)[0]
    for name in ("land", "water", "threshold", "invert", "barrier"):
        if given[name] is not None:
            raise InputError(f"{name} tests the values of a grid's cells, but the map is polygons")
    if isinstance(cost, Mapping):
        raise InputError("a cost table needs a map of classes; polygons need a raster of costs")
    template = None
    if options.resolution is None and cost is not None:
        template = as_grid(cost, lazy=True)
        template = None if template.transform is None else template
    needs_cells |= options.min_cells is not None or options.unit == "cells"
    if needs_cells and options.resolution is None and template is None:
        raise InputError(
            "this goes by cells, so polygons need a grid to be drawn on: give "
            f"{Option('resolution')}, or on the least-cost route a georeferenced cost raster"
        )
    require("rasterio", "geo", "drawing polygons")
    from skerry.sources.polygon_land import place_polygons

    with naming(polygons.name):
        placed, grid = place_polygons(
            polygons, template, options.resolution, options.point_area, bool(options.unit)
        )
    return grid, placed


def _least_size(options: LandOptions, grid: Grid, metric: Metric) -> LeastSize:
    cells = 1 if options.min_cells is None else whole_number(options.min_cells, "min_cells", 0)
    area, has_unit = (
        (0, False) if options.min_area is None else parse_area(options.min_area, "min_area")
    )
    if has_unit:  # Hectares are hectares, even where lengths are counted in cells.
        if options.unit == "cells":
            metric = metric_for(grid, "edge", None, None, metric.wrap)
        area = in_map_units(area, metric, "min_area")
    return LeastSize(cells, area, metric)
