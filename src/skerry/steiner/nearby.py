"""The distances from a node to the nodes near it, kept for as many nodes as there is room."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int32Matrix, Int32s, Int64s
from skerry.runtime.kernels import kernel
from skerry.steiner.graph import Graph

_SLOTS = 128  # In a row, which is a hash table.
_MOST_REACHED = 72
_MOST_ARCS = 400
_MOST_ROWS = 1 << 14
_GOLDEN = 0x9E3779B1  # Knuth's multiplier for hashing.
WORK_A_ROW = 8000


class Nearby(NamedTuple):
    """Row r has the distances from `owners[r]`. Each is the length of some path."""

    graph: Graph
    lengths: Annotated[Floats, "arcs"]
    owners: Annotated[Int32s, "rows"]
    nodes: Annotated[Int32Matrix, "rows", _SLOTS]
    distances: Annotated[FloatMatrix, "rows", _SLOTS]
    heap: Heap
    stack: Annotated[Int32s, _SLOTS]
    is_seen: Annotated[Int32s, _SLOTS]
    rows_filled: Annotated[Int64s, 1]


def no_distances_yet(graph: Graph, lengths: Array) -> Nearby:
    rows = min(1 << graph.node_count.bit_length(), _MOST_ROWS)
    return Nearby(
        graph=graph,
        lengths=lengths,
        owners=np.full(rows, -1, np.int32),
        nodes=np.empty((rows, _SLOTS), np.int32),
        distances=np.empty((rows, _SLOTS)),
        heap=empty_heap(_MOST_ARCS + 1),
        stack=np.empty(_SLOTS, np.int32),
        is_seen=np.empty(_SLOTS, np.int32),
        rows_filled=np.zeros(1, np.int64),
    )


@kernel
def _slot_of(nearby: Nearby, row: int, node: int) -> int:
    """Return a node's slot in a row, or the free one that it would take."""
    slot = (int(node) * _GOLDEN >> 20) & (_SLOTS - 1)
    while nearby.nodes[row, slot] >= 0 and nearby.nodes[row, slot] != node:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@kernel
def _fill(nearby: Nearby, row: int, source: int) -> None:
    """Run Dijkstra's search until the row is full enough."""
    graph, heap = nearby.graph, nearby.heap
    nearby.owners[row] = source
    nearby.rows_filled[0] += 1
    for slot in range(_SLOTS):
        nearby.nodes[row, slot] = -1
        nearby.distances[row, slot] = np.inf
    slot = _slot_of(nearby, row, source)
    nearby.nodes[row, slot] = source
    nearby.distances[row, slot] = 0.0
    push(heap, 0, 0.0, slot)
    size = count = 1
    arcs = 0
    while size and count < _MOST_REACHED and arcs < _MOST_ARCS:
        distance = heap.keys[0]
        slot = heap.items[0]
        drop_least(heap, size)
        size -= 1
        if distance > nearby.distances[row, slot]:
            continue
        node = nearby.nodes[row, slot]
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            if count == _MOST_REACHED or arcs == _MOST_ARCS:
                break
            arcs += 1
            other = _slot_of(nearby, row, graph.heads[arc])
            reached = distance + nearby.lengths[arc]
            if reached < nearby.distances[row, other]:
                count += int(nearby.nodes[row, other] < 0)
                nearby.nodes[row, other] = graph.heads[arc]
                nearby.distances[row, other] = reached
                push(heap, size, reached, other)
                size += 1
    heap.keys[:size] = np.inf


@kernel
def _row_of(nearby: Nearby, source: int) -> int:
    return int(source) & (len(nearby.owners) - 1)


@kernel
def measure_from(nearby: Nearby, source: int) -> None:
    """Find the distances from a node. They may push out those of another."""
    if nearby.owners[_row_of(nearby, source)] != source:
        _fill(nearby, _row_of(nearby, source), source)


@kernel
def near_distance(nearby: Nearby, source: int, target: int) -> float:
    """Return the length of a path between two nodes, or infinity if none is known."""
    row = _row_of(nearby, source)
    if nearby.owners[row] != source:
        return np.inf
    return float(nearby.distances[row, _slot_of(nearby, row, target)])


@kernel
def open_distance(nearby: Nearby, source: int, target: int, is_closed: Array) -> float:
    """Return `near_distance` if a path that short avoids the closed arcs, and else infinity."""
    graph = nearby.graph
    row = _row_of(nearby, source)
    start = _slot_of(nearby, row, target)
    if nearby.owners[row] != source or nearby.nodes[row, start] < 0:
        return np.inf
    nearby.is_seen[:] = 0
    nearby.stack[0] = start
    size = 1
    while size:
        size -= 1
        slot = nearby.stack[size]
        node = nearby.nodes[row, slot]
        if node == source:
            return float(nearby.distances[row, start])
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = _slot_of(nearby, row, graph.heads[arc])
            through = nearby.distances[row, other] + nearby.lengths[arc]
            is_tight = through <= nearby.distances[row, slot]
            if is_tight and not is_closed[arc] and not nearby.is_seen[other]:
                nearby.is_seen[other] = 1
                nearby.stack[size] = other
                size += 1
    return np.inf
