"""Pictures of "what if": the difference that a change makes, and the gain from restoring sites."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize, PowerNorm, to_rgba
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from skerry.draw import palette
from skerry.draw.axes import MapAxes
from skerry.draw.figures import plain
from skerry.patches.draw.graph import PatchPicture, finish_picture
from skerry.runtime.arrays import Array

_CHANGES = LinearSegmentedColormap.from_list("changes", palette.CHANGES)
_GAINS = LinearSegmentedColormap.from_list("gains", palette.GAINS)
_MOST_NAMED_POINTS = 25


class Difference(NamedTuple):
    """Masks of the picture's pixels."""

    lost: Array
    gained: Array
    barrier: Array


def _mask(on_map: MapAxes, mask: Array, scale: int, colour: str, label: str) -> list[Any]:
    """Draw a mask in one colour, and return its entry for the legend if it has any pixel."""
    if not mask.any():
        return []
    on_map.pixels(mask[..., None] * np.multiply(to_rgba(colour), 255).astype(np.uint8), scale)
    return [Patch(color=colour, label=label)]


def _by_patch(picture: PatchPicture) -> Array:
    canvas = picture.sketch.canvas
    values: Array = np.ma.masked_where(canvas <= 0, np.append(0, picture.patch_values)[canvas])
    return values


def draw_difference(axes: Axes, picture: PatchPicture, difference: Difference) -> None:
    """The picture's values are each patch's change in percent."""
    sketch = picture.sketch
    on_map = MapAxes(axes, sketch.shape, picture.frame, sketch.stagger)
    most = float(np.clip(np.abs(picture.patch_values).max(initial=0), 1, 100))
    patches = on_map.pixels(
        _by_patch(picture), sketch.scale, cmap=_CHANGES, norm=Normalize(-most, most)
    )
    on_map.colour_bar(patches, "change in a patch's connectivity (%)", (0.1, 0.9))
    handles = _mask(on_map, difference.lost, sketch.scale, palette.LOST, "habitat lost")
    handles += _mask(on_map, difference.gained, sketch.scale, palette.NETWORKS[0], "habitat gained")
    handles += _mask(on_map, difference.barrier, sketch.scale, "black", "new barrier")
    finish_picture(on_map, picture, handles)


def draw_candidates(axes: Axes, picture: PatchPicture, habitat: Array) -> None:
    """The picture's patches are the candidates, with their gains. Its names are their ranks."""
    sketch = picture.sketch
    on_map = MapAxes(axes, sketch.shape, picture.frame, sketch.stagger)
    axes.set_facecolor(palette.BACKDROP[0])
    handles = _mask(on_map, habitat, sketch.scale, palette.HABITAT, "habitat")
    handles += _mask(on_map, sketch.canvas < 0, sketch.scale, palette.BARRIER, "barrier")
    norm = PowerNorm(0.5, 0, picture.patch_values.max(initial=0) or 1)
    sites = on_map.pixels(_by_patch(picture), sketch.scale, cmap=_GAINS, norm=norm)
    on_map.colour_bar(sites, picture.patch_label, (0.1, 0.9))
    for row, col, rank in picture.names:  # Beside a site, which may be smaller than its number.
        axes.annotate(
            rank,
            (col + 0.5, row + 0.5),
            (9, 9),
            xycoords=on_map.in_cells,
            textcoords="offset points",
            fontsize=9,
            weight="bold",
            arrowprops={"arrowstyle": "-", "linewidth": 0.7, "shrinkA": 0},
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
        )
    if picture.names:
        handles.append(Patch(visible=False, label="numbers: the order in which to restore"))
    finish_picture(on_map, picture._replace(names=[]), handles)


def draw_gain_curve(
    axes: Axes, gains: Array, spent: Array | None, names: Sequence[object], index: str
) -> None:
    """Draw the percentage gained after each of some sites, by their number or by what is spent."""
    places = np.arange(1, len(gains) + 1) if spent is None else spent
    axes.plot(
        np.append(0, places), np.append(0, gains), marker="o", markersize=4, color=palette.BAR
    )
    if len(names) <= _MOST_NAMED_POINTS:
        for place, name, gain in zip(places, names, gains, strict=True):
            axes.annotate(
                plain(name)[:12],
                (place, gain),
                (0, 6),
                textcoords="offset points",
                ha="center",
                fontsize=8,
            )
    across = "sites restored" if spent is None else "cost so far"
    if len(names) <= _MOST_NAMED_POINTS:
        across += ", each point with its site"
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.set(xlabel=across, ylabel=f"gain in {index} (%)")
    axes.set_ylim(0, 1.2 * gains.max(initial=0) or 1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=spent is None))
    axes.spines[["top", "right"]].set_visible(False)
