"""A map's candidate sites and its region, laid over the patches that it has."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from skerry.errors import InputError, naming, require, warn
from skerry.labeling.given import GivenIslands, islands_by_value
from skerry.labeling.land_map import LandMap
from skerry.labeling.neighbours import components_of
from skerry.labeling.runs import Neighbourhood
from skerry.model.grid import in_memory
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.model.values import first_cell, is_text
from skerry.patches.data import Region
from skerry.runtime.arrays import Array
from skerry.sources.grids import align_raster, open_source
from skerry.sources.land import mask_on

_MUCH = 0.01  # Of a region's area.


def open_overlay(source: object) -> object:
    """Return polygons, or else any source of a grid."""
    return open_source(source, Reading(takes_polygons=True, even_spaces="cells"))


def _overlay() -> Any:
    require("rasterio", "geo", "drawing polygons")
    return require("skerry.io.vector.overlay", "geo", "drawing polygons")


def sites_on(land_map: LandMap, source: object, habitat: Array, field: object) -> GivenIslands:
    """Return the candidate sites, with their ids. `habitat` has the patches' numbers."""
    if isinstance(source, Polygons):
        with naming(source.name):
            sites = _of_polygons(land_map, source, field)
    else:
        sites = _of_raster(land_map, source)
    assert sites.ids is not None
    if (overlap := (sites.numbers > 0) & (habitat > 0)).any():
        cell = first_cell(overlap)
        site = sites.numbers[cell]
        raise InputError(
            f"the candidate {sites.ids[site - 1].item()!r:.40} overlaps habitat, first at the cell "
            f"{cell}; a candidate is land that is no patch yet, so clip the patches out of it"
        )
    return sites


def _of_polygons(land_map: LandMap, polygons: Polygons, field: object) -> GivenIslands:
    names = np.arange(1, len(polygons.geometries) + 1)
    if isinstance(field, str) and field in polygons.fields:
        names = np.array(polygons.field(field).tolist())
    ids, numbers = np.unique(names, return_inverse=True)
    return GivenIslands(_overlay().site_numbers(polygons, numbers + 1, land_map.grid), ids)


def _of_raster(land_map: LandMap, source: object) -> GivenIslands:
    """Each value is a site. In a mask, which has only one, each connected piece is."""
    grid = in_memory(align_raster(source, land_map.grid, "candidates"))
    if is_text(grid.values) and not np.isin(grid.values, ["#", ".", " "]).all():
        is_site = ~np.isin(grid.values, ["0", ".", " ", ""])
    else:
        is_site = np.asarray(mask_on(land_map.grid, grid, "candidates")[:])
    if not is_site.any():
        raise InputError("there are no candidates: all of their map is 0 or has no data")
    sites = islands_by_value(grid.values, is_site)
    if sites.numbers.max() > 1:
        return sites
    nodes = np.where(is_site, np.cumsum(is_site).reshape(is_site.shape) - 1, -1)
    neighbourhood = Neighbourhood(land_map.diagonal, land_map.metric.wrap)
    sites.numbers[is_site] = components_of(nodes, neighbourhood, land_map.metric.stagger)
    return GivenIslands(sites.numbers, np.arange(1, sites.numbers.max() + 1))


def region_on(land_map: LandMap, source: Any) -> tuple[Array, float]:
    """Return a region's cells, and its whole area."""
    metric = land_map.metric
    beyond = 0.0
    if isinstance(source, Polygons):
        with naming(source.name):
            cells, beyond = _overlay().region_cells(source, land_map.grid, metric)
    else:
        cells = np.asarray(mask_on(land_map.grid, source, "the region")[:])
    if not cells.any():
        raise InputError("the region misses the map: its mask has no cell set")
    area = math.fsum(cells.sum(axis=1) * metric.cell_areas(np.arange(len(cells)))) + beyond
    if beyond > _MUCH * area and land_map.polygons is None:
        warn(
            f"{beyond / area:.0%} of the region is beyond the map, and counts as having no habitat"
        )
    return cells, area


def cut_at(land_map: LandMap, cells: Array, area: float) -> tuple[LandMap, Region]:
    """Return the map with each patch cut at a region's outline. The piece inside comes first."""
    labeling, _ = land_map.label()
    labels = np.asarray(labeling.labels())
    is_land = labels > 0
    pieces, numbers = np.unique(2 * labels[is_land] - cells[is_land], return_inverse=True)
    patches = (pieces + 1) // 2
    labels[is_land] = numbers + 1
    given = GivenIslands(labels, None if labeling.ids is None else labeling.ids[patches - 1])
    return replace(land_map, given=given), Region(area, pieces % 2 == 1)
