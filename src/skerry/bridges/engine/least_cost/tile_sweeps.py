"""A quick start for a tile's search: lowering its distances a whole row at a time.

The processor does that for several cells at once, so a sweep costs a thirtieth of a search. Near
land, a few sweeps down and up settle most cells. They only ever give the length of a real path, so
the search that follows ends as it would without them.
"""

import numpy as np

from skerry.bridges.engine.least_cost.tile import Tile, add_step, neighbour
from skerry.runtime.arrays import Array, Floats
from skerry.runtime.floats import greater, lesser
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, nonzero_bits

_FEWEST_LOWERED = 0.04  # Of the cells. The search settles so few as quickly as one more sweep.
_SLOWEST_DECLINE = 0.85  # In the cells lowered, over two sweeps.


@kernel
def _from_row_before(tile: Tile, row: int, direction: int, line: Array) -> None:
    """Write a row's distances to `line`, lowered by the three steps from the row before it."""
    first = row * tile.stride
    costs = tile.costs[first:]
    distances = tile.distances[first:]
    costs_before = tile.costs[first - direction * tile.stride :]
    before = tile.distances[first - direction * tile.stride :]
    straight = tile.half_steps[row - direction, 2 if direction > 0 else 3]
    eastward = tile.half_steps[row - direction, 4 if direction > 0 else 7]
    westward = tile.half_steps[row - direction, 6 if direction > 0 else 5]
    wall = np.inf if tile.moves == 8 else 0.0  # No diagonal passes between two cells so dear.
    line[0] = distances[0]
    line[tile.stride - 1] = distances[tile.stride - 1]
    for west in range(tile.stride - 2):
        col = west + 1
        east = west + 2
        cost = costs[col]
        least = lesser(add_step(before[col], straight, costs_before[col], cost), distances[col])
        from_west = add_step(before[west], eastward, costs_before[west], cost)
        from_east = add_step(before[east], westward, costs_before[east], cost)
        west_is_open = lesser(costs_before[col], costs[west]) < wall
        east_is_open = lesser(costs_before[col], costs[east]) < wall
        least = lesser(from_west, least) if west_is_open else least
        line[col] = lesser(from_east, least) if east_is_open else least


@kernel
def _along_row(tile: Tile, row: int, line: Array, longest: float) -> int:
    """Lower a row to `line`, or to one step along it. Return how many cells that lowered."""
    costs = tile.costs[row * tile.stride :]
    distances = tile.distances[row * tile.stride :]
    half_step = tile.half_steps[row, 0]
    lowered = 0
    for west in range(tile.stride - 2):
        col = west + 1
        east = west + 2
        least = lesser(add_step(line[west], half_step, costs[west], costs[col]), line[col])
        least = lesser(add_step(line[east], half_step, costs[east], costs[col]), least)
        least = least if least <= longest else np.inf
        lowered += int(least < distances[col])
        distances[col] = least
    return lowered


@entry("tile", "line")
def sweep(tile: Tile, longest: float, line: Floats) -> None:
    """Sweep down and up in turn, while that pays. `line` is room for one row."""
    rows = len(tile.half_steps) - 2
    direction = 1
    last = before_last = np.inf
    while True:
        lowered = 0
        for index in range(rows):
            row = 1 + index if direction > 0 else rows - index
            _from_row_before(tile, row, direction, line)
            lowered += _along_row(tile, row, line, longest)
        if not _FEWEST_LOWERED * len(tile.costs) < lowered < _SLOWEST_DECLINE * before_last:
            return
        before_last = last
        last = float(lowered)
        direction = -direction


@kernel
def mark_unsettled(tile: Tile, row: int, marks: Array) -> None:
    """Mark the columns, less one, of a row's cells that may lower a neighbour."""
    first = row * tile.stride + 1
    steps = tile.half_steps[row]
    for index in range(tile.stride - 2):
        cell = first + index
        distance = greater(tile.distances[np.uint64(cell)], 0.0)
        cost = tile.costs[np.uint64(cell)]
        lowers = False
        for move in range(8):
            near = np.uint64(neighbour(tile, cell, move))
            reached = distance + steps[move] * (cost + tile.costs[near])
            lowers |= (reached < tile.distances[near]) & (move < tile.moves)
        marks[index] = lowers


@kernel
def marked_bits(marks: Array, first: int, count: int) -> int:
    """Return the 64 marks from `first` as bits, leaving out those from `count` on."""
    bits: int = nonzero_bits(marks, first)
    return bits if first + 64 <= count else bits & (bit(count - first) - 1)
