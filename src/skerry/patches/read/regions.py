"""The regions that ProtConn is reported for, and a map's patches cut at their outlines."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, naming, require, warn
from skerry.geometry.zones import CellZones
from skerry.labeling.given import GivenIslands
from skerry.labeling.land_map import LandMap
from skerry.labeling.region_properties import area_of, areas
from skerry.model.grid import Grid, in_memory
from skerry.model.ground import ground_of
from skerry.model.metric import Metric, grid_bounds
from skerry.model.polygons import Polygons
from skerry.options import Option
from skerry.patches.data import Regions
from skerry.runtime.arrays import Array
from skerry.sources.grids import as_grid
from skerry.sources.land import mask_on
from skerry.sources.zones import on_own_cells

_MUCH = 0.01  # Of a region's area.
_LEAST_SHARE = 1e-6  # Of a cell. A region that covers less only touches it.
_MISSES = "the region misses the map: it covers none of its cells; is its CRS right?"


class Cut(NamedTuple):
    """A map whose patches are cut at the regions, and the share of each that lies in its region."""

    land_map: LandMap
    regions: Regions
    shares: Array
    cells: Array | None = None  # The region's, if it is a mask on the map's grid.


def cut_at_regions(land_map: LandMap, source: object, field: str | None, unit: object) -> Cut:
    if not isinstance(source, Polygons):
        if field is not None:
            raise InputError(f"{Option('region_by')} names a field, but the region is a raster")
        source = as_grid(source, lazy=True)
        is_own = on_own_cells(CellZones(land_map.grid), source, "the region") is not None
        if is_own and land_map.polygons is None:
            return _cut_at_mask(
                land_map, np.asarray(mask_on(land_map.grid, source, "the region")[:])
            )
        source = _traced(source, land_map.grid if is_own else source)
    require("rasterio", "geo", "drawing polygons")
    with naming(source.name):
        names, shapes = _outlines(source, field, land_map.grid)
        region_areas = _areas(shapes, land_map, unit)
        regions = Regions(names, region_areas, np.zeros(0, int), shapes, len(source.geometries))
        if land_map.polygons is None:
            return _cut_cells(land_map, regions)
        return _cut_polygons(land_map, regions)


def _traced(mask: Grid, grid: Grid) -> Polygons:
    from skerry.geometry.overlay import trace_outlines

    cells = np.asarray(mask_on(grid, in_memory(mask), "the region")[:])
    if not cells.any():
        raise InputError("the region misses the map: its mask has no cell set")
    return Polygons(trace_outlines(cells.astype(np.uint8), 1, grid.transform), {}, grid.crs)


def _outlines(layer: Polygons, field: str | None, grid: Grid) -> tuple[list[Any] | None, Array]:
    """Return the regions' names in the layer's order, and their shapes on a map."""
    from skerry.geometry.measures import polygon_parts
    from skerry.geometry.overlay import on_grid
    from skerry.geometry.patches import dissolve, feature_ids, first_overlap

    shapes = on_grid(layer, grid)
    parts, features = polygon_parts(shapes)
    if field is None:
        return None, dissolve(parts, np.zeros(len(parts), int))
    values = feature_ids(layer, field)
    if pair := first_overlap(shapes, grid.crs, values):
        raise InputError(
            f"features {pair[0] + 1} and {pair[1] + 1} overlap, but are different regions; "
            "clip one, or report on each in a run of its own"
        )
    numbers = {name: number for number, name in enumerate(dict.fromkeys(values.tolist()))}
    by_feature = np.array([numbers[name] for name in values.tolist()])
    return list(numbers), dissolve(parts, by_feature[features])


def _areas(shapes: Array, land_map: LandMap, unit: object) -> Array:
    """Return areas in the map's unit. A region may reach far beyond where the plane holds."""
    from skerry.geometry import measures

    metric = land_map.metric
    if unit == "cells":
        from skerry.geometry.rasterize import in_cells

        return measures.areas(in_cells(shapes, land_map.grid), metric.ground)
    ground = ground_of(land_map.grid.crs, measures.sample_points(shapes), in_plane=unit == "map")
    if metric.ground.earth and not ground.earth:
        ground = metric.ground
    scale = (ground.metres_a_unit or 1) / (metric.metres_a_unit or 1)
    return measures.areas(shapes, ground) * scale**2


def _cut_polygons(land_map: LandMap, regions: Regions) -> Cut:
    import shapely

    from skerry.sources.polygon_land import with_patches

    assert land_map.polygons is not None
    assert regions.shapes is not None
    patches, homes = land_map.polygons.cut_at(regions.shapes)
    if not shapely.intersects(regions.shapes, shapely.box(*grid_bounds(land_map.grid))).any():
        raise InputError(_MISSES)
    parks = patches.feature_pieces() if patches.ids is None else None
    regions = regions._replace(homes=homes, parks=parks)
    return Cut(with_patches(land_map, patches), regions, (homes >= 0) * 1.0)


def _cut_at_mask(land_map: LandMap, cells: Array) -> Cut:
    if not cells.any():
        raise InputError("the region misses the map: its mask has no cell set")
    land_map, _, homes = _split(land_map, np.where(cells, 0, 1), 1)
    regions = Regions(None, np.array([area_of(cells, land_map.metric)]), homes)
    return Cut(land_map, regions, (homes >= 0) * 1.0, cells)


def _cut_cells(land_map: LandMap, regions: Regions) -> Cut:
    """A cell goes with the region that has most of it, but each counts the share that it covers."""
    from skerry.geometry.overlay import coverage_on

    assert regions.shapes is not None
    metric = land_map.metric
    count = len(regions.areas)
    zones, cells, shares = coverage_on(regions.shapes, land_map.grid).by_cell()
    if not len(cells):
        raise InputError(_MISSES)
    covered = shares * _areas_of(cells, metric)
    if (beyond := 1 - covered.sum() / regions.areas.sum()) > _MUCH:
        warn(f"{beyond:.0%} of the region is beyond the map, and counts as having no habitat")
    order = np.argsort(shares, kind="stable")
    order = order[shares[order] > _LEAST_SHARE]
    owners = np.full(metric.shape, count)
    owners.flat[cells[order]] = zones[order]
    land_map, parents, homes = _split(land_map, owners, count)
    assert land_map.given is not None
    pieces = land_map.given.numbers.take(cells) - 1
    keys = parents * (count + 1) + np.where(homes < 0, count, homes)
    wanted = parents[pieces[pieces >= 0]] * (count + 1) + zones[pieces >= 0]
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    inside = np.bincount(places, covered[pieces >= 0] * (keys[places] == wanted), len(keys))
    return Cut(land_map, regions._replace(homes=homes), inside / areas(land_map.label()[0]))


def _areas_of(cells: Array, metric: Metric) -> Array:
    by_cell = np.broadcast_to(metric.cell_areas(0, metric.shape[0]), metric.shape)
    return np.asarray(by_cell[np.divmod(cells, metric.shape[1])])


def _split(land_map: LandMap, owners: Array, count: int) -> tuple[LandMap, Array, Array]:
    """Split patches by their cells' regions, where `count` is none.

    Return the map, and each piece's patch and region.
    """
    labeling, _ = land_map.label()
    labels = np.asarray(labeling.labels())
    is_land = labels > 0
    keys = (labels[is_land] - 1).astype(np.int64) * (count + 1) + owners[is_land]
    pieces, numbers = np.unique(keys, return_inverse=True)
    parents, homes = np.divmod(pieces, count + 1)
    labels[is_land] = numbers + 1
    given = GivenIslands(labels, None if labeling.ids is None else labeling.ids[parents])
    return replace(land_map, given=given), parents, np.where(homes < count, homes, -1)
