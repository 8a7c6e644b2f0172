"""The steps of a contest's answer, as a sheet of small grids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from skerry.draw import palette
from skerry.draw.figures import panels
from skerry.runtime.arrays import Array

_COLOURS = ListedColormap([palette.WATER, "#9fd8c3", "#f2b183"])
_MOST_LABELLED = 20  # Cells to a side.


class Step(NamedTuple):
    """`shades` has 0 for a plain cell, 1 for land or S, and 2 for what the step is about."""

    title: str
    letters: Array
    shades: Array


def draw_steps(figure: Figure, steps: Sequence[Step], title: str) -> None:
    rows, cols = steps[0].shades.shape
    for axes, step in zip(panels(figure, len(steps), rows / cols, title), steps, strict=True):
        axes.imshow(step.shades, cmap=_COLOURS, vmin=0, vmax=2, interpolation="nearest")
        axes.set_title(step.title, fontsize=9)
        axes.tick_params(labelsize=7, length=0)
        if max(rows, cols) <= _MOST_LABELLED:
            axes.set(xticks=range(cols), yticks=range(rows))
            for (row, col), letter in np.ndenumerate(step.letters):
                axes.text(col, row, letter, ha="center", va="center", fontsize=8)
