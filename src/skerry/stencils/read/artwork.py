"""Turning a picture or some words into the artwork of a stencil."""

import os
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageColor

from skerry.errors import InputError, warn
from skerry.io.artwork import pictures
from skerry.io.artwork.fonts import default_font, font_file
from skerry.io.artwork.text import Spacing, from_text
from skerry.model import colours, tones
from skerry.model.artwork import Artwork, Picture, ink_of
from skerry.model.units import millimetres
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.sources.checks import one_of, positive_number
from skerry.sources.file import as_file, bytes_of, is_file

_ASSUMED_DPI = 96
_LUMA = (0.299, 0.587, 0.114)


class Lettering(NamedTuple):
    """As the caller gave them. `make_stencil` describes each."""

    text: str | None
    font: Any
    align: object = None
    letter_height: object = None
    letter_spacing: object = None
    line_spacing: object = None


class Inking(NamedTuple):
    """Likewise: which parts of a picture are cut out."""

    color: object
    threshold: object
    smooth: object
    invert: bool


def ink_and_width(
    source: object, width: object, lettering: Lettering, inking: Inking
) -> tuple[Array, float]:
    """Return how much of each pixel is cut out, from 0 to 255, and the width in millimetres."""
    given = None if width is None else millimetres(width, "width")
    if given and lettering.letter_height is not None:
        raise InputError("width and letter_height each set the size; give one of them")
    smooth = 0 if inking.smooth is None else millimetres(inking.smooth, "smooth", may_be_zero=True)
    content, own_width, assumption = _artwork_of(source, lettering, given)
    cols = content.shape[1]
    chosen = given or own_width or cols / _ASSUMED_DPI * 25.4
    if smooth > chosen:
        raise InputError(f"smooth is {smooth:g} mm, but the picture is only {chosen:.4g} mm wide")
    ink = _ink(content, inking, smooth * cols / chosen)
    if ink.max() < 128 or (inking.invert and ink.min() > 127):
        raise InputError(f"there is no artwork: {_why_blank(inking)}")
    if not own_width:
        assumption = f"it has no dpi, so {_ASSUMED_DPI} was assumed"
    if assumption and not given:
        warn(f"{assumption}; {Option('width')} sets its size")
    return 255 - ink if inking.invert else ink, chosen


def colours_from_light(source: object, font: object) -> list[str]:
    """Return a picture's flat colours but for its ground's, from light to dark."""
    picture = _artwork_of(source, Lettering(None, font), None)[0]
    found = colours.flat_colours(picture, ink_of(picture)) if isinstance(picture, Picture) else []
    if not found:
        raise InputError("it has no flat colours to make layers of")
    return list(map(colours.hex_of, sorted(found, key=lambda colour: -(colour @ _LUMA))))


def _why_blank(inking: Inking) -> str:
    if inking.threshold not in (None, "auto"):
        return f"all of the picture is on one side of the threshold {inking.threshold}"
    return "smooth blurs it all away" if inking.smooth else "all of the picture is of one colour"


def _artwork_of(source: object, lettering: Lettering, width: float | None) -> Artwork:
    if (source is None) == (lettering.text is None):
        raise InputError(f"give a picture or {Option('text')}, but not both")
    font = None if lettering.font is None else font_file(os.fspath(lettering.font))
    if lettering.text is not None:
        align = one_of(lettering.align or "center", "align", ("left", "center", "right"))
        height = lettering.letter_height
        height = None if height is None else millimetres(height, "letter_height")
        gap, lines = lettering.letter_spacing, lettering.line_spacing
        spacing = Spacing(
            0 if gap is None else millimetres(gap, "letter_spacing", may_be_zero=True),
            None if lines is None else positive_number(lines, "line_spacing"),
        )
        return from_text(str(lettering.text), font or default_font(), align, height, width, spacing)
    if lettering.letter_spacing is not None or lettering.line_spacing is not None:
        raise InputError(f"the spacings are for {Option('text')}, not for a picture")
    if lettering.align is not None or lettering.letter_height is not None:
        raise InputError(f"align and letter_height are for {Option('text')}, not for a picture")
    if is_file(source):
        source = bytes_of(as_file(source))
    if isinstance(source, bytes):
        return pictures.read_artwork(source, font, width)
    if isinstance(source, Image.Image):
        return pictures.from_image(source)
    try:
        return pictures.from_array(np.asarray(source))
    except InputError:
        raise
    except ValueError as error:
        raise InputError("the rows of a picture must all be equally long") from error


def _ink(content: Picture | Array, inking: Inking, blur: float) -> Array:
    """Return the artwork in a picture. `blur` is in pixels."""
    if inking.color is not None and inking.threshold is not None:
        raise InputError("color and threshold each choose what is cut; give one of them")
    if not isinstance(content, Picture):
        if inking.color is not None or inking.threshold is not None:
            raise InputError("color and threshold are for a picture, not for text or a mask")
        ink = content
    elif inking.threshold is not None:
        return _dark_parts(content.brightness(), inking.threshold, blur)
    elif inking.color is not None:
        ink = colours.coverage_of(content, _colour(inking.color))
    else:
        ink = ink_of(content)
        _refuse_lost_colours(content, ink)
    return tones.darker_than(255 - tones.soften(ink, blur), 128) if blur else ink


def _dark_parts(brightness: Array, threshold: Any, blur: float) -> Array:
    is_automatic = isinstance(threshold, str) and threshold == "auto"
    is_level = isinstance(threshold, Real) and 0 <= float(threshold) <= 255
    if isinstance(threshold, bool) or not (is_automatic or is_level):
        raise InputError(
            f"threshold is 'auto' or a brightness from 0 to 255, not {threshold!r:.40}"
        )
    if is_automatic:
        if brightness.min() == brightness.max():
            return np.zeros_like(brightness)
        brightness = tones.without_shading(brightness)
    brightness = tones.soften(brightness, blur)
    return tones.darker_than(
        brightness, tones.otsu_level(brightness) if is_automatic else threshold
    )


def _colour(color: object) -> Array:
    name = f"rgb{tuple(map(int, color))}" if isinstance(color, tuple | list) else str(color)
    for spelling in (name, f"#{name}"):  # A shell drops all from an unquoted #.
        try:
            return np.array(ImageColor.getrgb(spelling)[:3])
        except ValueError:
            continue
    raise InputError(f"color is a name or a code, such as 'black' or '#ffcc44', not {color!r:.40}")


def _refuse_lost_colours(picture: Picture, ink: Array) -> None:
    if met := colours.colours_that_meet(picture, ink):
        raise InputError(
            f"the colours {colours.listed(met)} touch, and would be lost in one cut-out; "
            f"{Option('color')} cuts one of them, "
            f"{Option('threshold', 'auto')} the dark parts of a "
            f"photo, and {Option('threshold', 250)} all that is not white"
        )
