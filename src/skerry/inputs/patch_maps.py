"""Making a patch graph from a map."""

import math
import os
from typing import Any

import numpy as np

from skerry.draw.sketch import Backdrop
from skerry.errors import InputError, TooLargeError, naming
from skerry.formatting import in_bytes
from skerry.inputs.checks import one_of
from skerry.inputs.land_map import LandOptions
from skerry.inputs.patch_data import PatchData, PatchMap
from skerry.inputs.patch_tables import checked_amounts
from skerry.inputs.routes import LinkOptions, checked_map_and_options, on_the_map, route_on
from skerry.inputs.sources import aligned_raster
from skerry.labeling.labeling import Labeling
from skerry.labeling.land_map import LandMap
from skerry.labeling.region_properties import areas, sums_by_island
from skerry.model.grid import Grid
from skerry.model.polygons import Polygons
from skerry.model.values import canonical, doubles_in, first_cell
from skerry.runtime.arrays import Array
from skerry.runtime.limits import default_memory
from skerry.runtime.threads import WorkerPool

_BYTES_A_LINK = 300
_LARGEST_QUALITY = 1e100  # The square of a sum of them is then finite.


def data_from_map(
    source: Any, land: LandOptions, options: LinkOptions, links: Any, weights: Any, pool: WorkerPool
) -> PatchData:
    is_planar = one_of(links, "links", ("all", "planar")) == "planar"
    land_map, checked = checked_map_and_options(source, land, options, pool)
    route = route_on(land_map, options.route, checked._replace(longest=math.inf))
    labeling = route.labeling
    values = areas(labeling)
    if weights is not None:
        values = _weights(weights, land_map, labeling, land.unscale, options.resample)
    elif options.resample is not None and not isinstance(checked.cost, Grid):
        raise InputError("resample has no meaning without a raster of costs or of weights")
    if not is_planar and checked.longest == math.inf and options.route != "straight":
        _check_room_for_all_pairs(labeling.count)
    link_set = (route.planar_links if is_planar else route.all_links)(checked.longest)
    cover = _cover(land_map) if route.costs is None else None
    on_map = PatchMap(route, on_the_map(route, link_set), checked.longest, cover, weights is None)
    return PatchData(values.astype(float), link_set.links, labeling.ids, pool, on_map)


def _check_room_for_all_pairs(count: int) -> None:
    if (needed := count * (count - 1) // 2 * _BYTES_A_LINK) > default_memory():
        raise TooLargeError(
            f"all pairs of {count:,} patches would take about {in_bytes(needed)} of memory; "
            "give max_length= (--max-length), or links='planar' (--links planar)"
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


def _weights(
    weights: Any, land_map: LandMap, labeling: Labeling, unscale: bool, resample: str | None
) -> Array:
    drawn = land_map.polygons
    if drawn and isinstance(weights, str) and _names_a_field(weights, drawn.polygons):
        with naming(drawn.polygons.name):
            given = list(map(canonical, drawn.polygons.field(weights).tolist()))
            places = [f"feature {number}" for number in range(1, len(given) + 1)]
            by_number = drawn.sums_by_number(checked_amounts(given, "weight", places.__getitem__))
        numbers = np.zeros(labeling.count + 1, np.int64)  # Small patches may have been dropped.
        numbers[labeling.labels()] = land_map.grid.values
        kept: Array = by_number[numbers[1:]]
        return kept
    raster = aligned_raster(weights, land_map.grid, "weights", unscale, resample)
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
