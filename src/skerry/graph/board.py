"""The cells that groups are made of, and their neighbours: a grid or any graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skerry.graph.adjacency import Adjacency, neighbour_range
from skerry.runtime.arrays import Array

UNUSABLE = -1


@dataclass(frozen=True)
class Lattice:
    """A grid laid out in one line, with unusable nodes between its rows and around it.

    Every second row of hexagons starts one node earlier, which gives all of them the same offsets.
    """

    rows: int
    cols: int
    adjacency: int

    @property
    def stride(self) -> int:
        return self.cols + 2

    def node(self, row: Any, col: Any) -> Any:
        return (row + 1) * self.stride + 1 + col - (row // 2 if self.adjacency == 6 else 0)

    def cell(self, node: Any) -> tuple[Any, Any]:
        place = node - self.node(0, 0)
        if self.adjacency != 6:
            return place // self.stride, place % self.stride
        pair = place // (2 * self.stride - 1)
        rest = place % (2 * self.stride - 1)
        return 2 * pair + rest // self.stride, rest % self.stride

    def neighbours(self) -> Adjacency:
        down = self.stride
        forward = {4: [1, down], 6: [1, down - 1, down], 8: [1, down - 1, down, down + 1]}
        offsets = np.array(forward[self.adjacency], np.int64)
        return Adjacency(np.empty(0, np.int64), np.append(offsets, -offsets).astype(np.int32))

    def to_nodes(self, cells: Array, filler: object) -> Array:
        """Return a grid's values by node."""
        nodes = np.full((self.rows + 3) * self.stride, filler, cells.dtype)
        for parity in range(2):
            self._rows_of(nodes, parity)[:] = cells[parity::2]
        return nodes

    def to_grid(self, nodes: Array) -> Array:
        """Return values by node as a grid."""
        cells = np.empty((self.rows, self.cols), nodes.dtype)
        for parity in range(2):
            cells[parity::2] = self._rows_of(nodes, parity)
        return cells

    def _rows_of(self, nodes: Array, parity: int) -> Array:
        start = self.node(parity, 0)
        step = self.node(2, 0) - self.node(0, 0)
        count = (self.rows + 1 - parity) // 2
        return nodes[start : start + count * step].reshape(count, step)[:, : self.cols]


@dataclass(frozen=True)
class ReadingOrder:
    """Stands in for a lattice where the cells' neighbours have no fixed offsets."""

    rows: int
    cols: int

    def node(self, row: Any, col: Any) -> Any:
        return row * self.cols + col

    def cell(self, node: Any) -> tuple[Any, Any]:
        return node // self.cols, node % self.cols

    def to_nodes(self, cells: Array, filler: object) -> Array:
        return cells.flatten()

    def to_grid(self, nodes: Array) -> Array:
        return nodes.reshape(self.rows, self.cols)


@dataclass(frozen=True)
class Board:
    """Each node's kind (its row in the rule's terms, or `UNUSABLE`) and its neighbours."""

    kinds: Array
    adjacency: Adjacency
    required: Array
    lattice: Lattice | None = None

    def usable_neighbours(self, node: int) -> list[int]:
        first, stop, base = neighbour_range(self.adjacency, node)
        others = (base + target for target in self.adjacency.targets[first:stop].tolist())
        return [other for other in others if self.kinds[other] != UNUSABLE]

    def subgraph(self, nodes: Sequence[int]) -> list[list[int]]:
        """Return the neighbours among some nodes, each named by its place in the sequence."""
        places = {node: place for place, node in enumerate(nodes)}
        return [
            [places[other] for other in self.usable_neighbours(node) if other in places]
            for node in nodes
        ]
