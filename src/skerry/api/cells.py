"""The caller's cells, of a grid or of a graph, and how they map to a board's nodes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from skerry.api.checks import one_of
from skerry.api.sources import aligned_raster, as_grid
from skerry.errors import InputError
from skerry.graph.adjacency import Adjacency, adjacency_of
from skerry.groups.board import UNUSABLE, Board, Lattice
from skerry.model.grid import Grid
from skerry.model.values import canonical, list_of_values, numbers_in
from skerry.runtime.arrays import Array


class Cells(ABC):
    """`classes` has each cell's value. A graph's is one row, in the order of its nodes."""

    classes: Grid
    adjacency: Adjacency
    lattice: Lattice | None = None

    @abstractmethod
    def by_node(self, values: Array, filler: Any) -> Array:
        """Return an array shaped like `classes` as one item a node."""

    @abstractmethod
    def by_cell(self, values: Array) -> Any:
        """Return one item a node in the form that the caller expects."""

    @abstractmethod
    def nodes_of(self, cells: Any, option: str) -> list[int]:
        """Return the nodes of a cell, or of several."""

    @abstractmethod
    def cells_of(self, nodes: list[int]) -> tuple[Any, ...]:
        """Return a group as the caller sees it."""

    @abstractmethod
    def _weights(self, weights: Any, unscale: bool) -> tuple[Array, Array | None]:
        """Return weights shaped like `classes`, and where they are missing."""

    def board(self, kinds: Array, required: list[int], avoided: list[int]) -> Board:
        by_node = self.by_node(kinds, UNUSABLE)
        by_node[avoided] = UNUSABLE
        return Board(by_node, self.adjacency, np.array(required, np.int64), self.lattice)

    def weights(self, weights: Any, usable: Array, unscale: bool) -> tuple[Array, bool]:
        """Return each usable node's weight without rounding, and whether all are integers."""
        values, missing = self._weights(weights, unscale)
        if missing is not None:
            values = np.where(missing, math.nan, values.astype(object))
        values = np.where(usable, self.by_node(values, 0), np.zeros(1, values.dtype))
        if values.dtype == object or values.dtype.itemsize > 8:
            values = np.array([_exact(value) for value in values.tolist()], object)
            unusable = np.array(
                [isinstance(value, float) and not math.isfinite(value) for value in values]
            )
            whole = all(isinstance(value, int) for value in values)
        else:
            unusable, whole = ~np.isfinite(values), values.dtype.kind != "f"
            is_large = whole and max(int(values.max()), -int(values.min())) > 2**53
            values = values.astype(object if is_large else float)
        for node in np.flatnonzero(unusable)[:1].tolist():
            raise InputError(
                f"the weight of {self.cells_of([node])[0]!r} is missing or not a finite number; "
                "give it one, or leave the cell out with avoiding= or exclude="
            )
        return values, whole


def _exact(value: Any) -> int | float | Fraction:
    value = canonical(value) if isinstance(value, str) else value
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if not isinstance(value, Real | Decimal) or value != value or abs(value) == math.inf:
        return math.nan
    return Fraction(*value.as_integer_ratio())  # type: ignore[union-attr]


class GridCells(Cells):
    lattice: Lattice

    def __init__(self, source: Any, adjacency: Any, attribute: Any) -> None:
        if attribute is not None:
            raise InputError(
                "attribute names the class of a graph's nodes; a grid has no use for it"
            )
        adjacency = 4 if adjacency is None else one_of(adjacency, "adjacency", (4, 6, 8))
        grid = as_grid(source)
        self.classes = replace(grid, values=grid.values.copy())
        self.lattice = Lattice(*grid.shape, adjacency)
        self.adjacency = self.lattice.neighbours()

    def by_node(self, values: Array, filler: Any) -> Array:
        return self.lattice.to_nodes(values, filler)

    def by_cell(self, values: Array) -> Any:
        return self.lattice.to_grid(values).astype(object)

    def nodes_of(self, cells: Any, option: str) -> list[int]:
        rows, cols = self.classes.shape
        try:
            pairs = np.array(list(cells))
        except (TypeError, ValueError):
            pairs = np.array([[math.nan]])
        if not len(pairs):
            return []
        if pairs.dtype.kind not in "iu" or pairs.shape[-1] != 2 or pairs.ndim > 2:
            raise InputError(f"{option} takes cells as (row, col) pairs, not {cells!r:.60}")
        listed = pairs.reshape(-1, 2).tolist()
        for row, col in listed:
            if not (0 <= row < rows and 0 <= col < cols):
                raise InputError(
                    f"{option} has ({row}, {col}), which is outside the {rows} x {cols} map"
                )
        return [self.lattice.node(row, col) for row, col in listed]

    def cells_of(self, nodes: list[int]) -> tuple[Any, ...]:
        return tuple(map(self._cell, sorted(nodes)))

    @cached_property
    def _cell(self) -> Callable[[int], tuple[int, int]]:
        return lru_cache(1 << 16)(self.lattice.cell)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_cell"}

    def _weights(self, weights: Any, unscale: bool) -> tuple[Array, Array | None]:
        if isinstance(weights, Mapping):
            raise InputError("a grid's weights are a map of the same shape, not a dict")
        if isinstance(weights, list | tuple | np.ndarray) and not hasattr(weights, "mask"):
            exact = weights if isinstance(weights, np.ndarray) else np.array(weights, object)
            if exact.dtype == object and exact.shape == self.classes.shape:
                return exact, None  # Fractions and long integers must not pass through doubles.
        return numbers_in(
            aligned_raster(weights, self.classes, "weights", unscale=unscale), "weights"
        )


class GraphCells(Cells):
    def __init__(self, graph: Any, adjacency: Any, attribute: Any) -> None:
        if adjacency is not None:
            raise InputError(
                "adjacency has no meaning for a graph, whose edges give the neighbours"
            )
        if not len(graph):
            raise InputError("the graph has no nodes")
        if graph.is_directed():
            raise InputError(
                "the graph is directed, but groups need an undirected one; see to_undirected()"
            )
        self.nodes = list(graph)
        self._numbers = {node: number for number, node in enumerate(self.nodes)}
        self._data = [dict(data) for _, data in graph.nodes(data=True)]
        self.adjacency = adjacency_of(
            [
                sorted(self._numbers[other] for other in graph[node] if other != node)
                for node in graph
            ]
        )

        values = [0] * len(graph) if attribute is None else self._attribute(attribute)
        values = ["" if value is None or value != value else str(value) for value in values]
        self.classes = Grid(np.array([values]), nodata="")

    def _attribute(self, name: Any) -> list[Any]:
        for node, data in zip(self.nodes, self._data, strict=True):
            if name not in data:
                raise InputError(
                    f"node {node!r} has no attribute {name!r}; "
                    f"it has {list_of_values(data) or 'none'}"
                )
        return [data[name] for data in self._data]

    def by_node(self, values: Array, filler: Any) -> Array:
        return values.ravel().copy()

    def by_cell(self, values: Array) -> Any:
        return dict(zip(self.nodes, values.tolist(), strict=True))

    def nodes_of(self, cells: Any, option: str) -> list[int]:
        is_one = isinstance(cells, str) or not isinstance(cells, Iterable) or self._has(cells)
        listed = [cells] if is_one else list(cells)
        for node in listed:
            if not self._has(node):
                raise InputError(f"{option} has {node!r:.60}, which is not a node of the graph")
        return [self._numbers[node] for node in listed]

    def _has(self, node: Any) -> bool:
        try:
            return node in self._numbers
        except TypeError:
            return False

    def cells_of(self, nodes: list[int]) -> tuple[Any, ...]:
        return tuple(self.nodes[node] for node in sorted(nodes))

    def _weights(self, weights: Any, unscale: bool) -> tuple[Array, Array | None]:
        values = np.empty((1, len(self.nodes)), object)
        if isinstance(weights, str):
            values[0] = self._attribute(weights)
        elif isinstance(weights, Mapping):
            values[0] = [weights.get(node) for node in self.nodes]
        else:
            raise InputError("a graph's weights are a dict by node, or the name of an attribute")
        return values, None
