"""A cost surface, the moves over it, and the arrays of a search."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.model.metric import Metric
from skerry.options import Option
from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int8s, Int64s
from skerry.runtime.kernels import kernel

# The first four moves are along the axes. Move m ^ 1 undoes move m.
ROW_MOVES = (0, 0, 1, -1, 1, -1, 1, -1)
COL_MOVES = (1, -1, 0, 0, 1, -1, -1, 1)
SOURCE = 8
_COLUMNS_COMPARED = 9
_STEP_TOLERANCE = 0.01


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
    if metric.stretched:
        return _stretched_steps(metric)
    centres = np.arange(metric.shape[0]) + 0.5
    moves = zip(ROW_MOVES, COL_MOVES, strict=True)
    return np.stack([metric.line_lengths(centres, centres, *move) for move in moves], axis=1)


def _stretched_steps(metric: Metric) -> Array:
    """Return one length for each move and row, or refuse if a row's cells are too unlike."""
    height, width = metric.shape
    rows = np.repeat(np.arange(height) + 0.5, _COLUMNS_COMPARED)
    cols = np.tile(np.linspace(0.5, width - 0.5, _COLUMNS_COMPARED), height)
    steps = np.empty((height, 8))
    for move in range(0, 8, 2):
        down = ROW_MOVES[move]
        lengths = metric.line_lengths(rows, cols, down, COL_MOVES[move]).reshape(height, -1)
        if down and height > 1:
            lengths[-1] = lengths[-2]  # No move leaves the map, where the Earth may end.
        least = lengths.min(axis=1)
        most = lengths.max(axis=1)
        if not (most - least <= 2 * _STEP_TOLERANCE * least).all():
            raise InputError(
                "the projection's scale changes by over 1% along the map's rows, which the "
                "least-cost route cannot follow; reproject it to a local CRS or to degrees, or "
                f"measure in its plane with {Option('unit', 'map')}"
            )
        steps[:, move] = (least + most) / 2
        steps[:, move + 1] = np.roll(steps[:, move], down)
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
