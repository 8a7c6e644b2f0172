"""Writing GeoTIFF."""

import os
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import DTypeLike

from skerry.errors import InputError
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.gdal import import_rasterio, open_raster
from skerry.model.georeference import as_crs, coefficients
from skerry.runtime.arrays import Array

_TILE = 256


def write_geotiff(path: str, raster: RasterBlocks) -> None:
    """Write a tiled, compressed raster."""
    rasterio = import_rasterio()
    rows, cols = raster.shape
    transform, crs = raster.georeference
    dtype = "uint8" if raster.dtype == "bool" else raster.dtype
    profile = {
        "width": cols,
        "height": rows,
        "count": 1,
        "dtype": dtype,
        "nodata": raster.nodata,
        "crs": crs and as_crs(crs),
    }
    if transform is not None:
        profile["transform"] = rasterio.Affine(*coefficients(transform))
    options = {"tiled": True, "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
    written = top = 0
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=64 << 20, GDAL_PAM_ENABLED="YES"),
            rasterio.open(os.path.abspath(path), "w", "GTiff", **profile, **options) as dataset,
        ):
            for block in _rows_of_tiles(raster.blocks, dtype):
                dataset.write(block, 1, window=((top, top + len(block)), (0, cols)))
                written = zlib.crc32(block.data, written)
                top = top + len(block)
    except rasterio.errors.RasterioError as error:
        raise OSError(
            f"GDAL could not write it ({error.__cause__ or error}); is the disk full?"
        ) from error
    # GDAL can meet a full disk while closing a file and still report success.
    if _checksum(path) != written:
        raise OSError("it did not read back as written; is the disk full?")


def _rows_of_tiles(blocks: Iterable[Array], dtype: DTypeLike) -> Iterator[Array]:
    """Regroup rows so that no tile is compressed twice."""
    held: list[Array] = []
    for block in blocks:
        while len(block):
            wanted = _TILE - sum(map(len, held))
            held.append(block[:wanted])
            block = block[wanted:]
            if len(held[-1]) == wanted:
                yield np.concatenate(held, dtype=dtype)
                held = []
    if held:
        yield np.concatenate(held, dtype=dtype)


def _checksum(path: str) -> int | None:
    checksum = 0
    try:
        values = open_raster(path, 1, None).values
        for top in range(0, values.shape[0], _TILE):
            checksum = zlib.crc32(values[top : top + _TILE].data, checksum)
    except InputError:
        return None
    return checksum
