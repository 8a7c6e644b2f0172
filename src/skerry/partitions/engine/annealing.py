"""Finding a compact partition by simulated annealing, with no proof.

A move gives one node to a neighbouring part. Parts stay connected, but may break their bounds at a
penalty, which rises while they do and falls while they do not.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.sums import PartRule
from skerry.graph.adjacency import Adjacency, adjacency_of, connected_components
from skerry.partitions.engine.boundary_table import tightest_sum
from skerry.partitions.engine.problem import PartitionProblem, cuts_of, sums_of
from skerry.runtime.arrays import Array, Floats, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.limits import Budget
from skerry.runtime.randomness import random_share
from skerry.runtime.threads import stop_if_abandoned

SECONDS_A_TRY = 25e-9
_HOT = 0.9  # In mean weights of an edge.
_COLD = 0.15  # The last temperature, likewise.
_STAGES = 300  # The fewest temperatures in one run.
_MOST_TRIES_A_CALL = 1 << 19
_PENALTY_FACTOR = 1.08  # By which the penalty falls after a stage that met the bounds.


class _Map(NamedTuple):
    """`scales` make a sum's excess comparable with an edge's weight."""

    adjacency: Adjacency
    sources: Annotated[Int64s, "arcs"]
    weights: Annotated[Int64s, "arcs"]
    rule: PartRule
    scales: Floats


class _State(NamedTuple):
    labels: Annotated[Int64s, "nodes"]
    best_labels: Annotated[Int64s, "nodes"]
    seen: Annotated[Int64s, "nodes"]  # The last search for connection that reached each node.
    queue: Annotated[Int64s, "nodes"]
    sums: Int64Matrix  # By part and sum.
    numbers: Annotated[Int64s, 3]  # These are named below.


_CUT, _BEST_CUT, _COUNTER = range(3)


@kernel
def _excess(graph: _Map, sums: Array, part: int, node: int, sign: int) -> float:
    """Return how far a part is outside its bounds, with a node added `sign` times."""
    total = 0.0
    for index in range(len(graph.scales)):
        value = sums[part, index] + sign * graph.rule.terms[node, index]
        over = max(graph.rule.low[index] - value, value - graph.rule.high[index], 0)
        total += over * graph.scales[index]
    return total


@kernel
def _stays_connected(adjacency: Adjacency, state: _State, node: int) -> bool:
    """Return whether a node's neighbours in its part can reach each other without it."""
    part = state.labels[node]
    reached = state.numbers[_COUNTER]
    wanted = reached - 1
    missing = tail = 0
    state.seen[node] = reached
    for arc in range(adjacency.starts[node], adjacency.starts[node + 1]):
        other = adjacency.targets[arc]
        if state.labels[other] == part:
            state.seen[other] = wanted
            state.queue[0] = other
            missing += 1
    if missing:
        state.seen[state.queue[0]] = reached
        tail = 1
    head = 0
    while head < tail and missing > 1:
        here = state.queue[head]
        head += 1
        for arc in range(adjacency.starts[here], adjacency.starts[here + 1]):
            other = adjacency.targets[arc]
            if state.labels[other] == part and state.seen[other] != reached:
                missing -= int(state.seen[other] == wanted)
                state.seen[other] = reached
                state.queue[tail] = other
                tail += 1
    return missing == 1


@kernel
def _is_valid(graph: _Map, state: _State) -> bool:
    part = 0
    while part < len(state.sums) and not _excess(graph, state.sums, part, 0, 0):
        part += 1
    return part == len(state.sums)


@entry("state")
def _anneal(graph: _Map, state: _State, temperature: float, penalty: float, tries: int) -> bool:
    """Try some moves, and keep the best valid partition. Return whether any was valid."""
    adjacency = graph.adjacency
    labels = state.labels
    was_valid = _is_valid(graph, state)
    for _ in range(tries):
        state.numbers[_COUNTER] += 2
        arc = int(random_share(state.numbers[_COUNTER]) * len(graph.sources))
        node = graph.sources[arc]
        old = labels[node]
        new = labels[adjacency.targets[arc]]
        if old == new:
            continue
        rise = 0
        for arc in range(adjacency.starts[node], adjacency.starts[node + 1]):
            part = labels[adjacency.targets[arc]]
            if part == old:
                rise += graph.weights[arc]
            elif part == new:
                rise -= graph.weights[arc]
        before = _excess(graph, state.sums, old, node, 0) + _excess(graph, state.sums, new, node, 0)
        after = _excess(graph, state.sums, old, node, -1) + _excess(graph, state.sums, new, node, 1)
        allowed = -temperature * math.log(1 - random_share(state.numbers[_COUNTER] + 1))
        if rise + penalty * (after - before) > allowed or not _stays_connected(
            adjacency, state, node
        ):
            continue
        labels[node] = new
        state.numbers[_CUT] += rise
        for index in range(len(graph.scales)):
            state.sums[old, index] -= graph.rule.terms[node, index]
            state.sums[new, index] += graph.rule.terms[node, index]
        if not after and _is_valid(graph, state):
            was_valid = True
            if state.numbers[_CUT] < state.numbers[_BEST_CUT]:
                state.numbers[_BEST_CUT] = state.numbers[_CUT]
                for other in range(len(labels)):
                    state.best_labels[other] = labels[other]
    return was_valid


@entry("labels", "queue")
def _grow(adjacency: Adjacency, labels: Int64s, queue: Int64s, seeds: int) -> None:
    """Give each node the label of the nearest of the first nodes in the queue."""
    head = 0
    tail = seeds
    while head < tail:
        node = queue[head]
        head += 1
        for arc in range(adjacency.starts[node], adjacency.starts[node + 1]):
            if labels[adjacency.targets[arc]] < 0:
                labels[adjacency.targets[arc]] = labels[node]
                queue[tail] = adjacency.targets[arc]
                tail += 1


class Annealer:
    """Each run starts afresh, from parts grown around random nodes."""

    def __init__(self, problem: PartitionProblem) -> None:
        adjacency = adjacency_of(problem.graph)
        rule = problem.bounded_rule()
        weights = np.ones(len(adjacency.targets), np.int64)
        if problem.weights:
            weights = np.array([weight for row in problem.weights for weight in row], np.int64)
        self._edges = problem.edges()
        self._parts = problem.parts
        self._mean_weight = max(float(weights.sum()), 1) / max(len(weights), 1)
        sources = np.repeat(np.arange(len(problem.graph)), np.diff(adjacency.starts))
        scales = self._mean_weight / np.maximum(np.abs(rule.terms).mean(axis=0), 1e-9)
        self._map = _Map(adjacency, sources, weights, rule, scales)
        self._pieces, _ = connected_components(adjacency, np.ones(len(problem.graph), bool))
        self._amounts = tightest_sum(problem)[1].amounts + 1e-9

    def _seeds(self, generator: np.random.Generator) -> Array:
        """Return a node for each part: one or more in each piece of the map, as its amount asks."""
        totals = np.bincount(self._pieces, self._amounts)[1:]
        sizes = np.bincount(self._pieces)[1:]
        shares = np.ones(len(totals), np.int64)
        for _ in range(self._parts - len(totals)):
            shares[np.argmax(np.where(shares < sizes, totals / (shares + 0.5), -1))] += 1
        chosen = []
        for piece, share in enumerate(shares.tolist(), 1):
            nodes = np.flatnonzero(self._pieces == piece)
            odds = self._amounts[nodes] / self._amounts[nodes].sum()
            chosen.append(generator.choice(nodes, share, replace=False, p=odds))
        return np.concatenate(chosen)

    def _start(self, seed: int) -> _State:
        generator = np.random.default_rng(seed)
        labels, seen, queue = np.full((3, len(self._pieces)), -1)
        queue[: self._parts] = self._seeds(generator)
        labels[queue[: self._parts]] = np.arange(self._parts)
        _grow(self._map.adjacency, labels, queue, self._parts)
        sums = sums_of(self._map.rule.terms, labels[None], self._parts)[0]
        numbers = np.array(
            [cuts_of(self._edges, labels[None])[0], 2**62, generator.integers(2**61)]
        )
        state = _State(labels, labels.copy(), seen, queue, sums, numbers)
        if ((self._map.rule.low <= sums) & (sums <= self._map.rule.high)).all():
            numbers[_BEST_CUT] = numbers[_CUT]
        return state

    def run(self, seed: int, tries: int, budget: Budget) -> tuple[int, Array] | None:
        """Return the least cut that a run met, and its labels. It ends early if time is up."""
        state = self._start(seed)
        penalty = 0.3
        stages = max(_STAGES, tries // _MOST_TRIES_A_CALL) if len(self._map.sources) else 0
        for stage in range(stages):
            if budget.seconds_left <= 0:
                break
            stop_if_abandoned()
            temperature = self._mean_weight * _HOT * (_COLD / _HOT) ** (stage / stages)
            was_valid = _anneal(self._map, state, temperature, penalty, tries // stages + 1)
            penalty = penalty / _PENALTY_FACTOR if was_valid else penalty * _PENALTY_FACTOR**0.25
        cut = int(state.numbers[_BEST_CUT])
        return None if cut == 2**62 else (cut, state.best_labels)
