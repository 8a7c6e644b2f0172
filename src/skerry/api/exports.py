"""From a labelled map and any link set to the plain records that `skerry.io` writes."""

from typing import TYPE_CHECKING

import numpy as np

from skerry.api.pictures import write_picture
from skerry.bridges.linked_map import LinkedMap
from skerry.errors import naming, warn
from skerry.graph.link_set import LinkSet
from skerry.io.atomic import replacing
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.records import record_rows
from skerry.io.targets import PICTURES, RASTERS, check_target
from skerry.io.text.write import write_records, write_table
from skerry.io.vector.features import Lines, Regions
from skerry.io.vector.geojson import write_geojson
from skerry.labeling.labeling import Labeling
from skerry.labeling.region_properties import region_properties, sizes
from skerry.model.georeference import coefficients, coordinates
from skerry.model.grid import check_claim
from skerry.model.tables import Records, records_of
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from skerry.bridges.fewest_cells import FilledMap

ISLAND_FORMATS = (".csv", ".gpkg", *PICTURES, *RASTERS)
PLAN_FORMATS = (".geojson", *ISLAND_FORMATS)


def save_islands(labeling: Labeling, path: str, overwrite: bool) -> None:
    suffix = check_target(path, ISLAND_FORMATS, overwrite)
    with replacing(path) as draft:
        if suffix in PICTURES:
            write_picture(draft, suffix[1:], labeling, None)
        elif suffix in RASTERS:
            write_raster(draft, labels_of(labeling))
        elif suffix == ".gpkg":
            write_layers(draft, labeling, records_of(region_properties(labeling)), None)
        else:
            write_records(draft, records_of(region_properties(labeling)))


def save_linked_map(linked: LinkedMap, path: str, overwrite: bool) -> None:
    suffix, labeling = check_target(path, PLAN_FORMATS, overwrite), linked.labeling
    if suffix in RASTERS:
        save_islands(labeling, path, overwrite)
        return
    with replacing(path) as draft, naming(path):
        if suffix in PICTURES:
            write_picture(draft, suffix[1:], labeling, linked.link_set, linked.costs)
        elif suffix == ".csv":
            write_records(draft, linked.table())
        elif suffix == ".gpkg":
            islands = records_of(sizes(labeling) | {"network": linked.link_set.networks + 1})
            write_layers(draft, labeling, islands, lines_of(linked.link_set, linked.table()))
        else:
            write_geojson(draft, lines_of(linked.link_set, linked.table()))


def save_filled_map(filled: "FilledMap", path: str, overwrite: bool) -> None:
    suffix, labeling = check_target(path, ISLAND_FORMATS, overwrite), filled.labeling
    if suffix in RASTERS:
        save_islands(labeling, path, overwrite)
        return
    with replacing(path) as draft, naming(path):
        if suffix in PICTURES:
            write_picture(draft, suffix[1:], labeling, filled, filled.costs)
        elif suffix == ".csv":
            write_records(draft, filled.table())
        else:
            islands = records_of(sizes(labeling) | {"network": filled.networks + 1})
            numbers = np.zeros(labeling.metric.shape, np.int32)
            numbers.flat[filled.cells] = np.arange(1, len(filled.cells) + 1)
            cells = Regions(numbers, *labeling.metric.georeference, filled.table())
            write_layers(draft, labeling, islands, cells)


def write_layers(
    path: str, labeling: Labeling, islands: Records, links: Lines | Regions | None
) -> None:
    from skerry.io.vector.geopackage import write_geopackage

    check_claim(labeling.metric.shape, cell_bytes=5)
    labels = np.asarray(labeling.labels())
    write_geopackage(path, Regions(labels, *labeling.metric.georeference, islands), links)


def whole_ids(labeling: Labeling, file_kind: str) -> Array:
    """Return the user's ids if they are whole numbers other than 0, else the islands' numbers."""
    ids = labeling.ids
    if ids is not None and ids.dtype.kind in "iu" and ids.all():
        return ids
    if ids is not None and len(ids):
        warn(f"{file_kind} cannot hold these ids, so it numbers them from 1 in rising order")
    return np.arange(1, labeling.count + 1)


def labels_of(labeling: Labeling) -> RasterBlocks:
    metric, blocks, dtype = labeling.metric, labeling.label_blocks(), "int32"
    if labeling.ids is not None:
        values = np.append(0, whole_ids(labeling, "a raster"))
        blocks, dtype = (
            map(values.take, blocks),
            "int32" if np.abs(values).max() < 2**31 else "int64",
        )
    return RasterBlocks(metric.shape, dtype, blocks, metric.georeference, nodata=0)


def lines_of(link_set: LinkSet, table: Records) -> Lines:
    """Return each link as a line from its lower island, in map coordinates or as (col, row)."""
    links, metric, place = link_set.links, link_set.metric, link_set.metric.georeference
    long_span = metric.shape[1] / 2 if metric.wrap else np.inf
    if place.is_geographic:
        long_span = 180 / np.abs(coefficients(place.transform)[:2]).max()
    lines = link_set.polylines(long_span).reversed(links.a > links.b)
    rows, cols = np.divmod(lines.cells, metric.shape[1])
    if place.transform is None:
        return Lines(cols, rows, lines.offsets, table, None, is_planar=True)
    x, y = coordinates(place.transform, rows, cols)
    a, b, c, *_ = coefficients(place.transform)
    west, east = sorted((c, c + a * metric.shape[1]))
    seam = (west, east) if metric.wrap and not b else None
    is_planar = not metric.wrap and not metric.spherical
    return Lines(x, y, lines.offsets, table, place.crs, is_planar, seam)


def conefor_paths(prefix: str) -> tuple[str, str]:
    return f"{prefix}_nodes.txt", f"{prefix}_distances.txt"


def save_conefor(labeling: Labeling, weights: Array, link_set: LinkSet, prefix: str) -> None:
    """Write Conefor's node and distance files: both, or neither."""
    ids, links = whole_ids(labeling, "a Conefor file"), link_set.table()
    ends = {end: ids[links[f"island_{end}"] - 1] for end in "ab"}
    node_path, distance_path = conefor_paths(prefix)
    with replacing(node_path) as nodes, replacing(distance_path) as distances:
        write_table(nodes, None, zip(ids.tolist(), weights.tolist(), strict=True), "\t")
        write_table(
            distances, None, record_rows(records_of(ends | {"length": links["length"]})), "\t"
        )
