"""From artwork to a sheet that holds together: its bridges, and the outlines to cut."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from skerry.errors import InputError, warn
from skerry.formatting import counted
from skerry.model.outlines import Outline, flattened, signed_area
from skerry.runtime.arrays import Array
from skerry.stencils.crossings import Crossings, find_crossings
from skerry.stencils.hairlines import with_hairlines_widened
from skerry.stencils.pieces import SHEET, find_pieces
from skerry.stencils.placement import Placement
from skerry.stencils.rasterize import rasterize
from skerry.stencils.tracing import (
    ALIASED,
    ANTI_ALIASED,
    Sharpness,
    contours,
    outermost,
    outline_of,
)

_PIXELS_A_BRIDGE = 12
_FEWEST_A_BRIDGE = 5
_PIXELS_A_SIDE = 1500
_MOST_ENLARGED = 6e6
_MOST_PIXELS = 6e7
_SMALLEST_CUT = 0.25  # Millimetres, or of a bridge's width if that is less.
# A picture is reduced while it keeps such pixels, in millimetres.
_AMPLE = 2.5e6
_FINEST = 0.11
_MOST_NAMED = 5


class Design(NamedTuple):
    """Lengths are in millimetres. `width` is the picture's."""

    width: float
    bridge_width: float
    bridges: int
    margin: float


class Sheet(NamedTuple):
    """Places are (x, y) in millimetres from the top left corner."""

    size: tuple[float, float]
    outlines: list[Outline]
    bridges: Array  # By bridge, end and axis.
    marks: list[Array]  # Polygons of the artwork that the bridges cover.
    loose: Array  # The centre of each piece that needed bridges.
    lacking: Array  # Those that have too few.
    specks: Array  # The centre of each that was dropped.


def sheet_for(ink: Array, design: Design) -> Sheet:
    height = design.width * ink.shape[0] / ink.shape[1]
    _check_margin(ink, design)
    ink = with_hairlines_widened(ink, design.bridge_width * ink.shape[1] / design.width)
    ink, sharpness, pixel = _at_working_size(ink, design.width / ink.shape[1], design.bridge_width)
    width = design.bridge_width / pixel
    factor = max(1, int(width // _PIXELS_A_BRIDGE))
    padding = math.ceil(width) + 6 * factor
    ink = np.pad(ink, padding)
    coarse = np.asarray(Image.fromarray(ink).reduce(factor))

    def in_millimetres(points: Array) -> Array:
        placed: Array = (points - padding) * pixel + design.margin
        return placed

    pieces = find_pieces(coarse > 127, width / factor)
    wanted = np.where(pieces.is_detail, 1, min(design.bridges, ink.size))
    crossings = find_crossings(coarse, pieces, width / factor)
    placement = Placement(crossings, pieces, wanted, width / factor)
    is_lacking = (placement.place() < wanted)[SHEET + 1 :]
    bridges = placement.crossings.take(np.array(placement.chosen, np.int64))
    specks = _drop_specks(ink, pieces.specks, factor)
    # A fitted side may stray a little, and a bridge must not come out thinner for it.
    marks = _lay_bridges(ink, bridges, factor, width + 0.5 * (sharpness or ALIASED).tolerance)
    rings, holes = outermost(contours(ink))
    smallest = (_SMALLEST_CUT * min(1, design.bridge_width) / pixel) ** 2
    cuts = [ring for ring in rings if signed_area(ring) >= smallest]
    specks += [hole.mean(axis=0) for hole in holes]
    loose = in_millimetres(placement.centres[SHEET + 1 :] * factor)
    sheet = Sheet(
        (design.width + 2 * design.margin, height + 2 * design.margin),
        [in_millimetres(outline_of(ring, sharpness)) for ring in cuts],
        in_millimetres(np.stack([bridges.starts, bridges.ends], axis=1) * factor),
        list(map(in_millimetres, marks)),
        loose,
        loose[is_lacking],
        in_millimetres(np.reshape(specks, (-1, 2))),
    )
    _give_notes(sheet, design, len(rings) - len(cuts))
    return sheet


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
        raise InputError(f"a bridge of {bridge:g} mm is far wider than the picture; raise width=")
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
        rasterize([flattened(each, 0.03) for each in outlines], shape),
        ANTI_ALIASED,
        pixel / scale,
    )


def _drop_specks(ink: Array, specks: Array, factor: int) -> list[Array]:
    """Add the specks to the artwork, and return their centres."""
    if not specks.any():
        return []
    enlarged = specks.repeat(factor, axis=0).repeat(factor, axis=1)
    ink[enlarged[: ink.shape[0], : ink.shape[1]]] = 255
    rings = contours(specks * np.uint8(255))
    return [factor * ring.mean(axis=0) for ring in rings if signed_area(ring) > 0]


def _lay_bridges(ink: Array, bridges: Crossings, factor: int, width: float) -> list[Array]:
    """Take each bridge's strip out of the artwork. Return polygons of what they took."""
    marks = []
    for start, end, direction in zip(bridges.starts, bridges.ends, bridges.directions, strict=True):
        aside = direction[::-1] * (-width / 2, width / 2)
        corners = factor * np.array([start, end, end, start]) + [aside, aside, -aside, -aside]
        left, top = corner = np.maximum(corners.min(axis=0).astype(int), 0)
        right, bottom = corners.max(axis=0).astype(int) + 1
        window = ink[top:bottom, left:right]
        strip = rasterize([corners - corner], (len(window), window.shape[1]))
        marks += [ring + corner for ring in contours(np.minimum(window, strip))]
        np.minimum(window, 255 - strip, out=window)
    return marks


def _give_notes(sheet: Sheet, design: Design, dots: int) -> None:
    if len(sheet.specks):
        warn(
            f"dropped {counted(len(sheet.specks), 'speck')} of sheet too small to hold, at "
            f"{_listed(sheet.specks)}; a larger width or a thinner bridge keeps more"
        )
    if dots:
        warn(f"left out {counted(dots, 'dot')} of artwork too small to cut")
    if len(sheet.lacking):
        warn(
            f"there is no room for {counted(design.bridges, 'bridge')} on "
            f"{counted(len(sheet.lacking), 'piece')}, at {_listed(sheet.lacking)}"
        )


def _listed(places: Array) -> str:
    named = ", ".join(f"({x:.1f}, {y:.1f})" for x, y in places[:_MOST_NAMED])
    if len(places) > _MOST_NAMED:
        named += ", ..."
    return f"{named} mm from the top left"
