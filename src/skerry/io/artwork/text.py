"""Artwork from words in a font."""

import unicodedata
from itertools import pairwise
from typing import NamedTuple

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
_ALIGNMENTS = {"left": 0, "center": 0.5, "right": 1}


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


class Spacing(NamedTuple):
    """`letters` is in millimetres, and `lines` in the font's own line heights."""

    letters: float = 0
    lines: float | None = None


class _Run(NamedTuple):
    """Letters that are set together, and the left end of their baseline."""

    text: str
    x: float
    y: float


def _clusters(line: str) -> list[str]:
    """Return each letter with the marks that go on it."""
    clusters: list[str] = []
    for character in line:
        if clusters and unicodedata.category(character).startswith("M"):
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _runs(
    text: str, font: ImageFont.FreeTypeFont, align: str, gap: float, lines: float | None
) -> list[_Run]:
    """Set some lines, with a gap of so many ems between their letters."""
    pitch = (
        font.getbbox("A")[3] + font.size // 5 if lines is None else lines * sum(font.getmetrics())
    )
    runs = []
    for row, line in enumerate(text.split("\n")):
        pieces = _clusters(line) if gap and line else [line]
        # A pair's length less its second letter's keeps their kerning.
        steps = [font.getlength(a + b) - font.getlength(b) for a, b in pairwise(pieces)]
        starts = np.cumsum([0, *(step + gap * font.size for step in steps)])
        starts = starts - _ALIGNMENTS[align] * (starts[-1] + font.getlength(pieces[-1]))
        runs += [
            _Run(each, x, row * pitch) for each, x in zip(pieces, starts.tolist(), strict=True)
        ]
    return [run for run in runs if run.text.strip()]


def _box(runs: list[_Run], font: ImageFont.FreeTypeFont) -> tuple[float, float, float, float]:
    if not runs:
        raise InputError("the text is blank")
    boxes = np.array([np.add(font.getbbox(text, anchor="ls"), (x, y, x, y)) for text, x, y in runs])
    return *boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()


def _ink_of(runs: list[_Run], font: ImageFont.FreeTypeFont) -> Image.Image:
    left, top, right, bottom = _box(runs, font)
    image = Image.new("L", (int(right - left) + 4, int(bottom - top) + 4))
    for text, x, y in runs:
        ImageDraw.Draw(image).text((x + 2 - left, y + 2 - top), text, 255, font, anchor="ls")
    if not (box := image.getbbox()):
        raise InputError("the text is blank")
    return image.crop(box)


def _gap_within(text: str, path: str, width: float, spacing: float) -> float:
    """Return, in ems, a spacing of so many millimetres in text that is scaled to a width."""
    font = load_font(path, 150)
    gaps = []
    for line in filter(str.strip, text.split("\n")):
        room = width - spacing * (len(_clusters(line.strip())) - 1)
        if room <= 0:
            raise InputError(
                f"the gaps of {Option('letter_spacing')} alone are wider than the text"
            )
        ems = _ink_of(_runs(line, font, "left", 0, None), font).width / font.size
        gaps.append(spacing * ems / room)
    return max(gaps, default=0)


def from_text(
    text: str,
    path: str,
    align: str,
    letter_height: float | None,
    width: float | None,
    spacing: Spacing,
) -> Artwork:
    """Return words, set in the font at `path`, as artwork.

    The picture ends where the ink does. `letter_height` is that of a capital H, and `width` the
    one that the picture will be given, in millimetres.
    """
    font = load_font(path, 100)
    text = unicodedata.normalize("NFC", "\n".join(text.expandtabs(4).splitlines()))
    _check_text(text, font)
    if spacing.letters and any(map(_needs_shaping, text)):
        raise InputError(f"{Option('letter_spacing')} would break up the letters of this script")
    em = _MILLIMETRES_AN_EM if letter_height is None else letter_height / _capital_height(path)
    gap = spacing.letters / em
    if gap and width:
        gap = _gap_within(text, path, width, spacing.letters)
    left, top, right, bottom = _box(_runs(text, font, align, gap, spacing.lines), font)
    area = max((right - left) * (bottom - top), 1)
    size = int(np.clip(100 * (_PIXELS / area) ** 0.5, 20, _MOST_PIXELS_AN_EM))
    if area * (size / 100) ** 2 > _MOST_PIXELS:
        raise InputError("the text has too many lines for the length of its longest; wrap it")
    font = load_font(path, size)
    ink = _ink_of(_runs(text, font, align, gap, spacing.lines), font)
    return Artwork(np.asarray(ink), ink.width * em / size)


def _capital_height(path: str) -> float:
    """Return how far a font's H rises above the baseline, in ems."""
    size = 2048
    top = load_font(path, size).getbbox("H", anchor="ls")[1]
    if top >= 0:
        raise InputError(f"the font has no H to measure; give {Option('width')} for the size")
    return -top / size
