"""Annealing some parts of a partition, by moving single nodes across their borders.

Parts stay connected, but may break their bounds at a price.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.adjacency import Adjacency
from skerry.partitions.engine.trees import Map
from skerry.runtime.arrays import Array, Bools, Floats, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.randomness import next_share

FAULT = 20.0
"""What a part out of bounds costs a kept state, and each unit of its excess: in mean weights."""

_FARTHEST = 60  # So many nodes are searched for a way round one that moves.


class Parts(NamedTuple):
    """`scales` put each sum in units of its mean node. Only the open parts change."""

    labels: Annotated[Int32s, "nodes"]
    is_open: Annotated[Bools, "parts"]
    sums: Int64Matrix  # By part and sum, like the next two.
    low: Int64Matrix
    high: Int64Matrix
    excess: Annotated[Floats, "parts"]
    scales: Floats
    mean_weight: float


class Scratch(NamedTuple):
    border: Annotated[Int32s, "edges"]  # The edges between open parts.
    border_places: Annotated[Int32s, "edges"]
    kept: Annotated[Int32s, "nodes"]  # For nodes that moved since the best state, their part in it.
    moved: Annotated[Int32s, "nodes"]
    queue: Annotated[Int32s, "nodes"]
    seen: Annotated[Int64s, "nodes"]  # The last search that reached each node.
    numbers: Annotated[Int64s, 3]  # The random counter, and those named below.
    over_best: Annotated[Floats, 1]  # How much worse this state is than the best.


_BORDER, _MOVED = 1, 2


def empty_scratch(graph: Map, generator: np.random.Generator) -> Scratch:
    count = len(graph.rule.terms)
    border, places = np.zeros((2, len(graph.a)), np.int32)
    kept, moved, queue = np.full((3, count), -1, np.int32)
    numbers = np.array([generator.integers(2**61), 0, 0])
    seen = np.zeros(count, np.int64)
    return Scratch(border, places, kept, moved, queue, seen, numbers, np.zeros(1))


@kernel
def _excess(terms: Array, parts: Parts, part: int, node: int, sign: int) -> float:
    """Return how far a part is outside its bounds, with a node added `sign` times."""
    total = 0.0
    for index in range(len(parts.scales)):
        value = parts.sums[part, index] + sign * terms[node, index]
        over = max(parts.low[part, index] - value, value - parts.high[part, index], 0)
        total += over * parts.scales[index]
    return total


@kernel
def _fault(excess: float) -> float:
    return FAULT * (1 + excess) if excess else 0.0


@kernel
def _add_to_border(scratch: Scratch, edge: int) -> None:
    scratch.border[scratch.numbers[_BORDER]] = edge
    scratch.border_places[edge] = scratch.numbers[_BORDER]
    scratch.numbers[_BORDER] += 1


@kernel
def _drop_from_border(scratch: Scratch, edge: int) -> None:
    scratch.numbers[_BORDER] -= 1
    last = scratch.border[scratch.numbers[_BORDER]]
    scratch.border[scratch.border_places[edge]] = last
    scratch.border_places[last] = scratch.border_places[edge]


@entry("parts", "scratch")
def settle(graph: Map, parts: Parts, scratch: Scratch) -> int:
    """Go back to the best state. Then work out the sums and the border, and return the cut."""
    labels = parts.labels
    for index in range(scratch.numbers[_MOVED]):
        labels[scratch.moved[index]] = scratch.kept[scratch.moved[index]]
    _keep(scratch)
    for part in range(len(parts.excess)):
        for index in range(len(parts.scales)):
            parts.sums[part, index] = 0
    for node in range(len(labels)):
        for index in range(len(parts.scales)):
            parts.sums[labels[node], index] += graph.rule.terms[node, index]
    for part in range(len(parts.excess)):
        parts.excess[part] = _excess(graph.rule.terms, parts, part, 0, 0)
    cut = 0
    scratch.numbers[_BORDER] = 0
    for edge in range(len(graph.a)):
        first, second = labels[graph.a[edge]], labels[graph.b[edge]]
        if first != second:
            cut += graph.weights[edge]
            if parts.is_open[first] and parts.is_open[second]:
                _add_to_border(scratch, edge)
    return cut


@kernel
def _keep(scratch: Scratch) -> None:
    """Make the present state the best."""
    for index in range(scratch.numbers[_MOVED]):
        scratch.kept[scratch.moved[index]] = -1
    scratch.numbers[_MOVED] = 0
    scratch.over_best[0] = 0


@kernel
def _stays_connected(adjacency: Adjacency, labels: Array, scratch: Scratch, node: int) -> bool:
    """Return whether a node's neighbours in its part soon reach each other without it."""
    part = labels[node]
    reached = scratch.numbers[0]
    wanted = -reached
    missing = 0
    scratch.seen[node] = reached
    for arc in range(adjacency.starts[node], adjacency.starts[node + 1]):
        other = adjacency.targets[arc]
        if labels[other] == part:
            scratch.seen[other] = wanted
            scratch.queue[0] = other
            missing += 1
    if not missing:
        return False
    scratch.seen[scratch.queue[0]] = reached
    farthest = _FARTHEST + missing
    head, tail = 0, 1
    while head < min(tail, farthest) and missing > 1:
        here = scratch.queue[head]
        head += 1
        for arc in range(adjacency.starts[here], adjacency.starts[here + 1]):
            other = adjacency.targets[arc]
            if labels[other] == part and scratch.seen[other] != reached:
                missing -= int(scratch.seen[other] == wanted)
                scratch.seen[other] = reached
                scratch.queue[tail] = other
                tail += 1
    return missing == 1


@kernel
def _move(graph: Map, parts: Parts, scratch: Scratch, node: int, new: int) -> None:
    old = parts.labels[node]
    if scratch.kept[node] < 0:
        scratch.kept[node] = old
        scratch.moved[scratch.numbers[_MOVED]] = node
        scratch.numbers[_MOVED] += 1
    parts.labels[node] = new
    for index in range(len(parts.scales)):
        parts.sums[old, index] -= graph.rule.terms[node, index]
        parts.sums[new, index] += graph.rule.terms[node, index]
    for arc in range(graph.adjacency.starts[node], graph.adjacency.starts[node + 1]):
        part = parts.labels[graph.adjacency.targets[arc]]
        if part == old:
            _add_to_border(scratch, graph.edges[arc])
        elif part == new:
            _drop_from_border(scratch, graph.edges[arc])


@entry("parts", "scratch")
def flip(
    graph: Map, parts: Parts, scratch: Scratch, temperatures: Floats, prices: Floats, tries: int
) -> None:
    """Try so many moves at each temperature and price, which are in mean weights of an edge."""
    labels = parts.labels
    terms = graph.rule.terms
    for attempt in range(len(temperatures) * tries if scratch.numbers[_BORDER] else 0):
        stage = attempt // tries
        pick = int(next_share(scratch.numbers) * 2 * scratch.numbers[_BORDER])
        edge = scratch.border[pick >> 1]
        node = graph.a[edge] if pick & 1 else graph.b[edge]
        old = labels[node]
        new = labels[graph.a[edge] + graph.b[edge] - node]
        added = 0
        for arc in range(graph.adjacency.starts[node], graph.adjacency.starts[node + 1]):
            part = labels[graph.adjacency.targets[arc]]
            added += (int(part == old) - int(part == new)) * graph.weights[graph.edges[arc]]
        rise = added / parts.mean_weight
        old_excess = _excess(terms, parts, old, node, -1)
        new_excess = _excess(terms, parts, new, node, 1)
        change = old_excess + new_excess - parts.excess[old] - parts.excess[new]
        cost = (rise + prices[stage] * change) / temperatures[stage]
        if cost > 12 or (cost > 0 and next_share(scratch.numbers) > math.exp(-cost)):
            continue
        if not _stays_connected(graph.adjacency, labels, scratch, node):
            continue
        _move(graph, parts, scratch, node, new)
        rise += _fault(old_excess) - _fault(parts.excess[old])
        rise += _fault(new_excess) - _fault(parts.excess[new])
        parts.excess[old] = old_excess
        parts.excess[new] = new_excess
        scratch.over_best[0] += rise
        if scratch.over_best[0] <= 0:
            _keep(scratch)
