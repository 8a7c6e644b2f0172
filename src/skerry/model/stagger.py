"""Grids whose every second row, or column, is shifted by half a cell: hexagons and diamonds."""

import math
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array

# As (x, y) in cells, where rows are shifted.
_HEXAGON = np.array([(0, -4), (3, -2), (3, 2), (0, 4), (-3, 2), (-3, -2)]) / 6
_DIAMOND = np.array([(0, -1), (0.5, 0), (0, 1), (-0.5, 0)])


class Stagger(NamedTuple):
    """By default, hexagons with the odd rows shifted to the right."""

    is_hexagonal: bool = True  # Or else the cells are the diamonds of an isometric map.
    by_columns: bool = False  # Whether columns are shifted down, and not rows to the right.
    parity: int = 1  # That of the shifted lines.
    joins_corners: bool = False  # Whether diamonds that meet at a corner are neighbours.

    @property
    def name(self) -> str:
        return "hexagonal" if self.is_hexagonal else "staggered"

    @property
    def adjacency(self) -> int:
        if self.is_hexagonal:
            return 6
        return 8 if self.joins_corners else 4

    @property
    def aspect(self) -> float:
        """How long a step down is in a picture, beside a step to the right."""
        if self.is_hexagonal:
            return 2 / math.sqrt(3) if self.by_columns else math.sqrt(3) / 2
        return 1 if self.by_columns else 0.25  # A diamond is twice as wide as tall.

    @property
    def indented_rows(self) -> int:
        """The parity of the rows that text shows further to the right, or -1."""
        return -1 if self.by_columns else self.parity

    def centres(self, rows: Array, cols: Array) -> Array:
        """Return where cells lie, as (x, y) in cells."""
        if self.by_columns:
            return np.stack([cols, rows + 0.5 * (cols % 2 == self.parity)], axis=-1)
        return np.stack([cols + 0.5 * (rows % 2 == self.parity), rows], axis=-1)

    def corners(self, rows: Array, cols: Array) -> Array:
        """Return each cell's polygon."""
        shape = _HEXAGON if self.is_hexagonal else _DIAMOND
        corners: Array = (
            self.centres(rows, cols)[:, None] + shape[:, :: -1 if self.by_columns else 1]
        )
        return corners

    def cells_at(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Return the row and the column of the cell that each point is in."""
        along, across = (y, x) if self.by_columns else (x, y)
        spacing = math.sqrt(3) / 2 if self.is_hexagonal else 0.5  # Between lines.
        lines = np.floor(across) + np.array([[0], [1]])
        shifts = 0.5 * (lines % 2 == self.parity)
        places = np.rint(along - shifts)
        nearer = np.hypot(places + shifts - along, spacing * (lines - across)).argmin(axis=0)
        line = np.choose(nearer, lines).astype(int)
        place = np.choose(nearer, places).astype(int)
        return (place, line) if self.by_columns else (line, place)

    def neighbours(self, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
        """Return the two flat cells of each pair of neighbours, and whether they share a side."""
        cells = np.arange(math.prod(shape)).reshape(shape)
        if self.by_columns:
            cells = cells.T
        shifted = self.parity
        plain = 1 - shifted
        sides = [
            (cells[:-1], cells[1:]),
            (cells[shifted:-1:2, :-1], cells[shifted + 1 :: 2, 1:]),
            (cells[plain:-1:2, 1:], cells[plain + 1 :: 2, :-1]),
        ]
        corners = []
        if self.is_hexagonal:
            sides.append((cells[:, :-1], cells[:, 1:]))
        elif self.joins_corners:
            corners = [(cells[:, :-1], cells[:, 1:]), (cells[:-2], cells[2:])]
        a, b = np.hstack([np.reshape(pair, (2, -1)) for pair in sides + corners])
        return a, b, np.arange(len(a)) < sum(first.size for first, _ in sides)
