"""Results in the forms that an interactive front end draws, and lets a user point at."""

import io
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.bridges.api.plan import Plan
from skerry.bridges.draw import islands_under
from skerry.choices.draw import draw_choices
from skerry.choices.places import Places
from skerry.choices.records import Choice
from skerry.errors import InputError
from skerry.formatting import counted
from skerry.front_ends.surveys import units_of
from skerry.io.artwork.write import path_data
from skerry.model.outlines import FLATNESS, flatten, polygon, signed_area
from skerry.patches.api.graph import PatchGraph
from skerry.results.plots import write_plot
from skerry.runtime.arrays import Array
from skerry.sources.file import File
from skerry.stencils.api.stencil import Stencil
from skerry.stencils.engine.pieces import SHEET
from skerry.stencils.engine.sheet import bridged_sheet
from skerry.stencils.engine.workpiece import Workpiece
from skerry.trees.api.steiner_tree import SteinerTree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BRIDGES_TRIED = (2, 4, 8)  # For each piece, until one is where there is none yet.
_INCHES = 8.0
_DOTS_AN_INCH = 300
_SPOTS_AN_INCH = 150


class StencilDrawing(NamedTuple):
    """Each is the `d` of an SVG path, in millimetres."""

    cuts: str
    unheld: str
    ribs: str


class MapDrawing(NamedTuple):
    """A PNG, and a coarser array of its shape with the island that is drawn at each spot, or 0."""

    png: bytes
    islands: Array


def stencil_drawing(stencil: Stencil) -> StencilDrawing:
    sheet = stencil._sheet  # noqa: SLF001
    cuts = []
    unheld = []
    for outline in sheet.outlines:
        if signed_area(flatten(outline, FLATNESS)) > 0:
            cuts.append(outline)
        else:
            unheld.append(outline)
    ribs = list(map(polygon, sheet.rib_marks))
    return StencilDrawing(*(" ".join(map(path_data, each)) for each in (cuts, unheld, ribs)))


def bridge_for(stencil: Stencil, place: tuple[float, float] | None) -> Any:
    """Return the ends of one more bridge for the loose piece at a place, if one is there.

    With no place, it is for a piece that is not held, or else for the first.
    """
    work = stencil._workpiece  # noqa: SLF001
    numbers = np.arange(len(stencil.pieces)) + SHEET + 1
    unheld = numbers[(stencil.pieces[:, None] == stencil.lacking).all(axis=2).any(axis=1)]
    if place is None and not len(numbers):
        raise InputError("no piece is loose, so none needs a bridge")
    piece = [*unheld, *numbers][0] if place is None else _piece_at(work, np.array(place))
    if piece <= SHEET:
        return None
    laid = stencil.bridges.mean(axis=1)
    for count in _BRIDGES_TRIED:
        found = []
        for ends in bridged_sheet(
            work._replace(design=work.design._replace(bridges=count))
        ).bridges:
            joined = {_piece_at(work, end) for end in ends}
            gap = np.linalg.norm(laid - ends.mean(axis=0), axis=1).min(initial=np.inf)
            if piece in joined and gap > 2 * work.design.bridge_width:
                away = 0 if place is None else np.linalg.norm(ends.mean(axis=0) - place)
                found.append((bool(joined.intersection(unheld) - {piece}), away, ends.tolist()))
        if found:
            return min(found)[2]
    raise InputError("there is no room for another bridge on that piece")


def _piece_at(work: Workpiece, place: Array) -> int:
    """Return the piece whose core is nearest to a place, or 0 if none is near."""
    centre = (work.in_pixels(place) / work.factor)[::-1]
    reach = int(2 * work.bridge_pixels) + 1
    top, left = corner = np.maximum(centre.astype(int) - reach, 0)
    window = work.pieces.cores[top : top + 2 * reach + 1, left : left + 2 * reach + 1]
    if not len(pixels := np.argwhere(window > 0)):
        return 0
    return int(window[*pixels[np.linalg.norm(pixels + corner - centre, axis=1).argmin()]])


def drawn(result: Any, aspect: float, spots_an_inch: int) -> tuple[bytes, "Axes"]:
    """Return what a result's `plot` draws, finely enough to be enlarged, and its axes in spots."""
    from skerry.draw.figures import new_figure, quiet_fonts

    figure = new_figure()
    figure.set_size_inches(_INCHES, float(np.clip(0.8 * _INCHES * aspect + 1.6, 3, 7.2)))
    axes = result.plot(figure.add_subplot())
    with quiet_fonts():
        figure.savefig(png := io.BytesIO(), dpi=_DOTS_AN_INCH, pil_kwargs={"compress_level": 2})
    figure.set_dpi(spots_an_inch)
    return png.getvalue(), axes


def map_drawing(result: Plan | SteinerTree | PatchGraph) -> MapDrawing:
    assert result.islands is not None
    labeling = result.islands._labeling  # noqa: SLF001
    rows, cols = labeling.metric.shape
    png, axes = drawn(result, rows / cols, _SPOTS_AN_INCH)
    return MapDrawing(png, islands_under(axes, labeling))


def units_drawing(file: File) -> bytes:
    """Return a PNG of polygons, or of a graph whose nodes have places."""
    cells = units_of(file)
    places = Places(cells, "partition", {})
    places.check_drawable()
    whole = Choice([cells.nodes], {})
    title = counted(len(cells.nodes), "unit")
    write_plot(png := io.BytesIO(), "png", 0.8, lambda x: draw_choices(x, places, [whole], title))
    return png.getvalue()
