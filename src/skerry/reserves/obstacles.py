"""Why no reserve exists, where that is plain, and otherwise which units one can use."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skerry.errors import InputError
from skerry.formatting import counted, in_figures
from skerry.reserves.integer_program import IntegerProgram
from skerry.reserves.problem import DOUBT, Boundaries, Feature, Problem
from skerry.runtime.arrays import Array

_UNITS_NAMED = 5
_SECONDS_FOR_REGIONS = 5


def narrowed(problem: Problem, name_of: Callable[[int], str]) -> Problem:
    """Return the problem without the units that are out of reach, or name what rules out all."""
    regions, count = problem.graph.components(problem.allowed)
    locked = np.unique(regions[problem.locked_in])
    is_cut_off = problem.pieces is not None and len(locked) > problem.pieces
    _refuse(
        _cut_off(problem, regions, locked, name_of) if is_cut_off else None,
        _unmet(problem, problem.allowed, "the units that are not locked out"),
    )
    if problem.pieces is None:
        return problem
    if len(locked) == problem.pieces:
        allowed = np.isin(regions, locked)
        _refuse(_unmet(problem, allowed, "the units that are joined to the locked-in ones"))
        return replace(problem, allowed=allowed)
    if problem.pieces > 1 or count < 2:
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
    return replace(problem, allowed=is_able[regions])


def in_fewest_regions(problem: Problem) -> Problem | None:
    """Return the problem in few regions that can meet the targets, with a locked unit in each.

    That is `None` if no choice of regions is needed, or none is found.
    """
    regions, count = problem.graph.components(problem.allowed)
    if problem.pieces is None or count <= problem.pieces:
        return None
    numbers = np.arange(count + 1)
    features = [
        Feature(
            each.name,
            numbers,
            np.bincount(regions[each.units], each.amounts, count + 1),
            each.scale,
        )
        for each in problem.features
    ]
    sizes = np.bincount(regions, minlength=count + 1)
    costs = 1 - sizes / (2 * sizes.sum())  # The larger of equally many regions leave more choice.
    no_sides = Boundaries(numbers[:0], numbers[:0], np.zeros(0), np.zeros(count + 1))
    is_locked = np.isin(numbers, regions[problem.locked_in])
    cover = Problem(costs, no_sides, features, problem.targets, 0, None, is_locked, numbers > 0)
    program = IntegerProgram(cover, is_locked, numbers > 0, False, _SECONDS_FOR_REGIONS)
    program.run()
    if problem.pieces < program.bound < math.inf:
        _refuse(f"the targets lie in regions that need at least {math.ceil(program.bound)} pieces")
    if program.found is None:
        return None
    locked_in = problem.locked_in.copy()
    usefulness = problem.worth(1 / problem.needs)
    for region in np.flatnonzero(program.found & ~is_locked):
        locked_in[np.argmax(np.where(regions == region, usefulness, -1))] = True
    return replace(problem, locked_in=locked_in, allowed=program.found[regions])


def _refuse(*causes: str | None) -> None:
    if any(causes):
        raise InputError("no reserve exists: " + ". Also, ".join(filter(None, causes)))


def _unmet(problem: Problem, allowed: Array, units: str) -> str | None:
    pairs = zip(problem.features, problem.targets, strict=True)
    unmet = [(each, target) for each, target in pairs if each.held(allowed) < target]
    if not unmet:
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
