"""Why no reserve exists, where that is plain, and otherwise which units one can use."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from skerry.errors import InputError
from skerry.formatting import counted, in_figures
from skerry.reserves.engine.integer_program import IntegerProgram, Scope
from skerry.reserves.engine.problem import DOUBT, Boundaries, Feature, Problem
from skerry.runtime.arrays import Array
from skerry.steiner.effort import Effort
from skerry.steiner.precision import EXACT_SUMS

_UNITS_NAMED = 5
_SECONDS_FOR_REGIONS = 5
_SHARE_FOR_REGIONS = 0.5  # Of the time left.


def narrow_problem(problem: Problem, name_of: Callable[[int], str]) -> Problem:
    """Return the problem without the units that are out of reach, or name what rules out all."""
    if problem.budget is not None:
        problem = _within_budget(problem, problem.budget)
    unmet = _unmet(problem, problem.allowed, "the units that are not locked out")
    if problem.pieces is None:
        _refuse(unmet)
        return problem
    regions, count = problem.graph.components(problem.allowed)
    locked = np.unique(regions[problem.locked_in])
    is_cut_off = len(locked) > problem.pieces
    _refuse(_cut_off(problem, regions, locked, name_of) if is_cut_off else None, unmet)
    if len(locked) == problem.pieces:
        allowed = np.isin(regions, locked)
        _refuse(_unmet(problem, allowed, "the units that are joined to the locked-in ones"))
        return problem.with_units(allowed=allowed)
    if problem.pieces > 1 or count < 2 or problem.budget is not None:
        return problem
    is_able = np.arange(count + 1) > 0
    for feature, target in problem.open_features:
        held = np.bincount(regions[feature.units], feature.amounts, count + 1)
        is_able &= held >= feature.need(target) * (1 - DOUBT)
        if not is_able.any():
            raise InputError(
                f"no reserve exists in one piece: the units make {count:,} regions, and none holds "
                f"the target of {feature.name!r:.60} along with the others"
            )
    return problem.with_units(allowed=is_able[regions])


def _within_budget(problem: Problem, budget: Fraction) -> Problem:
    """Return the problem without the units that cost more than the locked-in ones leave."""
    spent = problem.spending.held(problem.locked_in)
    if spent > budget:
        _refuse(
            f"the locked-in units alone cost {in_figures(float(spent))}, which is over the "
            f"budget of {in_figures(float(budget))}"
        )
    is_too_dear = problem.costs > float(min(budget, problem.spending.total) - spent) * (1 + DOUBT)
    allowed = problem.locked_in | (problem.allowed & ~is_too_dear)
    return problem.with_units(allowed=allowed, costs=np.where(allowed, problem.costs, 0))


def in_fewest_regions(problem: Problem, effort: Effort) -> Problem | None:
    """Return the problem in few regions that can meet the targets, with a locked unit in each.

    That is `None` if no choice of regions is needed, or none is found.
    """
    if problem.pieces is None or problem.budget is not None:
        return None
    regions, count = problem.graph.components(problem.allowed)
    if count <= problem.pieces:
        return None
    numbers = np.arange(count + 1)
    features = [_by_region(feature, regions, count) for feature in problem.features]
    sizes = np.bincount(regions, minlength=count + 1)
    region_cost = 2.0 * sizes.sum()
    costs = region_cost - sizes  # The larger of equally many regions leave more choice.
    no_sides = Boundaries(numbers[:0], numbers[:0], np.zeros(0), np.zeros(count + 1))
    is_locked = np.isin(numbers, regions[problem.locked_in])
    cover = Problem(costs, no_sides, features, problem.targets, 0, None, is_locked, numbers > 0)
    seconds = min(_SECONDS_FOR_REGIONS, _SHARE_FOR_REGIONS * effort.seconds_left)
    program = IntegerProgram(cover, Scope(is_locked, numbers > 0), seconds)
    program.solve(effort)
    if program.found is None:
        return None
    fewest = math.ceil(max(min(program.bound, cover.objective(program.found)), 0) / region_cost)
    if fewest > problem.pieces:
        _refuse(f"the targets lie in regions that need at least {fewest} pieces")
    locked_in = problem.locked_in.copy()
    usefulness = problem.worth(1 / problem.needs)
    for region in np.flatnonzero(program.found & ~is_locked):
        locked_in[np.argmax(np.where(regions == region, usefulness, -1))] = True
    return problem.with_units(locked_in=locked_in, allowed=program.found[regions])


def _by_region(feature: Feature, regions: Array, count: int) -> Feature:
    """Add up a feature in each region. Sums that may be rounded are raised, to lose no reserve."""
    amounts: Array = np.bincount(regions[feature.units], feature.amounts, count + 1)
    if not feature.is_whole or amounts.sum() >= EXACT_SUMS:
        amounts = amounts * (1 + DOUBT)
    holders = np.flatnonzero(amounts)
    return Feature(feature.name, holders, amounts[holders], feature.scale)


def _refuse(*causes: str | None) -> None:
    if any(causes):
        raise InputError("no reserve exists: " + ". Also, ".join(filter(None, causes)))


def _unmet(problem: Problem, allowed: Array, units: str) -> str | None:
    pairs = zip(problem.features, problem.targets, strict=True)
    unmet = [(each, target) for each, target in pairs if not each.meets(target, allowed)]
    if not unmet or problem.budget is not None:
        return None
    feature, target = unmet[0]
    more = f"; likewise for {counted(len(unmet) - 1, 'other feature')}" if unmet[1:] else ""
    return (
        f"the target of {feature.name!r:.60} is {in_figures(float(target))}, but "
        f"{'all units' if allowed.all() else units} hold {in_figures(float(feature.held(allowed)))}"
        f"{more}"
    )


def _cut_off(problem: Problem, regions: Array, locked: Array, name_of: Callable[[int], str]) -> str:
    largest = locked[np.argsort(-np.bincount(regions)[locked], kind="stable")[: problem.pieces]]
    apart = np.flatnonzero(problem.locked_in & ~np.isin(regions, largest)).tolist()
    names = ", ".join(map(name_of, apart[:_UNITS_NAMED])) + (
        ", ..." if apart[_UNITS_NAMED:] else ""
    )
    return (
        f"locked-out units or gaps cut off {counted(len(apart), 'locked-in unit')} from the "
        f"others, {names}, so it needs {len(locked)} pieces"
    )
