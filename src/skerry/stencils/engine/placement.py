"""Choosing each piece's bridges, from the sheet inward.

A piece takes all of its bridges to pieces that are held already, or two counters share a line
between such pieces. So with k bridges each, every piece has k ways to the sheet that share no
bridge. Pieces of one shape take their bridges together, so that they get the same ones.
"""

import heapq
import math

import numpy as np

from skerry.runtime.arrays import Array
from skerry.stencils.engine.crossings import Crossings, Surveyor, concatenate_crossings
from skerry.stencils.engine.pieces import SHEET
from skerry.stencils.engine.shapes import Shapes
from skerry.stencils.engine.splits import Split, Splitter

# Penalties, in multiples of the cost of a piece's best crossing.
_BUNCHED = 5.0
_DEEPER = 0.3
_CROWDED = 1.5
_ON_THIN = 5.0
_LACKING = 1000.0
_DEAREST_SPLIT = 1.5
# Between the middles of bridges, in widths.
_APART = 1.3
_ROOMY = 2.5
_SECTORS = 12
_NEARBY = 2  # In pixels: how far a twin's bridge may end from a core.


class Placement:
    """`wanted` has the number of bridges for each piece."""

    def __init__(self, surveyor: Surveyor, shapes: Shapes, wanted: Array) -> None:
        crossings = surveyor.crossings().both_ways()
        self._crossings = crossings = crossings.take(np.argsort(crossings.a, kind="stable"))
        self._surveyor = surveyor
        self._shapes = shapes
        self._splitter = Splitter(surveyor, shapes)
        self._wanted = wanted
        self._width = surveyor.width
        self._is_thin = surveyor.pieces.is_thin
        self._firsts = np.searchsorted(crossings.a, np.arange(len(wanted) + 1))
        self._depths = np.full(len(wanted), math.inf)
        self._depths[SHEET] = 0
        outward = crossings.starts + self._width * crossings.directions
        outward -= shapes.centres[crossings.a]
        self._angles = np.arctan2(outward[:, 1], outward[:, 0])
        self._touching: list[list[Array]] = [[] for _ in wanted]  # The middles of its bridges.
        self._chosen = [crossings.take(slice(0))]

    @property
    def _is_held(self) -> Array:
        return self._depths < math.inf

    def _own(self, piece: int) -> Array:
        return np.arange(self._firsts[piece], self._firsts[piece + 1])

    def _neighbours(self, piece: int) -> list[int]:
        return list(np.unique(self._crossings.b[self._own(piece)]).tolist())

    def place(self) -> tuple[Crossings, Array]:
        """Hold first the piece that can be held best.

        Return the bridges, and how many of them hold each piece.
        """
        waiting: list[tuple[float, int]] = []
        newly_held = [SHEET]
        while True:
            for piece in sorted({x for held in newly_held for x in self._neighbours(held)}):
                if self._depths[piece] == math.inf:
                    heapq.heappush(waiting, (self._best(piece)[0], piece))
            while waiting and self._depths[waiting[0][1]] < math.inf:
                heapq.heappop(waiting)
            if not waiting:
                break
            was_held = self._is_held
            self._hold(heapq.heappop(waiting)[1])
            newly_held = np.flatnonzero(self._is_held & ~was_held).tolist()
        for piece in np.flatnonzero(self._is_held).tolist():
            if piece != SHEET and len(self._touching[piece]) < self._wanted[piece]:
                self._add(self._crossings.take(np.array(self._best(piece)[1], np.int64)))
        bridges = concatenate_crossings(self._chosen)
        # A way through a thin piece has a neck, so it does not hold.
        holds = np.append(
            bridges.a[~self._is_thin[bridges.b]], bridges.b[~self._is_thin[bridges.a]]
        )
        return bridges, np.bincount(holds, minlength=len(self._wanted))

    def _hold(self, piece: int) -> None:
        """Give a piece its bridges, and its twins the same."""
        split = self._split(piece)
        if split is None:
            bridges = self._crossings.take(np.array(self._best(piece)[1], np.int64))
        elif self._wanted[piece] == 1:
            bridges = _one_end(split, piece)
        else:
            bridges = split.crossings
        self._add(bridges)
        centres = self._shapes.centres
        for twin in self._shapes.twins(piece, ~self._is_held):
            copy = self._shift_bridges(bridges, centres[twin] - centres[piece], twin)
            if copy is not None and self._wanted[twin] == self._wanted[piece]:
                self._add(copy)

    def _split(self, piece: int) -> Split | None:
        """Return the line through a piece that holds it, if that is about as good as any way."""
        if self._wanted[piece] > 2 or self._surveyor.is_script:
            return None
        own = self._own(piece)
        split = self._splitter.best(piece, self._is_held, self._crossings.losses[own].min())
        if split is None or self._is_crowded(split.crossings):
            return None
        least = self._crossings.costs[own].min() + 1
        return split if split.cost <= _DEAREST_SPLIT * least else None

    def _is_crowded(self, bridges: Crossings) -> bool:
        pieces = set(bridges.a.tolist() + bridges.b.tolist())
        placed = np.reshape([x for piece in pieces for x in self._touching[piece]], (-1, 1, 2))
        return bool((np.linalg.norm(bridges.middles - placed, axis=2) < _APART * self._width).any())

    def _shift_bridges(self, bridges: Crossings, shift: Array, twin: int) -> Crossings | None:
        """Return some bridges moved onto a twin, if they join pieces that play the same parts."""
        a = self._cores_at(bridges.starts + shift)
        b = self._cores_at(bridges.ends + shift)
        theirs = np.append(a, b)
        ours = np.append(bridges.a, bridges.b)
        is_holder = self._depths[ours] < self._depths[ours].max()
        is_alike = (self._is_held[theirs] == is_holder) & (self._is_thin[theirs] <= ~is_holder)
        if not theirs.all() or not is_alike.all() or (a == b).any() or twin not in theirs:
            return None
        moved = bridges._replace(
            a=a, b=b, starts=bridges.starts + shift, middles=bridges.middles + shift
        )
        return None if self._is_crowded(moved) else moved

    def _cores_at(self, points: Array) -> Array:
        """Return the core at or close to each point, or 0."""
        cores = self._surveyor.pieces.cores
        found = []
        for col, row in np.maximum(points.astype(int) - _NEARBY, 0).tolist():
            near = cores[row : row + 2 * _NEARBY + 1, col : col + 2 * _NEARBY + 1]
            found.append(near.max(initial=0))
        return np.array(found, np.int64)

    def _add(self, bridges: Crossings) -> None:
        self._chosen.append(bridges)
        ends = np.append(bridges.a, bridges.b)
        for piece, middle in zip(ends.tolist(), np.tile(bridges.middles, (2, 1)), strict=True):
            self._touching[piece].append(middle)
        depths = self._depths[ends]
        is_new = depths == math.inf
        self._depths[ends[is_new]] = depths[~is_new].max(initial=0) + 1

    def _distances(self, options: Array, middle: Array) -> Array:
        distances: Array = np.hypot(*(self._crossings.middles[options] - middle).T) / self._width
        return distances

    def _costs(self, piece: int) -> tuple[Array, Array]:
        """Return a piece's crossings to held pieces, and their costs with the penalties."""
        own = self._own(piece)
        crossings = self._crossings
        options = own[self._depths[crossings.b[own]] < math.inf]
        if not len(options):
            return options, np.zeros(0)
        holders = crossings.b[options]
        costs = crossings.costs[options] / (crossings.costs[own].min() + 1)
        costs += _DEEPER * (self._depths[holders] - self._depths[holders].min())
        costs[self._is_thin[holders]] += _ON_THIN
        placed = [x for other in self._neighbours(piece) for x in self._touching[other]]
        if placed:
            middles = crossings.middles[options]
            reach = _ROOMY * self._width
            known = np.array(placed)
            is_near = ((known > middles.min(0) - reach) & (known < middles.max(0) + reach)).all(1)
            for middle in np.unique(known[is_near], axis=0):
                costs[self._distances(options, middle) < _ROOMY] += _CROWDED
        return options, costs

    def _best(self, piece: int) -> tuple[float, list[int]]:
        """Start from the best crossing in each direction, and add the others greedily."""
        options, costs = self._costs(piece)
        present = self._touching[piece]
        for middle in present:
            costs[self._distances(options, middle) < _APART] = math.inf
        count = int(self._wanted[piece]) - len(present)
        angles = self._angles[options]
        order = np.argsort(costs, kind="stable")
        sectors = np.floor(angles[order] * _SECTORS / (2 * np.pi))
        results = []
        for pick in order[np.unique(sectors, return_index=True)[1]].tolist():
            left = costs.copy()
            total = 0.0
            chosen: list[int] = []
            while len(chosen) < count and left[pick] < math.inf:
                total += left[pick]
                chosen.append(int(options[pick]))
                turns = np.abs((angles - angles[pick] + np.pi) % (2 * np.pi) - np.pi)
                left += _BUNCHED * np.maximum(1 - turns * count / (2 * np.pi), 0) ** 2
                middle = self._crossings.middles[chosen[-1]]
                left[self._distances(options, middle) < _APART] = math.inf
                pick = int(np.argmin(left))
            results.append((total + _LACKING * (count - len(chosen)), chosen))
        return min(results, default=(math.inf, []))


def _one_end(split: Split, piece: int) -> Crossings:
    """Return the bridge at an end of a line that touches the piece: the upper one, if both do."""
    bridges = split.crossings
    ends = [end for end in (0, len(bridges.a) - 1) if piece in (bridges.a[end], bridges.b[end])]
    return bridges.take(np.array([min(ends, key=lambda end: bridges.middles[end, 1])]))
