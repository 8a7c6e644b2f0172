"""The search for the best reserve.

The linear program prices the features. Starts come from rounding it, or from the cheapest connected
units at those prices, and are annealed. Meanwhile HiGHS works toward a proof if the prices leave
few units open, and otherwise looks for a better reserve around the best.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from skerry.errors import TooLargeError
from skerry.formatting import in_bytes
from skerry.options import Option
from skerry.reserves.engine.annealing import anneal
from skerry.reserves.engine.ascent import ascend, dive
from skerry.reserves.engine.connection import cheapest_connected
from skerry.reserves.engine.greedy import greedy_units, trim_and_fill
from skerry.reserves.engine.integer_program import IntegerProgram, Scope
from skerry.reserves.engine.interior import suits_interior_points
from skerry.reserves.engine.obstacles import in_fewest_regions
from skerry.reserves.engine.paths import complete_reserve
from skerry.reserves.engine.presolve import presolve
from skerry.reserves.engine.problem import Problem
from skerry.reserves.engine.rare import settle_rare_features
from skerry.reserves.engine.relaxation import (
    MOST_SIDES_FOR_SIMPLEX,
    Prices,
    by_gradients,
    by_interior,
    by_simplex,
    no_prices,
)
from skerry.runtime.arrays import Array
from skerry.runtime.limits import OutOfTimeError, default_memory
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.incumbent import Cutoff

_MOST_FIRST_TURN = SECOND / 3
_FIRST_WORK_A_UNIT = 40_000
_GROWTH = 1.3  # Of the work in a turn.
_HEATS = (0.003, 0.3)  # The range of first temperatures, as shares of a unit's usual cost.
_MOST_ENTRIES = 150_000  # In an integer program.
_ENTRIES_FOR_SIDES = 20  # What a unit's sides add to a program, under a penalty.
_MOST_UNITS_WITH_FLOWS = 1500  # Larger programs leave out the cap on the pieces.
_SLICES_OF_GRADIENTS = 400  # The most for the primal-dual method.
_MOST_UNITS_FOR_SIMPLEX = 200_000  # Larger maps are priced by the primal-dual method.
_ENTRIES_FOR_SIMPLEX = 20_000  # With more amounts, an interior point is quicker.
_SECONDS_OF_GRACE = 2  # Past the deadline, to join a first reserve's pieces.
_FRUITLESS_DIVES = 3
_STEPS_OF_ASCENT = 400
_SHARE_FOR_ASCENT = 0.15  # Of the time left.
_SHARE_FOR_RARE = 0.2  # Of the time left.
_SECONDS_FOR_RARE = 30
_USEFUL_REACH = 0.25  # Of the gap. A program that sees less far proves next to nothing.
_SECONDS_AROUND = 3
_OUTDATED = 1e-3  # A program starts again when the best objective is this share of its ceiling.
_SPARE_GAP = 1e-12
_BYTES_A_UNIT = 850  # With the next, from the peak memory on a grid of 250,000 cells.
_BYTES_AN_AMOUNT = 50


Steps = Iterator[tuple[Prices, Array]]
"""Ever better prices, each with how much of every unit is taken."""


class Outcome(NamedTuple):
    """The best reserve that was found, if any. `bound` is a lower bound on the objective."""

    chosen: Array | None
    bound: float
    prices: Prices  # For the problem as it was given.


def best_reserve(problem: Problem, gap: float, effort: Effort) -> Outcome:
    """Search until there is a proof, a reserve within `gap` of the bound, or no time left."""
    _check_memory(problem, min(effort.memory, default_memory()))
    whole = problem
    fixed = 0.0
    with suppress(OutOfTimeError):
        problem, fixed = presolve(problem, effort)
    search = _Search(problem, fixed, gap, effort)
    search.run()
    prices = search.prices.carried(problem, whole)
    if search.best is None:
        return Outcome(None, search.bound, prices)
    objective = whole.objective(search.best)
    if search.is_proven:
        return Outcome(search.best, objective, prices)
    bound = fixed + search.bound
    if fixed and bound % 1:
        bound = math.nextafter(bound, 0)  # The sum may have been rounded up.
    return Outcome(search.best, min(bound, math.nextafter(objective, 0)), prices)


def _check_memory(problem: Problem, limit: float) -> None:
    amounts = sum(len(feature.units) for feature, _ in problem.open_features)
    needed = _BYTES_A_UNIT * len(problem.costs) + _BYTES_AN_AMOUNT * amounts
    if needed > limit:
        raise TooLargeError(
            f"this reserve needs about {in_bytes(needed)} of memory, over the limit of "
            f"{in_bytes(limit)} that {Option('memory')} sets; use larger units or fewer features"
        )


class _Search:
    """`best` is the best reserve so far, or `None`. Every reserve costs `fixed` more than here."""

    def __init__(self, problem: Problem, fixed: float, gap: float, effort: Effort) -> None:
        self._problem = problem
        self._fixed = fixed
        self._gap = gap
        self._effort = effort
        self._in_few_regions: Problem | None = None
        self._cutoff = Cutoff(problem.precision)
        self._generator = np.random.default_rng(effort.seed)
        self._relaxed = self.prices = no_prices(problem)  # Best with no connection, and with it.
        self._bound = 0.0
        self._relaxed_bound = self._connected_bound = -math.inf
        self._taken = np.zeros(len(problem.costs))
        self._ascended = self.prices, self._taken  # Where a dive starts.
        self._toll = float(problem.lone_costs.mean())
        self._heat = 0.03
        self._dives = 0  # How many more may find nothing better.
        self._around = 250.0  # How many units HiGHS may change in a search around the best.
        self._program: IntegerProgram | None = None
        # A lower bound for the reserves that the integer program's scope leaves out.
        self._bound_outside = -math.inf
        self._merits = np.zeros(len(problem.costs))  # The order in which to add units.
        self.best: Array | None = None
        effort.watch(lambda: (fixed + self._cutoff.cost, fixed + self.bound))

    @property
    def bound(self) -> float:
        return max(self._cutoff.rounded(self._bound), 0)

    @property
    def _is_looking_around(self) -> bool:
        """Whether the last integer program only looks around the best, and so proves nothing."""
        return self._program is not None and self._bound_outside == -math.inf

    @property
    def is_proven(self) -> bool:
        return self.bound == self._cutoff.cost

    @property
    def _is_done(self) -> bool:
        is_near = self._cutoff.cost - self._bound < self._gap * (self._fixed + self._bound)
        return is_near or self._bound >= self._cutoff.value

    @property
    def _has_many_sides(self) -> bool:
        """Whether HiGHS would be too slow with a column for each side."""
        problem = self._problem
        return bool(problem.penalty) and len(problem.side_costs) > MOST_SIDES_FOR_SIMPLEX

    def run(self) -> None:
        problem = self._problem
        # There is mostly a reserve, however short the time.
        self._offer(problem.allowed)
        self._offer(problem.locked_in)
        if not self._is_done:
            self._start_greedily()
        try:
            with suppress(OutOfTimeError):
                self._in_few_regions = in_fewest_regions(problem, self._effort)
                if self._in_few_regions:
                    self._offer(self._in_few_regions.allowed)
                if not self._is_done:
                    self._effort.check_time()
                    self._relax()
                    self._take_turns()
        finally:
            if self._program:
                self._program.cancel()
        self._collect()
        if self.best is not None and problem.budget is not None:  # Nothing is spent for nothing.
            trimmed = trim_and_fill(problem, self.best, -problem.costs)
            if problem.objective(trimmed) == self._cutoff.cost and problem.is_reserve(trimmed):
                self.best = trimmed
        self._effort.finish()

    def _start_greedily(self) -> None:
        """Find a fair reserve, even if the time is up already."""
        problem = self._problem
        units, self._merits = greedy_units(problem)
        costs = problem.lone_costs if problem.budget is None else problem.costs
        grace = Effort(max(self._effort.deadline, time.monotonic() + _SECONDS_OF_GRACE))
        with suppress(OutOfTimeError):
            for start in (units, problem.locked_in)[: 1 if problem.budget is None else 2]:
                self._offer_trimmed(complete_reserve(problem, start, costs, grace, costs))

    def _offer_trimmed(self, chosen: Array | None) -> None:
        if chosen is not None:
            self._offer(chosen)
            self._offer(trim_and_fill(self._problem, chosen, self._merits))

    def _offer(self, chosen: Array | None) -> None:
        if chosen is not None:
            objective = self._problem.objective(chosen)
            if objective < self._cutoff.cost and self._problem.is_reserve(chosen):
                self.best = chosen.copy()
                self._cutoff.lower_to(objective, objective)

    def _relax(self) -> None:
        problem = self._problem
        with_sides = bool(problem.penalty and len(problem.side_costs)) and not self._has_many_sides
        has_many_units = len(problem.costs) > _MOST_UNITS_FOR_SIMPLEX
        self._relaxed_bound = self._relaxed.bound(problem)
        self._bound = max(self._bound, self._relaxed_bound)
        self._effort.check_time()
        is_large = len(problem.holdings.amounts) > _ENTRIES_FOR_SIMPLEX
        is_solved = not with_sides and is_large and suits_interior_points(problem)
        if is_solved:
            self._follow(by_interior(problem, self._effort), 0.6)
        elif not has_many_units:
            self._follow(by_simplex(problem, with_sides, self._effort), 0.6)
        if self._has_many_sides or (has_many_units and not is_solved):
            slices = by_gradients(problem, self._relaxed, self._taken, self._effort)
            self._follow(islice(slices, _SLICES_OF_GRADIENTS), 0.3)
        self.prices = self._relaxed
        if (
            problem.pieces == 1
            and len(problem.costs) > _MOST_UNITS_WITH_FLOWS
            and len(problem.needs)
        ):
            self._price_the_connection()
        elif problem.budget is None and len(problem.holdings.amounts) > _MOST_ENTRIES:
            self._settle_rare_features(then_solve=is_solved and not self._has_many_sides)
        self._merits = -self.prices.of_units(problem)
        if self._taken.any():
            costs = problem.full_costs(self.prices.features)
            self._toll = 3 * float(np.average(costs, weights=self._taken))
        if problem.pieces is None:
            self._offer_trimmed(
                self._complete(self._taken > (0.5 if problem.budget is None else 0.99))
            )

    def _price_the_connection(self) -> None:
        steps = islice(ascend(self._problem, self._relaxed, self._effort), _STEPS_OF_ASCENT)
        for prices, taken in self._for_a_while(steps, _SHARE_FOR_ASCENT):
            self.prices = prices
            self._taken = taken
        self._ascended = self.prices, self._taken
        if self._problem.budget is None and not self._problem.penalty:
            self._dives = _FRUITLESS_DIVES

    def _settle_rare_features(self, then_solve: bool) -> None:
        """Raise the bound. Then price the rest again, with the rare features' units locked in."""
        problem = self._problem
        seconds = min(_SHARE_FOR_RARE * self._effort.seconds_left, _SECONDS_FOR_RARE)
        rare = settle_rare_features(problem, self._relaxed, seconds, self._effort)
        if rare is None:
            return
        self._bound = max(self._bound, rare.bound)
        if not (then_solve and rare.bought.any() and problem.pieces is None):
            return
        rest = problem.with_units(locked_in=problem.locked_in | rare.bought)
        steps = by_interior(rest, self._effort)
        for prices, taken in self._for_a_while(steps, _SHARE_FOR_RARE):
            self.prices = prices.carried(rest, problem)
            self._taken = taken

    def _for_a_while(self, steps: Steps, share_of_time: float) -> Steps:
        """Yield some steps until they have taken a share of the time that is left."""
        stop = time.monotonic() + share_of_time * self._effort.seconds_left
        for step in steps:
            yield step
            if time.monotonic() > stop:
                return

    def _follow(self, steps: Steps, share_of_time: float) -> None:
        for prices, taken in self._for_a_while(steps, share_of_time):
            self._taken = taken
            if (bound := prices.bound(self._problem)) >= self._relaxed_bound:
                self._relaxed = prices
                self._relaxed_bound = bound
                self._bound = max(self._bound, bound)

    def _take_turns(self) -> None:
        problem = self._problem
        work = min(_MOST_FIRST_TURN, _FIRST_WORK_A_UNIT * len(problem.costs))
        next_prices = self.prices
        for turn in count():
            if self._is_done:
                return
            if self._is_turn_to_connect(turn):
                units = self._connect_units(next_prices, 2 * work)
            else:
                units = self._start(turn)
            start = self._complete(units)
            self._offer_trimmed(start)
            if start is not None and not self._is_done:
                features = self._anneal(start, work)
                step = self._generator.uniform(0.1, 0.6)
                mixed = (1 - step) * self.prices.features + step * features
                next_prices = self.prices._replace(features=mixed)
            self._tend_program()
            if self._program and self._effort.pool.workers == 1:
                self._program.run_alone(work / SECOND, self._effort)
                self._collect()
            longest = _SECONDS_AROUND / 2 if self._is_looking_around else 8
            work = min(_GROWTH * work, min(max(self._effort.seconds_left, 1) / 4, longest) * SECOND)
            self._effort.spend(0)

    def _is_turn_to_connect(self, turn: int) -> bool:
        """Under a cap on the pieces, every other turn starts from the cheapest connected units.

        Those know nothing of the boundary, so with a penalty they come second.
        """
        first_turn = 1 if self._problem.penalty else 0
        return self._problem.pieces is not None and turn % 2 == first_turn

    def _complete(self, units: Array) -> Array | None:
        """Make a reserve of some units. If they use up the pieces too soon, keep to few regions."""
        prices = self.prices.of_units(self._problem)
        costs = self._problem.full_costs(self.prices.features)
        reserve = complete_reserve(self._problem, units, prices, self._effort, costs)
        if reserve is None and self._in_few_regions:
            return complete_reserve(self._in_few_regions, units, prices, self._effort)
        return reserve

    def _start(self, turn: int) -> Array:
        """Return the best reserve, or now and then the linear program's, rounded."""
        if self._dives and turn % 4 == 1:
            before = self._cutoff.cost
            growth = self._generator.uniform(1.4, 2.2)
            units = dive(self._problem, *self._ascended, growth, self._effort)
            self._offer_trimmed(self._complete(units))
            self._dives -= self._cutoff.cost == before
            return units
        if self.best is not None and turn % 3:
            return self.best
        rounded: Array = self._taken > self._generator.uniform(0.2, 0.7)
        return rounded

    def _connect_units(self, prices: Prices, work: float) -> Array:
        problem = self._problem
        found = cheapest_connected(
            problem, prices.of_units(problem), self._toll, work, self._effort
        )
        bound = found.bound + prices.constant(problem)
        if bound > self._connected_bound:
            self._connected_bound = bound
            self.prices = prices if found.is_settled else self.prices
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
        last, best, features = anneal(
            problem, start, self.prices.features, heat, work, seed, self._effort
        )
        self._offer(best)
        self._offer_trimmed(self._complete(last))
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
        if last and self._cutoff.cost < _OUTDATED * last.scope.ceiling:
            last.cancel()
            last = None
        elif is_running:
            return
        has_pieces = problem.pieces is not None and len(problem.costs) <= _MOST_UNITS_WITH_FLOWS
        if self._is_done:
            return
        if self._is_looking_around:
            last = None
        if last and (last.scope.with_pieces or not has_pieces):
            if problem.pieces is None:
                self._search_around_best()
            return
        prices = self._relaxed.of_units(problem)
        # Units that lose just over the gap stay open, so that a tie cannot be left outside.
        gap = (1 + _SPARE_GAP) * self._cutoff.cost - self._relaxed_bound
        reach = self._reach(np.abs(prices), gap)
        if reach < _USEFUL_REACH * gap and problem.pieces is None:
            self._search_around_best()
            return
        if self._has_many_sides and reach < gap:
            return
        is_settled = np.abs(prices) > reach
        lower = problem.locked_in | (problem.allowed & is_settled & (prices < 0))
        upper = lower | (problem.allowed & ~is_settled)
        scope = Scope(lower, upper, ceiling=2 * self._cutoff.cost, with_pieces=last is not None)
        self._bound_outside = self._relaxed_bound + reach
        self._program = IntegerProgram(problem, scope, self._effort.seconds_left)
        self._program.start(self.best)

    def _search_around_best(self) -> None:
        """Start HiGHS for a short while, on the units of which the best reserve is least sure."""
        problem = self._problem
        assert self.best is not None
        prices = self.prices.of_units(problem)
        # What flipping each unit would lose, by the prices. The program's own doubts come first.
        losses = np.where(self.best, -prices, prices).clip(0)
        losses[np.abs(self.best - self._taken) > 0.1] = 0
        losses += 1e-9 * np.abs(prices).mean()
        losses *= self._generator.lognormal(0, 1, len(prices))
        free = np.flatnonzero(problem.allowed & ~problem.locked_in)
        if self._program and self._is_looking_around:
            was_quick = self._program.is_finished
            self._around *= 1.25 if was_quick else 0.85
        is_open = np.zeros(len(prices), bool)
        is_open[free[np.argsort(losses[free])[: int(self._around)]]] = True
        self._bound_outside = -math.inf
        scope = Scope(self.best & ~is_open, self.best | is_open, ceiling=2 * self._cutoff.cost)
        self._program = IntegerProgram(
            problem, scope, min(_SECONDS_AROUND, self._effort.seconds_left)
        )
        self._program.start(self.best)

    def _reach(self, losses: Array, gap: float) -> float:
        """Return how far over the bound HiGHS looks: the whole gap, or less if that is too much."""
        problem = self._problem
        entries = np.diff(problem.holdings.starts) + _ENTRIES_FOR_SIDES * bool(problem.penalty)
        entries[problem.locked_in | ~problem.allowed] = 0
        if entries[losses <= gap].sum() <= _MOST_ENTRIES:
            return gap
        order = np.argsort(losses)
        return float(losses[order[np.searchsorted(np.cumsum(entries[order]), _MOST_ENTRIES / 2)]])
