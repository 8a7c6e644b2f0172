"""A stencil's sheet with its bridges marked."""

from collections.abc import Sequence
from typing import Any

from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch, Rectangle

from skerry.draw import palette
from skerry.draw.figures import legend_above
from skerry.runtime.arrays import Array


def draw_stencil(
    axes: Any,
    size: tuple[float, float],
    cuts: Sequence[Array],
    bridges: Sequence[Array],
    notes: dict[str, Array],
    title: str,
) -> None:
    """Draw a sheet with its cut-outs and bridges.

    Shapes are polygons in millimetres. `notes` has the places to ring, by their meaning.
    """
    axes.add_patch(Rectangle((0, 0), *size, color=palette.SHEET))
    axes.add_collection(PolyCollection(bridges, color=palette.BRIDGE, linewidths=0))
    axes.add_collection(PolyCollection(cuts, color=palette.CUT_OUT, linewidths=0))
    colours = {"sheet": palette.SHEET, "cut out": palette.CUT_OUT, "bridge": palette.BRIDGE}
    handles: list[Any] = [Patch(color=colour, label=name) for name, colour in colours.items()]
    for (name, places), colour in zip(notes.items(), palette.NETWORKS[2:], strict=False):
        if len(places):
            style = {"facecolors": "none", "edgecolors": colour, "linewidths": 1.5}
            handles.append(axes.scatter(*places.T, 120, label=name, **style))
    axes.set(xlim=(0, size[0]), ylim=(size[1], 0), aspect="equal", xlabel="mm", ylabel="mm")
    axes.set_title(title, fontsize=11, pad=24)
    legend_above(axes, handles)
