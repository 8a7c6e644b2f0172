"""Choosing between Pillow, which reads a file as a picture, and GDAL, which reads it as data."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec

from skerry.errors import warn
from skerry.io.raster import gdal, image
from skerry.model.grid import Grid
from skerry.model.reading import Reading


def read_raster_or_image(path: str, kind: str, reading: Reading) -> Grid:
    if kind == "image":
        reading.refuse_all_but("an image")
        return _read_image(path)
    reading.refuse_all_but("a raster", "band", "layer")
    if kind == "raster" or reading.band not in (None, 1) or reading.layer is not None:
        return gdal.open_raster(path, reading.band, reading.layer)
    tiff = image.inspect_tiff(path)
    if not tiff.is_picture or _has_sidecar(path):
        return gdal.open_raster(path, reading.band, None)
    if find_spec("rasterio") and not gdal.is_picture(path):
        return gdal.open_raster(path, reading.band, None)
    if tiff.is_rotated:
        warn("the TIFF's orientation tag was ignored, as GDAL does: its rows are as stored")
    if tiff.is_rotated or tiff.is_sparse:  # Pillow gets both wrong.
        return gdal.read_picture(path, tiff.shading)
    return image.read_image(path, rotate=False)


def _read_image(path: str) -> Grid:
    if not _has_sidecar(path):
        return image.read_image(path, rotate=True)
    with gdal.opened(path) as dataset:
        place = gdal.georeference(dataset)
        nodata = dataset.nodata if dataset.count == 1 else None
        has_palette = dataset.colorinterp[0].name == "palette"
    # A georeference describes the pixels as they are stored.
    grid = replace(image.read_image(path, rotate=not place), **place)
    return grid if nodata is None or has_palette or grid.nodata else replace(grid, nodata=nodata)


def _has_sidecar(path: str) -> bool:
    """Return whether a world file, or GDAL's notes on a georeference or nodata, lie beside it."""
    stem = os.path.splitext(path)[0]
    suffix = os.path.splitext(path)[1].lower()
    endings = (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")
    if any(os.path.isfile(stem + end) or os.path.isfile(stem + end.upper()) for end in endings):
        return True
    with suppress(OSError), open(path + ".aux.xml", "rb") as file:
        return bool(re.search(rb"<(GeoTransform|SRS|NoDataValue)", file.read()))
    return False
