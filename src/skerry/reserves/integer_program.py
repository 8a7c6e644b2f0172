"""The whole problem as an integer program, which HiGHS solves on a thread of its own."""

import math
import threading
from typing import Any

import numpy as np

from skerry.reserves.problem import Problem
from skerry.reserves.relaxation import side_rows, target_rows
from skerry.runtime.arrays import Array
from skerry.steiner.linear_program import Rows, add_rows, row_of, rows_of, stacked

_TOLERANCE = 1e-9


class IntegerProgram:
    """Searches the reserves between two masks. Only `with_pieces` does it keep to the cap on them.

    While it runs, `found` has its best mask and `bound` its bound.
    """

    def __init__(
        self, problem: Problem, lower: Array, upper: Array, with_pieces: bool, seconds: float
    ) -> None:
        import highspy

        self.with_pieces = with_pieces
        self.found: Array | None = None
        self.bound = -math.inf
        self._problem = problem
        self._is_cancelled = False
        self._statuses: Any = highspy.HighsModelStatus
        self._solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        options = {"output_flag": False, "mip_rel_gap": 0.0, "time_limit": max(seconds, 0.0)}
        options |= {"mip_abs_gap": _TOLERANCE, "mip_feasibility_tolerance": _TOLERANCE}
        for option in options.items():
            self._solver.setOptionValue(*option)
        self._load(lower, upper)
        self._solver.cbMipInterrupt.subscribe(self._on_pause)
        self._solver.cbMipImprovingSolution.subscribe(self._on_solution)
        self._thread = threading.Thread(target=self.run)

    def _load(self, lower: Array, upper: Array) -> None:
        problem = self._problem
        count = len(lower)
        costs = problem.lone_costs
        rows = [target_rows(problem)]
        if problem.penalty:
            costs = np.append(costs, -2 * problem.side_costs)
            rows.append(side_rows(problem))
        whole = np.arange(count)
        if self.with_pieces:
            rows += _flow_rows(problem, len(costs))
            whole = np.append(whole, len(costs) + whole)
            costs = np.pad(costs, (0, 2 * count + len(problem.graph.heads)))
        self._unit = math.ldexp(1, math.frexp(np.abs(costs).max())[1] - 10)
        more = (0, len(costs) - count)
        solver = self._solver
        solver.addVars(
            len(costs), np.pad(lower * 1.0, more), np.pad(upper * 1.0, more, constant_values=1)
        )
        solver.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs / self._unit)
        solver.changeColsIntegrality(
            len(whole), whole.astype(np.int32), np.ones(len(whole), np.uint8)
        )
        add_rows(solver, stacked(rows))

    def start(self, best: Array | None) -> None:
        # A start must have every column. HiGHS would complete it by a search of its own, and
        # report that search's bound as if it were the whole program's.
        if best is not None and not self.with_pieces:
            a, b, *_ = self._problem.boundaries
            values = np.append(best, best[a] & best[b]) if self._problem.penalty else best
            self._solver.setSolution(
                len(values), np.arange(len(values), dtype=np.int32), values * 1.0
            )
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self._is_cancelled = True

    def _on_pause(self, event: Any) -> None:
        self.bound = event.data_out.mip_dual_bound * self._unit
        event.data_in.user_interrupt = self._is_cancelled

    def _on_solution(self, event: Any) -> None:
        self.found = self._mask(event.data_out.mip_solution)

    def _mask(self, values: Any) -> Array:
        return np.array(values[: len(self._problem.costs)]) > 0.5

    def run(self) -> None:
        self._solver.run()
        status = self._solver.getModelStatus()
        if status == self._statuses.kInfeasible:
            self.bound = math.inf
        elif status == self._statuses.kOptimal:
            self.found = self._mask(self._solver.getSolution().col_value)
            self.bound = self._problem.objective(self.found)


def _flow_rows(problem: Problem, first: int) -> list[Rows]:
    """Return rows by which a few roots send a little to every chosen unit, through chosen units.

    From `first` on, the columns are: is a root, supply, and the flow on each arc.
    """
    graph = problem.graph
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
        row_of(roots, -np.ones(count), -(problem.pieces or count)),
    ]
