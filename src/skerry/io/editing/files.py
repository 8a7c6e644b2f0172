"""Writing a map with some cells changed. What is written must read back as exactly that map."""

import codecs
import io
import os
import re
import shutil
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np

from skerry.errors import InputError, warn
from skerry.io.contents import xml_root
from skerry.io.detect import kind_of, read_source
from skerry.io.detect_text import read_text
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.targets import RASTERS, check_target, suffix_of
from skerry.io.text.decoding import text_and_encoding
from skerry.io.text.lines import PACKED
from skerry.io.text.tilesets import check_is_tile
from skerry.io.text.write import write_table
from skerry.model.filling import Change, stored_value, with_changes
from skerry.model.georeference import Georeference
from skerry.model.grid import Grid, Origin, in_memory
from skerry.model.reading import Reading
from skerry.model.values import canonical, is_text, split_missing
from skerry.runtime.arrays import Array
from skerry.runtime.atomic import replacing, written_together

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGES = (".png", ".bmp", ".gif", ".pbm", ".pgm", ".ppm")
Way = Literal["text", "image", "tiff", "values"]

_HEAD = 4096
_SEPARATORS = (",", ";")  # As a fill they are cells, though a reader could guess otherwise.
# These encodings leave the mark in the text, and so write it back as it was.
_BY_MARK = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_LDTK = re.compile(r'\ufeff?\s*\{.*"(layerInstances|intGridValues)"\s*:', re.DOTALL)
_AUTOMATIC_TILES = re.compile(r'"autoLayerTiles"\s*:\s*\[\s*\{')
_TILED_JSON = re.compile(r'\ufeff?\s*\{.*"layers"\s*:', re.DOTALL)


def _stored_bytes(origin: Origin, most: int = -1) -> bytes:
    if origin.piped is not None:
        return origin.piped
    with open(origin.path, "rb") as file:
        return file.read(most)


def _kind(origin: Origin | None) -> str:
    if origin is None:
        return "array"
    if os.path.isdir(origin.path):
        return "raster"
    try:
        return kind_of(_stored_bytes(origin, _HEAD)[:_HEAD])
    except OSError as error:
        raise InputError(f"cannot read {origin.path} again: {error.strerror}") from error


def way_to_write(grid: Grid, target: str, fills: Sequence[Any]) -> Way:
    """Return the kind of file to edit, or "values" if the map must be written anew."""
    values = [stored_value(grid, fill) for fill in fills]
    origin = grid.provenance.origin
    kind = _kind(origin)
    suffix = suffix_of(target)
    if suffix in IMAGES and kind == "image":
        return "image"
    if suffix in RASTERS and (suffix == ".npy" or not is_text(grid.values)):
        return "tiff" if kind == "tiff" and suffix != ".npy" else "values"
    if origin and kind == "text" and suffix not in (*IMAGES, *RASTERS):
        is_converted = suffix == ".csv" and origin.path and suffix_of(origin.path) != suffix
        if is_converted:
            return "values"
        for value in values if grid.provenance.tilesets else ():
            check_is_tile(grid, value)
        return "text"
    if suffix in (".csv", ".txt"):
        return "values"
    raise InputError(
        "a filled map is written in its own format if it can be, or as .csv, .txt or .npy"
    )


def write_filled(
    grid: Grid, target: str, way: Way, changes: Sequence[Change], overwrite: bool
) -> None:
    """Write a map with some cells changed."""
    grid = in_memory(grid)
    origin = grid.provenance.origin
    filled = with_changes(grid, changes)
    if origin is None or way == "values":
        with replacing(target) as draft:
            _write_values(draft, filled)
    elif way == "text":
        _write_text(origin, target, filled, changes, overwrite)
    else:
        write = _write_image if way == "image" else _write_tiff
        with replacing(target) as draft, _quietly():
            write(origin, draft, grid, changes)
            written = read_source(draft, origin.reading._replace(stream=False))
            if not _are_same(cast(Grid, written), filled):
                raise InputError(
                    f"the file's format cannot hold {_change_names(changes)} exactly; write .npy"
                )


def _quietly() -> AbstractContextManager[None]:
    """Hide the warnings of a second reading, since the first gave them."""
    return warnings.catch_warnings(action="ignore")


def _change_names(changes: Sequence[Change]) -> str:
    return " and ".join(f"{change.typed!r:.40}" for change in changes)


def _are_same(first: Grid, second: Grid) -> bool:
    ours, our_gaps = split_missing(first.values, first.nodata)
    theirs, gaps = split_missing(second.values, second.nodata)
    if ours.shape != theirs.shape or not np.array_equal(our_gaps, gaps):  # type: ignore[arg-type]
        return False
    if is_text(ours) != is_text(theirs):
        ours = np.vectorize(canonical, [object])(ours)
        theirs = np.vectorize(canonical, [object])(theirs)
    return bool(((ours == theirs) | (False if gaps is None else gaps)).all())


def _write_text(
    origin: Origin, target: str, filled: Grid, changes: Sequence[Change], overwrite: bool
) -> None:
    from skerry.io.editing.ldtk import edit_files

    text, encode = _text_and_encoder(_stored_bytes(origin), origin.reading.encoding)
    is_ldtk = bool(_LDTK.match(text))
    with _quietly():
        if is_ldtk:
            texts, edited, reading = edit_files(text.lstrip("\ufeff"), origin, target, changes)
        else:
            edited, reading = _edit_text(text, origin, target, filled.shape, changes)
            texts = {target: edited}
        try:
            files = {path: encode(each) for path, each in texts.items()}
            is_right = _are_same(cast(Grid, read_text(edited, reading, origin.path)), filled)
        except (InputError, UnicodeError):
            is_right = False
    if not is_right:
        raise InputError(
            f"with {_change_names(changes)} in it, the text would not read back as the same map; "
            "choose a fill like the map's own cells, or write .npy"
        )
    _write_all(files, overwrite)
    if is_ldtk and _AUTOMATIC_TILES.search(edited):
        warn(
            "only the IntGrid was changed, so the automatic layers have their old tiles; "
            "LDtk redraws those when you next edit their rules, or those cells"
        )


def _write_all(files: dict[str, bytes], overwrite: bool) -> None:
    with written_together():
        for path, data in files.items():
            with suppress(OSError):  # The check names the cause.
                os.mkdir(os.path.dirname(path))
            check_target(path, [suffix_of(path)], overwrite)
            with replacing(path) as draft, open(draft, "wb") as file:
                file.write(data)


def _text_and_encoder(data: bytes, encoding: str | None) -> tuple[str, Callable[[str], bytes]]:
    """Return a file's text, and what stores a text with the same encoding and byte order mark."""
    encoding = text_and_encoding(data, encoding)[1]
    encoding = next((exact for mark, exact in _BY_MARK.items() if data.startswith(mark)), encoding)
    return data.decode(encoding), partial(str.encode, encoding=encoding)


def _edit_text(
    text: str, origin: Origin, target: str, shape: tuple[int, int], changes: Sequence[Change]
) -> tuple[str, Reading]:
    """Return the new text, and how to read it back."""
    from skerry.io.editing.paths import mover, with_paths_moved
    from skerry.io.editing.text import edit_text
    from skerry.io.editing.tiled import edit_map

    reading = origin.reading
    is_xml = xml_root(text.removeprefix("\ufeff")) == "map"
    if is_xml or _TILED_JSON.match(text):
        for cells, value, _ in changes:
            text = edit_map(text, is_xml, reading.layer, shape, cells, value)
        return with_paths_moved(text, is_xml, mover(origin.path, target)), reading
    for change in changes:
        located = cast(Grid, read_text(text, reading._replace(locates=True), origin.path))
        if located.shape != shape:
            raise InputError("the map's file changed after it was read; start again")
        text = edit_text(text, located, *change)
        reading = reading._replace(drawn=located.provenance.is_drawing)
        is_packed = all(run.sep == PACKED for run in located.provenance.runs)
        if is_packed and change.value in _SEPARATORS:
            reading = reading._replace(sep=PACKED)
    return text, reading


def _write_values(path: str, grid: Grid) -> None:
    values = grid.values
    if path.endswith(RASTERS):
        place = Georeference(grid.transform, grid.crs)
        dtype = values.dtype.name
        if is_text(values):
            return np.save(path, values)
        return write_raster(path, RasterBlocks(grid.shape, dtype, [values], place, grid.nodata))
    rows = (values.astype(np.uint8) if values.dtype == bool else values).tolist()
    write_table(path, None, rows, "," if path.endswith(".csv") else " ")


def _write_tiff(origin: Origin, path: str, grid: Grid, changes: Sequence[Change]) -> None:
    """Copy a TIFF, and change some cells of one band in the copy.

    A copy keeps the other bands, the colour table and the tags.
    """
    from skerry.io.raster.gdal import band_number, import_rasterio

    rasterio = import_rasterio()
    if origin.piped is None:
        shutil.copyfile(origin.path, path)
    else:
        with open(path, "wb") as file:
            file.write(origin.piped)
    try:
        with rasterio.open(os.path.abspath(path), "r+", IGNORE_COG_LAYOUT_BREAK="YES") as dataset:
            band = band_number(dataset, origin.reading.band or 1)
            values = dataset.read(band)
            for change in changes:
                values.flat[change.cells] = change.value
            dataset.write(values, band)
            if grid.transform is not None and dataset.transform.is_identity:  # From a world file.
                dataset.transform = grid.transform
                dataset.crs = grid.crs
            if factors := dataset.overviews(band):
                dataset.build_overviews(factors)
    except (rasterio.errors.RasterioError, OverflowError) as error:
        raise OSError(f"GDAL could not edit it ({error})") from error


def _write_image(origin: Origin, path: str, grid: Grid, changes: Sequence[Change]) -> None:
    from PIL import ImageOps

    from skerry.io.raster.image import opened

    with opened(io.BytesIO(_stored_bytes(origin))) as stored:
        image = ImageOps.exif_transpose(stored)
    for change in changes:
        image = _paint(image, grid, change.cells, change.value)
    image.save(path, **{key: image.info[key] for key in ("dpi",) if key in image.info})


def _paint(image: "Image", grid: Grid, cells: Array, value: Any) -> "Image":
    shading = grid.provenance.shading
    like = np.argwhere(np.asarray(grid.values) == value)[:1].tolist()
    pixel: Any = value
    if like:
        pixel = image.getpixel((like[0][1], like[0][0]))
    elif image.mode not in ("L", "I", "I;16"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        colour = value if shading and shading.colour else value * 0x010101
        pixel = (colour >> 16 & 255, colour >> 8 & 255, colour & 255, 255)[: len(image.mode)]
    for cell in cells.tolist():
        row, col = divmod(cell, grid.shape[1])
        image.putpixel((col, row), pixel)
    return image
