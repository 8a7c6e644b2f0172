"""Writing a Steiner tree on a map."""

import numpy as np

from skerry.bridges.draw import write_picture
from skerry.bridges.engine.filled_map import FilledMap
from skerry.bridges.write.map_files import save_islands, write_layers
from skerry.errors import naming
from skerry.io.targets import PICTURES, RASTERS, check_target
from skerry.io.text.write import write_records
from skerry.io.vector.features import Regions
from skerry.labeling.region_properties import sizes
from skerry.model.tables import records_of
from skerry.results.formats import ISLAND_FORMATS
from skerry.runtime.atomic import replacing


def save_filled_map(filled: FilledMap, path: str, overwrite: bool) -> None:
    suffix = check_target(path, ISLAND_FORMATS, overwrite)
    labeling = filled.labeling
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
