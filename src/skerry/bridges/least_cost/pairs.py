"""The cheapest link between each two islands, from one search for each island."""

from functools import partial

import numpy as np

from skerry.bridges.least_cost.landscape import Landscape, ground_distances, traced_links
from skerry.graph.dijkstra import (
    CostSurface,
    SearchTree,
    dijkstra,
    empty_tree,
    paths_back,
    previous,
)
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links, concatenate_links, full_order
from skerry.graph.paths import Paths, concatenate_paths
from skerry.graph.selection import Candidates, shortest_per_pair
from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import entry
from skerry.runtime.threads import PerThread, WorkerPool


@entry("ends")
def _back_to_shore(surface: CostSurface, tree: SearchTree, labels: Int32s, ends: Int64s) -> None:
    """Move each end back to where its path enters its island, since land may cost nothing."""
    for index in range(len(ends)):
        while labels[previous(surface, tree, ends[index])] == labels[ends[index]]:
            ends[index] = previous(surface, tree, ends[index])


def pair_candidates(landscape: Landscape, longest: float, pool: WorkerPool) -> Candidates:
    surface, labels = landscape.surface, landscape.labels
    land = np.flatnonzero(labels)
    land = land[np.argsort(labels[land], kind="stable")]
    edges = np.searchsorted(labels[land], np.arange(1, landscape.island_count + 2))
    trees = PerThread(partial(empty_tree, surface))

    def links_from(island: int) -> tuple[Links, Paths]:
        tree, sources = trees.get(), land[edges[island] : edges[island + 1]]
        settled = np.concatenate(list(dijkstra(surface, tree, sources, longest)))
        arrivals = settled[labels[settled] > island + 1]
        arrivals = arrivals[np.lexsort((arrivals, tree.distances[arrivals]))]
        targets, firsts = np.unique(labels[arrivals], return_index=True)
        ends = arrivals[firsts]
        _back_to_shore(surface, tree, labels, ends)
        paths = paths_back(surface, tree, ends)
        origin = np.full(len(ends), island, np.int32)
        links = Links(origin, targets - 1, tree.distances[ends], paths.lasts(), ends)
        tree.distances[settled] = np.inf
        return links, paths

    parts = list(pool.map(links_from, range(landscape.island_count - 1)))
    links = concatenate_links([links for links, _ in parts])
    paths, order = concatenate_paths([paths for _, paths in parts]), full_order(links)

    def link_set(which: Array | slice) -> LinkSet:
        chosen, backward = links.take(order[which]), paths.take(order[which])
        forward = backward.reversed(np.ones(chosen.size, bool))
        return traced_links(landscape, chosen, forward, ground_distances(landscape, backward))

    return Candidates(links.take(order), landscape.island_count, link_set, shortest_per_pair)
