"""Widening lines of artwork that are too fine to follow, such as the cut lines of a laser drawing.

Left as they are, they would fall apart into dashes, and the pieces inside them would go unnoticed.
"""

import math

import numpy as np
from PIL import Image, ImageFilter

from skerry.runtime.arrays import Array
from skerry.stencils.engine.pieces import clearances_of, label_pieces

SLIT = 1 / 7
"""The width that a hairline gains, as a share of a bridge's width."""

_FEWEST_PIXELS_A_BRIDGE = 3  # In a coarser picture, a line of one pixel is no hairline.
_TRACE = 40  # Of 255: the least ink that belongs to a line.
_LEAST_LENGTH = 2  # In bridge widths. A sharp tip of a letter is shorter.
_RINGING = 32  # In pixels. What lossy compression leaves beside an edge is shorter.
_FADE = 3  # In reduced pixels: how far the blur spreads solid artwork, and a little more.


def with_hairlines_widened(ink: Array, bridge: float) -> Array:
    """Return the artwork with each long, fine line as a slit. `bridge` is a width in pixels."""
    if not _FEWEST_PIXELS_A_BRIDGE <= bridge <= max(ink.shape):
        return ink
    radius = max(1.0, SLIT * bridge / 2)
    factor = round(radius)
    reduced = Image.fromarray(ink).reduce(factor)
    # Blurred over a slit's width and a half, a hairline is nowhere half covered.
    is_solid = np.asarray(reduced.filter(ImageFilter.BoxBlur(1))) > 127
    is_fine = (np.asarray(reduced) > _TRACE / factor) & (clearances_of(is_solid, _FADE + 1) > _FADE)
    lines = _long_parts(is_fine, max(_LEAST_LENGTH * bridge, _RINGING) / factor)
    if not lines.any():
        return ink
    lines = clearances_of(lines, _FADE + 3) < _FADE + 2  # They reach the solid artwork again.
    is_near = lines.repeat(factor, axis=0).repeat(factor, axis=1)[: len(ink), : ink.shape[1]]
    distances = clearances_of(is_near & (ink > _TRACE), math.ceil(radius) + 2)
    slits = 255 * np.clip(radius - distances, 0, 1)
    widened: Array = np.maximum(ink, slits.astype(np.uint8))
    return widened


def _long_parts(mask: Array, length: float) -> Array:
    """Keep the connected parts of a mask that span at least a length."""
    if not mask.any():
        return mask
    labels, count = label_pieces(mask, diagonal=True)
    is_long = np.zeros(count + 1, bool)
    owners = labels[mask]
    for places in np.nonzero(mask):
        lowest = np.full(count + 1, max(mask.shape))
        highest = np.zeros(count + 1, np.int64)
        np.minimum.at(lowest, owners, places)
        np.maximum.at(highest, owners, places)
        is_long |= highest - lowest >= length
    long_parts: Array = is_long[labels]
    return long_parts
