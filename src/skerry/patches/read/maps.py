"""Making a patch graph from a map."""

import math
import os
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.engine.route import RouteOptions
from skerry.bridges.read import (
    LinkOptions,
    checked_map_and_options,
    on_the_map,
    route_on,
)
from skerry.draw.sketch import Backdrop
from skerry.errors import InputError, TooLargeError, naming
from skerry.formatting import in_bytes
from skerry.graph.selection import shortest_per_pair
from skerry.labeling.given import GivenIslands
from skerry.labeling.labeling import Labeling
from skerry.labeling.land_map import LandMap
from skerry.labeling.region_properties import areas, sums_by_island
from skerry.model.grid import Grid
from skerry.model.polygons import DrawnPolygons, Polygons
from skerry.model.values import canonical, doubles_in, first_cell
from skerry.options import Option
from skerry.patches.data import Candidates, PatchData, PatchMap
from skerry.patches.read.sites import cut_at, open_overlay, region_on, sites_on
from skerry.patches.read.tables import checked_amounts
from skerry.runtime.arrays import Array
from skerry.runtime.limits import default_memory
from skerry.runtime.threads import WorkerPool
from skerry.sources.checks import one_of
from skerry.sources.grids import align_raster
from skerry.sources.land import LandOptions, open_map

_BYTES_A_LINK = 300
_LARGEST_QUALITY = 1e100  # The square of a sum of them is then finite.


class PatchOptions(NamedTuple):
    """As the caller gave them. `link_patches` describes each."""

    links: object
    weights: Any
    candidates: object
    region: object


def data_from_map(
    source: object, land: LandOptions, options: LinkOptions, asked: PatchOptions, pool: WorkerPool
) -> PatchData:
    is_planar = one_of(asked.links, "links", ("all", "planar")) == "planar"
    sites = None if asked.candidates is None else open_overlay(asked.candidates)
    if isinstance(sites, Polygons):
        source, land = _with_room_for(sites, source, land)
    land_map, checked = checked_map_and_options(source, land, options, pool)
    region = inside = None
    if asked.region is not None:
        inside, area = region_on(land_map, open_overlay(asked.region))
        land_map, region = cut_at(land_map, inside, area)
    route = route_on(land_map, options.route, checked._replace(longest=math.inf))
    labeling = route.labeling
    weigh = partial(_weights, asked.weights, land_map, land.unscale, options.resample)
    if asked.weights is None and options.resample and not isinstance(checked.cost, Grid):
        raise InputError("resample has no meaning without a raster of costs or of weights")
    values = weigh(labeling, land_map.polygons) * (1.0 if region is None else region.is_inside)
    if not is_planar and checked.longest == math.inf and options.route != "straight":
        _check_room_for_all_pairs(labeling.count)
    candidates = None
    if sites is not None:
        given = sites_on(land_map, sites, np.asarray(labeling.labels()), land.ids)
        candidates = _candidates(given, land_map, labeling, options.route, checked, is_planar)
        own = _site_weights(asked.weights, sites, candidates, weigh, land.ids)
        candidates = candidates._replace(weights=own * _share_inside(given, inside))
    link_set = (route.planar_links if is_planar else route.all_links)(checked.longest)
    on_map = PatchMap(
        route,
        on_the_map(route, link_set),
        checked.longest,
        cover=_cover(land_map) if route.costs is None else None,
        weights_are_areas=asked.weights is None,
        is_drawn=land_map.polygons is not None,
    )
    return PatchData(
        values, link_set.links, labeling.ids, pool, on_map, candidates=candidates, region=region
    )


def _with_room_for(sites: Polygons, source: object, land: LandOptions) -> tuple[Any, LandOptions]:
    """Open the source, so that if it is polygons their grid can hold the sites too."""
    source = open_map(source, land)
    if isinstance(source, Polygons):
        source = source._replace(companions=sites)
    return source, land._replace(layer=None, level=None, encoding=None)


def _candidates(
    sites: GivenIslands,
    land_map: LandMap,
    patches: Labeling,
    route_name: str,
    options: RouteOptions,
    is_planar: bool,
) -> Candidates:
    """Find the sites' links, on a map whose first islands they are.

    Only those are searched from.
    """
    assert sites.ids is not None
    count = len(sites.ids)
    labels = np.asarray(patches.labels())
    both = GivenIslands(np.where(labels > 0, labels + count, sites.numbers).astype(np.int32), None)
    route = route_on(replace(land_map, given=both), route_name, options._replace(longest=math.inf))
    is_site = np.arange(route.labeling.count) < count
    if is_planar:
        links = route.planar_links(options.longest).links
    else:
        links = (
            route.patch_candidates(np.where(is_site, options.longest, -1.0))
            .narrowed(shortest_per_pair)
            .links
        )
    links = links.take(np.flatnonzero(is_site[links.a] | is_site[links.b]))
    numbers = np.roll(np.arange(len(is_site), dtype=np.int32), count)
    links = links._replace(a=numbers[links.a], b=numbers[links.b])
    return Candidates(np.zeros(count), sites.ids, links, route.labeling)


def _site_weights(
    weights: object, source: object, found: Candidates, weigh: Any, field: object
) -> Array:
    assert found.labeling is not None
    if (
        isinstance(source, Polygons)
        and isinstance(weights, str)
        and _names_a_field(weights, source)
    ):
        with naming(source.name):
            amounts = _field_amounts(source, weights)
        is_named = isinstance(field, str) and field in source.fields
        numbers = (
            np.searchsorted(found.ids, source.field(field).tolist())
            if is_named
            else np.arange(len(amounts))
        )
        return np.bincount(numbers, amounts)
    own: Array = weigh(found.labeling, None)[: len(found.ids)]
    return own


def _share_inside(sites: GivenIslands, inside: Array | None) -> Array | float:
    if inside is None:
        return 1.0
    numbers = sites.numbers.ravel()
    shares: Array = np.bincount(numbers, inside.ravel())[1:] / np.bincount(numbers)[1:]
    return shares


def _check_room_for_all_pairs(count: int) -> None:
    if (needed := count * (count - 1) // 2 * _BYTES_A_LINK) > default_memory():
        raise TooLargeError(
            f"all pairs of {count:,} patches would take about {in_bytes(needed)} of memory; "
            f"give {Option('max_length')}, or {Option('links', 'planar')}"
        )


def _cover(land_map: LandMap) -> Backdrop | None:
    """Return a small copy of the map's classes, unless it has only land and water."""
    grid = land_map.grid
    scale = land_map.metric.picture_scale
    if land_map.by_value or grid.provenance.shading or not isinstance(grid.values, np.ndarray):
        return None
    small = grid.values[::scale, ::scale].copy()
    masks = land_map.rule.apply(small)
    hidden = masks.land if masks.nodata is None else masks.land | masks.nodata
    others = np.asarray(small)[~hidden]
    if not (others != others[:1]).any():
        return None
    return Backdrop(
        np.ma.masked_array(small, False if masks.nodata is None else masks.nodata),
        scale,
        is_cost=False,
    )


def _names_a_field(text: str, polygons: Polygons) -> bool:
    return text in polygons.fields or not os.path.exists(text)


def _field_amounts(polygons: Polygons, field: str) -> Array:
    given = list(map(canonical, polygons.field(field).tolist()))
    return checked_amounts(given, "weight", lambda index: f"feature {index + 1}")


def _weights(
    weights: object,
    land_map: LandMap,
    unscale: bool,
    resample: str | None,
    labeling: Labeling,
    drawn: DrawnPolygons | None,
) -> Array:
    """Return each island's area, its polygons' field, or its sum over a raster."""
    if weights is None:
        return areas(labeling)
    if drawn and isinstance(weights, str) and _names_a_field(weights, drawn.polygons):
        with naming(drawn.polygons.name):
            by_number = drawn.sums_by_number(_field_amounts(drawn.polygons, weights))
        numbers = np.zeros(labeling.count + 1, np.int64)  # Small patches may have been dropped.
        numbers[labeling.labels()] = land_map.grid.values
        whole = np.bincount(land_map.grid.values.ravel())[numbers[1:]]  # A region may cut one.
        kept: Array = by_number[numbers[1:]] * (labeling.cell_counts / whole)
        return kept
    raster = align_raster(weights, land_map.grid, "weights", unscale, resample)
    quality = doubles_in(raster, "weights")
    is_weight = (quality >= 0) & (quality < _LARGEST_QUALITY)
    unusable = ~is_weight & (np.asarray(labeling.labels()) > 0)
    if unusable.any():
        cell = first_cell(unusable)
        fault = "missing" if np.isnan(quality[cell]) else f"{quality[cell]:g}"
        raise InputError(
            f"the weight at {cell}, in a patch, is {fault}; "
            f"it cannot be negative, missing or over {_LARGEST_QUALITY:g}"
        )
    return sums_by_island(labeling, quality)
