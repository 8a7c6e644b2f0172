"""The cells along links, with many paths in one flat array."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skerry.graph.links import Links
from skerry.runtime.arrays import Array


class Paths(NamedTuple):
    """Path i is `cells[offsets[i]:offsets[i + 1]]`. A cell is `row * width + col`."""

    offsets: Array
    cells: Array

    def owners(self) -> Array:
        """Return the path that each cell is on."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def firsts(self) -> Array:
        return self.cells.take(self.offsets[:-1])

    def lasts(self) -> Array:
        return self.cells.take(self.offsets[1:] - 1)

    def steps(self) -> tuple[Array, Array, Array]:
        """Return the cell before and after each step, and the step's path."""
        owners = self.owners()
        within = owners[1:] == owners[:-1]
        return self.cells[:-1][within], self.cells[1:][within], owners[1:][within]

    def take(self, which: Array) -> "Paths":
        offsets, owners, places = _layout(np.diff(self.offsets)[which])
        return Paths(offsets, self.cells[self.offsets[which][owners] + places])

    def reversed(self, which: Array) -> "Paths":
        """Return the paths with those marked in `which` turned around."""
        owners = self.owners()
        places = np.arange(len(self.cells))
        mirrored = (self.offsets[:-1] + self.offsets[1:] - 1)[owners] - places
        return Paths(self.offsets, self.cells[np.where(which[owners], mirrored, places)])

    def only(self, kept: Array) -> "Paths":
        """Return the paths with only the cells marked in `kept`."""
        return Paths(np.concatenate([[0], np.cumsum(kept)])[self.offsets], self.cells[kept])


def concatenate_paths(parts: Sequence[Paths]) -> Paths:
    lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return Paths(np.cumsum(lengths), np.concatenate([part.cells for part in parts]))


def _layout(lengths: Array) -> tuple[Array, Array, Array]:
    """Return the offsets of paths of these lengths, and each cell's path and place on it."""
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return offsets, owners, np.arange(offsets[-1]) - offsets[owners]


def end_cells(links: Links) -> Paths:
    """Return paths of only two cells: each link's start and end."""
    return Paths(2 * np.arange(links.size + 1), np.stack([links.start, links.end], axis=1).ravel())


def digital_lines(links: Links, col_spans: Array, width: int) -> Paths:
    """Return the 8-connected line of cells from each link's start to its end."""
    rows, cols = np.divmod(links.start, width)
    row_spans = links.end // width - rows
    lengths = np.maximum(np.abs(row_spans), np.abs(col_spans))
    offsets, owners, places = _layout(lengths + 1)
    steps = lengths[owners]
    down = (2 * row_spans[owners] * places + steps) // (2 * steps)
    east = (2 * col_spans[owners] * places + steps) // (2 * steps)
    return Paths(offsets, (rows[owners] + down) * width + (cols[owners] + east) % width)
