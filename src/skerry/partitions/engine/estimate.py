"""An estimate of a count with a 95% interval, from independent runs of an unbiased sampler."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from statistics import median
from typing import NamedTuple

import numpy as np

from skerry.errors import TooLargeError
from skerry.formatting import in_time
from skerry.options import Option
from skerry.partitions.engine.thinning import Run, Sampler
from skerry.runtime.limits import Budget, OutOfTimeError
from skerry.runtime.threads import WorkerPool

_FIRST_STATES = 500  # That a trial run keeps in a layer. Each later trial keeps four times more.
_TRIAL_RUNS = 8
_LEAST_RUNS = 32  # For the mean to be near enough to normal.
_FEWEST_IN_A_HURRY = 8
_MOST_RUNS_PLANNED = 200
_GOOD_SPREAD = 0.3  # Of one run, as a share of the mean. Wider runs are too skewed for an interval.
_DOUBTFUL_SPREAD = 0.6  # Past this the estimate is refused.
_SECONDS_A_RUN = 4.0
_MOST_SECONDS = 3600
_EXACT_WHOLE = 2**53
_NONE_FOUND = "no partition was found for an estimate, though there may be some"


class Interval(NamedTuple):
    """`runs` are the single estimates. There are none if the value is an exact count."""

    value: Fraction
    half_width: float  # As a share of the value.
    runs: Sequence[Fraction] = ()


def _spread(values: Sequence[Fraction]) -> float:
    """Return the standard deviation over the mean."""
    if len(values) < 2 or not any(values):
        return math.inf
    largest = max(values)
    shares = np.array([float(value / largest) for value in values])
    return float(shares.std(ddof=1) / shares.mean())


def _half_width(values: Sequence[Fraction]) -> float:
    freedom = max(len(values) - 1, 1)
    students_t = 1.96 + 2.38 / freedom + 3.2 / freedom**2
    return students_t * _spread(values) / math.sqrt(max(len(values), 1))


class _Runner:
    def __init__(self, generator: random.Random, budget: Budget) -> None:
        self._generator = generator
        self._budget = budget

    def runs(self, sampler: Sampler, states: int, count: int) -> Iterator[Run]:
        def run(seed: int) -> Run:
            return sampler.run(states, np.random.default_rng(seed), self._budget)

        room = max(1, self._budget.memory // (2 * states * sampler.bytes_a_state))
        pool = WorkerPool(min(self._budget.pool.workers, room))
        return pool.map(run, [self._generator.getrandbits(128) for _ in range(count)])

    def trial(self, sampler: Sampler, states: int) -> list[Run]:
        return list(self.runs(sampler, states, _TRIAL_RUNS))

    def may_grow(self, sampler: Sampler, states: int, seconds: float) -> bool:
        """Return whether there is memory and time for runs with four times the states."""
        seconds_a_run = min(_SECONDS_A_RUN, self._budget.seconds_left / (2 * _LEAST_RUNS))
        has_room = 4 * states * sampler.bytes_a_state < self._budget.memory / 2
        return has_room and 4 * seconds < seconds_a_run


def estimate(
    samplers: Sequence[Sampler], error: float, generator: random.Random, budget: Budget
) -> Interval:
    """Run until the interval's half-width is at most `error` of the value, or time is up."""
    runner = _Runner(generator, budget)
    values: list[Fraction] = []
    with suppress(OutOfTimeError):
        sampler, states, trial = _tune(runner, samplers, error)
        if not trial[0].is_thinned and trial[0].value < _EXACT_WHOLE:
            return Interval(trial[0].value, 0)
        _check_effort(trial, error, budget)
        while len(values) < _LEAST_RUNS or error < _half_width(values) < math.inf:
            for run in runner.runs(sampler, states, _TRIAL_RUNS):
                values.append(run.value)
            share = min((error / (_half_width(values) or error)) ** 2, len(values) / _LEAST_RUNS)
            budget.pool.report(int(100 * min(share, 1)), 100)
    if len(values) < _FEWEST_IN_A_HURRY:
        raise TooLargeError(
            f"the time ran out before an estimate; give a longer {Option('time_limit')}"
        )
    if not any(values):
        raise TooLargeError(f"{_NONE_FOUND}; {budget.remedy}")
    return Interval(sum(values, Fraction(0)) / len(values), _half_width(values), values)


def refuse_if_doubtful(interval: Interval, budget: Budget) -> None:
    """Refuse an estimate whose runs are so skewed that the count may lie above its interval."""
    if interval.runs and _spread(interval.runs) > _DOUBTFUL_SPREAD:
        remedy = "allow more time" if budget.deadline < math.inf else budget.remedy
        raise TooLargeError(f"the estimate's runs differ too widely to give an interval; {remedy}")


def _tune(
    runner: _Runner, samplers: Sequence[Sampler], error: float
) -> tuple[Sampler, int, list[Run]]:
    """Choose a sampler, and how many states it keeps. Return both, and the last trial.

    A poor sampler is mostly too low and rarely far too high, so the highest median is the best.
    """
    states = _FIRST_STATES
    while True:
        trials = [runner.trial(sampler, states) for sampler in samplers]
        medians = [(not runs[0].is_thinned, median(run.value for run in runs)) for runs in trials]
        best = medians.index(max(medians))
        sampler = samplers[best]
        if medians[best][1]:
            samplers = [sampler]
        spread = _spread([run.value for run in trials[best]])
        is_good = spread < _GOOD_SPREAD and (2 * spread / error) ** 2 < _MOST_RUNS_PLANNED
        is_exact = not trials[best][0].is_thinned
        if is_good or is_exact or not runner.may_grow(sampler, states, trials[best][0].seconds):
            return sampler, states, trials[best]
        states *= 4


def _check_effort(trial: list[Run], error: float, budget: Budget) -> None:
    spread = _spread([run.value for run in trial])
    if spread == math.inf:
        raise TooLargeError(f"{_NONE_FOUND}; {budget.remedy}")
    seconds = min(2 * spread / error, 1e50) ** 2 * trial[0].seconds / budget.pool.workers
    if seconds > _MOST_SECONDS and budget.deadline == math.inf and not budget.force:
        raise TooLargeError(
            f"an estimate within {error:.3g} would take about {in_time(seconds)}; give a larger "
            f"{Option('error')} or a {Option('time_limit')}, or {Option('force', True)}"
        )
