"""The pairs of neighbouring cells of a map that is held in memory, on any kind of grid."""

import numpy as np

from skerry.graph.adjacency import adjacency_of_edges, connected_components
from skerry.labeling.runs import Neighbourhood
from skerry.model.stagger import Stagger
from skerry.runtime.arrays import Array


def neighbour_values(
    values: Array, neighbourhood: Neighbourhood, stagger: Stagger | None
) -> tuple[Array, Array]:
    """Return the two values of each pair of neighbours that differ, if neither is negative."""
    if stagger:
        first, second, _ = stagger.neighbours(values.shape)
        pairs = [(values.take(first), values.take(second))]
    else:
        if neighbourhood.wrap:
            values = np.concatenate([values, values[:, :1]], axis=1)
        pairs = [(values[:, :-1], values[:, 1:]), (values[:-1], values[1:])]
        if neighbourhood.diagonal:
            pairs += [(values[:-1, :-1], values[1:, 1:]), (values[:-1, 1:], values[1:, :-1])]
    kept = [np.stack([a, b])[:, (a >= 0) & (b >= 0) & (a != b)] for a, b in pairs]
    first, second = np.concatenate(kept, axis=1)
    return first, second


def components_of(nodes: Array, neighbourhood: Neighbourhood, stagger: Stagger | None) -> Array:
    """Return the component of each node of a map, from 1. A cell that is no node has -1."""
    count = int(nodes.max()) + 1
    adjacency, _ = adjacency_of_edges(count, *neighbour_values(nodes, neighbourhood, stagger))
    return connected_components(adjacency, np.ones(count, bool))[0]
