"""Improving a connected set by breaking and mending it, under simulated annealing.

This is ruin and recreate (Schrimpf and others, 2000).
"""

import math
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.instance import Instance
from skerry.steiner.moves import (
    SIZE,
    WORK,
    Candidate,
    Guide,
    add,
    add_path,
    break_up,
    close_window,
    drop_branch,
    empty_candidate,
    rejoin,
    remove,
    shortfall,
    uniform,
)

_STEPS = 8  # The fewest temperatures in one run.
_USUAL_REACH = 2000  # The nodes that one search for a path may visit.
_WORK_A_ROUND = 500
_HEAT = 0.5  # The first temperature, as a share of a member's usual cost.


class Kept(NamedTuple):
    """A set, with its size, and its score: its shortfall and then its cost."""

    nodes: Int32s
    size: Int64s
    score: Floats


class LocalSearch:
    """`best` is the cheapest set found so far that meets the needs, if `has_found`."""

    def __init__(self, instance: Instance, prices: Array, seed: int) -> None:
        """Prepare a search.

        `prices` are the nodes' costs, less what their terms are thought to be worth.
        """
        count = len(prices)
        spread = float(np.abs(prices).mean()) or 1.0
        # Even a free node has some length, so that paths do not wander.
        lengths = np.maximum(prices, 0) + 1e-6 * spread
        self._instance = instance
        self._guide = Guide(lengths, instance.useful, 1 / instance.scales)
        self._state = empty_candidate(count, len(instance.needs), seed)
        self._current, self._best = (
            Kept(np.empty(count, np.int32), np.zeros(1, np.int64), np.full(2, np.inf))
            for _ in range(2)
        )
        self._grows = not instance.is_plain

    @property
    def has_found(self) -> bool:
        return bool(self._best.score[0] == 0)

    @property
    def best(self) -> Array:
        return np.sort(self._best.nodes[: self._best.size[0]])

    def anneal(self, start: Array, work: float, effort: Effort) -> None:
        """Make a connected set meet the needs if that is easy, and then work on it for a while."""
        arguments = self._instance, self._guide, self._state
        self._current.nodes[: len(start)] = start
        self._current.size[0] = len(start)
        _load(self._instance, self._state, self._current)
        while True:
            is_done, spent = _complete(*arguments, self._current, self._best, self._grows)
            effort.spend(spent)
            if is_done:
                break
        members = self._current.nodes[: self._current.size[0]]
        heat = _HEAT * float(self._guide.lengths[members].mean())
        steps = max(_STEPS, math.ceil(work / SLICE))
        if work:
            for step in range(steps):
                temperature = heat * (1 - (step + 1) / steps) ** 2
                effort.spend(
                    _anneal(
                        *arguments,
                        self._current,
                        self._best,
                        self._grows,
                        temperature,
                        work / steps,
                    )
                )


@entry("state")
def _load(instance: Instance, state: Candidate, kept: Kept) -> None:
    _restore(instance, state, kept)


@kernel
def _restore(instance: Instance, state: Candidate, kept: Kept) -> None:
    while state.counters[SIZE]:
        remove(instance, state, state.members[state.counters[SIZE] - 1])
    for node in kept.nodes[: kept.size[0]]:
        add(instance, state, node)


@kernel
def _score(instance: Instance, guide: Guide, state: Candidate) -> tuple[float, float]:
    cost = 0.0
    for node in state.members[: state.counters[SIZE]]:
        cost += instance.costs[node]
    state.counters[WORK] += 4 * state.counters[SIZE]
    return shortfall(instance.needs, guide.weights, state.sums, state.sums, 0), cost


@kernel
def _keep_if_better(
    state: Candidate, score: tuple[float, float], kept: Kept, margin: float
) -> bool:
    if score[0] > kept.score[0] or (
        score[0] == kept.score[0] and score[1] > kept.score[1] + margin
    ):
        return False
    kept.size[0] = state.counters[SIZE]
    kept.score[0] = score[0]
    kept.score[1] = score[1]
    for index in range(kept.size[0]):
        kept.nodes[index] = state.members[index]
    return True


@kernel
def _mend(
    instance: Instance, guide: Guide, state: Candidate, grows: bool, noise: float, reach: int
) -> bool:
    """Add paths and drop branches while that helps. Return `False` if the slice ran out first."""
    while state.counters[WORK] < 2 * SLICE:
        if grows and add_path(instance, guide, state, noise, reach):
            continue
        if not drop_branch(instance, guide, state):
            return True
    return False


@entry("state", "current", "best")
def _complete(
    instance: Instance, guide: Guide, state: Candidate, current: Kept, best: Kept, grows: bool
) -> tuple[bool, int]:
    state.counters[WORK] = 0
    current.score[0] = np.inf
    is_done = _mend(instance, guide, state, grows, 0.0, len(state.members))
    score = _score(instance, guide, state)
    _keep_if_better(state, score, current, 0.0)
    _keep_if_better(state, score, best, 0.0)
    return is_done, state.counters[WORK]


@entry("state", "current", "best")
def _anneal(
    instance: Instance,
    guide: Guide,
    state: Candidate,
    current: Kept,
    best: Kept,
    grows: bool,
    temperature: float,
    work: float,
) -> int:
    counters = state.counters
    counters[WORK] = 0
    while counters[WORK] < work:
        counters[WORK] += _WORK_A_ROUND
        noise = 0.01 + 2 * uniform(counters) ** 3
        break_up(instance, guide, state)
        is_joined = rejoin(instance, guide, state, noise)
        if is_joined:
            _mend(instance, guide, state, grows, noise, _USUAL_REACH)
        close_window(state)
        score = _score(instance, guide, state)
        # A worse set is kept if it is within a random margin, which is seldom wide.
        chance = uniform(counters)
        if is_joined and _keep_if_better(state, score, current, 4 * temperature * chance**3):
            _keep_if_better(state, score, best, 0.0)
        else:
            _restore(instance, state, current)
    spent: int = counters[WORK]
    return spent
