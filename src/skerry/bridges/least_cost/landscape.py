"""A cost surface with its islands, and the link set of paths over it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skerry.graph.dijkstra import CostSurface
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links, full_order
from skerry.graph.paths import Paths
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array


class Landscape(NamedTuple):
    """A cost surface with the flat map of its islands, from 1."""

    surface: CostSurface
    labels: Array
    island_count: int
    metric: Metric


@dataclass(frozen=True, eq=False)
class LeastCostLinks(LinkSet):
    """Links whose lengths are costs. Their paths were traced by a search, and are stored."""

    traced: Paths
    distances: Array

    @property
    def unit(self) -> str:
        return "cost"

    @property
    def ground_distances(self) -> Array:
        return self.distances

    def paths(self, which: slice = slice(None)) -> Paths:
        return self.traced.take(np.arange(*which.indices(self.links.size)))

    def polylines(self, long_span: float) -> Paths:
        return self.traced


def traced_links(
    landscape: Landscape, links: Links, paths: Paths, distances: Array
) -> LeastCostLinks:
    """Return the link set of some links and their paths, put in order."""
    links = links._replace(start=paths.firsts(), end=paths.lasts())
    order = full_order(links)
    paths, distances = paths.take(order), distances[order]
    return LeastCostLinks(
        links.take(order), landscape.island_count, landscape.metric, paths, distances
    )


def ground_distances(landscape: Landscape, paths: Paths) -> Array:
    """Return each path's length as it would be at a cost of 1, under the same measure."""
    surface, labels = landscape.surface, landscape.labels
    before, after, owners = paths.steps()
    row, next_row = before // surface.cols, after // surface.cols
    sideways = before % surface.cols != after % surface.cols
    moves = np.where(row == next_row, 0, np.where(sideways, 4, 2))
    lengths = surface.steps[np.minimum(row, next_row), moves]
    if not landscape.metric.from_centers:
        lengths = lengths * (0.5 * (labels[before] == 0) + 0.5 * (labels[after] == 0))
    return np.bincount(owners, lengths, minlength=len(paths.offsets) - 1).astype(float)
