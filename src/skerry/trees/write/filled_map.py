"""Writing a Steiner tree on a map."""

import numpy as np

from skerry.bridges.draw import write_picture
from skerry.bridges.engine.filled_map import FilledMap
from skerry.bridges.write.map_files import labels_of, write_layers
from skerry.io.raster.write import write_raster
from skerry.io.targets import PICTURES, RASTERS
from skerry.io.text.write import write_records
from skerry.io.vector.features import Regions
from skerry.labeling.region_properties import sizes
from skerry.model.tables import records_of
from skerry.results.files import saving
from skerry.results.formats import ISLAND_FORMATS


def save_filled_map(filled: FilledMap, path: str, overwrite: bool) -> None:
    labeling = filled.labeling
    with saving(path, ISLAND_FORMATS, overwrite) as (draft, suffix):
        if suffix in RASTERS:
            write_raster(draft, labels_of(labeling))
        elif suffix in PICTURES:
            write_picture(draft, suffix[1:], labeling, filled, filled.costs)
        elif suffix == ".csv":
            write_records(draft, filled.table())
        else:
            islands = records_of(sizes(labeling) | {"network": filled.networks + 1})
            numbers = np.zeros(labeling.metric.shape, np.int32)
            numbers.flat[filled.cells] = np.arange(1, len(filled.cells) + 1)
            cells = Regions(numbers, *labeling.metric.georeference, filled.table())
            write_layers(draft, labeling, islands, cells)
