"""From a workpiece to a sheet that holds together: its bridges, and the outlines to cut."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from skerry.errors import warn
from skerry.formatting import counted
from skerry.model.outlines import FLATNESS, Outline, flatten, polygon, signed_area
from skerry.runtime.arrays import Array
from skerry.stencils.engine.crossings import Surveyor
from skerry.stencils.engine.curves import unit
from skerry.stencils.engine.pieces import SHEET, boxes_of, label_pieces
from skerry.stencils.engine.placement import Placement
from skerry.stencils.engine.rasterize import rasterize
from skerry.stencils.engine.splits import LEVEL, UPRIGHT
from skerry.stencils.engine.tracing import ALIASED, CLOSE, contours, outline_of
from skerry.stencils.engine.validity import is_simple
from skerry.stencils.engine.weak_places import RIB_LENGTH, RIB_WIDTH, are_held, find_ribs
from skerry.stencils.engine.workpiece import Design, Workpiece

DIRECTIONS = {"auto": None, "vertical": UPRIGHT, "horizontal": LEVEL}

_SMALLEST_CUT = 0.25  # Millimetres, or of a bridge's width if that is less.
_LONGEST_ARM = 4  # Of a registration mark, in millimetres.
_MOST_NAMED = 5
_DECIMALS = 3  # Of a millimetre, in the files.


class Sheet(NamedTuple):
    """Places are (x, y) in millimetres from the top left corner."""

    size: tuple[float, float]
    outlines: list[Outline]  # That of a piece which nothing holds runs the other way round.
    bridges: Array  # By bridge, end and axis.
    marks: list[Array]  # Polygons of the artwork that the bridges cover.
    loose: Array  # The centre of each piece that needed bridges.
    lacking: Array  # Those that have too few.
    specks: Array  # The centre of each that was dropped.
    ribs: Array  # A place on each long, thin part of the sheet.
    rib_marks: list[Array]  # Their polygons.


def bridged_sheet(work: Workpiece) -> Sheet:
    """Return the sheet with the bridges that its design asks for."""
    design = work.design
    wanted = np.where(work.pieces.is_detail, 1, min(design.bridges, work.ink.size))
    surveyor = Surveyor(work.coarse, work.pieces, work.bridge_pixels, DIRECTIONS[design.direction])
    chosen, counts = Placement(surveyor, work.shapes, wanted).place()
    bridges = work.in_millimetres(np.stack([chosen.starts, chosen.ends], axis=1) * work.factor)
    sheet = _cut(work, bridges, counts < wanted)
    if len(sheet.lacking):
        warn(
            f"there is no room for {counted(design.bridges, 'bridge')} on "
            f"{counted(len(sheet.lacking), 'piece')}, at {_list_places(sheet.lacking)}"
        )
    return sheet


def sheet_with(work: Workpiece, bridges: Array) -> Sheet:
    """Return the sheet with exactly these bridges, whose ends are in millimetres."""
    strips = np.full_like(work.coarse, 255)
    _lay_bridges(strips, work.in_pixels(bridges) / work.factor, work.bridge_pixels)
    ink = np.minimum(work.coarse, strips)
    sheet = _cut(work, bridges, ~are_held(work.pieces, ink, strips < 128, work.bridge_pixels))
    if len(sheet.lacking):
        warn(
            f"these bridges do not hold {counted(len(sheet.lacking), 'piece')}, "
            f"at {_list_places(sheet.lacking)}"
        )
    return sheet


def _cut(work: Workpiece, bridges: Array, is_lacking: Array) -> Sheet:
    design = work.design
    ink = work.ink.copy()
    is_speck = work.pieces.specks.repeat(work.factor, axis=0).repeat(work.factor, axis=1)
    ink[is_speck[: ink.shape[0], : ink.shape[1]]] = 255
    # A fitted side may stray a little, and a bridge must not come out thinner for it.
    width = design.bridge_width / work.pixel + 0.5 * (work.sharpness or ALIASED).tolerance
    marks = _lay_bridges(ink, work.in_pixels(bridges), width)
    smallest = _SMALLEST_CUT * min(1, design.bridge_width) / work.pixel
    specks = np.vstack(
        [
            work.factor * _centres(*label_pieces(work.pieces.specks), smallest / work.factor),
            _drop_parted_specks(ink, work, smallest),
        ]
    )
    rings = contours(ink)
    cuts = [ring for ring in rings if not 0 <= signed_area(ring) < smallest**2]
    ribs = find_ribs(np.asarray(Image.fromarray(ink).reduce(work.factor)), work.bridge_pixels)
    rib_marks = [work.in_millimetres(rib * work.factor) for rib in ribs]
    loose = work.in_millimetres(work.shapes.centres[SHEET + 1 :] * work.factor)
    sheet = Sheet(
        size=work.size,
        outlines=[_valid_outline(ring, work) for ring in cuts] + _registration_marks(work),
        bridges=bridges,
        marks=list(map(work.in_millimetres, marks)),
        loose=loose,
        lacking=loose[is_lacking[SHEET + 1 :]],
        specks=work.in_millimetres(specks),
        ribs=np.reshape(list(map(_middle_of, rib_marks)), (-1, 2)),
        rib_marks=rib_marks,
    )
    _give_notes(sheet, design, len(rings) - len(cuts))
    return sheet


def _registration_marks(work: Workpiece) -> list[Outline]:
    """Return a cross in three corners of the margin, so that a sheet fits only one way round."""
    if not work.design.has_marks:
        return []
    inset = work.design.margin / 2
    long = min(inset / 2, _LONGEST_ARM)
    arm = np.array([long / 5 - long / 5 * 1j, long - long / 5 * 1j, long + long / 5 * 1j])
    corners = np.outer(1j ** np.arange(4), arm).ravel()
    cross = np.stack([corners.real, corners.imag], axis=1)
    centres = (inset, inset), (work.size[0] - inset, inset), (inset, work.size[1] - inset)
    return [polygon((cross + centre).round(_DECIMALS)) for centre in centres]


def _lay_bridges(ink: Array, bridges: Array, width: float) -> list[Array]:
    """Take each bridge's strip out of the artwork. Return polygons of what they took."""
    marks = []
    for start, end in bridges:
        aside = unit(end - start)[::-1] * (-width / 2, width / 2)
        corners = np.array([start + aside, end + aside, end - aside, start - aside])
        left, top = corner = np.maximum(corners.min(axis=0).astype(int), 0)
        right, bottom = np.maximum(corners.max(axis=0).astype(int) + 1, 0)
        window = ink[top:bottom, left:right]
        if window.size:
            strip = rasterize([corners - corner], (len(window), window.shape[1]))
            marks += [ring + corner for ring in contours(np.minimum(window, strip))]
            np.minimum(window, 255 - strip, out=window)
    return marks


def _drop_parted_specks(ink: Array, work: Workpiece, smallest: float) -> Array:
    """Fill the holes in the artwork that have no piece in them, and return their centres."""
    labels, count = label_pieces(ink < 128)
    middles = labels[work.factor // 2 :: work.factor, work.factor // 2 :: work.factor]
    has_core = np.zeros(count + 1, bool)
    has_core[middles[work.pieces.cores[: len(middles), : middles.shape[1]] > 0]] = True
    has_core[0] = True
    if has_core.all():
        return np.zeros((0, 2))
    is_speck = ~has_core[labels]
    ink[is_speck] = 255
    return _centres(*label_pieces(is_speck), smallest)


def _centres(labels: Array, count: int, least: float) -> Array:
    """Return the middle of each part that is over so many pixels both ways."""
    boxes = boxes_of(labels, count)[1:]
    boxes = boxes[(boxes[:, 2:] - boxes[:, :2]).min(axis=1) > least]
    centres: Array = (boxes[:, 1::-1] + boxes[:, :1:-1]) / 2
    return centres


def _middle_of(corners: Array) -> Array:
    """Return a polygon's corner that is nearest to the middle of its box."""
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    nearest: Array = corners[np.argmin(np.hypot(*(corners - middle).T))]
    return nearest


def _valid_outline(ring: Array, work: Workpiece) -> Outline:
    """Fit curves to a contour, more closely where they would cross.

    The contour itself never does.
    """
    for sharpness in (work.sharpness, CLOSE):
        outline = work.in_millimetres(outline_of(ring, sharpness)).round(_DECIMALS)
        if all(is_simple(flatten(outline, each)) for each in (FLATNESS, FLATNESS / 20)):
            return outline
    return work.in_millimetres(polygon(ring))


def _give_notes(sheet: Sheet, design: Design, dots: int) -> None:
    if len(sheet.specks):
        warn(
            f"dropped {counted(len(sheet.specks), 'speck')} of sheet too small to hold, at "
            f"{_list_places(sheet.specks)}; a larger width or a thinner bridge keeps more"
        )
    if dots:
        warn(f"left out {counted(dots, 'dot')} of artwork too small to cut")
    if len(sheet.ribs):
        warn(
            f"the sheet has {counted(len(sheet.ribs), 'thin rib')}, under "
            f"{RIB_WIDTH * design.bridge_width:.3g} mm wide for over "
            f"{RIB_LENGTH * design.bridge_width:.3g} mm, at {_list_places(sheet.ribs)}; "
            "such a rib may tear, or let paint under it"
        )


def _list_places(places: Array) -> str:
    named = ", ".join(f"({x:.1f}, {y:.1f})" for x, y in places[:_MOST_NAMED])
    if len(places) > _MOST_NAMED:
        named += ", ..."
    return f"{named} mm from the top left"
