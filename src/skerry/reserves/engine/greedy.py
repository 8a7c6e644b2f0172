"""Quick reserves, by one pass over the units in order of their worth for their cost."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.reserves.engine.problem import DOUBT, Holdings, Problem
from skerry.runtime.arrays import Array, Bools, Floats, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.steiner.graph import Graph


class _Land(NamedTuple):
    graph: Graph
    arc_costs: Annotated[Floats, "arcs"]
    costs: Annotated[Floats, "units"]
    holdings: Holdings
    needs: Annotated[Floats, "features"]  # With room for rounding.
    price_caps: Annotated[Floats, "features"]
    keeps_pieces: bool


def _land_of(problem: Problem) -> _Land:
    _, features, amounts = problem.holdings
    is_rounded = np.bincount(features, amounts != np.rint(amounts), len(problem.needs)) > 0
    needs = problem.needs + DOUBT * np.abs(problem.needs) * is_rounded
    has_cap = problem.pieces is not None
    return _Land(
        problem.graph,
        problem.arc_costs,
        problem.lone_costs,
        problem.holdings,
        needs,
        problem.price_caps,
        has_cap,
    )


@kernel
def _flip_change(land: _Land, chosen: Array, sums: Array, unit: int) -> tuple[float, int]:
    """Return what flipping a unit adds to the objective, and its chosen neighbours' number.

    That is infinite if it takes from what must be met, and minus that if it only adds to it.
    """
    sign = -1.0 if chosen[unit] else 1.0
    change = sign * land.costs[unit]
    touching = 0
    for arc in range(land.graph.starts[unit], land.graph.starts[unit + 1]):
        if chosen[land.graph.heads[arc]]:
            change -= sign * 2 * land.arc_costs[arc]
            touching += 1
    starts, features, amounts = land.holdings
    for place in range(starts[unit], starts[unit + 1]):
        lacking = land.needs[features[place]] - sums[features[place]]
        more = max(lacking - sign * amounts[place], 0.0) - max(lacking, 0.0)
        if more:
            change += more * land.price_caps[features[place]]
    return change, touching


@entry("chosen", "sums")
def _flip_gainful(
    land: _Land,
    order: Int64s,
    chosen: Annotated[Bools, "units"],
    sums: Annotated[Floats, "features"],
) -> None:
    """Flip each unit in turn if that gains or is a free drop, and parts or starts no piece."""
    starts, features, amounts = land.holdings
    for unit in order:
        change, touching = _flip_change(land, chosen, sums, unit)
        if chosen[unit]:
            flips = change <= 0 and not (land.keeps_pieces and touching > 1)
        else:
            flips = change < 0 and not (land.keeps_pieces and touching == 0)
        if flips:
            for place in range(starts[unit], starts[unit + 1]):
                sums[features[place]] += -amounts[place] if chosen[unit] else amounts[place]
            chosen[unit] = not chosen[unit]


def trim_and_fill(problem: Problem, chosen: Array, merits: Array) -> Array:
    """Drop the units of no use, from the least merit. Then add those of some, from the most."""
    land = _land_of(problem)
    order = np.argsort(merits, kind="stable")
    order = order[(problem.allowed & ~problem.locked_in)[order]]
    chosen = chosen.copy()
    sums = problem.sums(chosen)
    _flip_gainful(land, order[chosen[order]], chosen, sums)
    _flip_gainful(land, order[~chosen[order]][::-1].copy(), chosen, sums)
    return chosen


def merits_at(problem: Problem, prices: Array) -> Array:
    """Return each unit's worth for its cost, at some prices of the features."""
    prices = np.where(np.arange(len(prices)) < len(problem.open_features), prices, 0)
    costs = problem.lone_costs if problem.budget is None else problem.costs
    with np.errstate(over="ignore"):
        return np.asarray(problem.worth(prices) / np.maximum(costs, 1e-300))


def greedy_units(problem: Problem) -> tuple[Array, Array]:
    """Return units that meet the targets or use up the budget, in any pieces, and their merits."""
    land = _land_of(problem)._replace(
        keeps_pieces=False, costs=problem.own_costs, arc_costs=0 * problem.arc_costs
    )
    free = np.flatnonzero(problem.allowed & ~problem.locked_in)
    merits = merits_at(problem, 1 / np.maximum(np.abs(problem.needs), 1e-300))
    order = free[np.argsort(-merits[free], kind="stable")]
    chosen = problem.locked_in.copy()
    sums = problem.sums(chosen)
    _flip_gainful(land, order, chosen, sums)
    if problem.budget is None:
        _flip_gainful(land, order[chosen[order]][::-1].copy(), chosen, sums)
    return chosen, merits
