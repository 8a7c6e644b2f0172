"""A bound that takes whole units for the rare features, and only prices the others.

The linear program buys parts of units, which matters little to a feature that thousands hold. The
rare features alone make a small integer program, at costs that are less what the others would pay.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from skerry.reserves.engine.integer_program import IntegerProgram, Scope
from skerry.reserves.engine.problem import Problem
from skerry.reserves.engine.relaxation import Prices
from skerry.runtime.arrays import Array
from skerry.steiner.effort import Effort

# On Washington, HiGHS settles so many amounts in seconds, and four times as many not.
_MOST_ENTRIES = 13_000
_ROUNDING = 1e-12


class Rare(NamedTuple):
    """`bought` are the units that are not worth their cost but for the rare features."""

    bound: float
    bought: Array


def settle_rare_features(
    problem: Problem, prices: Prices, seconds: float, effort: Effort
) -> Rare | None:
    """Solve for the rare features, if there are any. The problem must have no budget."""
    sizes = np.array([len(feature.units) for feature, _ in problem.open_features])
    order = np.argsort(sizes, kind="stable")
    rare = order[np.cumsum(sizes[order]) <= _MOST_ENTRIES]
    if not len(rare):
        return None
    others = prices._replace(features=prices.features.copy())
    others.features[rare] = 0
    costs = others.of_units(problem)
    taken = problem.locked_in | (problem.allowed & (costs <= 0))
    rows = [problem.open_features[number] for number in rare.tolist()]
    targets: list[Fraction] = [target for _, target in rows]
    cover = problem.with_units(
        costs=np.where(taken | ~problem.allowed, 0, costs),
        features=[feature for feature, _ in rows],
        targets=targets,
        penalty=0,
        pieces=None,
        locked_in=taken,
    )
    is_useful = problem.allowed & (cover.worth(np.ones(len(cover.needs))) > 0)
    program = IntegerProgram(cover, Scope(taken, taken | is_useful), seconds)
    program.solve(effort)
    if program.found is None:
        return None
    extra = max(min(program.bound, cover.objective(program.found)), 0) * (1 - _ROUNDING)
    return Rare(math.nextafter(others.bound(problem) + extra, -math.inf), program.found & ~taken)
