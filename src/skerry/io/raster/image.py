"""Images as maps: a grey level or a colour to a cell, and no data where transparent."""

import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from skerry.errors import InputError, warn
from skerry.io.raster.blocks import RasterBlocks
from skerry.model.grid import Grid, Provenance, Shading, check_claim
from skerry.runtime.arrays import Array

MAX_PIXELS = 2**30
TRANSPARENT = -1
_FORMATS = ["PNG", "BMP", "GIF", "JPEG", "TIFF", "PPM"]
_GEOTIFF_TAGS = {33550, 33922, 34264, 34735, 42113}
_limit_lock = threading.Lock()


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    """Open an image under our own limit, which is above the one that Pillow keeps."""
    with _limit_lock:
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            with Image.open(path, formats=_FORMATS) as image:
                yield image
        except InputError:
            raise
        except (OSError, ValueError, SyntaxError, EOFError) as error:
            raise InputError(f"the image is damaged or truncated: {error}") from error
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def is_plain_tiff(path: str) -> bool:
    """Return whether a TIFF is a picture: no georeference, no nodata value, not too large."""
    try:
        # Whichever reader takes the file will report any damage.
        with warnings.catch_warnings(action="ignore"), _opened(path) as image:
            return _GEOTIFF_TAGS.isdisjoint(image.tag_v2) and math.prod(image.size) <= MAX_PIXELS
    except InputError:
        return False


def read_image(path: str) -> Grid:
    with _opened(path) as image:
        check_claim(image.size[::-1], MAX_PIXELS)
        if getattr(image, "is_animated", False):
            warn("the image has several frames; only the first was read")
        if any(mode in str(image.tile) for mode in ("RGB;16", "RGBA;16", "LA;16")):
            warn("the image's 16-bit channels were read to 8 bits; plain grey keeps all 16")
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "F":
            return Grid(np.array(image))
        values, alpha, shading = _pixels(image)
    if alpha is None or (opaque := alpha > alpha.max() // 2).all():
        return Grid(values, provenance=Provenance(shading=shading))
    signed = values.astype(np.promote_types(values.dtype, np.int8), copy=False)
    signed[~opaque] = TRANSPARENT
    return Grid(signed, nodata=TRANSPARENT, provenance=Provenance(shading=shading))


def _pixels(image: Any) -> tuple[Array, Array | None, Shading]:
    """Return an image's values, its opacity if it has any, and what the values mean."""
    if image.mode in ("1", "L") or image.mode.startswith("I"):
        values = np.array(image, np.uint8 if image.mode == "1" else None)
        white = {"1": 1, "L": 255}.get(image.mode, 65535)
        hidden = image.info.get("transparency")
        if image.mode == "1":
            values, hidden = np.minimum(values, 1, out=values), hidden and 1
        alpha = None if hidden is None else (values != hidden).view(np.uint8)
        return values, alpha, Shading(False, white)
    has_alpha = image.has_transparency_data
    mode = "RGBA" if has_alpha else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    red, green, blue, *rest = (np.array(image.getchannel(channel)) for channel in mode)
    alpha = rest[0] if has_alpha else None
    coloured = (red != green) | (green != blue)
    if not (coloured if alpha is None else coloured & (alpha > 0)).any():
        return red, alpha, Shading(False, 255)
    values = red.astype(np.int32)
    for channel in (green, blue):
        values <<= 8
        values |= channel
    return values, alpha, Shading(True, 255)


def write_mask_image(path: str, mask: RasterBlocks) -> None:
    """Write a pixel a cell: white where the mask is true."""
    check_claim(mask.shape, MAX_PIXELS)
    Image.fromarray(np.concatenate(list(mask.blocks))).save(path)
