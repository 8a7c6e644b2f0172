"""Selecting among candidate links. No selection knows which route found them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links, kruskal
from skerry.graph.union_find import singletons
from skerry.runtime.arrays import Array

Selection = Callable[[Links, Array, int], Array]
"""Takes links, their indices in order (which it may overwrite) and the number of islands.

It returns the indices of the links that it keeps, in order.
"""


class Candidates(NamedTuple):
    """What a route found, in order. `link_set` traces the paths of the links at some indices."""

    links: Links
    island_count: int
    link_set: Callable[[Array | slice], LinkSet]
    selected_by: Selection | None = None  # A route may apply one as it goes, to save memory.

    def select(self, selection: Selection) -> LinkSet:
        if selection is self.selected_by:
            return self.link_set(slice(None))
        return self.link_set(selection(self.links, np.arange(self.links.size), self.island_count))


def spanning_forest(links: Links, order: Array, island_count: int) -> Array:
    """Keep the minimum spanning forest."""
    return order[: kruskal(links, order, singletons(island_count))]


def shortest_per_pair(links: Links, order: Array, island_count: int) -> Array:
    """Keep the first link between each two islands."""
    a, b = links.a[order].astype(np.int64), links.b[order].astype(np.int64)
    firsts = np.unique(np.minimum(a, b) * island_count + np.maximum(a, b), return_index=True)[1]
    firsts.sort()
    kept: Array = order[firsts[a[firsts] != b[firsts]]]
    return kept
