"""Fitting few lines and cubics to a run of points, after Schneider (Graphics Gems, 1990)."""

import numpy as np

from skerry.model.outlines import POWER_BASIS, bernstein, line
from skerry.runtime.arrays import Array

_FEWEST_POINTS = 6
_MOST_POINTS = 120
_ROUNDS = 6


def unit(vector: Array) -> Array:
    scaled: Array = vector / max(float(np.hypot(*vector)), 1e-12)
    return scaled


def cross(first: Array, second: Array) -> Array:
    product: Array = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    return product


def fit_segments(
    points: Array, start: Array | None, end: Array | None, tolerance: float
) -> list[Array]:
    """Return segments from the first point to the last.

    `start` and `end` are the tangents there, pointing inward, or `None` at a corner.
    """
    chord = points[-1] - points[0]
    offsets = np.abs(cross(points - points[0], unit(chord)))
    if len(points) < 3 or (chord.any() and offsets.max() <= tolerance):
        return [line(points[0], points[-1])]
    split = len(points) // 2
    if chord.any() and len(points) > _FEWEST_POINTS:
        kept = np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).round().astype(int)
        curve, errors = _cubic(points, kept, start, end, tolerance)
        if errors.max() <= tolerance:
            return [curve]
        split = int(np.clip(np.argmax(errors), len(points) // 5, 4 * len(points) // 5 - 1))
    split = min(max(split, 1), len(points) - 2)
    tangent = _tangent(points, split, tolerance)
    before = fit_segments(points[: split + 1], start, -tangent, tolerance)
    return before + fit_segments(points[split:], tangent, end, tolerance)


def _tangent(points: Array, index: int, tolerance: float) -> Array:
    """Take the longest chord about a point that stays near it, since a short one is noisy."""
    reach = np.arange(1, min(index, len(points) - 1 - index, 60) + 1)
    before = points[index - reach]
    after = points[index + reach]
    is_near = np.hypot(*((before + after) / 2 - points[index]).T) <= 2 * tolerance
    longest = max(int(np.argmin(np.append(is_near, False))) - 1, 0)
    return unit(after[longest] - before[longest])


def _cubic(
    points: Array, kept: Array, start: Array | None, end: Array | None, tolerance: float
) -> tuple[Array, Array]:
    """Fit the `kept` points by least squares. Return the cubic, and every point's distance."""
    along = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    sample = points[kept]
    times = along[kept] / along[-1]
    ends = line(points[0], points[-1])
    # Each inner control point moves along its tangent, or freely at a corner.
    ways = [(n, x) for n, t in ((1, start), (2, end)) for x in (np.eye(2) if t is None else [t])]
    owners = np.array([n for n, _ in ways])
    directions = np.array([x for _, x in ways])
    curve = ends
    normals = None
    worst = np.inf
    for _ in range(_ROUNDS):
        weights = bernstein(times)
        matrix = weights[:, None, owners] * directions.T
        wanted = sample - weights @ ends
        if normals is not None:  # Sliding along the curve matters little, which speeds the fit.
            matrix = normals @ matrix
            wanted = (normals @ wanted[:, :, None])[:, :, 0]
        sizes = np.linalg.lstsq(matrix.reshape(-1, len(ways)), wanted.ravel())[0]
        curve = ends.copy()
        np.add.at(curve, owners, sizes[:, None] * directions)
        times, errors, tangents = _nearest(curve, sample, times)
        normals = np.stack([tangents[:, ::-1] * (1, -1), 0.05 * tangents], axis=1)
        if errors.max() < tolerance / 2 or errors.max() > 100 * tolerance:
            break
        if errors.max() > max(0.9 * worst, 2 * tolerance):  # It will not get there.
            break
        worst = errors.max()
    errors = _nearest(curve, points, np.interp(along, along[kept], times))[1]
    handles = curve[1:3] - ends[1:3]
    is_backward = any(
        t is not None and t @ x <= 0 for t, x in zip((start, end), handles, strict=True)
    )
    traced = np.hypot(*np.diff(bernstein(np.linspace(0, 1, 17)) @ curve, axis=0).T).sum()
    return curve, errors + 2 * tolerance * (is_backward or traced > along[-1] + tolerance)


def _nearest(curve: Array, points: Array, times: Array) -> tuple[Array, Array, Array]:
    """Move each time toward the curve's nearest point. Return times, distances and tangents."""
    _, linear, square, cube = terms = POWER_BASIS @ curve
    speeds = np.vander(times, 3, increasing=True) @ [linear, 2 * square, 3 * cube]
    squares = np.maximum(np.square(speeds).sum(axis=1), 1e-12)
    moves = ((points - np.vander(times, 4, increasing=True) @ terms) * speeds).sum(axis=1) / squares
    times = np.clip(times + moves, 0, 1)
    distances = np.hypot(*(points - bernstein(times) @ curve).T)
    return times, distances, speeds / np.sqrt(squares)[:, None]
