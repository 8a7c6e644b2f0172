"""From coverage to outlines: contours between pixels, their corners, and curves between those."""

from typing import NamedTuple

import numpy as np
from contourpy import contour_generator

from skerry.model.outlines import Outline, polygon
from skerry.runtime.arrays import Array
from skerry.stencils.engine.curves import cross, fit_segments, unit


class Sharpness(NamedTuple):
    """How well pixels tell an edge: how far a curve may stray, and how long a side must be."""

    tolerance: float
    side: int
    least_turn: float  # Of a corner, in radians.
    farthest_corner: float = 4  # In pixels from the contour.


ANTI_ALIASED = Sharpness(0.3, 3, 0.4)
ALIASED = Sharpness(0.8, 6, 0.7)
CLOSE = Sharpness(0.12, 3, 0.4, 0)
_SURE_TURN = 1.15
_FEWEST_STEPS = 16
_ROUGH = 0.08


def contours(ink: Array) -> list[Array]:
    """Return closed contours in pixels. An outline's area is positive, and a hole's negative."""
    rows = np.flatnonzero(ink.max(axis=1) > 127)
    cols = np.flatnonzero(ink.max(axis=0) > 127)
    if not len(rows):
        return []
    top, left = max(rows[0] - 1, 0), max(cols[0] - 1, 0)
    padded = np.pad(ink[top : rows[-1] + 2, left : cols[-1] + 2], 1)
    lines = contour_generator(z=padded, line_type="Separate").lines(127.5)
    return [np.asarray(each)[:-1] + np.array([left - 0.5, top - 0.5]) for each in lines]


def _sharpness_of(ring: Array, points: Array) -> Sharpness:
    """Return whether a contour's edge is aliased or smooth.

    One picture may have both kinds of edge. A rough one, as of a scan, counts as aliased.
    """
    is_between_pixels = (2 * ring == np.rint(2 * ring)).all(axis=1)
    is_diagonal = (ring != np.roll(ring, 1, axis=0)).all(axis=1)
    steps = np.count_nonzero(is_between_pixels & np.roll(is_between_pixels, 1) & is_diagonal)
    if steps > max(_FEWEST_STEPS, 0.2 * np.count_nonzero(~is_between_pixels)):
        return ALIASED
    offsets = np.hypot(*(points - _smooth(points, ALIASED)).T)
    return ALIASED if len(points) > 100 and np.median(offsets) > _ROUGH else ANTI_ALIASED


def outline_of(ring: Array, sharpness: Sharpness | None) -> Outline:
    points = evenly_spaced(ring)
    sharpness = sharpness or _sharpness_of(ring, points)
    count = len(points)
    tolerance = sharpness.tolerance
    if count < 8:
        return polygon(ring)
    places = _corners(points, sharpness)
    if not places:
        points = _smooth(np.concatenate([points] * 3), sharpness)[count : 2 * count + 1]
        points[-1] = points[0]
        reach = int(np.clip(count**0.5 / 2, 1, 40))
        tangent = unit(points[reach] - points[-1 - reach])
        return np.array(fit_segments(points, tangent, -tangent, tolerance))
    stops = [*places[1:], places[0] + count]
    sides = [
        points.take(range(a, b + 1), 0, mode="wrap") for a, b in zip(places, stops, strict=True)
    ]
    corners = [_sharpen(sides[n - 1], side, sharpness) for n, side in enumerate(sides)]
    segments = []
    for number, side in enumerate(sides):
        inner = _smooth(side[2:-2], sharpness)  # The contour cuts each corner.
        run = np.vstack([corners[number], inner, corners[(number + 1) % len(sides)]])
        segments += fit_segments(run, None, None, tolerance)
    return np.array(segments)


def evenly_spaced(ring: Array) -> Array:
    closed = np.vstack([ring, ring[:1]])
    along = np.append(0, np.cumsum(np.hypot(*np.diff(closed, axis=0).T)))
    places = np.linspace(0, along[-1], max(round(along[-1]), 3), endpoint=False)
    return np.stack([np.interp(places, along, each) for each in closed.T], axis=1)


def _smooth(points: Array, sharpness: Sharpness) -> Array:
    """Take out the steps of an aliased edge. Unlike one blur, this does not shrink a curve."""
    reach = sharpness.side
    if sharpness is not ALIASED or len(points) <= reach:
        return points
    weights = np.hanning(2 * reach + 3)[1:-1] / (reach + 1)

    def blurred(values: Array) -> Array:
        padded = np.pad(values, reach, mode="reflect", reflect_type="odd")
        return np.convolve(padded, weights, "valid")

    return np.stack([2 * once - blurred(once) for once in map(blurred, points.T)], axis=1)


def _turns(points: Array, side: int) -> Array:
    """Return the angle between the chords that lead to each point and from it."""
    before = np.roll(points, 1, axis=0) - np.roll(points, side + 1, axis=0)
    after = np.roll(points, -side - 1, axis=0) - np.roll(points, -1, axis=0)
    turns: Array = np.abs(np.arctan2(cross(before, after), (before * after).sum(axis=1)))
    return turns


def _corners(points: Array, sharpness: Sharpness) -> list[int]:
    """Return the indices of a contour's corners.

    A curve turns twice as much over twice the length, but a corner turns no more.
    """
    count = len(points)
    side = min(sharpness.side, max(len(points) // 8, 1))
    turns = _turns(points, side)
    wider = _turns(points, 2 * side + 1)
    is_corner = (turns > _SURE_TURN) | ((turns > sharpness.least_turn) & (wider < 1.35 * turns))
    middles = (np.roll(points, side, axis=0) + np.roll(points, -side, axis=0)) / 2
    depths = np.hypot(*(points - middles).T)
    candidates = np.flatnonzero(is_corner)
    is_taken = np.zeros(count, bool)
    places = []
    for place in candidates[np.argsort(-depths[candidates], kind="stable")].tolist():
        if not is_taken[place]:
            places.append(place)
            is_taken[np.arange(place - side, place + side + 1) % count] = True
    return sorted(places)


def _sharpen(before: Array, after: Array, sharpness: Sharpness) -> Array:
    """Return where two sides would meet if they went on straight."""
    corner: Array = after[0]
    lines = [_line_from(side[2:-2], sharpness) for side in (before[::-1], after)]
    if lines[0] is None or lines[1] is None:
        return corner
    first, towards = lines[0]
    second, onwards = lines[1]
    if abs(sine := cross(towards, onwards)) < 0.1:
        return corner
    meeting: Array = first + towards * cross(second - first, onwards) / sine
    return meeting if np.hypot(*(meeting - corner)) <= sharpness.farthest_corner else corner


def _line_from(points: Array, sharpness: Sharpness) -> tuple[Array, Array] | None:
    """Return a point and a direction: the line through as much of a side as is straight."""
    if len(points) < 2:
        return None
    for length in (len(points), 8 * sharpness.side, 2 * sharpness.side):
        centre = points[:length].mean(axis=0)
        offsets = points[:length] - centre
        direction = unit(np.linspace(-1, 1, len(offsets)) @ offsets)
        if np.abs(cross(offsets, direction)).max() < 0.7 * sharpness.tolerance:
            break
    return centre, direction
