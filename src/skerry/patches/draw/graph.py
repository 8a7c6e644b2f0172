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
_MARGIN = 0.02
_LARGEST_HUB = 420  # In square points.


class RegionPicture(NamedTuple):
    is_outside: Array  # By patch.
    sides: Array  # By side, end, and (row, col).
    names: list[tuple[float, float, str]]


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
    link_label: str = "link"
    region: RegionPicture | None = None
    hubs: Array | None = None  # Rows of a row, a column and a betweenness.

    @property
    def corners(self) -> Array:
        """The first and last (row, col) to show. A region may reach beyond the map."""
        points = np.array([(0, 0), self.sketch.shape], float)
        if self.region is not None and len(self.region.sides):
            ends = self.region.sides.reshape(-1, 2) + 0.5
            margin = _MARGIN * np.ptp(ends, axis=0).max()
            points = np.concatenate([points, ends - margin, ends + margin])
        return np.array([points.min(axis=0), points.max(axis=0)])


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
    if picture.region is not None:
        handles += _draw_region(on_map, picture, picture.region)
    if picture.hubs is not None:
        handles += _draw_hubs(on_map, picture.hubs)
    finish_picture(on_map, picture, _draw_links(on_map, picture) + handles + classes)


def _draw_region(on_map: MapAxes, picture: PatchPicture, region: RegionPicture) -> list[Any]:
    """Draw the outlines, and grey over the patches outside them. Return the legend's entries."""
    handles: list[Any] = []
    sketch = picture.sketch
    if region.is_outside.any():
        is_outside = np.append(False, region.is_outside)[sketch.canvas.clip(0)]
        colour = np.multiply(to_rgba(palette.OUTSIDE), 255).astype(np.uint8)
        on_map.pixels(is_outside[..., None] * colour, sketch.scale)
        handles.append(Patch(color=palette.OUTSIDE, label="outside the region"))
    if len(region.sides):
        on_map.lines(region.sides, colors=palette.BARRIER, linewidths=0.8, zorder=1.5)
        label = "region, with its ProtConn" if region.names else "region"
        handles.append(Line2D([], [], color=palette.BARRIER, linewidth=0.8, label=label))
    _draw_names(on_map, region.names, size=8)
    return handles


def _draw_hubs(on_map: MapAxes, hubs: Array) -> list[Any]:
    rows, cols = on_map.placed(hubs[:, :2]).T + 0.5
    top = hubs[:, 2].max()
    style: dict[str, Any] = {
        "facecolors": "none",
        "edgecolors": palette.EXTRA_BRIDGE,
        "linewidths": 1.6,
    }
    sizes = _LARGEST_HUB * hubs[:, 2] / top
    on_map.axes.scatter(cols, rows, sizes, transform=on_map.in_cells, zorder=4, **style)
    return [on_map.axes.scatter([], [], 60, label=f"betweenness, up to {top:.2g}", **style)]


def finish_picture(on_map: MapAxes, picture: PatchPicture, handles: list[Any]) -> None:
    """Add the names, the scale, the title and the legend."""
    axes = on_map.axes
    _draw_names(on_map, picture.names, size=9)
    on_map.finish(picture.corners)
    _draw_scale_bar(on_map, picture)
    axes.tick_params(labelsize=8)
    axes.set_title("\n".join(map(plain, picture.title.splitlines())), fontsize=11)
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
        return (
            [Line2D([], [], color=palette.BRIDGE, label=picture.link_label)]
            if len(segments)
            else []
        )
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


def _draw_names(on_map: MapAxes, names: list[tuple[float, float, str]], size: int) -> None:
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for row, col, name in names:
        text = "\n".join(plain(line)[:24] for line in name.split("\n", 1))
        on_map.axes.text(
            col + 0.5, row + 0.5, text, transform=on_map.in_cells, ha="center",
            va="center", fontsize=size, weight="bold", path_effects=halo, zorder=5,
        )  # fmt: skip


def _draw_scale_bar(on_map: MapAxes, picture: PatchPicture) -> None:
    """Draw a scale bar on the map.

    The bar is a round length near a fifth of the map's width, measured at its middle row.
    """
    width = np.ptp(picture.corners[:, 1]) * picture.column_length
    if not width > 0:  # The middle of the map is off the Earth.
        return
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
