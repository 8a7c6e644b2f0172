"""Bridges as a stencil typeface has them: one straight line right through a letter's counters.

The line is the letter's mirror axis, as in O and 8, or lies flush with its stem, as in B and d.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.stencils.engine.crossings import Crossings, Surveyor
from skerry.stencils.engine.curves import cross, unit
from skerry.stencils.engine.shapes import Shapes
from skerry.stencils.engine.tracing import contours, evenly_spaced

UPRIGHT = np.array([0.0, 1.0])
LEVEL = np.array([1.0, 0.0])

# What a line's cost is multiplied by. The least is the most like a typeface.
_ON_MIRROR_AXIS = 0.3
_ALONG_A_STEM = 0.55
_ALONG_A_DIAGONAL = 0.9
_ALONG_A_BAR = 1.6
_THROUGH_THE_MIDDLE = 1.0
_ACROSS_THE_MIDDLE = 1.5
_MOST_COUNTERS = 2  # On one line. More would hang on a chain.
_LONGEST_GAP = 2.2  # In strokes.
_LEAST_SLANT = 0.12
_STEEP = 0.93  # The cosine of the most that a stem leans.
_SNAP = 0.03  # A side within this angle of upright or level is taken to be so.
_LEAST_SIDE = 0.4  # Of the counter's height.
_SHORTEST_SIDE = 2.5  # In bridge widths.
_STRAY = 0.3  # In pixels: how far a straight side may bend.
_CLOSE = 3  # In pixels: a line that passes this near a core is in it.
_CLEAR = 0.3  # In pixels: between a stem and a bridge beside it, so that the stem is not shaved.


class Line(NamedTuple):
    point: Array
    direction: Array
    weight: float
    is_flush: bool = False


class Split(NamedTuple):
    """The bridges along one line, in order, and their mean cost with the line's weight."""

    crossings: Crossings
    cost: float


class Splitter:
    def __init__(self, surveyor: Surveyor, shapes: Shapes) -> None:
        self._surveyor = surveyor
        self._shapes = shapes

    def best(self, piece: int, is_held: Array, stroke: float) -> Split | None:
        """Return the best line through a counter that ends on held pieces.

        `stroke` is the thinnest artwork around it, in bridge widths.
        """
        if not self._shapes.is_counter[piece]:
            return None
        wanted = self._surveyor.direction
        lines = [x for x in self._lines(piece) if wanted is None or not cross(x.direction, wanted)]
        splits = [split for line in lines if (split := self._along(line, piece, is_held))]
        most = _LONGEST_GAP * stroke + 1  # A line that runs along a stroke would wipe it out.
        splits = [split for split in splits if split.crossings.losses.max() <= most]
        return min(splits, key=lambda split: split.cost, default=None)

    def _lines(self, piece: int) -> Iterator[Line]:
        centre = self._shapes.centres[piece]
        top, left, bottom, right = self._shapes.boxes[piece].tolist()
        axis = self._shapes.mirror_axis(piece)
        yield Line(centre, LEVEL, _ACROSS_THE_MIDDLE)
        if axis is not None and abs(axis - centre[0]) < self._surveyor.width:
            yield Line(np.array([axis, centre[1]]), UPRIGHT, _ON_MIRROR_AXIS)
            return
        yield Line(np.array([left + right, top + bottom]) / 2, UPRIGHT, _THROUGH_THE_MIDDLE)
        slant = self._shapes.slant(piece)
        if abs(slant) > _LEAST_SLANT and not self._shapes.is_narrow[piece]:
            yield Line(centre, unit(np.array([slant, 1.0])), _THROUGH_THE_MIDDLE)
        if not self._shapes.is_narrow[piece]:
            yield from self._flush_lines(piece)

    def _flush_lines(self, piece: int) -> Iterator[Line]:
        """Yield a line beside each straight side of the figure, on the side of the sheet."""
        width = self._surveyor.width
        height = self._shapes.size(piece)[0]
        length = round(max(_LEAST_SIDE * height, _SHORTEST_SIDE * width))
        ink, corner = self._shapes.outlook(piece, height + 2 * length)
        for ring in contours(ink):
            for point, direction in _straight_sides(evenly_spaced(ring), length):
                if not _is_within(point, ink.shape):
                    continue
                outward = direction[::-1] * (1, -1)
                start = corner + point + outward * (width / 2 + _CLEAR)
                middle = start + direction * ((self._shapes.centres[piece] - start) @ direction)
                weight = _ALONG_A_STEM if abs(direction[1]) > _STEEP else _ALONG_A_DIAGONAL
                yield Line(middle, direction, weight if direction[1] else _ALONG_A_BAR, True)

    def _along(self, line: Line, piece: int, is_held: Array) -> Split | None:
        """Return the bridges on a line through a piece, up to a held piece on either side."""
        steps, met = self._cores_along(line)
        is_first = np.diff(met, prepend=0) != 0
        firsts = steps[is_first]
        lasts = steps[np.diff(met, append=0) != 0]
        chain = met[is_first]
        own = np.flatnonzero(chain == piece)
        if len(own) != 1:
            return None
        held = np.flatnonzero(is_held[chain])
        after = int(np.searchsorted(held, own[0]))
        if not 0 < after < len(held):
            return None
        first, last = held[after - 1], held[after]
        loose = chain[first + 1 : last]
        if len(loose) > _MOST_COUNTERS or not self._shapes.is_counter[loose].all():
            return None
        if self._surveyor.pieces.is_thin[chain[[first, last]]].any():
            return None
        starts = lasts[first:last].astype(float)
        stops = firsts[first + 1 : last + 1].astype(float)
        if line.is_flush:  # The strips meet in each counter, so that they leave no stub.
            middles = (stops[:-1] + starts[1:]) / 2
            starts[1:] = middles + _CLOSE - 1
            stops[:-1] = middles - _CLOSE + 1
        starts -= _CLOSE
        crossings = self._surveyor.measured(
            np.stack([chain[first:last], chain[first + 1 : last + 1]], axis=1),
            line.point + starts[:, None] * line.direction,
            np.tile(line.direction, (len(starts), 1)),
            stops + _CLOSE - starts,
        )
        costs = crossings.losses if line.is_flush else crossings.costs
        return Split(crossings, line.weight * float(costs.mean()))

    def _cores_along(self, line: Line) -> tuple[Array, Array]:
        """Return the steps from a line's point at which it is in a core, and those cores."""
        cores = self._surveyor.pieces.cores
        reach = math.ceil(math.hypot(*cores.shape))
        steps = np.arange(-reach, reach + 1)
        points = line.point + steps[:, None] * line.direction
        is_inside = _is_within(points, cores.shape)
        steps = steps[is_inside]
        met = np.zeros(len(steps), np.int64)
        for aside in (-_CLOSE, 0, _CLOSE) if line.is_flush else (0,):
            beside = points[is_inside] + aside * line.direction[::-1] * (1, -1)
            cols, rows = beside.astype(int).T
            met = np.maximum(met, cores[rows, cols])
        return steps[met > 0], met[met > 0]


def _is_within(points: Array, shape: tuple[int, ...]) -> Array:
    """Return which points are clear of a picture's own edge."""
    return np.asarray(((points > _CLOSE) & (points < np.subtract(shape[::-1], _CLOSE))).all(-1))


def _straight_sides(points: Array, length: int) -> Iterator[tuple[Array, Array]]:
    """Yield the middle and the direction of each part of a contour that is straight for so long."""
    if len(points) < 2 * length:
        return
    chords = np.roll(points, -length, axis=0) - points
    strays = [
        np.abs(cross(np.roll(points, -step, axis=0) - points, chords)) / length
        for step in (length // 6, length // 2, length - length // 6)
    ]
    is_straight = (np.max(strays, axis=0) < _STRAY) & (np.hypot(*chords.T) > 0.95 * length)
    firsts = np.flatnonzero(is_straight & ~np.roll(is_straight, 1))
    for first in firsts.tolist():
        count = int(np.argmin(np.roll(is_straight, -first)))
        side = points.take(range(first + 1, first + count + length - 1), axis=0, mode="wrap")
        middle = side.mean(axis=0)
        direction = unit(np.linspace(-1, 1, len(side)) @ (side - middle))
        if np.abs(direction).min() < _SNAP:
            direction = np.rint(direction)
        yield middle, direction
