"""The search for the best reserve.

The linear program prices the features. Starts come from rounding it, or from the cheapest connected
units at those prices, and are annealed. Meanwhile HiGHS works toward a proof, if the map is small.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice

import numpy as np

from skerry.reserves.annealing import annealed
from skerry.reserves.connection import cheapest_connected
from skerry.reserves.integer_program import IntegerProgram
from skerry.reserves.obstacles import in_fewest_regions
from skerry.reserves.paths import completed
from skerry.reserves.problem import Problem
from skerry.reserves.relaxation import (
    MOST_SIDES_FOR_SIMPLEX,
    Prices,
    by_gradients,
    by_simplex,
    no_prices,
)
from skerry.runtime.arrays import Array
from skerry.runtime.limits import OutOfTimeError
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.incumbent import Cutoff, in_units

_MOST_FIRST_TURN = SECOND / 3
_FIRST_WORK_A_UNIT = 40_000
_GROWTH = 1.3  # Of the work in a turn.
_HEATS = (0.003, 0.3)
_MOST_ENTRIES = 150_000  # In an integer program.
_ENTRIES_FOR_SIDES = 20
_MOST_UNITS_WITH_FLOWS = 1500
_SLICES_OF_GRADIENTS = 400


class ReserveSearch:
    """`best` is the best reserve so far, or `None`.

    It stops within `gap` of the bound, as a share.
    """

    def __init__(self, problem: Problem, gap: float, effort: Effort) -> None:
        self._problem = problem
        self._in_few_regions = in_fewest_regions(problem)
        self._gap = gap
        self._effort = effort
        exposed = problem.penalty * problem.boundaries.exposed
        _, unit, step = in_units(np.concatenate([problem.costs, problem.side_costs, exposed]))
        self._cutoff = Cutoff(unit * step)
        self._generator = np.random.default_rng(0)
        self._relaxed = self._prices = no_prices(problem)  # Best with no connection, and with it.
        self._bound = self._relaxed_bound = self._relaxed.bound(problem)
        self._connected_bound = -math.inf
        self._taken = np.zeros(len(problem.costs))
        self._toll = float(problem.lone_costs.mean())
        self._heat = 0.03
        self._program: IntegerProgram | None = None
        self._bound_outside = -math.inf  # Of the reserves that the program leaves out.
        self.best: Array | None = None
        effort.status = lambda: f"best {self._cutoff.cost:,.8g}, bound {self.bound:,.8g}"

    @property
    def bound(self) -> float:
        return self._cutoff.rounded(self._bound)

    @property
    def _is_done(self) -> bool:
        is_near = self._cutoff.cost <= (1 + self._gap) * self._bound
        return is_near or self._bound >= self._cutoff.value

    @property
    def _has_many_sides(self) -> bool:
        """Whether HiGHS would be too slow with a column for each side."""
        problem = self._problem
        return bool(problem.penalty) and len(problem.side_costs) > MOST_SIDES_FOR_SIMPLEX

    def run(self) -> None:
        problem = self._problem
        # There is mostly a reserve, however short the time.
        self._offer((self._in_few_regions or problem).allowed)
        self._offer(problem.locked_in)
        try:
            with suppress(OutOfTimeError):
                self._relax()
                self._take_turns()
        finally:
            if self._program:
                self._program.cancel()
        self._collect()
        self._effort.finish()

    def _offer(self, chosen: Array | None) -> None:
        if chosen is not None:
            objective = self._problem.objective(chosen)
            if objective < self._cutoff.cost and self._problem.is_reserve(chosen):
                self.best = chosen.copy()
                self._cutoff.lower_to(objective, objective)

    def _relax(self) -> None:
        problem = self._problem
        with_sides = bool(problem.penalty and len(problem.side_costs)) and not self._has_many_sides
        self._follow(by_simplex(problem, with_sides, self._effort), 0.6)
        if self._has_many_sides:
            slices = by_gradients(problem, self._relaxed, self._taken, self._effort)
            self._follow(islice(slices, _SLICES_OF_GRADIENTS), 0.3)
        self._prices = self._relaxed
        if self._taken.any():
            self._toll = 3 * float(np.average(problem.lone_costs, weights=self._taken))

    def _follow(self, steps: Iterator[tuple[Prices, Array]], share_of_time: float) -> None:
        stop = time.monotonic() + share_of_time * self._effort.seconds_left
        for prices, taken in steps:
            self._taken = taken
            if (bound := prices.bound(self._problem)) >= self._relaxed_bound:
                self._relaxed = prices
                self._relaxed_bound = bound
                self._bound = max(self._bound, bound)
            if time.monotonic() > stop:
                break

    def _take_turns(self) -> None:
        problem = self._problem
        work = min(_MOST_FIRST_TURN, _FIRST_WORK_A_UNIT * len(problem.costs))
        next_prices = self._prices
        for turn in count():
            if self._is_done:
                return
            if problem.pieces is not None and turn % 2 == bool(problem.penalty):
                units = self._connected(next_prices, 2 * work)
            else:
                units = self._start(turn)
            start = self._completed(units)
            self._offer(start)
            if start is not None and start.any() and not self._is_done:
                features = self._anneal(start, work)
                step = self._generator.uniform(0.1, 0.6)
                mixed = (1 - step) * self._prices.features + step * features
                next_prices = self._prices._replace(features=mixed)
            self._tend_program()
            work = min(_GROWTH * work, max(self._effort.seconds_left, 1) * SECOND / 4, 8 * SECOND)
            self._effort.spend(0)

    def _completed(self, units: Array) -> Array | None:
        """Make a reserve of some units. If they use up the pieces too soon, keep to few regions."""
        prices = self._prices.of_units(self._problem)
        reserve = completed(self._problem, units, prices, self._effort)
        if reserve is None and self._in_few_regions:
            return completed(self._in_few_regions, units, prices, self._effort)
        return reserve

    def _start(self, turn: int) -> Array:
        """Return the best reserve, or now and then the linear program's, rounded."""
        if self.best is not None and turn % 3:
            return self.best
        rounded: Array = self._taken > self._generator.uniform(0.2, 0.7)
        return rounded

    def _connected(self, prices: Prices, work: float) -> Array:
        problem = self._problem
        found = cheapest_connected(
            problem, prices.of_units(problem), self._toll, work, self._effort
        )
        bound = found.bound + prices.constant(problem)
        if bound > self._connected_bound:
            self._connected_bound = bound
            self._prices = prices
            self._bound = max(self._bound, bound)
        pieces = problem.graph.components(found.chosen)[1]
        self._toll *= min(max(pieces / (problem.pieces or 1), 0.5), 10)
        return found.chosen

    def _anneal(self, start: Array, work: float) -> Array:
        """Anneal at about the heat that last paid. Return the features' prices on the way."""
        problem = self._problem
        heat = float(np.clip(self._heat * 3 ** self._generator.normal(), *_HEATS))
        seed = int(self._generator.integers(1 << 26))
        before = self._cutoff.cost
        last, best, features = annealed(
            problem, start, self._prices.features, heat, work, seed, self._effort
        )
        self._offer(best)
        self._offer(self._completed(last))
        if self._cutoff.cost < before:
            self._heat = math.sqrt(self._heat * heat)
        return features

    def _collect(self) -> None:
        if self._program:
            bound = self._program.bound  # Read first, so that its reserve is there too.
            self._offer(self._program.found)
            self._bound = max(self._bound, min(bound, self._bound_outside))

    def _tend_program(self) -> None:
        """Start HiGHS on the units that the prices leave open. If that ends, add the pieces."""
        problem = self._problem
        last = self._program
        is_running = last is not None and last.is_running
        self._collect()
        if self._is_done or is_running or self._has_many_sides:
            return
        has_pieces = problem.pieces is not None and len(problem.costs) <= _MOST_UNITS_WITH_FLOWS
        if last and (last.with_pieces or not has_pieces):
            return
        prices = self._relaxed.of_units(problem)
        reach = self._reach(np.abs(prices))
        is_settled = np.abs(prices) > reach
        lower = problem.locked_in | (problem.allowed & is_settled & (prices < 0))
        upper = lower | (problem.allowed & ~is_settled)
        self._bound_outside = self._relaxed_bound + reach
        self._program = IntegerProgram(
            problem, lower, upper, last is not None, self._effort.seconds_left
        )
        is_inside = self.best is not None and self.best[lower].all() and upper[self.best].all()
        self._program.start(self.best if is_inside else None)

    def _reach(self, losses: Array) -> float:
        """Return how far over the bound HiGHS looks: to the best reserve, unless that is too many
        units.
        """
        problem = self._problem
        entries = np.diff(problem.holdings.starts) + _ENTRIES_FOR_SIDES * bool(problem.penalty)
        entries[problem.locked_in | ~problem.allowed] = 0
        gap = self._cutoff.cost - self._relaxed_bound
        if entries[losses <= gap].sum() <= _MOST_ENTRIES:
            return gap
        order = np.argsort(losses)
        return float(losses[order[np.searchsorted(np.cumsum(entries[order]), _MOST_ENTRIES / 2)]])
