"""Prices for the features and the sides, from the linear program with no connection.

Any prices give a valid bound, which is worked out here and not taken from a solver. Very large maps
use the preconditioned primal-dual method of Pock and Chambolle (2011).
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from skerry.reserves.engine.interior import by_interior_points
from skerry.reserves.engine.problem import Holdings, Problem
from skerry.runtime.arrays import Array, Floats, Int64s
from skerry.runtime.kernels import entry
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.linear_program import (
    NO_ROWS,
    LinearProgram,
    Rows,
    rows_of,
    stack_rows,
    under_both,
)

MOST_SIDES_FOR_SIMPLEX = 8000
_ROUNDING = 1e-13
_LEAST_ENTRY = 1e-8  # HiGHS ignores less. Rounding up excludes no reserve.
_WORK_AN_ENTRY = 4
_LEAST_ROUNDS = 6  # Between two bounds, which cost about as much as a few rounds.


class Prices(NamedTuple):
    """A price for each open feature, and the share of each side's saving that goes to its `a`."""

    features: Array
    shares: Array

    def of_units(self, problem: Problem) -> Array:
        """Return each unit's price, lowered by the most that rounding can have added."""
        savings = 2 * problem.side_costs
        saved = problem.boundaries.by_unit(savings * self.shares, savings * (1 - self.shares))
        features = self._within_caps(problem)
        costs = problem.full_costs(features)
        features[len(problem.open_features) :] = 0
        credits = saved + problem.worth(features)
        prices: Array = (1 - _ROUNDING) * costs - (1 + _ROUNDING) * credits
        return prices

    def constant(self, problem: Problem) -> float:
        """Return what a reserve's objective is at least, beyond the prices of its units."""
        terms = self._within_caps(problem) * problem.needs
        return float(terms.sum() - _ROUNDING * np.abs(terms).sum())

    def _within_caps(self, problem: Problem) -> Array:
        return np.asarray(self.features.clip(0, problem.price_caps))

    def carried(self, problem: Problem, other: Problem) -> "Prices":
        """Return the prices for a problem with other locks, and so with other open features."""
        known = {
            id(x): price
            for (x, _), price in zip(problem.open_features, self.features, strict=False)
        }
        features = np.array([known.get(id(x), 0.0) for x, _ in other.open_features])
        # A budget's price is for a whole number of the costs' last decimal, which may differ.
        budget = (
            self.features[len(known) :].sum() * problem.spending.scale / other.spending.scale
            if other.budget is not None
            else 0
        )
        return self._replace(
            features=np.append(features, [budget] * (len(other.needs) - len(features)))
        )

    def bound(self, problem: Problem) -> float:
        prices = self.of_units(problem)
        taken = problem.locked_in | (problem.allowed & (prices < 0))
        error = _ROUNDING * np.abs(prices[taken]).sum()
        return float(self.constant(problem) + prices[taken].sum() - error)


def no_prices(problem: Problem) -> Prices:
    return Prices(np.zeros(len(problem.needs)), np.full(len(problem.side_costs), 0.5))


def _target_rows(problem: Problem, first_shortfall: int) -> Rows:
    """Return a row for each need. One that may be missed has a column for its shortfall."""
    starts, features, amounts = problem.holdings
    units = np.repeat(np.arange(len(problem.costs), dtype=np.int32), np.diff(starts))
    values = amounts / problem.usual_amounts[features]
    values = np.where(values > 0, values.clip(_LEAST_ENTRY), values)
    least = problem.needs / problem.usual_amounts
    soft = np.flatnonzero(problem.price_caps < np.inf)
    columns = np.append(units, first_shortfall + np.arange(len(soft)))
    return rows_of(np.append(features, soft), columns, np.append(values, least[soft]), least)


def by_simplex(
    problem: Problem, with_sides: bool, effort: Effort
) -> Iterator[tuple[Prices, Array]]:
    """Yield ever better prices, each with how much of every unit is taken, until the best."""
    count = len(problem.costs)
    prices = no_prices(problem)
    rows = []
    costs = prices.of_units(problem)
    if with_sides:
        a, b, *_ = problem.boundaries
        rows.append(under_both(count + np.arange(len(a)), a, b))
        costs = np.append(problem.lone_costs, -2 * problem.side_costs)
    rows.insert(0, _target_rows(problem, len(costs)))
    costs = np.append(costs, np.ones(np.count_nonzero(problem.price_caps < np.inf)))
    program = LinearProgram(costs, np.flatnonzero(problem.locked_in), NO_ROWS, stack_rows(rows))
    lower = np.pad(problem.locked_in, (0, len(costs) - count))
    upper = np.pad(problem.allowed, (0, len(costs) - count), constant_values=True)
    values = None
    while values is None:
        _, values, reduced = program.solve(lower, upper, effort)
        features, sides = np.split(program.duals, [len(problem.needs)])
        prices = prices._replace(features=features / problem.usual_amounts)
        if with_sides:
            at_a, at_b = sides.reshape(2, -1) + 1e-300
            prices = prices._replace(shares=at_a / (at_a + at_b))
        yield prices, (reduced < 0 if values is None else values)[:count]


def by_interior(problem: Problem, effort: Effort) -> Iterator[tuple[Prices, Array]]:
    """Do as `by_simplex` does with no sides, and far sooner on a large program."""
    prices = no_prices(problem)
    for features, taken in by_interior_points(problem, prices.of_units(problem), effort):
        yield prices._replace(features=features), taken


class _Saddle(NamedTuple):
    """The fixed parts of the primal-dual method of Pock and Chambolle."""

    holdings: Holdings
    needs: Annotated[Floats, "features"]
    price_caps: Annotated[Floats, "features"]
    feature_steps: Annotated[Floats, "features"]
    a: Annotated[Int64s, "sides"]
    b: Annotated[Int64s, "sides"]
    side_costs: Annotated[Floats, "sides"]
    costs: Annotated[Floats, "units"]
    unit_steps: Annotated[Floats, "units"]


class _Iterate(NamedTuple):
    taken: Annotated[Floats, "units"]
    ahead: Annotated[Floats, "units"]  # The step's extrapolated point, `2 * new - old`.
    pushes: Annotated[Floats, "units"]
    prices: Annotated[Floats, "features"]
    sums: Annotated[Floats, "features"]
    flows: Annotated[Floats, "sides"]


def by_gradients(
    problem: Problem, start: Prices, taken: Array, effort: Effort
) -> Iterator[tuple[Prices, Array]]:
    """Do as `by_simplex` does, but with no end. It suits a very large program."""
    a, b, *_ = problem.boundaries
    holdings = problem.holdings
    full_costs = problem.full_costs(start.features)
    has_sides = problem.side_costs.any()
    scale = float(4 * problem.side_costs.mean() if has_sides else np.median(full_costs)) or 1.0
    usual = problem.usual_amounts
    entries = problem.boundaries.by_unit(*np.ones((2, len(a)))) + problem.sizes(1 / usual) + 1e-9
    is_free = problem.allowed & ~problem.locked_in
    totals = np.maximum(np.abs(problem.sums(np.ones(len(taken)))), usual)
    costs = no_prices(problem).of_units(problem)
    steps = is_free / (scale * entries)
    saddle = _Saddle(
        holdings,
        problem.needs,
        problem.price_caps,
        scale / (usual * totals),
        a,
        b,
        problem.side_costs,
        costs,
        steps,
    )
    taken = np.where(is_free, taken, problem.locked_in).astype(float)
    state = _Iterate(
        taken,
        taken.copy(),
        np.zeros(len(taken)),
        start.features.copy(),
        np.zeros(len(usual)),
        np.zeros(len(a)),
    )
    work = _WORK_AN_ENTRY * (len(holdings.amounts) + len(a) + len(taken))
    rounds = 1 + SLICE // work
    calls = -(-_LEAST_ROUNDS // rounds)
    while True:
        for _ in range(calls):
            _iterate(saddle, state, scale / 2, rounds)
            effort.spend(work * rounds)
        shares = 0.5 + 0.5 * state.flows / np.maximum(problem.side_costs, 1e-300)
        yield Prices(state.prices.copy(), shares), taken


@entry("state")
def _iterate(saddle: _Saddle, state: _Iterate, side_step: float, rounds: int) -> None:
    starts, features, amounts = saddle.holdings
    for _ in range(rounds):
        state.pushes[:] = 0
        state.sums[:] = 0
        for side in range(len(saddle.a)):
            a = saddle.a[side]
            b = saddle.b[side]
            flow = state.flows[side] + side_step * (state.ahead[b] - state.ahead[a])
            flow = min(max(flow, -saddle.side_costs[side]), saddle.side_costs[side])
            state.flows[side] = flow
            state.pushes[a] -= flow
            state.pushes[b] += flow
        for unit in range(len(state.taken)):
            price = saddle.costs[unit] + state.pushes[unit]
            for place in range(starts[unit], starts[unit + 1]):
                price -= state.prices[features[place]] * amounts[place]
            taken = min(max(state.taken[unit] - saddle.unit_steps[unit] * price, 0.0), 1.0)
            state.ahead[unit] = 2 * taken - state.taken[unit]
            state.taken[unit] = taken
            if state.ahead[unit]:
                for place in range(starts[unit], starts[unit + 1]):
                    state.sums[features[place]] += state.ahead[unit] * amounts[place]
        for feature in range(len(state.prices)):
            rise = saddle.feature_steps[feature] * (saddle.needs[feature] - state.sums[feature])
            price = max(state.prices[feature] + rise, 0.0)
            state.prices[feature] = min(price, saddle.price_caps[feature])
