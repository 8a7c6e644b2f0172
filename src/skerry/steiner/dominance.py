"""Reductions for a set with prizes and no sums: merge what goes together, and drop what is beaten.

None holds under a bounded sum, where a dear node may be needed for its terms.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.runtime.arrays import Array, Bools, Floats, Int32s
from skerry.runtime.kernels import entry, kernel
from skerry.steiner.graph import Graph, graph_of
from skerry.steiner.instance import Instance

_LEAST_GAIN = 0.01  # The share of the nodes and arcs that a round must remove.
_MOST_ARCS = 2_000_000
_MOST_STAND_INS = 100
_MOST_ARCS_SCANNED = 5000
_MOST_DEGREE_FOR_PATHS = 3


def reduce_instance(instance: Instance) -> tuple[Instance, Array]:
    """Return a smaller instance with as cheap a set, and what each node became, or -1."""
    instance, merged = instance.contracted()
    if len(instance.needs) or instance.is_plain or len(instance.graph.heads) > _MOST_ARCS:
        return instance, merged
    while True:
        before = _size(instance)
        for reduce in (
            _without_beaten,
            _without_shortcuts,
            _with_chains_merged,
            Instance.contracted,
        ):
            instance, places = reduce(instance)
            merged = np.where(merged >= 0, places[merged], -1)
        if _size(instance) >= (1 - _LEAST_GAIN) * before:
            return instance, merged


def _size(instance: Instance) -> int:
    return len(instance.costs) + len(instance.graph.heads)


def _anchors(instance: Instance) -> Array:
    """Mark the nodes that must stay as they are: the required ones, or else the best lone one."""
    if instance.required.any():
        return instance.required
    is_best: Array = np.arange(len(instance.costs)) == np.argmin(instance.costs)
    return is_best


def _with_chains_merged(instance: Instance) -> tuple[Instance, Array]:
    """Merge each prize that is a leaf into its neighbour, and each path of dear nodes into one."""
    graph = instance.graph
    degrees = np.diff(graph.starts)
    is_free = ~_anchors(instance)
    is_leaf = is_free & (degrees == 1) & (instance.costs < 0)
    is_link = is_free & (degrees == 2) & (instance.costs >= 0)
    tails = graph.tails
    joins = is_leaf[tails] | (is_link[tails] & is_link[graph.heads])
    together = graph_of(len(degrees), tails[joins], graph.heads[joins])
    merged = together.components(np.ones(len(degrees), bool))[0] - 1
    return instance.merged(merged), merged


def _without_shortcuts(instance: Instance) -> tuple[Instance, Array]:
    """Drop each edge between two dear nodes that have a free neighbour in common."""
    graph = instance.graph
    count = graph.node_count
    stays = graph.tails < graph.heads
    _drop_shortcuts(
        graph, instance.required | (instance.costs <= 0), np.full(count, -1, np.int32), stays
    )
    smaller = graph_of(count, graph.tails[stays], graph.heads[stays])
    return instance._replace(graph=smaller), np.arange(count)


@entry("marks", "stays")
def _drop_shortcuts(graph: Graph, is_free: Bools, marks: Int32s, stays: Bools) -> None:
    for centre in range(len(marks)):
        if not is_free[centre]:
            continue
        around = graph.heads[graph.starts[centre] : graph.starts[centre + 1]]
        for node in around:
            if not is_free[node]:
                marks[node] = centre
        for node in around:
            for arc in range(graph.starts[node], graph.starts[node + 1]):
                if marks[node] == centre and marks[graph.heads[arc]] == centre:
                    stays[arc] = False


class _Room(NamedTuple):
    stays: Annotated[Bools, "nodes"]
    marks: Annotated[Int32s, "nodes"]  # The last node that each was found to be a neighbour of.
    counted: Annotated[Bools, "nodes"]
    distances: Annotated[Floats, "nodes"]
    reached: Annotated[Int32s, "nodes"]
    heap: Heap


def _without_beaten(instance: Instance) -> tuple[Instance, Array]:
    count = len(instance.costs)
    graph = instance.graph
    room = _Room(
        np.ones(count, bool),
        np.full(count, -1, np.int32),
        np.zeros(count, bool),
        np.full(count, np.inf),
        np.empty(count, np.int32),
        empty_heap(count + len(graph.heads)),
    )
    dear = np.flatnonzero(~_anchors(instance) & (instance.costs >= 0))
    order = dear[np.lexsort((-instance.costs[dear], np.diff(graph.starts)[dear]))]
    prices = np.where(instance.required, 0, np.maximum(instance.costs, 0))
    _drop_beaten(graph, prices, order.astype(np.int32), room)
    places = np.where(room.stays, np.cumsum(room.stays) - 1, -1)
    return instance.among(np.flatnonzero(room.stays))[0], places


@entry("room")
def _drop_beaten(graph: Graph, prices: Floats, order: Int32s, room: _Room) -> None:
    """Drop each node whose neighbours can be joined without it, at no higher price."""
    for node in order:
        room.stays[node] = False
        degree = 0
        start = -1
        fewest = len(graph.heads) + 1
        for other in graph.heads[graph.starts[node] : graph.starts[node + 1]]:
            if room.stays[other]:
                room.marks[other] = node
                degree += 1
                if graph.starts[other + 1] - graph.starts[other] < fewest:
                    fewest = graph.starts[other + 1] - graph.starts[other]
                    start = int(other)
        is_beaten = degree <= 1
        if not is_beaten:
            is_beaten = _is_covered(graph, prices, room, int(node), start, degree)
        if not is_beaten and degree <= _MOST_DEGREE_FOR_PATHS:
            is_beaten = _has_detours(graph, prices, room, int(node), degree)
        room.stays[node] = not is_beaten


@kernel
def _is_covered(
    graph: Graph, prices: Array, room: _Room, node: int, start: int, degree: int
) -> bool:
    """Return whether a node beside `start` can stand in for `node`, or `start` itself."""
    if _covers(graph, prices, room, node, start, degree):
        return True
    first = graph.starts[start]
    for other in graph.heads[first : min(graph.starts[start + 1], first + _MOST_STAND_INS)]:
        if room.stays[other] and _covers(graph, prices, room, node, int(other), degree):
            return True
    return False


@kernel
def _covers(graph: Graph, prices: Array, room: _Room, node: int, other: int, degree: int) -> bool:
    """Return whether a cheaper node, with the free ones beside it, touches all that `node` does."""
    if prices[other] > prices[node]:
        return False
    found = _count_marked(graph, room, node, other, 0)
    scanned = graph.starts[other + 1] - graph.starts[other]
    for free in graph.heads[graph.starts[other] : graph.starts[other + 1]]:
        if (
            room.stays[free]
            and not prices[free]
            and found < degree
            and scanned < _MOST_ARCS_SCANNED
        ):
            found = _count_marked(graph, room, node, int(free), found)
            scanned += graph.starts[free + 1] - graph.starts[free]
    for each in room.reached[:found]:
        room.counted[each] = False
    return found == degree


@kernel
def _count_marked(graph: Graph, room: _Room, node: int, centre: int, found: int) -> int:
    """Add the neighbours of `node` that are at or beside `centre` to those found."""
    for arc in range(graph.starts[centre] - 1, graph.starts[centre + 1]):
        other = centre if arc < graph.starts[centre] else int(graph.heads[arc])
        if room.marks[other] == node and not room.counted[other]:
            room.counted[other] = True
            room.reached[found] = other
            found += 1
    return found


@kernel
def _has_detours(graph: Graph, prices: Array, room: _Room, node: int, degree: int) -> bool:
    """Return whether other paths join any two or three of a node's neighbours as cheaply."""
    a = b = c = -1
    for other in graph.heads[graph.starts[node] : graph.starts[node + 1]]:
        if room.stays[other]:
            c = b
            b = a
            a = int(other)
    first = _detour(graph, prices, room, a, b, prices[node])
    if degree == 2 or first == np.inf:
        return first < np.inf
    second = _detour(graph, prices, room, a, c, prices[node])
    if second == np.inf:
        return False
    third = _detour(graph, prices, room, b, c, prices[node])
    return third < np.inf and min(first + second, first + third, second + third) <= prices[node]


@kernel
def _detour(graph: Graph, prices: Array, room: _Room, start: int, end: int, limit: float) -> float:
    """Return the price of the nodes on a path between two, if one is found in the limit."""
    room.distances[start] = 0
    room.reached[0] = start
    push(room.heap, 0, 0.0, start)
    size = reached = 1
    scanned = 0
    least = np.inf
    while size and scanned < _MOST_ARCS_SCANNED and least == np.inf:
        distance = room.heap.keys[0]
        node = room.heap.items[0]
        drop_least(room.heap, size)
        size -= 1
        for other in graph.heads[graph.starts[node] : graph.starts[node + 1]]:
            scanned += 1
            if other == end:
                least = distance
            further = distance + prices[other]
            if room.stays[other] and room.distances[other] == np.inf and further <= limit:
                room.distances[other] = further
                room.reached[reached] = other
                reached += 1
                push(room.heap, size, further, int(other))
                size += 1
    for node in room.reached[:reached]:
        room.distances[node] = np.inf
    return least
