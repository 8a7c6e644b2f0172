"""Good reserves that differ from one another.

Each is annealed from an earlier one, with a toll on every unit for how often it has been used. The
toll rises for as long as the results stay good enough. Where that finds nothing new, HiGHS looks
for the best reserve that is not yet known, which also shows when there are no more.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from skerry.reserves.engine.annealing import anneal
from skerry.reserves.engine.greedy import trim_and_fill
from skerry.reserves.engine.integer_program import IntegerProgram, Scope
from skerry.reserves.engine.paths import complete_reserve
from skerry.reserves.engine.problem import Problem
from skerry.reserves.engine.relaxation import Prices
from skerry.runtime.arrays import Array
from skerry.runtime.limits import OutOfTimeError
from skerry.steiner.effort import SECOND, Effort

_FIRST_TOLL = 0.1  # As a share of a unit's usual cost.
_MOST_TOLL = 4.0
_HEAT = 0.1
_WORK_A_UNIT = 100_000
_SHARE_OF_TIME = 0.4  # That all the anneals would take if each gave a new reserve.
_FAILURES_BEFORE_HIGHS = 6
_MOST_FAILURES = 200  # In a row, before a search with no time limit ends.
_MOST_UNITS_FOR_HIGHS = 1500
_SECONDS_FOR_HIGHS = 10


class Found(NamedTuple):
    reserves: list[Array]
    are_all: bool  # Whether it is proven that there are no others.


class _Search:
    def __init__(
        self, problem: Problem, first: Array, prices: Prices, most: float, effort: Effort
    ) -> None:
        self._problem = problem
        self._prices = prices
        self._most = most
        self._effort = effort
        self._generator = np.random.default_rng(effort.seed)
        self._toll = _FIRST_TOLL
        self._known = {first.tobytes()}
        self._counts = first.astype(float)
        self.reserves = [first]
        self.are_all = False

    def _keep(self, chosen: Array | None) -> bool:
        if chosen is None or chosen.tobytes() in self._known:
            return False
        if not (self._problem.is_reserve(chosen) and self._problem.objective(chosen) <= self._most):
            return False
        self._known.add(chosen.tobytes())
        self._counts += chosen
        self.reserves.append(chosen)
        return True

    def anneal_some(self, count: int, work: float) -> int:
        """Anneal on each thread, and return how many new reserves that gave."""
        problem = self._problem
        shares = self._counts / len(self.reserves)
        usual = problem.usual_cost(
            self._prices.features, problem.allowed & (shares > 0) | (not shares.any())
        )
        scale = (problem.full_costs(self._prices.features) + usual) / 2
        tasks = []
        for _ in range(count):
            start = self.reserves[self._generator.integers(len(self.reserves))]
            tolls = self._toll * shares * scale * self._generator.uniform(0.5, 1.5, len(start))
            tasks.append((start, tolls, int(self._generator.integers(1 << 26))))
        new = 0
        for chosen in self._effort.pool.each(lambda task: self._anneal(*task, work), tasks):
            is_too_dear = problem.objective(chosen) > self._most
            self._toll = min(self._toll * (0.8 if is_too_dear else 1.1), _MOST_TOLL)
            new += self._keep(chosen)
        return new

    def _anneal(self, start: Array, tolls: Array, seed: int, work: float) -> Array:
        problem = self._problem
        effort = Effort(self._effort.deadline)
        last, best, _ = anneal(
            problem, start, self._prices.features, _HEAT, work, seed, effort, tolls
        )
        if (best != start).any():
            return best
        prices = self._prices.of_units(problem)
        completed = complete_reserve(problem, last, prices, effort)
        return start if completed is None else trim_and_fill(problem, completed, -prices)

    def ask_highs(self) -> bool:
        """Look for the best reserve that is not yet known. Return whether one is good enough."""
        problem = self._problem
        with_pieces = problem.pieces is not None
        scope = Scope(
            problem.locked_in, problem.allowed, math.inf, with_pieces, self.reserves.copy()
        )
        program = IntegerProgram(problem, scope, min(_SECONDS_FOR_HIGHS, self._effort.seconds_left))
        program.solve(self._effort)
        is_new = self._keep(program.found)
        self.are_all = not is_new and program.has_no_better
        return is_new


def other_reserves(
    problem: Problem, first: Array, prices: Prices, count: int, most: float, effort: Effort
) -> Found:
    """Return up to so many reserves, from the first on, whose objective is at `most` that."""
    search = _Search(problem, first, prices, most, effort)
    workers = effort.pool.workers
    share = _SHARE_OF_TIME * max(effort.seconds_left, 0) * SECOND * workers / count
    work = min(_WORK_A_UNIT * len(first), share, 2 * SECOND)
    is_small = np.count_nonzero(problem.allowed) <= _MOST_UNITS_FOR_HIGHS
    failures = 0
    with suppress(OutOfTimeError):
        while (wanted := count - len(search.reserves)) and not search.are_all:
            effort.check_time()
            failures = 0 if search.anneal_some(min(workers, wanted), work) else failures + 1
            if is_small and failures and failures % _FAILURES_BEFORE_HIGHS == 0:
                failures -= search.ask_highs()
            if failures >= _MOST_FAILURES and effort.deadline == math.inf:
                break
    effort.finish()
    return Found(search.reserves, search.are_all)
