"""An order in which to eliminate a network's nodes, which gives a tree decomposition.

Eliminating a node joins all its neighbours to one another. With them, it makes a bag. Each step
takes the node that adds the fewest edges: the min-fill rule (Bodlaender and Koster, 2010).
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Floats, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, count_bits, lowest_bit
from skerry.steiner.effort import Effort
from skerry.steiner.network import Network

LARGEST_BAG = 14
MOST_NODES = 6000  # The work grows with their square.
_WORK_A_PAIR = 3
_WORK_A_NODE = 3000
# In the dynamic program.
_WORK_A_ROW = 1200
_WORK_AN_EDGE = 100_000


class Elimination(NamedTuple):
    """`work` is a guess at what a dynamic program would take. It is infinite for a wide network."""

    network: Network
    order: Array
    work: float


class _Graph(NamedTuple):
    joined: Annotated[Int64Matrix, "nodes", "words"]  # A bit for each neighbour.
    terminals: Annotated[Int64s, "words"]
    noise: Annotated[Floats, "nodes"]
    scores: Annotated[Floats, "nodes"]
    listed: Annotated[Int64s, 2 * LARGEST_BAG]


@kernel
def _list_neighbours(graph: _Graph, node: int, start: int) -> int:
    """List a node's neighbours from a place on. Return how many, or -1 if no bag holds them."""
    count = 0
    for index in range(len(graph.terminals)):
        word = graph.joined[node, index]
        while word:
            if count == LARGEST_BAG - 1:
                return -1
            graph.listed[start + count] = 64 * index + lowest_bit(word)
            word &= word - 1
            count += 1
    return count


@kernel
def _has_bit(words: Array, index: int) -> bool:
    return bool(words[index >> 6] & bit(index & 63))


@kernel
def _score(graph: _Graph, node: int) -> None:
    count = _list_neighbours(graph, node, LARGEST_BAG)
    missing = 0
    for first in range(LARGEST_BAG, LARGEST_BAG + count):
        for second in range(LARGEST_BAG, first):
            missing += int(not _has_bit(graph.joined[graph.listed[first]], graph.listed[second]))
    graph.scores[node] = np.inf if count < 0 else missing + graph.noise[node] * (1 + count / 2)


@kernel
def _add_edge(graph: _Graph, first: int, second: int) -> None:
    graph.joined[first, second >> 6] |= bit(second & 63)
    graph.joined[second, first >> 6] |= bit(first & 63)
    for index in range(len(graph.terminals)):
        common = graph.joined[first, index] & graph.joined[second, index]
        while common:
            graph.scores[64 * index + lowest_bit(common)] -= 1
            common &= common - 1


@entry("graph", "order")
def _eliminate(graph: _Graph, order: Int64s) -> float:
    """Fill in the order, and count the rows that its tables may have, or return infinity."""
    for node in range(len(order)):
        _score(graph, node)
    rows = 0.0
    for step in range(len(order)):
        node = 0
        least = np.inf
        for other in range(len(order)):
            if graph.scores[other] < least:
                node = other
                least = graph.scores[other]
        if least == np.inf:
            return np.inf
        order[step] = node
        count = _list_neighbours(graph, node, 0)
        terminals = 0
        for index in range(len(graph.terminals)):
            terminals += count_bits(graph.joined[node, index] & graph.terminals[index])
        rows += 2.0**terminals * 3.0 ** (count - terminals)
        for place in range(count):
            first = graph.listed[place]
            graph.joined[first, node >> 6] &= ~bit(node & 63)
            for second in graph.listed[:place]:
                if not _has_bit(graph.joined[first], second):
                    _add_edge(graph, first, second)
        for other in graph.listed[:count]:
            _score(graph, other)
        graph.scores[node] = np.inf
    return rows


def _random_elimination(
    network: Network, generator: np.random.Generator, effort: Effort
) -> Elimination:
    """Return one order, with close choices made at random."""
    count = network.node_count
    order = np.arange(count)
    if count > MOST_NODES:
        return Elimination(network, order, np.inf)
    words = (count + 63) // 64
    graph = network.graph
    joined = np.zeros((count, words), np.int64)
    np.bitwise_or.at(joined, (graph.tails, graph.heads >> 6), np.int64(1) << (graph.heads & 63))
    terminals = np.zeros(words, np.int64)
    np.bitwise_or.at(terminals, network.terminals >> 6, np.int64(1) << (network.terminals & 63))
    noise = generator.random(count) * generator.random()
    listed = np.empty(2 * LARGEST_BAG, np.int64)
    rows = _eliminate(_Graph(joined, terminals, noise, np.empty(count), listed), order)
    effort.spend(count * (_WORK_A_NODE + _WORK_A_PAIR * count / 2))
    return Elimination(network, order, _WORK_A_ROW * rows + _WORK_AN_EDGE * len(network.a))


def best_elimination(
    network: Network, generator: np.random.Generator, work: float, effort: Effort
) -> Elimination:
    """Try orders for at most so much work, or a small share of what the best one would take."""
    began = effort.work
    best = _random_elimination(network, generator, effort)
    while network.node_count <= MOST_NODES and effort.work - began < min(work, best.work / 10):
        best = min(best, _random_elimination(network, generator, effort), key=lambda x: x.work)
    return best
