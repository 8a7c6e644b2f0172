"""How results name a source's cells, and where those lie."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from skerry.errors import InputError
from skerry.model.sums import Amount
from skerry.results.locations import Located
from skerry.runtime.arrays import Array
from skerry.sources.cells import Cells
from skerry.sources.graph_cells import GraphCells


class Places(Located):
    """`noun` is "group" or "partition". `amounts` are those whose sums are shown for each part."""

    def __init__(self, cells: Cells, noun: str, amounts: Mapping[Any, Amount]) -> None:
        self.cells = cells
        self.noun = noun
        self.stagger = cells.stagger
        self._amounts = amounts
        self._graph = cells if isinstance(cells, GraphCells) else None
        self.grid = None if self._graph else cells.classes
        self.polygons = self._graph.polygons if self._graph else None
        self.positions = self._graph.positions if self._graph and not self.polygons else None
        self.names = self._graph.names if self._graph else None

    def classes(self) -> Array | None:
        """Return a grid's classes as they are shown, or `None` for a graph."""
        if self.grid is None:
            return None
        values = np.asarray(self.grid.values)
        shading = self.grid.provenance.shading
        return np.char.mod("#%06x", values) if shading and shading.colour else values

    @property
    def header(self) -> list[str]:
        if self.grid:
            return ["row", "col"]
        return ["node", "name"] if self.names else ["node"]

    def columns(self, cell: Any) -> tuple[Any, ...]:
        """Return a cell's entries under `header`."""
        if self.grid:
            return tuple(cell)
        return (str(cell), self.names[cell]) if self.names else (str(cell),)

    def named(self, cells: Iterable[Any]) -> list[Any]:
        return list(map(self.cells.name_of, cells))

    def has(self, cell: object) -> bool:
        if self._graph:
            return self._graph.has(cell)
        if not isinstance(cell, tuple | list | np.ndarray) or len(cell) != 2:
            return False
        sides = zip(cell, self.cells.classes.shape, strict=True)
        return all(isinstance(at, Integral) and 0 <= int(at) < side for at, side in sides)

    def flat(self, cell: Any) -> int:
        """Return a cell's place in the flat map, or a node's in the graph."""
        if self._graph:
            return self._graph.numbers[cell]
        return int(cell[0] * self.cells.classes.shape[1] + cell[1])

    def cell(self, flat: int) -> Hashable:
        return self._graph.nodes[flat] if self._graph else divmod(flat, self.cells.classes.shape[1])

    def keys(self, attribute: Hashable) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Return a header and a row for each cell: its own, or an attribute that names it."""
        if attribute is None:
            cells = map(self.cell, range(self.cells.classes.values.size))
            return self.header, list(map(self.columns, cells))
        if self._graph is None:
            raise InputError(
                "key names an attribute of nodes; a grid's cells have a row and a column"
            )
        if attribute not in self._graph.unique_attributes:
            self._graph.attribute(attribute)
            raise InputError(f"the attribute {attribute!r} cannot name the nodes: it is not unique")
        return [str(attribute)], [(name,) for name in self._graph.unique_attributes[attribute]]

    def labels(self, parts: Sequence[Sequence[Any]]) -> Array:
        """Return each cell's part, from 1, or else 0. A graph's cells are one row."""
        labels = np.zeros(self.cells.classes.shape, np.int32)
        for number, part in enumerate(parts, 1):
            labels.flat[list(map(self.flat, part))] = number
        return labels

    def sums(self, labels: Array) -> dict[Any, list[int | float]]:
        """Return each part's sum of each amount. Decimal ones are rounded once."""
        sums = {}
        for name, (numerators, denominator) in self._amounts.items():
            totals = sums_by_part(numerators, labels)
            sums[name] = totals if denominator == 1 else [total / denominator for total in totals]
        return sums


def sums_by_part(values: Array, labels: Array) -> list[Any]:
    return [values[labels == part + 1].sum() for part in range(labels.max())]
