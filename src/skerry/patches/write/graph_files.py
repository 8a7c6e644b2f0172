"""Writing a patch graph, in the format that a file's extension names."""

import math

from skerry.bridges.write.map_files import labels_of, lines_of, write_layers
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.targets import PICTURES, RASTERS
from skerry.io.text.write import write_records
from skerry.io.vector.geojson import write_geojson
from skerry.patches.data import PatchData
from skerry.patches.draw.pictures import write_patch_picture
from skerry.results.files import saving
from skerry.results.formats import GRAPH_FORMATS
from skerry.runtime.arrays import Array
from skerry.sources.checks import one_of


def save_patch_graph(data: PatchData, path: str, overwrite: bool, table: str) -> None:
    tables = {"patches": data.patch_table, "links": data.full_link_table}
    tables["protconn"] = data.protconn_table
    one_of(table, "table", tables)
    with saving(path, GRAPH_FORMATS, overwrite) as (draft, suffix):
        if suffix == ".csv":
            write_records(draft, tables[table]())
            return
        linked = data.map_for(f"a {suffix} file").linked
        if suffix in PICTURES:
            write_patch_picture(draft, suffix[1:], data)
        elif suffix in RASTERS:
            write_raster(draft, labels_of(linked.labeling))
        elif suffix == ".geojson":
            write_geojson(draft, lines_of(linked.link_set, data.full_link_table()))
        else:
            lines = lines_of(linked.link_set, data.full_link_table())
            write_layers(draft, linked.labeling, data.patch_table(), lines)


def write_corridors(path: str, data: PatchData, corridors: Array) -> None:
    metric = data.map_for("corridors").linked.labeling.metric
    raster = RasterBlocks(metric.shape, "float64", [corridors], metric.georeference, math.nan)
    write_raster(path, raster)
