"""From a labelled map and any link set to the plain records that `skerry.io` writes."""

import numpy as np

from skerry.api.pictures import write_picture
from skerry.bridges.linked_map import LinkedMap
from skerry.errors import naming
from skerry.graph.link_set import LinkSet
from skerry.io.atomic import replacing
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_mask, write_raster
from skerry.io.records import record_rows, records_of
from skerry.io.targets import PICTURES, RASTERS, check_target
from skerry.io.text.write import write_records, write_table
from skerry.io.vector.features import Lines
from skerry.io.vector.geojson import write_geojson
from skerry.labeling.labeling import Labeling
from skerry.labeling.region_properties import areas, region_properties
from skerry.model.georeference import coefficients, coordinates

ISLAND_FORMATS = (".csv", *PICTURES, *RASTERS)
PLAN_FORMATS = (".geojson", *ISLAND_FORMATS)
CARVED_FORMATS = (*RASTERS, ".txt", ".csv", ".png", ".bmp", ".gif", ".pbm")


def save_islands(labeling: Labeling, path: str, overwrite: bool) -> None:
    suffix, metric = check_target(path, ISLAND_FORMATS, overwrite), labeling.metric
    with replacing(path) as draft:
        if suffix in PICTURES:
            write_picture(draft, suffix[1:], labeling, None)
        elif suffix in RASTERS:
            blocks, place = labeling.label_blocks(), metric.georeference
            write_raster(draft, RasterBlocks(metric.shape, "int32", blocks, place, nodata=0))
        else:
            write_records(draft, records_of(region_properties(labeling)))


def save_linked_map(linked: LinkedMap, path: str, overwrite: bool) -> None:
    suffix = check_target(path, PLAN_FORMATS, overwrite)
    if suffix in RASTERS:
        save_islands(linked.labeling, path, overwrite)
        return
    with replacing(path) as draft, naming(path):
        if suffix in PICTURES:
            write_picture(draft, suffix[1:], linked.labeling, linked.link_set)
        elif suffix == ".csv":
            write_records(draft, linked.link_set.table())
        else:
            write_geojson(draft, lines_of(linked.link_set))


def lines_of(link_set: LinkSet) -> Lines:
    """Return each link as a line from its lower island, in map coordinates or as (col, row)."""
    links, metric, place = link_set.links, link_set.metric, link_set.metric.georeference
    long_span = metric.shape[1] / 2 if metric.wrap else np.inf
    if place.is_geographic:
        long_span = 180 / np.abs(coefficients(place.transform)[:2]).max()
    lines = link_set.polylines(long_span).reversed(links.a > links.b)
    rows, cols = np.divmod(lines.cells, metric.shape[1])
    if place.transform is None:
        return Lines(cols, rows, lines.offsets, link_set.table(), None, is_planar=True)
    x, y = coordinates(place.transform, rows, cols)
    is_planar = not metric.wrap and not metric.spherical
    return Lines(x, y, lines.offsets, link_set.table(), place.crs, is_planar)


def save_carved(linked: LinkedMap, path: str, width: int, overwrite: bool) -> None:
    check_target(path, CARVED_FORMATS, overwrite)
    metric, blocks = linked.labeling.metric, linked.carved_blocks(width)
    with replacing(path) as draft, naming(path):
        write_mask(draft, RasterBlocks(metric.shape, "bool", blocks, metric.georeference))


def conefor_paths(prefix: str) -> tuple[str, str]:
    return f"{prefix}_nodes.txt", f"{prefix}_distances.txt"


def save_conefor(labeling: Labeling, link_set: LinkSet, prefix: str) -> None:
    """Write Conefor's node and distance files: both, or neither."""
    links = link_set.table()[["island_a", "island_b", "length"]]
    node_path, distance_path = conefor_paths(prefix)
    with replacing(node_path) as nodes, replacing(distance_path) as distances:
        write_table(nodes, None, enumerate(areas(labeling).tolist(), 1), "\t")
        write_table(distances, None, record_rows(links), "\t")
