"""Closed curves of lines and cubic Bezier segments."""

import numpy as np

from skerry.runtime.arrays import Array

Outline = Array
"""Control points by segment, point and (x, y). A line's inner points lie on its two ends."""

FLATNESS = 0.01
"""How far the polygon that stands for an outline in a DXF may stray, in millimetres."""

POWER_BASIS = np.array([[1.0, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]])
"""Turns a cubic's control points into the factors of 1, t, t**2 and t**3."""


def line(start: Array, end: Array) -> Array:
    return np.array([start, start, end, end])


def polygon(corners: Array) -> Outline:
    following = np.roll(corners, -1, axis=0)
    return np.stack([corners, corners, following, following], axis=1)


def are_lines(outline: Outline) -> Array:
    straight: Array = (outline[:, 0::2] == outline[:, 1::2]).all(axis=(1, 2))
    return straight


def bernstein(times: Array) -> Array:
    """Return the weight of each of a cubic's four control points, at each time from 0 to 1."""
    weights: Array = np.vander(times, 4, increasing=True) @ POWER_BASIS
    return weights


def flatten(outline: Outline, tolerance: float) -> Array:
    """Return the corners of a polygon that strays from the outline by at most the tolerance."""
    bends = np.linalg.norm(np.diff(outline, 2, axis=1), axis=2).max(axis=1)
    counts = np.where(are_lines(outline), 1, np.sqrt(0.75 * bends / tolerance).astype(int) + 1)
    owners = np.repeat(np.arange(len(outline)), counts)
    times = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]) / counts[owners]
    corners: Array = np.einsum("pk,pkx->px", bernstein(times), outline[owners])
    return corners


def signed_area(corners: Array) -> float:
    x, y = corners.T
    next_x, next_y = np.roll(corners, -1, axis=0).T
    return float(x @ next_y - y @ next_x) / 2
