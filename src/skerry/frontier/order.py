"""An order of a graph's nodes that keeps the frontier narrow."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from skerry.graph.adjacency import NeighbourLists

WIDEST_FRONTIER = 120
MOST_NODES_ORDERED = 100_000
_MOST_ORDERING_STEPS = 5e6
_NODES_TRIED = 12_000
_MOST_STARTS = 12
_CELLS_A_JOIN = 1.5


class OutOfStepsError(Exception):
    """The search for an order has used its allowance."""


@dataclass
class Allowance:
    """The steps that the search may still take. A step takes about a microsecond.

    At the `deadline`, a time of `time.monotonic`, it keeps the best order so far.
    """

    steps: float = math.inf
    deadline: float = math.inf

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def spend(self, steps: float) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfStepsError


@cache
def frontier_states(width: int, edges: int, largest: int | None) -> float:
    """Return about how many states a frontier has, given the edges among its own nodes.

    The formula fits Motzkin's numbers for a path, and grows faster for nodes that lie apart.
    """
    states = 2.0**width
    if width > 1 and edges <= 2 * width:
        apart = max(0, width - edges - 1)
        states = max(states, 3.0 ** (width + 1) * 1.4**apart / width**1.5)
    if largest is not None and width:
        # Each taken node adds to the ways of being joined, while cells are left to join it.
        ways = max(1.0, states ** (1 / width) - 1)
        capped = sum(
            math.comb(width, taken) * ways ** min(taken, (largest - taken) / _CELLS_A_JOIN)
            for taken in range(min(width, largest - 1) + 1)
        )
        states = min(states, capped)
    return states + 2


def states_along(graph: NeighbourLists, order: Sequence[int], largest: int | None) -> list[float]:
    """Return the estimate of states after each node, or `[inf]` if the frontier gets too wide."""
    unseen = [len(others) for others in graph]
    frontier: set[int] = set()
    states = []
    edges = 0
    for node in order:
        edges += len(frontier.intersection(graph[node]))
        frontier.add(node)
        for other in graph[node]:
            unseen[other] -= 1
        for other in (node, *graph[node]):
            if not unseen[other] and other in frontier:
                frontier.remove(other)
                edges -= len(frontier.intersection(graph[other]))
        if len(frontier) > WIDEST_FRONTIER:
            return [math.inf]
        states.append(frontier_states(len(frontier), edges, largest))
    return states


def narrow_order(
    graph: NeighbourLists, largest: int | None, allowance: Allowance
) -> tuple[list[int], list[float]]:
    """Return the best of several orders of a connected graph, with its estimates of states."""
    best_order = list(range(len(graph)))
    best_states = states_along(graph, range(len(graph)), largest)
    for order in _candidates(graph, allowance):
        allowance.spend(4 * len(graph))
        if sum(best_states) < 100 * len(graph) or allowance.is_late:
            break  # Searching on would cost more than sweeping.
        if order and sum(states := states_along(graph, order, largest)) < sum(best_states):
            best_order = order
            best_states = states
    return best_order, best_states


def _candidates(graph: NeighbourLists, allowance: Allowance) -> Iterator[list[int]]:
    outwards = _breadth_first(graph, _breadth_first(graph, 0)[-1])
    yield outwards
    count = max(1, min(_MOST_STARTS, _NODES_TRIED // len(graph)))
    starts = [outwards[0], outwards[-1], *outwards[:: -(-len(graph) // count)]]
    for start in list(dict.fromkeys(starts))[:count]:
        for newest_first in (False, True):
            yield _greedy(graph, start, newest_first, allowance)


def _breadth_first(graph: NeighbourLists, start: int) -> list[int]:
    order = [start]
    seen = {start}
    for node in order:
        fresh = sorted(set(graph[node]) - seen, key=lambda other: (len(graph[other]), other))
        seen.update(fresh)
        order += fresh
    return order


def _greedy(
    graph: NeighbourLists, start: int, newest_first: bool, allowance: Allowance
) -> list[int]:
    """Return an order that grows from a start, or none.

    Always add the neighbour that widens the frontier least. Give up if it gets too wide.
    """
    unseen = [len(others) for others in graph]
    done = [False] * len(graph)
    waiting = {start: None}
    order = []
    width = 0

    def widening(node: int) -> tuple[int, int]:
        leaving = sum(done[other] and unseen[other] == 1 for other in graph[node])
        return (unseen[node] > 0) - leaving, unseen[node] - len(graph[node])

    while waiting:
        allowance.spend(2 + 1.5 * len(waiting))
        node = min(reversed(waiting) if newest_first else waiting, key=widening)
        width += widening(node)[0]
        if width > WIDEST_FRONTIER or len(waiting) > 20 * WIDEST_FRONTIER or allowance.is_late:
            return []
        del waiting[node]
        done[node] = True
        order.append(node)
        for other in graph[node]:
            unseen[other] -= 1
            if not done[other]:
                waiting.setdefault(other)
    return order


def sweep_order(graph: NeighbourLists, deadline: float = math.inf) -> list[int] | None:
    """Return a narrow order of any graph, piece by piece, or `None` if none is soon found."""
    order: list[int] = []
    seen: set[int] = set()
    allowance = Allowance(_MOST_ORDERING_STEPS, deadline)
    for start in range(len(graph)):
        if start not in seen:
            if allowance.is_late and start:
                return None
            nodes = sorted(_breadth_first(graph, start))
            try:
                within, states = narrow_order(subgraph(graph, nodes), None, allowance)
            except OutOfStepsError:
                return None
            if math.inf in states:
                return None
            order += [nodes[index] for index in within]
            seen.update(nodes)
    return order


def by_distance(graph: NeighbourLists, order: Sequence[int]) -> list[int]:
    """Return each piece breadth first, from its first node in an order."""
    found: dict[int, None] = {}
    for start in order:
        if start not in found:
            found |= dict.fromkeys(_breadth_first(graph, start))
    return list(found)


def subgraph(graph: NeighbourLists, nodes: Sequence[int]) -> list[list[int]]:
    """Return some whole pieces of a graph, with each node named by its place in the sequence."""
    places = {node: place for place, node in enumerate(nodes)}
    return [[places[other] for other in graph[node]] for node in nodes]
