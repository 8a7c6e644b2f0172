"""Unbiased estimates of a count, from sweeps that keep only a random share of each layer's states.

A state that is kept with chance p stands for 1 / p times its ways. The chances follow a guess of
what each state will come to, which affects the variance and never the mean. This is the estimator
of Horvitz and Thompson (1952), a layer at a time.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from skerry.frontier.builder import Builder
from skerry.frontier.table import StateTable
from skerry.partitions.engine.search import SECONDS_A_STEP, Search, Space
from skerry.runtime.arrays import Array, Floats, Int64s
from skerry.runtime.kernels import entry
from skerry.runtime.limits import Budget
from skerry.runtime.threads import stop_if_abandoned

_SECONDS_A_STATE = 60e-9
_NODES_AT_A_TIME = 3
_THRESHOLD_ROUNDS = 6


class Run(NamedTuple):
    """`seconds` is counted from the work. A run that dropped nothing is exact."""

    value: Fraction
    seconds: float
    is_thinned: bool


class Sampler(Protocol):
    bytes_a_state: int

    def run(self, states: int, generator: np.random.Generator, budget: Budget) -> Run:
        """Return one estimate, keeping about so many states in each layer."""


@entry("ways", "kept")
def _thin(ways: Floats, worths: Floats, most: int, offset: float, kept: Int64s) -> int:
    """Keep the worthiest states, and a systematic sample of the rest. Return how many."""
    threshold = 0.0
    for state in range(len(ways)):
        threshold += worths[state] / most
    for _ in range(_THRESHOLD_ROUNDS):
        rest = 0.0
        room = most
        for state in range(len(ways)):
            is_sure = worths[state] >= threshold
            rest += 0.0 if is_sure else worths[state]
            room -= int(is_sure)
        if room > 0 and rest > 0:
            threshold = rest / room
    count = 0
    for state in range(len(ways)):
        chance = min(worths[state] / threshold, 1.0)
        offset += chance
        if offset >= 1:
            offset -= 1
            ways[count] = ways[state] / chance
            kept[count] = state
            count += 1
    return count


class _Beam:
    """The ways of a layer's states, as doubles times a power of two."""

    def __init__(self, most: int, generator: np.random.Generator) -> None:
        self.ways = np.ones(1)
        self.is_thinned = False
        self._exponent = 0
        self._most = most
        self._generator = generator

    def advance(self, ways: Array, guess: Callable[[], Array | float]) -> Array:
        """Take the next layer's ways, and return which of its states are kept."""
        exponent = int(np.frexp(ways.max(initial=0))[1])
        self._exponent += exponent
        self.ways = np.ldexp(ways, -exponent)
        kept = np.arange(len(ways))
        if len(ways) > self._most:
            self.is_thinned = True
            worths = self.ways * guess()
            count = _thin(self.ways, worths, self._most, self._generator.random(), kept)
            self.ways = self.ways[:count]
            return kept[:count]
        return kept

    @property
    def total(self) -> Fraction:
        return Fraction(float(self.ways.sum())) * Fraction(2) ** self._exponent


class SweepSampler:
    """Thins a builder's layers. `guess` takes a layer and its keys, and must be above 0."""

    def __init__(self, builder: Builder, guess: Callable[[int, Array], Array]) -> None:
        self._builder = builder
        self._guess = guess
        self.bytes_a_state = 200 * (len(builder.start) + 2)

    def run(self, states: int, generator: np.random.Generator, budget: Budget) -> Run:
        beam = _Beam(states, generator)
        keys = self._builder.start[None]
        seconds = 0.0
        for layer in range(self._builder.layers):
            stop_if_abandoned()
            budget.check_time()
            batch, work = self._builder.expand(layer, keys)
            seconds += work + len(batch.parents) * _SECONDS_A_STATE
            numbers = StateTable(keys.shape[1], 1, len(batch.parents), budget.check).number(
                batch.keys
            )
            ways = np.bincount(numbers, beam.ways[batch.parents]).astype(float)
            transitions = np.empty(len(ways), np.int64)  # One into each state.
            transitions[numbers] = np.arange(len(numbers))
            keys = batch.keys.take(transitions, axis=0)
            keys = keys.take(beam.advance(ways, partial(self._guess, layer + 1, keys)), axis=0)
            if not len(keys):
                break
        return Run(beam.total, seconds, beam.is_thinned)


class SearchSampler:
    """Thins the tree of the depth-first search. This suits a tight cap on the cut.

    A prefix is guessed to be worth `e ** (rate * slack)`, by the slack that its bound leaves.
    """

    def __init__(self, space: Space, cap: int, rate: float) -> None:
        self._space = space
        self._cap = cap
        self._rate = rate
        self.bytes_a_state = 30 * (len(space.layout.slots) + 50)

    def run(self, states: int, generator: np.random.Generator, budget: Budget) -> Run:
        return self.run_with_size(states, generator, budget)[0]

    def run_with_size(
        self, states: int, generator: np.random.Generator, budget: Budget
    ) -> tuple[Run, Fraction]:
        """Also return an estimate of the seconds that the whole search would take."""
        search = Search(self._space, self._cap, budget)
        beam = _Beam(states, generator)
        prefixes = np.zeros((1, 0), np.int8)
        all_steps = Fraction(0)
        replayed = 0
        while len(prefixes) and prefixes.shape[1] < search.node_count:
            before = search.steps
            found = search.extended(
                prefixes, min(prefixes.shape[1] + _NODES_AT_A_TIME, search.node_count)
            )
            all_steps += beam.total * (search.steps - before) / len(prefixes)
            replayed += prefixes.size // 2
            kept = beam.advance(beam.ways[found.parents], partial(self._worths, found.bounds))
            prefixes = found.labels[kept]
        run = Run(beam.total, (search.steps + replayed) * SECONDS_A_STEP, beam.is_thinned)
        return run, all_steps * Fraction(SECONDS_A_STEP)

    def _worths(self, bounds: Array) -> Array:
        worths: Array = np.exp(np.maximum(self._rate * (bounds.min() - bounds), -200))
        return worths
