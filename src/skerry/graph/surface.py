"""A cost surface, the moves over it, and the arrays of a search."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.model.metric import Metric
from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int8s, Int64s
from skerry.runtime.kernels import kernel

# The first four moves are along the axes. Move m ^ 1 undoes move m.
ROW_MOVES = (0, 0, 1, -1, 1, -1, 1, -1)
COL_MOVES = (1, -1, 0, 0, 1, -1, -1, 1)
SOURCE = 8


class CostSurface(NamedTuple):
    """Flat costs, infinite where impassable, and the length of each move from each row."""

    costs: Floats
    steps: Annotated[FloatMatrix, "rows", 8]
    offsets: Annotated[Int64s, 8]  # What each move adds to a cell's number, away from the edges.
    rows: int
    cols: int
    moves: int
    wrap: bool


class SearchTree(NamedTuple):
    """For each cell: its distance so far, and the move by which it was reached."""

    distances: Annotated[Floats, "cells"]
    arrivals: Annotated[Int8s, "cells"]


def step_lengths(metric: Metric) -> Array:
    """Return the length of each move from each row."""
    centres = np.arange(metric.shape[0]) + 0.5
    steps = np.empty((len(centres), 8))
    for move, (down, east) in enumerate(zip(ROW_MOVES, COL_MOVES, strict=True)):
        steps[:, move] = np.hypot(down * metric.height, east * metric.widths(centres + down / 2))
    return steps


def surface_of(costs: Array, metric: Metric, moves: int) -> CostSurface:
    rows, cols = metric.shape
    offsets = np.multiply(ROW_MOVES, cols) + COL_MOVES
    return CostSurface(costs.ravel(), step_lengths(metric), offsets, rows, cols, moves, metric.wrap)


@kernel
def neighbour(surface: CostSurface, row: int, col: int, move: int) -> int:
    """Return the cell that a move reaches, or -1 off the map."""
    row, col = row + ROW_MOVES[move], col + COL_MOVES[move]
    if not 0 <= col < surface.cols:
        if not surface.wrap:
            return -1
        col = 0 if col > 0 else surface.cols - 1
    return row * surface.cols + col if 0 <= row < surface.rows else -1


@kernel
def cuts_corner(surface: CostSurface, cell: int, move: int, other: int) -> bool:
    """Return whether a move is a diagonal between two impassable cells."""
    down = ROW_MOVES[move] * surface.cols
    costs = surface.costs
    return bool(move >= 4 and costs[cell + down] == np.inf and costs[other - down] == np.inf)
