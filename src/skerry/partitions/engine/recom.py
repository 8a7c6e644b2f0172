"""ReCom, the Markov chain of DeFord, Duchin and Solomon, and how well several chains agree.

A step merges a uniformly chosen pair of neighbouring parts. It draws spanning trees of them until
one has an edge that leaves both sides within the rule, and cuts one such edge, uniformly chosen.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from skerry.errors import TooLargeError
from skerry.options import Option
from skerry.partitions.engine.annealing import Annealer
from skerry.partitions.engine.problem import PartitionProblem
from skerry.partitions.engine.trees import (
    NODES,
    Map,
    Tree,
    draw_tree,
    empty_tree,
    gather,
    label_sides,
    mark_subtree,
)
from skerry.runtime.arrays import Array, ByteMatrix, Int32Matrix, Int32s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.limits import Budget
from skerry.runtime.randomness import next_share
from skerry.runtime.threads import WorkerPool, stop_if_abandoned

FEWEST_COMPARED = 40
"""With fewer partitions, there is no telling whether the chains agree."""

_MOST_TREES = 10_000  # In one step. Then the chain stays where it is.
_BURN_IN_A_PART = 100  # Steps.
_CHAINS = (4, 8, 16)
_STEPS_A_BURN_IN = 20  # More chains run only if each has so many times its burn-in to do.
_WORK_A_CALL = 2_000_000  # Steps times nodes.
_LABELS_A_BATCH = 1_000_000
_TRIES_FOR_A_START = 1e8
_PLAINLY_APART = 1.2  # As R-hat.
_BEYOND_CHANCE = 8  # The ratio of variances that chains which agree all but never reach.


class _Chain(NamedTuple):
    labels: Int32s
    are_neighbours: ByteMatrix  # By part and part.
    tree: Tree


@kernel
def _balanced_edge(graph: Map, tree: Tree) -> int:
    """Return the lower end of a random edge that leaves both sides within the rule, or else 0."""
    low, high = graph.rule.low, graph.rule.high
    chosen = count = 0
    for node in range(1, tree.numbers[NODES]):
        is_within = True
        for index in range(len(low)):
            below = tree.sums[node, index]
            above = tree.sums[0, index] - below
            is_within &= (min(below, above) >= low[index]) & (max(below, above) <= high[index])
        if is_within:
            count += 1
            if next_share(tree.numbers) * count < 1:
                chosen = node
    return chosen


@kernel
def _cut_of(graph: Map, labels: Array) -> int:
    cut = 0
    for edge in range(len(graph.a)):
        if labels[graph.a[edge]] != labels[graph.b[edge]]:
            cut += graph.weights[edge]
    return cut


@kernel
def _note_neighbours(graph: Map, chain: _Chain, first: int, second: int) -> None:
    """Find the neighbours of the two parts that make up the tree's region."""
    are_neighbours = chain.are_neighbours
    for part in range(len(are_neighbours)):
        are_neighbours[first, part] = are_neighbours[part, first] = 0
        are_neighbours[second, part] = are_neighbours[part, second] = 0
    for index in range(chain.tree.numbers[NODES]):
        node = chain.tree.nodes[index]
        own = chain.labels[node]
        for arc in range(graph.adjacency.starts[node], graph.adjacency.starts[node + 1]):
            part = chain.labels[graph.adjacency.targets[arc]]
            if part != own:
                are_neighbours[own, part] = are_neighbours[part, own] = 1


@kernel
def _step(graph: Map, chain: _Chain, max_cut: int, before: Array) -> None:
    """Take one step. One that would pass a `max_cut` of 0 or more starts again with a new pair."""
    labels, are_neighbours, tree = chain
    first = second = 0
    for _ in range(_MOST_TREES):
        if first == second:
            while not are_neighbours[first, second]:
                first = int(next_share(tree.numbers) * len(are_neighbours))
                second = int(next_share(tree.numbers) * len(are_neighbours))
            gather(graph, labels, first, second, tree)
        draw_tree(graph, tree)
        top = _balanced_edge(graph, tree)
        if not top:
            continue
        for index in range(tree.numbers[NODES]):
            before[index] = labels[tree.nodes[index]]
        mark_subtree(tree, top)
        label_sides(tree, labels, first, second)
        if max_cut < 0 or _cut_of(graph, labels) <= max_cut:
            _note_neighbours(graph, chain, first, second)
            return
        for index in range(tree.numbers[NODES]):
            labels[tree.nodes[index]] = before[index]
        first = second


@entry("chain", "kept")
def _walk(graph: Map, chain: _Chain, max_cut: int, steps: int, kept: Int32Matrix) -> None:
    """Fill each row with the labels after so many more steps."""
    for row in range(len(kept)):
        for _ in range(steps):
            _step(graph, chain, max_cut, kept[row])
        for node in range(len(chain.labels)):
            kept[row, node] = chain.labels[node]


class ReCom:
    """So many partitions, `every` steps apart. Partition i is from chain i modulo `chain_count`.

    The chains depend on the job alone, and not on the workers.
    """

    def __init__(self, problem: PartitionProblem, count: int, every: int) -> None:
        self._annealer = Annealer(problem)
        self._problem = problem
        self._count = count
        self._every = every
        self._burn_in = _BURN_IN_A_PART * problem.parts
        affordable = max(count * every / (_STEPS_A_BURN_IN * self._burn_in), _CHAINS[0])
        most = max(each for each in _CHAINS if each <= min(affordable, max(count / 50, _CHAINS[0])))
        self.chain_count = min(most, count)

    def batches(self, start: Array | None, seed: int, budget: Budget) -> Iterator[Array]:
        """Yield the labels, a few at a time."""
        if not self._count:
            return
        nodes = len(self._problem.graph)
        budget.check(self.chain_count * (self._problem.parts**2 + 100 * nodes))
        pool = WorkerPool(budget.pool.workers)
        seeds = [[seed, index] for index in range(self.chain_count)]
        chains = list(pool.map(partial(self._begin, start), seeds))
        work = min(_LABELS_A_BATCH, 10 * _WORK_A_CALL // self._every)
        done = 0
        while done < self._count:
            rows = min(max(1, work // nodes), -(-(self._count - done) // len(chains)))
            kept = list(pool.map(partial(self._advance, self._every, rows), chains))
            batch = np.stack(kept, axis=1).reshape(-1, nodes)[: self._count - done]
            done += len(batch)
            budget.pool.report(done, self._count)
            yield batch

    def _begin(self, start: Array | None, seed: list[int]) -> _Chain:
        labels = self._annealer.first_found(seed, _TRIES_FOR_A_START) if start is None else start
        if labels is None:
            raise TooLargeError(
                "no partition was found for the chains to start from, and there may be none; "
                f"give one as {Option('start')}, or allow a larger tolerance"
            )
        graph = self._annealer.map
        are_neighbours = np.zeros((self._problem.parts,) * 2, np.uint8)
        are_neighbours[labels[graph.a], labels[graph.b]] = 1
        are_neighbours |= are_neighbours.T
        np.fill_diagonal(are_neighbours, 0)
        tree = empty_tree(graph, np.random.default_rng([*seed, 1]))
        chain = _Chain(labels.astype(np.int32), are_neighbours, tree)
        if start is None:
            self._advance(self._burn_in, 1, chain)
        return chain

    def _advance(self, every: int, rows: int, chain: _Chain) -> Array:
        """Return the labels after each `every` steps, in calls short enough for Ctrl-C."""
        kept = np.tile(chain.labels, (rows, 1))
        if not chain.are_neighbours.any():
            return kept
        max_cut = -1 if self._problem.max_cut is None else self._problem.max_cut
        steps_a_call = max(1, _WORK_A_CALL // len(chain.labels))
        rows_a_call = max(1, steps_a_call // every)
        for row in range(0, rows, rows_a_call):
            for done in range(0, every, steps_a_call):
                stop_if_abandoned()
                steps = min(steps_a_call, every - done)
                _walk(self._annealer.map, chain, max_cut, steps, kept[row : row + rows_a_call])
        return kept


def checked_agreement(measures: Array, chains: int) -> float:
    """Return Gelman and Rubin's split R-hat for the worst measure: 1 if the chains agree.

    There is a row of measures for each partition in turn. Chains that plainly differ are refused.
    """
    length = len(measures) // (2 * chains)
    halves = measures[: 2 * length * chains].reshape(2, length, chains, -1)
    halves = np.round(halves - halves[0, 0, 0], 12)  # What never changes is then exactly 0.
    within = halves.var(axis=1, ddof=1).mean(axis=(0, 1))
    between = length * halves.mean(axis=1).var(axis=(0, 1), ddof=1)
    ratios = np.divide(between, within, out=np.where(between > 0, np.inf, 1), where=within > 0)
    ratio = max(float(ratios.max()), 1)
    r_hat = math.sqrt((length - 1 + ratio) / length)
    if r_hat > _PLAINLY_APART and ratio > _BEYOND_CHANCE:
        raise TooLargeError(
            f"the {chains} chains plainly disagree (R-hat is {r_hat:.3g}, where 1 is agreement), "
            f"so they cannot rank a plan; raise {Option('every')}, or allow a larger tolerance"
        )
    return r_hat
