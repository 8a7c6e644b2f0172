"""A stencil's sheet with its bridges marked."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch, Rectangle
from matplotlib.path import Path

from skerry.draw import palette
from skerry.draw.figures import legend_above
from skerry.model.outlines import flatten
from skerry.runtime.arrays import Array
from skerry.stencils.engine.sheet import Sheet

_WALL = "#dcdad5"


def draw_stencil(
    axes: Axes,
    size: tuple[float, float],
    cuts: Sequence[Array],
    bridges: Sequence[Array],
    ribs: Sequence[Array],
    notes: dict[str, Array],
    title: str,
) -> None:
    """Draw a sheet with its cut-outs and bridges.

    Shapes are polygons in millimetres. `notes` has the places to ring, by their meaning.
    """
    axes.add_patch(Rectangle((0, 0), *size, color=palette.SHEET, zorder=0))
    axes.add_collection(PolyCollection(bridges, color=palette.BRIDGE, linewidths=0))
    axes.add_patch(PathPatch(_path_of(cuts), color=palette.CUT_OUT, linewidth=0))
    colours = {"sheet": palette.SHEET, "cut out": palette.CUT_OUT, "bridge": palette.BRIDGE}
    handles: list[Any] = [Patch(color=colour, label=name) for name, colour in colours.items()]
    if ribs:
        axes.add_collection(PolyCollection(ribs, color=palette.FAULT, linewidths=1.5, zorder=2))
        handles.append(Line2D([], [], color=palette.FAULT, linewidth=2, label="thin rib"))
    for (name, places), colour in zip(notes.items(), palette.NETWORKS[2:], strict=False):
        if len(places):
            style: dict[str, Any] = {"facecolors": "none", "edgecolors": colour, "linewidths": 1.5}
            handles.append(axes.scatter(places[:, 0], places[:, 1], s=120, label=name, **style))
    axes.set(xlim=(0, size[0]), ylim=(size[1], 0), aspect="equal", xlabel="mm", ylabel="mm")
    axes.set_title(title, fontsize=11, pad=24)
    legend_above(axes, handles)


def draw_sprayed(axes: Axes, sheets: Mapping[str, Sheet]) -> None:
    """Draw what is left on a wall once each colour is sprayed through its sheet, in turn."""
    size = next(iter(sheets.values())).size
    axes.set_facecolor(_WALL)
    handles = []
    for number, (colour, sheet) in enumerate(sheets.items(), 1):
        cuts = [flatten(each, max(size) / 20_000) for each in sheet.outlines]
        axes.add_patch(PathPatch(_path_of(cuts), color=colour, linewidth=0))
        handles.append(Patch(color=colour, label=f"layer {number}"))
    axes.set(xlim=(0, size[0]), ylim=(size[1], 0), aspect="equal", xlabel="mm", ylabel="mm")
    legend_above(axes, handles)


def _path_of(cuts: Sequence[Array]) -> Path:
    return Path.make_compound_path(*(Path(np.vstack([x, x[:1]]), closed=True) for x in cuts))
