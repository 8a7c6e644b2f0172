"""A linear program in HiGHS that gains and loses rows, and a bound that does not trust it.

Any multipliers of the rows give a valid bound. So the bound is worked out here from the solver's
dual values, and holds whatever its tolerances are, even if it was stopped early. Neumaier and
Shcherbina (2004) describe such safe bounds.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.highs import new_solver, run_solver

if TYPE_CHECKING:
    from highspy import Highs

_SOLVES_BEFORE_DROPPING = 5
_LEAST_DROPPED = 50
_ROUNDING = 1e-14
# HiGHS sees the largest cost at about 2**10, unless the cheap ones would then be under its
# tolerance of 1e-7. It fails on very large costs, so it sees those cut down.
_COST_BITS = 10
_WIDEST_SPREAD = 2.0**20
_CHEAP_SHARE = 0.1
_MOST_COST = 2.0**30


class Rows(NamedTuple):
    """Each row's `values`, times its `columns`, add up to its `least` or more."""

    sizes: Array
    columns: Array
    values: Array
    least: Array


NO_ROWS = Rows(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))


def row_of(columns: Array, values: Array, least: float) -> Rows:
    return Rows(np.array([len(columns)]), columns, values, np.array([least]))


def rows_of(rows: Array, columns: Array, values: Array, least: Array) -> Rows:
    """Build constraint rows from (row, column, value) triplets."""
    order = np.argsort(rows, kind="stable")
    return Rows(np.bincount(rows, minlength=len(least)), columns[order], values[order], least)


def stack_rows(blocks: Sequence[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*blocks, strict=True)))


def under_both(columns: Array, first: Array, second: Array) -> Rows:
    """Return rows by which each column is at most its `first`, and then at most its `second`."""
    pairs = np.stack([np.append(first, second), np.tile(columns, 2)], axis=1)
    values = np.tile([1.0, -1.0], len(pairs))
    return Rows(np.full(len(pairs), 2), pairs.ravel(), values, np.zeros(len(pairs)))


def add_rows(solver: "Highs", rows: Rows, most: Array | None = None) -> None:
    most = np.full(len(rows.least), np.inf) if most is None else most
    starts = (np.cumsum(rows.sizes) - rows.sizes).astype(np.int32)
    entries = len(rows.columns), starts, rows.columns.astype(np.int32), rows.values
    solver.addRows(len(most), rows.least, most, *entries)


def _cost_unit(costs: Array) -> float:
    sizes = np.abs(costs[costs != 0])
    if not len(sizes):
        return 1.0
    largest = min(sizes.max(), _WIDEST_SPREAD * np.quantile(sizes, _CHEAP_SHARE))
    return math.ldexp(1, max(math.frexp(largest)[1] - _COST_BITS, -1022))


class Solution(NamedTuple):
    """Moving a column off its cheaper end adds the size of its `reduced` cost to the bound."""

    bound: float
    values: Array | None  # `None` until the solver has finished.
    reduced: Array


class LinearProgram:
    """Minimizes `costs` over columns from 0 to 1. The first rows are equations.

    The `fixed` columns will be 1 in every solve.
    """

    def __init__(self, costs: Array, fixed: Array, equations: Rows, lasting: Rows) -> None:
        import highspy

        self._statuses: Any = highspy.HighsModelStatus
        self._solver = new_solver(presolve="off", solver="simplex")
        self._costs = costs
        self.duals = np.zeros(0)  # Of the rows, in the last solve.
        self._all = np.arange(len(costs), dtype=np.int32)
        varying = costs.copy()
        varying[fixed] = 0  # A huge constant would put the other costs under HiGHS's tolerances.
        self._unit = _cost_unit(varying)
        scaled = np.clip(varying, -_MOST_COST * self._unit, _MOST_COST * self._unit) / self._unit
        self._solver.addVars(len(costs), np.zeros(len(costs)), np.ones(len(costs)))
        self._solver.changeColsCost(len(costs), self._all, scaled)
        self._rows = equations
        self._equation_count = len(equations.least)
        self._idle = np.zeros(self._equation_count, int)  # How long each row has been slack.
        add_rows(self._solver, equations, equations.least)
        self.add(lasting)
        self._lasting_count = len(self._rows.least)

    def add(self, rows: Rows) -> None:
        add_rows(self._solver, rows)
        self._rows = stack_rows([self._rows, rows])
        self._idle = np.append(self._idle, np.zeros(len(rows.least), int))

    def _drop_idle_rows(self) -> None:
        idle = self._idle > _SOLVES_BEFORE_DROPPING
        idle[: self._lasting_count] = False
        if (count := np.count_nonzero(idle)) >= _LEAST_DROPPED:
            self._solver.deleteRows(int(count), np.flatnonzero(idle).astype(np.int32))
            sizes, columns, values, least = self._rows
            stays = np.repeat(~idle, sizes)
            self._rows = Rows(sizes[~idle], columns[stays], values[stays], least[~idle])
            self._idle = self._idle[~idle]

    def solve(self, lower: Array, upper: Array, effort: Effort) -> Solution:
        """Work for a fraction of a second. Call it again until the solution has values."""
        effort.check_time()  # Past the deadline, HiGHS may still be running the last solve.
        solver = self._solver
        lower = lower.astype(float)
        upper = upper.astype(float)
        self._drop_idle_rows()
        work_an_iteration = 30_000 + 6 * len(self._rows.least) + 2 * len(self._rows.columns)
        solver.changeColsBounds(len(lower), self._all, lower, upper)
        solver.setOptionValue("simplex_iteration_limit", 20 + SECOND // 3 // work_an_iteration)
        solver.setOptionValue("time_limit", solver.getRunTime() + max(effort.seconds_left, 0))
        run_solver(solver, effort)
        status = solver.getModelStatus()
        iterations = solver.getInfo().simplex_iteration_count
        effort.spend((20 + max(iterations, 0)) * work_an_iteration)
        if status == self._statuses.kInfeasible and self._is_infeasible(lower, upper):
            return Solution(np.inf, lower, self._costs)
        found = solver.getSolution()
        duals = np.nan_to_num(found.row_dual) if found.dual_valid else np.zeros(len(self._idle))
        self.duals = duals * self._unit
        bound, reduced = self._bound(self._costs, self.duals, lower, upper)
        if status in (self._statuses.kIterationLimit, self._statuses.kTimeLimit):
            return Solution(bound, None, reduced)
        if status != self._statuses.kOptimal:  # Branching goes on without the solver's advice.
            solver.clearSolver()
            return Solution(bound, lower, reduced)
        is_slack = np.array(found.row_value) > self._rows.least + 1e-6
        self._idle = np.where(is_slack, self._idle + 1, 0)
        return Solution(bound, np.clip(found.col_value, 0, 1), reduced)

    def _is_infeasible(self, lower: Array, upper: Array) -> bool:
        """Check HiGHS's claim: with no costs, its ray must give a bound above 0 (Farkas)."""
        _, has_ray, ray = self._solver.getDualRay()  # type: ignore[attr-defined]
        if not has_ray:
            return False
        bound, _ = self._bound(np.zeros(len(lower)), np.nan_to_num(ray), lower, upper)
        return bound > 0

    def _bound(self, costs: Array, duals: Array, lower: Array, upper: Array) -> tuple[float, Array]:
        """Return the bound that these multipliers of the rows prove, and the reduced costs."""
        sizes, columns, values, least = self._rows
        duals[self._equation_count :] = np.maximum(duals[self._equation_count :], 0)
        products = np.repeat(duals, sizes) * values
        reduced = costs - np.bincount(columns, products, len(costs))
        parts = np.append(duals * least, reduced * np.where(reduced > 0, lower, upper))
        error = _ROUNDING * (np.abs(parts).sum() + np.abs(products).sum())
        return float(parts.sum() - error), reduced
