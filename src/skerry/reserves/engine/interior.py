"""The linear program with no sides, by the interior-point method of Mehrotra (1992).

There are far fewer features than units, so each step solves only a small system, with a row for
each feature.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from skerry.reserves.engine.problem import Holdings, Problem
from skerry.runtime.arrays import Array, FloatMatrix, Floats
from skerry.runtime.kernels import entry
from skerry.runtime.threads import spans
from skerry.steiner.effort import SECOND, Effort

_MOST_STEPS = 150
_SETTLED = 1e-7  # The gap at which it stops, as a share of the objective.
_TO_THE_EDGE = 0.9995  # Of the longest step that stays inside.
_DEAR = 1e7  # What lacking a usual amount costs where a target must be met, in usual costs.
_MOST_FEATURES = 3000
_MOST_WORK_A_STEP = SECOND
_UNITS_AT_A_TIME = 1 << 14


def _work_a_step(problem: Problem) -> float:
    products = float(np.square(np.diff(problem.holdings.starts), dtype=float).sum())
    return products / 2 + len(problem.needs) ** 3 / 20 + 200 * len(problem.costs)


def suits_interior_points(problem: Problem) -> bool:
    is_quick = _work_a_step(problem) < max(_MOST_WORK_A_STEP, 1000 * len(problem.costs))
    return is_quick and 0 < len(problem.needs) <= _MOST_FEATURES


@entry("matrix")
def _add_products(
    holdings: Holdings,
    weights: Floats,
    units: tuple[int, int],
    matrix: Annotated[FloatMatrix, "features", "features"],
) -> None:
    """Add the weighted products of each unit's amounts to a matrix's lower triangle."""
    starts, features, amounts = holdings
    for unit in range(units[0], units[1]):
        if weights[unit]:
            for place in range(starts[unit], starts[unit + 1]):
                row = matrix[features[place]]
                weighted = weights[unit] * amounts[place]
                for other in range(starts[unit], place + 1):
                    row[np.uint64(features[np.uint64(other)])] += (
                        weighted * amounts[np.uint64(other)]
                    )


class _Program:
    """The free units' program, scaled so that a usual cost and a usual amount are 1.

    `primal` has each unit's share taken and left, and each feature's lack and surplus. `dual` has
    the prices that keep each of those from going below 0. The last are the features' own.
    """

    def __init__(self, problem: Problem, costs: Array) -> None:
        self._problem = problem
        self._free = np.flatnonzero(problem.allowed & ~problem.locked_in)
        self._usual = problem.usual_amounts
        costs = costs[self._free]
        caps = problem.price_caps * self._usual
        sizes = (
            np.abs(costs)
            + problem.worth(np.where(caps < np.inf, problem.price_caps, 0))[self._free]
        )
        self._unit = float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
        self._costs = costs / self._unit
        self._needs = (problem.needs - problem.sums(problem.locked_in)) / self._usual
        caps = np.minimum(caps / self._unit, _DEAR)
        prices = np.minimum(caps / 2, 1 / max(float(problem.sizes(1 / self._usual).mean()), 1))
        reduced = self._costs - self._worth(prices)
        spare = 1 + np.abs(reduced) / 10
        self.dual = np.concatenate(
            [reduced.clip(0) + spare, spare - reduced.clip(None, 0), caps - prices, prices]
        )
        count = len(self._free)
        self._cuts = np.cumsum([count, count, len(prices)])
        taken = self.dual[count : 2 * count] / (self.dual[:count] + self.dual[count : 2 * count])
        self.primal = np.concatenate([taken, 1 - taken, 1 / self.dual[2 * count :]])

    def _by_unit(self, values: Array) -> Array:
        full = np.zeros(len(self._problem.costs))
        full[self._free] = values
        return full

    def _worth(self, prices: Array) -> Array:
        return np.asarray(self._problem.worth(prices / self._usual)[self._free])

    def _sums(self, taken: Array) -> Array:
        return np.asarray(self._problem.sums(self._by_unit(taken)) / self._usual)

    @property
    def prices(self) -> Array:
        return np.asarray(self.dual[self._cuts[-1] :] * self._unit / self._usual)

    @property
    def taken(self) -> Array:
        return np.asarray(self._by_unit(self.primal[: len(self._free)]) + self._problem.locked_in)

    @property
    def is_settled(self) -> bool:
        size = np.abs(self._costs) @ self.primal[: len(self._free)] + 1
        size += np.abs(self._needs) @ self.dual[self._cuts[-1] :]
        return not (self.primal * self.dual).sum() > _SETTLED * size

    def step(self, effort: Effort) -> None:
        """Predict a step to the optimum, and correct it toward the middle of the inside."""
        ratios = np.split(self.dual / self.primal, self._cuts)
        weights = 1 / (ratios[0] + ratios[1])
        inverse = np.linalg.inv(
            self._normal_matrix(weights, effort) + np.diag(1 / ratios[2] + 1 / ratios[3])
        )
        products = self.primal * self.dual
        primal, dual = self._direction(inverse, weights, -products)
        reached = (self.primal + _longest(self.primal, primal) * primal) * (
            self.dual + _longest(self.dual, dual) * dual
        )
        middle = (reached.sum() / products.sum()) ** 2 * products.mean()
        primal, dual = self._direction(inverse, weights, middle - products - primal * dual)
        self.primal += _TO_THE_EDGE * _longest(self.primal, primal) * primal
        self.dual += _TO_THE_EDGE * _longest(self.dual, dual) * dual

    def _normal_matrix(self, weights: Array, effort: Effort) -> Array:
        by_unit = self._by_unit(weights)
        lower = np.zeros((len(self._usual),) * 2)
        for units in spans(len(by_unit), _UNITS_AT_A_TIME):
            _add_products(self._problem.holdings, by_unit, units, lower)
            effort.check_time()
        matrix: Array = (lower + np.tril(lower, -1).T) / np.outer(self._usual, self._usual)
        matrix[np.diag_indices_from(matrix)] *= 1 + 1e-12  # Two features may be the same.
        return matrix

    def _direction(self, inverse: Array, weights: Array, changes: Array) -> tuple[Array, Array]:
        """Return Newton's step by which each primal value times its dual changes by so much."""
        taken, _, lack, surplus = np.split(self.primal, self._cuts)
        *_, room, prices = np.split(self.dual, self._cuts)
        for_taken, for_left, *_ = np.split(changes / self.primal, self._cuts)
        *_, for_lack, for_surplus = np.split(changes, self._cuts)
        pushes = for_taken - for_left
        unmet = self._needs - lack + surplus - self._sums(taken + weights * pushes)
        rises = inverse @ (unmet - for_lack / room + for_surplus / prices)
        more = weights * (self._worth(rises) + pushes)
        primal = np.concatenate(
            [
                more,
                -more,
                (for_lack + lack * rises) / room,
                (for_surplus - surplus * rises) / prices,
            ]
        )
        return primal, (changes - self.dual * primal) / self.primal


def _longest(values: Array, changes: Array) -> float:
    """Return the share of some changes, up to 1, that leaves no value negative."""
    return 1 / max(1.0, -float((changes / values).min()))


def by_interior_points(
    problem: Problem, costs: Array, effort: Effort
) -> Iterator[tuple[Array, Array]]:
    """Yield ever better prices of the features, each with how much of every unit is taken."""
    program = _Program(problem, costs)
    work = _work_a_step(problem)
    for _ in range(_MOST_STEPS):
        try:
            with np.errstate(over="raise", invalid="raise", divide="raise"):
                program.step(effort)
        except (FloatingPointError, np.linalg.LinAlgError):  # The last prices still give a bound.
            return
        effort.spend(work)
        yield program.prices, program.taken
        if program.is_settled:
            return
