"""From a labelled map and any link set to the plain records that `skerry.io` writes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.bridges.draw import write_picture
from skerry.bridges.engine.linked_map import LinkedMap
from skerry.bridges.engine.tunnels import Tunnels
from skerry.errors import InputError, naming, warn
from skerry.graph.link_set import LinkSet
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_mask, write_raster
from skerry.io.targets import PICTURES, RASTERS, check_target, suffix_of
from skerry.io.text.write import write_records
from skerry.io.vector.features import Lines, Regions
from skerry.io.vector.geojson import write_geojson
from skerry.labeling.labeling import Labeling
from skerry.labeling.region_properties import region_properties, sizes
from skerry.model.filling import Change
from skerry.model.georeference import coefficients, coordinates
from skerry.model.grid import Grid, check_claim
from skerry.model.metric import Metric
from skerry.model.tables import Records, records_of
from skerry.options import Option
from skerry.results.files import saving
from skerry.results.formats import ISLAND_FORMATS, MASK_FORMATS, PLAN_FORMATS
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from skerry.io.editing.files import Way


def save_islands(labeling: Labeling, path: str, overwrite: bool) -> None:
    with saving(path, ISLAND_FORMATS, overwrite) as (draft, suffix):
        if suffix in PICTURES:
            write_picture(draft, suffix[1:], labeling, None)
        elif suffix in RASTERS:
            write_raster(draft, labels_of(labeling))
        elif suffix == ".gpkg":
            write_layers(draft, labeling, records_of(region_properties(labeling)), None)
        else:
            write_records(draft, records_of(region_properties(labeling)))


def save_linked_map(linked: LinkedMap, path: str, overwrite: bool) -> None:
    labeling = linked.labeling
    with saving(path, PLAN_FORMATS, overwrite) as (draft, suffix):
        if suffix in RASTERS:
            write_raster(draft, labels_of(labeling))
        elif suffix in PICTURES:
            write_picture(draft, suffix[1:], labeling, linked.link_set, linked.costs)
        elif suffix == ".csv":
            write_records(draft, linked.table())
        elif suffix == ".gpkg":
            islands = records_of(sizes(labeling) | {"network": linked.link_set.networks + 1})
            write_layers(draft, labeling, islands, lines_of(linked.link_set, linked.table()))
        else:
            write_geojson(draft, lines_of(linked.link_set, linked.table()))


def write_layers(
    path: str, labeling: Labeling, islands: Records, links: Lines | Regions | None
) -> None:
    from skerry.io.vector.geopackage import write_geopackage

    _refuse_stagger(labeling.metric)
    check_claim(labeling.metric.shape, cell_bytes=5)
    labels = np.asarray(labeling.labels())
    shapes = None if labeling.outlines is None else labeling.outlines.shapes
    write_geopackage(path, Regions(labels, *labeling.metric.georeference, islands, shapes), links)


def _refuse_stagger(metric: Metric) -> None:
    if metric.stagger:
        raise InputError(f"{metric.stagger.name} cells have no coordinates; write .csv or .png")


def whole_ids(ids: Array | None, count: int, file_kind: str) -> Array:
    """Return the user's ids if they are whole numbers other than 0, else the islands' numbers."""
    if ids is not None and ids.dtype.kind in "iu" and ids.all() and np.diff(ids).all():
        return ids
    if ids is not None and len(ids):
        warn(f"{file_kind} cannot hold these ids, so it numbers them from 1 in rising order")
    return np.arange(1, count + 1)


def labels_of(labeling: Labeling) -> RasterBlocks:
    metric = labeling.metric
    blocks = labeling.label_blocks()
    dtype = "int32"
    if labeling.ids is not None:
        values = np.append(0, whole_ids(labeling.ids, labeling.count, "a raster"))
        blocks = map(values.take, blocks)
        dtype = "int32" if np.abs(values).max() < 2**31 else "int64"
    return RasterBlocks(metric.shape, dtype, blocks, metric.georeference, nodata=0)


def lines_of(link_set: LinkSet, table: Records) -> Lines:
    """Return each link as a line from its lower island, in map coordinates or as (col, row)."""
    links = link_set.links
    metric = link_set.metric
    place = link_set.metric.georeference
    _refuse_stagger(metric)
    long_span = metric.shape[1] / 2 if metric.wrap else np.inf
    if place.is_geographic:
        long_span = 180 / np.abs(coefficients(place.transform)[:2]).max()
    lines = link_set.polylines(long_span).reversed(links.a > links.b)
    rows, cols = np.divmod(lines.cells, metric.shape[1])
    if place.transform is None:
        return Lines(cols, rows, lines.offsets, table, None, is_planar=True)
    x, y = coordinates(place.transform, rows, cols)
    if (points := link_set.points_from_lower_island()) is not None:
        x, y = points.reshape(-1, 2).T
    a, b, c, *_ = coefficients(place.transform)
    west, east = sorted((c, c + a * metric.shape[1]))
    seam = (west, east) if metric.wrap and not b else None
    takes_the_short_way = metric.spherical or (metric.stretched and link_set.may_cross_land)
    is_planar = not metric.wrap and not takes_the_short_way
    return Lines(x, y, lines.offsets, table, place.crs, is_planar, seam)


def check_fills(source: object, path: str, fills: list[Any]) -> "Way":
    """Refuse fills that a map cannot take. Return the way to write it."""
    from skerry.io.editing.files import way_to_write

    if not isinstance(source, Grid):
        raise InputError(f"polygons have no cells to fill; leave out {Option('fill')}")
    with naming(path):
        return way_to_write(source, path, fills)


def save_carved(tunnels: Tunnels, path: str, width: int, overwrite: bool) -> None:
    """Write the mask of islands and bridges."""
    metric = tunnels.labeling.metric
    with saving(path, MASK_FORMATS, overwrite) as (draft, _):
        blocks = tunnels.carved_blocks(width)
        write_mask(draft, RasterBlocks(metric.shape, "bool", blocks, metric.georeference))


def save_changed(source: Grid, path: str, changes: list[Change], overwrite: bool) -> None:
    """Write the source again, with only some cells changed."""
    from skerry.io.editing.files import write_filled

    check_target(path, [suffix_of(path)], overwrite)
    way = check_fills(source, path, [change.value for change in changes])
    with naming(path):
        write_filled(source, path, way, changes, overwrite)
