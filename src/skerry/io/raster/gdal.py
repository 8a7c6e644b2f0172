"""Reading GeoTIFF and GDAL's other formats, through rasterio, and never through the network."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from html import unescape
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.errors import InputError, require, warn
from skerry.io.layers import layer_index, listed_names, picker
from skerry.io.raster.pixels import (
    CHANNELS_CUT,
    COLOUR,
    as_grey_if_possible,
    pack_colours,
    picture_grid,
    with_palette,
)
from skerry.io.windows import Windows
from skerry.model.georeference import DEGREES_EAST, as_crs
from skerry.model.grid import Grid, Provenance, Shading, check_claim, in_memory, with_provenance
from skerry.model.values import split_missing
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.threads import spans

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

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
_COLOUR_NAME = re.compile(r"\b(red|green|blue|[rgb])\b|^(band|b|layer)[ _]?\d")
_ALPHA_NAME = re.compile(r"\b(alpha|a|mask|transparency|opacity)\b")
_SAMPLE_SIDE = 1024
_CONTAINER_DRIVERS = ("netCDF", "HDF5", "GPKG")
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
def opened(path: str, subdataset: str | None = None) -> Iterator[Any]:
    """Open a local dataset, and turn GDAL's errors into ours."""
    rasterio = import_rasterio()
    drivers = _local_drivers()
    try:
        with (
            rasterio.Env(**_OFFLINE),
            rasterio.io.DatasetReader(
                subdataset or os.path.abspath(path), driver=drivers
            ) as dataset,
        ):
            yield dataset
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError) as error:
        cause = str(error.__cause__ or error)
        if "not recognized as" in cause:
            raise InputError("it is neither text nor a format that Skerry or GDAL knows") from error
        is_unsupported = re.search(r"codec|support|not configured", cause, re.IGNORECASE)
        fault = (
            "of a kind that GDAL cannot read"
            if is_unsupported
            else "damaged, truncated or malformed"
        )
        raise InputError(f"the raster is {fault}: {cause}") from error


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


class _BandWindows(Windows):
    def __init__(
        self, path: str, subdataset: str | None, dataset: "DatasetReader", band: int
    ) -> None:
        dtype = dataset.dtypes[band - 1]
        block_rows = dataset.block_shapes[band - 1][0]
        super().__init__(path, dataset.shape, dtype, block_rows)
        self._subdataset = subdataset
        self._band = band
        flags = {flag.name for flag in dataset.mask_flag_enums[band - 1]}
        # rasterio gives a nodata value as a double, which cannot hold every 64-bit integer.
        self.is_masked = "per_dataset" in flags or (dtype.endswith("int64") and "nodata" in flags)
        if "alpha" in flags and _has_false_alpha(dataset):
            self.is_masked = False

    def read(self, top: int, bottom: int) -> Array:
        # Closing the dataset frees GDAL's cache of blocks.
        with opened(self.path, self._subdataset) as dataset:
            window = ((top, bottom), (0, self.shape[1]))
            block: Array = dataset.read(self._band, window=window, masked=self.is_masked)
            return block


class _ColourWindows(Windows):
    def __init__(self, path: str, dataset: "DatasetReader") -> None:
        super().__init__(path, dataset.shape, np.int32, dataset.block_shapes[0][0])

    def read(self, top: int, bottom: int) -> Array:
        with opened(self.path) as dataset:
            window = ((top, bottom), (0, self.shape[1]))
            channels = dataset.read((1, 2, 3), window=window)
            is_hidden = dataset.dataset_mask(window=window) < 128
        values = pack_colours(*channels >> 8 * (channels.itemsize - 1))
        return np.ma.masked_array(values, is_hidden) if is_hidden.any() else values


def georeference(dataset: "DatasetReader") -> dict[str, Any]:
    """Return a dataset's `transform` and `crs`, where it has them."""
    if dataset.transform.is_identity and not dataset.crs:
        return {}
    # NetCDF may mark its axes as longitude and latitude, and name no CRS.
    units = {value for key, value in dataset.tags().items() if key.endswith("#units")}
    is_marked = dataset.driver == "netCDF" and not units.isdisjoint(DEGREES_EAST)
    is_marked &= abs(dataset.bounds.left) <= 720 and abs(dataset.bounds.top) <= 180
    crs = dataset.crs or (as_crs("EPSG:4326") if is_marked else None)
    return {"transform": dataset.transform, "crs": crs}


def open_raster(path: str, band: int | str | None, layer: str | int | None) -> Grid:
    """Return one band of a raster, whose values are read by windows.

    With no band, red, green and blue are read as colours. Any other raster must have only one.
    """
    if os.path.isfile(path):
        _refuse_remote_sources(path)
    subdataset = _subdataset(path, layer)
    with opened(path, subdataset) as dataset:
        if band is not None:
            band = band_number(dataset, band)
        _check_raster(dataset, band or 1)
        if band is None and not subdataset and _is_colour(dataset):
            if dataset.dtypes[0] == "uint16":
                warn(f"{CHANNELS_CUT}, and so does {Option('band')}")
            provenance = Provenance(shading=COLOUR)
            return Grid(
                _ColourWindows(path, dataset), **georeference(dataset), provenance=provenance
            )
        index = (band or _only_band(dataset)) - 1
        _check_raster(dataset, index + 1)
        provenance = Provenance(
            scaling=(dataset.scales[index], dataset.offsets[index]),
            palette=_palette(dataset, index + 1),
        )
        windows = _BandWindows(path, subdataset, dataset, index + 1)
        is_inexact = windows.is_masked and abs(dataset.nodatavals[index] or 0) >= 2**53
        return Grid(
            windows,
            nodata=None if is_inexact and windows.dtype.kind != "f" else dataset.nodatavals[index],
            provenance=provenance,
            **georeference(dataset),
        )


def _palette(dataset: "DatasetReader", band: int) -> dict[int, int] | None:
    if dataset.colorinterp[band - 1].name != "palette":
        return None
    table = dataset.colormap(band).items()
    return {index: red << 16 | green << 8 | blue for index, (red, green, blue, _) in table}


def _data_bands(dataset: "DatasetReader") -> list[int]:
    meanings = enumerate(dataset.colorinterp, 1)
    return [band for band, x in meanings if x.name != "alpha" or _has_false_alpha(dataset)]


def _has_false_alpha(dataset: "DatasetReader") -> bool:
    """Return whether a fourth band of bytes is data. GDAL marks any such band as transparency."""
    if dataset.count != 4 or dataset.colorinterp[3].name != "alpha" or dataset.dtypes[3] != "uint8":
        return False
    name = (dataset.descriptions[3] or "").lower()
    if name and not _COLOUR_NAME.search(name):
        return not _ALPHA_NAME.search(name)
    sample = dataset.read(4, out_shape=tuple(min(side, _SAMPLE_SIDE) for side in dataset.shape))
    opaque = np.count_nonzero(sample == 255)
    return bool(np.count_nonzero(sample) - opaque > opaque)  # Soft edges are few.


def _only_band(dataset: "DatasetReader") -> int:
    """Return the band that has data. Refuse a raster in which several have."""
    bands = _data_bands(dataset) or [1]
    filled = list(islice((x for x in bands if len(bands) == 1 or _has_data(dataset, x)), 2))
    if len(filled) > 1:
        raise InputError(
            f"it has the bands {_listed_bands(dataset)}; {picker(bands, 'band')} picks one "
            "by its number or name"
        )
    return (filled or bands)[0]


def _has_data(dataset: "DatasetReader", band: int) -> bool:
    """Return whether a band has any value but 0 and nodata."""
    rows, cols = dataset.shape
    for some in spans(rows, max(1, _SAMPLE_SIDE**2 // cols)):
        block = dataset.read(band, window=(some, (0, cols)))
        values, missing = split_missing(block, dataset.nodatavals[band - 1])
        if (values if missing is None else values[~missing]).any():
            return True
    return False


def _listed_bands(dataset: "DatasetReader") -> str:
    return listed_names([name or number for number, name in enumerate(dataset.descriptions, 1)])


def band_number(dataset: "DatasetReader", wanted: str | int) -> int:
    """Return the number of the band that a text numbers, or else describes."""
    if isinstance(wanted, int):
        return wanted
    if wanted.isdecimal() and 1 <= int(wanted[:9]) <= dataset.count:
        return int(wanted)
    found = [number for number, name in enumerate(dataset.descriptions, 1) if name == wanted]
    if len(found) != 1:
        raise InputError(
            f"it has {'several bands' if found else 'no band'} {wanted!r:.40}: "
            f"it has {dataset.count}, called {_listed_bands(dataset)}"
        )
    return found[0]


def _subdataset(path: str, layer: str | int | None) -> str | None:
    """Return GDAL's name for the chosen variable of a file that has several."""
    with opened(path) as dataset:
        notes = dataset.tags(ns="SUBDATASETS") if dataset.driver in _CONTAINER_DRIVERS else {}
        found = [value for key, value in notes.items() if key.endswith("_NAME")]
        only = dataset.tags(1).get("NETCDF_VARNAME") if dataset.count else None
        has_bands = bool(dataset.count)
    if has_bands and not found:
        if layer is not None and only is None:
            raise InputError(
                f"it has no layers for {Option('layer')} to pick; {Option('band')} picks a band"
            )
        if layer is not None:
            layer_index([str(only)], layer, "variable")
        return None
    names = [name.rpartition(":")[2].lstrip("/") for name in found]
    if not names:
        raise InputError("it holds no map: none of its variables has two dimensions")
    if layer is None:
        raise InputError(f"it has the variables {listed_names(names)}; {picker(names)} picks one")
    return str(found[layer_index(names, layer, "variable")])


def _check_raster(dataset: "DatasetReader", band: int) -> None:
    if band > dataset.count:
        raise InputError(f"it has no band {band}: it has {dataset.count}")
    if "complex" in dataset.dtypes[band - 1]:
        raise InputError("it holds complex numbers; a map holds real ones")
    rows, cols = dataset.shape
    if rows * cols > MAX_RASTER_CELLS or cols > MAX_RASTER_WIDTH:
        raise InputError(
            f"it claims {rows:,} x {cols:,} cells; the limits are {MAX_RASTER_WIDTH:,} "
            f"columns and {MAX_RASTER_CELLS:,} cells"
        )


def _is_colour(dataset: "DatasetReader") -> bool:
    meanings = [meaning.name for meaning in dataset.colorinterp[:3]]
    # GDAL marks any three bands of bytes as colours, even if they are named after three species.
    names = [name.lower() for name in dataset.descriptions[:3] if name]
    are_named_otherwise = any(not _COLOUR_NAME.search(name) for name in names)
    is_rgb = meanings == ["red", "green", "blue"] and not are_named_otherwise
    # A satellite's 16-bit bands would lose their low byte, which may be all that they hold.
    is_coarse = dataset.dtypes[0] == "uint8" or (dataset.dtypes[0] == "uint16" and not dataset.crs)
    return is_rgb and is_coarse and not _has_false_alpha(dataset)


def is_picture(path: str) -> bool:
    """Return whether GDAL finds no more in a TIFF than a picture has: no georeference or nodata."""
    with opened(path) as dataset:
        is_plain = dataset.dtypes[0] in ("uint8", "uint16") and dataset.count <= 4
        is_plain &= len(_data_bands(dataset)) == 1 or _is_colour(dataset)
        is_scaled = (dataset.scales[0], dataset.offsets[0]) != (1, 0)
        has_mask = any(flag.name == "per_dataset" for flag in dataset.mask_flag_enums[0])
        has_mask &= dataset.colorinterp[-1].name != "alpha"
        has_data_notes = (
            georeference(dataset) or dataset.nodata is not None or is_scaled or has_mask
        )
        return is_plain and not has_data_notes


def read_picture(path: str, grey: Shading) -> Grid:
    """Read a plain TIFF to the values that it would have as a PNG."""
    grid = in_memory(open_raster(path, None, None))
    with opened(path) as dataset:
        # GDAL also gives a palette to a grey picture of one bit, or in which 0 is white.
        has_palette = (
            dataset.colorinterp[0].name == "palette" and grey.white > 1 and not grey.inverted
        )
        palette = np.array(list(dataset.colormap(1).values())) if has_palette else None
    if palette is not None:
        colours = picture_grid(pack_colours(*palette.T[:3])[grid.values], None, COLOUR)
        return with_palette(as_grey_if_possible(colours), grid.values)
    if grid.provenance.shading:
        return as_grey_if_possible(grid)
    return replace(grid, provenance=Provenance(shading=grey))


def read_bands(path: str, first: Grid) -> Iterator[tuple[str | None, Grid]]:
    """Yield the name and the grid of each band of data.

    The file is read once, since its bands may be interleaved.
    """
    with opened(path) as dataset:
        check_claim(dataset.shape, cell_bytes=dataset.count * (first.values.dtype.itemsize + 1))
        numbers = _data_bands(dataset)
        bands = dataset.read(numbers, masked=not _has_false_alpha(dataset))
        facts = [dataset.descriptions, dataset.nodatavals, dataset.scales, dataset.offsets]
    for values, number in zip(bands, numbers, strict=True):
        name, nodata, *scaling = (each[number - 1] for each in facts)
        grid = replace(first, values=values, nodata=nodata)
        yield name, with_provenance(grid, scaling=tuple(scaling))


def band_count(path: str) -> int:
    with opened(path) as dataset:
        return int(dataset.count)
