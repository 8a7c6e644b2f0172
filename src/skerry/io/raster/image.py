"""Images as maps: a grey level or a colour to a cell, and no data where transparent."""

import logging
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from skerry.errors import InputError, warn
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.pixels import CHANNELS_CUT, COLOUR, pack_colours, picture_grid, with_palette
from skerry.model.grid import Grid, Shading, check_claim
from skerry.runtime.locks import ProcessLock

MAX_PIXELS = 2**30
_FORMATS = ["PNG", "BMP", "GIF", "JPEG", "TIFF", "PPM", "WEBP"]
_GEOTIFF_TAGS = {33550, 33922, 34264, 34735, 42113}
_SUBFILE = 254
_MASK = 4  # The kind of subfile that holds transparency.
_BITS = 258
_PHOTOMETRIC = 262
_ORIENTATION = 274
_STRIP_BYTES = 279
_TILE_BYTES = 325
_SAMPLE_FORMAT = 339
_GREY_MAP_HEADER = re.compile(rb"P[25](?:(?:\s|#.*\n)+(\d+)){3}")
_pixel_limit = ProcessLock()
# Pillow logs an error for a TIFF of many bands, which GDAL then reads.
logging.getLogger("PIL.TiffImagePlugin").addHandler(logging.NullHandler())


@contextmanager
def opened(path: str | BinaryIO) -> Iterator[Any]:
    """Open an image under our own limit, which is above the one that Pillow keeps."""
    with _pixel_limit.lock:
        usual = Image.MAX_IMAGE_PIXELS
        Image.MAX_IMAGE_PIXELS = None
        try:
            with Image.open(path, formats=_FORMATS) as image:
                yield image
        except InputError:
            raise
        except (OSError, ValueError, SyntaxError, EOFError) as error:
            raise InputError(f"the image is damaged or truncated: {error}") from error
        finally:
            Image.MAX_IMAGE_PIXELS = usual


class TiffTraits(NamedTuple):
    is_picture: bool  # It has no georeference, nodata value or signed bytes, and is not too large.
    is_rotated: bool = False
    is_sparse: bool = False
    shading: Shading = Shading(False, 255)  # If it is grey.


def inspect_tiff(path: str) -> TiffTraits:
    try:
        # Whichever reader takes the file will report any damage.
        with warnings.catch_warnings(action="ignore"), opened(path) as image:
            tags = image.tag_v2
            is_plain = _GEOTIFF_TAGS.isdisjoint(tags) and math.prod(image.size) <= MAX_PIXELS
            # Pillow takes signed bytes for unsigned, and unsigned 32-bit numbers for signed.
            is_misread = (tags.get(_SAMPLE_FORMAT, (1,))[0], _bits(image)) in ((2, 8), (1, 32))
            block_sizes = tags.get(_STRIP_BYTES) or tags.get(_TILE_BYTES) or (1,)
            is_rotated = tags.get(_ORIENTATION, 1) != 1
            shading = _grey_shading(image, path)
            return TiffTraits(is_plain and not is_misread, is_rotated, 0 in block_sizes, shading)
    except InputError:
        return TiffTraits(is_picture=False)


def _bits(tiff: Any) -> int:
    return int(tiff.tag_v2.get(_BITS, (1,))[0])


def read_image(path: str, rotate: bool) -> Grid:
    """Return an image as a grid of greys or colours.

    With `rotate`, the image is turned as its EXIF orientation says.
    """
    with opened(path) as image:
        check_claim(image.size[::-1], MAX_PIXELS)
        refuse_frames(image)
        if any(mode in str(image.tile) for mode in ("RGB;16", "RGBA;16", "LA;16")):
            warn(CHANNELS_CUT)
        if rotate:
            ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "F":
            return Grid(np.array(image))
        is_grey = image.mode in ("1", "L") or image.mode.startswith("I")
        grid = _grey_grid(image, _grey_shading(image, path)) if is_grey else _colour_grid(image)
        return with_palette(grid, np.array(image)) if image.mode == "P" else grid


def refuse_frames(image: Any) -> None:
    """Refuse an animation, or a TIFF of several pages. Previews and overviews are no frames."""
    if not getattr(image, "is_animated", False) or image.format == "MPO":
        return
    size = image.size
    frame = image.tell()
    image.seek(1 if frame == 0 else 0)
    is_alike = image.size == size and not getattr(image, "tag_v2", {}).get(_SUBFILE, 0) & _MASK
    image.seek(frame)
    if is_alike:
        raise InputError(f"it has {image.n_frames} frames; save the one that you want alone")


def _grey_shading(image: Any, path: str) -> Shading:
    """Return what the stored numbers mean, from the file's own header."""
    with open(path, "rb") as file:
        head = file.read(4096)
    if image.format == "TIFF":
        return Shading(False, 2 ** min(_bits(image), 16) - 1, image.tag_v2.get(_PHOTOMETRIC) == 0)
    if image.format == "PNG":
        return Shading(False, 2 ** head[24] - 1)
    if header := _GREY_MAP_HEADER.match(head):
        return Shading(False, int(header[1]))
    return Shading(False, {"1": 1, "L": 255}.get(image.mode, 65535))


def _grey_grid(image: Image.Image, shading: Shading) -> Grid:
    """Pillow stretches the stored numbers to 255 or 65,535, and may invert them. Undo that."""
    values = np.array(image, np.uint8 if image.mode == "1" else None)
    white = shading.white
    if image.mode == "1":
        np.minimum(values, 1, out=values)
    elif image.mode == "L" and white < 255:
        values = np.rint(np.arange(256) * (white / 255)).astype(np.uint8)[values]
    elif image.format == "PPM" and 255 < white < 65535:
        values = np.rint(values * (white / 65535)).astype(values.dtype)
    if shading.inverted and image.mode in ("1", "L"):
        values = white - values
    hidden = image.info.get("transparency")
    if hidden is not None and hidden > white:
        hidden = hidden * white // 255
    return picture_grid(values, None if hidden is None else (values != hidden).view("u1"), shading)


def _colour_grid(image: Image.Image) -> Grid:
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    red, green, blue, *rest = (np.array(image.getchannel(channel)) for channel in mode)
    alpha = rest[0] if rest else None
    coloured = (red != green) | (green != blue)
    if not (coloured if alpha is None else coloured & (alpha > 0)).any():
        return picture_grid(red, alpha, Shading(False, 255))
    return picture_grid(pack_colours(red, green, blue), alpha, COLOUR)


def write_mask_image(path: str, mask: RasterBlocks) -> None:
    """Write a pixel a cell: white where the mask is true."""
    check_claim(mask.shape, MAX_PIXELS)
    Image.fromarray(np.concatenate(list(mask.blocks))).save(path)
