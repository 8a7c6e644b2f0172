"""A patch graph: patches coloured, and links weighted, by how much they matter."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from skerry.draw import palette
from skerry.draw.axes import MapAxes
from skerry.draw.figures import plain
from skerry.draw.sketch import Backdrop, Frame, Sketch
from skerry.runtime.arrays import Array

_COLOURS = LinearSegmentedColormap.from_list("patches", palette.PATCHES)
_LINK_CLASSES = ((0.3, 3.4), (0.1, 2.2), (0.01, 1.1))  # From this share of the top value: a width.
_THINNEST = 0.35


class PatchPicture(NamedTuple):
    """The sketch's canvas has patch numbers from 1. Its segments each have one of `link_values`."""

    sketch: Sketch
    backdrop: Backdrop | None
    frame: Frame | None
    patch_values: Array
    patch_label: str
    link_values: Array | None  # In percent.
    names: list[tuple[float, float, str]]  # A row, a column and a text.
    column_length: float
    unit: str
    title: str


def draw_patches(axes: Axes, picture: PatchPicture) -> None:
    sketch = picture.sketch
    on_map = MapAxes(axes, sketch.shape, picture.frame, sketch.stagger)
    handles = []
    axes.set_facecolor(palette.BACKDROP[0])
    classes = on_map.backdrop(picture.backdrop, (0, 0.42)) if picture.backdrop else []
    if (sketch.canvas < 0).any():
        colour = np.multiply(to_rgba(palette.BARRIER), 255).astype(np.uint8)
        on_map.pixels((sketch.canvas < 0)[..., None] * colour, sketch.scale)
        handles.append(Patch(color=palette.BARRIER, label="barrier"))
    values = np.ma.masked_where(
        sketch.canvas <= 0, np.append(0, picture.patch_values)[sketch.canvas]
    )
    norm = PowerNorm(0.5, 0, picture.patch_values.max(initial=0) or 1)
    patches = on_map.pixels(values, sketch.scale, cmap=_COLOURS, norm=norm)
    on_map.colour_bar(patches, picture.patch_label, (0.5, 1))
    finish_picture(on_map, picture, _draw_links(on_map, picture) + handles + classes)


def finish_picture(on_map: MapAxes, picture: PatchPicture, handles: list[Any]) -> None:
    """Add the names, the scale, the title and the legend."""
    axes = on_map.axes
    _draw_names(on_map, picture)
    on_map.finish()
    _draw_scale_bar(on_map, picture)
    axes.tick_params(labelsize=8)
    axes.set_title(plain(picture.title), fontsize=11)
    if handles:
        axes.legend(
            handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=5,
            ncols=4 if len(handles) < 9 else 6, frameon=False, fontsize=8,
        )  # fmt: skip


def _draw_links(on_map: MapAxes, picture: PatchPicture) -> list[Any]:
    """Draw the links in a few classes of width, and return the legend's entries."""
    segments, indices = picture.sketch.unwrapped_segments()
    segments = on_map.placed(segments)
    if picture.link_values is None or not picture.link_values.any():
        on_map.lines(
            segments, colors=palette.BRIDGE, linewidths=0.9 if len(segments) < 3000 else 0.4
        )
        return [Line2D([], [], color=palette.BRIDGE, label="link")] if len(segments) else []
    values = picture.link_values[indices]
    handles = []
    high = math.inf
    top = values.max()
    for share, width in (*_LINK_CLASSES, (0, _THINNEST)):
        low = float(f"{share * top:.1g}")
        if (chosen := (low <= values) & (values < high)).any():
            style: dict[str, Any] = {
                "color": palette.BRIDGE,
                "linewidth": width,
                "alpha": 1 if share else 0.45,
            }
            on_map.lines(segments[chosen], zorder=2 + share, **style)
            bounds = f"{low:g} to {min(high, top):.2g}" if low else f"under {high:g}"
            handles.append(Line2D([], [], label=f"link, {bounds}%", **style))
        high = low
    return handles


def _draw_names(on_map: MapAxes, picture: PatchPicture) -> None:
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for row, col, name in picture.names:
        on_map.axes.text(
            col + 0.5, row + 0.5, plain(name)[:24], transform=on_map.in_cells, ha="center",
            va="center", fontsize=9, weight="bold", path_effects=halo, zorder=5,
        )  # fmt: skip


def _draw_scale_bar(on_map: MapAxes, picture: PatchPicture) -> None:
    """Draw a scale bar on the map.

    The bar is a round length near a fifth of the map's width, measured at its middle row.
    """
    width = picture.sketch.shape[1] * picture.column_length
    power = 10 ** math.floor(math.log10(width / 5))
    length = max(step * power for step in (1, 2, 5) if step * power <= width / 5)
    label = (
        f"{length / 1000:g} km"
        if picture.unit == "m" and length >= 1000
        else f"{length:g} {picture.unit}"
    )
    axes = on_map.axes
    ends = (0.03, 0.03 + length / width)
    style: dict[str, Any] = {"transform": axes.transAxes, "zorder": 6, "color": "black"}
    halo = [withStroke(linewidth=6, foreground="white")]
    axes.plot(ends, (0.035, 0.035), linewidth=3, solid_capstyle="butt", path_effects=halo, **style)
    axes.annotate(
        plain(label), (sum(ends) / 2, 0.035), (0, 5), xycoords="axes fraction",
        textcoords="offset points", ha="center", fontsize=9,
        path_effects=[withStroke(linewidth=3, foreground="white")], zorder=6,
    )  # fmt: skip
