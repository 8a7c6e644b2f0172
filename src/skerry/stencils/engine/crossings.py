"""Candidate bridges: straight strips from one piece's core to another's, and how good each is.

The disc fits at both ends, so a strip leaves no neck. A good one takes little of the artwork, and
meets both of its edges squarely. That shows on parallel lanes, which enter and leave it together.
"""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, ByteMatrix, FloatMatrix, Floats, Int32Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import spans
from skerry.stencils.engine.modules import middles_of_modules
from skerry.stencils.engine.pieces import SHEET, Pieces
from skerry.stencils.engine.scripts import is_script

# In widths from the middle. The first and the last run beside the bridge.
_LANES = (-0.9, -0.48, -0.24, 0.0, 0.24, 0.48, 0.9)
_SKEW = 2.0
_HOLLOW = 2.0
_BESIDE = 0.8
_TILT = 0.6
_STEEP_IN_A_SCRIPT = 1.5
_THINNEST_STROKE = 2.0  # In widths.
_LENGTH = 0.1
_GUARDED = 6.0
_FEW_STARTS = 30
_ALL_ROUND = 24
_RAYS_AT_A_TIME = 4096


class Crossings(NamedTuple):
    """Points are (x, y) in pixels. A `middle` is that of the artwork under the bridge.

    A `loss` is what the bridge takes of the artwork. A `cost` adds how badly it meets the edges.
    """

    a: Annotated[Int64s, "crossings"]
    b: Annotated[Int64s, "crossings"]
    starts: Annotated[FloatMatrix, "crossings", 2]
    directions: Annotated[FloatMatrix, "crossings", 2]
    lengths: Annotated[Floats, "crossings"]
    middles: Annotated[FloatMatrix, "crossings", 2]
    losses: Annotated[Floats, "crossings"]
    costs: Annotated[Floats, "crossings"]

    def take(self, which: Array | slice) -> "Crossings":
        return Crossings(*(column[which] for column in self))

    @property
    def ends(self) -> Array:
        ends: Array = self.starts + self.directions * self.lengths[:, None]
        return ends

    def both_ways(self) -> "Crossings":
        back = self._replace(a=self.b, b=self.a, starts=self.ends, directions=-self.directions)
        return concatenate_crossings([self, back])


def concatenate_crossings(batches: Sequence[Crossings]) -> Crossings:
    return Crossings(*map(np.concatenate, zip(*batches, strict=True)))


class Surveyor:
    """Measures strips across some artwork. `width` is a bridge's, in pixels.

    `direction` is the (x, y) along which all bridges must run, or `None`.
    """

    def __init__(
        self, ink: Array, pieces: Pieces, width: float, direction: Array | None = None
    ) -> None:
        self.ink = ink
        self.pieces = pieces
        self.width = width
        self.direction = direction
        self.is_script = is_script(ink)
        self._guarded = middles_of_modules(ink)

    def crossings(self) -> Crossings:
        """Return the strips that leave each loose piece's core, all around it."""
        cores = self.pieces.cores
        rows, cols, angles = _rays(self.pieces, self.width, self.direction)
        starts = np.stack([cols, rows], axis=1) + 0.5
        directions = np.stack([np.cos(angles), np.sin(angles)], axis=1).round(12)
        reached = np.zeros(len(rows), np.int64)
        lengths = np.zeros(len(rows))
        for first, stop in spans(len(rows), _RAYS_AT_A_TIME):
            some = slice(first, stop)
            _follow(cores, starts[some], directions[some], reached[some], lengths[some])
        ends = np.stack([cores[rows, cols], reached], axis=1)
        kept = reached > 0
        found = self.measured(ends[kept], starts[kept], directions[kept], lengths[kept])
        if self.is_script and kept.any():  # A steep bridge would part a bowl from its stem.
            stroke = max(float(np.median(found.losses)), _THINNEST_STROKE)
            found.costs[:] += _STEEP_IN_A_SCRIPT * stroke * found.directions[:, 1] ** 2
        return found

    def measured(self, ends: Array, starts: Array, directions: Array, lengths: Array) -> Crossings:
        """Return some strips with their costs. `ends` has the two pieces of each."""
        count = len(ends)
        crossings = Crossings(
            a=ends[:, 0].astype(np.int64),
            b=ends[:, 1].astype(np.int64),
            starts=starts,
            directions=directions,
            lengths=lengths,
            middles=np.zeros((count, 2)),
            losses=np.zeros(count),
            costs=np.where(directions.all(axis=1) & (not self.is_script), _TILT, 0),
        )
        for first, stop in spans(count, _RAYS_AT_A_TIME):
            _measure(self.ink, self._guarded, self.width, crossings.take(slice(first, stop)))
        return crossings


def _rays(pieces: Pieces, width: float, direction: Array | None) -> tuple[Array, Array, Array]:
    """Return pixels on the rims of the cores, and for each an angle at which to leave."""
    cores = pieces.cores
    clearances = pieces.clearances
    inner = cores[1:-1, 1:-1]
    is_inside = (cores[:-2, 1:-1] > 0) & (cores[2:, 1:-1] > 0) & (cores[1:-1, :-2] > 0)
    rows, cols = np.add(np.nonzero((inner > SHEET) & ~(is_inside & (cores[1:-1, 2:] > 0))), 1)
    step = max(1, round(width / 5))
    squares = (rows // step * cores.shape[1] + cols // step) * len(pieces.is_thin)
    spaced = np.unique(squares + cores[rows, cols], return_index=True)[1]
    rows, cols = rows[spaced], cols[spaced]
    if direction is not None:
        both_ways = math.atan2(direction[1], direction[0]) + np.array([0, np.pi])
        return rows.repeat(2), cols.repeat(2), np.tile(both_ways, len(rows))
    down, east = np.mgrid[-3:4, -3:4].reshape(2, -1)
    around = clearances[rows[:, None] + down, cols[:, None] + east]
    normals = np.arctan2(-around @ down, -around @ east)
    on_axis = np.round(normals / (np.pi / 2)) * (np.pi / 2)
    near_axis = np.flatnonzero(np.abs(normals - on_axis) < np.pi / 6)
    # A small core has few sides, so it looks all around.
    is_small = (
        np.bincount(cores[rows, cols])[cores[rows, cols]] < _FEW_STARTS if len(rows) else rows
    )
    small = np.flatnonzero(is_small)
    turns = np.resize(np.arange(_ALL_ROUND) * (2 * np.pi / _ALL_ROUND), _ALL_ROUND * len(small))
    starts = np.concatenate([np.arange(len(rows)), near_axis, small.repeat(_ALL_ROUND)])
    return rows[starts], cols[starts], np.concatenate([normals, on_axis[near_axis], turns])


@kernel
def _ink_at(ink: Array, x: float, y: float) -> float:
    rows, cols = ink.shape
    x = min(max(x - 0.5, 0.0), cols - 1.001)
    y = min(max(y - 0.5, 0.0), rows - 1.001)
    row, col = int(y), int(x)
    upper = ink[row, col] * (col + 1 - x) + ink[row, col + 1] * (x - col)
    lower = ink[row + 1, col] * (col + 1 - x) + ink[row + 1, col + 1] * (x - col)
    return float(upper * (row + 1 - y) + lower * (y - row)) / 255


@kernel
def _reach(cores: Array, x: float, y: float, east: float, down: float) -> tuple[int, int]:
    """Return the other core that a ray meets first, or 0, and the steps to just inside it."""
    own = cores[int(y), int(x)]
    has_left = False
    for step in range(1, cores.shape[0] + cores.shape[1]):
        row = math.floor(y + step * down)
        col = math.floor(x + step * east)
        if not (0 <= row < cores.shape[0] and 0 <= col < cores.shape[1]):
            break
        if cores[row, col] and cores[row, col] != own:
            return int(cores[row, col]), step
        if cores[row, col] and has_left:
            break
        has_left = not cores[row, col]
    return 0, 0


@kernel
def _lane(
    ink: Array, x: float, y: float, east: float, down: float, steps: int
) -> tuple[float, float, float]:
    """Return the length of artwork on a lane, its middle, and the length of the gaps within it."""
    length = moment = 0.0
    first = -1
    last = -1
    for step in range(steps + 1):
        covered = _ink_at(ink, x + step * east, y + step * down)
        length += covered
        moment += covered * step
        if covered > 0.5:
            first = step if first < 0 else first
            last = step
    return length, moment / max(length, 1e-9), max(last - first - 1 - length, 0.0)


@entry("reached", "lengths")
def _follow(
    cores: Int32Matrix,
    starts: Annotated[FloatMatrix, "rays", 2],
    directions: Annotated[FloatMatrix, "rays", 2],
    reached: Annotated[Int64s, "rays"],
    lengths: Annotated[Floats, "rays"],
) -> None:
    for ray in range(len(starts)):
        x, y = starts[ray, 0], starts[ray, 1]
        core, steps = _reach(cores, x, y, directions[ray, 0], directions[ray, 1])
        reached[ray] = core
        lengths[ray] = steps


@entry("crossings")
def _measure(ink: ByteMatrix, guarded: ByteMatrix, width: float, crossings: Crossings) -> None:
    for index in range(len(crossings.a)):
        x, y = crossings.starts[index, 0], crossings.starts[index, 1]
        east = crossings.directions[index, 0]
        down = crossings.directions[index, 1]
        steps = int(crossings.lengths[index])
        taken = moment = damage = faults = before = 0.0
        first_entry = first_exit = float(steps)
        last_entry = last_exit = 0.0
        for lane in range(len(_LANES)):
            aside = _LANES[lane] * width
            lane_x, lane_y = x - aside * down, y + aside * east
            length, middle, gaps = _lane(ink, lane_x, lane_y, east, down, steps)
            if lane in (1, len(_LANES) - 1):
                faults += _BESIDE * abs(length - before)
            before = length
            if 0 < lane < len(_LANES) - 1 and length > 0.05:
                taken += length
                moment += length * middle
                damage += _GUARDED * _lane(guarded, lane_x, lane_y, east, down, steps)[0]
                damage += _HOLLOW * gaps / (len(_LANES) - 2)
                enters = middle - length / 2
                leaves = middle + length / 2
                first_entry = min(first_entry, enters)
                last_entry = max(last_entry, enters)
                first_exit = min(first_exit, leaves)
                last_exit = max(last_exit, leaves)
        faults += _SKEW * max(last_entry - first_entry + last_exit - first_exit, 0.0)
        middle = moment / taken if taken else steps / 2
        crossings.middles[index, 0] = x + middle * east
        crossings.middles[index, 1] = y + middle * down
        loss = (taken / (len(_LANES) - 2) + damage) / width
        crossings.losses[index] = loss
        crossings.costs[index] += loss + (faults + _LENGTH * steps) / width
