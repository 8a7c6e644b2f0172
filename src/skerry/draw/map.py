"""A map with its bridges, on Matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from skerry.draw import palette
from skerry.draw.figures import plain
from skerry.draw.sketch import Frame, Sketch

_SEGMENTS_A_PATH = 2000
_MOST_VECTOR_SEGMENTS = 30_000


def draw_map(axes: Any, sketch: Sketch, title: str, frame: Frame | None, land_name: str) -> None:
    rows, cols = sketch.shape
    a, b, c, d, e, f = frame.coefficients if frame else (1, 0, -0.5, 0, 1, -0.5)
    to_map = Affine2D.from_values(a, d, b, e, c, f)
    on_axes = to_map + axes.transData
    colours = (255 * to_rgba_array([palette.WATER, *palette.NETWORKS, palette.BARRIER])).astype(
        "u1"
    )
    height, width = np.multiply(sketch.canvas.shape, sketch.scale)
    axes.imshow(
        colours[sketch.canvas],
        extent=(0, width, height, 0),
        origin="upper",
        transform=on_axes,
        interpolation="nearest" if max(sketch.canvas.shape) < 700 else "antialiased",
    )
    _draw_bridges(axes, sketch, on_axes)
    x, y = to_map.transform([(0, 0), (cols, 0), (0, rows), (cols, rows)]).T
    axes.set_xlim(x.min(), x.max())
    axes.set_ylim(sorted((y.min(), y.max()), reverse=frame is None))
    axes.set_aspect("equal" if 1 / 30 < np.ptp(y) / np.ptp(x) < 30 else "auto")
    names = frame.names if frame else ("column", "row")
    axes.set(xlabel=plain(names[0]), ylabel=plain(names[1]))
    axes.ticklabel_format(useOffset=False, style="plain")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(
            MaxNLocator(6, steps=[1, 2, 5, 10], integer=not frame, min_n_ticks=1)
        )
    axes.set_title(plain(title), fontsize=11, pad=24)
    _add_legend(axes, sketch, land_name)


def _draw_bridges(axes: Any, sketch: Sketch, on_axes: Any) -> None:
    segments = sketch.unwrapped_segments()[:, :, ::-1] + 0.5
    # One path for many segments, parted by NaN, draws far faster than a path for each.
    points = np.concatenate([segments, np.full((len(segments), 1, 2), np.nan)], axis=1)
    paths = [
        points[first : first + _SEGMENTS_A_PATH].reshape(-1, 2)
        for first in range(0, len(points), _SEGMENTS_A_PATH)
    ]
    lines = LineCollection(
        paths,
        colors=palette.BRIDGE,
        linewidths=float(np.clip(150 / max(sketch.shape), 0.5 if len(points) > 5000 else 1.3, 5)),
        capstyle="round",
        transform=on_axes,
        rasterized=len(points) > _MOST_VECTOR_SEGMENTS,
    )
    axes.add_collection(lines, autolim=False)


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
