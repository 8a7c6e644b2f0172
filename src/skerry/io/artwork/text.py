"""Artwork from words in a font."""

import os
from importlib.util import find_spec

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from skerry.errors import InputError
from skerry.model.artwork import Artwork

_MILLIMETRES_AN_EM = 40
_MOST_PIXELS_AN_EM, _PIXELS = 1200, 5e6


def default_font() -> str:
    """Return the path of DejaVu Sans Bold, which comes with Matplotlib."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib is not None
    return os.path.join(
        os.path.dirname(str(matplotlib.origin)), "mpl-data/fonts/ttf/DejaVuSans-Bold.ttf"
    )


def loaded_font(path: str, size: int) -> ImageFont.FreeTypeFont:
    try:
        with open(path, "rb") as file:
            return ImageFont.truetype(file, size)
    except OSError as error:
        cause = error.strerror or "it is not a TrueType or OpenType font"
        raise InputError(f"{path}: cannot read the font: {cause}") from error


def from_text(text: str, path: str) -> Artwork:
    """Lines are centred, and the picture ends where the ink does."""
    font, pen = loaded_font(path, 100), ImageDraw.Draw(Image.new("L", (1, 1)))
    missing = bytes(font.getmask("\U0010ffff"))  # No font has this, so it shows the font's blank.
    for each in sorted(set(text)):
        if each != "\n" and not each.isspace() and bytes(font.getmask(each)) == missing:
            raise InputError(f"the font has no {each!r}; give one that does with font= (--font)")
    left, top, right, bottom = pen.textbbox((0, 0), text, font, align="center")
    area = max((right - left) * (bottom - top), 1)
    size = int(np.clip(100 * (_PIXELS / area) ** 0.5, 20, _MOST_PIXELS_AN_EM))
    font, spacing = loaded_font(path, size), size // 5
    left, top, right, bottom = pen.textbbox((0, 0), text, font, spacing=spacing, align="center")
    image = Image.new("L", (int(right - left) + 4, int(bottom - top) + 4))
    ImageDraw.Draw(image).text(
        (2 - left, 2 - top), text, 255, font, spacing=spacing, align="center"
    )
    if not (box := image.getbbox()):
        raise InputError("the text is blank")
    return Artwork(np.asarray(image.crop(box)), (box[2] - box[0]) * _MILLIMETRES_AN_EM / size)
