"""How a map is cut into tiles. A tile's arrays have a halo: one more cell all around.

The cells along the tiles' edges each have a slot in one array, from which halos are filled.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property

_SIDE = 256
_LARGE_SIDE = 512
_LARGE_MAP = 1 << 21
_MOST_CELLS_A_BAND = 1 << 23


class Rim(NamedTuple):
    """Some cells along a tile's outline: their slots, and whose they are."""

    slots: Array
    tiles: Array


@dataclass(frozen=True)
class Tiling:
    rows: int
    cols: int
    height: int
    width: int
    wrap: bool

    @cached_property
    def across(self) -> int:
        return -(-self.cols // self.width)

    @cached_property
    def down(self) -> int:
        return -(-self.rows // self.height)

    @property
    def count(self) -> int:
        return self.across * self.down

    @property
    def slot_count(self) -> int:
        """The last slot stands for every cell that is off the map."""
        return 2 * (self.down * self.cols + self.across * self.rows) + 1

    def window(self, tile: int) -> tuple[int, int, int, int]:
        """Return a tile's top, left, bottom and right, without its halo."""
        top = tile // self.across * self.height
        left = tile % self.across * self.width
        return top, left, min(top + self.height, self.rows), min(left + self.width, self.cols)

    def tiles_of(self, rows: Array, cols: Array) -> Array:
        tiles: Array = rows // self.height * self.across + cols // self.width
        return tiles

    def cells_at(self, tile: int, places: Array) -> Array:
        """Return the map's flat cells at some places of a tile or its halo."""
        top, left, _, right = self.window(tile)
        rows, cols = np.divmod(places, right - left + 2)
        cells: Array = (top - 1 + rows) * self.cols + (left - 1 + cols) % self.cols
        return cells

    def places_of(self, tile: int, cells: Array) -> Array:
        top, left, _, right = self.window(tile)
        rows, cols = np.divmod(cells, self.cols)
        places: Array = (rows - top + 1) * (right - left + 2) + cols - left + 1
        return places

    def rims(self, tile: int) -> tuple[Rim, Rim]:
        """Return a tile's own edge, and its halo."""
        top, left, bottom, right = self.window(tile)
        edge_rows, edge_cols = outline(top, left, bottom - 1, right - 1)
        halo_rows, halo_cols = outline(top - 1, left - 1, bottom, right)
        rows = np.append(edge_rows, halo_rows)
        cols = np.append(edge_cols, halo_cols)
        if self.wrap:
            cols = cols % self.cols
        band, row_in = np.divmod(rows, self.height)
        stack, col_in = np.divmod(cols, self.width)
        on_row = (row_in == 0) | (row_in == self.height - 1) | (rows == self.rows - 1)
        by_col = 2 * self.down * self.cols + (2 * stack + (col_in > 0)) * self.rows + rows
        slots = np.where(on_row, (2 * band + (row_in > 0)) * self.cols + cols, by_col)
        is_off = (rows < 0) | (rows >= self.rows) | (cols < 0) | (cols >= self.cols)
        slots[is_off] = self.slot_count - 1
        whole = (slots, band * self.across + stack)
        split = len(edge_rows)
        return Rim(*(each[:split] for each in whole)), Rim(*(each[split:] for each in whole))


def outline(top: int, left: int, bottom: int, right: int) -> tuple[Array, Array]:
    """Return the rows and columns of the cells around a rectangle, whose bounds are inclusive."""
    rows = np.arange(top + 1, bottom)
    cols = np.arange(left, right + 1)
    return (
        np.concatenate([np.repeat([top, bottom], len(cols)), rows, rows]),
        np.concatenate([cols, cols, np.repeat([left, right], len(rows))]),
    )


def tiling_for(shape: tuple[int, int], wrap: bool) -> Tiling:
    """Choose the size of a map's tiles.

    A band of tiles is made at once, so a very wide map has low tiles.
    """
    rows, cols = shape
    side = _SIDE if rows * cols <= _LARGE_MAP else _LARGE_SIDE
    height = min(side, rows, max(8, _MOST_CELLS_A_BAND // cols))
    width = min(side**2 // height, cols)
    return Tiling(rows, cols, min(side**2 // width, rows) if width < side else height, width, wrap)
