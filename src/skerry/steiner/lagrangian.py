"""A bound with the sums included: each is given a price, and its terms become prizes.

Any prices give a valid bound. Good ones start from a linear program. Subgradient steps then raise
the price of a sum that the dual ascent's own tree falls short of. See Held, Wolfe and Crowder
(1974) for the subgradient method.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.construction import shortest_path_tree
from skerry.steiner.dual_ascent import QUICK, THOROUGH, Dual, Schedule, dual_ascent
from skerry.steiner.effort import Effort
from skerry.steiner.graph import distances_from
from skerry.steiner.instance import Instance
from skerry.steiner.linear_program import NO_ROWS, LinearProgram, rows_of

_ROUNDING = 1e-15
_NODES_FOR_PRICING = range(200, 200_000)  # With fewer, the steps soon find good prices.


class PricedBound(NamedTuple):
    multipliers: Array  # A price for each sum.
    prices: Array  # Each node's cost, less the worth of its terms.
    dual: Dual
    by_root: Array  # The bound for each of the roots.
    tree: Array  # A start for the local search.
    sums: Array  # Over the nodes whose prizes the bound counts.

    @property
    def bound(self) -> float:
        return float(self.by_root.min())


def priced_bound(
    instance: Instance,
    roots: Array,
    closed: Array,
    multipliers: Array,
    effort: Effort,
    schedule: Schedule = QUICK,
) -> PricedBound:
    """Bound the trees that start from any one of these roots. The first is the likeliest."""
    graph = instance.graph
    terms = instance.terms
    prices = instance.prices(multipliers)
    dual = dual_ascent(
        graph, prices, instance.required, int(roots[0]), closed, effort, None, schedule
    )
    worth = float((multipliers * instance.needs).sum())
    error = _ROUNDING * len(multipliers) * (multipliers * np.abs(terms).sum(axis=0)).sum()
    by_root = dual.bound + worth - error + np.maximum(prices[roots], 0) - dual.loads[roots]
    tree = counted = _free_tree(instance, prices, dual, int(roots[0]), dual.prizes > 0, effort)
    if (root := int(roots[np.argmin(by_root)])) != roots[0]:
        own = _free_tree(instance, prices, dual, root, prices < 0, effort)
        counted = np.union1d(tree, own)
        tree = max(tree, own, key=len)
    return PricedBound(multipliers, prices, dual, by_root, tree, terms[counted].sum(axis=0))


def _free_tree(
    instance: Instance, prices: Array, dual: Dual, root: int, wanted: Array, effort: Effort
) -> Array:
    """Join the wanted nodes that a root reaches at no reduced cost."""
    is_free = distances_from(instance.graph, dual.reduced, root, effort, 0.0) == 0
    lengths = np.where(is_free, np.maximum(prices, 0), np.inf)
    return shortest_path_tree(instance.graph, lengths, root, wanted & is_free, effort)


def _unconnected_prices(instance: Instance, effort: Effort) -> Array:
    """Return the sums' prices in the linear program with no connection."""
    scales = instance.scales
    nodes, sums = np.nonzero(instance.terms)
    rows = rows_of(sums, nodes, instance.terms[nodes, sums] / scales[sums], instance.needs / scales)
    program = LinearProgram(instance.costs, np.flatnonzero(instance.required), NO_ROWS, rows)
    everything = np.ones(len(instance.costs), bool)
    while program.solve(instance.required, everything, effort).values is None:
        pass
    prices: Array = program.duals / scales if len(program.duals) else np.zeros(len(scales))
    return prices


def best_priced_bound(
    instance: Instance,
    roots: Array,
    closed: Array,
    multipliers: Array,
    steps: int,
    cutoff: float,
    effort: Effort,
    on_bound: Callable[[float], None],
) -> PricedBound:
    """Improve the multipliers for some steps, or until the bound reaches the cutoff."""
    best = last = priced_bound(instance, roots, closed, multipliers, effort)
    if instance.is_plain:
        for schedule in THOROUGH:
            on_bound(best.bound)
            if best.bound < cutoff:
                last = priced_bound(instance, roots, closed, multipliers, effort, schedule)
                if last.bound > best.bound:
                    best = last
    elif len(multipliers) and not multipliers.any() and len(instance.costs) in _NODES_FOR_PRICING:
        priced = priced_bound(
            instance, roots, closed, _unconnected_prices(instance, effort), effort
        )
        if priced.bound > best.bound:
            best = last = priced
    scales = instance.scales
    boldness = 0.5
    failures = 0
    if len(multipliers):
        for _ in range(steps):
            on_bound(best.bound)
            slope = (instance.needs - last.sums) / scales
            slope[(slope < 0) & (last.multipliers == 0)] = 0
            if best.bound >= cutoff or not slope.any():
                break
            usual_cost = float(np.abs(instance.costs).mean())
            gap = cutoff - last.bound if cutoff < np.inf else usual_cost * np.abs(slope).sum()
            step = boldness * gap * slope / (slope @ slope) / scales
            last = priced_bound(
                instance, roots, closed, np.maximum(last.multipliers + step, 0), effort
            )
            best, failures = (last, 0) if last.bound > best.bound else (best, failures + 1)
            # Past some price, most nodes are worth having and the bound collapses. Step back.
            has_collapsed = best.bound - last.bound > min(gap, cutoff - best.bound)
            if failures == 2 or has_collapsed:
                boldness = boldness / 2
                failures = 0
                if has_collapsed:
                    last = best
    on_bound(best.bound)
    return best
