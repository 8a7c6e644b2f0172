"""Artwork made ready for bridges: at a size to work on, with sheet all around, and its pieces."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from skerry.errors import InputError
from skerry.model.outlines import flatten
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.stencils.engine.hairlines import with_hairlines_widened
from skerry.stencils.engine.pieces import Pieces, boxes_of, find_pieces, label_pieces
from skerry.stencils.engine.rasterize import rasterize
from skerry.stencils.engine.shapes import Shapes
from skerry.stencils.engine.tracing import ALIASED, ANTI_ALIASED, Sharpness, contours, outline_of

_PIXELS_A_BRIDGE = 12
_FEWEST_A_BRIDGE = 5
_PIXELS_A_SIDE = 1500
_MOST_ENLARGED = 6e6
_MOST_PIXELS = 6e7
# A picture is reduced while it keeps such pixels, in millimetres.
_AMPLE = 2.5e6
_FINEST = 0.11


class Design(NamedTuple):
    """Lengths are in millimetres. `width` is the picture's."""

    width: float
    bridge_width: float
    bridges: int
    margin: float
    direction: str
    min_size: float
    has_marks: bool = False


class Workpiece(NamedTuple):
    """Outlines are traced from `ink`. Bridges are placed on `coarse`, whose pixels the pieces have.

    A coarse pixel is `factor` fine ones wide, and a fine one `pixel` millimetres.
    """

    design: Design
    size: tuple[float, float]  # Of the sheet.
    ink: Array
    sharpness: Sharpness | None
    pixel: float
    corner: float  # The x and the y of the first pixel's corner, in millimetres.
    coarse: Array
    factor: int
    pieces: Pieces
    shapes: Shapes

    @property
    def bridge_pixels(self) -> float:
        """A bridge's width in coarse pixels."""
        return self.design.bridge_width / self.pixel / self.factor

    def in_millimetres(self, points: Array) -> Array:
        """Return where points in fine pixels lie on the sheet."""
        placed: Array = points * self.pixel + self.corner
        return placed

    def in_pixels(self, places: Array) -> Array:
        points: Array = (places - self.corner) / self.pixel
        return points


def workpiece_of(ink: Array, design: Design) -> Workpiece:
    height = design.width * ink.shape[0] / ink.shape[1]
    size = design.width + 2 * design.margin, height + 2 * design.margin
    if design.min_size:
        ink = _without_small_parts(ink, design.min_size * ink.shape[1] / design.width)
    _check_margin(ink, design)
    ink = with_hairlines_widened(ink, design.bridge_width * ink.shape[1] / design.width)
    ink, sharpness, pixel = _at_working_size(ink, design.width / ink.shape[1], design.bridge_width)
    width = design.bridge_width / pixel
    factor = max(1, int(width // _PIXELS_A_BRIDGE))
    padding = math.ceil(width) + 8 * factor
    ink = np.pad(ink, padding)
    corner = design.margin - padding * pixel
    coarse = np.asarray(Image.fromarray(ink).reduce(factor))
    pieces = find_pieces(coarse > 127, width / factor)
    shapes = Shapes(coarse, pieces, width / factor)
    return Workpiece(design, size, ink, sharpness, pixel, corner, coarse, factor, pieces, shapes)


def _without_small_parts(ink: Array, least: float) -> Array:
    """Drop the cut-outs and fill the holes that are under so many pixels both ways."""
    ink = np.pad(ink, 1)  # The sheet goes on around the picture.
    for is_cut_out in (True, False):
        labels, count = label_pieces((ink > 127) == is_cut_out, diagonal=is_cut_out)
        boxes = boxes_of(labels, count)
        is_small = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) < least
        is_small[[0, labels[0, 0]]] = False
        ink[is_small[labels]] = 0 if is_cut_out else 255
    if ink.max() < 128:
        raise InputError(f"all of the artwork is smaller than {Option('min_size')}")
    return ink[1:-1, 1:-1]


def _check_margin(ink: Array, design: Design) -> None:
    rows = np.flatnonzero(ink.max(axis=1) > 127)
    cols = np.flatnonzero(ink.max(axis=0) > 127)
    clear = min(rows[0], cols[0], len(ink) - 1 - rows[-1], ink.shape[1] - 1 - cols[-1])
    lacking = design.bridge_width - clear * design.width / ink.shape[1]
    if design.margin < lacking - 1e-9:
        raise InputError(
            "the artwork comes so near the edge that the sheet would hang on a sliver; "
            f"give a margin of at least {math.ceil(10 * lacking) / 10:g} mm"
        )


def _is_pixel_art(ink: Array, pixels_a_bridge: float) -> bool:
    """Return whether the steps in an aliased picture are meant, as those of a QR code are."""
    changes = (np.flatnonzero((each[1:] != each[:-1]).any(axis=1)) for each in (ink, ink.T))
    return pixels_a_bridge < 1.5 or all((np.diff(lines) > 1).all() for lines in changes)


def _at_working_size(
    ink: Array, pixel: float, bridge: float
) -> tuple[Array, Sharpness | None, float]:
    """Reduce a very fine picture, and enlarge a coarse one by tracing it. Return its pixel too."""
    is_aliased = not ((ink > 32) & (ink < 223)).any()
    sharpness = ALIASED if is_aliased else None  # Then each contour tells its own.
    factor = int(
        min(_FINEST / pixel, bridge / pixel / _PIXELS_A_BRIDGE, (ink.size / _AMPLE) ** 0.5)
    )
    if factor > 1 and not (is_aliased and _is_pixel_art(ink, bridge / pixel)):
        return np.asarray(Image.fromarray(ink).reduce(factor)), sharpness, pixel * factor
    wanted = max(_PIXELS_A_BRIDGE * pixel / bridge, _PIXELS_A_SIDE / max(ink.shape))
    scale = max(
        min(wanted, math.sqrt(_MOST_ENLARGED / ink.size)), _FEWEST_A_BRIDGE * pixel / bridge
    )
    scale = min(scale, max(1, 200 * pixel / bridge))
    if bridge / pixel > 2 * max(ink.shape):
        raise InputError(
            f"a bridge of {bridge:g} mm is far wider than the picture; raise {Option('width')}"
        )
    if scale > 1 and scale**2 * ink.size > _MOST_PIXELS:
        raise InputError(f"a bridge of {bridge:g} mm is too thin for a picture of this width")
    if is_aliased and _is_pixel_art(ink, bridge / pixel):
        times = max(math.ceil(scale), 1)
        return ink.repeat(times, axis=0).repeat(times, axis=1), ANTI_ALIASED, pixel / times
    if scale < 1.3 and bridge / pixel >= _FEWEST_A_BRIDGE:
        return ink, sharpness, pixel
    outlines = [scale * outline_of(ring, sharpness) for ring in contours(ink)]
    shape = math.ceil(scale * ink.shape[0]), math.ceil(scale * ink.shape[1])
    return (
        rasterize([flatten(each, 0.03) for each in outlines], shape),
        ANTI_ALIASED,
        pixel / scale,
    )
