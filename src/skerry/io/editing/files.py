"""Writing a map with some cells changed. What is written must read back as exactly that map."""

import io
import os
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.io.detect import kind_of, read_source
from skerry.io.detect_text import read_text, xml_root
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.reading import Reading
from skerry.io.targets import RASTERS, suffix_of
from skerry.io.text.decoding import text_and_encoding
from skerry.io.text.write import write_table
from skerry.model.filling import stored_value, with_cells_set
from skerry.model.georeference import Georeference
from skerry.model.grid import Grid, in_memory
from skerry.model.values import canonical, is_text, split_missing
from skerry.runtime.arrays import Array

IMAGES = (".png", ".bmp", ".gif", ".pbm", ".pgm", ".ppm")
_TILED_JSON = re.compile(r'\ufeff?\s*\{.*"layers"\s*:', re.DOTALL)


class Original(NamedTuple):
    """A map, and the file and the options from which it was read."""

    grid: Grid
    path: str
    reading: Reading

    def data(self, most: int = -1) -> bytes:
        if self.grid.provenance.piped is not None:
            return self.grid.provenance.piped
        with open(self.path, "rb") as file:
            return file.read(most)

    @property
    def kind(self) -> str:
        return "raster" if os.path.isdir(self.path) else kind_of(self.data(4096)[:4096])


def way_to_write(original: Original, target: str, fill: str) -> str:
    """Return "text", "image" or "tiff" to edit the original, or "values" to write those anew."""
    stored_value(original.grid, fill)
    kind, suffix = original.kind, suffix_of(target)
    is_same = suffix == suffix_of(original.path) or original.path == "-"
    if suffix in IMAGES and kind == "image":
        return kind
    if suffix in RASTERS and (suffix == ".npy" or not is_text(original.grid.values)):
        return "tiff" if kind == "tiff" and suffix != ".npy" else "values"
    if kind == "text" and suffix not in (*IMAGES, *RASTERS) and (is_same or suffix != ".csv"):
        return kind
    if suffix in (".csv", ".txt"):
        return "values"
    raise InputError("--fill writes this map in its own format if it can, or as .csv, .txt or .npy")


def write_filled(original: Original, path: str, way: str, cells: Array, fill: str) -> None:
    grid = in_memory(original.grid)
    filled, value = with_cells_set(grid, cells, fill), stored_value(grid, fill)
    with warnings.catch_warnings(action="ignore"):  # The first reading gave them.
        if way == "values":
            return _write_values(path, filled)
        if way == "text":
            return _write_text(original, path, filled, cells, value, fill)
        (_write_image if way == "image" else _write_tiff)(original, path, filled, cells, value)
        if not _are_same(read_source(path, original.reading._replace(stream=False)), filled):
            raise InputError(f"the file's format cannot hold {fill!r} exactly; write .npy")


def _are_same(first: Grid, second: Grid) -> bool:
    (ours, our_gaps), (theirs, gaps) = (split_missing(x.values, x.nodata) for x in (first, second))
    if ours.shape != theirs.shape or not np.array_equal(our_gaps, gaps):  # type: ignore[arg-type]
        return False
    if is_text(ours) != is_text(theirs):
        ours, theirs = (np.vectorize(canonical, [object])(each) for each in (ours, theirs))
    return bool(((ours == theirs) | (False if gaps is None else gaps)).all())


def _write_text(
    original: Original, path: str, filled: Grid, cells: Array, value: Any, typed: str
) -> None:
    data = original.data()
    text, encoding = text_and_encoding(data)
    edits = _edited(text, original, cells, value, typed) if len(cells) else [(text, True)]
    for edited, is_certain in edits:
        with suppress(InputError, UnicodeError):
            is_right = is_certain or _are_same(
                read_text(edited, original.reading, original.path), filled
            )
            if is_right and text.encode(encoding) == data:
                with open(path, "wb") as file:
                    file.write(edited.encode(encoding))
                return
    raise InputError(
        f"with {typed!r:.40} in it, the text would not read back as the same map; "
        "choose a fill like the map's own cells, or write .npy"
    )


def _edited(
    text: str, original: Original, cells: Array, value: Any, typed: str
) -> Iterator[tuple[str, bool]]:
    from skerry.io.editing.text import edited_texts
    from skerry.io.editing.tiled import edited_map

    is_xml = xml_root(text.removeprefix("\ufeff")) == "map"
    if is_xml or _TILED_JSON.match(text):
        yield (
            edited_map(text, is_xml, original.reading.layer, original.grid.shape, cells, value),
            False,
        )
    else:
        yield from edited_texts(text, original.grid, cells, value, typed)


def _write_values(path: str, grid: Grid) -> None:
    values = grid.values
    if path.endswith(RASTERS):
        place, dtype = Georeference(grid.transform, grid.crs), values.dtype.name
        if is_text(values):
            return np.save(path, values)
        return write_raster(path, RasterBlocks(grid.shape, dtype, [values], place, grid.nodata))
    rows = (values.astype(np.uint8) if values.dtype == bool else values).tolist()
    write_table(path, None, rows, "," if path.endswith(".csv") else " ")


def _write_tiff(original: Original, path: str, filled: Grid, cells: Array, value: Any) -> None:
    """A copy keeps the other bands, the colour table and the tags."""
    from skerry.io.raster.gdal import import_rasterio

    rasterio, band = import_rasterio(), original.reading.band or 1
    if (piped := original.grid.provenance.piped) is None:
        shutil.copyfile(original.path, path)
    else:
        with open(path, "wb") as file:
            file.write(piped)
    try:
        with rasterio.open(os.path.abspath(path), "r+", IGNORE_COG_LAYOUT_BREAK="YES") as dataset:
            values = dataset.read(band)
            values.flat[cells] = value
            dataset.write(values, band)
            if filled.transform is not None and dataset.transform.is_identity:  # From a world file.
                dataset.transform, dataset.crs = filled.transform, filled.crs
            if factors := dataset.overviews(band):
                dataset.build_overviews(factors)
    except (rasterio.errors.RasterioError, OverflowError) as error:
        raise OSError(f"GDAL could not edit it ({error})") from error


def _write_image(original: Original, path: str, filled: Grid, cells: Array, value: Any) -> None:
    from PIL import ImageOps

    from skerry.io.raster.image import opened

    with opened(io.BytesIO(original.data())) as stored:
        image, shading = ImageOps.exif_transpose(stored), filled.provenance.shading
    like = np.argwhere(np.asarray(original.grid.values) == value)[:1].tolist()
    pixel: Any = value
    if like:
        pixel = image.getpixel((like[0][1], like[0][0]))
    elif image.mode not in ("L", "I", "I;16"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        colour = value if shading and shading.colour else value * 0x010101
        pixel = (colour >> 16 & 255, colour >> 8 & 255, colour & 255, 255)[: len(image.mode)]
    for row, col in zip(
        *(each.tolist() for each in np.divmod(cells, filled.shape[1])), strict=True
    ):
        image.putpixel((col, row), pixel)
    image.save(path, **{key: image.info[key] for key in ("dpi",) if key in image.info})
