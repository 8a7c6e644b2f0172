"""Artwork that is a grid of squares, as a QR code is. A scanner reads the middle of each."""

import numpy as np

from skerry.runtime.arrays import Array

_FEWEST_LINES = 12
_MIDDLE = 0.2  # Of a square's side, each way from its centre.


def middles_of_modules(ink: Array) -> Array:
    """Return the ink that is in the middle of a square. Other artwork has none."""
    across = _middles_along(ink)
    down = _middles_along(ink.T)
    return np.where(down[:, None] & across, ink, np.uint8(0))


def _middles_along(ink: Array) -> Array:
    """Mark the columns that are midway between evenly spaced lines which hold nearly all edges."""
    steps = np.maximum(ink[:, 1:], ink[:, :-1]) - np.minimum(ink[:, 1:], ink[:, :-1])
    strengths = steps.sum(axis=0, dtype=float)
    columns = np.arange(ink.shape[1]) + 0.5
    strong = np.flatnonzero(strengths > 0.1 * strengths.max())
    groups = np.split(strong, np.flatnonzero(np.diff(strong) > 1) + 1)
    if len(groups) < _FEWEST_LINES:
        return np.zeros(len(columns), bool)
    lines = np.array([np.average(each + 1, weights=strengths[each]) for each in groups])
    counts = np.maximum(np.round(np.diff(lines) / np.median(np.diff(lines))), 1)
    places = np.interp(columns, lines, np.append(0, np.cumsum(counts)))
    is_even = np.mean(np.abs(np.diff(lines) / counts / np.median(np.diff(lines)) - 1) < 0.2) > 0.85
    is_middle = np.abs(places % 1 - 0.5) < _MIDDLE
    is_grid = is_even and strengths[is_middle[1:]].sum() < 0.1 * strengths.sum()
    return np.where(is_grid, is_middle, False)
