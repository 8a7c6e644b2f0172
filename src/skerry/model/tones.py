"""Artwork from a picture's brightness, as for a photo or a scan."""

import numpy as np
from numpy.polynomial.polynomial import polyvander2d
from PIL import Image, ImageFilter

from skerry.runtime.arrays import Array

_FINE_SIDE = 1600
_THUMBNAIL = 128
_SHADING_DEGREE = 3
_SHADING_ROUNDS = 12
_PAPER_SLACK = 0.08  # The share by which paper may differ from its fitted brightness.
_LEAST_PAPER = 0.55  # The share of a scan that is paper. A photo has less of any one tone.
_WHITE = 230  # Of evened paper, which leaves room for its grain.


def soften(tones: Array, blur: float) -> Array:
    """Return a picture after a Gaussian blur, whose standard deviation is in its own pixels.

    A small picture is enlarged first, so that its contours come out round.
    """
    if not blur:
        return tones
    times = max(1, round(_FINE_SIDE / max(tones.shape)))
    size = tones.shape[1] * times, tones.shape[0] * times
    enlarged = Image.fromarray(tones).resize(size, Image.Resampling.BICUBIC)
    return np.asarray(enlarged.filter(ImageFilter.GaussianBlur(blur * times)))


def darker_than(brightness: Array, level: float) -> Array:
    """Return the share of each pixel that is darker than a level, from 0 to 255.

    The brightness is taken to change evenly across a pixel, so that an edge falls between pixels.
    """
    is_dark = brightness < level
    ink = is_dark * np.uint8(255)
    is_edge = np.zeros(is_dark.shape, bool)
    for across in (np.asarray, np.transpose):
        changes = across(is_dark)[1:] != across(is_dark)[:-1]
        across(is_edge)[1:] |= changes
        across(is_edge)[:-1] |= changes
    rows, cols = np.add(np.nonzero(is_edge), 1)
    tones = np.pad(brightness, 1, mode="edge")
    own = tones[rows, cols].astype(float)
    down = np.maximum(abs(tones[rows + 1, cols] - own), abs(tones[rows - 1, cols] - own))
    east = np.maximum(abs(tones[rows, cols + 1] - own), abs(tones[rows, cols - 1] - own))
    depths = (np.ceil(level) - 0.5 - own) / np.maximum(down, east)
    ink[is_edge] = np.rint(np.clip(127.5 + 255 * depths, 0, 255))
    return ink


def otsu_level(brightness: Array) -> int:
    """Return the level that best parts the dark pixels from the light, by Otsu's method."""
    counts = np.array(Image.fromarray(brightness).histogram(), float)
    dark = np.cumsum(counts)
    sums = np.cumsum(counts * np.arange(256))
    spreads = (sums[-1] * dark - sums * dark[-1]) ** 2 / np.maximum(dark * (dark[-1] - dark), 1)
    return 1 + round(float(np.flatnonzero(spreads == spreads.max()).mean()))


def without_shading(brightness: Array) -> Array:
    """Return a scan with its paper evenly bright. A picture with little paper is left as it is.

    A smooth surface is fitted to the pixels, and again to those that are not much darker than it.
    """
    picture = Image.fromarray(brightness)
    sample = np.asarray(picture.resize((_THUMBNAIL, _THUMBNAIL), Image.Resampling.NEAREST)).ravel()
    places = np.linspace(-1, 1, _THUMBNAIL)
    rows, cols = np.meshgrid(places, places, indexing="ij")
    terms = polyvander2d(rows.ravel(), cols.ravel(), [_SHADING_DEGREE] * 2)
    terms = terms[:, np.indices([_SHADING_DEGREE + 1] * 2).sum(axis=0).ravel() <= _SHADING_DEGREE]
    is_paper = np.ones(len(sample), bool)
    for _ in range(_SHADING_ROUNDS):
        paper = np.maximum(terms @ np.linalg.lstsq(terms[is_paper], sample[is_paper])[0], 1)
        is_paper = sample > (1 - _PAPER_SLACK) * paper
    if np.mean(np.abs(sample / paper - 1) < _PAPER_SLACK) < _LEAST_PAPER:
        return brightness
    shading = Image.fromarray(paper.reshape(rows.shape).astype(np.float32))
    gains = _WHITE / np.asarray(shading.resize(picture.size, Image.Resampling.BILINEAR))
    evened: Array = np.minimum(brightness * gains, 255).astype(np.uint8)
    return evened
