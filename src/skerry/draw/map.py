"""A map with its bridges, on Matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from skerry.draw import palette
from skerry.draw.axes import MapAxes
from skerry.draw.figures import legend_above, plain
from skerry.draw.sketch import SMALL_MAP, Backdrop, Frame, Sketch

_TO_THE_SHORE = 0.42  # In cells, from an end cell's centre.


def draw_map(
    axes: Axes,
    sketch: Sketch,
    title: str,
    frame: Frame | None,
    land_name: str,
    costs: Backdrop | None,
) -> None:
    on_map = MapAxes(axes, sketch.shape, frame, sketch.stagger)
    colours = (255 * to_rgba_array([palette.WATER, *palette.NETWORKS, palette.BARRIER])).astype(
        "u1"
    )
    if costs is not None:
        axes.set_facecolor(palette.BACKDROP[0])
        on_map.backdrop(costs, (0.25, 0.75))
        colours[0, 3] = 0  # The costs show through the water.
    pixels = colours[sketch.canvas]
    if sketch.filled is not None:
        pixels[tuple(sketch.filled.T // sketch.scale)] = 255 * to_rgba_array(palette.BRIDGE)
    on_map.pixels(pixels, sketch.scale)
    if sketch.filled is None or max(sketch.shape) > SMALL_MAP:
        _draw_bridges(on_map, sketch)
    _write_numbers(on_map, sketch)
    on_map.finish()
    axes.set_title(plain(title), fontsize=11, pad=24)
    _add_legend(axes, sketch, land_name)


def _draw_bridges(on_map: MapAxes, sketch: Sketch) -> None:
    segments, indices = sketch.unwrapped_segments()
    segments = on_map.placed(segments)
    width = float(np.clip(150 / max(sketch.shape), 0.5 if len(segments) > 5000 else 1.3, 4))
    is_extra = np.zeros(len(indices), bool) if sketch.is_extra is None else sketch.is_extra[indices]
    at_ends = None if sketch.at_ends is None else sketch.at_ends[indices]
    if at_ends is not None:  # Bridges that start from one cell then stay apart.
        spans = segments[:, ::-1] - segments
        steps = spans / np.maximum(np.abs(spans).max(axis=2, keepdims=True), 1)
        segments = segments + _TO_THE_SHORE * steps * at_ends[:, :, None]
    for which, colour in ((is_extra, palette.EXTRA_BRIDGE), (~is_extra, palette.BRIDGE)):
        if which.any() and at_ends is not None:
            on_map.lines(segments[which], colors="white", linewidths=width + 1.2)
            rows, cols = segments[which][at_ends[which]].T + 0.5
            on_map.axes.scatter(
                cols,
                rows,
                (2.2 * width) ** 2,
                color=colour,
                edgecolors="white",
                linewidths=0.6,
                transform=on_map.in_cells,
                zorder=3,
            )
        if which.any():
            on_map.lines(segments[which], colors=colour, linewidths=width)


def _write_numbers(on_map: MapAxes, sketch: Sketch) -> None:
    size = float(np.clip(260 / max(sketch.shape), 6, 12))
    outline = [withStroke(linewidth=2, foreground="white")]
    for name, *cell in sketch.numbers:
        row, col = on_map.placed(np.array(cell))
        on_map.axes.text(
            col + 0.5, row + 0.5, plain(name), transform=on_map.in_cells, fontsize=size,
            ha="center", va="center", path_effects=outline, zorder=4,
        )  # fmt: skip


def _add_legend(axes: Axes, sketch: Sketch, land_name: str) -> None:
    handles: list[Any] = [Patch(color=palette.NETWORKS[0], label=land_name)]
    if (sketch.canvas < 0).any():
        handles.append(Patch(color=palette.BARRIER, label="barrier"))
    if sketch.filled is not None:
        handles.append(Patch(color=palette.BRIDGE, label="filled cell"))
    elif len(sketch.segments):
        handles.append(Line2D([], [], color=palette.BRIDGE, linewidth=2, label="bridge"))
    if sketch.is_extra is not None and sketch.is_extra.any():
        handles.append(
            Line2D([], [], color=palette.EXTRA_BRIDGE, linewidth=2, label="extra bridge")
        )
    legend_above(axes, handles)
