"""Exactly uniform partitions by rejection, where the sums are too many to hold in memory.

A walker goes down the diagram of shapes, which ignores the sums, and is dropped once its sums can
no longer fit. Each shape has a whole number of tickets, which is its children's over a power of
two, rounded up. A walker holds a uniform ticket of its shape. So every path is equally likely,
exactly.
"""

import random
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.shapes import MOST_UNOPENED, NEW_INDICES, RECEIVER, UNOPENED_AFTER, UNUSED
from skerry.frontier.sums import PartRule, Step, SumBuilder
from skerry.partitions.engine.problem import PartitionProblem, cuts_of
from skerry.runtime.arrays import Array, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.lazy import cached_property
from skerry.runtime.limits import Budget
from skerry.runtime.primitives import shift_down
from skerry.runtime.randomness import random_word
from skerry.runtime.threads import WorkerPool, stop_if_abandoned

_SECONDS_A_LAYER = 12e-9  # Of the diagram. Most walkers are dropped in the first half.
_TICKET_BITS = 36
_MOST_OPENINGS = 1 << 19  # Times the choices in a layer and the most tickets, this fits a word.
_MOST_WALKERS = 1 << 18
_BATCHES_AT_A_TIME = 8


class _Walkers(NamedTuple):
    """A walker's random bits come from its seed, so that its walk can be repeated."""

    seeds: Annotated[Int64s, "walkers"]
    tickets: Annotated[Int64s, "walkers"]
    edges: Annotated[Int64s, "walkers"]  # The transition that each took last.
    keys: Annotated[Int64Matrix, "walkers"]


@kernel
def _carry_sums(
    rule: PartRule, step: Step, edge: int, old: Array, row: int, new: Array, new_row: int
) -> bool:
    """Write a walker's next key, and return whether its sums can still fit.

    This is the sweep's own test with fewer branches, since no two walkers need to be merged.
    """
    at = np.uint64(edge)
    child = np.uint64(step.edges.children[at])
    sums = len(rule.low)
    column = 1
    while column < new.shape[1]:
        new[np.uint64(new_row), np.uint64(column)] = 0
        column += 1
    new[np.uint64(new_row), 0] = child
    fits = True
    for index in range(sums):
        needed = step.choices[at, UNOPENED_AFTER] * rule.low[index]
        room = step.choices[at, UNOPENED_AFTER] * rule.high[index]
        part = 0
        while (
            1 + part * sums < new.shape[1]
            and step.choices[at, np.uint64(NEW_INDICES + part)] != UNUSED
        ):
            gain = rule.terms[step.node, index] if part == step.choices[at, RECEIVER] else 0
            total = old[np.uint64(row), np.uint64(1 + part * sums + index)] + gain
            column = int(step.choices[at, np.uint64(NEW_INDICES + part)]) * sums + index
            least = rule.low[index] - total
            most = rule.high[index] - total
            if column >= 0:
                new[np.uint64(new_row), np.uint64(1 + column)] = total
                least = max(least, step.after.least[child, np.uint64(column)])
                most = min(most, step.after.most[child, np.uint64(column)])
                needed += least
                room += most
                fits &= least <= most
            else:
                fits &= (least <= 0) & (most >= 0)
            part += 1
        is_known = step.choices[at, UNOPENED_AFTER] < MOST_UNOPENED
        fits &= (needed <= step.totals_left[index]) & (step.totals_left[index] <= room) | (
            not is_known
        )
    return bool(fits)


@entry("after")
def _step_down(
    rule: PartRule, step: Step, tickets: Int64s, shift: int, before: _Walkers, after: _Walkers
) -> int:
    """Take each walker one layer down, and return how many are left.

    `tickets` are the children's.
    """
    edges = step.edges
    left = 0
    for walker in range(len(before.seeds)):
        ticket = before.tickets[walker]
        if shift:
            fresh = shift_down(random_word(before.seeds[walker] + step.node), 64 - shift)
            ticket = ticket << shift | fresh
        edge = edges.starts[before.keys[walker, 0]]
        stop = edges.starts[before.keys[walker, 0] + 1]
        while edge < stop and ticket >= tickets[np.uint64(edges.children[np.uint64(edge)])]:
            ticket -= tickets[np.uint64(edges.children[np.uint64(edge)])]
            edge += 1
        if edge < stop:
            after.seeds[left] = before.seeds[walker]
            after.tickets[left] = ticket
            after.edges[left] = edge
            left += int(_carry_sums(rule, step, edge, before.keys, walker, after.keys, left))
    return left


class _Opening(NamedTuple):
    """Every way through the first layers. Each layer has its paths' parents and transitions."""

    parents: list[Array]
    edges: list[Array]
    keys: Array
    ticket_starts: Array


class Walks:
    """The tickets of a builder's shapes, by layer. They also guide an estimate.

    The builder must have some path.
    """

    def __init__(self, problem: PartitionProblem, builder: SumBuilder) -> None:
        self._problem = problem
        self.builder = builder
        self._shifts = []
        self._tickets = [np.ones(len(builder.steps[-1].after.is_live), np.int64)]
        for step in reversed(builder.steps):
            ends = np.append(0, np.cumsum(self._tickets[-1][step.edges.children]))
            totals = np.diff(ends[step.edges.starts])  # If the running sum wraps, that cancels.
            shift = max(int(totals.max()).bit_length() - _TICKET_BITS, 0)
            self._tickets.append(-(-totals >> shift))
            self._shifts.append(shift)
        self._tickets.reverse()
        self._shifts.reverse()

    def guess(self, layer: int, keys: Array) -> Array:
        """Return about how many ways there are to finish from each state, but for a factor."""
        return self._tickets[layer][keys[:, 0]].astype(float)

    @cached_property
    def _opening(self) -> _Opening:
        """The first layers are walked once for all, since few paths lead through them."""
        parents: list[Array] = []
        edges = []
        keys = self.builder.start[None]
        while len(keys) < _MOST_OPENINGS and len(parents) < self.builder.layers - 1:
            batch, _ = self.builder.expand(len(parents), keys)
            parents.append(batch.parents)
            edges.append(batch.choices)
            keys = batch.keys
        tickets = self._tickets[len(parents)][keys[:, 0]]
        return _Opening(parents, edges, keys, np.append(0, np.cumsum(tickets)))

    @property
    def path_count(self) -> int:
        """A walker takes each path with the chance of 1 in this."""
        opening = self._opening
        return int(opening.ticket_starts[-1]) << sum(self._shifts[len(opening.parents) :])

    def _openings_of(self, tickets: Array) -> Array:
        return np.searchsorted(self._opening.ticket_starts, tickets, "right") - 1

    def _walk(self, seeds: Array, tickets: Array) -> Iterator[_Walkers]:
        """Yield the walkers that are left after each layer past the opening."""
        opening = self._opening
        paths = self._openings_of(tickets)
        tickets = tickets - opening.ticket_starts[paths]
        walkers = _Walkers(seeds.copy(), tickets, paths, opening.keys.take(paths, axis=0))
        spare = _Walkers(*map(np.empty_like, walkers))
        for layer in range(len(opening.parents), self.builder.layers):
            stop_if_abandoned()
            step = self.builder.steps[layer]
            below = self._tickets[layer + 1]
            left = _step_down(self.builder.rule, step, below, self._shifts[layer], walkers, spare)
            walkers, spare = _Walkers(*(column[:left] for column in spare)), walkers
            yield walkers

    def _labels_of(self, seeds: Array, tickets: Array) -> Array:
        """Repeat the walks that arrived, and note their transitions."""
        choices = [walkers.edges[:, None].copy() for walkers in self._walk(seeds, tickets)]
        paths = self._openings_of(tickets)
        for parents, edges in zip(
            self._opening.parents[::-1], self._opening.edges[::-1], strict=True
        ):
            choices.insert(0, edges[paths])
            paths = parents[paths]
        return self.builder.parts_of(choices)

    def _arrivals(self, size: int, seed: int) -> Array:
        """Send off so many walkers, and return the labels of those that arrive."""
        generator = np.random.default_rng(seed)
        seeds = generator.integers(2**61) + np.arange(size) * self.builder.layers
        # Walkers with near tickets read near memory.
        tickets = np.sort(generator.integers(self._opening.ticket_starts[-1], size=size))
        *_, arrived = self._walk(seeds, tickets)
        lucky = generator.permutation(np.searchsorted(seeds, arrived.seeds))
        if not len(lucky):
            return np.zeros((0, self.builder.layers), np.int64)
        labels = self._labels_of(seeds[lucky], tickets[lucky])
        if self._problem.max_cut is None:
            return labels
        return np.asarray(labels[cuts_of(self._problem.edges(), labels) <= self._problem.max_cut])

    def seconds_for(self, wanted: int, partition_count: Fraction) -> float:
        """Return about how long it takes to sample, given about how many partitions there are."""
        walkers = min(Fraction(wanted * self.path_count) / partition_count, Fraction(10**100))
        return float(walkers) * self.builder.layers * _SECONDS_A_LAYER

    def sample(
        self, wanted: int, partition_count: Fraction, generator: random.Random, budget: Budget
    ) -> Array:
        """Return so many partitions' labels, given about how many partitions there are."""
        walkers = self.seconds_for(wanted, partition_count) / _SECONDS_A_LAYER / self.builder.layers
        arrivals = partial(
            self._arrivals, int(min(walkers / _BATCHES_AT_A_TIME + 64, _MOST_WALKERS))
        )
        found = [np.zeros((0, self.builder.layers), np.int64)]
        done = 0
        while done < wanted:
            seeds = [generator.getrandbits(128) for _ in range(_BATCHES_AT_A_TIME)]
            found += filter(len, WorkerPool(budget.pool.workers).map(arrivals, seeds))
            done = sum(map(len, found))
            budget.pool.report(min(done, wanted), wanted)
        return np.concatenate(found)[:wanted]
