"""Making a patch graph from a map."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.engine.route import PruningRoute, Route
from skerry.bridges.read import LinkOptions, checked_map_and_options, on_the_map, route_on
from skerry.draw.sketch import Backdrop
from skerry.errors import InputError, TooLargeError
from skerry.formatting import in_bytes
from skerry.labeling.land_map import LandMap
from skerry.model.grid import Grid
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.options import Option
from skerry.patches.data import LinkKind, PatchData, PatchMap
from skerry.patches.engine.indices import Effort
from skerry.patches.engine.restoration import check_room
from skerry.patches.read.regions import cut_at_regions
from skerry.patches.read.sites import Setting, candidates_on
from skerry.patches.read.weights import Weigher
from skerry.runtime.limits import default_memory
from skerry.sources.checks import one_of
from skerry.sources.grids import open_source
from skerry.sources.land import LandOptions, open_map

_BYTES_A_LINK = 300
_SECONDS_A_CELL = 40e-9  # In one least-cost search, as measured on a map of land cover.


class PatchOptions(NamedTuple):
    """As the caller gave them. `link_patches` describes each."""

    links: object
    weights: Any
    candidates: object
    region: object
    region_by: str | None


def data_from_map(
    source: object, land: LandOptions, options: LinkOptions, asked: PatchOptions, effort: Effort
) -> PatchData:
    link_kind = _link_kind(asked.links, options)
    if asked.region_by is not None and asked.region is None:
        raise InputError(f"{Option('region_by')} names a field of the {Option('region')}")
    sites = None if asked.candidates is None else _open_overlay(asked.candidates)
    if isinstance(sites, Polygons):
        source, land = _with_room_for(sites, source, land)
    land_map, checked = checked_map_and_options(source, land, options, effort.pool)
    if asked.weights is None and options.resample and not isinstance(checked.cost, Grid):
        raise InputError("resample has no meaning without a raster of costs or of weights")
    cut = None
    if asked.region is not None:
        cut = cut_at_regions(land_map, _open_overlay(asked.region), asked.region_by, land.unit)
        land_map = cut.land_map
    route_over = partial(route_on, name=options.route, options=checked._replace(longest=math.inf))
    route = route_over(land_map)
    labeling = route.labeling
    weigher = Weigher(asked.weights, land_map, land.unscale, options.resample)
    weights = weigher.of_patches(labeling) * (1.0 if cut is None else cut.shares)
    if link_kind != "planar" and checked.longest == math.inf:
        _check_all_pairs(route, link_kind, options.route, effort)
    candidates = None
    if sites is not None:
        check_room(labeling.count)
        setting = Setting(
            land_map, labeling, route_over, link_kind, checked.longest, weigher, cut, land.ids
        )
        candidates = candidates_on(setting, sites)
    find = {"needed": route.needed_links, "all": route.all_links, "planar": route.planar_links}
    link_set = find[link_kind](checked.longest)
    on_map = PatchMap(
        route,
        on_the_map(route, link_set),
        link_kind,
        checked.longest,
        cover=_cover(land_map) if route.costs is None else None,
        weight_kind=weigher.kind,
        area_with_data=None if land_map.polygons or cut else land_map.area_with_data(),
    )
    regions = cut and cut.regions
    return PatchData(
        weights,
        link_set.links,
        labeling.ids,
        effort,
        on_map,
        candidates=candidates,
        regions=regions,
    )


def _link_kind(asked: object, options: LinkOptions) -> LinkKind:
    kinds: tuple[LinkKind, ...] = ("needed", "all", "planar")
    if asked is not None:
        return one_of(asked, "links", kinds)
    # A centroid is a point, which bypasses no link that it does not lie on.
    return "needed" if options.max_length is None and options.measure != "centroid" else "all"


def _open_overlay(source: object) -> object:
    """Return polygons, or else any source of a grid."""
    return open_source(source, Reading(takes_polygons=True, even_spaces="cells"))


def _with_room_for(sites: Polygons, source: object, land: LandOptions) -> tuple[Any, LandOptions]:
    """Open the source, so that if it is polygons their grid can hold the sites too."""
    source = open_map(source, land)
    if isinstance(source, Polygons):
        source = source._replace(companions=sites)
    return source, land._replace(layer=None, level=None, encoding=None)


def _check_all_pairs(route: Route, link_kind: LinkKind, name: str, effort: Effort) -> None:
    """Refuse to measure every pair of patches, where that would be done and is too much."""
    metric = route.labeling.metric
    wraps_on_a_plane = name == "euclidean" and metric.wrap and metric.ground.earth is None
    prunes = isinstance(route, PruningRoute) and not (wraps_on_a_plane or metric.from_centroids)
    if not route.finds_every_pair or (prunes and link_kind == "needed"):
        return
    count = route.labeling.count
    remedy = f"give {Option('max_length')}, or {Option('links', 'needed' if prunes else 'planar')}"
    if (needed := count * (count - 1) // 2 * _BYTES_A_LINK) > default_memory():
        raise TooLargeError(
            f"all pairs of {count:,} patches would take about {in_bytes(needed)} of memory; "
            + remedy
        )
    if name == "least-cost":
        seconds = count * math.prod(metric.shape) * _SECONDS_A_CELL
        effort.check_time(seconds, f"all pairs of {count:,} patches", remedy)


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
