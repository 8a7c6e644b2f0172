"""What there is to draw of a map and its bridges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skerry.model.stagger import Stagger
from skerry.runtime.arrays import Array

SMALL_MAP = 120
"""Up to so many cells a side, single cells can be told apart in a picture."""


class Frame(NamedTuple):
    """Map coordinates: the six numbers of an affine transform, and the axes' names."""

    coefficients: tuple[float, ...]
    names: tuple[str, str]


class Backdrop(NamedTuple):
    """What lies under the islands: costs, or the map's own values. Masked cells have none."""

    values: Array
    scale: int
    is_cost: bool


class Sketch(NamedTuple):
    """`canvas` has 0 for water, -1 for barriers, and for land a colour number from 1."""

    shape: tuple[int, int]
    canvas: Array
    scale: int  # Cells to a side of one pixel of the canvas.
    segments: Array  # By segment, end, and (row, col).
    wrap: bool
    is_extra: Array | None = None  # By segment, if some bridges are extra.
    at_ends: Array | None = None  # By segment and end, whether a bridge ends there.
    filled: Array | None = None  # A Steiner tree's cells, as rows of (row, col).
    numbers: Sequence[tuple[str, int, int]] = ()  # An island's name, and a cell to write it on.
    stagger: Stagger | None = None

    def unwrapped_segments(self) -> tuple[Array, Array]:
        """Return the segments and their old indices. One across the map's edge becomes two."""
        span = self.segments[:, 1, 1] - self.segments[:, 0, 1]
        crosses = self.wrap & (2 * np.abs(span) > self.shape[1])
        turn = np.sign(span[crosses]) * self.shape[1]
        crossing = np.flatnonzero(crosses)
        leaving = self.segments[crosses]
        arriving = self.segments[crosses]
        leaving[:, 1, 1] -= turn
        arriving[:, 0, 1] += turn
        indices = np.concatenate([np.flatnonzero(~crosses), crossing, crossing])
        return np.concatenate([self.segments[~crosses], leaving, arriving]), indices
