"""What there is to draw of a map and its bridges."""

from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array


class Frame(NamedTuple):
    """Map coordinates: the six numbers of an affine transform, and the axes' names."""

    coefficients: tuple[float, ...]
    names: tuple[str, str]


class Sketch(NamedTuple):
    """`canvas` has 0 for water, -1 for barriers, and for land a colour number from 1."""

    shape: tuple[int, int]
    canvas: Array
    scale: int  # Cells to a side of one pixel of the canvas.
    segments: Array  # By segment, end, and (row, col).
    wrap: bool

    def unwrapped_segments(self) -> Array:
        """Return the segments, with one that crosses the map's edge leaving by both sides."""
        span = self.segments[:, 1, 1] - self.segments[:, 0, 1]
        crossing = self.wrap & (2 * np.abs(span) > self.shape[1])
        turn = np.sign(span[crossing]) * self.shape[1]
        leaving, arriving = self.segments[crossing], self.segments[crossing]
        leaving[:, 1, 1] -= turn
        arriving[:, 0, 1] += turn
        return np.concatenate([self.segments[~crossing], leaving, arriving])
