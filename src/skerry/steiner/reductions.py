"""Tests that rule out nodes and arcs, since no set that is good enough can use them.

They use reduced costs, as in Polzin and Vahdati Daneshmand (2001).
"""

from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.effort import Effort
from skerry.steiner.graph import distances_from
from skerry.steiner.instance import Instance


class Rooted(NamedTuple):
    """The trees from one root that use no `closed` arc.

    `original_ids[i]` is node i's index before reduction.
    """

    instance: Instance
    root: int
    closed: Array
    original_ids: Array

    def rooted_at(self, root: int) -> "Rooted":
        """Return the same trees from another required node. Their edges may now go either way."""
        return self._replace(root=root, closed=self.closed & self.closed[self.instance.graph.twins])

    def only(self, stays: Array) -> "Rooted | None":
        """Return the part on the marked nodes, or `None` if a required one is not among them."""
        if not stays[self.instance.required].all():
            return None
        if stays.all():
            return self
        nodes = np.flatnonzero(stays)
        instance, arcs = self.instance.among(nodes)
        if (np.maximum(instance.terms, 0).sum(axis=0) < instance.needs).any():
            return None
        root = int(np.searchsorted(nodes, self.root))
        return Rooted(instance, root, self.closed[arcs], self.original_ids[nodes])


def within_reach(part: Rooted, cutoff: float, effort: Effort) -> Rooted | None:
    """Drop the nodes to which a path alone costs too much, or takes too much off some sum."""
    instance = part.instance
    graph = part.instance.graph
    limits = [(instance.costs, cutoff)]
    limits += [
        (-terms.astype(float), -float(need))
        for terms, need in zip(instance.terms.T, instance.needs, strict=True)
        if (terms < 0).any()
    ]
    stays = np.ones(graph.node_count, bool)
    for values, limit in limits:
        is_certain = instance.required | (values < 0)
        certain = values[is_certain]
        room = limit - certain.sum() + 1e-12 * (abs(limit) + np.abs(certain).sum())
        if room < 0:
            return None
        lengths = np.where(is_certain, 0, values)[graph.heads]
        lengths[part.closed] = np.inf
        stays &= distances_from(graph, lengths, part.root, effort, room) < np.inf
    return part.only(stays)


def by_reduced_costs(
    part: Rooted, reduced: Array, prizes: Array, gap: float, effort: Effort
) -> Rooted | None:
    """Drop what lies on no path from the root to a useful node that fits in the gap.

    A node becomes required if going without its prize would close the gap.
    """
    instance = part.instance
    graph = part.instance.graph
    before = distances_from(graph, reduced, part.root, effort, gap)
    after = distances_from(graph, reduced[graph.twins], instance.useful, effort, gap)
    closed = before[graph.tails] + reduced + after[graph.heads] >= gap
    instance = instance._replace(required=instance.required | (prizes >= gap))
    return part._replace(instance=instance, closed=closed).only(before + after < gap)
