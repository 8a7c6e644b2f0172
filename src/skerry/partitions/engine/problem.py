"""The problem of dividing a graph into connected parts, and the facts of a given partition.

A partition is a row of labels: each node's part, from 0. Several partitions are a matrix.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skerry.frontier.order import subgraph
from skerry.frontier.sums import PartRule
from skerry.graph.adjacency import NeighbourLists, adjacency_of, connected_components
from skerry.runtime.arrays import Array


class EdgeList(NamedTuple):
    """Each edge once, from its lower node `a` to its higher node `b`, in order of `b`."""

    a: Array
    b: Array
    weights: Array


class PartitionProblem(NamedTuple):
    """The graph has only usable cells, and the rule's terms have a row for each.

    `weights` are the edges', as whole numbers in the form of the graph; `None` makes them all 1.
    """

    graph: NeighbourLists
    parts: int
    rule: PartRule
    weights: NeighbourLists | None = None
    max_cut: int | None = None

    def in_order(self, order: Sequence[int]) -> "PartitionProblem":
        """Return the same problem, in which node i is the old node `order[i]`."""
        return self._replace(
            graph=subgraph(self.graph, order),
            rule=self.rule._replace(terms=self.rule.terms[list(order)]),
            weights=self.weights and [self.weights[node] for node in order],
        )

    def under(self, cap: int) -> "PartitionProblem":
        """Return the problem with a cap on the cut, or with none if every cut is within that."""
        twice = sum(map(sum, self.weights)) if self.weights else sum(map(len, self.graph))
        return self._replace(max_cut=None if 2 * cap >= twice else cap)

    def edges(self) -> EdgeList:
        rows = [
            (other, node, self.weights[node][index] if self.weights else 1)
            for node, others in enumerate(self.graph)
            for index, other in enumerate(others)
            if other < node
        ]
        return EdgeList(*np.array(rows, np.int64).reshape(-1, 3).T.copy())

    def bounded_rule(self) -> PartRule:
        """Return the rule without any margin."""
        terms, low, high, has_margin = self.rule
        count = len(low) - 1 if has_margin else len(low)
        return PartRule(np.ascontiguousarray(terms[:, :count]), low[:count], high[:count], False)


def cuts_of(edges: EdgeList, labels: Array) -> Array:
    cuts: Array = (labels[:, edges.a] != labels[:, edges.b]) @ edges.weights
    return cuts


def sums_of(terms: Array, labels: Array, parts: int) -> Array:
    """Return the sums of the terms, by partition and part, and by sum if the terms have several."""
    return np.stack([(labels == part) @ terms for part in range(parts)], axis=1)


def wins_of(problem: PartitionProblem, labels: Array) -> Array:
    wins: Array = (sums_of(problem.rule.terms[:, -1], labels, problem.parts) > 0).sum(axis=1)
    return wins


def meets_rule(problem: PartitionProblem, labels: Array) -> Array:
    terms, low, high, _ = problem.bounded_rule()
    sums = sums_of(terms, labels, problem.parts)
    return np.asarray(((low <= sums) & (sums <= high)).all(axis=(1, 2)))


def part_rule(columns: Sequence[tuple[Array, int, int]], margins: Array | None) -> PartRule:
    """Join the sums (terms, low, high) that have equal terms, and cut bounds to their range."""
    merged: dict[bytes, tuple[Array, int, int]] = {}
    for terms, low, high in columns:
        lowest = int(np.minimum(terms, 0).sum())
        highest = int(np.maximum(terms, 0).sum())
        _, old_low, old_high = merged.get(
            key := terms.astype(np.int64).tobytes(), (terms, lowest, highest)
        )
        merged[key] = (
            terms,
            min(max(low, old_low), highest + 1),
            max(min(high, old_high), lowest - 1),
        )
    terms_by_sum, lows, highs = zip(
        *merged.values(), *([] if margins is None else [(margins, 0, 0)]), strict=True
    )
    table = np.stack(terms_by_sum, axis=1).astype(np.int64)
    return PartRule(table, np.array(lows), np.array(highs), margins is not None)


def is_plainly_impossible(problem: PartitionProblem) -> bool:
    """Return whether the pieces of the map cannot make up that many parts, by their sums alone."""
    graph, parts, rule, _, _ = problem
    pieces, count = connected_components(adjacency_of(graph), np.ones(len(graph), bool))
    bounded = len(rule.low) - rule.has_margin
    sums = np.zeros((count + 1, bounded), np.int64)
    np.add.at(sums, pieces, rule.terms[:, :bounded])
    fewest = np.ones(count, np.int64)
    most = np.full(count, parts)
    for totals, low, high in zip(sums[1:].T, rule.low.tolist(), rule.high.tolist(), strict=False):
        if high > 0:
            fewest = np.maximum(fewest, -(-totals // high))
        if low > 0:
            most = np.minimum(most, totals // low)
    is_empty = (rule.low > rule.high)[:bounded].any()
    return bool(is_empty or (fewest > most).any() or not fewest.sum() <= parts <= most.sum())


def too_heavy_node(rule: PartRule) -> int | None:
    """Return a node that alone is over an upper bound, which no other node can make up for."""
    bounded = len(rule.low) - rule.has_margin
    terms = rule.terms[:, :bounded]
    high = rule.high[:bounded]
    heavy = np.flatnonzero((terms + np.minimum(terms, 0).sum(axis=0) > high).any(axis=1))
    return int(heavy[0]) if len(heavy) else None
