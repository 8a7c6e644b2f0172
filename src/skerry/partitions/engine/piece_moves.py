"""What the sweep of pieces knows of each layer in advance, and the order that suits it."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.labels import moves_of
from skerry.frontier.mirror import MirroredOrder, mirrored_orders
from skerry.frontier.order import by_distance, subgraph
from skerry.graph.adjacency import NeighbourLists
from skerry.partitions.engine.problem import PartitionProblem
from skerry.runtime.arrays import Array, Int64Matrix, Int64s

MOST_SLOTS = 14
MOST_TOUCHED = 5
LARGEST_PART = 16
_STATES_A_SLOT = 6.0  # One more slot of the frontier multiplies the states by about this.


class PieceMove(NamedTuple):
    """One node's arrival, as in `labels.Move`. Slots are numbered as before it."""

    slots: int
    touched: Int64s
    kept: Int64s
    mirrored: Int64s  # The mirror image of each kept slot, or none if the rest is not symmetric.
    reach: Annotated[Int64Matrix, MOST_SLOTS + 1, LARGEST_PART]
    """By slot and number of nodes: the slots, as bits, to which so many more could join it."""


def _states(graph: NeighbourLists, candidate: MirroredOrder) -> float:
    """Return about how many states an order has: infinity if a key has no room for its frontier."""
    moves = moves_of(subgraph(graph, candidate.order))
    if any(move.slots > MOST_SLOTS or len(move.touched) > MOST_TOUCHED for move in moves):
        return math.inf
    return sum(_STATES_A_SLOT**move.slots for move in moves) / (2 if candidate.images else 1)


def piece_order(problem: PartitionProblem, narrow: Sequence[int]) -> MirroredOrder | None:
    """Return the order that promises the fewest states, or `None` if pieces cannot be swept."""
    graph, _, rule, _, max_cut = problem
    if max_cut is not None or len(rule.low) > 1 or rule.high[0] > LARGEST_PART:
        return None
    plain = [list(narrow), by_distance(graph, narrow)]
    orders = [MirroredOrder(order, []) for order in plain]
    for order in (*plain, range(len(graph))):
        orders += mirrored_orders(graph, order, MOST_SLOTS)
    states = [_states(graph, each) for each in orders]
    fewest = min(states)
    return orders[states.index(fewest)] if fewest < math.inf else None


def piece_moves(graph: NeighbourLists, images: Sequence[int]) -> list[PieceMove]:
    moves = []
    frontier: list[int] = []
    last_image = 0
    for node, move in enumerate(moves_of(graph)):
        frontier.append(node)
        slots = {frontier[slot]: slot for slot in move.kept.tolist()}
        frontier = list(slots)
        last_image = max(last_image, images[node]) if images else -1
        mirrored = [slots[images[old]] for old in slots] if last_image == node else []
        reach = _reach(graph, node, slots)
        moves.append(
            PieceMove(move.slots, move.touched, move.kept, np.array(mirrored, np.int64), reach)
        )
    return moves


def _reach(graph: NeighbourLists, newest: int, slots: dict[int, int]) -> Array:
    """Two pieces that touch stay apart, so a path between two starts and ends at a node to come."""
    reach = np.zeros((MOST_SLOTS + 1, LARGEST_PART), np.int64)
    for start, slot in slots.items():
        ring = {other for other in graph[start] if other > newest}
        seen = set(ring)
        for nodes in range(1, LARGEST_PART):
            ends = {other for node in ring if node > newest for other in graph[node]}
            reach[slot, nodes:] |= sum(1 << slots[end] for end in ends if end in slots)
            ring = {other for node in ring for other in graph[node]} - seen
            seen |= ring
    return reach
