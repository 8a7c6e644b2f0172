"""The outlines of a map's patches, whether those are polygons or cells."""

import numpy as np

from skerry.errors import InputError, require
from skerry.labeling.labeling import Labeling
from skerry.runtime.arrays import Array


def shapes_of(labeling: Labeling) -> Array:
    if labeling.outlines is not None:
        return labeling.outlines.shapes
    require("rasterio", "geo", "outlines")
    from skerry.geometry.overlay import trace_outlines

    transform = labeling.metric.georeference.transform
    if transform is None:
        raise InputError("polygons need a map with a georeference to be laid on")
    return trace_outlines(np.asarray(labeling.labels()), labeling.count, transform)
