"""The nodes of a graph, or the features of a layer of polygons, as cells."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from skerry.api.cells import Cells
from skerry.api.checks import one_of
from skerry.errors import InputError
from skerry.graph.adjacency import adjacency_of
from skerry.model.grid import Grid
from skerry.model.polygons import Polygons
from skerry.model.sums import as_written
from skerry.model.values import list_of_values
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property


class GraphCells(Cells):
    def __init__(self, source: Any, adjacency: Any, attribute: Any) -> None:
        self.polygons = source if isinstance(source, Polygons) else None
        self.nodes, self._data, neighbours = (_of_polygons if self.polygons else _of_graph)(
            source, adjacency
        )
        self._numbers = {node: number for number, node in enumerate(self.nodes)}
        self.adjacency = adjacency_of(neighbours)
        values = [0] * len(self.nodes) if attribute is None else self._attribute(attribute)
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

    def has_amount(self, name: Any) -> bool:
        return any(as_written(data.get(name)) is not None for data in self._data)

    @cached_property
    def unique_attributes(self) -> dict[Any, list[str]]:
        """The attributes that name the nodes, with each node's name. Those of text come first."""
        found = {}
        for key in self._data[0]:
            values = [data.get(key) for data in self._data]
            if all(isinstance(x, str | Integral) for x in values) and len(
                set(map(str, values))
            ) == len(values):
                found[key] = values
        ranked = sorted(
            found, key=lambda x: (not isinstance(found[x][0], str), "name" not in str(x).lower())
        )
        return {key: list(map(str, found[key])) for key in ranked}

    def names(self, attribute: Any = None) -> dict[Any, str] | None:
        """Return each node's name by an attribute. By default, by the first unique one of text."""
        if attribute is None:
            attribute = next(iter(self.unique_attributes), None)
            if attribute is None or not isinstance(self._data[0][attribute], str):
                return None
        elif attribute not in self.unique_attributes:
            self._attribute(attribute)
            raise InputError(f"the attribute {attribute!r} cannot name the nodes: it is not unique")
        return dict(zip(self.nodes, self.unique_attributes[attribute], strict=True))

    def shown(self, cell: Any) -> str:
        return f"the node {(self.names() or {}).get(cell, cell)!r:.60}"

    def nodes_of(self, cells: Any, option: str) -> list[int]:
        if (
            isinstance(cells, np.ndarray)
            and cells.dtype == bool
            and cells.shape == (len(self.nodes),)
        ):
            return list(np.flatnonzero(cells).tolist())
        is_one = isinstance(cells, str) or not isinstance(cells, Iterable) or self._has(cells)
        return [
            number for cell in ([cells] if is_one else cells) for number in self._find(cell, option)
        ]

    def _find(self, cell: Any, option: str) -> list[int]:
        """A node may be given by a unique attribute. An attribute of 0 and 1 marks several."""
        if self._has(cell):
            return [self._numbers[cell]]
        if isinstance(cell, str):
            found = {
                names.index(cell) for names in self.unique_attributes.values() if cell in names
            }
            if len(found) > 1:
                raise InputError(f"{option} has {cell!r:.60}, which names several nodes")
            if found:
                return list(found)
            if all(
                isinstance(data.get(cell), Real) and data[cell] in (0, 1) for data in self._data
            ):
                return [number for number, data in enumerate(self._data) if data[cell]]
        raise InputError(
            f"{option} has {cell!r:.60}, which is not a node of the graph, nor a node's name"
        )

    def _has(self, node: Any) -> bool:
        try:
            return node in self._numbers
        except TypeError:
            return False

    def cells_of(self, nodes: list[int]) -> tuple[Any, ...]:
        return tuple(self.nodes[node] for node in sorted(nodes))

    def _weights(
        self, weights: Any, unscale: bool, name: str = "weights"
    ) -> tuple[Array, Array | None]:
        values = np.empty((1, len(self.nodes)), object)
        if isinstance(weights, str):
            values[0] = self._attribute(weights)
        elif isinstance(weights, Mapping):
            values[0] = [weights.get(node) for node in self.nodes]
        else:
            raise InputError(f"for a graph, {name} must be a dict by node, or an attribute's name")
        return values, None


_Nodes = tuple[list[Any], list[dict[Any, Any]], list[list[int]]]
"""The nodes, each one's attributes, and the places of each one's neighbours."""


def _of_graph(graph: Any, adjacency: Any) -> _Nodes:
    if adjacency is not None:
        raise InputError("adjacency has no meaning for a graph, whose edges give the neighbours")
    if not len(graph):
        raise InputError("the graph has no nodes")
    if graph.is_directed():
        raise InputError(
            "the graph is directed, but groups need an undirected one; see to_undirected()"
        )
    numbers = {node: number for number, node in enumerate(graph)}
    neighbours = [
        sorted(numbers[other] for other in graph[node] if other != node) for node in graph
    ]
    return list(graph), [dict(data) for _, data in graph.nodes(data=True)], neighbours


def _of_polygons(polygons: Polygons, adjacency: Any) -> _Nodes:
    from skerry.io.vector.polygons import touching_pairs

    at_points = adjacency is not None and one_of(adjacency, "adjacency", (4, 8)) == 8
    count = len(polygons.geometries)
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for first, second in np.transpose(touching_pairs(polygons.geometries, at_points)).tolist():
        neighbours[first].append(second)
        neighbours[second].append(first)
    columns = {name: values.tolist() for name, values in polygons.fields.items()}
    data = [{name: values[node] for name, values in columns.items()} for node in range(count)]
    return list(range(count)), data, list(map(sorted, neighbours))
