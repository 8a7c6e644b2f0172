"""An undirected graph as pairs of opposite arcs, and shortest paths in it."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.adjacency import Adjacency, connected_components
from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry
from skerry.steiner.effort import SLICE, Effort

_WORK_AN_ARC = 20


class Graph(NamedTuple):
    """An `Adjacency` whose arcs know their opposites: arc `twins[a]` is arc a reversed."""

    starts: Int64s
    heads: Annotated[Int32s, "arcs"]
    twins: Annotated[Int32s, "arcs"]

    @property
    def node_count(self) -> int:
        return len(self.starts) - 1

    @property
    def adjacency(self) -> Adjacency:
        return Adjacency(self.starts, self.heads)

    @property
    def tails(self) -> Array:
        return self.heads[self.twins]

    def components(self, among: Array) -> tuple[Array, int]:
        """Number the parts that the marked nodes make, from 1. The other nodes get 0."""
        return connected_components(self.adjacency, among)

    def subgraph(self, nodes: Array) -> tuple["Graph", Array]:
        """Return the graph among some nodes, in rising order, and its arcs' old numbers."""
        places = np.full(self.node_count, -1, np.int32)
        places[nodes] = np.arange(len(nodes))
        firsts = self.starts[nodes]
        degrees = self.starts[nodes + 1] - firsts
        ends = np.cumsum(degrees)
        arcs = np.repeat(firsts + degrees - ends, degrees) + np.arange(degrees.sum())
        stays = np.flatnonzero(places[self.heads[arcs]] >= 0)
        arcs = arcs[stays]
        numbers = np.empty(len(self.heads), np.int32)
        numbers[arcs] = np.arange(len(arcs))
        starts = np.append(0, np.searchsorted(stays, ends))
        return Graph(starts, places[self.heads[arcs]], numbers[self.twins[arcs]]), arcs


def graph_of(node_count: int, first: Array, second: Array) -> Graph:
    """Return the graph with an edge from each `first` to its `second`, less loops and repeats."""
    distinct = first != second
    first = first[distinct].astype(np.int32)
    second = second[distinct].astype(np.int32)
    degrees = np.bincount(first, minlength=node_count) + np.bincount(second, minlength=node_count)
    starts = np.append(0, np.cumsum(degrees))
    neighbours, twins = np.empty((2, starts[-1]), np.int32)
    _list_neighbours(first, second, starts[:-1].copy(), neighbours)
    count = _drop_repeats(starts, neighbours, np.full(node_count, -1, np.int32))
    graph = Graph(starts, np.empty(count, np.int32), twins[:count])
    _pair_arcs(neighbours, starts[:-1].copy(), graph)
    return graph


@entry("free", "neighbours")
def _list_neighbours(first: Int32s, second: Int32s, free: Int64s, neighbours: Int32s) -> None:
    for edge in range(len(first)):
        a, b = first[edge], second[edge]
        neighbours[free[a]] = b
        neighbours[free[b]] = a
        free[a] += 1
        free[b] += 1


@entry("starts", "neighbours", "seen_from")
def _drop_repeats(starts: Int64s, neighbours: Int32s, seen_from: Int32s) -> int:
    count = first = 0
    for node in range(len(seen_from)):
        for place in range(first, starts[node + 1]):
            other = neighbours[place]
            if seen_from[other] != node:
                seen_from[other] = node
                neighbours[count] = other
                count += 1
        first = starts[node + 1]
        starts[node + 1] = count
    return count


@entry("free", "graph")
def _pair_arcs(neighbours: Int32s, free: Int64s, graph: Graph) -> None:
    for node in range(len(free)):
        for place in range(graph.starts[node], graph.starts[node + 1]):
            other = neighbours[place]
            if node < other:
                there = free[node]
                back = free[other]
                graph.heads[there] = other
                graph.heads[back] = node
                graph.twins[there] = back
                graph.twins[back] = there
                free[node] += 1
                free[other] += 1


def dijkstra(
    graph: Graph, lengths: Array, distances: Array, effort: Effort, longest: float = np.inf
) -> Array:
    """Lower each distance to that of the shortest path from any other node: Dijkstra's search.

    `lengths` are the arcs'. Paths over `longest` are not followed. Returns the distances.
    """
    heap = empty_heap(graph.node_count + len(graph.heads))
    size = _queue_sources(graph, lengths, distances, heap)
    effort.spend(len(distances))
    while size:
        size, arcs = _settle(graph, lengths, distances, heap, size, longest)
        effort.spend(_WORK_AN_ARC * arcs)
    return distances


def distances_from(
    graph: Graph, lengths: Array, sources: Array | int, effort: Effort, longest: float = np.inf
) -> Array:
    distances = np.full(graph.node_count, np.inf)
    distances[sources] = 0
    return dijkstra(graph, lengths, distances, effort, longest)


@entry("heap")
def _queue_sources(graph: Graph, lengths: Floats, distances: Floats, heap: Heap) -> int:
    """Queue the nodes that can improve a neighbour and that no neighbour improves."""
    size = 0
    for node in range(len(distances)):
        if distances[node] == np.inf:
            continue
        improves = is_improved = False
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = distances[graph.heads[arc]]
            improves |= distances[node] + lengths[arc] < other
            is_improved |= other + lengths[graph.twins[arc]] < distances[node]
        if improves and not is_improved:
            push(heap, size, distances[node], node)
            size += 1
    return size


@entry("distances", "heap")
def _settle(
    graph: Graph, lengths: Floats, distances: Floats, heap: Heap, size: int, longest: float
) -> tuple[int, int]:
    """Go on with the search for a slice. Return the heap's size, and how many arcs were tried."""
    arcs = 0
    while size and _WORK_AN_ARC * arcs < SLICE:
        distance = heap.keys[0]
        node = heap.items[0]
        drop_least(heap, size)
        size -= 1
        if distance > distances[node]:
            continue
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.heads[arc]
            reached = distance + lengths[arc]
            if reached < distances[other] and reached <= longest:
                distances[other] = reached
                push(heap, size, reached, other)
                size += 1
            arcs += 1
    return size, arcs
