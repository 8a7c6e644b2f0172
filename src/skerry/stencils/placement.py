"""Choosing each piece's bridges, from the sheet inward.

A piece takes all of its bridges to pieces that are held already. So with k bridges each, every
piece has k ways to the sheet that share no bridge, and none hangs on a chain.
"""

import heapq
import math

import numpy as np

from skerry.runtime.arrays import Array
from skerry.stencils.crossings import Crossings
from skerry.stencils.pieces import SHEET, Pieces

# Penalties, in multiples of the cost of a piece's best crossing.
_BUNCHED = 5.0
_DEEPER = 0.3
_CROWDED = 1.5
_ON_THIN = 5.0
_LACKING = 1000.0
# Between the middles of bridges, in widths.
_APART = 1.3
_ROOMY = 2.5
_SECTORS = 12


class Placement:
    def __init__(self, crossings: Crossings, pieces: Pieces, wanted: Array, width: float) -> None:
        crossings = crossings.both_ways()
        self.crossings = crossings = crossings.take(np.argsort(crossings.a, kind="stable"))
        self._wanted = wanted
        self._width = width
        self._is_thin = pieces.is_thin
        self._firsts = np.searchsorted(crossings.a, np.arange(len(wanted) + 1))
        self._depths = np.full(len(wanted), math.inf)
        self._depths[SHEET] = 0
        self.centres = _centres(pieces.cores, len(wanted))
        outward = crossings.starts + width * crossings.directions - self.centres[crossings.a]
        self._angles = np.arctan2(outward[:, 1], outward[:, 0])
        self._touching: list[list[int]] = [[] for _ in wanted]
        self.chosen: list[int] = []

    def _own(self, piece: int) -> Array:
        return np.arange(self._firsts[piece], self._firsts[piece + 1])

    def _neighbours(self, piece: int) -> list[int]:
        return list(np.unique(self.crossings.b[self._own(piece)]).tolist())

    def place(self) -> Array:
        """Hold first the piece that can be held best. Return how many bridges hold each one."""
        waiting: list[tuple[float, int]] = []
        held = SHEET
        while True:
            for piece in self._neighbours(held):
                if self._depths[piece] == math.inf:
                    heapq.heappush(waiting, (self._best(piece, [])[0], piece))
            while waiting and self._depths[waiting[0][1]] < math.inf:
                heapq.heappop(waiting)
            if not waiting:
                break
            held = heapq.heappop(waiting)[1]
            self._add(chosen := self._best(held, [])[1])
            self._depths[held] = self._depths[self.crossings.b[chosen]].min() + 1
        for piece in np.flatnonzero(self._depths < math.inf).tolist():
            if piece != SHEET and len(self._touching[piece]) < self._wanted[piece]:
                self._add(self._best(piece, self._touching[piece])[1])
        a = self.crossings.a[self.chosen]
        b = self.crossings.b[self.chosen]
        # A way through a thin piece has a neck, so it does not hold.
        holds = np.append(a[~self._is_thin[b]], b[~self._is_thin[a]])
        return np.bincount(holds, minlength=len(self._wanted))

    def _add(self, chosen: list[int]) -> None:
        self.chosen += chosen
        for index in chosen:
            self._touching[self.crossings.a[index]].append(index)
            self._touching[self.crossings.b[index]].append(index)

    def _distances(self, options: Array, index: int) -> Array:
        middles = self.crossings.middles
        distances: Array = np.hypot(*(middles[options] - middles[index]).T) / self._width
        return distances

    def _costs(self, piece: int) -> tuple[Array, Array]:
        """Return a piece's crossings to held pieces, and their costs with the penalties."""
        own = self._own(piece)
        crossings = self.crossings
        options = own[self._depths[crossings.b[own]] < math.inf]
        holders = crossings.b[options]
        costs = crossings.costs[options] / (crossings.costs[own].min() + 1)
        costs += _DEEPER * (self._depths[holders] - self._depths[holders].min())
        costs[self._is_thin[holders]] += _ON_THIN
        placed = [x for other in self._neighbours(piece) for x in self._touching[other]]
        if placed:
            middles = crossings.middles[options]
            reach = _ROOMY * self._width
            known = crossings.middles[placed]
            is_near = ((known > middles.min(0) - reach) & (known < middles.max(0) + reach)).all(1)
            for index in np.unique(np.array(placed)[is_near]).tolist():
                costs[self._distances(options, index) < _ROOMY] += _CROWDED
        return options, costs

    def _best(self, piece: int, present: list[int]) -> tuple[float, list[int]]:
        """Start from the best crossing in each direction, and add the others greedily."""
        options, costs = self._costs(piece)
        for index in present:
            costs[self._distances(options, index) < _APART] = math.inf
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
                left[self._distances(options, chosen[-1]) < _APART] = math.inf
                pick = int(np.argmin(left))
            results.append((total + _LACKING * (count - len(chosen)), chosen))
        return min(results)


def _centres(cores: Array, count: int) -> Array:
    rows, cols = np.nonzero(cores > SHEET)
    owners = cores[rows, cols]
    sums = np.stack([np.bincount(owners, each + 0.5, count) for each in (cols, rows)], axis=1)
    centres: Array = sums / np.maximum(np.bincount(owners, minlength=count), 1)[:, None]
    return centres
