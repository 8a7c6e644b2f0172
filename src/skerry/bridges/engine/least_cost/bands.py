"""Cutting a band of the map's rows into tiles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from skerry.bridges.engine.cost_rows import CostStrip, costs_in
from skerry.bridges.engine.least_cost.tile import Tile
from skerry.bridges.engine.least_cost.tiling import Tiling
from skerry.graph.buckets import bucket_width
from skerry.labeling.runs import Runs
from skerry.model.costs import CostRule
from skerry.runtime.arrays import Array, FloatMatrix
from skerry.runtime.kernels import entry, kernel


@kernel
def _first_run_past(runs: Runs, row: int, col: int) -> int:
    """Return a row's first run that has a cell in this column or a later one."""
    low = int(runs.row_starts[row])
    high = int(runs.row_starts[row + 1])
    while low < high:
        middle = (low + high) // 2
        if runs.stops[middle] <= col:
            low = middle + 1
        else:
            high = middle
    return low


@entry("distances")
def _mark_land(runs: Runs, first_row: int, left: int, distances: FloatMatrix) -> bool:
    """Fill in some rows of a tile from its left column on, and return whether they have land."""
    right = left + distances.shape[1] - 2
    has_land = False
    for row in range(len(distances)):
        run = _first_run_past(runs, first_row + row, left)
        while run < runs.row_starts[first_row + row + 1] and runs.starts[run] < right:
            for col in range(max(runs.starts[run], left), min(runs.stops[run], right)):
                distances[row, np.uint64(col - left + 1)] = -runs.labels[run]
            has_land = True
            run += 1
    return has_land


def _narrow(costs: Array) -> Array:
    """Return some costs flat, in the fewest bytes that lose nothing."""
    with np.errstate(over="ignore", invalid="ignore"):
        for kind in (np.uint8, np.float32):
            if np.array_equal(narrow := costs.astype(kind), costs):
                return narrow.ravel()
    return costs.flatten()


@dataclass(frozen=True)
class Band:
    """One row of tiles. It holds no cells, so a cluster can be sent it."""

    tiling: Tiling
    number: int
    rule: CostRule
    half_steps: Array  # For its rows, and one more above and below.
    moves: int

    @property
    def tiles(self) -> range:
        return range(self.number * self.tiling.across, (self.number + 1) * self.tiling.across)

    @property
    def rows(self) -> tuple[int, int]:
        """The top and bottom of the rows that it needs."""
        top, _, bottom, _ = self.tiling.window(self.tiles[0])
        return max(top - 1, 0), min(bottom + 1, self.tiling.rows)

    def cut(self, *strips: CostStrip) -> tuple[list[Tile], list[bool]]:
        """Return the tiles, and which have land. The strips are those that have its rows."""
        across = self.tiling.across
        rows = len(self.half_steps)
        # The system hands over one large block far more quickly than many small ones.
        room = np.empty((across, rows * (self.tiling.width + 2)))
        spare = np.empty_like(room[0])
        made = [self._tile(number, strips, spare, room[number % across]) for number in self.tiles]
        return [tile for tile, _ in made], [has_land for _, has_land in made]

    def _tile(
        self, number: int, strips: Sequence[CostStrip], spare: Array, own: Array
    ) -> tuple[Tile, bool]:
        """`spare` is room for the costs until they are narrowed, and `own` for the distances."""
        top, left, bottom, right = self.tiling.window(number)
        shape = bottom - top + 2, right - left + 2
        costs, distances = (each[: shape[0] * shape[1]].reshape(shape) for each in (spare, own))
        costs[:] = distances[:] = np.inf
        has_land = False
        for each in strips:
            offset = each.strip.top
            first = max(top - 1, offset)
            stop = min(bottom + 1, each.bottom)
            for place, start, end in self._columns(left, right):
                window = each.window(first - offset, stop - offset, start, end)
                block = costs_in(self.rule, window, land_is_free=not self.rule.from_centers)
                costs[first - top + 1 : stop - top + 1, place : place + end - start] = block
            first = max(top, offset)
            stop = min(bottom, each.bottom)
            assert each.runs is not None
            own_rows = distances[first - top + 1 : stop - top + 1]
            has_land |= _mark_land(each.runs, first - offset, left, own_rows)
        width = bucket_width(costs, float(self.half_steps[1, :4].max()))
        has_walls = bool(costs.max() == np.inf)
        flat = _narrow(costs), distances.ravel()
        return Tile(*flat, self.half_steps, shape[1], self.moves, width, has_walls), has_land

    def _columns(self, left: int, right: int) -> Iterator[tuple[int, int, int]]:
        """Yield the ranges of the map's columns in a tile and its halo, each after its place."""
        cols = self.tiling.cols
        start = max(left - 1, 0)
        yield start - left + 1, start, min(right + 1, cols)
        if self.tiling.wrap and left == 0:
            yield 0, cols - 1, cols
        if self.tiling.wrap and right == cols:
            yield right - left + 1, 0, 1
