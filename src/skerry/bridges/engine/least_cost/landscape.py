"""A cost surface with its islands, and the link set of paths over it."""

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, Protocol

import numpy as np

from skerry.graph.link_set import LinkSet
from skerry.graph.paths import Paths
from skerry.graph.surface import CostSurface, neighbour
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array, Bools, Int32s
from skerry.runtime.kernels import entry


class Landscape(NamedTuple):
    """A cost surface with the flat map of its islands, from 1."""

    surface: CostSurface
    labels: Array
    island_count: int
    metric: Metric


@entry("is_shore", "is_beside_land")
def _mark_shores(
    surface: CostSurface,
    labels: Annotated[Int32s, "cells"],
    is_shore: Annotated[Bools, "cells"],
    is_beside_land: Annotated[Bools, "cells"],
) -> None:
    """Mark the land cells that have a neighbour outside their own island, and those neighbours."""
    for row in range(surface.rows):
        for col in range(surface.cols):
            cell = row * surface.cols + col
            if labels[cell]:
                for move in range(8):
                    other = neighbour(surface, row, col, move)
                    if other >= 0 and labels[other] != labels[cell]:
                        is_shore[cell] = True
                        is_beside_land[other] = True


def shore_cells(landscape: Landscape) -> tuple[Array, Array]:
    """Return the flat cells of the shores, and a flat mask of the cells beside another island."""
    is_shore, is_beside_land = np.zeros((2, len(landscape.labels)), bool)
    _mark_shores(landscape.surface, landscape.labels, is_shore, is_beside_land)
    return np.flatnonzero(is_shore), is_beside_land


class TracedPaths(Protocol):
    def take(self, which: Array) -> Paths: ...


@dataclass(frozen=True, eq=False)
class LeastCostLinks(LinkSet):
    """Links whose lengths are costs. Link i has the path `path_numbers[i]` that a search traced."""

    traced: TracedPaths
    path_numbers: Array
    distances: Array

    @property
    def unit(self) -> str:
        return "cost"

    @property
    def ground_distances(self) -> Array:
        return self.distances

    def take(self, which: Array | slice) -> "LeastCostLinks":
        numbers = self.path_numbers[which]
        distances = self.distances[which]
        return replace(
            self, links=self.links.take(which), path_numbers=numbers, distances=distances
        )

    def paths(self, which: slice = slice(None)) -> Paths:
        return self.traced.take(self.path_numbers[which])

    def polylines(self, long_span: float) -> Paths:
        return self.paths()
