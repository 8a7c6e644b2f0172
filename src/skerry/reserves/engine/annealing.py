"""Simulated annealing by adding and dropping single units, with prices that follow the targets.

A shortfall is paid for by an augmented Lagrangian. It is smooth, so a unit can go before the one
that replaces it has come. The objective is Marxan's (Ball, Possingham and Watts, 2009).
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.reserves.engine.problem import Holdings, Problem
from skerry.runtime.arrays import Array, Bools, Floats, Int32s, Int64s
from skerry.runtime.floats import greater, lesser
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.randomness import next_share
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.graph import Graph

_LEAST_STAGES = 40  # The fewest temperatures in one run.
_COOLING = 0.02  # The last temperature, as a share of the first.
_LAST_PART = 0.3  # Of the stages, in which shortfalls become ever dearer.
_STIFFNESS = 0.3  # Of the penalty on a shortfall, in first temperatures.
_PRICE_STEP = 0.02  # How quickly a feature's price follows its shortfall.
_LATE_PRICE_STEP = 0.5  # Late in a run prices rise faster, so that it ends on target.
_MOST_UNITS_SEARCHED = 60  # To see whether dropping a unit would part a piece.
_SWEEPS_A_LISTING = 12
_UNPRICED = 1e-4  # In first temperatures. An interior point leaves no price at exactly 0.
_WORK, _PIECES, _MARK = range(1, 4)  # The first is for random numbers.


class _Land(NamedTuple):
    graph: Graph
    arc_costs: Annotated[Floats, "arcs"]
    costs: Annotated[Floats, "units"]
    is_free: Annotated[Bools, "units"]
    holdings: Holdings
    needs: Annotated[Floats, "features"]
    price_caps: Annotated[Floats, "features"]


class _State(NamedTuple):
    chosen: Annotated[Bools, "units"]
    best: Annotated[Bools, "units"]
    movable: Annotated[Int32s, "units"]
    queue: Annotated[Int32s, "units"]
    marks: Annotated[Int64s, "units"]
    sums: Annotated[Floats, "features"]
    prices: Annotated[Floats, "features"]
    stiffness: Annotated[Floats, "features"]
    objectives: Annotated[Floats, 2]  # Of `chosen` but for its shortfall, and of `best`.
    counters: Annotated[Int64s, 4]


class Annealed(NamedTuple):
    """The last set, the best reserve or else the start, and the features' prices on the way."""

    last: Array
    best: Array
    prices: Array


def anneal(
    problem: Problem,
    start: Array,
    prices: Array,
    heat: float,
    work: float,
    seed: int,
    effort: Effort,
    tolls: Array | float = 0.0,
) -> Annealed:
    """Improve some units. `heat` is the first temperature, as a share of a unit's usual cost.

    `tolls` are added to the units' costs.
    """
    count = len(start)
    is_free = problem.allowed & ~problem.locked_in
    land = _Land(
        problem.graph,
        problem.arc_costs,
        problem.lone_costs + tolls,
        is_free,
        problem.holdings,
        problem.needs,
        problem.price_caps,
    )
    some = start if start.any() else problem.allowed
    first = heat * problem.usual_cost(prices, some)
    is_priced = (prices > _UNPRICED * first / problem.usual_amounts) & (
        prices < 0.99 * problem.price_caps
    )
    shared = np.mean(problem.sizes(is_priced / problem.usual_amounts)[some])
    objective = problem.objective(start) + float((start * tolls).sum())
    shortfall = 0 if problem.budget is None else problem.shortfall(start)
    stiffness = _STIFFNESS * first / max(float(shared), 1) / problem.usual_amounts**2
    movable, queue = np.empty((2, count), np.int32)
    state = _State(
        chosen=start.copy(),
        best=start.copy(),
        movable=movable,
        queue=queue,
        marks=np.zeros(count, np.int64),
        sums=problem.sums(start),
        prices=prices.copy(),
        stiffness=stiffness,
        objectives=np.array(
            [objective - shortfall, objective if problem.is_reserve(start) else np.inf]
        ),
        counters=np.array([seed << 36, 0, 0, 0]),
    )
    stages = max(_LEAST_STAGES, int(work / SLICE))
    growth = 1000 ** (1 / (_LAST_PART * stages))
    mean_prices = prices.copy()
    for stage in range(stages):
        done = stage / stages
        is_late = done > 1 - _LAST_PART
        if problem.pieces is not None:
            state.counters[_PIECES] = problem.graph.components(state.chosen)[1]
        temperature = first * _COOLING**done
        effort.spend(_anneal(land, state, temperature, problem.pieces or 0, is_late, work / stages))
        if is_late:
            stiffness[(state.sums < problem.needs) | (problem.price_caps < np.inf)] *= growth
        else:
            mean_prices += (state.prices - mean_prices) * 6 / stages
    return Annealed(state.chosen, state.best, mean_prices)


@kernel
def _change_in_objective(land: _Land, state: _State, unit: int) -> tuple[float, int]:
    """Return what flipping a unit costs, and how many of its neighbours are chosen."""
    cost = land.costs[unit]
    touching = 0
    for arc in range(land.graph.starts[unit], land.graph.starts[unit + 1]):
        if state.chosen[land.graph.heads[arc]]:
            cost -= 2 * land.arc_costs[arc]
            touching += 1
    state.counters[_WORK] += 25
    return (-cost if state.chosen[unit] else cost), touching


@kernel
def _penalty_at(price: float, cap: float) -> float:
    """Return the integral of a price that stays between 0 and its cap."""
    paid = lesser(greater(price, 0.0), cap)
    return paid * (price - paid / 2)


@kernel
def _change_in_penalty(land: _Land, state: _State, unit: int) -> float:
    starts, features, amounts = land.holdings
    sign = 1.0 if state.chosen[unit] else -1.0
    change = 0.0
    for place in range(starts[unit], starts[unit + 1]):
        feature = features[place]
        stiffness = state.stiffness[feature]
        before = state.prices[feature] + stiffness * (land.needs[feature] - state.sums[feature])
        after = before + sign * stiffness * amounts[place]
        if before > 0 or after > 0:
            cap = land.price_caps[feature]
            change += (_penalty_at(after, cap) - _penalty_at(before, cap)) / stiffness
    state.counters[_WORK] += 6 * (starts[unit + 1] - starts[unit])
    return change


@kernel
def _stays_joined(land: _Land, state: _State, unit: int, touching: int) -> bool:
    """Return whether a short search finds the unit's chosen neighbours joined without it."""
    starts, heads, _ = land.graph
    state.counters[_MARK] += 2
    seen = state.counters[_MARK]
    wanted = seen - 1
    for other in heads[starts[unit] : starts[unit + 1]]:
        if state.chosen[other]:
            state.marks[other] = wanted
            state.queue[0] = other
    state.marks[unit] = state.marks[state.queue[0]] = seen
    found = size = 1
    scanned = 0
    while scanned < min(size, _MOST_UNITS_SEARCHED) and found < touching:
        node = state.queue[scanned]
        scanned += 1
        for other in heads[starts[node] : starts[node + 1]]:
            if state.chosen[other] and state.marks[other] != seen:
                found += int(state.marks[other] == wanted)
                state.marks[other] = seen
                state.queue[size] = other
                size += 1
    state.counters[_WORK] += 20 * scanned
    return found == touching


@kernel
def _keeps_pieces(land: _Land, state: _State, unit: int, touching: int, most: int) -> bool:
    """Return whether a flip keeps to the cap, and count it. The count is never too low."""
    if touching:
        return not state.chosen[unit] or touching == 1 or _stays_joined(land, state, unit, touching)
    if not state.chosen[unit] and state.counters[_PIECES] >= most:
        return False
    state.counters[_PIECES] += -1 if state.chosen[unit] else 1
    return True


@kernel
def _list_movable(land: _Land, state: _State, temperature: float, most_pieces: int) -> int:
    """List the units whose flip is not far from being accepted, and return how many."""
    count = 0
    for unit in range(len(state.chosen)):
        if land.is_free[unit]:
            change, touching = _change_in_objective(land, state, unit)
            if touching or state.chosen[unit] or not 0 < most_pieces <= state.counters[_PIECES]:
                margin = 6 * temperature + 0.05 * abs(change)
                for arc in range(land.graph.starts[unit], land.graph.starts[unit + 1]):
                    margin += land.arc_costs[arc] / 2
                if change + _change_in_penalty(land, state, unit) < margin:
                    state.movable[count] = unit
                    count += 1
    return count


@kernel
def _try_flip(land: _Land, state: _State, unit: int, temperature: float, most_pieces: int) -> None:
    change, touching = _change_in_objective(land, state, unit)
    margin = -temperature * math.log(1 - next_share(state.counters))
    if change + _change_in_penalty(land, state, unit) > margin:
        return
    if most_pieces and not _keeps_pieces(land, state, unit, touching, most_pieces):
        return
    starts, features, amounts = land.holdings
    sign = -1.0 if state.chosen[unit] else 1.0
    for place in range(starts[unit], starts[unit + 1]):
        state.sums[features[place]] += sign * amounts[place]
    state.chosen[unit] = not state.chosen[unit]
    state.objectives[0] += change
    if state.objectives[0] < state.objectives[1]:
        _keep_if_complete(land, state)


@kernel
def _keep_if_complete(land: _Land, state: _State) -> None:
    objective = state.objectives[0]
    for feature in range(len(land.needs) - 1, -1, -1):  # Any budget is the last.
        if state.sums[feature] < land.needs[feature]:
            objective += land.price_caps[feature] * (land.needs[feature] - state.sums[feature])
            if objective >= state.objectives[1]:
                return
    state.objectives[1] = objective
    for unit in range(len(state.chosen)):
        state.best[unit] = state.chosen[unit]
    state.counters[_WORK] += len(state.chosen) // 8


@entry("state")
def _anneal(
    land: _Land, state: _State, temperature: float, most_pieces: int, is_late: bool, work: float
) -> int:
    state.counters[_WORK] = 0
    while state.counters[_WORK] < work:
        state.counters[_WORK] += 1000
        count = _list_movable(land, state, temperature, most_pieces)
        for _ in range(_SWEEPS_A_LISTING):
            for _ in range(count):
                unit = int(state.movable[int(next_share(state.counters) * count)])
                _try_flip(land, state, unit, temperature, most_pieces)
            for feature in range(len(land.needs)):
                rise = state.stiffness[feature] * (land.needs[feature] - state.sums[feature])
                step = _LATE_PRICE_STEP if is_late and rise > 0 else _PRICE_STEP
                price = greater(state.prices[feature] + step * rise, 0.0)
                state.prices[feature] = lesser(price, land.price_caps[feature])
    return int(state.counters[_WORK])
