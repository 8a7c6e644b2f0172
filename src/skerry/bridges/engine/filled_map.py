"""A map whose islands are joined by single cells, as a Steiner tree leaves it."""

from dataclasses import dataclass

import numpy as np

from skerry.bridges.engine.tunnels import Tunnels
from skerry.graph.paths import Paths
from skerry.labeling.labeling import Labeling
from skerry.model.georeference import coordinates
from skerry.model.tables import Records, records_of
from skerry.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class FilledMap:
    """`cells` are flat and in rising order. `steps` join each to its neighbours in the tree."""

    labeling: Labeling
    costs: Array | None  # As a picture shows them, if any were given.
    cells: Array
    cell_costs: Array
    steps: Paths
    total: int | float
    bound: int | float
    networks: Array  # Of each island, from 0.

    @property
    def unit(self) -> str:
        return "cells" if self.costs is None else "cost"

    @property
    def network_count(self) -> int:
        return int(self.networks.max(initial=-1)) + 1

    @property
    def places(self) -> Array:
        """The cells as rows of (row, col)."""
        return np.stack(np.divmod(self.cells, self.labeling.metric.shape[1]), axis=1)

    @property
    def tunnels(self) -> Tunnels:
        return Tunnels(self.labeling, self._trace)

    def _trace(self) -> Paths:
        return self.steps

    def table(self) -> Records:
        """Return each cell's row and column, its centre if the map has a place, and its cost."""
        metric = self.labeling.metric
        rows, cols = self.places.T
        columns = {"row": rows, "col": cols}
        if (transform := metric.georeference.transform) is not None:
            columns["x"], columns["y"] = coordinates(transform, rows, cols)
        return records_of(columns | ({} if self.costs is None else {"cost": self.cell_costs}))
