"""Settling the units that every good reserve holds or avoids, so that their costs hide no others.

Planners exclude a unit with a cost such as 9999999999. Beside that, real costs look like rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from skerry.reserves.engine.paths import complete_reserve
from skerry.reserves.engine.problem import Problem
from skerry.steiner.effort import Effort


class Presolved(NamedTuple):
    """A reserve's objective is its objective in this `problem`, plus `fixed`."""

    problem: Problem
    fixed: float


def presolve(problem: Problem, effort: Effort) -> Presolved:
    if problem.budget is not None:
        return Presolved(problem, 0.0)
    problem = _exclude_prohibitive(problem, effort)
    locked_in = problem.locked_in.copy()
    for feature, target in problem.open_features:
        effort.check_time()
        spare = (feature.held(problem.allowed) - target) * feature.scale
        most = math.nextafter(float(spare), math.inf) if spare != float(spare) else float(spare)
        locked_in[feature.units[feature.amounts > most]] = True
    locked_in &= problem.allowed
    costs = np.where(problem.allowed & ~locked_in, problem.costs, 0)
    fixed = math.fsum(problem.costs[locked_in])
    return Presolved(problem.with_units(costs=costs, locked_in=locked_in), fixed)


def _exclude_prohibitive(problem: Problem, effort: Effort) -> Problem:
    """Exclude the units that each cost more than a whole reserve of cheaper ones."""
    costs = np.sort(problem.costs[problem.allowed & ~problem.locked_in])
    outline = problem.side_costs.sum() + problem.penalty * problem.boundaries.exposed.sum()
    cheaper = np.cumsum(np.append(outline, costs))[:-1]
    for least in costs[costs > 2 * cheaper]:  # The 2 allows for rounding in the sums.
        effort.check_time()
        allowed = problem.locked_in | (problem.allowed & (problem.costs < least))
        if problem.meets_targets(allowed):
            cheap = problem.with_units(allowed=allowed, costs=np.where(allowed, problem.costs, 0))
            if cheap.has_few_pieces(allowed):
                return cheap
            if complete_reserve(cheap, allowed, cheap.costs, effort) is not None:
                return cheap
    return problem
