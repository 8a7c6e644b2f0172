"""A map's candidates for restoration, laid over the patches that it has."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skerry.bridges.engine.route import Route
from skerry.errors import InputError, naming, require
from skerry.labeling.given import GivenIslands, islands_by_value
from skerry.labeling.labeling import Labeling
from skerry.labeling.land_map import LandMap
from skerry.labeling.neighbours import components_of
from skerry.labeling.runs import Neighbourhood
from skerry.model.grid import in_memory
from skerry.model.metric import grid_bounds
from skerry.model.polygons import Outlines, Polygons
from skerry.model.values import is_text
from skerry.patches.data import Candidates, LinkKind
from skerry.patches.engine.candidates import Overlaps, SiteMap
from skerry.patches.read.outlines import shapes_of
from skerry.patches.read.regions import Cut
from skerry.patches.read.weights import Weigher, field_amounts, names_a_field
from skerry.runtime.arrays import Array
from skerry.sources.grids import align_raster
from skerry.sources.land import mask_on


class Setting(NamedTuple):
    """The map that candidates are laid on, and how its own patches were linked and weighed."""

    land_map: LandMap
    patches: Labeling
    route_on: Callable[[LandMap], Route]
    link_kind: LinkKind
    longest: float
    weigher: Weigher
    cut: Cut | None
    id_field: object


def candidates_on(setting: Setting, source: object) -> Candidates:
    if not isinstance(source, Polygons):
        return _of_raster(setting, source)
    require("rasterio", "geo", "drawing polygons")
    with naming(source.name):
        return _of_polygons(setting, source)


def _with_sites(setting: Setting, sites: GivenIslands) -> Route:
    """Return the route on a map whose first islands are the sites."""
    labels = np.asarray(setting.patches.labels())
    numbers = np.where(labels > 0, labels + sites.numbers.max(), sites.numbers).astype(np.int32)
    outlines = None
    if sites.outlines is not None:
        from skerry.geometry.patches import outlines_of

        ours = setting.patches.outlines
        ours = ours or outlines_of(shapes_of(setting.patches), setting.land_map.metric.ground)
        outlines = Outlines(*map(np.concatenate, zip(sites.outlines, ours, strict=True)))
    return setting.route_on(replace(setting.land_map, given=GivenIslands(numbers, None, outlines)))


def _candidates(setting: Setting, ids: Array, on_map: SiteMap, overlaps: Overlaps) -> Candidates:
    find = {"needed": on_map.needed_links, "all": on_map.all_links, "planar": on_map.planar_links}
    weights = overlaps.weights_after(np.zeros(len(ids), bool))
    return Candidates(weights, ids, find[setting.link_kind](setting.longest), overlaps, on_map)


def _of_polygons(setting: Setting, layer: Polygons) -> Candidates:
    from skerry.geometry import measures
    from skerry.geometry.patches import feature_ids, outlines_of
    from skerry.geometry.rasterize import draw_numbers, in_cells
    from skerry.geometry.sites import sites_of

    grid = setting.land_map.grid
    metric = setting.land_map.metric
    field = setting.id_field
    is_named = isinstance(field, str) and field in layer.fields
    ids, features = np.unique(feature_ids(layer, field if is_named else True), return_inverse=True)
    wholes = _shapes_on_the_map(setting, layer, features)
    sites = sites_of(wholes, shapes_of(setting.patches))
    if not len(sites.shapes):
        raise InputError("every candidate is habitat already")
    added = sites.by_candidate(len(ids))
    weights = _site_weights(setting, sites.shapes)[sites.sites]
    if names_a_field(setting.weigher.source, layer):
        amounts = np.bincount(features, field_amounts(layer, setting.weigher.source))
        weights *= (amounts / _areas(setting, wholes))[sites.candidates]
    linked = sites
    if metric.from_centroids:  # A candidate's centroid is not that of any of its sites.
        present = np.unique(sites.candidates)
        linked = type(sites)(added[present], present, np.arange(len(present)))
    parts, numbers = measures.polygon_parts(linked.shapes)
    taken = np.asarray(setting.patches.labels()) > 0
    drawn = draw_numbers(in_cells(parts, grid), numbers + 1, grid.shape, taken)
    outlines = None if metric.unit == "cells" else outlines_of(linked.shapes, metric.ground)
    route = _with_sites(setting, GivenIslands(drawn, None, outlines))
    on_map = SiteMap(route, linked.candidates, linked.sites, len(linked.shapes), len(ids))
    found = _candidates(setting, ids, on_map, Overlaps(sites.candidates, sites.sites, weights))
    return found._replace(shapes=added, layer=layer, features=features)


def _shapes_on_the_map(setting: Setting, layer: Polygons, features: Array) -> Array:
    """Return each candidate's shape, cut off at the map's edge, beyond which nothing is known."""
    import shapely

    from skerry.geometry.measures import polygon_parts
    from skerry.geometry.overlay import on_grid
    from skerry.geometry.patches import dissolve

    grid = setting.land_map.grid
    shapes = on_grid(layer, grid)
    frame = shapely.box(*grid_bounds(grid))
    is_cut = ~shapely.covered_by(shapes, frame)
    parts, owners = polygon_parts(np.where(is_cut, shapely.intersection(shapes, frame), shapes))
    if len(outside := np.setdiff1d(np.arange(len(shapes)), owners)):
        raise InputError(f"feature {outside[0] + 1} lies outside the map")
    return dissolve(parts, features[owners])


def _areas(setting: Setting, shapes: Array) -> Array:
    from skerry.geometry.measures import areas
    from skerry.geometry.rasterize import in_cells

    metric = setting.land_map.metric
    if metric.unit == "cells":
        shapes = in_cells(shapes, setting.land_map.grid)
    return areas(shapes, metric.ground)


def _site_weights(setting: Setting, shapes: Array) -> Array:
    """Return each site's area in the regions, times its quality if there is a raster of that."""
    from skerry.geometry.overlay import trace_outlines
    from skerry.geometry.patches import subtract

    areas = _areas(setting, shapes)
    if cut := setting.cut:
        regions = cut.regions.shapes
        if regions is None:
            assert cut.cells is not None
            regions = trace_outlines(cut.cells.astype(np.uint8), 1, setting.land_map.grid.transform)
        areas = np.maximum(areas - _areas(setting, subtract(shapes, regions)), 0)
    return areas if setting.weigher.kind == "field" else setting.weigher.of_shapes(shapes, areas)


def _of_raster(setting: Setting, source: object) -> Candidates:
    if setting.weigher.kind == "field":
        raise InputError("the weights are a field, so the candidates must be polygons that have it")
    whole = _raster_sites(setting.land_map, source)
    assert whole.ids is not None
    cells = np.where(np.asarray(setting.patches.labels()) > 0, 0, whole.numbers)
    if not cells.any():
        raise InputError("every candidate is habitat already")
    sites = islands_by_value(cells, cells > 0)
    assert sites.ids is not None
    count = len(sites.ids)
    route = _with_sites(setting, sites._replace(outlines=_traced(setting, sites.numbers, count)))
    weights = setting.weigher.of_islands(route.labeling)[:count] * _share_inside(setting, sites)
    candidates = sites.ids.astype(int) - 1
    on_map = SiteMap(route, candidates, np.arange(count), count, len(whole.ids))
    return _candidates(setting, whole.ids, on_map, Overlaps(candidates, np.arange(count), weights))


def _traced(setting: Setting, numbers: Array, count: int) -> Outlines | None:
    """Return the outlines of sites that are cells, if the patches have theirs."""
    if setting.patches.outlines is None:
        return None
    from skerry.geometry.overlay import trace_outlines
    from skerry.geometry.patches import outlines_of

    shapes = trace_outlines(numbers, count, setting.land_map.grid.transform)
    return outlines_of(shapes, setting.land_map.metric.ground)


def _share_inside(setting: Setting, sites: GivenIslands) -> Array | float:
    if setting.cut is None:
        return 1.0
    numbers = sites.numbers.ravel()
    if setting.cut.cells is not None:
        inside = np.bincount(numbers, setting.cut.cells.ravel())
    else:
        from skerry.geometry.overlay import coverage_on

        assert setting.cut.regions.shapes is not None
        _, cells, shares = coverage_on(setting.cut.regions.shapes, setting.land_map.grid).by_cell()
        inside = np.bincount(numbers[cells], shares, numbers.max() + 1)
    return np.asarray(inside[1:] / np.bincount(numbers)[1:])


def _raster_sites(land_map: LandMap, source: object) -> GivenIslands:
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
