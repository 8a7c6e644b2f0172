"""Artwork from words in a font."""

import unicodedata

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from skerry.errors import InputError
from skerry.io.artwork.fonts import load_font
from skerry.model.artwork import Artwork
from skerry.options import Option

MOST_CHARACTERS = 5000

_MOST_PIXELS = 2e7
# The scripts from Devanagari to Sinhala, those of Tibet and Myanmar, and Khmer and Mongolian.
_SHAPED_SCRIPTS = (range(0x0900, 0x0E00), range(0x0F00, 0x10A0), range(0x1780, 0x18B0))
_MILLIMETRES_AN_EM = 40
_MOST_PIXELS_AN_EM = 1200
_PIXELS = 5e6


def missing_characters(text: str, font: ImageFont.FreeTypeFont) -> list[str]:
    blank = bytes(font.getmask("\U0010ffff"))  # No font has this, so it shows the font's blank.
    visible = [each for each in sorted(set(text)) if not each.isspace()]
    return [each for each in visible if bytes(font.getmask(each)) == blank]


def _check_text(text: str, font: ImageFont.FreeTypeFont) -> None:
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"the text has {len(text):,} characters; a stencil takes up to {MOST_CHARACTERS:,}"
        )
    if missing := missing_characters(text, font):
        raise InputError(
            f"the font has no {missing[0]!r}; give one that does with {Option('font')}"
        )
    unshaped = [each for each in text if _needs_shaping(each)]
    if unshaped and font.layout_engine != ImageFont.Layout.RAQM:
        raise InputError(
            f"this Pillow lacks Raqm, so it cannot join or order letters such as {unshaped[0]!r}; "
            "install FriBiDi for it, or give the words as a picture"
        )


def _needs_shaping(character: str) -> bool:
    """Return whether a character is written from right to left, or changes with its neighbours."""
    is_shaped = any(ord(character) in script for script in _SHAPED_SCRIPTS)
    return is_shaped or unicodedata.bidirectional(character) in ("R", "AL")


def from_text(text: str, path: str, align: str, letter_height: float | None) -> Artwork:
    """Return words, set in the font at `path`, as artwork.

    The picture ends where the ink does. `letter_height` is that of a capital H, in millimetres.
    """
    font = load_font(path, 100)
    pen = ImageDraw.Draw(Image.new("L", (1, 1)))
    text = unicodedata.normalize("NFC", "\n".join(text.expandtabs(4).splitlines()))
    _check_text(text, font)
    left, top, right, bottom = pen.textbbox((0, 0), text, font, align=align)
    area = max((right - left) * (bottom - top), 1)
    size = int(np.clip(100 * (_PIXELS / area) ** 0.5, 20, _MOST_PIXELS_AN_EM))
    if area * (size / 100) ** 2 > _MOST_PIXELS:
        raise InputError("the text has too many lines for the length of its longest; wrap it")
    font = load_font(path, size)
    spacing = size // 5
    left, top, right, bottom = pen.textbbox((0, 0), text, font, spacing=spacing, align=align)
    image = Image.new("L", (int(right - left) + 4, int(bottom - top) + 4))
    ImageDraw.Draw(image).text((2 - left, 2 - top), text, 255, font, spacing=spacing, align=align)
    if not (box := image.getbbox()):
        raise InputError("the text is blank")
    em = _MILLIMETRES_AN_EM if letter_height is None else letter_height / _capital_height(path)
    return Artwork(np.asarray(image.crop(box)), (box[2] - box[0]) * em / size)


def _capital_height(path: str) -> float:
    """Return how far a font's H rises above the baseline, in ems."""
    size = 2048
    top = load_font(path, size).getbbox("H", anchor="ls")[1]
    if top >= 0:
        raise InputError(f"the font has no H to measure; give {Option('width')} for the size")
    return -top / size
