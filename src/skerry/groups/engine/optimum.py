"""The best group: who searches for it, in what order, and for how long.

An exact engine that is quick keeps the job. Otherwise the solver has a turn, since it often proves
at once what would take them years. If it does not, an exact engine that can finish takes over. An
engine that overruns its estimate hands the job back.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skerry.errors import TooLargeError
from skerry.groups.engine.base import Engine, Group
from skerry.groups.engine.planner import admit, predictable_engine
from skerry.groups.engine.solver import Solver
from skerry.groups.engine.weights import Weights
from skerry.options import Option
from skerry.runtime.limits import DAY, OutOfTimeError
from skerry.steiner.effort import GAP_KEPT, ROUNDING_GAP, SECOND, Effort
from skerry.steiner.precision import in_units

_FIRST_TURN = 2  # Seconds of work, as are the next two.
_LEAST_PATIENCE = 16
_MOST_PATIENCE = 128
_WIDE_RANGE = 1e10  # Of all weights over the finest detail. Past it, HiGHS loses sight of that.
_OVERRUN = 10  # An exact engine may take so many times its estimate, and then one of these waits.
_FIRST_WAIT = 5  # Seconds, before the solver has had its turn.
_LAST_WAIT = 300  # And after.
_NONE_FOUND = (
    "no group was found within the time limit, though there may be one; "
    f"raise {Option('time_limit')}"
)


class Optimum(NamedTuple):
    """A group, and a weight that no group passes. That is `None` if the group is proven best."""

    group: Group | None
    bound: float | None = None


def optimum(engine: Engine, weights: Weights, is_forced: bool, sign: int) -> Optimum:
    """Return the heaviest group found, with a bound unless it is proven.

    `engine` is the planner's choice, or the user's. Messages show weights times `sign`.
    """
    problem = engine.problem
    budget = engine.budget
    if not isinstance(engine, Solver):
        share, patience = (1, math.inf) if is_forced else (0.5, _FIRST_WAIT)
        if found := exactly(engine, weights, share, patience):
            return found
        if is_forced:
            raise TooLargeError(
                f"the {engine.name} engine did not finish within the time limit, and has no "
                f"group until it does; use {Option('engine', 'auto')}"
            )
    elif not is_forced and _strains_the_solver(weights):
        seconds = min(DAY, budget.seconds_left / 4) * budget.pool.workers
        exact = predictable_engine(problem, budget, "best", seconds)
        if exact and (found := exactly(exact, weights, 0.5, _FIRST_WAIT)):
            return found
    solver = Solver(problem, budget)
    admit(solver, "best")
    try:
        solving = _Solving(solver, weights, sign)
    except OutOfTimeError:
        raise TooLargeError(_NONE_FOUND) from None
    return solving.run(may_hand_over=not is_forced)


def exactly(
    engine: Engine, weights: Weights, share: float, patience: float = math.inf
) -> Optimum | None:
    """Return an exact engine's answer, or `None` if it gives up.

    It may take a share of the time left, and `patience` seconds beyond what its estimate allows.
    """
    whole = engine.budget
    seconds = share * whole.seconds_left
    if patience < math.inf:
        seconds = min(seconds, patience + _OVERRUN * engine.estimate("best").seconds)
    if seconds == math.inf:
        return Optimum(engine.best(weights))

    def report(done: int, total: int) -> None:
        whole.pool.report(done, total)
        engine.budget.check_time()

    deadline = time.monotonic() + seconds
    engine.budget = replace(whole, pool=replace(whole.pool, progress=report), deadline=deadline)
    with suppress(OutOfTimeError, TooLargeError):
        return Optimum(engine.best(weights))
    return None


def _strains_the_solver(weights: Weights) -> bool:
    """Return whether weights differ so much in size that the solver may not reach a proof."""
    values = weights.values
    if values.dtype == object and (
        np.abs(values).max() > 1e300 or (values.astype(float) != values).any()
    ):
        return True
    units, _, precision = in_units(values.astype(float))
    return bool(np.abs(units).sum() > _WIDE_RANGE * precision.detail)


class _Solving:
    def __init__(self, solver: Solver, weights: Weights, sign: int) -> None:
        self._problem = solver.problem
        self._budget = solver.budget
        self._weights = weights
        self._sign = sign
        self._effort = Effort(solver.budget.deadline, solver.budget.pool, solver.budget.seed)
        self._search = solver.search(weights, self._effort)
        self._effort.watch(self._standing)

    def _standing(self) -> tuple[float, float]:
        """Return the best weight and the bound, in the caller's sign."""
        return 0 - self._sign * self._search.cost, 0 - self._sign * self._search.bound

    def _finishes_within(self, seconds_of_work: float) -> bool:
        self._effort.most_work = seconds_of_work * SECOND
        self._search.run()
        return self._search.is_finished

    @property
    def _is_near_enough(self) -> bool:
        cost = self._search.cost
        return cost - self._search.bound < ROUNDING_GAP * abs(cost)

    def run(self, may_hand_over: bool) -> Optimum:
        budget = self._budget
        if not self._finishes_within(_FIRST_TURN) and budget.seconds_left > 0:
            if may_hand_over and (found := self._handed_over()):
                return found
            if budget.deadline < math.inf or budget.force:
                self._finishes_within(math.inf)
            elif not any(map(self._finishes_within, self._turns())) and not self._is_near_enough:
                raise TooLargeError(
                    f"best could not prove an optimum soon ({self._effort.status}); "
                    f"{Option('time_limit')} "
                    "gives the best group found in that many seconds, with a bound, "
                    f"and {Option('force', True)} goes on to a proof"
                )
        self._effort.finish()
        nodes, bound, proven = self._search.result
        if nodes is None and not proven:
            raise TooLargeError(_NONE_FOUND)
        group = None if nodes is None else self._problem.usable[nodes].tolist()
        return Optimum(group, None if proven else -bound)

    def _handed_over(self) -> Optimum | None:
        """Return an exact engine's answer, unless it cannot finish or the solver does first."""
        budget = self._budget
        seconds = min(math.inf if budget.force else DAY, budget.seconds_left / 2)
        if seconds <= 0:
            return None
        exact = predictable_engine(self._problem, budget, "best", seconds * budget.pool.workers)
        if exact is None or self._finishes_within(exact.estimate("best").seconds / 8):
            return None
        return exactly(exact, self._weights, 0.8, _LAST_WAIT)

    def _turns(self) -> Iterator[float]:
        """Yield ever more seconds of work, for as long as the gap closes quickly."""
        seconds = _FIRST_TURN
        gap = math.inf
        while seconds < _MOST_PATIENCE:
            before = gap
            gap = self._search.cost - self._search.bound
            if seconds >= _LEAST_PATIENCE and gap >= GAP_KEPT * before:
                return
            yield (seconds := 2 * seconds)
