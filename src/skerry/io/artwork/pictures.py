"""Artwork from a picture: a file, a Pillow image or an array."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from skerry.errors import InputError
from skerry.io.detect import kind_of
from skerry.io.raster.image import opened, refuse_frames
from skerry.model.artwork import Artwork, Picture
from skerry.runtime.arrays import Array

MOST_PIXELS = 2**27

_ORIENTATION = 0x0112
_X_RESOLUTION = 0x011A
_RESOLUTION_UNIT = 0x0128


def read_artwork(data: bytes, font: str | None, width: float | None) -> Artwork:
    """Read a picture or an SVG. `width` is in millimetres, if the user gave one."""
    if not data:
        raise InputError("the file is empty")
    if kind_of(data[:4096]) in ("image", "tiff"):
        with opened(io.BytesIO(data)) as image:
            return from_image(image)
    from skerry.io.artwork.svg import render_svg

    png, own_width, assumption = render_svg(data, font, width)
    with opened(io.BytesIO(png)) as image:
        return from_image(image)._replace(width=own_width, assumption=assumption)


def from_image(image: Image.Image) -> Artwork:
    if image.width * image.height > MOST_PIXELS or not image.width * image.height:
        raise InputError(
            f"it has {image.width:,} x {image.height:,} pixels; use 1 to {MOST_PIXELS:,}"
        )
    refuse_frames(image)
    is_lossy = image.format in ("JPEG", "MPO", "WEBP")
    dpi = _dots_an_inch(image)
    if dpi and abs(dpi[0] / dpi[1] - 1) > 0.01:
        image = image.resize((image.width, max(1, round(image.height * dpi[0] / dpi[1]))))
    if image.getexif().get(_ORIENTATION, 1) != 1:  # A camera's note of which way is up.
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = _from_array(np.array(image))
    is_grey = image.mode in ("1", "L", "LA")
    mode = "L" if is_grey else "RGB"
    if image.has_transparency_data:
        mode += "A"
    channels = list(map(np.asarray, (image if image.mode == mode else image.convert(mode)).split()))
    alpha = channels.pop() if mode.endswith("A") else None
    return Artwork(Picture(channels, alpha, is_lossy), dpi and image.width / dpi[0] * 25.4)


def _dots_an_inch(image: Image.Image) -> Any:
    """Return an image's resolution along each axis, or `None` if it states none.

    PNG stores dots a metre, so that 300 comes back as 299.9994.
    """
    is_jpeg_without_density = image.format in ("JPEG", "MPO") and not image.info.get("jfif_unit")
    if is_jpeg_without_density and not {_X_RESOLUTION, _RESOLUTION_UNIT} <= set(image.getexif()):
        return None  # Pillow would say 72.
    dpi = [float(each) for each in image.info.get("dpi", (0, 0))]
    dpi = [round(x) if abs(x - round(x)) < 0.02 else x for x in dpi if 1 < x < 1e6]
    return dpi if len(dpi) == 2 else None


def from_array(values: Any) -> Artwork:
    """Return the artwork in an array.

    In a boolean array the artwork is what is true. Any other is a picture.
    """
    if values.dtype == bool and values.ndim == 2 and values.size:
        return Artwork(values * np.uint8(255), None)
    return from_image(_from_array(values))


def _from_array(values: Array) -> Image.Image:
    has_channels = values.ndim == 2 or (values.ndim == 3 and values.shape[2] in (3, 4))
    if values.dtype.kind not in "iuf" or not has_channels or not values.size:
        raise InputError(
            "artwork is a path, a Pillow image, or an array of grey, RGB or RGBA pixels"
        )
    if not np.isfinite(values).all() or values.min() < 0:
        raise InputError("the picture has pixels that are negative or not finite")
    white = next((each for each in (1, 255, 65535) if values.max() <= each), values.max())
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
