"""Reading GeoTIFF and GDAL's other formats, through rasterio, and never through the network."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from html import unescape
from typing import Any

from skerry.errors import InputError, require, warn
from skerry.io.windows import Windows
from skerry.model.grid import Grid
from skerry.runtime.arrays import Array

MAX_RASTER_CELLS = 2**40
MAX_RASTER_WIDTH = 2**24
_DEEPEST_VRT = 8

# These drivers fetch from services, or open other datasets by a name that a file gives them.
_REMOTE_DRIVERS = {
    *("DAAS", "EEDA", "EEDAI", "HTTP", "NGW", "OGCAPI", "PLMOSAIC", "PostGISRaster", "WCS"),
    *("WMS", "WMTS", "STACIT", "STACTA", "GTI", "KMLSUPEROVERLAY", "DERIVED", "GDALG", "MRF"),
}
_OFFLINE = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_HTTP_PROXY": "offline://none",  # No such scheme, so a request fails before it connects.
    "GDAL_HTTPS_PROXY": "offline://none",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
}
_VRT_SOURCE = re.compile(
    r"""<Source(?:Filename|Dataset)\b[^>]*>([^<]*)<|Source(?:Filename|Dataset)\s*=\s*["']([^"']*)""",
    re.IGNORECASE,
)


def import_rasterio() -> Any:
    rasterio = require("rasterio", "geo", "a georeferenced raster")
    # A map need not have a georeference. Only this lasting kind of filter is safe with threads.
    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
    return rasterio


@cache
def _local_drivers() -> list[str]:
    with import_rasterio().Env() as environment:
        return sorted(set(environment.drivers()) - _REMOTE_DRIVERS)


@contextmanager
def opened(path: str) -> Iterator[Any]:
    """Open a local dataset, and turn GDAL's errors into ours."""
    rasterio, drivers = import_rasterio(), _local_drivers()
    try:
        with (
            rasterio.Env(**_OFFLINE),
            rasterio.io.DatasetReader(os.path.abspath(path), driver=drivers) as dataset,
        ):
            yield dataset
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError) as error:
        cause = error.__cause__ or error
        raise InputError(
            f"the raster is damaged, truncated or of an unknown kind: {cause}"
        ) from error


def _refuse_remote_sources(path: str, depth: int = 0) -> None:
    """Check that a virtual raster is made of local files only."""
    with open(path, "rb") as file:
        if b"<VRTDataset" not in file.read(1024):
            if depth:
                with opened(path):
                    return
            return
        file.seek(0)
        text = file.read().decode("utf-8", "replace")
    for name in {unescape(a or b) for a, b in _VRT_SOURCE.findall(text)}:
        source = os.path.join(os.path.dirname(path), name)
        if depth == _DEEPEST_VRT or not os.path.isfile(source):
            raise InputError(f"its source {name!r:.80} is not a local file; Skerry fetches nothing")
        if "VRTRawRasterBand" not in text:
            _refuse_remote_sources(source, depth + 1)


class _RasterWindows(Windows):
    def __init__(self, path: str, dataset: Any, band: int) -> None:
        dtype, block_rows = dataset.dtypes[band - 1], dataset.block_shapes[band - 1][0]
        super().__init__(path, dataset.shape, dtype, block_rows)
        self._band = band
        self._masked = any(flag.name == "per_dataset" for flag in dataset.mask_flag_enums[band - 1])

    def read(self, top: int, bottom: int) -> Array:
        with opened(self.path) as dataset:  # Closing it frees GDAL's cache of blocks.
            window = ((top, bottom), (0, self.shape[1]))
            block: Array = dataset.read(self._band, window=window, masked=self._masked)
            return block


def georeference(dataset: Any) -> dict[str, Any]:
    """Return a dataset's `transform` and `crs`, where it has them."""
    if dataset.transform.is_identity and not dataset.crs:
        return {}
    return {"transform": dataset.transform, "crs": dataset.crs or None}


def open_raster(path: str, band: int) -> Grid:
    if os.path.isfile(path):
        _refuse_remote_sources(path)
    with opened(path) as dataset:
        if not 1 <= band <= dataset.count:
            raise InputError(f"it has no band {band}: it has {dataset.count}")
        if "complex" in dataset.dtypes[band - 1]:
            raise InputError("it holds complex numbers; a map holds real ones")
        rows, cols = dataset.shape
        if rows * cols > MAX_RASTER_CELLS or cols > MAX_RASTER_WIDTH:
            raise InputError(
                f"it claims {rows:,} x {cols:,} cells; the limits are {MAX_RASTER_WIDTH:,} "
                f"columns and {MAX_RASTER_CELLS:,} cells"
            )
        if (dataset.scales[band - 1], dataset.offsets[band - 1]) != (1, 0):
            warn("the band has a scale or an offset, which is not applied: values are as stored")
        windows = _RasterWindows(path, dataset, band)
        return Grid(windows, nodata=dataset.nodatavals[band - 1], **georeference(dataset))


def is_georeferenced(path: str) -> bool:
    """Return whether GDAL finds a georeference or a nodata value, or more than a picture."""
    with opened(path) as dataset:
        is_picture = dataset.dtypes[0] in ("uint8", "uint16") and dataset.count <= 4
        return bool(georeference(dataset)) or dataset.nodata is not None or not is_picture
