"""Selecting among candidate links. No selection knows which route found them."""

from collections.abc import Callable
from dataclasses import replace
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

    def narrowed(self, selection: Selection) -> "Candidates":
        """Return the candidates that a selection keeps, with no path traced yet."""
        kept = selection(self.links, np.arange(self.links.size), self.island_count)
        return Candidates(
            self.links.take(kept), self.island_count, lambda which: self.link_set(kept[which])
        )

    def select(self, selection: Selection) -> LinkSet:
        kept: Array | slice = slice(None)
        if selection is not self.selected_by:
            kept = selection(self.links, np.arange(self.links.size), self.island_count)
        return replace(self.link_set(kept), is_forest=selection is spanning_forest)


def spanning_forest(links: Links, order: Array, island_count: int) -> Array:
    """Keep the minimum spanning forest."""
    return order[: kruskal(links, order, singletons(island_count))]


def shortest_per_pair(links: Links, order: Array, island_count: int) -> Array:
    """Keep the first link between each two islands."""
    firsts = order[np.sort(np.unique(pair_keys(links, island_count)[order], return_index=True)[1])]
    kept: Array = firsts[links.a[firsts] != links.b[firsts]]
    return kept


def among(pairs: Links) -> Selection:
    """Return the selection that keeps the shortest link of each of these pairs of islands."""

    def select(links: Links, order: Array, island_count: int) -> Array:
        order = shortest_per_pair(links, order, island_count)
        kept: Array = order[
            np.isin(pair_keys(links, island_count)[order], pair_keys(pairs, island_count))
        ]
        return kept

    return select


def needed_within(reaches: Array) -> Selection:
    """Return the selection of the needed links that are within the reach of both their islands.

    To judge those, it takes every link that is within the reach of either.
    """

    def select(links: Links, order: Array, island_count: int) -> Array:
        from skerry.graph.needed import needed_among

        order = shortest_per_pair(links, order, island_count)
        order = order[needed_among(links.take(order), np.ones(island_count, bool))]
        reach = np.minimum(reaches[links.a[order]], reaches[links.b[order]])
        kept: Array = order[links.length[order] <= reach]
        return kept

    return select


def pair_keys(links: Links, island_count: int) -> Array:
    """Return a number for each link that names its two islands, in either order."""
    keys: Array = np.minimum(links.a, links.b).astype(np.int64) * island_count
    return keys + np.maximum(links.a, links.b)
