"""How results name a source's cells, and where those lie."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skerry.api.cells import Cells
from skerry.api.graph_cells import GraphCells
from skerry.errors import InputError
from skerry.io.targets import PICTURES, RASTERS
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property


class Places:
    """`name_by` is the attribute that names a graph's nodes: `None` picks one, and "" none."""

    def __init__(self, cells: Cells, hexagons: bool, name_by: str | None) -> None:
        self.cells, self.hexagons, self.names, self.polygons = cells, hexagons, None, None
        self.name_by, self._nodes = name_by, getattr(cells, "nodes", ())
        self.grid = cells.classes if cells.lattice else None
        if isinstance(cells, GraphCells):
            self.names = None if name_by == "" else cells.names(name_by)
            self.polygons = cells.polygons
        elif name_by:
            raise InputError(
                "--name-by names a graph's nodes or polygons; a grid has no use for it"
            )

    def check_fit(self, paths: Sequence[str], draws_cells: bool) -> None:
        for path in paths:
            name = path.lower()
            needs_shapes = name.endswith(".gpkg") or (draws_cells and name.endswith(PICTURES))
            if self.grid is None and (
                name.endswith(RASTERS) or (needs_shapes and not self.polygons)
            ):
                raise InputError(
                    f"{path}: a graph's nodes have no places to draw them at; write .csv"
                )
            if self.hexagons and name.endswith(".gpkg"):
                raise InputError(f"{path}: hexagons have no coordinates; write .csv or .png")

    def classes(self) -> Array | None:
        """Return a grid's classes as they are shown, or `None` for a graph."""
        if self.grid is None:
            return None
        values, shading = np.asarray(self.grid.values), self.grid.provenance.shading
        return np.char.mod("#%06x", values) if shading and shading.colour else values

    @property
    def header(self) -> list[str]:
        return ["row", "col"] if self.grid else ["node", "name"] if self.names else ["node"]

    def columns(self, cell: Any) -> tuple[Any, ...]:
        """Return a cell's entries under `header`."""
        if self.grid:
            return tuple(cell)
        return (str(cell), self.names[cell]) if self.names else (str(cell),)

    def named(self, cells: Sequence[Any]) -> list[Any]:
        return [self.names[cell] for cell in cells] if self.names else list(cells)

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return {node: number for number, node in enumerate(self._nodes)}

    def flat(self, cell: Any) -> int:
        """Return a cell's place in the flat map, or a node's in the graph."""
        return int(cell[0] * self.grid.shape[1] + cell[1]) if self.grid else self._numbers[cell]

    def cell(self, flat: int) -> Any:
        return divmod(flat, self.grid.shape[1]) if self.grid else self._nodes[flat]

    def labels(self, parts: Sequence[Sequence[Any]]) -> Array:
        """Return each cell's part, from 1, or else 0. A graph's cells are one row."""
        labels = np.zeros(self.cells.classes.shape, np.int32)
        for number, part in enumerate(parts, 1):
            labels.flat[list(map(self.flat, part))] = number
        return labels
