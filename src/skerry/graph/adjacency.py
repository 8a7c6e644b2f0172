"""Who neighbours whom, in a graph or on a lattice, and breadth-first search over that."""

from collections.abc import Sequence
from itertools import chain
from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel

NeighbourLists = Sequence[Sequence[int]]
"""Each node's neighbours, for plain Python. `adjacency_of` packs them for kernels."""


class Adjacency(NamedTuple):
    """A graph lists node n's neighbours in `targets[starts[n]:starts[n + 1]]`.

    A lattice has no `starts`: its `targets` are the offsets from any node to its neighbours.
    """

    starts: Int64s
    targets: Int32s


def adjacency_of(lists: NeighbourLists) -> Adjacency:
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return Adjacency(starts, np.fromiter(chain.from_iterable(lists), np.int32, starts[-1]))


def adjacency_of_edges(node_count: int, a: Array, b: Array) -> tuple[Adjacency, Array]:
    """Return the graph with an edge from each `a` to its `b`, and the edge of each target."""
    sources = np.append(a, b)
    order = np.argsort(sources, kind="stable")
    starts = np.searchsorted(sources[order], np.arange(node_count + 1))
    targets = np.append(b, a)[order].astype(np.int32)
    return Adjacency(starts, targets), (order % max(len(a), 1)).astype(np.int32)


@kernel
def neighbour_range(adjacency: Adjacency, node: int) -> tuple[int, int, int]:
    """Return a range in `targets`, and what to add to those targets to get a node's neighbours."""
    if len(adjacency.starts):
        return adjacency.starts[node], adjacency.starts[node + 1], 0
    return 0, len(adjacency.targets), node


@kernel
def _flood(
    adjacency: Adjacency, marks: Array, queue: Array, start: int, mark: int, steps: int
) -> int:
    """Mark and queue the nodes marked 0 that are within so many steps. Return how many."""
    queue[0] = start
    marks[start] = mark
    head, tail = 0, 1
    while head < tail and steps:
        level_end = tail
        steps -= 1
        while head < level_end:
            first, stop, base = neighbour_range(adjacency, queue[head])
            head += 1
            for edge in range(first, stop):
                other = base + adjacency.targets[edge]
                if marks[other] == 0:
                    queue[tail] = other
                    marks[other] = mark
                    tail += 1
    return tail


@entry("marks", "queue")
def _flood_from(
    adjacency: Adjacency,
    marks: Annotated[Int32s, "nodes"],
    queue: Annotated[Int64s, "nodes"],
    starts: tuple[int, int],
    steps: int,
) -> int:
    """Flood from each node in a range that is still marked 0, with the marks 1, 2 and so on."""
    count = queued = 0
    for node in range(starts[0], starts[1]):
        if marks[node] == 0:
            count += 1
            queued += _flood(adjacency, marks, queue[queued:], node, count, steps)
    return count


def within_steps(adjacency: Adjacency, usable: Array, start: int, steps: int) -> Array:
    """Return which nodes are at most so many steps from one, going by usable nodes only."""
    marks = usable.astype(np.int32) - 1
    _flood_from(adjacency, marks, np.empty(len(marks), np.int64), (start, start + 1), steps)
    return marks > 0


def connected_components(adjacency: Adjacency, usable: Array) -> tuple[Array, int]:
    """Return each usable node's component from 1, with 0 for the others, and their number."""
    marks = usable.astype(np.int32) - 1
    nodes = len(usable)
    count = _flood_from(adjacency, marks, np.empty(nodes, np.int64), (0, nodes), nodes)
    return np.maximum(marks, 0, out=marks), count


def breadth_first_order(adjacency: Adjacency) -> Array:
    """Return a graph's nodes in an order that keeps neighbours close together."""
    nodes = len(adjacency.starts) - 1
    order = np.empty(nodes, np.int64)
    _flood_from(adjacency, np.zeros(nodes, np.int32), order, (0, nodes), nodes)
    return order
