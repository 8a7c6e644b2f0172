"""Charts of counts, and sheets of groups."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from skerry.draw import palette
from skerry.draw.figures import legend_below, panels, plain, size_for
from skerry.draw.group_text import window_around
from skerry.model.stagger import Stagger
from skerry.model.values import canonical
from skerry.runtime.arrays import Array

_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_MOST_POLYGONS = 40_000
_MOST_NAMED_BARS = 60


def _scale_counts(counts: Sequence[int], noun: str = "groups") -> tuple[Array, str]:
    """Return counts of any size as doubles, and the name of their unit."""
    power = Decimal(max(counts, default=0)).adjusted() // 3 * 3
    if power < 6:
        return np.array(counts, float), noun
    return np.array([count / 10**power for count in counts]), rf"{noun} ($\times 10^{{{power}}}$)"


def short_count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"about {Decimal(count):.3e}"


def bar_chart(figure: Figure, counts: Mapping[Any, int], name: str, title: str, noun: str) -> None:
    figure.set_size_inches(7, 4)
    axes = figure.add_subplot()
    heights, unit = _scale_counts(list(counts.values()), noun)
    if all(isinstance(key, int) for key in counts):
        axes.bar(list(counts), heights, color=palette.BAR)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    else:
        axes.bar(range(len(counts)), heights, color=palette.BAR)
        if len(counts) <= _MOST_NAMED_BARS:
            axes.set_xticks(range(len(counts)), list(map(plain, counts)), rotation=90, fontsize=8)
    axes.set(xlabel=plain(name), ylabel=unit, title=plain(title))
    axes.spines[["top", "right"]].set_visible(False)


def cell_corners(rows: Array, cols: Array, stagger: Stagger | None) -> Array:
    if stagger:
        return stagger.corners(rows, cols)
    corners: Array = np.stack([cols, rows], axis=1)[:, None] + _SQUARE
    return corners


def _cells(axes: Axes, rows: Array, cols: Array, stagger: Stagger | None, **style: Any) -> Any:
    shapes = PolyCollection(list(cell_corners(rows, cols, stagger)), **style)
    axes.add_collection(shapes)
    return shapes


def frame(axes: Axes, stagger: Stagger | None) -> None:
    axes.margins(0.01)
    axes.autoscale_view()
    axes.yaxis.set_inverted(True)
    axes.set_aspect(stagger.aspect if stagger else 1)
    axes.spines[:].set_visible(False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))


def heat_map(figure: Figure, counts: Array, stagger: Stagger | None, title: str) -> None:
    figure.set_size_inches(size_for(counts.shape[0] / counts.shape[1]))
    axes = figure.add_subplot()
    heights, unit = _scale_counts(counts.ravel().tolist())
    shown = np.ma.masked_equal(heights, 0)
    if stagger and counts.size <= _MOST_POLYGONS:
        rows, cols = np.indices(counts.shape).reshape(2, -1)
        picture = _cells(axes, rows, cols, stagger, array=shown, cmap="viridis", edgecolors="face")
    else:
        picture = axes.imshow(shown.reshape(counts.shape), cmap="viridis")
    picture.set_cmap(picture.get_cmap().with_extremes(bad=palette.UNUSED))
    frame(axes, stagger)
    axes.set(xlabel="column", ylabel="row", title=plain(title))
    figure.colorbar(
        picture, label=f"{unit}; grey is none" if shown.mask.any() else unit, shrink=0.8
    )


def sheet(
    target: Axes | Figure,
    classes: Array,
    groups: Sequence[Sequence[tuple[int, int]]],
    stagger: Stagger | None,
    title: str,
) -> None:
    """Draw each group in full colour on a pale piece of the map. `target` is as for `panels`."""
    windows = [window_around(group, classes.shape) for group in groups]
    names = sorted(
        {name for window in windows for name in classes[window].ravel().tolist()}, key=str
    )
    wheel = to_rgba_array(palette.CLASSES)
    colours = {name: wheel[index % len(wheel)] for index, name in enumerate(names)}
    if len(names) > len(wheel):
        colours = dict.fromkeys(names, wheel[0])
    all_axes = panels(target, len(groups), 1, title)
    for axes, group, window in zip(all_axes, groups, windows, strict=True):
        for cells, style in (
            (np.mgrid[window].reshape(2, -1), {"alpha": 0.2, "edgecolors": "white"}),
            (np.transpose(group), {"edgecolors": "black"}),
        ):
            held = classes[cells[0], cells[1]].tolist()
            faces = [colours.get(name, wheel[0]) for name in held]
            _cells(axes, cells[0], cells[1], stagger, facecolors=faces, linewidths=0.6, **style)
        frame(axes, stagger)
        axes.tick_params(labelsize=7, length=0)
    if 1 < len(names) <= len(wheel):
        handles = [Patch(color=colours[name]) for name in names]
        labels = [plain(canonical(name)) or "no data" for name in names]
        legend_below(target, handles, labels)
