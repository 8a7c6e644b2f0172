"""Where a sheet with its bridges in place would fail: loose pieces, and long thin ribs."""

import math

import numpy as np

from skerry.runtime.arrays import Array
from skerry.stencils.engine.pieces import SHEET, Pieces, boxes_of, clearances_of, label_pieces
from skerry.stencils.engine.tracing import contours

RIB_WIDTH = 0.5
RIB_LENGTH = 6
"""A rib is thinner and longer than these, in bridge widths."""

_FAINTEST_SHEET = 200  # Of 255: a pixel with less ink has a rib in it.
_SLACK = 1.2  # In pixels: how much narrower than it is a slanted strip may look.


def find_ribs(ink: Array, width: float) -> list[Array]:
    """Return the outline of each rib of sheet. `width` is a bridge's, in pixels."""
    radius = RIB_WIDTH * width / 2
    reach = math.ceil(radius) + 3
    is_wide = clearances_of(ink > 127, reach) >= radius
    is_thin = (ink < _FAINTEST_SHEET) & (clearances_of(is_wide, reach) > radius + _SLACK)
    labels, count = label_pieces(is_thin, diagonal=True)
    boxes = boxes_of(labels, count)
    spans = np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T)
    outlines = []
    for rib in 1 + np.flatnonzero(spans[1:] > RIB_LENGTH * width):
        top, left, bottom, right = boxes[rib].tolist()
        is_rib = np.pad(labels[top:bottom, left:right] == rib, 2)
        rings = contours((clearances_of(is_rib, 3) < 1) * np.uint8(255))
        outlines.append(max(rings, key=len) + np.array([left - 2, top - 2]))
    return outlines


def are_held(pieces: Pieces, ink: Array, strips: Array, width: float) -> Array:
    """Return which pieces a disc as wide as a bridge can slide to from the sheet.

    `ink` has the bridges taken out, and `strips` marks them.
    """
    reach = math.ceil(width) + 2
    is_wide = clearances_of(ink > 127, reach) >= width / 2 - _SLACK
    is_core = pieces.cores > 0
    ways, _ = label_pieces(is_core | (is_wide & (clearances_of(strips, reach) < width)), True)
    homes = np.zeros(len(pieces.is_thin), np.int64)
    homes[pieces.cores[is_core]] = ways[is_core]
    held: Array = homes == homes[SHEET]
    return held
