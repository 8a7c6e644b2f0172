"""A first tree: join the nearest terminal by a shortest path, again and again.

This is the heuristic of Takahashi and Matsuyama (1980). One search serves throughout, since each
new path only lowers distances.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.runtime.arrays import Array, Bools, Floats, Int32s
from skerry.runtime.kernels import entry, kernel
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.graph import Graph

_WORK_AN_ARC = 20


class Growth(NamedTuple):
    in_tree: Annotated[Bools, "nodes"]
    distances: Annotated[Floats, "nodes"]  # From the tree, less the node's own length.
    parents: Annotated[Int32s, "nodes"]
    is_queued: Annotated[Bools, "nodes"]
    heap: Heap


def shortest_path_tree(
    graph: Graph,
    lengths: Array,
    root: int,
    terminals: Array,
    effort: Effort,
    arc_lengths: Array | None = None,
) -> Array:
    """Return the nodes of a tree that holds the root and each marked node that it can reach.

    `lengths` are the nodes'.
    """
    return _grow_from(graph, lengths, [root], terminals, effort, arc_lengths)


def shortest_path_forest(
    graph: Graph, lengths: Array, pieces: Array, terminals: Array, arc_lengths: Array | None = None
) -> Array:
    """Do as `shortest_path_tree` does in each piece of a graph that has a marked node."""
    marked = np.flatnonzero(terminals)
    roots = marked[np.unique(pieces[marked], return_index=True)[1]]
    return _grow_from(graph, lengths, roots.tolist(), terminals, Effort(), arc_lengths)


def _grow_from(
    graph: Graph,
    lengths: Array,
    roots: list[int],
    terminals: Array,
    effort: Effort,
    arc_lengths: Array | None,
) -> Array:
    arc_lengths = np.zeros(0) if arc_lengths is None else arc_lengths
    count = graph.node_count
    in_tree, is_queued = np.zeros((2, count), bool)
    growth = Growth(
        in_tree,
        np.full(count, np.inf),
        np.zeros(count, np.int32),
        is_queued,
        empty_heap(2 * count + 1),
    )
    in_tree[roots] = True
    size = 0
    for root in roots:
        size = _enqueue(growth, size, root, 0.0)
    missing = int(np.count_nonzero(terminals & ~in_tree))
    while size and missing:
        size, missing, arcs = _grow(graph, lengths, arc_lengths, terminals, growth, size, missing)
        effort.spend(_WORK_AN_ARC * arcs)
    return np.flatnonzero(in_tree)


@kernel
def _enqueue(growth: Growth, size: int, node: int, distance: float) -> int:
    heap = growth.heap
    if size > 2 * len(growth.distances):  # Most entries are stale, so keep only the others.
        heap.keys[:size] = np.inf
        size = 0
        for other in range(len(growth.distances)):
            if growth.is_queued[other]:
                push(heap, size, growth.distances[other], other)
                size += 1
    growth.distances[node] = distance
    growth.is_queued[node] = True
    push(heap, size, distance, node)
    return size + 1


@entry("growth")
def _grow(
    graph: Graph,
    lengths: Floats,
    arc_lengths: Floats,
    terminals: Bools,
    growth: Growth,
    size: int,
    missing: int,
) -> tuple[int, int, int]:
    arcs = 0
    while size and missing and _WORK_AN_ARC * arcs < SLICE:
        node = growth.heap.items[0]
        drop_least(growth.heap, size)
        size -= 1
        if not growth.is_queued[node]:
            continue
        growth.is_queued[node] = False
        if terminals[node] and not growth.in_tree[node]:
            while not growth.in_tree[node]:
                growth.in_tree[node] = True
                missing -= int(terminals[node])
                size = _enqueue(growth, size, node, 0.0)
                node = growth.parents[node]
            continue
        reached = 0.0 if growth.in_tree[node] else growth.distances[node] + lengths[node]
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.heads[arc]
            further = reached + arc_lengths[arc] if len(arc_lengths) else reached
            if further < growth.distances[other]:
                growth.parents[other] = node
                size = _enqueue(growth, size, other, further)
            arcs += 1
    return size, missing, arcs
