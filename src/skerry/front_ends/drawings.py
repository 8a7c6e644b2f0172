"""Results in the forms that an interactive front end draws, and lets a user point at."""

import io
from typing import NamedTuple

import numpy as np

from skerry.bridges.api.plan import Plan
from skerry.bridges.draw import islands_under
from skerry.io.artwork.write import path_data
from skerry.model.outlines import FLATNESS, flatten, polygon, signed_area
from skerry.patches.api.graph import PatchGraph
from skerry.runtime.arrays import Array
from skerry.stencils.api import Stencil
from skerry.trees.api.steiner_tree import SteinerTree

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


def map_drawing(result: Plan | SteinerTree | PatchGraph) -> MapDrawing:
    """Return what a result's `plot` draws, finely enough to be enlarged."""
    from skerry.draw.figures import new_figure, quiet_fonts

    assert result.islands is not None
    labeling = result.islands._labeling  # noqa: SLF001
    rows, cols = labeling.metric.shape
    figure = new_figure()
    figure.set_size_inches(_INCHES, float(np.clip(0.8 * _INCHES * rows / cols + 1.6, 3, 7.2)))
    axes = result.plot(figure.add_subplot())
    with quiet_fonts():
        figure.savefig(png := io.BytesIO(), dpi=_DOTS_AN_INCH, pil_kwargs={"compress_level": 2})
    figure.set_dpi(_SPOTS_AN_INCH)
    return MapDrawing(png.getvalue(), islands_under(axes, labeling))
