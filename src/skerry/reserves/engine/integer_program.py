"""The open part of the problem as an integer program, which HiGHS solves on a thread of its own.

HiGHS works to tolerances, so nothing here takes its word. Its rows are loosened by more than those,
its bound is lowered by more, and each of its solutions is checked exactly. If that leaves a doubt,
the solution is cut off and HiGHS runs again. The boundary is made linear as in Beyer and others
(2016).
"""

import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skerry.reserves.engine.problem import Problem
from skerry.runtime.arrays import Array
from skerry.runtime.limits import OutOfTimeError
from skerry.steiner.effort import Effort
from skerry.steiner.graph import Graph
from skerry.steiner.highs import new_solver, wait_for
from skerry.steiner.incumbent import ROUNDING_NOISE, Cutoff
from skerry.steiner.linear_program import Rows, add_rows, row_of, rows_of, stack_rows, under_both

if TYPE_CHECKING:
    from highspy.highs import HighsCallbackEvent

_TOLERANCE = 1e-9  # On rows, on whole numbers, and on each column's reduced cost.
_COST_BITS = 13  # Of the largest cost that HiGHS sees: more are slower, and fewer less precise.
_LEAST_ENTRY = 1e-6  # As a share of its row's largest. Rounding up excludes no reserve.
_ROW_SLACK = 100 * _TOLERANCE
_SPARE_COLUMNS = 10  # The margin of a tiny program is as if it had so many more.


class Scope(NamedTuple):
    """The reserves that hold all of `lower`, and nothing outside `upper`.

    A cost over the `ceiling` counts as that, which keeps one huge cost from hiding the others.
    Only `with_pieces` does the cap on the pieces hold.
    """

    lower: Array
    upper: Array
    ceiling: float = math.inf
    with_pieces: bool = False
    excluded: Sequence[Array] = ()  # Reserves that are known already.


class IntegerProgram:
    """While it runs, `found` is its best reserve, and `bound` a lower bound in its scope."""

    def __init__(self, problem: Problem, scope: Scope, seconds: float) -> None:
        self.scope = scope
        self.found: Array | None = None
        self.bound = -math.inf
        self.is_finished = False  # Whether HiGHS came to an optimum in its time.
        self._problem = problem
        self._cutoff = Cutoff(problem.precision)
        self._deadline = time.monotonic() + seconds
        self._most_sought = math.inf  # HiGHS skips what costs more than this.
        self._is_cancelled = False
        self._may_run = threading.Event()
        self._may_run.set()
        self._is_free = scope.upper & ~scope.lower
        self._units = np.flatnonzero(scope.upper if scope.with_pieces else self._is_free)
        self._columns = np.full(len(problem.costs), -1)
        self._columns[self._units] = np.arange(len(self._units))
        a, b, *_ = problem.boundaries
        self._sides = np.flatnonzero(self._is_free[a] & self._is_free[b] & (problem.side_costs > 0))
        self._solver = new_solver(
            mip_rel_gap=0.0,
            mip_abs_gap=_TOLERANCE,
            mip_feasibility_tolerance=_TOLERANCE,
            dual_feasibility_tolerance=_TOLERANCE,
        )

    def start(self, best: Array | None) -> None:
        self._thread = threading.Thread(target=self._run, args=(best,), name="HiGHS")
        self._thread.start()

    def wait(self, effort: Effort) -> None:
        wait_for(self._thread, effort)

    def solve(self, effort: Effort) -> None:
        """Run with no start, and wait for the end. If the wait is cut short, so is HiGHS."""
        try:
            self.start(None)
            self.wait(effort)
        finally:
            self.cancel()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def has_no_better(self) -> bool:
        """Whether it has proven that no reserve in its scope beats the one found, if any."""
        return self.bound >= self._cutoff.value

    def cancel(self) -> None:
        self._is_cancelled = True
        self._may_run.set()

    def run_alone(self, seconds: float, effort: Effort) -> None:
        """Wait while it runs for some seconds, and then pause it. So two threads use one core."""
        self._may_run.set()
        with suppress(OutOfTimeError):
            wait_for(self._thread, Effort(min(time.monotonic() + seconds, effort.deadline)))
        self._may_run.clear()

    def _run(self, best: Array | None) -> None:
        import highspy

        if not self._is_free.any():
            self._offer(self.scope.lower)
            self.bound = math.inf
            return
        self._load()
        if best is not None:
            self._suggest(best)
        solver = self._solver
        solver.cbMipInterrupt.subscribe(self._on_pause)
        solver.cbMipImprovingSolution.subscribe(self._on_solution)
        while not self._is_cancelled and (seconds := self._deadline - time.monotonic()) > 0:
            solver.setOptionValue("time_limit", seconds)
            solver.run()
            status = solver.getModelStatus()
            if status == highspy.HighsModelStatus.kInfeasible:
                self.bound = self._most_sought
            if status != highspy.HighsModelStatus.kOptimal:
                return
            self.is_finished = True
            chosen = self._mask(solver.getSolution().col_value)
            self._offer(chosen)
            self._raise_bound(solver.getInfo().mip_dual_bound)
            if self.bound >= self._cutoff.value or not self._cut_off(chosen):
                return
            self._most_sought = self._cutoff.value + self._margin
            most = (self._most_sought - self._fixed + 2 * self._margin) / self._unit
            solver.setOptionValue("objective_bound", most)

    def _load(self) -> None:
        problem = self._problem
        count = len(self._units)
        self._lacking = problem.exact_lacking(self.scope.lower)
        costs = self._objective()
        a, b = (self._columns[ends[self._sides]] for ends in problem.boundaries[:2])
        rows = [self._target_rows(count + len(a)), under_both(count + np.arange(len(a)), a, b)]
        rows += [
            self._row_against(self._is_free & ~x, self._is_free & x) for x in self.scope.excluded
        ]
        if problem.budget is not None:
            rows.append(self._budget_row())
        whole = np.arange(count)
        if self.scope.with_pieces:
            graph = problem.graph.subgraph(self._units)[0]
            rows += _flow_rows(graph, problem.pieces or count, len(costs))
            whole = np.append(whole, len(costs) + whole)
            costs = np.pad(costs, (0, 2 * count + len(graph.heads)))
        lower = np.zeros(len(costs))
        lower[:count] = self.scope.lower[self._units]
        solver = self._solver
        solver.addVars(len(costs), lower, np.ones(len(costs)))
        solver.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
        solver.changeColsIntegrality(
            len(whole), whole.astype(np.int32), np.ones(len(whole), np.uint8)
        )
        add_rows(solver, stack_rows(rows))

    def _objective(self) -> Array:
        """Return the scaled costs of the units and the sides, and note how to undo the scaling."""
        problem = self._problem
        lower, _, ceiling, *_ = self.scope
        a, b, *_ = problem.boundaries
        own = np.minimum(problem.own_costs, ceiling)
        sides = np.minimum(problem.side_costs, ceiling)
        signs = np.where(lower, -1, 1)  # A side with a unit that is always taken is saved.
        changes = own + problem.boundaries.by_unit(sides * signs[b], sides * signs[a])
        changes[~self._is_free] = 0
        costs = np.append(changes[self._units], -2 * sides[self._sides])
        if problem.budget is not None:  # A column is the share still lacking of what is so now.
            costs = np.append(costs, self._lacking / problem.needs[: len(self._lacking)])
        self._fixed = math.fsum(own[lower]) + math.fsum(sides[lower[a] != lower[b]])
        self._unit = math.ldexp(1, math.frexp(np.abs(costs).max())[1] - _COST_BITS)
        if problem.precision.step > self._unit:  # HiGHS gains much from whole costs.
            self._unit = problem.precision.step
        size = np.abs(costs).sum() + sides[self._is_free[a] != self._is_free[b]].sum()
        self._margin = _TOLERANCE * self._unit * (len(costs) + _SPARE_COLUMNS)
        self._margin += ROUNDING_NOISE * float(size)
        scaled: Array = costs / self._unit
        return scaled

    def _target_rows(self, first_shortfall: int) -> Rows:
        """Return rows for what the free units must add. Every reserve meets them with some room."""
        problem = self._problem
        starts, features, amounts = problem.holdings
        lacking = self._lacking
        helps = np.repeat(self._is_free, np.diff(starts)) & np.append(lacking > 0, False)[features]
        units = np.searchsorted(starts, np.flatnonzero(helps), "right") - 1
        features = features[helps]
        amounts = np.minimum(amounts[helps], lacking[features])
        scales = np.zeros(len(lacking))
        np.maximum.at(scales, features, amounts)
        scales = np.where(scales > 0, scales, np.where(lacking > 0, lacking, 1))
        fractions = np.bincount(features, amounts % 1, len(lacking)) + lacking % 1
        is_coarse = (fractions == 0) & (scales * _LEAST_ENTRY <= 1)  # A miss is then a plain one.
        values = np.maximum(amounts / scales[features], _LEAST_ENTRY)
        least = lacking / scales
        if problem.budget is None:
            least -= np.where(is_coarse, 0, _ROW_SLACK)
            return rows_of(features, self._columns[units], values, least)
        soft = np.flatnonzero(lacking)
        columns = np.append(self._columns[units], first_shortfall + soft)
        return rows_of(np.append(features, soft), columns, np.append(values, least[soft]), least)

    def _budget_row(self) -> Rows:
        """Return the row for what the free units may cost, with some room for rounding."""
        problem = self._problem
        assert problem.budget is not None
        left = min(problem.budget, problem.spending.total) - problem.spending.held(self.scope.lower)
        costs = problem.costs[self._units] * self._is_free[self._units]
        scale = float(costs.max()) or 1.0
        columns = np.flatnonzero(costs >= _LEAST_ENTRY * scale)
        return row_of(columns, -costs[columns] / scale, -float(left) / scale - _ROW_SLACK)

    def _row_against(self, added: Array, dropped: Array) -> Rows:
        """Return the row by which a reserve has one of some units, or lacks one of some others."""
        columns = np.append(self._columns[added], self._columns[dropped])
        signs = np.repeat([1.0, -1.0], [added.sum(), dropped.sum()])
        return row_of(columns, signs, 1.0 - dropped.sum())

    def _suggest(self, best: Array) -> None:
        # A start must have every column. HiGHS would complete it by a search of its own, and
        # report that search's bound as if it were the whole program's.
        lower, upper, _, with_pieces, _ = self.scope
        if not with_pieces and best[lower].all() and upper[best].all():
            a, b, *_ = self._problem.boundaries
            values = np.append(best[self._units], (best[a] & best[b])[self._sides])
            if self._problem.budget is not None:
                shares = self._problem.exact_lacking(best) / np.where(
                    self._lacking, self._lacking, 1
                )
                values = np.append(values, shares)
            columns = np.arange(len(values), dtype=np.int32)
            self._solver.setSolution(len(values), columns, values.astype(float))

    def _on_pause(self, event: "HighsCallbackEvent") -> None:
        self._raise_bound(event.data_out.mip_dual_bound)
        self._may_run.wait()
        assert event.data_in
        event.data_in.user_interrupt = self._is_cancelled

    def _on_solution(self, event: "HighsCallbackEvent") -> None:
        self._offer(self._mask(event.data_out.mip_solution))

    def _raise_bound(self, scaled: float) -> None:
        bound = self._fixed + (scaled * self._unit - self._margin)
        self.bound = max(self.bound, min(bound, self._most_sought))

    def _mask(self, values: Sequence[float] | Array) -> Array:
        chosen = self.scope.lower.copy()
        chosen[self._units] = np.array(values[: len(self._units)]) > 0.5
        return chosen

    def _offer(self, chosen: Array) -> None:
        objective = self._problem.objective(chosen)
        is_new = not any(np.array_equal(chosen, other) for other in self.scope.excluded)
        if objective < self._cutoff.cost and is_new and self._problem.is_reserve(chosen):
            self.found = chosen
            self._cutoff.lower_to(objective, objective)

    def _cut_off(self, chosen: Array) -> bool:
        """Rule out a solution, and no better reserve. Return whether another run can help."""
        problem = self._problem
        if not self.scope.with_pieces and not problem.has_few_pieces(chosen):
            return False
        added = self._is_free & ~chosen
        dropped = self._is_free & chosen
        nothing = np.zeros_like(chosen)
        unmet = [problem.open_features[x][0] for x in np.flatnonzero(problem.lacking(chosen))]
        only_sums_count = not problem.penalty and problem.has_few_pieces(chosen)
        if not problem.is_affordable(chosen) or (
            problem.budget is None and only_sums_count and not unmet
        ):
            added = nothing  # More units cannot cost less.
            dropped &= problem.costs > 0
        elif unmet and (problem.budget is None or only_sums_count):
            is_helpful = nothing.copy()  # Nothing else can make up for what it lacks.
            for feature in unmet[:1] if problem.budget is None else unmet:
                is_helpful[feature.units] = True
            added &= is_helpful
            dropped = nothing
        add_rows(self._solver, self._row_against(added, dropped))
        return True


def _flow_rows(graph: Graph, pieces: int, first: int) -> list[Rows]:
    """Return rows by which a few roots send a little to every chosen unit, through chosen units.

    From `first` on, the columns are: is a root, supply, and the flow on each arc.
    """
    count = graph.node_count
    units = np.arange(count)
    roots = first + units
    supplies = roots + count
    arcs = first + 2 * count + np.arange(len(graph.heads))

    def rows(*terms: tuple[Array, Array, float]) -> Rows:
        numbers, columns, factors = zip(*terms, strict=True)
        values = np.repeat(factors, list(map(len, columns)))
        return rows_of(np.concatenate(numbers), np.concatenate(columns), values, np.zeros(count))

    entering = (graph.heads, arcs, 1.0)
    leaving = (graph.tails, arcs, -1.0)
    return [
        rows((units, supplies, 1.0), entering, leaving, (units, units, -1 / count)),
        rows((units, units, 1.0), leaving),
        rows((units, roots, 1.0), (units, supplies, -1.0)),
        row_of(roots, -np.ones(count), -pieces),
    ]
