"""A map with its bridges, on Matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from skerry.draw import palette
from skerry.draw.axes import MapAxes
from skerry.draw.figures import plain
from skerry.draw.sketch import Backdrop, Frame, Sketch


def draw_map(
    axes: Any,
    sketch: Sketch,
    title: str,
    frame: Frame | None,
    land_name: str,
    costs: Backdrop | None,
) -> None:
    on_map = MapAxes(axes, sketch.shape, frame)
    colours = (255 * to_rgba_array([palette.WATER, *palette.NETWORKS, palette.BARRIER])).astype(
        "u1"
    )
    if costs is not None:
        axes.set_facecolor(palette.BACKDROP[0])
        on_map.backdrop(costs, (0.25, 0.75))
        colours[0, 3] = 0  # The costs show through the water.
    on_map.pixels(colours[sketch.canvas], sketch.scale)
    segments, _ = sketch.unwrapped_segments()
    width = np.clip(150 / max(sketch.shape), 0.5 if len(segments) > 5000 else 1.3, 5)
    on_map.lines(segments, colors=palette.BRIDGE, linewidths=float(width))
    on_map.finish()
    axes.set_title(plain(title), fontsize=11, pad=24)
    _add_legend(axes, sketch, land_name)


def _add_legend(axes: Any, sketch: Sketch, land_name: str) -> None:
    handles: list[Any] = [Patch(color=palette.NETWORKS[0], label=land_name)]
    if (sketch.canvas < 0).any():
        handles.append(Patch(color=palette.BARRIER, label="barrier"))
    if len(sketch.segments):
        handles.append(Line2D([], [], color=palette.BRIDGE, linewidth=2, label="bridge"))
    axes.legend(
        handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False,
        fontsize=9, borderaxespad=0,
    )  # fmt: skip
