"""Making any set of units into a reserve: join its pieces, and add units for what it lacks."""

import numpy as np

from skerry.reserves.engine.problem import Problem
from skerry.runtime.arrays import Array
from skerry.steiner.effort import Effort
from skerry.steiner.graph import distances_from

_CAUTION = 0.25  # The share of what is lacking that one round tries to make up.


def complete_reserve(
    problem: Problem, chosen: Array, prices: Array, effort: Effort, costs: Array | None = None
) -> Array | None:
    """Return a reserve that is mostly these units, if one is easy to find. It may be over budget.

    `costs` are the units' own, with what they take from any budget.
    `prices` are the units' costs, less what their holdings are thought to be worth.
    """
    chosen = (chosen & problem.allowed) | problem.locked_in
    costs = problem.lone_costs if costs is None else costs
    lengths = np.maximum(prices, 0) + 0.1 * costs + 1e-6 * (costs.mean() or 1)
    lengths[~problem.allowed] = np.inf
    if problem.pieces is not None:
        chosen = _join_pieces(problem, chosen, lengths, costs, effort)
    while problem.budget is None and (lacking := problem.lacking(chosen)).any():
        if not _add_helpful(problem, chosen, lacking, effort):
            return None
    return chosen if problem.has_few_pieces(chosen) else None


def _distances(problem: Problem, sources: Array, lengths: Array, effort: Effort) -> Array:
    graph = problem.graph
    return distances_from(graph, lengths[graph.heads], np.flatnonzero(sources), effort)


def _lay_path(problem: Problem, distances: Array, unit: int, chosen: Array) -> None:
    """Choose the units on the way from one to the sources of the distances."""
    starts, heads, _ = problem.graph
    while distances[unit]:
        chosen[unit] = True
        neighbours = heads[starts[unit] : starts[unit + 1]]
        nearer = neighbours[distances[neighbours].argmin()]
        if distances[nearer] >= distances[unit]:  # The length was lost in rounding.
            return
        unit = nearer


def _join_pieces(
    problem: Problem, chosen: Array, lengths: Array, costs: Array, effort: Effort
) -> Array:
    """Keep the weightiest pieces, and join to them those that are worth their paths."""
    pieces, count = problem.graph.components(chosen)
    most = problem.pieces or count
    if count <= most:
        return chosen
    weights = np.bincount(pieces, costs + 1e-300)
    weights[pieces[problem.locked_in]] += weights.sum()
    weights[0] = 0
    regions = problem.graph.components(problem.allowed)[0]
    kept = np.isin(pieces, _seeds(problem, pieces, regions, weights, most))
    while (waiting := chosen & ~kept).any():
        distances = _distances(problem, kept, np.where(chosen, 1e-3 * lengths, lengths), effort)
        limits = np.where(problem.locked_in, np.inf, weights[pieces])
        units = np.flatnonzero(waiting & (distances < limits))
        if not len(units):
            break
        units = units[np.argsort(distances[units], kind="stable")]
        nearest = units[np.sort(np.unique(pieces[units], return_index=True)[1])]
        for unit in nearest[: len(nearest) // 4 + 1]:
            _lay_path(problem, distances, unit, kept)
        kept |= chosen & np.isin(pieces, pieces[kept])
    return kept | problem.locked_in


def _seeds(problem: Problem, pieces: Array, regions: Array, weights: Array, most: int) -> Array:
    """Return the weightiest pieces, but first one in each region that has a locked-in unit."""
    region_of = np.zeros(len(weights), int)
    region_of[pieces] = regions
    order = np.argsort(-weights[1:], kind="stable") + 1
    firsts = order[np.unique(region_of[order], return_index=True)[1]]
    needed = firsts[np.isin(region_of[firsts], regions[problem.locked_in])]
    return np.append(needed, order[~np.isin(order, needed)])[:most]


def _add_helpful(problem: Problem, chosen: Array, lacking: Array, effort: Effort) -> bool:
    """Add some of the units that make up most for their cost. Return whether any helps."""
    effort.spend(2 * len(problem.holdings.amounts))
    gains = problem.worth(1 / np.maximum(lacking, problem.usual_amounts), lacking)
    a, b, *_ = problem.boundaries
    saved = 2 * problem.boundaries.by_unit(
        problem.side_costs * chosen[b], problem.side_costs * chosen[a]
    )
    costs = np.maximum(problem.lone_costs - saved, 1e-6 * (problem.lone_costs.mean() or 1))
    costs[~problem.allowed] = np.inf
    spare = (
        len(chosen)
        if problem.pieces is None
        else problem.pieces - problem.graph.components(chosen)[1]
    )
    if spare <= 0:
        costs = _distances(problem, chosen, costs, effort)
    helpful = np.flatnonzero(~chosen & (gains > 0) & (costs < np.inf))
    helpful = helpful[np.argsort(costs[helpful] / gains[helpful], kind="stable")]
    enough = np.searchsorted(np.cumsum(gains[helpful]), _CAUTION * np.count_nonzero(lacking))
    if spare > 0:
        chosen[helpful[: min(max(enough, 1), spare)]] = True
    else:
        for unit in helpful[: max(enough, 1)]:
            _lay_path(problem, costs, unit, chosen)
    return len(helpful) > 0
